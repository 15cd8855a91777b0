"""What marking needs of a question, whatever its kind.

Each question has one `Examiner` for the whole class. Given a student's cells, as an `Arrangement`, it begins an
`Attempt`, which asks the running `Notebook` for the answer and ends with the question's result.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..results import Cell, Finding, QuestionResult, QuestionStatus
from ..results.marks import SCORE_DIGITS, status_of_score
from ..stubs import Binding
from ..wire.calls import Caller, Outcome
from ..wire.scripts import Script, ScriptOutcome

NOT_WRITTEN = "is not written yet."  # how the message about an untouched stub ends
NEVER_ASKED = "The notebook had used all of its time before this question was asked, so the instructor will decide."
_LOST_ON_HIDDEN = {
    "timeout": "The answer ran out of time on a hidden case.",
    "crashed": "The answer crashed the kernel on a hidden case.",
}


class Notebook(Caller, Protocol):
    """Whatever holds a student's work: a sandboxed kernel, a process of the self-check, or a live namespace."""

    def run_notebook(self) -> None:
        """Run the cells that have not run yet. Nothing that happens afterwards is kept among their outputs."""

    def run_scripts(self, scripts: Sequence[Script]) -> list[ScriptOutcome]:
        """Run tests on the notebook's names, each at its place."""


@dataclass
class Answer:
    """What a student wrote for a person to mark. Cells count from 1."""

    cells: list[int] = field(default_factory=list)
    text: str = ""  # Markdown
    blank: bool = False  # true only where that is certain, as it gives an automatic zero
    note: str = ""


@dataclass
class Arrangement:
    """One notebook of a submission, ready to run. Cells count from 1."""

    cells: list[Cell]
    questions: list[str]  # the ids of those that this notebook answers
    places: Mapping[str, int] = field(default_factory=dict)  # by id: the cell after which to ask, if not the last
    answers: Mapping[str, Answer] = field(default_factory=dict)  # for the questions that a person marks
    notes: list[str] = field(default_factory=list)
    opening: str = ""  # code that the self-check runs before the cells, so that they keep their numbers
    bindings: Mapping[str, list[Binding]] = field(default_factory=dict)  # by name. An imported notebook has none

    def is_written_below(self, name: str, place: int) -> bool:
        """Whether a name gets its first real value only after this cell."""
        return name in self.bindings and self.bindings[name][0].cell > place

    def place_of_value(self, id: str) -> int | None:
        """The cell after which to read the variable that answers a question. None is the end."""
        place = self.places.get(id)
        return None if place is None or self.is_written_below(id, place) else place


@dataclass
class Examiner(ABC):
    """All that is needed to mark one question, made once for a whole class.

    A release stores its examiners, so the fields may hold only plain data, dataclasses of the packages that
    students get, and check functions.
    """

    id: str
    points: float

    @property
    def watches_fits(self) -> bool:
        """Whether it runs leakage experiments, for which the notebook must be prepared."""
        return False

    @property
    def definitions(self) -> Sequence[str]:
        """The functions and classes that are the answer. The student's last real definition of each counts."""
        return ()

    @abstractmethod
    def begin(self, notebook: Arrangement) -> "Attempt":
        """Start on one student's work."""


class Attempt:
    """One student's answer to one question while it is marked. A kind overrides the steps that it needs."""

    def __init__(self, examiner: Examiner) -> None:
        self.result = QuestionResult(examiner.id, "failed", 0.0, examiner.points)
        self.findings: list[Finding] = []
        self.place: int | None = None  # the cell after which `ask` must happen; None is the end of the notebook
        self.scripts: list[Script] = []  # the tests to run for it
        self.script_outcomes: dict[Script, ScriptOutcome] = {}
        self.settled = False  # once true, no further step is taken
        self.summary = ""  # the self-check's one line, such as "2 of 3 public cases pass"

    @property
    def may_lack_a_package(self) -> bool:
        """Whether a package that failed to import could be why the answer lost marks."""
        return not self.result.written and not self.result.message.endswith(NOT_WRITTEN)

    def ask(self, notebook: Notebook, hidden: bool) -> None:
        """Ask the notebook for the answer: on the cases that feedback may quote, or on the `hidden` ones."""

    def experiment(self, notebook: Notebook, hidden: bool) -> None:
        """Look for leaks. This is slow, so it waits until every question has been asked."""

    def conclude(self) -> None:
        """Fill in `result`."""

    def note_public_report(self) -> None:
        """Conclude a copy of this attempt, so that what it says can rest on nothing hidden."""
        early = copy.copy(self)
        early.result = result = copy.copy(self.result)
        if not early.settled:
            early.conclude()
        summary = f"{early.summary[:1].upper()}{early.summary[1:]}." if early.summary else ""
        reason = result.message if result.public_passed < result.public_total else ""
        self.result.public_report = f"{summary} {reason}".strip()

    def settle(self, status: QuestionStatus, message: str) -> None:
        """End the attempt with no marks."""
        self.result.status, self.result.message, self.result.score = status, message, 0.0
        self.settled = True

    def settle_if_unanswered(self, outcomes: Sequence[Outcome], hidden: bool) -> bool:
        """End the attempt if these calls were never made, hung, crashed or found nothing written. True if it ended."""
        for outcome in outcomes:
            if outcome.status == "unasked":
                self.settle("held", NEVER_ASKED)
            elif outcome.status in ("timeout", "crashed"):
                self.settle(outcome.status, _LOST_ON_HIDDEN[outcome.status] if hidden else outcome.error)
            if self.settled:
                return True
        is_unwritten = all(outcome.status == "missing" or outcome.error.endswith(NOT_WRITTEN) for outcome in outcomes)
        if is_unwritten and not hidden:
            self.settle("missing", outcomes[0].error.removeprefix("NotImplementedError: "))
        return self.settled

    def award(self, score: float, held: bool = False) -> None:
        """Give the score. If it is `held`, it is only what is certain so far, and the instructor decides the rest."""
        result = self.result
        result.score = round(score, SCORE_DIGITS)
        result.status = "held" if held else status_of_score(result.score, round(result.max_score, SCORE_DIGITS))
