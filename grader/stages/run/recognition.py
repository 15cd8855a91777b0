"""Telling which assignment a class handed in, by what its notebooks have in common with each one's starter."""

import contextlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import platformdirs

from grader import __version__
from grader.portable.errors import AssignmentFault, UsageError
from grader.portable.results import Cell
from grader.portable.stubs import defined_names
from grader.stages.course.folder import Course
from grader.stages.files import write_atomically
from grader.stages.intake import Submission, open_bundle, read_notebook

# An assignment's *traits* are the names that students define, its nbgrader ids, and the openings of its texts.
_CLEAR_LEAD = 7  # once an assignment leads by this many submissions, reading more would not change the vote
_CLEAR_SHARE = 1 / 3  # a notebook with a smaller share of an assignment's traits may have them by chance
_OPENING_CHARACTERS = 200  # enough to tell one text from another


class _Leader(NamedTuple):
    name: str
    lead: int  # how far it is ahead of the next; 0 in a tie


def recognise_assignment(course: Course, submissions: Sequence[Submission]) -> str:
    """The assignment that most of the submissions resemble. Raises `UsageError` if there is no telling."""
    if len(names := course.names) == 1:
        return names[0]
    traits, faults = _traits_by_assignment(course)
    votes: Counter[str] = Counter(dict.fromkeys(names, 0))
    causes = []
    # An assignment that cannot be loaded may be the real one, so then a faint likeness is not enough.
    least_share = _CLEAR_SHARE if faults else 0
    for submission in _spread_out(submissions):
        work = open_bundle(submission.read(), (), choose=list)  # all of its notebooks
        causes.append(work.unreadable)
        if resembled := _resembled(traits, work.cells, least_share):
            votes[resembled] += 1
        if _leader(votes).lead >= _CLEAR_LEAD:
            break
    name, lead = _leader(votes)
    if lead:
        return name
    if faults:
        raise faults[0]
    cause = f" ({causes[0].rstrip('.')})" if causes and all(causes) else ""
    choices = ", ".join(names) or "the course has none"
    raise UsageError(f"cannot tell the assignment from the notebooks{cause}: name it with --assignment ({choices})")


def resembled_assignment(course: Course, cells: Sequence[Cell]) -> str | None:
    """Of a course's several assignments, the one that this notebook is most like, if one stands out."""
    if len(course.names) < 2:
        return None
    traits, _ = _traits_by_assignment(course)
    return _resembled(traits, cells, least_share=0)


def _spread_out(submissions: Sequence[Submission]) -> Iterator[Submission]:
    """All of them, but first a few from across the class, since neighbours in the alphabet may share a mix-up."""
    stride = len(submissions) // _CLEAR_LEAD + 1
    for first in range(stride):
        yield from submissions[first::stride]


def _resembled(traits: dict[str, set[str]], cells: Sequence[Cell], least_share: float) -> str | None:
    found = defined_names(cells) | _cell_traits(cells)
    name, lead = _leader(Counter({name: len(found & wanted) for name, wanted in traits.items()}))
    return name if lead and len(found & traits[name]) >= least_share * len(traits[name]) else None


def _cell_traits(cells: Iterable[Cell]) -> set[str]:
    """nbgrader's ids, and the opening of each text, which survives the loss of metadata."""
    traits = set()
    for cell in cells:
        if cell.grade_id:
            traits.add(f"id {cell.grade_id}")
        if cell.kind == "markdown":
            traits.add("text " + " ".join(cell.source[:_OPENING_CHARACTERS].split()))
    return traits


def _traits_by_assignment(course: Course) -> tuple[dict[str, set[str]], list[AssignmentFault]]:
    traits, faults = {}, []
    for name in course.names:
        try:
            traits[name] = _traits(course, name)
        except AssignmentFault as fault:
            faults.append(fault)
    return traits, faults


def _traits(course: Course, name: str) -> set[str]:
    """Kept for as long as the assignment's files stay the same, since loading it takes seconds."""
    kept = platformdirs.user_cache_path("grader") / "traits" / f"{__version__}-{course.digest(name)}-{name}.json"
    with contextlib.suppress(OSError, ValueError):
        return set(json.loads(kept.read_bytes()))
    from grader.stages.course.loading import load_assignment

    assignment = load_assignment(course, name)
    cells = [cell for text in assignment.starters().values() for cell in read_notebook(text.encode())]
    traits = assignment.names | _cell_traits(cells)
    with contextlib.suppress(OSError):
        write_atomically(kept, json.dumps(sorted(traits)))
    return traits


def _leader(counts: Counter[str]) -> _Leader:
    match counts.most_common(2):
        case [(name, most), (_, next_most)]:
            return _Leader(name, most - next_most)
        case [(name, most)]:
            return _Leader(name, most)
    return _Leader("", 0)
