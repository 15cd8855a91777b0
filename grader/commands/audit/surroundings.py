"""The files around a lone notebook that it may read or import. `docs/audit-coverage.md` states the rule for users."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from grader.stages.files import GRADEBOOK_FILE
from grader.stages.intake.entries import Entry, file_entry

_MOST_FOLDERS, _DEPTH = 200, 3  # a notebook may lie in somebody's home folder
USUAL_FOLDER = re.compile(r"(?i)([\d_ .-]*|raw.?)data.*|inputs?|src|scripts|utils")
_NOTEBOOK_FOLDER = re.compile("(?i)notebook")
_MARKS_OF_A_PROJECT = (".git", "README.md", "requirements.txt", "pyproject.toml")
DATA_FILE = re.compile(
    r"(?i)\.(csv|tsv|txt|dat|data|xls[xm]?|ods|jsonl?|parquet|feather|pkl|pickle|h5|hdf5?|np[yz]|zip|gz|gzip|bz2|xz|dta|sav|xml|mat|ya?ml|db|sqlite3?)\Z"
)


def files_around(notebook: Path) -> Iterator[Entry]:
    """The files below a lone notebook, and those in the usual places of the project that it lies in."""
    folder = notebook.parent
    yield from _files_under(folder, _DEPTH)
    for notebooks in notebook.parents[:_DEPTH]:  # what lies around a project's `notebooks/` is its author's own
        if _NOTEBOOK_FOLDER.search(notebooks.name) and _is_top_of_a_project(notebooks.parent):
            yield from map(_from_above, _files_under(notebooks.parent, _DEPTH + 1, but=folder))
            return
    top = next(filter(_is_top_of_a_project, folder.parents[:_DEPTH]), folder.parent)
    looks_above = re.search(rb"\.\.[/\\\"']|\.parent", notebook.read_bytes())
    for above in folder.parents[: folder.parents.index(top) + 1] if folder.parents else ():
        # Loose files that lie further up may be the instructor's own.
        shares_loose_files = above == folder.parent and (looks_above or _is_top_of_a_project(above))
        for entry in _files_under(above, _DEPTH + 1, but=folder):
            is_in_a_usual_folder = len(entry.parts) > 1 and USUAL_FOLDER.fullmatch(entry.parts[0])
            is_loose = len(entry.parts) <= 2 and entry.suffix != ".py"
            if is_in_a_usual_folder or (shares_loose_files and is_loose):
                yield _from_above(entry)


def _from_above(entry: Entry) -> Entry:
    return replace(entry, parts=("..", *entry.parts))


def _is_top_of_a_project(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _MARKS_OF_A_PROJECT)


def _files_under(folder: Path, depth: int, but: Path | None = None) -> Iterator[Entry]:
    """Data and Python files, the nearest first. Links, hidden folders and folders of grades are left out."""
    for place, folders, names in itertools.islice(os.walk(folder), _MOST_FOLDERS):
        if GRADEBOOK_FILE in names:
            folders.clear()
            continue
        parts = Path(place).relative_to(folder).parts
        visible = (name for name in folders if not name.startswith(".") and Path(place, name) != but)
        folders[:] = (
            sorted(visible, key=lambda name: ("data" not in name.casefold(), name)) if len(parts) + 1 < depth else []
        )
        for name in sorted(name for name in names if DATA_FILE.search(name) or name.endswith(".py")):
            with contextlib.suppress(OSError):
                yield file_entry(os.path.join(place, name), (*parts, name))
