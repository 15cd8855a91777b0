"""The notebooks under a path, each with the files that it may read or import."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.commands.audit.modules import add_modules, sources_of
from grader.portable.errors import UsageError
from grader.stages.files import GRADEBOOK_FILE
from grader.stages.intake import Submission, Unreadable, Work, find_submissions, open_bundle
from grader.stages.intake.entries import Entry, file_entry

MOST_FILE_BYTES = 128 * 2**20
_MOST_NAMED_BYTES = 256 * 2**20  # of the files whose names a notebook spells out
_MOST_OTHER_BYTES = 32 * 2**20  # of the rest, which it may reach through a pattern or a variable
_MOST_FILES, _MOST_FOLDERS, _DEPTH = 500, 200, 3  # a notebook may lie in somebody's home folder
_USUAL_FOLDER = re.compile(r"(?i)([\d_ .-]*|raw.?)data.*|inputs?|src|scripts|utils")
_NOTEBOOK_FOLDER = re.compile("(?i)notebook")
_MARKS_OF_A_PROJECT = (".git", "README.md", "requirements.txt", "pyproject.toml")
_DATA = re.compile(
    r"(?i)\.(csv|tsv|txt|dat|data|xls[xm]?|ods|jsonl?|parquet|feather|pkl|pickle|h5|hdf5?|np[yz]|zip|gz|gzip|bz2|xz|dta|sav|xml|mat|ya?ml|db|sqlite3?)\Z"
)


@dataclass
class Project:
    """One student's files. `nearby` may be read too: the files beside a lone notebook, or those that a class shares."""

    submission: Submission
    nearby: Sequence[Entry]
    data: Path | None

    def notebooks(self) -> Iterator[tuple[str, Work]]:
        bundle, student = self.submission.read(), self.submission.origin.student
        if not bundle.notebooks:
            yield student, open_bundle(bundle, ())
        for name, content in sorted(bundle.notebooks.items()):
            work = open_bundle(replace(bundle, notebooks={name: content}), ())
            add_modules(work, [*self.submission.entries, *self.nearby])
            self._add_data(work)
            yield name if Path(name).stem == student else f"{student}/{name}", work

    def _add_data(self, work: Work) -> None:
        text = _letters(" ".join(sources_of(work)))
        own = {Path(name).name for name in work.files}
        waiting = [
            e for e in [*self.submission.entries, *self.nearby] if _DATA.search(e.name) and e.parts[-1] not in own
        ]
        named = [entry for entry in waiting if _letters(Path(entry.name).stem) in text]
        others = [entry for entry in waiting if entry not in named and _is_within_reach(entry, text)]
        for entries, room in ((named, _MOST_NAMED_BYTES), (others, _MOST_OTHER_BYTES)):
            for entry in entries[:_MOST_FILES]:
                name = entry.name.removeprefix("../")
                try:
                    if name not in work.files and (entry.size <= room or entry.size > MOST_FILE_BYTES):
                        work.files[name] = entry.read(MOST_FILE_BYTES)
                        room -= entry.size
                except Unreadable as cause:
                    work.notes += [f"`{name}` was left out, as {cause}."] if entry in named else []
        if self.data:
            rivals = [name for name in work.files if Path(name).name.casefold() == self.data.name.casefold()]
            work.files = {name: content for name, content in work.files.items() if name not in rivals}
            work.files[self.data.name] = self.data.read_bytes()


def find_projects(path: Path, data: Path | None, exclude: Sequence[Path]) -> list[Project]:
    """`data` is a file that every notebook gets, in the place of any of its own with that name."""
    if data and not data.is_file():
        raise UsageError(f"no such data file: {data}")
    if data and data.stat().st_size > MOST_FILE_BYTES:
        raise UsageError(f"{data} is larger than {MOST_FILE_BYTES // 2**20} MB: cut it down to the rows in use")
    submissions = find_submissions(path, exclude=[*exclude, *filter(None, [data])]).submissions
    if not path.is_dir() and any(entry.is_notebook and entry.name == path.name for entry in submissions[0].entries):
        return [Project(submissions[0], list(_files_around(path.resolve())), data)]
    # A folder that holds only data, such as `data/` beside the notebooks, is no student's.
    folders = [s for s in submissions if not s.origin.lms and _holds_only_data(s.entries)]
    shared = [replace(entry, parts=(s.origin.student, *entry.parts)) for s in folders for entry in s.entries]
    shared += _files_under(path, 1) if path.is_dir() else ()
    shared = [entry for entry in shared if entry.suffix != ".py"]  # a script there is some student's
    return [Project(submission, shared, data) for submission in submissions if submission not in folders]


def _is_within_reach(entry: Entry, text: str) -> bool:
    """Whether a file lies below the notebook, or in a usual folder of its project whose whole path it spells out."""
    start, *folders = entry.parts[:-1] or [""]
    return start != ".." or bool(folders and _USUAL_FOLDER.fullmatch(folders[0]) and _letters("".join(folders)) in text)


def _holds_only_data(entries: Iterable[Entry]) -> bool:
    files = [entry for entry in entries if entry.kind != "folder"]
    return any(_DATA.search(entry.name) for entry in files) and not any(entry.holds_work for entry in files)


def _files_around(notebook: Path) -> Iterator[Entry]:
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
            is_in_a_usual_folder = len(entry.parts) > 1 and _USUAL_FOLDER.fullmatch(entry.parts[0])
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
        for name in sorted(name for name in names if _DATA.search(name) or name.endswith(".py")):
            with contextlib.suppress(OSError):
                yield file_entry(os.path.join(place, name), (*parts, name))


def _letters(text: str) -> str:
    return re.sub(r"\(\d+\)|%20|[\W_]", "", text.casefold())
