"""Which rows of a grade file belong to which submission. Whatever has two readings is left unmatched."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from grader.intake.downloads import blackboard_title
from grader.intake.roster import folded
from grader.lms.sheet import Student
from grader.results import Origin


@dataclass
class Match:
    rows: list[Student] = field(default_factory=list)  # several only for a Moodle group
    problem: str = ""
    group: bool = False


def match_students(origins: Sequence[Origin], students: Sequence[Student]) -> dict[str, Match]:
    matcher = _Matcher(origins, students)
    matches = {origin.student: matcher.match(origin) for origin in origins}
    claims = defaultdict(list)
    for student, match in matches.items():
        for row in match.rows:
            claims[id(row)].append(student)
    for rivals in claims.values():
        if len(rivals) > 1:
            problem = f"ambiguous, as the submissions {' and '.join(rivals)} fit one student of the roster"
            matches |= {student: Match(problem=problem) for student in rivals}
    return matches


def canvas_attachment(origin: Origin, match: Match) -> str:
    """The id of the graded upload: the number that follows the user's id in the file's name."""
    first_was_name = match.rows and match.rows[0].key != origin.key
    return origin.details.get("third_number" if first_was_name else "attachment", "")


def _words(name: str) -> tuple[str, ...]:
    """A name's words in any order, since sites differ on which comes first."""
    text = re.sub("['’]", "", folded(name))
    return tuple(sorted("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()))


def _letters(name: str) -> str:
    """A name as Canvas puts it into file names."""
    return "".join(filter(str.isalnum, folded(name)))


def _shares_a_word(name: str, row: Student) -> bool:
    identifiers = [alias.removesuffix(row.key) for alias in row.aliases if alias.endswith(row.key)]
    return any(_letters(text) in _letters(name) for text in [*_words(row.name), *identifiers] if _letters(text))


def _one(rows: Iterable[Student], by: str) -> Match:
    distinct = list({id(row): row for row in rows}.values())
    if len(distinct) == 1:
        return Match(distinct)
    if not distinct:
        return Match(problem=f"the roster has no student with {by}")
    return Match(problem=f"ambiguous, as {len(distinct)} students of the roster have {by}")


class _Matcher:
    def __init__(self, origins: Sequence[Origin], students: Sequence[Student]) -> None:
        def index(keys: Callable[[Student], Iterable[Hashable]]) -> dict[Hashable, list[Student]]:
            rows = defaultdict(list)
            for student in students:
                for key in set(filter(None, keys(student))):
                    rows[key].append(student)
            return rows

        self.by_key = index(lambda student: [student.key])
        self.by_name = index(lambda student: [_words(student.name)])
        self.by_alias = index(lambda student: map(folded, [student.key, *student.aliases]))
        self.by_mailbox = index(lambda student: [folded(a).partition("@")[0] for a in student.aliases if "@" in a])
        prefixes = [origin.details["prefix"] for origin in origins if "prefix" in origin.details]
        self.title = blackboard_title(prefixes, {student.key for student in students})
        self.numbers_are_ids = any(map(self._numbered, origins))

    def match(self, origin: Origin) -> Match:
        methods = {"canvas": self._canvas, "moodle": self._moodle, "blackboard": self._blackboard}
        return {**methods, "brightspace": self._brightspace, "": self._plain}[origin.lms](origin)

    def _plain(self, origin: Origin) -> Match:
        id = origin.details.get("id", origin.student)
        rows = self.by_alias[folded(id)] or self.by_mailbox[folded(id)] or self.by_name[_words(id)]
        return _one(rows, f"the id or name {id}")

    def _canvas(self, origin: Origin) -> Match:
        if origin.key.startswith("anon_"):
            return Match(problem="an anonymous download has no user ids, so the mark must be entered in SpeedGrader")
        ids = origin.details.get("ids", origin.key).split()
        rows = [row for id in ids for row in self.by_key[id]]
        name = _letters(origin.details.get("download_name", ""))
        if len(rows) > 1:
            # If the first number is not the id, it is the end of the name.
            rows = [row for row in rows if _letters(row.name) in (name, name + ids[0])] or rows
        match = _one(rows, f"the ID {' or '.join(ids)}")
        match.group = bool(match.rows and name and name not in _letters(match.rows[0].name))
        return match

    def _moodle(self, origin: Origin) -> Match:
        """A group's number is not a participant's, though it may equal one. Only the name tells them apart."""
        rows = self.by_key[origin.key]
        named = self.by_alias[folded(origin.name)] or self.by_name[_words(origin.name)]
        members = [row for row in named if row.name and _words(row.name) != _words(origin.name)]
        if any(row in named and row not in members for row in rows):
            return _one(rows, f"the participant number {origin.key}")
        if members:
            return Match(members, group=True)
        # Sites add to the name, and anonymous marking replaces it by the identifier's own word.
        if len(rows) == 1 and rows[0].name and not _shares_a_word(origin.name, rows[0]):
            return Match(problem=f"ambiguous, as participant {origin.key} is {rows[0].name} in the roster")
        return _one(rows, f"the participant number {origin.key}" if origin.key else f"the group {origin.name}")

    def _blackboard(self, origin: Origin) -> Match:
        prefix = origin.details["prefix"]
        if origin.name:  # The receipt gave both the name and the username.
            return _one(self.by_key[origin.key], f"the username {origin.key}")
        if not self.title or not prefix.startswith(self.title):
            return Match(problem=f"ambiguous, as no one username of the roster ends {prefix}")
        username = prefix.removeprefix(self.title)
        return _one(self.by_key[username], f"the username {username}")

    def _numbered(self, origin: Origin) -> list[Student]:
        return [row for number in origin.details.get("number", "").split() for row in self.by_alias[folded(number)]]

    def _brightspace(self, origin: Origin) -> Match:
        # Where the folders' numbers are the roster's, a namesake with another number is another person.
        if "number" in origin.details and self.numbers_are_ids:
            return _one(self._numbered(origin), f"the id {origin.details['number']}")
        return _one(self.by_name[_words(origin.name)], f"the name {origin.name}")
