"""Marking by cases: the student's object is used on inputs, and a check compares what comes back.

This serves functions, and also variables, classes, models and plots, which differ only in how they are used.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from ..checks import Wrong
from ..checks.judging import (
    CaseSet,
    Experiment,
    Judgement,
    Lost,
    behaviour_of,
    describe_example,
    run_experiment,
    smallest_failure,
)
from ..checks.verdict import WITHOUT_DATA
from ..leakage import Undecided
from ..results import Finding
from ..wire.calls import Outcome
from .examiner import Arrangement, Attempt, Examiner, Notebook

_ON_HIDDEN = "It passes the public cases but not the hidden ones."


@dataclass
class CaseExaminer(Examiner):
    """All that is needed to try one question on its cases, and to run its leakage experiments."""

    shown: CaseSet  # the public cases and then further examples; a student may learn anything about these
    hidden: CaseSet  # empty in a release
    public_count: int
    parameters: list[str]
    usage: str = ""  # the source of the author's `use`, which a failing example shows
    shows_expected: bool = True  # false where `expected` is material for the check, and no answer
    shows_values: bool = True  # false where they describe something, such as a plot, and would not help
    form_only: bool = False  # the answer is one value, so the shown cases check only its form
    in_place: bool = False  # the answer is a value that a later cell might change
    hints: dict[str, str] = field(default_factory=dict)
    leak_points: float = 0.0
    generated_series: bool = True  # the public experiments run on made-up data, and not on the students' file
    experiment: Experiment | None = None
    public_experiments: list[tuple[Any, ...]] = field(default_factory=list)
    hidden_experiments: list[tuple[Any, ...]] = field(default_factory=list)

    @property
    def watches_fits(self) -> bool:
        return self.experiment is not None

    @property
    def definitions(self) -> list[str]:
        return [] if self.in_place else [self.id]

    def begin(self, notebook: Arrangement) -> "CaseAttempt":
        attempt = CaseAttempt(self)
        attempt.place = notebook.place_of_value(self.id) if self.in_place else None
        return attempt


class CaseAttempt(Attempt):
    """One notebook's answer to a `CaseExaminer`, with its judgement on each case."""

    def __init__(self, examiner: CaseExaminer) -> None:
        super().__init__(examiner)
        self.examiner = examiner
        self.result.public_total = examiner.public_count
        self.shown: list[Judgement] = []
        self.hidden: list[Judgement] = []
        self.credit = 0.0  # the share that the answer earns of the points that are not for leakage
        self._why_undecided = ""  # why the experiments prove nothing, through no known fault of the answer
        self._experiments_stopped = False
        self._shown_outcomes: list[Outcome] = []

    @property
    def right(self) -> bool:
        """Whether every case that was asked has passed."""
        return all(judgement.passed for judgement in self.shown + self.hidden)

    @property
    def may_lack_a_package(self) -> bool:
        # A function that returned on every case has evidently run without it.
        ran = all(judgement.outcome.status == "returned" for judgement in self.shown + self.hidden)
        return super().may_lack_a_package and (self.examiner.in_place or not ran)

    def ask(self, notebook: Notebook, hidden: bool) -> None:
        case_set = self.examiner.hidden if hidden else self.examiner.shown
        if not case_set.cases:
            return
        if hidden and self.examiner.form_only and case_set.request == self.examiner.shown.request:
            outcomes = self._shown_outcomes  # there is nothing new to ask, only more to judge
        else:
            [outcomes] = notebook.ask([replace(case_set.request, after=self.place)])
        if hidden:
            self.hidden = case_set.judge(outcomes)
            if self.examiner.form_only and all(judgement.passed for judgement in self.hidden):
                self.shown = [replace(j, wrong=None) for j in self.shown]  # the author's check may accept other forms
        else:
            self.shown, self._shown_outcomes = case_set.judge(outcomes), outcomes
            self.result.public_passed = sum(j.passed for j in self.shown[: self.examiner.public_count])
            self.result.cell = outcomes[0].defined_in or outcomes[0].cell or self.place
        self.settle_if_unanswered(outcomes, hidden)

    def experiment(self, notebook: Notebook, hidden: bool) -> None:
        examiner = self.examiner
        if examiner.experiment is None:
            return
        gives_right_type = any(j.passed or (j.wrong and j.wrong.difference != "type") for j in self.shown)
        if not gives_right_type:  # an experiment could make nothing of what it returns
            self._experiments_stopped = True
        for args in examiner.hidden_experiments if hidden else examiner.public_experiments:
            if self.settled or self.findings or self._experiments_stopped:
                return
            try:
                findings = run_experiment(examiner.experiment, notebook, examiner.id, args)
                findings = [replace(finding, generated=examiner.generated_series) for finding in findings]
                self.findings = [_without_evidence(finding) for finding in findings] if hidden else findings
            except Undecided as undecided:
                self._why_undecided = self._why_undecided or undecided.reason
            except Lost as lost:
                self._experiments_stopped = True
                self._why_undecided = "An experiment did not finish." + ("" if hidden else f" {lost.outcome.error}")
            except Wrong as wrong:
                self._experiments_stopped = True
                if self.right:  # otherwise the wrong value is the better explanation
                    self.settle("failed", f"{_ON_HIDDEN} {WITHOUT_DATA[wrong.difference]}" if hidden else wrong.reason)

    def conclude(self) -> None:
        self.credit = float(self.right)
        if not self.right:
            self._explain()
        self.summary = self._summary()
        self.score()

    def score(self) -> None:
        """Turn `credit` and the experiments into marks. Call it again after changing `credit` or the message."""
        examiner, result = self.examiner, self.result
        # Leakage marks are for an answer that was shown not to leak, and not for the absence of one.
        cleared = self.credit > 0 and self._is_cleared_of_leaks
        held = self.credit > 0 and bool(self._why_undecided) and not self.findings
        for_values = self.credit * (examiner.points - examiner.leak_points)
        self.award(for_values + (examiner.leak_points if cleared else 0), held)
        marks = f"this question's {examiner.leak_points:g} leakage marks"
        remark = ""
        if self.findings:
            remark = f"A leak ({', '.join(finding.kind for finding in self.findings)}) costs {marks}."
        elif held:
            remark = f"{self._why_undecided} The instructor will decide on {marks}."
        elif self.credit and not cleared:
            remark = f"It cannot be tested for leaks as it is, so it does not earn {marks}."
        if remark not in result.message:
            result.message = f"{result.message} {remark}".strip()

    def _explain(self) -> None:
        """Tell the student why the answer is wrong. Of a hidden case, only the kind of difference is told."""
        examiner, result = self.examiner, self.result
        result.behaviour = behaviour_of(self.shown, self.hidden)
        if smallest := smallest_failure(self.shown):
            hints = [hint for text, hint in examiner.hints.items() if text in smallest.outcome.error]
            result.message = " ".join([smallest.reason, *hints])
            if smallest.outcome.cell is not None and smallest.outcome.cell != result.cell:
                result.other_cells = [smallest.outcome.cell]  # a helper raised
            if not examiner.form_only:
                called = f"use({examiner.id}, " if examiner.usage else f"{examiner.id}("
                show_expected = examiner.shows_expected and examiner.shows_values
                example = describe_example(called, examiner.parameters, smallest, show_expected, examiner.shows_values)
                result.example = f"{examiner.usage}\n\n{example}".lstrip()
        elif examiner.form_only:
            result.message = "The answer has the right form, but it is not the right answer."
        else:
            wrong = next(judgement for judgement in self.hidden if not judgement.passed).wrong
            result.message = f"{_ON_HIDDEN} {WITHOUT_DATA[wrong.difference] if wrong else 'The call failed.'}"

    @property
    def _is_cleared_of_leaks(self) -> bool:
        """Whether every experiment ran to its end, and none found a leak."""
        return not (self.findings or self._why_undecided or self._experiments_stopped)

    def _summary(self) -> str:
        if self.examiner.form_only:
            return "the form is right; only grading checks the value" if self.right else "the form is not right"
        count = f"{self.result.public_passed} of {self.result.public_total} public cases pass"
        if self.findings:
            return f"{count}, and it leaks"
        cleared = self.examiner.experiment and self._is_cleared_of_leaks
        return f"{count}, and no leak shows" if cleared else count


def _without_evidence(finding: Finding) -> Finding:
    message = "The public series did not show this leak, but a hidden one did, so the evidence is not shown."
    return Finding(finding.kind, message, finding.fix, finding.question)
