"""The grade file that an instructor exported from an LMS, as a table that can be written back in the same style."""

import codecs
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.portable.errors import UsageError

_MAX_MEGABYTES = 32
# The header is looked for only at the top of the file. Without a key column, it is the first row this wide.
_HEADER_CHARACTERS, _HEADER_ROWS = 100_000, 20
_WIDE_ROW = 3
# What any list of students may call the columns that identify a student, and those that hold the name.
ID_TITLES = (
    *("student", "canvas_user_id", "username", "user name", "login", "login_id", "id", "user_id", "student id"),
    *("orgdefinedid", "id number", "email", "email address"),
)
NAME_TITLES = ("name", "full name", "first name", "last name", "surname")
_KEY_HEADERS = {*ID_TITLES, "identifier"}
_MARKED_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def folded(text: str) -> str:
    """For comparing names and headers, whatever their case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def texts(row: Sequence[str], columns: Iterable[int]) -> list[str]:
    """A row's cells in these columns, without the spaces around them."""
    return [row[column].strip() for column in columns]


def has_unreadable_letters(cells: Iterable[str]) -> bool:
    """Whether cells hold bytes that are not UTF-8, as Excel's plain "CSV" writes for accented letters."""
    return any(re.search("[\udc80-\udcff]", cell) for cell in cells)


@dataclass
class Roster:
    """A table of students, with all that is needed to write it back as it came."""

    name: str
    header: list[str]
    rows: list[list[str]]  # each as long as the header
    separator: str = ","
    encoding: str = "utf-8"
    mark: str = ""  # the byte-order mark
    line_end: str = "\r\n"
    quote_all: bool = False
    foreign_bytes: bool = False  # it is in an encoding that we do not know, so only ASCII may be added

    def column(self, *titles: str) -> int | None:
        """The column that has the first of these titles."""
        headers = [folded(title) for title in self.header]
        for title in map(folded, titles):
            if headers.count(title) > 1:
                raise UsageError(f"{self.name} has two columns named {self.header[headers.index(title)]!r}")
            if title in headers:
                return headers.index(title)
        return None

    def require(self, lms: str, *titles: str) -> int:
        """As `column`, for one that every grade file of this LMS has."""
        if (column := self.column(*titles)) is None:
            raise UsageError(f"{self.name} is not a {lms} grade file: it has no column {' or '.join(titles)}")
        return column

    def present(self, *titles: str) -> list[int]:
        """The columns of those of the titles that the file has, in the order of the titles."""
        return [column for title in titles if (column := self.column(title)) is not None]

    def matching(self, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
        """The columns whose whole title fits the pattern, each with its match."""
        return {column: match for column, title in enumerate(self.header) if (match := pattern.fullmatch(title))}

    def add_column(self, title: str, cell: str = "") -> int:
        self.header.append(title)
        for row in self.rows:
            row.append(cell)
        return len(self.header) - 1

    def values(self, title: str) -> list[str]:
        """The cells under this title, or none if there is no such column."""
        column = self.column(title)
        return [] if column is None else [row[column].strip() for row in self.rows]

    def to_bytes(self, columns: Sequence[int]) -> bytes:
        text = io.StringIO()
        quoting = csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL
        writer = csv.writer(text, delimiter=self.separator, lineterminator=self.line_end, quoting=quoting)  # type: ignore[arg-type]
        writer.writerows([row[column] for column in columns] for row in [self.header, *self.rows])
        return (self.mark + text.getvalue()).encode(self.encoding, errors="surrogateescape")


def read_roster(path: Path) -> Roster:
    """Read a CSV file of students, whatever its separator."""
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if path.stat().st_size > _MAX_MEGABYTES * 2**20:
        raise UsageError(f"{path} is larger than {_MAX_MEGABYTES} MB")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is a workbook or a zip: export it as CSV")
    # Blackboard's tab-separated export has a byte-order mark. Bytes of any other encoding are written back unchanged.
    encoding = _MARKED_ENCODINGS.get(data[:2], "utf-8")
    try:
        text = data.decode(encoding, errors="surrogateescape")
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        text = text.removeprefix(mark)
        start, separator = _find_header(text, path)
        header, *rows = itertools.islice(_rows(text, separator, strict=True), start, None)
    except (csv.Error, UnicodeError) as error:
        raise UsageError(f"{path} is not a readable CSV file: {error}") from error
    # A spreadsheet may have saved empty columns at the end.
    while not header[-1].strip() and not any(_filled(row[len(header) - 1 :]) for row in rows):
        header.pop()
    for number, row in enumerate(rows, start + 2):
        if _filled(row[len(header) :]):
            raise UsageError(f"row {number} of {path} has more cells than the header")
    rows = [(row + [""] * len(header))[: len(header)] for row in rows if _filled(row)]
    quote_all = separator.join(f'"{title}"' for title in header) in text
    line_end = "\r\n" if "\r" in text else "\n"
    foreign_bytes = has_unreadable_letters([text])
    return Roster(path.name, header, rows, separator, encoding, mark, line_end, quote_all, foreign_bytes)


def _rows(text: str, separator: str, strict: bool = False) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _find_header(text: str, path: Path) -> tuple[int, str]:
    """The header's row and separator: the first row that names a key column, or else the first wide one."""
    ranked = []
    for separator in ",;\t|":
        for number, row in enumerate(itertools.islice(_rows(text[:_HEADER_CHARACTERS], separator), _HEADER_ROWS)):
            has_key = not _KEY_HEADERS.isdisjoint(map(folded, row))
            if _filled(row) >= (1 if has_key else _WIDE_ROW):
                ranked.append((not has_key, number, -len(row), separator))  # the right separator gives most cells
    if not ranked:
        raise UsageError(f"{path} has no header row that names a column such as ID or student")
    _, number, _, separator = min(ranked)
    return number, separator
