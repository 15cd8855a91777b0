"""Moodle. A download has a folder for each student, such as `Sample One_50817_assignsubmission_file`.

The number is the student's participant number in this one assignment or, for a group's work, the group's id.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.lms.matching import Directory, Match, letters, words
from grader.stages.lms.numbers import read_points
from grader.stages.lms.roster import Roster, folded, texts
from grader.stages.lms.sheet import Choices, Sheet, Student, comment_column
from grader.stages.lms.system import Feedback, File, Label, Lms, page_bytes

_ITEM = re.compile(r"(.*?)(?:_(\d+))?_assignsubmission_([a-z0-9]+)(?:_(.*))?", re.DOTALL)
_GRADE = ("Grade", "Bewertung")
_MAXIMUM = ("Maximum grade", "Bestwertung")


class Moodle(Lms):
    name = "moodle"
    takes_comments = True
    rejects_extra_credit = True
    grades_step = "First choose Upload grading worksheet and give {grades}."
    feedback_step = "Then choose Upload multiple feedback files in a zip and give {feedback}."
    caution_without_roster = "The headers are English, and a group's number would be taken for a participant's."
    caution_on_extra_credit = "Moodle ignores a grade above the maximum, so these were given the maximum."

    def labels(self, items: Collection[str], roster: Roster | None) -> dict[str, Label]:
        labels = {}
        for match in filter(None, map(_ITEM.fullmatch, items)):
            name, number, plugin, file = match.groups()
            labels[match[0]] = Label(number or "", name, file or ("" if plugin == "file" else plugin))
        return labels

    def students(self, roster: Roster, grade: int | None = None) -> list[Student]:
        key = _identifier_column(roster)
        name, changeable = roster.column("Full name", "Vollständiger Name"), roster.column("Grade can be changed")
        # In any language, the columns that say who a student is come before the grade.
        before_grade = range(grade or roster.column(*_GRADE) or 0)
        identity = {key, *before_grade, *roster.present("Email address", "ID number", "Username", "Group")}
        identity.difference_update(roster.present(*_MAXIMUM))
        students = []
        for row in roster.rows:
            number = re.search(r"\d+\Z", row[key].strip())
            full_name = "" if name is None else row[name]
            student = Student(row, number[0] if number else "", full_name, texts(row, sorted(identity)))
            if changeable is not None and folded(row[changeable]) == "no":
                student.closed = "Moodle has the grade as locked"
            students.append(student)
        return students

    def sheet(self, roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
        key = _identifier_column(roster)
        grade = roster.column(choices.column) if choices.column else roster.column(*_GRADE)
        if grade is None:
            offered = ", ".join(map(repr, roster.header))
            raise UsageError(f"cannot tell the grade column of {roster.name}: give --column with one of {offered}")
        if roster.column("Scale") is not None:
            raise UsageError("the assignment is graded on a scale: set its grade type to points in Moodle")
        maximum = roster.column(*_MAXIMUM)
        if maximum is None and roster.column("Grade") is None and choices.points is None:
            raise UsageError(f"cannot tell the maximum grade in {roster.name}: give --points")
        maxima = [row[maximum] for row in roster.rows if row[maximum].strip()] if maximum is not None else []
        if choices.points is None and len(set(map(read_points, maxima))) > 1:
            raise UsageError(f"{roster.name} has several maximum grades: give --points")
        comment = comment_column(roster, choices, roster.column("Feedback comments", "Feedback als Kommentar"))
        imported = {key, grade} if comment is None else {key, grade, comment}
        every_column = list(range(len(roster.header)))
        points = maxima[0] if maxima else ""
        sheet = Sheet(roster, self.students(roster, grade), grade, points, every_column, imported, comment)
        sheet.numbers = maxima or [cell for row in roster.rows for cell in row[grade:]]
        return sheet

    def blank_roster(self, known: Sequence[Origin], logins: Sequence[str], title: str) -> tuple[Roster, str]:
        if not known:
            raise UsageError("only the grading worksheet has Moodle's participant numbers: give it with --roster")
        header = ["Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"]
        rows = [[f"Participant {origin.key}", origin.name, "", "-", ""] for origin in known]
        return Roster("grades.csv", header, rows), "Grade"

    def match(self, origins: Sequence[Origin], directory: Directory) -> list[Match]:
        return [_match(origin, directory) for origin in origins]

    def feedback_files(self, feedback: Feedback, match: Match, directory: Directory) -> Iterator[File]:
        origin = feedback.origin
        owners = [(origin.key, origin.name)] if origin.lms else [(row.key, row.name) for row in match.rows]
        # An older Moodle reads a group's number as a participant's, who would then get the group's feedback.
        if not match.rows or (origin.lms and match.group and directory.by_key[origin.key]):
            return
        for key, name in owners:
            name = re.sub(r"[_/\\\x00-\x1f\ud800-\udfff]", " ", name).strip(".~ ") or "Participant"
            if key:
                yield f"{name}_{key}_assignsubmission_file_/feedback.html", page_bytes(feedback)


def _identifier_column(roster: Roster) -> int:
    if (column := roster.column("Identifier")) is not None:
        return column
    # In every language, an identifier is one word for "participant" followed by a number.
    for column, cells in enumerate(zip(*roster.rows, strict=True)):
        prefixes = {re.sub(r"\d+\Z", "#", cell.strip()) for cell in cells}
        if len(prefixes) == 1 and re.fullmatch(r"\D{4,}#", min(prefixes)):
            return column
    raise UsageError(f"{roster.name} is not a Moodle grading worksheet: it has no column Identifier")


def _match(origin: Origin, directory: Directory) -> Match:
    """A group's number is not a participant's, though it may equal one. Only the name tells them apart."""
    rows = directory.by_key[origin.key]
    named = directory.by_alias[folded(origin.name)] or directory.by_name[words(origin.name)]
    members = [row for row in named if row.name and words(row.name) != words(origin.name)]
    if any(row in named and row not in members for row in rows):
        return directory.one(rows, f"the participant number {origin.key}")
    if members:
        return Match(members, group=True)
    # Sites add to the name, and anonymous marking replaces it by the identifier's own word.
    if len(rows) == 1 and rows[0].name and origin.name and not _shares_a_word(origin.name, rows[0]):
        return Match(problem=f"ambiguous, as participant {origin.key} is {rows[0].name} in the roster")
    return directory.one(rows, f"the participant number {origin.key}" if origin.key else f"the group {origin.name}")


def _shares_a_word(name: str, row: Student) -> bool:
    identifiers = [alias.removesuffix(row.key) for alias in row.aliases if alias.endswith(row.key)]
    return any(letters(text) in letters(name) for text in [*words(row.name), *identifiers] if letters(text))
