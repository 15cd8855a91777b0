"""The files beside an assignment's notebooks, and who gets each."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.stages.files import GRADEBOOK_FILE
from grader.stages.source_notebooks.autotests import TEMPLATES_FILE
from grader.stages.source_notebooks.import_record import RECORD_FILE
from grader.stages.source_notebooks.nbgrader_settings import SETTINGS_FILE, Settings, nearest
from grader.stages.source_notebooks.records import SourceFault, SourceNotebook

MOST_FILES, MOST_BYTES = 20_000, 1024**3  # more is a home folder, and every kernel would get a copy of it
REQUIREMENTS_FILE = "requirements.txt"  # from which a Gradescope autograder takes further packages
_NEVER = (".*", "__pycache__", "*.pyc", "*.ipynb", "feedback", "gradebook.db", SETTINGS_FILE, TEMPLATES_FILE)
# A subfolder with one of these is other work: submissions, a release, a course, its grades or a Python environment.
_OTHER_WORK = ("*.ipynb", "assignments", GRADEBOOK_FILE, "pyvenv.cfg")
_MARKER = re.compile(rb"BEGIN SOLUTION|BEGIN HIDDEN TESTS|BEGIN MARK SCHEME|# ?SOLUTION\b|# BEGIN TESTS")
# Only where a statement can begin, since prose says "from" too.
_IMPORT = re.compile(
    r"(?m)(?:^|[;:`]|>>>|\.\.\.)[ \t]*((?:from +[\w.]+ +)?import\b *[\w.*(]+(?:(?: +as +| *, *)[\w.]+)*)"
)
_WRITING = re.compile(r"""\.(to_(csv|json|parquet|pickle|excel)|save\w*|dump)\(|open\(.*, *["']wb?["']""")
_EXPORTS = (".py", ".md", ".Rmd", ".qmd", ".html", ".pdf", ".tex")


@dataclass
class Files:
    """Each file's path on disk, by its path beside a student's notebook."""

    public: dict[str, Path] = field(default_factory=dict)
    grading: dict[str, Path] = field(default_factory=dict)  # beside the notebook in grading, but not released
    solution: dict[str, Path] = field(default_factory=dict)  # the instructor's version of what students write
    left_out: list[str] = field(default_factory=list)  # copies of the solution


def sort_files(folder: Path, notebooks: Sequence[SourceNotebook], own_folder: bool = True) -> Files:
    """Decide who gets each file. otter lists its files, and nbgrader releases all.

    A file that only hidden code names is kept back. Unless the assignment has the folder to itself, a subfolder counts
    only if the notebooks name it.
    """
    files = Files()
    for notebook in notebooks:
        files.public |= _listed(folder, notebook, "files")
        files.grading |= _listed(folder, notebook, "autograder_files")
        files.solution |= _listed(folder, notebook, "student_files")
    if not files.public:
        _sort_unlisted(files, folder, notebooks, own_folder)
    has_a_role = REQUIREMENTS_FILE in (*files.public, *files.solution, *files.left_out)
    if not has_a_role and (folder / REQUIREMENTS_FILE).is_file():
        files.grading[REQUIREMENTS_FILE] = folder / REQUIREMENTS_FILE
    return files


def _sort_unlisted(files: Files, folder: Path, notebooks: Sequence[SourceNotebook], own_folder: bool) -> None:
    visible, hidden = _visible_and_hidden_text(notebooks)
    is_otter = all(notebook.format == "otter" for notebook in notebooks)
    takes_all = own_folder and not is_otter
    settings = Settings.read(nearest(SETTINGS_FILE, folder))
    for name, path in _beside(folder, settings, lambda top: takes_all or _is_named(top, visible + hidden)):
        if name in files.grading or name in files.solution or name in ("__init__.py", RECORD_FILE):
            continue
        is_export = path.suffix in _EXPORTS and any(path.stem == Path(notebook.name).stem for notebook in notebooks)
        students_need_it = _is_named(name, visible)
        if _MARKER.search(path.read_bytes()) or (is_export and not students_need_it):
            files.left_out.append(name)
            if _is_named(name, visible + hidden):
                files.solution[name] = path
        elif students_need_it and _is_made_by_solution(name, notebooks):
            files.left_out.append(name)
        elif _is_named(name, hidden) and not students_need_it:
            files.grading[name] = path
        elif not is_otter or students_need_it or _is_named(name.partition("/")[0], visible):
            files.public[name] = path


def _visible_and_hidden_text(notebooks: Sequence[SourceNotebook]) -> tuple[str, str]:
    """The solution's code counts as visible, since a student's answer will need the same files."""
    cells = [cell for notebook in notebooks for cell in notebook.cells]
    tests = [test for notebook in notebooks for test in notebook.tests]
    visible = [cell.starter or "" for cell in cells] + [test.source for test in tests if not test.hidden]
    visible += [cell.solution for cell in cells if cell.kind == "code" and cell.role != "test"]
    hidden = [test.source for test in tests if test.hidden] + [cell.solution for cell in cells if cell.kind != "code"]
    return "\n".join([*visible, ""]), "\n".join(hidden)


def _is_made_by_solution(name: str, notebooks: Sequence[SourceNotebook]) -> bool:
    """Whether the first code to name the file is an answer that writes it, and no prompt shows it as a picture."""
    cells = [cell for notebook in notebooks for cell in notebook.cells]
    as_picture = rf"""(\]\(|src=|Image\()["'./]*{re.escape(name)}"""
    if any(re.search(as_picture, cell.starter or "") for cell in cells):
        return False
    for cell in cells:
        for line in cell.solution.split("\n"):
            if cell.kind == "code" and _is_named(name, line):
                return cell.role == "answer" and bool(_WRITING.search(line))
    return False


def _is_named(name: str, text: str) -> bool:
    """Whether the text mentions this file by its name, or imports it as a module."""
    path = Path(name)
    if path.stem not in text:
        return False
    imported = (word for statement in _IMPORT.findall(text) for word in re.findall(r"\w+", statement))
    is_imported = path.suffix in (".py", "") and path.stem in imported
    return is_imported or bool(re.search(rf"(?<![\w.-]){re.escape(path.name)}(?![\w-])", text))


def _listed(folder: Path, notebook: SourceNotebook, setting: str) -> Iterator[tuple[str, Path]]:
    """As in otter, a folder is put directly beside the notebook, wherever it was. So is a file from outside."""
    entries = notebook.settings.get(setting) or []
    for entry in map(str, entries if isinstance(entries, list) else [entries]):
        own_name = Path(os.path.abspath(folder / entry)).name
        source = next((path for path in (folder / entry, folder / own_name) if path.exists()), None)
        if source is None:
            notebook.remarks.append(f"{entry} is listed under `{setting}`, but there is no such file.")
        elif source.is_dir():
            found = _beside(source, Settings.read(None), lambda top: True)
            yield from ((f"{own_name}/{name}", path) for name, path in found)
        elif source.name != notebook.name:
            inside = Path(os.path.relpath(source, folder))
            yield own_name if ".." in inside.parts else inside.as_posix(), source


def _beside(folder: Path, settings: Settings, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Path]]:
    """The files in a folder, and in those of its subfolders that are wanted."""
    never, included = [*_NEVER, *settings["CourseDirectory.ignore"]], settings["CourseDirectory.include"]
    count = size = 0
    for home, folders, names in os.walk(folder, followlinks=True):
        is_top = Path(home) == folder
        if not is_top and any(_matches(name, _OTHER_WORK) for name in [*names, *folders]):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _matches(name, never) and (not is_top or is_wanted(name)))
        for path in (Path(home, name) for name in sorted(names)):
            if path.is_file() and _matches(path.name, included) and not _matches(path.name, never):
                count, size = count + 1, size + path.stat().st_size
                if count > MOST_FILES or size > MOST_BYTES:
                    limits = f"{MOST_FILES:,} files or {MOST_BYTES >> 30} GB"
                    raise SourceFault(f"{folder} holds more than {limits}: give the notebook a folder of its own")
                yield path.relative_to(folder).as_posix(), path


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)
