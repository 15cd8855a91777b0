"""What students get of a source notebook: the notebook itself, and the layout by which theirs is read."""

import hashlib
import json
import re
from collections.abc import Collection
from typing import Any

from grader.portable.code_reading import names_in
from grader.portable.marking.restoring.layout import Layout
from grader.portable.marking.restoring.slots import Slot, digest
from grader.stages.source_notebooks.records import SourceCell, SourceManualQuestion, SourceNotebook

_SELF_CHECK = """\
# Run this cell first. Before you hand in, save the notebook and run `python check.py` in its folder.
from check import check"""
# Other metadata could hold a solution, as the saved state of a widget does.
_KEPT_METADATA = ("nbgrader", "tags", "editable", "deletable", "slideshow")


def give_ids(notebook: SourceNotebook) -> None:
    """Make sure that each released cell has an id of its own, which stays the same while the cell does."""
    taken, above = set(), ""
    for cell in notebook.released:
        while not re.fullmatch(r"[\w-]{1,64}", cell.id, re.ASCII) or cell.id in taken:
            cell.id = hashlib.sha256(f"{above}/{cell.starter}/{cell.id}".encode()).hexdigest()[:12]
        taken.add(cell.id)
        above = cell.starter or ""


def starter_text(notebook: SourceNotebook) -> str:
    """The text of the .ipynb file. It is built afresh, so it holds no output and nothing that was not chosen."""
    opening = SourceCell("code", "", _SELF_CHECK, id="self-check")
    # A cell that the release adds, and so has no number, is left out if it is empty.
    cells = [_stored(cell) for cell in [opening, *notebook.released] if cell.number or cell.starter]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    document = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _stored(cell: SourceCell) -> dict[str, Any]:
    text = cell.starter or ""
    metadata = {name: cell.metadata[name] for name in _KEPT_METADATA if cell.metadata.get(name) not in (None, {})}
    if "nbgrader" in metadata:  # a checksum of the source cell would confirm a guess at the solution
        metadata["nbgrader"] = {name: value for name, value in metadata["nbgrader"].items() if name != "checksum"}
    if cell.role in ("locked", "test"):
        metadata |= {"editable": False, "deletable": False}
    stored: dict[str, Any] = {
        "cell_type": cell.kind,
        "id": cell.id,
        "metadata": metadata,
        "source": text.splitlines(keepends=True),
    }
    if cell.kind == "code":
        stored |= {"execution_count": None, "outputs": []}
    elif shown := _attachments_shown(cell, text):
        stored["attachments"] = shown
    return stored


def _attachments_shown(cell: SourceCell, text: str) -> dict[str, Any]:
    """The pictures that this part of the cell's text shows. Any other may belong to the solution."""
    links = text.replace("%20", " ")
    return {
        name: data
        for name, data in cell.attachments.items()
        if re.search(rf"attachment:{re.escape(name)}(?![\w.-])", links)
    }


def layout_of(notebook: SourceNotebook, name: str, earlier_cells: Collection[str]) -> Layout:
    """The layout by which a student's version is read. `earlier_cells` are digests of cells in older releases."""
    cells = notebook.released
    manual = [question for question in notebook.questions if isinstance(question, SourceManualQuestion)]
    # A layout goes to students, so it names only those of the solution's variables that they can see anyway.
    texts = [cell.starter or "" for cell in cells] + [test.source for test in notebook.tests if not test.hidden]
    public = set(re.findall(r"\w+", " ".join(texts)))
    earlier = sorted(set(earlier_cells) - {digest(cell.starter or "") for cell in cells})
    slots = []
    for cell in cells:
        defines = names_in(cell.solution).binds & public if cell.kind == "code" and cell.role != "test" else ()
        slots.append(Slot(cell.kind, cell.starter or "", cell.role, cell.id, cell.grade_id, sorted(defines)))
        slots[-1].earlier = earlier if cell.role != "answer" else []
    return Layout(
        name,
        slots,
        [question.id for question in notebook.questions],
        tests={question.id: cells.index(question.place) for question in notebook.tested},
        answers={question.id: [cells.index(cell) for cell in question.cells] for question in manual},
        tasks=[question.id for question in manual if question.is_task],
    )
