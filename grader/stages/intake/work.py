"""Choosing the notebook to grade, and laying its helper files out beside it."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.portable.results import Cell
from grader.portable.stubs import answered_names
from grader.stages.intake.bundle import Bundle, listed
from grader.stages.intake.ipynb import read_notebook
from grader.stages.intake.limits import Unreadable
from grader.stages.intake.pictures import add_picture_files
from grader.stages.intake.scripts import imported_words, read_script

# What Canvas and browsers add to the name of a file that they have seen before.
_COPY_NUMBER = re.compile(r"(?:-\d+| ?\(\d+\))+(?=\.py\Z)")
_NAME_BYTES = 255  # the longest name that file systems take
_PATH_BYTES = 700  # leaves room for the kernel's own folder within a path of 1,024 bytes

Notebooks = dict[str, list[Cell]]
_Answered = Callable[[list[Cell]], int]  # how many of the assignment's names these cells answer


@dataclass
class Work:
    """What is graded of one submission."""

    cells: list[Cell] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # by safe POSIX path, relative to the notebook
    notes: list[str] = field(default_factory=list)
    unreadable: str = ""  # why nothing can be graded, if that is so
    notebooks: Notebooks = field(default_factory=dict)  # the same cells, by the file that holds them
    damaged: list[str] = field(default_factory=list)  # a sentence about each notebook that could not be read

    def add(self, notebooks: Notebooks) -> None:
        self.notebooks |= notebooks
        self.cells += [cell for cells in notebooks.values() for cell in cells]


def open_bundle(
    bundle: Bundle,
    function_names: Collection[str],
    choose: Callable[[Notebooks], list[str]] | None = None,
    starter: Sequence[Cell] = (),
) -> Work:
    """The notebook that answers most of the functions, and of equals the newest. Never raises for a bad file.

    A function that is still as it was in `starter`, the notebook that students were given, counts as unanswered.
    An assignment that knows its notebooks in another way gives `choose`, which names the ones to grade.
    """
    work = Work(notes=list(bundle.notes), unreadable=bundle.refusal)
    if bundle.refusal:
        return work
    notebooks, faults = _notebooks_in(bundle)

    def answered(cells: list[Cell]) -> int:
        return len(answered_names(cells, starter).intersection(function_names))

    if choose:
        candidates = notebooks or _scripts_in(bundle)
        if candidates:
            work.add({name: candidates[name] for name in choose(candidates)})
        if others := [name for name in candidates if name not in work.notebooks]:
            work.notes.append(f"{listed(others)} was not graded, as it is not this assignment's or is a spare copy.")
    else:
        work.add(_fullest(notebooks, answered, work.notes))
        if bundle.scripts and not answered(work.cells):
            _add_script(bundle, answered, work)
    # A blank starter beside a broken notebook is no ground for a zero that looks earned.
    is_only_a_starter = faults and function_names and not choose and not answered(work.cells)
    if not work.notebooks or is_only_a_starter:
        return Work(notes=list(bundle.notes), unreadable=" ".join(faults) or "No notebook is of this assignment.")
    work.notes += faults
    work.damaged = faults
    if bundle.documents:
        work.notes.append(f"{listed(bundle.documents)} was not used: only notebooks and scripts are graded.")
    _place_helpers(bundle.helpers, PurePosixPath(next(iter(work.notebooks))).parent, work)
    add_picture_files(work.cells, work.files)
    return work


def _notebooks_in(bundle: Bundle) -> tuple[Notebooks, list[str]]:
    """Every notebook that can be read, the newest first, and a sentence about each one that cannot."""
    notebooks, faults = {}, []
    for name, data in bundle.notebooks.items():
        try:
            notebooks[name] = read_notebook(data)
        except Unreadable as cause:
            faults.append(f"{name} cannot be read: {cause}.")
    return notebooks, faults


def _scripts_in(bundle: Bundle) -> Notebooks:
    return {name: read_script(data) for name, data in bundle.scripts.items()}


def _fullest(notebooks: Notebooks, answered: _Answered, notes: list[str]) -> Notebooks:
    """Only the notebook that answers most, or of equals the first. Where there was a choice, a note explains it."""
    if len(notebooks) < 2:
        return dict(notebooks)
    counts = {name: answered(cells) for name, cells in notebooks.items()}
    chosen = max(counts, key=counts.__getitem__)
    others = [name for name in counts if name != chosen]
    tied = any(counts[name] == counts[chosen] for name in others)
    reason = "is the newest of those that answer as many questions" if tied else "answers the most questions"
    notes.append(f"{chosen} was graded, not {listed(others)}, because it {reason}.")
    return {chosen: notebooks[chosen]}


def _add_script(bundle: Bundle, answered: _Answered, work: Work) -> None:
    """Where no notebook answers anything, a script may. It runs after the notebook, whose prose still counts."""
    imported = imported_words(work.cells)
    scripts = {name: cells for name, cells in _scripts_in(bundle).items() if PurePosixPath(name).stem not in imported}
    if work.notebooks:
        scripts = {name: cells for name, cells in scripts.items() if answered(cells)}
    # A script that imports the others is the main one, and has their answers too.
    helpers = imported_words(cell for cells in scripts.values() for cell in cells)
    mains = {name: cells for name, cells in scripts.items() if PurePosixPath(name).stem not in helpers}
    for name, cells in _fullest(mains or scripts, answered, work.notes).items():
        work.add({name: cells})
        work.notes.append(f"{name} is a script, and was graded as a notebook.")


def _place_helpers(helpers: dict[str, bytes], home: PurePosixPath, work: Work) -> None:
    """Put the helpers into `work.files` by their paths from `home`, the notebook's folder.

    A copy such as `helpers (1).py` is also put under its first name, unless another file has that.
    """
    places: list[tuple[PurePosixPath, str]] = []
    # What is outside the notebook's folder goes beside the notebook too, the nearest first.
    waiting = {name: PurePosixPath(name) for name in sorted(helpers)}
    for folder in (home, *home.parents):
        for name, given in list(waiting.items()):
            if folder in given.parents:
                places.append((given.relative_to(folder), name))
                del waiting[name]
    numbered = [(place, name) for place, name in places if _COPY_NUMBER.search(place.name)]
    numbered.sort(key=lambda pair: (len(pair[1]), pair[1]), reverse=True)  # the highest number is the newest copy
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
        if number >= len(places):  # it is one of the renamed
            work.notes.append(f"{name} can be imported as {place.stem}.")


def _can_be_written(path: str) -> bool:
    parts = path.split("/")
    too_long = len(path.encode()) > _PATH_BYTES or any(len(part.encode()) > _NAME_BYTES for part in parts)
    return not too_long and ".." not in parts and not re.search(r"[\\:]", path)
