"""Filling in an LMS's grade file, and packaging the feedback beside it."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from grader.errors import UsageError
from grader.files import write_atomically, zipped
from grader.gradebook import Gradebook
from grader.intake.roster import read_roster
from grader.lms.blank import CAUTIONS, blank_roster
from grader.lms.layouts import LAYOUTS
from grader.lms.marks import Account, Mark, ready_marks, who
from grader.lms.matching import Match, match_students
from grader.lms.numbers import decimal_mark, read_points
from grader.lms.packages import File, feedback_files
from grader.lms.sheet import Choices, Sheet
from grader.results import Origin, Outline

_STEPS = {
    "canvas": (
        "In Grades, choose Import and give {grades}.",
        "On the assignment, choose Re-Upload Submissions and give {feedback}, once only."
        " `grade canvas` attaches the HTML pages instead.",
    ),
    "moodle": (
        "First choose Upload grading worksheet and give {grades}.",
        "Then choose Upload multiple feedback files in a zip and give {feedback}.",
    ),
    "blackboard": (
        "In the Grade Center, choose Work Offline, Upload and give {grades}, which holds a summary for each student.",
        "Blackboard takes no feedback files in bulk: {feedback} holds the pages, should you want to attach any.",
    ),
    "brightspace": (
        "In Grades, choose Import and give {grades}. This publishes the grades of a linked assignment.",
        "On the assignment, choose Add Feedback Files and give {feedback}.",
    ),
}


def export(lms: str, book: Gradebook, roster: Path | None, choices: Choices, auto_only: bool, out: Path) -> Account:
    account = Account()
    origins, marks = ready_marks(book, lms, auto_only, account)
    sheet = _sheet(lms, roster, choices, origins, book.outline(), account)
    matches = match_students(origins, sheet.students)
    if roster and not any(match.rows or _is_anonymous(id) for id, match in matches.items()):
        first = origins[0]
        advice = "; export it with first and last names" if first.lms == "brightspace" else ""
        raise UsageError(f"no submission matches {roster}. {who(first)}: {matches[first.student].problem}{advice}")
    points = choices.points or (read_points(sheet.points) if sheet.points.strip() else None)
    if points is None:
        account.notes.append("No points possible are given, so marks are not scaled. --points scales them.")

    suffix = roster.suffix if roster and roster.suffix.lower() in (".xls", ".tsv", ".txt") else ".csv"
    grades, feedback = out / f"{lms}-grades{suffix}", out / f"{lms}-feedback.zip"
    if roster and grades.exists() and grades.samefile(roster):
        raise UsageError(f"the export would replace the roster {roster}: use another --out")

    mark_of_decimals = decimal_mark(sheet.numbers, sheet.roster.separator)
    filled = 0
    for mark in marks:
        match, score = matches[mark.origin.student], mark.out_of(points)
        if match.problem:
            problem = match.problem if roster else "only a --roster can say whose mark this is"
            account.hold(mark.origin, f"{problem} (the mark is {score}).")
        for student in match.rows:
            if student.closed:
                account.hold(mark.origin, f"{student.closed} (the mark is {score}).")
                continue
            student.cells[sheet.grade] = _spelled(score, mark_of_decimals)
            sheet.write_comment(student, mark.summary() if sheet.comment is not None else "")
            filled += 1
        if lms == "canvas" and match.group:
            member = match.rows[0].name
            account.notes.append(f"{who(mark.origin)} may be a group: only the row of {member} has its mark.")

    without: list[str] = []
    package = zipped(_feedback(lms, marks, matches, sheet, without))
    write_atomically(grades, sheet.to_bytes())
    account.steps.append(_STEPS[lms][0].format(grades=grades))
    if len(without) < len(marks):
        write_atomically(feedback, package)
        account.steps.append(_STEPS[lms][1].format(feedback=feedback))
    else:
        feedback.unlink(missing_ok=True)  # an earlier export's
    if without:
        names = "any student" if len(without) == len(marks) else ", ".join(without)
        advice = " `grade canvas` can attach the pages." if lms == "canvas" else ""
        account.notes.append(f"A zip upload cannot carry feedback to {names}.{advice}")
    scale = f", out of {points:g}" if points else ""
    account.headline = f"{filled} marks written to {sheet.roster.header[sheet.grade].strip()!r}{scale}."
    write_atomically(out / f"{lms}-report.txt", account.text())
    return account


def _is_anonymous(student: str) -> bool:
    return student.startswith("anon_")


def _spelled(score: Decimal, mark: str) -> str:
    return str(score).replace(".", mark)


def _sheet(
    lms: str, path: Path | None, choices: Choices, origins: Sequence[Origin], outline: Outline, account: Account
) -> Sheet:
    if choices.comment_column and lms not in ("moodle", "blackboard"):
        raise UsageError(f"{lms.title()}'s grade file takes no comments, so --comment-column does not apply")
    if path is None:
        roster, column = blank_roster(lms, origins, choices.column or outline.title)
        account.notes.append(f"With no --roster, the grade file was built from the submissions. {CAUTIONS[lms]}")
        return LAYOUTS[lms](roster, Choices(column, None, choices.points), ())
    roster = read_roster(path)
    if not roster.rows:
        raise UsageError(f"{path} lists no students")
    # Blackboard's file names begin with the assignment's title.
    prefixes = {origin.details.get("prefix", "").removesuffix(f"_{origin.key}") for origin in origins}
    return LAYOUTS[lms](roster, choices, (prefixes - {""}) or {outline.title, outline.name})


def _feedback(
    lms: str, marks: Sequence[Mark], matches: dict[str, Match], sheet: Sheet, without: list[str]
) -> Iterator[File]:
    participants = {student.key for student in sheet.students}
    for mark in marks:
        match = matches[mark.origin.student]
        closed = match.rows and all(student.closed for student in match.rows)
        if not (files := [] if closed else list(feedback_files(lms, mark, match, participants))):
            without.append(mark.origin.student)
        yield from files
