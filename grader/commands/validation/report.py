"""What validation found."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.authoring.question import Mistake
from grader.portable.counting import counted
from grader.portable.errors import AssignmentFault

EXAMPLES_LISTED = 3  # of the worthless answers that earn marks; they usually have one cause


@dataclass(frozen=True)
class Fault:
    place: str  # the author's file and line
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass
class Report:
    """What came of validating one assignment. `str(report)` is the text for the terminal."""

    assignment: str
    questions: int = 0
    right_solutions: int = 0
    caught: dict[Mistake, bool] = field(default_factory=dict)  # true if caught under every seed
    faults: list[Fault] = field(default_factory=list)
    advice: list[Fault] = field(default_factory=list)  # worth a look, but no reason to fail
    _seen: set[tuple[str, str]] = field(default_factory=set, repr=False)

    @property
    def mistakes_caught(self) -> int:
        return sum(self.caught.values())

    def __str__(self) -> str:
        verdict = counted(len(self.faults), "fault") if self.faults else "sound"
        tried = (
            f"; {self.mistakes_caught} of {len(self.caught)} known mistakes caught, and "
            f"{counted(self.right_solutions, 'right solution')} tried, in {counted(self.questions, 'question')}"
        )
        heading = f"{self.assignment}: {verdict}{tried if self.questions else ''}"
        return "\n".join([heading, *map(str, self.faults), *(f"Advice: {advice}" for advice in self.advice)])

    def advise(self, place: str, cause: str) -> None:
        self.advice.append(Fault(place, cause))

    def add(self, place: str, cause: str, detail: str = "") -> None:
        """Record a fault once, however many seeds show it with different details."""
        if (place, cause) not in self._seen:
            self._seen.add((place, cause))
            self.faults.append(Fault(place, f"{cause}: {detail}" if detail else cause))

    @contextlib.contextmanager
    def collecting(self, circumstance: str = "") -> Iterator[None]:
        """Record an `AssignmentFault` and carry on after the block."""
        try:
            yield
        except AssignmentFault as fault:
            place, _, cause = str(fault).removeprefix("fault in the assignment at ").partition(": ")
            if not cause:
                place, cause = f"assignments/{self.assignment}/__init__.py:1", place
            # One line that fails on twenty kinds of junk is one thing to fix.
            if (place, "") not in self._seen:
                self._seen.add((place, ""))
                self.faults.append(Fault(place, f"{cause} ({circumstance})" if circumstance else cause))
