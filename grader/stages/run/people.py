"""Recording whom the submissions reach: the members of groups, and who on the roster handed in nothing."""

from collections.abc import Sequence
from pathlib import Path

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.gradebook import Gradebook
from grader.stages.intake import Submission
from grader.stages.intake.discovery import make_ids_safe
from grader.stages.lms import students_of
from grader.stages.lms.groups import GROUP_TITLES, Group, absent_students, named_after_groups, read_groups, share_out
from grader.stages.lms.matching import Directory
from grader.stages.lms.roster import Roster, read_roster


class People:
    """The roster and the groups. Both files are read at once, so a fault in one stops the run before it writes."""

    def __init__(
        self, submissions: Sequence[Submission], roster: Path | None, groups: Path | None, warnings: list[str]
    ) -> None:
        origins = [submission.origin for submission in submissions]
        lms = next((origin.lms for origin in origins if origin.lms), "")
        table = read_roster(roster) if roster else None
        self._roster = Directory(students_of(table, lms)) if table else None
        self._members: dict[str, list[Origin]] = {}  # for each of these submissions, if this run knows of groups

        found = read_groups(read_roster(groups), lms) if groups else _groups_in_roster(table, lms, origins)
        if groups or found:
            by_id = {submission.origin.student: submission for submission in submissions}
            directory = self._roster or Directory([])
            shares = share_out(found, origins, directory, lambda id: by_id[id].read().digest, warnings)
            self._members = {id: shares.get(id, []) for id in by_id}
            everyone = [member for members in self._members.values() for member in members]
            make_ids_safe([member for member in everyone if member not in origins], warnings)

    def record(self, book: Gradebook) -> list[str]:
        """Store the groups, and return the absent students. What an earlier run was told stays until it is replaced."""
        for student in book.students():
            if student in self._members:
                book.set_members(student, self._members[student])
        if not self._roster:
            return []
        absent = absent_students(self._roster, [recipient.origin for recipient in book.recipients()])
        book.set_setting("absent", absent)
        return absent


def _groups_in_roster(roster: Roster | None, lms: str, origins: Sequence[Origin]) -> list[Group]:
    """A roster's groups may be mere lab sections, so they count only if the submissions bear their names."""
    if not roster or not roster.present(*GROUP_TITLES):
        return []
    try:
        groups = read_groups(roster, lms)
    except UsageError:
        return []
    return groups if named_after_groups(groups, origins) else []
