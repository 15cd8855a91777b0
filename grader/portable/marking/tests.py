"""Marking by tests: plain Python that uses the student's names, and passes unless it raises."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..code_reading import names_in
from ..results import QuestionStatus
from ..wire.scripts import ON_HIDDEN, Script, ScriptOutcome
from .examiner import NEVER_ASKED, Arrangement, Attempt, Examiner
from .waiting import must_wait

_MESSAGES_TOLD = 5  # more would bury the first, which usually explains the rest


@dataclass(frozen=True)
class ScoredTest:
    """One of an instructor's tests, with its points and messages."""

    script: Script
    points: float
    message: str = ""  # told when it fails, even if it is hidden
    success_message: str = ""
    scored_by_value: bool = False  # if its last expression is a number, it earns that, from 0 up to `points`

    def earned(self, outcome: ScriptOutcome) -> float:
        """The points that this outcome of the test earns."""
        if not outcome.passed:
            return 0.0
        value = outcome.value.item() if isinstance(outcome.value, np.generic) else outcome.value
        if self.scored_by_value and type(value) in (int, float):
            return float(min(value, self.points)) if value > 0 else 0.0
        return self.points

    def passes(self, outcome: ScriptOutcome) -> bool:
        """Whether the test ran to its end and earned all of its points."""
        return outcome.passed and self.earned(outcome) == self.points


@dataclass
class TestExaminer(Examiner):
    """Marks a question by running its tests, each for its own points."""

    __test__ = False  # pytest would try to collect it

    tests: list[ScoredTest]  # a release holds only the public ones
    all_or_nothing: bool = False
    # The names that the tests use and that only this question's solution defines. An imported question has none.
    names: list[str] = field(default_factory=list)
    are_functions: bool = False  # or classes

    @property
    def definitions(self) -> list[str]:
        return self.names if self.are_functions else []

    def begin(self, notebook: Arrangement) -> "TestAttempt":
        place = notebook.places.get(self.id)
        in_tests = [names_in(test.script.source) for test in self.tests]
        used = {name for names in in_tests for name in names.reads - (names.binds - names.needs)}
        waits = place is not None and must_wait(notebook, place, self.names, self.definitions, used)
        return TestAttempt(self, None if waits else place)


class TestAttempt(Attempt):
    """One notebook's outcomes on the tests of one question."""

    __test__ = False

    def __init__(self, examiner: TestExaminer, place: int | None) -> None:
        super().__init__(examiner)
        self.examiner = examiner
        self.scripts = [replace(test.script, after=place) for test in examiner.tests]
        self.result.cell = place or None

    @property
    def outcomes(self) -> list[tuple[ScoredTest, ScriptOutcome]]:
        """Of the tests that have been run so far."""
        tests = zip(self.examiner.tests, self.scripts, strict=True)
        return [(test, self.script_outcomes[script]) for test, script in tests if script in self.script_outcomes]

    def conclude(self) -> None:
        result, outcomes = self.result, self.outcomes
        failures = [(test, outcome) for test, outcome in outcomes if not test.passes(outcome)]
        public = [test.passes(outcome) for test, outcome in outcomes if not test.script.hidden]
        result.public_passed, result.public_total = sum(public), len(public)
        self.summary = f"{sum(public)} of {len(public)} public tests pass" if public else "all of its tests are hidden"

        score = sum(test.earned(outcome) for test, outcome in outcomes)
        if self.examiner.all_or_nothing:
            unearned = sum(test.points for test, _ in outcomes) - score  # by a test that scores itself
            score = self.examiner.points - unearned if all(outcome.passed for _, outcome in outcomes) else 0.0
        self.award(score)
        result.status = self._status({outcome.status for _, outcome in failures})
        messages = [_failure_message(test, outcome) for test, outcome in failures]
        messages += [test.success_message for test, outcome in outcomes if test.passes(outcome)]
        distinct = [message for message in dict.fromkeys(messages) if message]
        result.message = " ".join(distinct[:_MESSAGES_TOLD])
        if failures:
            result.behaviour = "".join("+" if test.passes(outcome) else "-" for test, outcome in outcomes)
        for test, outcome in failures:
            if not test.script.hidden and result.status != "missing":
                result.example, result.cell = test.script.source, outcome.cell or result.cell
                break

    def _status(self, failures: set[str]) -> QuestionStatus:
        """The status, given how the failing tests ended.

        An answer with any marks keeps the status of its score. One with none is missing, timed out or crashed only
        if all of its failing tests ended in that way.
        """
        if "unasked" in failures:
            return "held"
        if not failures:
            return "passed"
        if self.result.score:
            return self.result.status
        for status in ("missing", "timeout", "crashed"):
            if failures == {status}:
                return status
        return "failed"


def _failure_message(test: ScoredTest, outcome: ScriptOutcome) -> str:
    """Of a hidden test the student learns only the author's message, and how it ended."""
    if outcome.status == "unasked":
        return NEVER_ASKED
    if outcome.status == "missing":
        return outcome.message
    if test.script.hidden:
        return test.message or ON_HIDDEN[outcome.status if outcome.status != "passed" else "failed"]
    if outcome.passed:
        return test.message or f"A test gives {test.earned(outcome):g} of its {test.points:g} points."
    cause = outcome.message.strip()
    if cause[-1:].isalnum():
        cause += "."
    return f"{test.message or 'A public test fails.'} {cause}".strip()
