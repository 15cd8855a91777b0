"""What each learning management system (LMS) calls its files, and how its grade file is laid out.

`system.py` has the interface, and each LMS is one module that implements it. Nothing here knows of a gradebook:
`intake` uses these modules to read a download, and `export` to write the files that go back.
"""

import contextlib
from collections.abc import Collection

from grader.portable.errors import UsageError
from grader.stages.lms.blackboard import Blackboard
from grader.stages.lms.brightspace import Brightspace
from grader.stages.lms.canvas import Canvas
from grader.stages.lms.moodle import Moodle
from grader.stages.lms.roster import ID_TITLES, NAME_TITLES, Roster, texts
from grader.stages.lms.sheet import Student
from grader.stages.lms.system import Label, Lms

# Of two that fit equally well, the earlier is taken. Canvas's names are the likeliest to fit by chance.
SYSTEMS: dict[str, Lms] = {lms.name: lms for lms in (Blackboard(), Moodle(), Brightspace(), Canvas())}
_LONGEST_NAME = 600  # characters; the patterns backtrack on longer ones


def recognise(
    items: Collection[str], roster: Roster | None, among: Collection[Lms] = SYSTEMS.values()
) -> tuple[Lms | None, dict[str, Label]]:
    """The LMS that named most of a download's top-level files and folders, and what those names say.

    One LMS is chosen for all, so that no student can pass for another by naming a file in a second LMS's style.
    """
    short = [item for item in items if len(item) <= _LONGEST_NAME]
    found = {lms: lms.labels(short, roster) for lms in among}
    best = max(found, key=lambda lms: len(found[lms]))
    return (best, found[best]) if found[best] else (None, {})


def students_of(roster: Roster, lms: str = "") -> list[Student]:
    """The people in a grade file of this LMS or, if none is named, of any. A plain list of ids or names will do."""
    # Brightspace's file has Blackboard's key column too, and Moodle's is known by its looks alone.
    guesses = ["canvas", "brightspace" if roster.present("OrgDefinedId") else "blackboard", "moodle"]
    for name in [lms] if lms else guesses:
        with contextlib.suppress(UsageError):
            return SYSTEMS[name].students(roster)
    ids, names = roster.present(*ID_TITLES), roster.present(*NAME_TITLES)
    return [Student(row, "", " ".join(texts(row, names)), texts(row, ids)) for row in roster.rows if ids or names]
