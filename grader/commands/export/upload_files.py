"""Filling in an LMS's grade file, and packaging the feedback beside it."""

import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from grader.commands.export.marks import Mark, Report, ready_marks, who
from grader.portable.errors import UsageError
from grader.portable.results import Origin, Outline
from grader.stages.files import write_atomically, zipped
from grader.stages.gradebook import Gradebook
from grader.stages.lms.groups import absent_students
from grader.stages.lms.matching import Directory, Match, match_students
from grader.stages.lms.numbers import decimal_mark, read_points
from grader.stages.lms.roster import read_roster
from grader.stages.lms.sheet import Choices, Sheet, is_formula
from grader.stages.lms.system import File, Lms


def export(lms: Lms, book: Gradebook, roster: Path | None, choices: Choices, auto_only: bool, out: Path) -> Report:
    """Write the grade file, the zip of feedback and a report into `out`."""
    report = Report()
    people, marks = ready_marks(book, lms.name, auto_only, report)
    if choices.comment_column and not lms.takes_comments:
        raise UsageError(f"{lms.title}'s grade file takes no comments, so --comment-column does not apply")
    if roster:
        sheet = _given_sheet(lms, roster, choices, [mark.origin for mark in marks], book.outline())
    else:
        sheet = _blank_sheet(lms, people, choices, book.outline())
        report.notes.append(
            f"With no --roster, the grade file was built from the submissions. {lms.caution_without_roster}"
        )
    directory = Directory(sheet.students)
    matches = match_students(lms, people, directory)
    if roster and not any(match.rows or id.startswith("anon_") for id, match in matches.items()):
        problem = f"{who(people[0])}: {matches[people[0].student].problem}"
        raise UsageError(f"no submission matches {roster}. {problem}. {lms.advice_on_matching}")

    suffix = roster.suffix if roster and roster.suffix.lower() in (".xls", ".tsv", ".txt") else ".csv"
    grades = out / f"{lms.name}-grades{suffix}"
    if roster and grades.exists() and grades.samefile(roster):
        raise UsageError(f"the export would replace the roster {roster}: use another --out")
    if not roster:
        for match in matches.values():
            if match.problem:
                match.problem = "only a --roster can say whose mark this is"
    _fill_in(lms, sheet, marks, matches, choices, report)
    write_atomically(grades, sheet.to_bytes())
    report.steps.append(lms.grades_step.format(grades=grades))
    _write_feedback(lms, marks, matches, directory, out / f"{lms.name}-feedback.zip", report)
    if roster:
        report.absent = absent_students(directory, people)
    write_atomically(out / f"{lms.name}-report.txt", report.text())
    return report


def _given_sheet(lms: Lms, path: Path, choices: Choices, origins: Sequence[Origin], outline: Outline) -> Sheet:
    """The grade file that the instructor exported from the LMS."""
    roster = read_roster(path)
    if not roster.rows:
        raise UsageError(f"{path} lists no students")
    # A download's file names may begin with the title that the assignment has in the LMS.
    prefixes = {origin.details.get("prefix", "").removesuffix(f"_{origin.key}") for origin in origins}
    return lms.sheet(roster, choices, (prefixes - {""}) or {outline.title, outline.name})


def _blank_sheet(lms: Lms, people: Sequence[Origin], choices: Choices, outline: Outline) -> Sheet:
    """A grade file that is built from the submissions alone."""
    # A plain folder's ids are taken to be logins: a wrong login matches nobody, but a wrong number may.
    ids = [origin.details.get("id", origin.student) for origin in people if not origin.lms]
    logins = [unicodedata.normalize("NFC", login) for login in ids if not is_formula(login)]
    known = [origin for origin in people if origin.lms and origin.key]
    roster, column = lms.blank_roster(known, logins, choices.column or outline.title)
    return lms.sheet(roster, Choices(column, None, choices.points), ())


def _fill_in(
    lms: Lms, sheet: Sheet, marks: Sequence[Mark], matches: dict[str, Match], choices: Choices, report: Report
) -> None:
    """Write each mark, scaled to the LMS's points, into its students' rows."""
    points = choices.points or (read_points(sheet.points) if sheet.points.strip() else None)
    if points is None:
        report.notes.append("No points possible are given, so marks are not scaled. --points scales them.")
    decimal = decimal_mark(sheet.numbers, sheet.roster.separator)
    filled, above_maximum = 0, []
    for mark in marks:
        score = mark.out_of(points)
        maximum = Decimal(f"{points or mark.max_score:.2f}")
        if score > maximum:
            above_maximum.append(who(mark.origin))
            if lms.rejects_extra_credit:
                score = maximum
        for person in mark.people:
            match = matches[person.student]
            if match.problem:
                report.hold(person, f"{match.problem} (the mark is {score}).")
            for row in match.rows:
                if row.closed:
                    report.hold(person, f"{row.closed} (the mark is {score}).")
                else:
                    row.cells[sheet.grade] = str(score).replace(".", decimal)
                    sheet.write_comment(row, mark.summary() if sheet.comment is not None else "")
                    filled += 1
            if match.note and len(mark.people) == 1:
                report.notes.append(match.note)
    if above_maximum and lms.caution_on_extra_credit:
        report.notes.append(f"Above the maximum: {', '.join(above_maximum)}. {lms.caution_on_extra_credit}")
    if (late := [who(mark.origin) for mark in marks if mark.penalty]) and lms.caution_on_lateness:
        report.notes.append(f"Already reduced for lateness: {', '.join(late)}. {lms.caution_on_lateness}")
    scale = f", out of {points:g}" if points else ""
    report.headline = f"{filled} marks written to {sheet.roster.header[sheet.grade].strip()!r}{scale}."


def _write_feedback(
    lms: Lms, marks: Sequence[Mark], matches: dict[str, Match], directory: Directory, path: Path, report: Report
) -> None:
    """Write the zip of feedback pages, and tell the instructor whom it cannot reach."""
    without: list[str] = []

    def files() -> Iterator[File]:
        for mark in marks:
            rows = [row for person in mark.people for row in matches[person.student].rows]
            is_group = mark.people != [mark.origin] or matches[mark.origin.student].group
            closed = rows and all(row.closed for row in rows)
            own = [] if closed else list(lms.feedback_files(mark, Match(rows, group=is_group), directory))
            if not own:
                without.append(mark.origin.student)
            yield from own

    package = zipped(files())
    if len(without) < len(marks):
        write_atomically(path, package)
        report.steps.append(lms.feedback_step.format(feedback=path))
    else:
        path.unlink(missing_ok=True)  # an earlier export's
    if without:
        names = "any student" if len(without) == len(marks) else ", ".join(without)
        report.notes.append(f"A zip upload cannot carry feedback to {names}. {lms.advice_on_feedback}")
