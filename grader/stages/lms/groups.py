"""Whom each submission reaches: the members of its group, and nobody who handed in nothing."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.lms import SYSTEMS
from grader.stages.lms.matching import Directory, letters, match_students
from grader.stages.lms.roster import ID_TITLES, NAME_TITLES, Roster, folded, has_unreadable_letters, texts
from grader.stages.lms.sheet import Student
from grader.stages.lms.system import Lms

# Ours and Moodle's worksheet, then the exports of Canvas, Blackboard, and Moodle's list of participants.
GROUP_TITLES = ("group", "group_name", "group code", "group name", "groups", "gruppe")
_KEY_TITLES = {"canvas": "canvas_user_id", "blackboard": "user name", "moodle": "identifier"}
_NO_GROUP = {"", "default group", "no groups", "not a member of any group"}


@dataclass
class Group:
    name: str
    members: list[Student]


def read_groups(table: Roster, lms: str) -> list[Group]:
    """The groups in a table that has a row for each member. A member's `key` is set where the table has the LMS's."""
    group = table.column(*GROUP_TITLES)
    key = table.column(_KEY_TITLES[lms]) if lms in _KEY_TITLES else None
    ids, names = table.present(*ID_TITLES), table.present(*NAME_TITLES)
    if group is None or not (ids or names or key is not None):
        raise UsageError(f"{table.name} must have the columns group and student, or be an LMS's export of groups")
    members: dict[str, list[Student]] = defaultdict(list)
    group_of: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for row in table.rows:
        member = Student(row, "", " ".join(texts(row, names)).strip(), list(filter(None, texts(row, ids))))
        if key is not None:
            member.key = re.sub(r"\D", "", row[key]) if lms == "moodle" else row[key].strip()
        person = _called(member)
        if folded(row[group]) in _NO_GROUP or not person:
            continue
        if has_unreadable_letters([row[group], person]):
            raise UsageError(f'{table.name} is not saved as UTF-8: save it as "CSV UTF-8"')
        name = spellings.setdefault(folded(row[group]), row[group].strip())
        if (earlier := group_of.get(folded(person))) is None:
            group_of[folded(person)] = name
            members[name].append(member)
        elif earlier != name:
            raise UsageError(f"{table.name} has {person} in two groups, {earlier} and {name}: export one set of groups")
    return [Group(name, people) for name, people in members.items()]


def share_out(
    groups: Sequence[Group],
    origins: Sequence[Origin],
    roster: Directory,
    digest_of: Callable[[str], str],
    counting: Collection[str],
    warnings: list[str],
) -> dict[str, list[Origin]]:
    """The people who get each group submission's mark, by the submission's student id.

    A submission is a group's if it bears the group's name, or if a member handed it in. `counting` are those that
    have been their group's so far, and they stay so. Otherwise the earliest of equal copies counts. Between different
    pieces of work nothing is guessed: each keeps its own, and the instructor is told.
    """

    def precedence(origin: Origin) -> tuple[bool, bool, str]:
        return origin.student not in counting, origin.late, origin.submitted_at

    named = named_after_groups(groups, origins)
    members = [member for group in groups for member in group.members]
    taken = {origin.student for found in named.values() for origin in found}
    own_work = _own_work(members, [origin for origin in origins if origin.student not in taken], roster)
    shares = {}
    for group in groups:
        pieces = [own_work[id(member)] for member in group.members if id(member) in own_work]
        uploaders = [min(own, key=precedence) for own in pieces]
        without_work = [member for member in group.members if id(member) not in own_work]
        if not (candidates := _newest(named[group.name]) or [origin for own in pieces for origin in own]):
            warnings.append(f"The group {group.name} handed in nothing.")
            continue
        work = min(candidates, key=precedence)
        if len({digest_of(origin.student) for origin in candidates}) > 1:
            kept = work if work.student in counting else None
            warnings.append(_on_different_work(group, candidates, kept, without_work))
            if not kept:
                continue
        shares[work.student] = [] if named[group.name] else uploaders
        shares[work.student] += [_as_origin(member, work, group.members) for member in without_work]
        if named[group.name] and uploaders:
            students = " and ".join(origin.student for origin in uploaders)
            warnings.append(f"{students} handed in work of their own, which counts for them and not {group.name}'s.")
    return shares


def _newest(attempts: Sequence[Origin]) -> list[Origin]:
    """A group that hands in again through another member has a second submission under its name."""
    return [own for own in attempts if not any(map(own.is_older_than, attempts))]


def _on_different_work(group: Group, pieces: Sequence[Origin], kept: Origin | None, unmarked: Sequence[Student]) -> str:
    students, outcome = " and ".join(origin.student for origin in pieces), ""
    if kept:
        outcome = f", and that of {kept.student} still counts"
    elif unmarked:
        outcome = f", so {', '.join(map(_called, unmarked))} got no mark"
    return f"{students} handed in different work for {group.name}{outcome}. Name all but one with --leave-out."


def named_after_groups(groups: Sequence[Group], origins: Sequence[Origin]) -> dict[str, list[Origin]]:
    """The submissions that bear each group's name."""
    names = {letters(group.name): group.name for group in groups}
    found = defaultdict(list)
    for origin in origins:
        called = SYSTEMS[origin.lms].group_names(origin) if origin.lms else [origin.details.get("id", origin.student)]
        for spelling in map(letters, called):
            if spelling and spelling in names:
                found[names[spelling]].append(origin)
                break
    return found


