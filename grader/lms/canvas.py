"""Posting grades and feedback to Canvas, so that running it twice changes nothing more."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from grader.errors import UsageError
from grader.gradebook import Gradebook
from grader.lms.canvas_client import CanvasClient, CanvasFault
from grader.lms.marks import Account, Mark, ready_marks, who
from grader.lms.matching import Match, canvas_attachment, match_students
from grader.lms.sheet import Student

_REFERENCE = re.compile(r"\(feedback ([0-9a-f]{12})\)\s*\Z")
_FAULTS_IN_A_ROW = 10


class _Held(Exception):
    pass


def post_to_canvas(
    book: Gradebook, client: CanvasClient, auto_only: bool, dry_run: bool, report: Callable[[str], None]
) -> Account:
    account = Account()
    origins, marks = ready_marks(book, "canvas", auto_only, account)
    settings = client.settings
    points = settings.get("points_possible")
    if not points or settings.get("grading_type") in ("pass_fail", "not_graded"):
        raise UsageError(f"the Canvas assignment {settings.get('name')!r} is not graded in points")
    to_group = bool(settings.get("group_category_id")) and not settings.get("grade_group_students_individually")
    submissions = {str(s.user_id): s for s in client.submissions() if getattr(s, "user_id", None)}
    matches = match_students(origins, [_student(key, submission) for key, submission in submissions.items()])

    counts: Counter[str] = Counter()
    faults = 0
    for mark in marks:
        match, grade = matches[mark.origin.student], str(mark.out_of(points))
        try:
            if faults >= _FAULTS_IN_A_ROW:
                raise _Held(f"not tried, after {faults} failures in a row")
            submission = _open_submission(mark, match, submissions)
            page, summary = mark.page().encode(errors="replace"), mark.summary()
            reference = hashlib.sha256(f"{grade}\n{summary}\n".encode() + page).hexdigest()[:12]
            is_new = _last_reference(submission, submissions.keys()) != reference
            if not is_new and _has_grade(submission, grade):
                counts["unchanged"] += 1
                continue
            if is_new and not dry_run:
                client.post(submission, grade, f"{summary}\n\n(feedback {reference})", page, to_group)
            elif not dry_run:
                client.post_grade(submission, grade)
        except _Held as reason:
            account.hold(mark.origin, f"{reason} (the mark is {grade}).")
        except CanvasFault as fault:
            account.hold(mark.origin, f"{fault} (the mark is {grade}).")
            account.failed, faults = True, faults + 1
        else:
            counts["posted"], faults = counts["posted"] + 1, 0
            report(f"{who(mark.origin)}: {grade} {'would be posted' if dry_run else 'posted'}")

    verb = "would be posted (dry run)" if dry_run else "posted"
    account.headline = (
        f"{settings.get('name')!r}, out of {points:g}: {counts['posted']} marks {verb},"
        f" {counts['unchanged']} already there, {len(account.held)} held back."
    )
    if account.failed:
        account.steps.append("Run the same command again: it posts only what is missing.")
    return account


def _student(key: str, submission: Any) -> Student:
    user = getattr(submission, "user", None) or {}
    aliases = [str(user[name]) for name in ("sis_user_id", "login_id", "integration_id") if user.get(name)]
    return Student([], key, user.get("sortable_name") or user.get("name") or "", aliases)


def _fields(item: Any) -> dict[str, Any]:
    """canvasapi turns some nested values into objects, and which ones differs between its versions."""
    return item if isinstance(item, dict) else vars(item)


def _open_submission(mark: Mark, match: Match, submissions: dict[str, Any]) -> Any:
    if match.problem:
        raise _Held(match.problem.replace("the roster", "the Canvas assignment"))
    submission = submissions[match.rows[0].key]
    if getattr(submission, "excused", False):
        raise _Held("Canvas has the student as excused")
    current = [str(_fields(file).get("id")) for file in getattr(submission, "attachments", None) or ()]
    if (graded := canvas_attachment(mark.origin, match)) and current and graded not in current:
        raise _Held("the file that was graded is not the one that Canvas has now: download and grade again")
    return submission


def _last_reference(submission: Any, students: Collection[str]) -> str:
    """The reference that ends our latest comment. A student's comment cannot pass for one."""
    comments = [_fields(comment) for comment in getattr(submission, "submission_comments", None) or ()]
    for comment in sorted(comments, key=lambda comment: comment.get("id") or 0, reverse=True):
        if str(comment.get("author_id")) not in students and (found := _REFERENCE.search(comment.get("comment") or "")):
            return found[1]
    return ""


def _has_grade(submission: Any, grade: str) -> bool:
    # `score` is what remains after Canvas's own late policy.
    scores = [getattr(submission, name, None) for name in ("entered_score", "score")]
    if (score := next((score for score in scores if score is not None), None)) is None:
        return False
    if abs(float(score) - float(grade)) >= 0.005:
        raise _Held(f"the grade was changed to {float(score):g} in Canvas after it was posted, and is left so")
    return True
