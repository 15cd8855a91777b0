"""Finding where in a student's notebook each question is asked, and where its written answers are."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from ..code_reading import bound_by, names_in, statements
from ..results import Cell
from ..stubs import is_stub, written_bindings
from .examiner import Arrangement
from .written import find_answers

_CHECK_CALL = re.compile(r"""^check\((["'])(.+)\1\)\s*$""", re.MULTILINE)


def arrange_like(starter: Sequence[Cell], cells: Sequence[Cell], questions: Sequence[str]) -> Arrangement:
    """How to run a student's cells as an answer to this starter.

    The cells keep their order. A question is asked where the next one begins, before a name can be reused.
    """
    running, notes = list(cells), []
    for number in _leftover_stubs(starter, cells):
        running[number - 1] = replace(cells[number - 1], kind="raw")
        notes.append(f"Cell {number} is an untouched stub, so the earlier definition was graded.")
    places, answers = _places(starter, cells), find_answers(starter, cells)
    return Arrangement(running, list(questions), places, answers, notes, bindings=written_bindings(running))


def _leftover_stubs(starter: Sequence[Cell], cells: Sequence[Cell]) -> list[int]:
    """The untouched answer cells that would only undo what the student wrote above, whatever form the stub has."""
    given = {cell.source.strip() for cell in starter}
    stubs = {cell.source.strip() for cell, below in pairwise(starter) if _checked_in(below)}
    written: set[str] = set()
    leftovers = []
    for number, cell in enumerate(cells, 1):
        if cell.kind != "code":
            continue
        text, names = cell.source.strip(), names_in(cell.source).binds
        if text not in given:
            written |= names
        elif text in stubs and names and names <= written and not _is_built_on(cell, cells[number:], given):
            leftovers.append(number)
    return leftovers


def _is_built_on(stub: Cell, below: Sequence[Cell], given: set[str]) -> bool:
    """Whether the student's code directly under a stub uses a first value that it gives, such as `scores = []`."""
    assignments = [line for line in statements(stub.source) if isinstance(line, ast.Assign) and not is_stub(line)]
    first_values = {name for line in assignments for name in bound_by(line)}
    code = takewhile(lambda cell: cell.kind == "code", below)
    return any(first_values & names_in(cell.source).reads for cell in code if cell.source.strip() not in given)


def _places(starter: Sequence[Cell], cells: Sequence[Cell]) -> dict[str, int]:
    """By question: the student's cell after which to ask. One with no code under its heading is asked at the end."""
    found = {_first_line(cell): number for number, cell in enumerate(cells, 1) if cell.kind == "markdown"}
    checked = {id: number for number, cell in enumerate(cells, 1) for id in _checked_in(cell)}
    given = {cell.source.strip() for cell in starter}
    # For each cell of the starter: the number that it has in the student's notebook, if it is Markdown and is there.
    headings = [found.get(_first_line(cell)) if cell.kind == "markdown" else None for cell in starter]
    places = {}
    for position, cell in enumerate(starter):
        for id in _checked_in(cell):
            own_heading = next(filter(None, reversed(headings[:position])), 0)
            next_heading = next(filter(None, headings[position:]), 0)
            place = checked.get(id, 0)
            if next_heading > own_heading:
                place = max(place, next_heading - 1)
            if any(cell.kind == "code" and cell.source.strip() not in given for cell in cells[own_heading:place]):
                places[id] = place
    return places


def _checked_in(cell: Cell) -> list[str]:
    """The ids of the questions for which this cell calls `check`."""
    return [match[2] for match in _CHECK_CALL.finditer(cell.source)] if cell.kind == "code" else []


def _first_line(cell: Cell) -> str:
    return cell.source.strip().partition("\n")[0]
