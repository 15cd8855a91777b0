"""The shape of a notebook that was handed out: its cells, and where each question is asked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ...code_reading import names_in
from ...results import Cell
from ..examiner import Answer, Arrangement
from ..written import with_pictures
from .arranging import Placed, place_cells
from .slots import Slot, plain

# The cells that otter adds to the end of a release are nobody's answer.
_OTTER_CLOSING = re.compile(
    r"## Submission\s+Make sure you have run|---\s+To double-check your work|(#.*\s)?grader\.(export|check_all)\("
)
_SAME_NAME_BONUS = 0.25  # added to a notebook's likeness if it has kept the name under which it was handed out
_VERSION_SHARE = 0.5  # a notebook with less than this share of the best one's likeness is not a version of the same


@dataclass
class Layout:
    """A notebook as it was handed out. Each of its cells is a *slot* for the student's version, counted from 0."""

    name: str  # the notebook's file name
    slots: list[Slot]
    questions: list[str]
    tests: dict[str, int] = field(default_factory=dict)  # by question: the slot after which its tests run
    answers: dict[str, list[int]] = field(default_factory=dict)  # by question: the slots that a person marks
    tasks: list[str] = field(default_factory=list)  # the questions whose work may be anywhere, so is never blank
    first_cell: str = ""  # code that grading runs before the student's

    def arrange(self, cells: Sequence[Cell]) -> Arrangement:
        """The cells to run for a student's notebook, however it was copied, cut or reordered."""
        placed = place_cells(self.slots, [cell for cell in cells if "otter_ignore" not in cell.tags])
        if self.first_cell:
            added = Cell("code", self.first_cell, note="Grading adds this cell.")
            placed.insert(0, Placed(added, slot=-1, fills=False, position=None, is_own=False))
        numbers = {item.slot: number for number, item in enumerate(placed, 1) if item.fills}
        places = {id: numbers[slot] for id, slot in self.tests.items()}
        answers = {id: self._answer(id, placed) for id in self.answers}
        positions = [item.position for item in placed if item.position is not None and item.cell.kind == "code"]
        notes = [] if positions == sorted(positions) else ["Some cells had been moved, and ran in the original order."]
        return Arrangement([item.cell for item in placed], list(self.questions), places, answers, notes)

    def _answer(self, id: str, placed: list[Placed]) -> Answer:
        """All that the student put in the question's slots, in the text above them, and in cells added nearby."""
        own = {
            number: item
            for number, item in enumerate(placed, 1)
            if item.is_own and not _OTTER_CLOSING.match(plain(item.cell.source))
        }
        slots, reach = self.answers[id], self._reach(id)
        if cells := {number: item.cell for number, item in own.items() if item.slot in reach}:
            prose = [with_pictures(cell) for cell in cells.values() if cell.kind != "code"]
            return Answer(list(cells), "\n\n".join(prose))

        # Nothing is there. That is a blank answer, and so a zero, only if the answer cannot be anywhere else.
        filled = [number for number, item in enumerate(placed, 1) if item.fills and item.slot in slots]
        claimed = {slot for other in self.answers for slot in self._reach(other)}
        before = (at for at, slot in enumerate(self.slots[: reach.start]) if slot.role in ("answer", "test"))
        prompt = range(max(before, default=-1) + 1, reach.stop + 1)  # which may have several cells
        strays = [item for item in own.values() if item.slot not in claimed and (not item.fills or item.slot in prompt)]
        has_stray_prose = any(item.cell.kind != "code" and item.slot >= 0 for item in strays)
        may_have_moved = len(filled) < len(slots) and any(not item.fills for item in own.values())
        if id in self.tasks or may_have_moved or has_stray_prose:
            return Answer(filled, note="Nothing is written in this question's place. Look through the notebook.")
        return Answer(filled, blank=True)

    def _reach(self, id: str) -> range:
        """The slots in which, or under which, a student may have put the answer to this question."""
        first, last = self.answers[id][0], self.answers[id][-1]
        if self.slots[first].role != "answer":  # with no cell for its answer, a task reaches to the next question
            later = [*self.tests.values(), *(slots[0] for slots in self.answers.values())]
            return range(first, min([slot for slot in later if slot > last], default=len(self.slots)))
        if first > 0 and self.slots[first - 1].role != "answer":
            first -= 1  # students also type into the prompt
        return range(first, last + 1)

    def likeness(self, cells: Sequence[Cell]) -> float:
        """From 0 to 1: the share of this notebook's ids, cells or answers' names that the student's has."""
        ids = {slot.grade_id for slot in self.slots} - {""}
        given_texts = {plain(slot.source) for slot in self.slots if slot.role != "answer"} - {""}
        answer_names = {name for slot in self.slots if slot.role == "answer" for name in slot.defines}
        evidence = [
            (ids, {cell.grade_id for cell in cells}),
            (given_texts, {plain(cell.source) for cell in cells}),
            (answer_names, {name for cell in cells if cell.kind == "code" for name in names_in(cell.source).binds}),
        ]
        shares = [len(wanted & found) / len(wanted) for wanted, found in evidence if wanted]
        return sum(shares) / len(shares) if shares else 0.0

    def answered(self, cells: Sequence[Cell]) -> int:
        """How many of the answer cells the student has written in or next to."""
        own = {item.slot for item in place_cells(self.slots, cells) if item.is_own and item.slot >= 0}
        return sum(self.slots[slot].role == "answer" for slot in own)


def pair_notebooks(layouts: Sequence[Layout], notebooks: Mapping[str, Sequence[Cell]]) -> dict[str, str]:
    """For each layout's name, the name of the student's notebook that is a version of it, under any file name."""
    versions: dict[str, dict[str, Sequence[Cell]]] = {layout.name: {} for layout in layouts}
    for name, cells in notebooks.items():
        fits = {layout.name: layout.likeness(cells) for layout in layouts}
        if (file_name := PurePosixPath(name).name) in fits:
            fits[file_name] += _SAME_NAME_BONUS
        best = max(fits, key=fits.__getitem__)
        if fits[best] > 0 or len(layouts) == len(notebooks) == 1:
            versions[best][name] = cells
    return {layout.name: _best_version(layout, versions[layout.name]) for layout in layouts if versions[layout.name]}


def _best_version(layout: Layout, versions: Mapping[str, Sequence[Cell]]) -> str:
    """The one with the most answers. Of equals, it is the one that kept its name, or else the first."""
    fits = {name: layout.likeness(cells) for name, cells in versions.items()}
    close = [name for name in versions if fits[name] >= _VERSION_SHARE * max(fits.values())]
    if len(close) == 1:
        return close[0]
    return max(close, key=lambda name: (layout.answered(versions[name]), PurePosixPath(name).name == layout.name))
