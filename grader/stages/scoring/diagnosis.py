"""Recognising an answer that behaves like a known mistake."""

from grader.authoring.question import Mistake
from grader.portable.checks import Wrong, close
from grader.portable.checks.judging import Judgement, apply_check
from grader.stages.scoring.key import QuestionKey


def diagnose(key: QuestionKey, judgements: list[Judgement]) -> Mistake | None:
    """The first known mistake that the answer matches on every case: the shown ones, then any hidden ones."""
    for mistake in key.question.mistakes:
        if mistake.leak and not mistake.credit:
            continue  # its finding names it, and running it can be slow
        pairs = zip(judgements, key.judgements_of(mistake), strict=False)
        if all(_alike(key, answer, variant) for answer, variant in pairs):
            return mistake
    return None


def _alike(key: QuestionKey, answer: Judgement, variant: Judgement) -> bool:
    if answer.passed or variant.passed:
        return answer.passed and variant.passed
    if answer.wrong is None or variant.wrong is None:  # a call failed: the same exception is the same mistake
        both_failed = answer.wrong is None and variant.wrong is None
        return both_failed and answer.error_type == variant.error_type
    if answer.wrong.tag or variant.wrong.tag:
        return answer.wrong.tag == variant.wrong.tag
    question, args = key.question, answer.case.args
    given, mistaken = answer.outcome.value, variant.outcome.value
    try:
        if question.behaviour:
            return close(question.behaviour(given, args), question.behaviour(mistaken, args))
        return apply_check(close if question.expect else question.check, given, mistaken, args) is None
    except (Wrong, ValueError, TypeError, LookupError):
        return False  # a mistake's output need not be fit to stand as an expected value
