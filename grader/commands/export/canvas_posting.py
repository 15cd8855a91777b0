"""Posting grades and feedback to Canvas, so that running it twice changes nothing more.

Each of our comments ends with the grade that went with it and a hash of the feedback. A later run reads them to tell
what is already there, and whether a person has since edited the grade.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from grader.commands.export.canvas_client import CanvasClient, CanvasFault
from grader.commands.export.marks import Mark, Report, ready_marks, who
from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.gradebook import Gradebook
from grader.stages.lms import SYSTEMS
from grader.stages.lms.canvas import attachment_id, possible_ids
from grader.stages.lms.matching import Directory, Match, match_students
from grader.stages.lms.sheet import Student, without_tags

_SIGNATURE = re.compile(r"(?:\(grade (\d+\.\d\d)\)\s*)?\(feedback ([0-9a-f]{12})\)\s*\Z")
# The comments of the first release end with no grade, so it is read from their first line.
_SCORE_IN_SUMMARY = re.compile(r"\A.*: (\d[\d.]*) of ([1-9][\d.]*)\.$", re.MULTILINE)
_SAME_GRADE = 0.005  # grades are posted with two decimals
_FAULTS_IN_A_ROW = 10  # after these, Canvas is taken to be down


class _Held(Exception):
    """The reason why one grade is not posted."""


@dataclass
class Posting:
    """One run of `grade canvas`."""

    client: CanvasClient
    dry_run: bool = False
    overwrite: bool = False  # replace grades that a person entered in Canvas

    def __post_init__(self) -> None:
        settings = self.client.settings
        self._points: float = settings.get("points_possible") or 0
        if not self._points or settings.get("grading_type") in ("pass_fail", "not_graded"):
            raise UsageError(f"the Canvas assignment {settings.get('name')!r} is not graded in points")
        individually = settings.get("grade_group_students_individually")
        self._reaches_group = bool(settings.get("group_category_id")) and not individually
        self._submissions = {str(s.user_id): s for s in self.client.submissions() if getattr(s, "user_id", None)}
        self._canvas_deducts = self.client.deducts_for_lateness()

    def post_all(self, book: Gradebook, auto_only: bool, tell: Callable[[str], None]) -> Report:
        """Post every mark that is ready. `tell` gets a line about each as it goes."""
        report = Report()
        people, marks = ready_marks(book, "canvas", auto_only, report)
        directory = Directory([_student(key, submission) for key, submission in self._submissions.items()])
        matches = match_students(SYSTEMS["canvas"], people, directory)
        verb = "would be posted" if self.dry_run else "posted"
        counts: Counter[str] = Counter()
        faults = 0
        for mark, person in self._recipients(marks, matches):
            grade = mark.out_of(self._points)
            try:
                if faults >= _FAULTS_IN_A_ROW:
                    raise _Held(f"not tried, after {faults} failures in a row")
                submission = self._submission_to_grade(mark, matches[person.student])
                changed = self._post(mark, submission, grade)
            except _Held as reason:
                report.hold(person, f"{reason} (the mark is {grade}).")
            except CanvasFault as fault:
                report.hold(person, f"{fault} (the mark is {grade}).")
                report.failed, faults = True, faults + 1
            else:
                counts["posted" if changed else "unchanged"] += 1
                faults = 0
                if changed:
                    tell(f"{who(person)}: {grade} {verb}")
                if self._will_deduct(submission):
                    report.notes.append(f"Canvas's own late policy will lower the grade of {who(person)}.")
        report.headline = (
            f"{self.client.settings.get('name')!r}, out of {self._points:g}: {counts['posted']} marks {verb},"
            f" {counts['unchanged']} already there, {len(report.held)} held back."
        )
        self._advise(report, marks)
        return report

    def _recipients(self, marks: list[Mark], matches: Mapping[str, Match]) -> list[tuple[Mark, Origin]]:
        """Each mark, with a student to post it to. Where Canvas grades a group as one, any one member will do."""

        def takes_a_mark(person: Origin) -> bool:
            match = matches[person.student]
            return not match.problem and not getattr(self._submissions[match.rows[0].key], "excused", False)

        if self._reaches_group:
            return [(mark, next(filter(takes_a_mark, mark.people), mark.people[0])) for mark in marks]
        return [(mark, person) for mark in marks for person in mark.people]

    def _submission_to_grade(self, mark: Mark, match: Match) -> Any:
        """The student's submission in Canvas. Raises `_Held` if the mark must not be posted to it."""
        if match.problem:
            raise _Held(match.problem.replace("the roster", "the Canvas assignment"))
        user = match.rows[0].key
        submission = self._submissions[user]
        if getattr(submission, "excused", False):
            raise _Held("Canvas has the student as excused")
        is_uploader = user in possible_ids(mark.origin)
        graded_file = attachment_id(mark.origin, user if is_uploader else mark.origin.key)
        current_files = [str(_fields(file).get("id")) for file in getattr(submission, "attachments", None) or ()]
        was_replaced = graded_file and current_files and graded_file not in current_files
        if was_replaced and (is_uploader or self._reaches_group):
            raise _Held("the file that was graded is not the one that Canvas has now: download and grade again")
        if mark.penalty and self._will_deduct(submission):
            raise _Held(
                "the mark is already reduced for lateness, and Canvas's late policy would reduce it again:"
                " turn one of the two off"
            )
        return submission

    def _will_deduct(self, submission: Any) -> bool:
        is_late = getattr(submission, "late", False)
        return bool((self._canvas_deducts and is_late) or getattr(submission, "points_deducted", None))

    def _post(self, mark: Mark, submission: Any, grade: Decimal) -> bool:
        """Post what Canvas still lacks of the grade and the feedback, and return whether there was anything."""
        page, summary = mark.page().encode(errors="replace"), mark.summary()
        feedback_hash = hashlib.sha256(f"{grade}\n{summary}\n".encode() + page).hexdigest()[:12]
        posted_grade, posted_hash = self._last_posted(submission)
        entered = _entered_grade(submission)
        is_there = entered is not None and abs(entered - float(grade)) < _SAME_GRADE
        is_ours = entered is None or (posted_grade is not None and abs(entered - posted_grade) < _SAME_GRADE)
        if not (is_there or is_ours or self.overwrite):
            raise _Held(f"the grade was changed to {entered:g} in Canvas, and is left so unless you give --overwrite")
        if posted_hash == feedback_hash and is_there:
            return False
        if self.dry_run:
            return True
        if posted_hash == feedback_hash:
            self.client.post_grade(submission, str(grade))
        else:
            comment = f"{without_tags(summary)}\n\n(grade {grade}) (feedback {feedback_hash})"
            self.client.post(submission, str(grade), comment, page, self._reaches_group)
        return True

    def _last_posted(self, submission: Any) -> tuple[float | None, str]:
        """The grade and the hash that end our latest comment. A student's comment cannot pass for one."""
        comments = [_fields(comment) for comment in getattr(submission, "submission_comments", None) or ()]
        for comment in sorted(comments, key=lambda comment: comment.get("id") or 0, reverse=True):
            text = comment.get("comment") or ""
            if str(comment.get("author_id")) in self._submissions or not (signature := _SIGNATURE.search(text)):
                continue
            grade, feedback_hash = signature.groups()
            if grade:
                return float(grade), feedback_hash
            if summary := _SCORE_IN_SUMMARY.search(text):
                score, maximum = map(float, summary.groups())
                return score * self._points / maximum, feedback_hash
            return None, feedback_hash
        return None, ""

    def _advise(self, report: Report, marks: list[Mark]) -> None:
        settings = self.client.settings
        if self._canvas_deducts is None and any(mark.penalty for mark in marks):
            unread = "The course's late policy could not be read."
            report.notes.append(f"{unread} {SYSTEMS['canvas'].caution_on_lateness}")
        if settings.get("post_manually", settings.get("muted")):
            report.steps.append(
                "This assignment's posting policy is manual, so grades and feedback are hidden from students until"
                " you choose Post Grades in the Canvas gradebook."
            )
        if report.failed:
            report.steps.append("Run the same command again: it posts only what is missing.")


def _student(key: str, submission: Any) -> Student:
    user = getattr(submission, "user", None) or {}
    aliases = [str(user[name]) for name in ("sis_user_id", "login_id", "integration_id") if user.get(name)]
    return Student([], key, user.get("sortable_name") or user.get("name") or "", aliases)


def _fields(item: Any) -> dict[str, Any]:
    """canvasapi turns some nested values into objects, and which ones differs between its versions."""
    return item if isinstance(item, dict) else vars(item)


def _entered_grade(submission: Any) -> float | None:
    """The grade that somebody gave the current attempt, before Canvas's late policy took anything off."""
    score = getattr(submission, "entered_score", None)
    if score is None:
        score = getattr(submission, "score", None)
    is_outdated = getattr(submission, "grade_matches_current_submission", True) is False
    return None if score is None or is_outdated else float(score)
