"""Marking one question's right, mistaken and forged answers under one seed, as grading would."""

from collections.abc import Sequence

from grader.authoring.question import Function, Mistake
from grader.commands.validation.forgeries import forgeries
from grader.commands.validation.places import name_of, place_of_question, place_of_variant
from grader.commands.validation.report import EXAMPLES_LISTED, Report
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.checks.judging import request_for
from grader.portable.results import Finding, QuestionResult
from grader.portable.wire.calls import Outcome, Request
from grader.stages.course.loading import blame_author
from grader.stages.scoring.key import Key, QuestionKey
from grader.stages.scoring.marking import mark_functions

# A mistake that only ever raises one of these would lend its message and credit to every typing slip.
_TYPO_ERRORS = ("NameError", "TypeError", "AttributeError", "ImportError", "ModuleNotFoundError")


class _Remembering(LocalCaller):
    """Runs each request once, however often it is asked: a reference can be slow."""

    def __init__(self, name: str, answer: object) -> None:
        super().__init__({name: answer})
        self._known: dict[Request, list[Outcome]] = {}

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        fresh = [request for request in requests if request not in self._known]
        self._known.update(zip(fresh, super().ask(fresh), strict=True))
        return [self._known[request] for request in requests]


def try_answers(key: Key, question_key: QuestionKey, report: Report, thorough: bool) -> None:
    """Mark the solution, its alternatives, the known mistakes and forged answers, and report what is marked wrongly.

    `thorough` adds the forgeries whose fate hardly depends on the seed.
    """
    question = question_key.question
    reference = _Remembering(question.id, question.answer_of(question.reference, key.materials))
    if not _earns_full_marks(key, question_key, question.reference, reference, report):
        report.caught.update(dict.fromkeys(question.mistakes, False))
        return  # any further fault would only echo this one
    for function in question.alternatives:
        alternative = _Remembering(question.id, question.answer_of(function, key.materials))
        _earns_full_marks(key, question_key, function, alternative, report)
    for mistake in question.mistakes:
        caught = False
        with report.collecting(f"while judging {name_of(mistake.function)}"):
            caught = _is_caught(key, question_key, mistake, report)
        report.caught[mistake] = report.caught.get(mistake, True) and caught
    _try_forgeries(key, question_key, reference, report, thorough)


def _try_forgeries(key: Key, question_key: QuestionKey, reference: LocalCaller, report: Report, thorough: bool) -> None:
    question = question_key.question
    shown, hidden = reference.ask([question_key.shown.request, question_key.hidden.request])
    public_calls = request_for(question.id, [case.args for case in question_key.public]).count
    paid, refused = [], False
    for forgery in forgeries(question_key, shown + hidden, public_calls, thorough, key.assignment.credit_by_parts):
        with report.collecting(f"while judging {forgery.description}; a check must raise Wrong instead"):
            result, _ = _mark(key, question_key, forgery.caller)
            refused |= result.status != "passed"
            if forgery.worthless and result.score:
                paid.append(f"{forgery.description} earns {result.score:g} of {result.max_score:g}")
    if thorough and not refused:
        paid = ["its check accepts every answer that was tried"]
    if paid:
        detail = "; ".join(paid[:EXAMPLES_LISTED])
        if len(paid) > EXAMPLES_LISTED:
            detail += f", and {len(paid) - EXAMPLES_LISTED} more"
        report.add(place_of_question(key, question), f"{question.id} gives marks for no solution", detail)


def _mark(key: Key, question_key: QuestionKey, caller: LocalCaller) -> tuple[QuestionResult, list[Finding]]:
    with blame_author(key.course, question_key.question.check):
        [result], findings = mark_functions(key, caller, only=[question_key.question.id])
    return result, findings


def _earns_full_marks(
    key: Key, question_key: QuestionKey, function: Function, caller: LocalCaller, report: Report
) -> bool:
    with report.collecting():
        result, findings = _mark(key, question_key, caller)
        if result.status == "passed" and not findings:
            return True
        # The author may see what a student may not: why a hidden case failed.
        shown, hidden = caller.ask([question_key.shown.request, question_key.hidden.request])
        judgements = question_key.judge(question_key.shown, shown) + question_key.judge(question_key.hidden, hidden)
        reasons = [j.reason for j in judgements if not j.passed] + [f"{f.kind}: {f.message}" for f in findings]
        cause = f"the right solution {name_of(function)} loses marks"
        place = place_of_variant(key, question_key.question, function)
        report.add(place, cause, reasons[0] if reasons else result.message)
    return False


def _is_caught(key: Key, question_key: QuestionKey, mistake: Mistake, report: Report) -> bool:
    """Whether a known mistake loses marks and is recognised as itself. If not, the report is told why."""
    question = question_key.question
    caller = LocalCaller({question.id: question.answer_of(mistake.function, key.materials)})
    result, findings = _mark(key, question_key, caller)
    kinds = [finding.kind for finding in findings]
    detail = result.message
    if result.status == "passed":
        problem, detail = "earns full marks", "no case tells it from a right answer"
    elif kinds != ([mistake.leak] if mistake.leak else []):
        wanted = f"one {mistake.leak} finding" if mistake.leak else "no finding, or declare leak="
        problem, detail = f"should give {wanted}", f"it gives {', '.join(kinds) or 'none'}"
    elif mistake.leak:
        return True
    elif not result.mistake:
        problem = "is not recognised when run again"
    elif result.mistake != mistake.message:
        other = next(other for other in question.mistakes if other.message == result.mistake)
        problem, detail = f"is taken for {name_of(other.function)}", "no case tells them apart"
    elif all(judgement.outcome.error.startswith(_TYPO_ERRORS) for judgement in question_key.judgements_of(mistake)):
        problem, detail = "cannot run", question_key.judgements_of(mistake)[0].outcome.error
    else:
        return True
    place = place_of_variant(key, question, mistake.function)
    report.add(place, f"the mistake {name_of(mistake.function)} {problem}", detail)
    return False
