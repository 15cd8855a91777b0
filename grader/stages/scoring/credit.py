"""What a wrong answer earns and is told. It gets the largest of three shares, so that no mistake is charged twice.

The shares are the credit of a known mistake, the parts of the answer that are right, and the share for a repair.
"""

from typing import NamedTuple

from grader.authoring import Assignment
from grader.authoring.question import Mistake
from grader.portable.marking.cases import CaseAttempt
from grader.portable.results import QuestionResult, Repair
from grader.stages.repair.leads import always_right
from grader.stages.scoring.repairs import Found

_MAX_NAMED_PARTS = 5  # a longer list would crowd out the rest of the message


class _Share(NamedTuple):
    credit: float  # from 0 to 1, of the marks for the answer's values
    explanation: str = ""


def give_credit(assignment: Assignment, attempt: CaseAttempt, mistake: Mistake | None, found: Found | None) -> None:
    """Complete the result of an answer that has failed some case."""
    result, examiner = attempt.result, attempt.examiner
    if mistake:
        result.mistake = result.message = mistake.message
    shares = [_Share(mistake.credit if mistake else 0.0)]
    if assignment.credit_by_parts:
        shares.append(_share_for_parts(attempt))
    if found:
        shares.append(_share_for_repair(assignment, result, found))
    attempt.credit, why = max(shares, key=lambda share: share.credit)  # of equal shares the first counts
    if not examiner.leak_points:  # then all of the question's marks are for its values
        why = why.replace(" for its values", "")
    result.message = f"{result.message} {why}".strip()
    if attempt.credit and found and found.clear_of_leaks and not attempt.findings:
        # The experiments ran to their end on the repaired answer, even if they could not on the student's.
        attempt.award(attempt.credit * (examiner.points - examiner.leak_points) + examiner.leak_points)
    else:
        attempt.score()


def _share_for_repair(assignment: Assignment, result: QuestionResult, found: Found) -> _Share:
    """Also puts the repair into `result`, and points the student at its lines."""
    repair = result.repair = found.repair
    for edit in repair.edits:
        edit.students_see_edit = assignment.show_repairs and found.earns
    if repair.charged_to and assignment.repair_credit:
        result.mistake = result.example = result.behaviour = ""
        result.message = (
            f"This answer fails only because of the slip at {_place(repair)}, and passes once that is "
            f"mended. The slip has been charged to `{repair.charged_to}`, so it costs nothing here."
        )
        return _Share(1.0)
    repair.charged_to = ""
    pointers = [f"Look at {_place(edit)}: {edit.slip}." for edit in repair.edits]
    result.message = " ".join([result.message, *pointers])
    if not repair.is_complete and repair.after:
        result.message += " An edit there brings the answer closer, but something else is wrong too."
    share = assignment.repair_credit if found.earns else 0.0
    return _Share(share, f"The rest is right, so the answer earns {share:.0%} of the marks for its values.")


def _share_for_parts(attempt: CaseAttempt) -> _Share:
    parts = always_right(attempt.shown + attempt.hidden)
    share = sum(parts.values())
    # Parts can be named after a case's data, such as a dict's keys, so only those of a shown case are listed.
    may_name = len(parts) <= _MAX_NAMED_PARTS and not all(judgement.passed for judgement in attempt.shown)
    listed = f" ({', '.join(parts)})" if may_name and not attempt.examiner.form_only else ""
    return _Share(share, f"The parts that are right{listed} earn {share:.0%} of the marks for its values.")


def _place(repair: Repair) -> str:
    return f"line {repair.line} of cell {repair.cell}"
