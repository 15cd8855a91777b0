"""Trying functions on the public cases. `checks.judging` decides, in the order that grading uses."""

import contextlib
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..checks import Wrong
from ..checks.judging import Judgement, Lost, describe_example, judge, request_for, run_experiment, smallest_failure
from ..errors import UsageError
from ..results import Finding
from ..wire.calls import Caller, Outcome
from .handout import PublicQuestion

_PACKAGE = Path(__file__).parents[1]


@dataclass
class Verdict:
    question: PublicQuestion
    status: Literal["passed", "failed", "missing", "timeout", "crashed", "error"] = "passed"
    judgements: list[Judgement] = field(default_factory=list)
    failure: Judgement | None = None
    message: str = ""
    findings: list[Finding] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def example(self) -> str:
        if self.failure is None:
            return ""
        return describe_example(self.question.id, self.question.parameters, self.failure, self.question.shows_expected)

    @property
    def summary(self) -> str:
        count = f"{sum(judgement.passed for judgement in self.judgements)} of {len(self.question.cases)} public cases"
        if self.passed:
            return f"{count} pass" + (", and no leak shows" if self.question.experiment_cases else "")
        return {
            "failed": f"{count} pass" + (", and it leaks" if self.findings else ""),
            "missing": "not written yet",
            "timeout": "ran out of time",
            "crashed": "crashed Python",
            "error": "could not be checked",
        }[self.status]


def try_questions(questions: Sequence[PublicQuestion], caller: Caller) -> list[Verdict]:
    verdicts = [Verdict(question) for question in questions]
    requests = [request_for(question.id, [case.args for case in question.cases]) for question in questions]
    for verdict, outcomes in zip(verdicts, caller.ask(requests), strict=True):
        with _excusing_student(verdict):
            _judge_cases(verdict, outcomes)
    for verdict in verdicts:
        with _excusing_student(verdict):
            _look_for_leaks(verdict, caller)
    return verdicts


def _judge_cases(verdict: Verdict, outcomes: list[Outcome]) -> None:
    question = verdict.question
    verdict.judgements = judge(question.check, question.cases, outcomes)
    if lost := [outcome for outcome in outcomes if outcome.status in ("timeout", "crashed")]:
        _note_loss(verdict, lost[0])
    elif all(outcome.status == "missing" for outcome in outcomes):
        # A stub explains itself; a name that is not there may be a typo, or a cell that was not run.
        verdict.status, verdict.message = "missing", "" if outcomes[0].line else outcomes[0].error
    elif failure := smallest_failure(verdict.judgements):
        hints = [hint for text, hint in question.hints.items() if text in failure.outcome.error]
        verdict.status, verdict.failure, verdict.message = "failed", failure, " ".join([failure.reason, *hints])


def _look_for_leaks(verdict: Verdict, caller: Caller) -> None:
    well_formed = any(j.passed or (j.wrong and j.wrong.difference != "type") for j in verdict.judgements)
    if verdict.status not in ("passed", "failed") or not well_formed or not (experiment := verdict.question.experiment):
        return
    try:
        for args in verdict.question.experiment_cases:
            if findings := run_experiment(experiment, caller, verdict.question.id, args):
                verdict.status, verdict.findings = "failed", findings
                return
    except Lost as lost:
        _note_loss(verdict, lost.outcome)
    except Wrong as wrong:
        verdict.status, verdict.message = "failed", verdict.message or wrong.reason


def _note_loss(verdict: Verdict, outcome: Outcome) -> None:
    verdict.status = "timeout" if outcome.status == "timeout" else "crashed"
    verdict.message = outcome.error


@contextlib.contextmanager
def _excusing_student(verdict: Verdict) -> Iterator[None]:
    """The student's own errors arrive as outcomes, so an exception here is the check's fault."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).is_relative_to(_PACKAGE)]
        frame = ([f for f in frames if Path(f.filename).name == "checks.py"] or frames)[-1]
        verdict.status = "error"
        verdict.message = (
            f"The check itself failed, at {Path(frame.filename).relative_to(_PACKAGE).as_posix()}:{frame.lineno} "
            f"({type(error).__name__}: {error}). That says nothing about your answer: tell your instructor."
        )
