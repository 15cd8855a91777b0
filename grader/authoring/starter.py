"""The starter notebook of an assignment."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import nbformat

from grader.authoring.question import Question, Solution
from grader.authoring.waiting import Waiting
from grader.portable.counting import counted
from grader.portable.results import Cell

_HOW_TO = """\
Write each answer in its cell, keeping its name and the order of its arguments. Run the `check` cell under it \
to try the public cases. Grading also uses hidden cases, so solve the problem and not the examples. Before you \
hand in, save the notebook and run `python check.py` in its folder: that runs everything from the top, as \
grading does. In Colab, first follow the folder's README."""
_CLOSING = (
    "## Before you hand in\n\nSave the notebook, restart the kernel and run all cells. This one checks every answer."
)


class Contents(Protocol):
    """The parts of an `Assignment` that its starter is made from."""

    title: str
    intro: str
    setup: str
    parts: list[Question | Cell]


def starter_cells(
    assignment: Contents, data_note: str = "", answers: Mapping[str, Solution] | None = None
) -> list[Cell]:
    """The cells that students get. `answers` fills in code or prose by question id, for sample submissions."""
    answers = answers or {}
    opening = [f"# {assignment.title}", assignment.intro, data_note, _HOW_TO]
    cells = [
        Cell("markdown", "\n\n".join(filter(None, opening))),
        Cell("code", f"from check import check\n\n{assignment.setup}"),
    ]
    number, waiting = 0, Waiting()
    for part in assignment.parts:
        if isinstance(part, Cell):
            cells.append(Cell(part.kind, waiting.guarded(part.source) if part.kind == "code" else part.source))
            continue
        waiting.add(part)
        number += 1
        points = counted(part.points, "point")
        title = f"`{part.id}`" if part.title in ("", part.id) else part.title
        cells.append(Cell("markdown", f"### {number}. {title} ({points})\n\n{part.prompt}"))
        cells += part.answer_cells(answers.get(part.id))
    return [*cells, Cell("markdown", _CLOSING), Cell("code", "check()")]


def notebook_text(cells: Sequence[Cell]) -> str:
    """Cells as the text of an .ipynb file."""
    makers = {
        "code": nbformat.v4.new_code_cell,
        "markdown": nbformat.v4.new_markdown_cell,
        "raw": nbformat.v4.new_raw_cell,
    }
    notebook = nbformat.v4.new_notebook(
        cells=[makers[cell.kind](cell.source, id=f"cell-{number}") for number, cell in enumerate(cells, 1)],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
    )
    return nbformat.v4.writes(notebook) + "\n"
