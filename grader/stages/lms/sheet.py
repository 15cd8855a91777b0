"""A grade file with its columns' roles worked out, and how marks are written into it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from grader.portable.errors import UsageError
from grader.stages.lms.numbers import is_number
from grader.stages.lms.roster import Roster, folded

_COMMENT_OPENING, _COMMENT_CLOSING = "Automatic feedback:", "(End of automatic feedback.)"


@dataclass
class Choices:
    """What the instructor said about the grade file."""

    column: str | None = None
    comment_column: str | None = None
    points: float | None = None


@dataclass
class Student:
    """A student's row. `key` is the LMS's own id, and `aliases` whatever else a plain folder may call them."""

    cells: list[str]
    key: str
    name: str
    aliases: list[str]
    closed: str = ""  # why the row takes no mark


@dataclass
class Sheet:
    """An LMS's grade file, with the role of each column that an export reads or fills in."""

    roster: Roster
    students: list[Student]
    grade: int  # the number of the column that takes the marks
    points: str  # the points possible as the file spells them, or ""
    kept: list[int]  # the columns to write; other assignments are left out, so that no upload can revert them
    imported: set[int]  # the columns that the LMS reads, which must stay exactly as they are
    comment: int | None = None
    comment_format: int | None = None
    numbers: list[str] = field(default_factory=list)  # cells that show the decimal mark

    def write_comment(self, student: Student, summary: str) -> None:
        """Keep what a person wrote in the cell, and replace what an earlier export did."""
        if self.comment is None:
            return
        text = without_tags(" ".join(summary.splitlines()))
        if self.roster.foreign_bytes:
            text = text.encode("ascii", errors="replace").decode()
        before, _, rest = student.cells[self.comment].partition(_COMMENT_OPENING)
        after = rest.rpartition(_COMMENT_CLOSING)[2] if _COMMENT_CLOSING in rest else ""
        student.cells[self.comment] = f"{before.strip()} {_COMMENT_OPENING} {text} {_COMMENT_CLOSING}{after}".strip()
        if self.comment_format is not None and not student.cells[self.comment_format].strip():
            student.cells[self.comment_format] = "SMART_TEXT"

    def to_bytes(self) -> bytes:
        """The file to upload. An apostrophe stops a spreadsheet from running a cell, such as a name, as a formula."""
        for student in self.students:
            for column in set(self.kept) - self.imported:
                if is_formula(student.cells[column]):
                    student.cells[column] = f"'{student.cells[column]}"
        return self.roster.to_bytes(self.kept)


def without_tags(comment: str) -> str:
    """The text in a form that reads the same whether an LMS shows it as text or as HTML."""
    return re.sub(r"<(?=\S)|&(?=#?\w+;)", r"\g<0> ", comment)


def comment_column(roster: Roster, choices: Choices, usual: int | None) -> int | None:
    """The column that the instructor named for feedback, or else the usual one."""
    if not choices.comment_column:
        return usual
    if (column := roster.column(choices.comment_column)) is None:
        raise UsageError(f"{roster.name} has no column {choices.comment_column!r}")
    return column


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run the cell."""
    return cell.lstrip().startswith(("=", "+", "-", "@")) and cell.strip() != "-" and not is_number(cell)


def choose_column(
    roster: Roster, names: Mapping[int, Sequence[str]], chosen: str | None, titles: Collection[str]
) -> int:
    """The column that the instructor named, the only one, or the one that has exactly the assignment's title.

    `names` gives each assignment column's title and id.
    """
    if not chosen and len(names) == 1:
        return next(iter(names))
    wanted = {folded(chosen)} if chosen else set(map(folded, titles))
    fits = [column for column in names if wanted.intersection(map(folded, [roster.header[column], *names[column]]))]
    if len(fits) == 1:
        return fits[0]
    if not names:
        raise UsageError(f"{roster.name} has no assignment column: create the assignment, then export the grades again")
    offered = ", ".join(repr(roster.header[column].strip()) for column in (fits or names))
    problem = f"has no column {chosen!r}" if chosen and not fits else "has several assignment columns"
    raise UsageError(f"{roster.name} {problem}: give --column with one of {offered}")
