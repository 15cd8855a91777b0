"""The steps of an import. They work on a draft, so the course is not touched until all of them are done."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from grader.commands.importing.report import Report
from grader.commands.importing.trial import try_solution
from grader.portable.errors import UsageError
from grader.portable.marking.restoring.slots import digest
from grader.stages.course.folder import Course
from grader.stages.course.secret import keep_out_of_git
from grader.stages.files import checksum, write_atomically
from grader.stages.source_notebooks.autotests import TEMPLATES_FILE
from grader.stages.source_notebooks.files import sort_files
from grader.stages.source_notebooks.import_record import RECORD_FILE, ImportRecord
from grader.stages.source_notebooks.nbgrader_settings import SETTINGS_FILE, Settings, nearest
from grader.stages.source_notebooks.reading import notebook_files, read_notebooks
from grader.stages.source_notebooks.records import SourceNotebook

_NAME = re.compile(r"[^\W_][\w.-]{0,99}")


def import_assignment(source: Path, course_folder: Path, name: str | None, timeout: float, sandbox: bool) -> Report:
    """Copy the notebooks at `source` into the course, and try their tests on their solution.

    A source that already lies in the course is only tried again. Raises `UsageError`, with nothing written, if the
    source cannot be imported.
    """
    course, paths = _own_course(course_folder), _notebooks_at(source)
    home = paths[0].parent.resolve()
    is_in_course = home.parent == course.root / "assignments" and name in (None, home.name)
    if is_in_course:
        name, paths = home.name, notebook_files(home)
    elif name is None:
        name = re.sub(r"[^\w.-]+", "_", home.name if source.is_dir() else source.stem).strip("_.-")
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot be an assignment's name: give --name, with letters, digits, _ and -")
    notebooks, target = read_notebooks(paths), course.folder(name)
    record = ImportRecord.read(target)
    with tempfile.TemporaryDirectory(prefix="grader-import-") as scratch:
        draft = target if is_in_course else Course(Path(scratch)).folder(name)
        left_out = []
        if not is_in_course:
            left_out = _copy_source(paths[0].parent, notebooks, draft, own_folder=source.is_dir())
            copied = _checksums(draft)
            _refuse_loss(target, record, copied, course_folder)
            record.source, record.copied = str(home), copied
        given = (cell for notebook in notebooks for cell in notebook.released if cell.role != "answer")
        record.earlier_cells = sorted({*record.earlier_cells, *(digest(cell.starter or "") for cell in given)})
        trial = try_solution(draft, record, timeout, sandbox, private=[home / path.name for path in paths])
        record.write(draft)
        if not is_in_course:
            _install(draft, course, target)
    return Report(trial, course_folder, left_out, notebooks)


def _own_course(folder: Path) -> Course:
    course = Course(folder.resolve())
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but --course must be a folder")
    if course == Course.bundled():
        raise UsageError(f"{folder} is the bundled course, which an upgrade replaces: give --course a new folder")
    return course


def _notebooks_at(source: Path) -> list[Path]:
    if source.is_dir():
        if paths := notebook_files(source):
            return paths
        deeper = sorted({path.parent for pattern in ("*/*.ipynb", "source/*/*.ipynb") for path in source.glob(pattern)})
        hint = f"; import one assignment at a time, such as {deeper[0]}" if deeper else ""
        raise UsageError(f"{source} holds no notebook{hint}")
    if not source.exists():
        raise UsageError(f"no such notebook or folder: {source}")
    if source.suffix != ".ipynb":
        raise UsageError(
            f"{source} is not an .ipynb file. `jupytext --to ipynb` converts a notebook that is kept as text"
        )
    if source.name.startswith((".", "_")):
        raise UsageError(f"a course passes over notebooks whose names start with {source.name[0]}: rename {source}")
    return [source]


def _copy_source(home: Path, notebooks: list[SourceNotebook], draft: Path, own_folder: bool) -> list[str]:
    """Copy the notebooks with all that they need, and return the files that were left out."""
    files = sort_files(home, notebooks, own_folder)
    wanted = files.public | files.grading | files.solution | {n.name: home / n.name for n in notebooks}
    for notebook in notebooks:
        if config := notebook.settings.get("config_file"):
            wanted[Path(str(config)).name] = home / str(config)
    settings = Settings.read(nearest(SETTINGS_FILE, home))
    if any(notebook.format == "nbgrader" for notebook in notebooks):
        for end, path in zip(("header", "footer"), settings.header_and_footer, strict=True):
            settings[f"IncludeHeaderFooter.{end}"] = f"_{end}.ipynb" if path else ""
            if path:
                wanted[f"_{end}.ipynb"] = path
        if templates := nearest(TEMPLATES_FILE, home):
            wanted[TEMPLATES_FILE] = templates
        # Written even if it is empty, or else one in the course's own folder would apply.
        write_atomically(draft / SETTINGS_FILE, f"# The settings of nbgrader that apply here.\n{settings.text()}")
    for name, path in wanted.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, draft / name)
    return files.left_out


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__", RECORD_FILE)) for part in name.parts):
            checksums[name.as_posix()] = checksum(path)
    return checksums


def _refuse_loss(target: Path, record: ImportRecord, copied: dict[str, str], course_folder: Path) -> None:
    """Importing again replaces an earlier import, but never work that exists only in the course."""
    if not target.exists():
        return
    if not any(name.endswith(".ipynb") and name in record.copied for name in copied):
        raise UsageError(f"{target} is another assignment, so nothing was written: choose a name with --name")
    for name, present in _checksums(target).items():
        if present not in (record.copied.get(name), copied.get(name)):
            raise UsageError(
                f"{target / name} was changed in the course, so nothing was written. To try the course's copy, run "
                f"`grade import {target} --course {course_folder}`. To replace it, delete that file first"
            )


def _install(draft: Path, course: Course, target: Path) -> None:
    """Copy the draft next to its target and then swap the two, so that a failed copy replaces nothing."""
    keep_out_of_git(course)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as aside:
        new = Path(aside, "new")
        shutil.copytree(draft, new, copy_function=shutil.copyfile)
        if target.exists():
            os.replace(target, Path(aside, "old"))
        os.replace(new, target)
