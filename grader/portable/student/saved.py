"""Finding and reading the student's saved notebook."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from ..dialects import in_this_dialect
from ..errors import UsageError
from ..marking.examiner import Arrangement
from ..results import Cell
from ..stubs import answered_names
from .handout import Handout


@dataclass
class Saved:
    """A notebook file of the student's, with its cells as grading would run them."""

    path: Path
    arrangement: Arrangement
    notes: list[str] = field(default_factory=list)


def read_saved(handout: Handout, path: Path) -> Saved:
    """A named notebook, as an answer to the starter that it is most like."""
    cells = read_cells(path)
    return Saved(path.resolve(), handout.arrange(_starter_of(handout, path, cells), cells))


def find_saved(handout: Handout) -> list[Saved]:
    """For each starter, the folder's notebook that answers the most, and of equals the newest, as grading chooses."""
    candidates: dict[str, dict[Path, list[Cell]]] = {name: {} for name in handout.notebooks}
    for path in sorted(handout.folder.glob("*.ipynb")):
        try:
            cells = read_cells(path)
            candidates[_starter_of(handout, path, cells)][path] = cells
        except UsageError:
            if path.name in candidates:  # a damaged file matters only if it is expected to hold the answers
                raise
    found = []
    for name, notebooks in candidates.items():
        if not notebooks:
            raise UsageError(f"There is no {name} here: name your notebook, as in `python check.py NOTEBOOK`")
        given = handout.starter(name)
        ranks = {path: (*_progress(handout, given, cells), path.stat().st_mtime) for path, cells in notebooks.items()}
        chosen = max(ranks, key=ranks.__getitem__)
        saved = Saved(chosen.resolve(), handout.arrange(name, notebooks[chosen]))
        if others := [path.name for path in notebooks if path != chosen]:
            saved.notes.append(f"This folder also holds {', '.join(others)}. Hand in {chosen.name}.")
        found.append(saved)
    return found


def read_cells(path: Path) -> list[Cell]:
    try:
        return cells_in(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not a whole notebook: open it in Jupyter, and save it again") from error


def cells_in(notebook: bytes | str) -> list[Cell]:
    """The cells of a notebook as Jupyter saves it today, from its file's content.

    Grading has a lenient reader of its own, in `grader.stages.intake.ipynb`, since by then nobody can be asked to save
    the file again. That one also reads old formats and pasted pictures.
    """
    stored = json.loads(notebook)["cells"]
    cells = []
    for cell in stored:
        metadata = cell.get("metadata", {})
        cell_id = str(cell.get("id", metadata.get("id", "")))  # Colab keeps it in the metadata
        grade_id = str(metadata.get("nbgrader", {}).get("grade_id", ""))
        tags = list(metadata.get("tags") or [])
        source = "".join(cell["source"]).replace("\r\n", "\n")
        source = in_this_dialect(source) if cell["cell_type"] == "code" else source
        cells.append(Cell(cell["cell_type"], source, id=cell_id, grade_id=grade_id, tags=tags))
    return cells


def _starter_of(handout: Handout, path: Path, cells: list[Cell]) -> str:
    sources = {cell.source.strip() for cell in cells}

    def likeness(name: str) -> tuple[bool, int]:
        return name == path.name, sum(cell.source.strip() in sources for cell in handout.starter(name))

    return max(handout.notebooks, key=likeness)


def _progress(handout: Handout, starter: list[Cell], cells: list[Cell]) -> tuple[int, bool]:
    """How many of the wanted names the cells answer, and whether the starter was changed at all."""
    own = {cell.source.strip() for cell in cells} - {cell.source.strip() for cell in starter}
    return len(answered_names(cells, starter).intersection(handout.names)), any(own)
