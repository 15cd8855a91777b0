"""Recording whom the submissions reach: the members of groups, and who on the roster handed in nothing."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.gradebook import Gradebook
from grader.stages.intake import Submission
from grader.stages.intake.discovery import make_ids_safe
from grader.stages.lms import students_of
from grader.stages.lms.groups import GROUP_TITLES, Group, absent_students, named_after_groups, read_groups, share_out
from grader.stages.lms.matching import Directory
from grader.stages.lms.roster import Roster, read_roster
from grader.stages.lms.sheet import Student


class People:
    """The roster and the groups. Both files are read at once, so a fault in one stops the run before it writes.

    The gradebook keeps the last of each, for the runs that are not given them.
    """

    def __init__(
        self, submissions: Sequence[Submission], roster: Path | None, groups: Path | None, warnings: list[str]
    ) -> None:
        origins = [submission.origin for submission in submissions]
        lms = next((origin.lms for origin in origins if origin.lms), "")
        table = read_roster(roster) if roster else None
        self._roster = students_of(table, lms) if table else None
        self._groups = read_groups(read_roster(groups), lms) if groups else _groups_in_roster(table, lms, origins)
        self._warnings = warnings

    def record(self, book: Gradebook) -> list[str]:
        """Say whom each submission in the gradebook reaches, and return the absent students."""
        if self._roster is not None:
            book.set_setting("roster", _as_stored(self._roster))
        if self._groups is not None:
            book.set_setting("groups", {group.name: _as_stored(group.members) for group in self._groups})
        roster = Directory(_as_students(book.setting("roster") or ()))
        if (groups := book.setting("groups")) is not None:
            self._share_out(book, [Group(name, _as_students(members)) for name, members in groups.items()], roster)
        if not roster.students:
            return []
        absent = absent_students(roster, [recipient.origin for recipient in book.recipients()])
        book.set_setting("absent", absent)
        return absent

    def _share_out(self, book: Gradebook, groups: Sequence[Group], roster: Directory) -> None:
        students = book.students()
        origins = list(map(book.origin, students))
        counting = set(filter(book.members, students))
        shares = share_out(groups, origins, roster, book.digest, counting, self._warnings)
        everyone = [member for members in shares.values() for member in members]
        make_ids_safe([member for member in everyone if member not in origins], self._warnings)
        for student in students:
            book.set_members(student, shares.get(student, []))


def _groups_in_roster(roster: Roster | None, lms: str, origins: Sequence[Origin]) -> list[Group] | None:
    """A roster's groups may be mere lab sections, so they count only if the submissions bear their names."""
    if not roster or not roster.present(*GROUP_TITLES):
        return None
    try:
        groups = read_groups(roster, lms)
    except UsageError:
        return None
    return groups if named_after_groups(groups, origins) else None


def _as_stored(students: Sequence[Student]) -> list[dict[str, Any]]:
    """Their ids and names, without the rest of their rows."""
    return [asdict(student) | {"cells": []} for student in students]


def _as_students(stored: Sequence[dict[str, Any]]) -> list[Student]:
    return [Student(**student) for student in stored]
