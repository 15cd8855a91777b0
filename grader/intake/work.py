"""Choosing the notebook to grade, and laying its helper files out beside it."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.intake.bundle import Bundle, listed
from grader.intake.definitions import answered_names
from grader.intake.limits import Unreadable
from grader.intake.notebook import read_notebook
from grader.results import Cell

# What Canvas and browsers add to the name of a file that they have seen before.
_COPY_NUMBER = re.compile(r"(?:-\d+| ?\(\d+\))+(?=\.py\Z)")
_NAME_BYTES, _PATH_BYTES = 255, 700


@dataclass
class Work:
    cells: list[Cell] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # by safe POSIX path, relative to the notebook
    notes: list[str] = field(default_factory=list)
    unreadable: str = ""


def open_bundle(bundle: Bundle, function_names: Collection[str]) -> Work:
    """The notebook that answers most of the functions, and of equals the newest. Never raises for a bad file."""
    work = Work(notes=list(bundle.notes), unreadable=bundle.refusal)
    if bundle.refusal:
        return work
    answered: dict[str, int] = {}
    faults = []
    for name, data in bundle.notebooks.items():
        try:
            cells = read_notebook(data)
        except Unreadable as cause:
            faults.append(f"{name} cannot be read: {cause}.")
            continue
        count = len(answered_names(cells) & set(function_names)) if len(bundle.notebooks) > 1 else 0
        if count > max(answered.values(), default=-1):
            work.cells = cells
        answered[name] = count
    # A blank starter beside a broken notebook is no ground for a zero that looks earned.
    if not answered or (faults and function_names and not any(answered.values())):
        return Work(notes=work.notes, unreadable=" ".join(faults[:5]))
    chosen = max(answered, key=answered.__getitem__)
    work.notes += faults[:5]
    if others := [name for name in answered if name != chosen]:
        tied = any(answered[name] == answered[chosen] for name in others)
        reason = "is the newest of those that answer as many questions" if tied else "answers the most questions"
        work.notes.append(f"{chosen} was graded, not {listed(others)}, because it {reason}.")
    _place_helpers(bundle.helpers, PurePosixPath(chosen).parent, work)
    return work


def _place_helpers(helpers: dict[str, bytes], home: PurePosixPath, work: Work) -> None:
    places: list[tuple[PurePosixPath, str]] = []
    # What is outside the notebook's folder goes beside the notebook too, the nearest first.
    waiting = {name: PurePosixPath(name) for name in sorted(helpers)}
    for folder in (home, *home.parents):
        for name, given in list(waiting.items()):
            if folder in given.parents:
                places.append((given.relative_to(folder), name))
                del waiting[name]
    numbered = [(place, name) for place, name in places if _COPY_NUMBER.search(place.name)]
    numbered.sort(key=lambda pair: (len(pair[1]), pair[1]), reverse=True)
    renamed = [(place.with_name(_COPY_NUMBER.sub("", place.name)), name) for place, name in numbered]

    files: set[str] = set()
    folders: set[str] = set()
    for number, (place, name) in enumerate(places + renamed):
        path = unicodedata.normalize("NFC", place.as_posix())
        folded = path.casefold()
        parents = {parent.as_posix() for parent in PurePosixPath(folded).parents}
        if folded in files or folded in folders or parents & files or not _can_be_written(path):
            continue
        files.add(folded)
        folders |= parents
        work.files[path] = helpers[name]
        if number >= len(places):
            work.notes.append(f"{name} can be imported as {place.stem}.")


def _can_be_written(path: str) -> bool:
    parts = path.split("/")
    too_long = len(path.encode()) > _PATH_BYTES or any(len(part.encode()) > _NAME_BYTES for part in parts)
    return not too_long and ".." not in parts and not re.search(r"[\\:]", path)