def _own_work(members: list[Student], origins: Sequence[Origin], roster: Directory) -> dict[int, list[Origin]]:
    """The submissions that each member handed in, by the member's `id()`."""
    # A member is looked up as a row of the LMS's roster would be, with all that the roster knows of them.
    rows = []
    for member in members:
        listed = roster.called(_called(member))
        row = replace(listed[0], aliases=listed[0].aliases + member.aliases) if len(listed) == 1 else replace(member)
        row.key = member.key or row.key or _called(member)
        if not row.name and " " in _called(member):
            row.name = _called(member)
        rows.append(row)
    member_of_row = {id(row): member for row, member in zip(rows, members, strict=True)}
    matches = match_students(_lms_of(origins), origins, Directory(rows))
    own_work = defaultdict(list)
    for origin in origins:
        match = matches[origin.student]
        if len(found := match.rows or match.rivals) == 1:
            own_work[id(member_of_row[id(found[0])])].append(origin)
    return own_work


def _lms_of(origins: Sequence[Origin]) -> Lms | None:
    return next((SYSTEMS[origin.lms] for origin in origins if origin.lms), None)


def _called(member: Student) -> str:
    """The surest thing that a table calls this member: the LMS's key, another id, or the name."""
    return member.key or next(iter(member.aliases), member.name)


def _as_origin(member: Student, work: Origin, group: Sequence[Student]) -> Origin:
    """A member who handed in nothing themselves, as one who gets the mark of the group's `work`."""
    called = _called(member)
    # If the uploader's own id is among the table's, then the table's ids are the LMS's.
    has_keys = bool(member.key) or (work.lms == "canvas" and any(_called(other) == work.key for other in group))
    if has_keys:
        return Origin(called, work.lms, called, member.name)
    return Origin(called, name=member.name)


def absent_students(roster: Directory, people: Sequence[Origin]) -> list[str]:
    """Those on the roster whom no submission reaches, as "name (id)"."""
    if any(origin.key.startswith("anon_") for origin in people):
        return []  # an anonymous download does not say who handed in
    matches = match_students(_lms_of(people), people, roster).values()
    reached = {id(row) for match in matches for row in (*match.rows, *match.rivals)}
    absent = (student for student in roster.students if id(student) not in reached)
    return [f"{student.name} ({_called(student)})".strip() if student.name else _called(student) for student in absent]
