"""Marking a notebook's functions.

Everything that may be shown is asked first. After that the kernel has seen hidden inputs, and only
sentences of our own or the author's reach the student.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from grader.checks import Wrong
from grader.checks.judging import Judgement, Lost, describe_example, run_experiment, smallest_failure
from grader.checks.verdict import WITHOUT_DATA
from grader.course.loading import blame_author
from grader.results import Finding, QuestionResult, QuestionStatus
from grader.scoring.diagnosis import diagnose
from grader.scoring.key import Key, QuestionKey
from grader.wire.calls import Caller, Outcome

_ON_HIDDEN = "It passes the public cases but not the hidden ones."
_LOST_ON_HIDDEN = {
    "missing": "The function is not written for every input.",
    "timeout": "The function ran out of time on a hidden case.",
    "crashed": "The function crashed the kernel on a hidden case.",
}


@dataclass
class _Attempt:
    key: QuestionKey
    shown: list[Judgement]
    hidden: list[Judgement] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    verdict: tuple[QuestionStatus, str] | None = None  # set once nothing can earn marks any more

    def note_loss(self, outcomes: list[Outcome], hidden: bool) -> None:
        for outcome in outcomes:
            if outcome.status in ("timeout", "crashed"):
                self.verdict = outcome.status, _LOST_ON_HIDDEN[outcome.status] if hidden else outcome.error
                return
        if not hidden and all(outcome.status == "missing" for outcome in outcomes):
            self.verdict = "missing", outcomes[0].error


def mark_functions(
    key: Key, caller: Caller, only: Collection[str] | None = None
) -> tuple[list[QuestionResult], list[Finding]]:
    keys = [question for id, question in key.questions.items() if only is None or id in only]
    attempts = []
    for question, outcomes in zip(keys, caller.ask([k.shown.request for k in keys]), strict=True):
        attempts.append(_Attempt(question, question.judge(question.shown, outcomes)))
        attempts[-1].note_loss(outcomes, hidden=False)
    for attempt in attempts:
        _experiment(attempt, caller, attempt.key.public_experiments, hidden=False)

    live = [attempt for attempt in attempts if attempt.verdict is None]
    for attempt, outcomes in zip(live, caller.ask([a.key.hidden.request for a in live]), strict=True):
        attempt.hidden = attempt.key.judge(attempt.key.hidden, outcomes)
        attempt.note_loss(outcomes, hidden=True)
    for attempt in live:
        _experiment(attempt, caller, attempt.key.hidden_experiments, hidden=True)
    return [_result(attempt) for attempt in attempts], [f for attempt in attempts for f in attempt.findings]


def _experiment(attempt: _Attempt, caller: Caller, cases: list[tuple[Any, ...]], hidden: bool) -> None:
    question = attempt.key.question
    well_formed = any(j.passed or (j.wrong and j.wrong.difference != "type") for j in attempt.shown)
    for args in cases:
        if question.experiment is None or attempt.verdict or attempt.findings or not well_formed:
            return
        with blame_author(attempt.key.course, question.experiment):
            try:
                findings = run_experiment(question.experiment, caller, question.id, args)
                attempt.findings = [_without_evidence(f) for f in findings] if hidden else findings
            except Lost as lost:
                attempt.note_loss([lost.outcome], hidden)
            except Wrong as wrong:
                # A wrong value, where there is one, is the better explanation.
                if all(judgement.passed for judgement in attempt.shown + attempt.hidden):
                    reason = f"{_ON_HIDDEN} {WITHOUT_DATA[wrong.difference]}" if hidden else wrong.reason
                    attempt.verdict = "failed", reason


def _without_evidence(finding: Finding) -> Finding:
    message = "The public series did not show this leak, but a hidden one did, so the evidence is not shown."
    return Finding(finding.kind, message, finding.fix, finding.question)


def _result(attempt: _Attempt) -> QuestionResult:
    key, question = attempt.key, attempt.key.question
    result = QuestionResult(
        id=question.id,
        status="failed",
        score=0.0,
        max_score=question.points,
        cell=attempt.shown[0].outcome.cell,
        public_passed=sum(judgement.passed for judgement in attempt.shown[: len(key.public)]),
        public_total=len(key.public),
    )
    if attempt.verdict:
        result.status, result.message = attempt.verdict
        return result

    credit = 1.0 if all(j.passed for j in attempt.shown + attempt.hidden) else _explain(attempt, result)
    # Leakage marks are for an answer, not for the absence of one.
    leak_marks = question.leak_points if credit and not attempt.findings else 0.0
    result.score = round(credit * (question.points - question.leak_points) + leak_marks, 4)
    result.status = "passed" if result.score == question.points else "partial" if result.score else "failed"
    if attempt.findings:
        kinds = ", ".join(finding.kind for finding in attempt.findings)
        cost = f"A leak ({kinds}) costs this question's {question.leak_points:g} leakage marks."
        result.message = f"{result.message} {cost}".strip()
    return result


def _explain(attempt: _Attempt, result: QuestionResult) -> float:
    """Put the reason for a wrong answer into `result`, and return its share of the marks."""
    question = attempt.key.question
    if smallest := smallest_failure(attempt.shown):
        hints = [hint for text, hint in question.hints.items() if text in smallest.outcome.error]
        result.message = " ".join([smallest.reason, *hints])
        result.example = describe_example(question.id, question.parameters, smallest, question.expect is None)
    else:
        wrong = next(judgement for judgement in attempt.hidden if not judgement.passed).wrong
        result.message = f"{_ON_HIDDEN} {WITHOUT_DATA[wrong.difference] if wrong else 'The call failed.'}"
    if mistake := diagnose(attempt.key, attempt.shown + attempt.hidden):
        result.mistake = result.message = mistake.message
        return mistake.credit
    return 0.0
