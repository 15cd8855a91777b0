"""Looking people up in a grade file. Whatever has two readings is left unmatched."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grader.portable.results import Origin
from grader.stages.lms.roster import folded, has_unreadable_letters
from grader.stages.lms.sheet import Student

if TYPE_CHECKING:
    from grader.stages.lms.system import Lms


@dataclass
class Match:
    """The rows that get a submission's mark, or the reason why none does."""

    rows: list[Student] = field(default_factory=list)  # several only for a group
    problem: str = ""
    group: bool = False  # the LMS itself has the submission as a group's
    note: str = ""  # for the instructor, about a match that was made all the same
    rivals: list[Student] = field(default_factory=list)  # the rows that an ambiguous submission may belong to


class Directory:
    """The students of a grade file, by each thing that a submission may call them."""

    def __init__(self, students: Sequence[Student]) -> None:
        def index(keys: Callable[[Student], Iterable[Hashable]]) -> dict[Hashable, list[Student]]:
            rows = defaultdict(list)
            for student in students:
                for key in set(filter(None, keys(student))):
                    rows[key].append(student)
            return rows

        self.students = students
        self.by_key = index(lambda student: [student.key])
        self.by_name = index(lambda student: [words(student.name)])
        self.by_alias = index(lambda student: map(folded, [student.key, *student.aliases]))
        self._by_mailbox = index(lambda student: [folded(a).partition("@")[0] for a in student.aliases if "@" in a])

    def called(self, text: str) -> list[Student]:
        """Those who have this id, login, e-mail address or name."""
        return self.by_alias[folded(text)] or self._by_mailbox[folded(text)] or self.by_name[words(text)]

    def one(self, rows: Iterable[Student], by: str) -> Match:
        """A match if the rows are one person's. `by` says what was looked for, as in "the username ann"."""
        distinct = list({id(row): row for row in rows}.values())
        if len(distinct) == 1:
            return Match(distinct)
        if distinct:
            return Match(problem=f"ambiguous, as {len(distinct)} students of the roster have {by}", rivals=distinct)
        if not by.isascii() and any(has_unreadable_letters([row.name, *row.aliases]) for row in self.students):
            return Match(problem=f'the roster is not saved as UTF-8, so {by} cannot be found: save it as "CSV UTF-8"')
        return Match(problem=f"the roster has no student with {by}")


def match_students(lms: "Lms | None", origins: Sequence[Origin], directory: Directory) -> dict[str, Match]:
    """The match of each submission or group member, by its student id. No row is ever given to two."""
    downloaded = [origin for origin in origins if lms and origin.lms]
    found = lms.match(downloaded, directory) if lms else []
    matches = {origin.student: match for origin, match in zip(downloaded, found, strict=True)}
    for origin in origins:
        if origin.student not in matches:
            called = origin.details.get("id", origin.student)
            matches[origin.student] = directory.one(directory.called(called), f"the id or name {called}")
    claims = defaultdict(list)
    for student, match in matches.items():
        for row in match.rows:
            claims[id(row)].append(student)
    for claimants in claims.values():
        if len(claimants) > 1:
            problem = f"ambiguous, as the submissions {' and '.join(claimants)} fit one student of the roster"
            problem += ": grade again, and name all but one with --leave-out"
            for student in set(claimants):
                matches[student] = Match(problem=problem, rivals=matches[student].rows + matches[student].rivals)
    return matches


def words(name: str) -> tuple[str, ...]:
    """A name's words in any order, since sites differ on which comes first."""
    text = re.sub("['’]", "", folded(name))
    # Unicode's letters, marks and numbers. `\w` would break a word at each vowel sign of an Indian script.
    spaced = "".join(character if unicodedata.category(character)[0] in "LMN" else " " for character in text)
    return tuple(sorted(spaced.split()))


def letters(name: str) -> str:
    """A name without its case, spaces and punctuation, which a file name may have lost."""
    return "".join(filter(str.isalnum, folded(name)))
