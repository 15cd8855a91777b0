"""Reading source notebooks from their files, and telling which format each has."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import nbformat

from grader.portable.results.marks import GRADE_COLUMNS
from grader.stages.source_notebooks.autotests import expand_autotests
from grader.stages.source_notebooks.nbgrader_cells import read_nbgrader
from grader.stages.source_notebooks.nbgrader_settings import SETTINGS_FILE, Settings, nearest
from grader.stages.source_notebooks.otter_cells import BOUNDARY, SETTINGS, read_otter
from grader.stages.source_notebooks.otter_old_format import OLD_CONFIG, with_blocks
from grader.stages.source_notebooks.records import SourceCell, SourceFault, SourceNotebook

_OTTER_MARKER = re.compile(r"(?m)^# (BEGIN QUESTION|ASSIGNMENT CONFIG)\s*$")
_STRAY_MARKER = re.compile(r"BEGIN SOLUTION|BEGIN HIDDEN TESTS|# SOLUTION")


def notebook_files(folder: Path) -> list[Path]:
    """The notebooks directly in a folder, but for those whose names start with a dot or an underscore."""
    return sorted(path for path in folder.glob("*.ipynb") if path.is_file() and not path.name.startswith((".", "_")))


def read_notebooks(paths: Sequence[Path]) -> list[SourceNotebook]:
    """The notebooks of one assignment, which share a folder. Raises `SourceFault` with the file and the cell."""
    folder = paths[0].parent
    settings = Settings.read(nearest(SETTINGS_FILE, folder))
    cells = {path: _read_cells(path, may_be_plain=len(paths) > 1) for path in paths}
    formats = {path: _format_of(cells[path]) for path in paths}
    if not any(formats.values()):
        with _naming(paths[0]):
            raise _neither_format(cells[paths[0]])
    notebooks = []
    for path, format in formats.items():
        with _naming(path):
            if format in ("otter", "old otter"):
                blocks = with_blocks(cells[path]) if format == "old otter" else cells[path]
                notebooks.append(read_otter(path.name, blocks, folder))
            elif "nbgrader" in formats.values():  # nbgrader also releases the notebooks that have no questions
                header, footer = (_read_cells(end) if end else [] for end in settings.header_and_footer)
                whole = [*header, *cells[path], *footer]
                expand_autotests(whole, folder)
                notebooks.append(read_nbgrader(path.name, whole, settings))
    if not any(notebook.questions for notebook in notebooks):
        raise SourceFault(f"{paths[0]}: no cell is graded, so there is nothing to mark")
    _make_ids_distinct(notebooks)
    return notebooks


def _read_cells(path: Path, may_be_plain: bool = True) -> list[SourceCell]:
    """A notebook's cells. With `may_be_plain`, one that has no questions may be in any language."""
    with _naming(path):
        try:
            document = nbformat.convert(nbformat.reader.reads(path.read_text(encoding="utf-8-sig")), 4)
            kernel = document.metadata.get("kernelspec", {})
            language = str(kernel.get("language") or document.metadata.get("language_info", {}).get("name") or "python")
            cells = [_cell(stored, number) for number, stored in enumerate(document.cells, 1)]
        except (ValueError, AttributeError, KeyError, TypeError, RecursionError, nbformat.ValidationError) as error:
            raise SourceFault(f"it cannot be read as a notebook ({str(error.__cause__ or error)[:100]})") from None
        if "python" not in language.lower() and (_format_of(cells) or not may_be_plain):
            raise SourceFault(f"it is written in {language}, and only Python notebooks can be graded")
    return cells


def _cell(stored: Any, number: int) -> SourceCell:
    kind: Any = stored.cell_type if stored.cell_type in ("code", "markdown") else "raw"
    text = stored.source.replace("\r\n", "\n")
    cell = SourceCell(kind, text, text, number, id=str(stored.get("id", "")), metadata=dict(stored.metadata))
    cell.metadata["nbgrader"] = dict(cell.metadata.get("nbgrader") or {})
    cell.attachments = dict(stored.get("attachments") or {})
    if stored.get("outputs") or stored.get("execution_count"):
        cell.outputs = list(stored.get("outputs") or [])
    return cell


def _format_of(cells: list[SourceCell]) -> Literal["otter", "old otter", "nbgrader", ""]:
    for cell in cells:
        if cell.kind == "raw" and (BOUNDARY.match(cell.solution) or SETTINGS.match(cell.solution)):
            return "otter"
        if _OTTER_MARKER.search(cell.solution) and not cell.nbgrader:
            return "otter"
    if any(cell.kind == "markdown" and OLD_CONFIG.search(cell.solution) for cell in cells):
        return "old otter"
    is_marked = any(cell.nbgrader.get(flag) for cell in cells for flag in ("grade", "solution", "task"))
    return "nbgrader" if is_marked else ""


def _neither_format(cells: list[SourceCell]) -> SourceFault:
    lack = "no cell has nbgrader's metadata or otter's `# BEGIN QUESTION`"
    for cell in cells:
        if marker := _STRAY_MARKER.search(cell.solution):
            return SourceFault.at(cell, f"it has the marker {marker[0]}, but {lack}")
    for cell in cells:
        if cell.kind == "code" and "grader.check(" in cell.solution:
            return SourceFault.at(cell, "it calls grader.check, so otter released this notebook: give the master")
    return SourceFault(f"it is neither an nbgrader source notebook nor an otter master notebook: {lack}")


def _make_ids_distinct(notebooks: list[SourceNotebook]) -> None:
    """An id need only be unique within its notebook, but each becomes a column of the grades."""
    ids = [*GRADE_COLUMNS, *(q.id for notebook in notebooks for q in notebook.questions)]
    for notebook in notebooks:
        for question in notebook.questions:
            if ids.count(question.id) > 1:
                question.id = f"{Path(notebook.name).stem}.{question.id}"


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any `SourceFault` that the block raises."""
    try:
        yield
    except SourceFault as fault:
        separator = ", " if str(fault).startswith("cell ") else ": "
        raise SourceFault(f"{path}{separator}{fault}") from None
