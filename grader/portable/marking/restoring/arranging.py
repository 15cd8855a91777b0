"""Putting a student's cells in the source's order, with the given ones restored."""

import ast
import builtins
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...code_reading import Names, bound_by, names_in, statements, text_of
from ...results import Cell
from ...stubs import is_stub
from .matching import in_order, match_cells, own_names
from .slots import Slot, dumps, plain

_RESTORED = "This cell was given, and was run as the instructor has it."
_PUT_BACK = "This cell was given, and was put back."
_FORGOTTEN = "Grading adds this cell, since the answer above is not written, and an earlier version does not count."
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


@dataclass(eq=False)
class Placed:
    """A cell of the notebook that is run."""

    cell: Cell
    slot: int  # the slot that it fills, or else the one that it follows; -1 is the top
    fills: bool
    position: int | None  # its index in the student's notebook, or None if it was put back
    is_own: bool  # the student wrote or changed it

    @property
    def names(self) -> Names:
        return names_in(self.cell.source if self.cell.kind == "code" else "")


def place_cells(slots: Sequence[Slot], cells: Sequence[Cell]) -> list[Placed]:
    """The cells to run: one for each slot, with the cells that the student added between them."""
    pairs = match_cells(slots, cells)
    placed = _added_cells(slots, cells, pairs)
    _move_stray_answers(slots, placed, cells, pairs)
    # The statements that the student's own cells hold. `_put_back` does not repeat a given cell that is among them.
    kept = {dump for added in placed if added.cell.kind == "code" for dump in dumps(added.cell.source)}
    for index, slot in enumerate(slots):
        if index in pairs and slot.role == "answer" and slot.kind == "code":
            kept |= dumps(cells[pairs[index]].source)
    for index, slot in enumerate(slots):
        if index in pairs:
            placed += _filled(slot, index, cells[pairs[index]], pairs[index])
        elif slot.role != "answer":
            placed.append(Placed(_put_back(slot, kept), index, fills=True, position=None, is_own=False))
    placed += list(_forgetting(slots, placed))
    placed.sort(key=lambda item: (item.slot, not item.fills, item.position or 0))
    return _with_needs_first(slots, placed)


def _forgetting(slots: Sequence[Slot], placed: Sequence[Placed]) -> Iterator[Placed]:
    """A stub never replaces a definition. But where a question asks for a function anew, the old one is no answer."""
    answers = [item for item in placed if item.fills and slots[item.slot].role == "answer"]
    elsewhere = {name for item in placed if item.is_own and item not in answers for name in item.names.binds}
    for item in (item for item in answers if item.cell.kind == "code"):
        functions = {part.name: part for part in statements(item.cell.source) if isinstance(part, ast.FunctionDef)}
        unwritten = {name for name, function in functions.items() if is_stub(function)}
        unanswered = unwritten.intersection(slots[item.slot].defines) - elsewhere
        earlier = (name for slot in slots[: item.slot] for name in (*slot.defines, *_bound_in(slot)))
        if unanswered and (names := sorted(unanswered.intersection(earlier))):
            yield Placed(Cell("code", f"del {', '.join(names)}", note=_FORGOTTEN), item.slot, False, None, False)


def _bound_in(slot: Slot) -> frozenset[str]:
    return frozenset(names_in(slot.source).binds if slot.kind == "code" else ())


def _added_cells(slots: Sequence[Slot], cells: Sequence[Cell], pairs: dict[int, int]) -> list[Placed]:
    """The student's further cells. Each stays under the cell above it, unless that one was moved there."""
    filled = {cell: slot for slot, cell in pairs.items()}
    steady = {slot for slot, _ in in_order(pairs)}
    handed_out = {plain(slot.source) for slot in slots}
    # A pasted stub could undo an answer. A given cell, though, may be repeated on purpose, for fresh data.
    spare = {"", *(plain(slot.source) for slot in slots if slot.role in ("answer", "test"))}
    added, above = [], -1
    for position, cell in enumerate(cells):
        if position in filled:
            if filled[position] in steady or slots[filled[position]].role == "answer":
                above = filled[position]
        elif (text := plain(cell.source)) not in spare:
            added.append(Placed(cell, above, fills=False, position=position, is_own=text not in handed_out))
    return added


def _move_stray_answers(
    slots: Sequence[Slot], added: list[Placed], cells: Sequence[Cell], pairs: dict[int, int]
) -> None:
    """An answer that was written further down, while its own cell was left as it came, is moved up to that cell."""
    for index, names in enumerate(own_names(slots)):
        if slots[index].role != "answer" or index not in pairs:
            continue
        if not slots[index].is_untouched(cells[pairs[index]].source):
            continue
        later = {name for slot in slots[index + 1 :] for name in slot.defines}
        for item in added:
            if item.names.binds & names and not (item.names.binds | item.names.needs) & later:
                item.slot = index


def _filled(slot: Slot, index: int, cell: Cell, position: int) -> list[Placed]:
    """What runs in a slot for which the student has a cell. `Role` in `slots.py` gives the rules."""

    def as_given(given: Cell) -> Placed:
        shown = _shown_only(given) if slot.role == "test" else given
        return Placed(shown, index, fills=True, position=position, is_own=False)

    if slot.role == "answer" and slot.kind == "code" and not plain(cell.source):
        return [as_given(cell)]  # its stub could undo an answer in the cell above
    if slot.is_untouched(cell.source):
        return [as_given(dataclasses.replace(cell, kind=slot.kind, source=slot.source))]
    if slot.role == "answer" and slot.kind == "code" and statements(cell.source) and names_in(cell.source).binds:
        cell = dataclasses.replace(cell, kind="code")  # one key turns a code cell into Markdown
    only_added = slot.role == "given" and cell.kind == "code" and dumps(slot.source) <= dumps(cell.source)
    if slot.role in ("answer", "open") or slot.kind != "code" or only_added:
        return [Placed(cell, index, fills=True, position=position, is_own=True)]
    placed = [as_given(Cell("code", slot.source, note=_RESTORED))]
    if own := _new_definitions(slot, cell):
        added = Cell("code", own, note="You added these lines to the given cell next to this one.")
        follows = index - 1 if slot.role == "test" else index  # a test may need them, so they run before it
        placed.append(Placed(added, follows, fills=False, position=position, is_own=True))
    return placed


def _new_definitions(slot: Slot, cell: Cell) -> str:
    """What the student added to a given cell and may rely on, such as an import. It changes nothing that is given."""
    given = names_in(slot.source).binds
    kinds = _DEFINITIONS if slot.role == "test" else (*_DEFINITIONS, ast.Assign, ast.AnnAssign)
    added = []
    for part in statements(cell.source):
        new, is_import = bound_by(part) - given, isinstance(part, ast.Import | ast.ImportFrom)
        if isinstance(part, kinds) and new and (is_import or new == bound_by(part)):
            added.append(text_of(part, cell.source))
    return "\n".join(added)


def _put_back(slot: Slot, kept: set[str]) -> Cell:
    """What runs in a slot whose cell the student has deleted."""
    cell = Cell(slot.kind, slot.source, note=_PUT_BACK if slot.kind == "code" and slot.source else "")
    # A cell that the student merged into another has run there, and could undo an answer if it ran again.
    parts = dumps(slot.source) if slot.kind == "code" else set()
    if parts and slot.role != "test" and parts <= kept:
        return Cell("markdown", "")
    return _shown_only(cell) if slot.role == "test" else cell


def _shown_only(test: Cell) -> Cell:
    """A test cell as Markdown. The page shows it, but the instructor's tests run in its place."""
    return Cell("markdown", f"````python\n{test.source}\n````" if test.source.strip() else "")


def _with_needs_first(slots: Sequence[Slot], placed: list[Placed]) -> list[Placed]:
    """Keep the source's order, except where a student's cell uses a name that only a later cell defines."""
    binders: dict[str, list[Placed]] = {}
    for item in placed:
        for name in item.names.binds:
            binders.setdefault(name, []).append(item)
    ordered: dict[Placed, None] = {}
    defined: set[str] = set()
    seen: set[Placed] = set()
    stack = placed[::-1]  # a cell comes off it twice: first to put its providers on top, and then to take its place
    while stack:
        if (item := stack.pop()) in seen:
            ordered[item] = None
            is_a_test = item.fills and slots[item.slot].role == "test"  # which is only shown, yet defines its names
            defined |= _bound_in(slots[item.slot]) if is_a_test else item.names.binds
            continue
        seen.add(item)
        needed = {_provider(item, name, binders.get(name, [])) for name in item.names.reads - defined}
        stack += [item, *sorted(filter(None, needed - seen), key=placed.index, reverse=True)]
    return list(ordered)


def _provider(item: Placed, name: str, binders: list[Placed]) -> Placed | None:
    """The cell that must run before `item`, so that this name has a value.

    It is the nearest one above `item` in the student's own order. Failing that, it is an added cell that alone defines
    the name and needs nothing itself, or else a given cell that the student deleted and that was put back.
    """
    if item.position is None or not item.is_own:
        return None
    if before := [other for other in binders if other.position is not None and other.position < item.position]:
        return max(before, key=lambda other: other.position or 0)
    put_back = [other for other in binders if other.position is None and name in item.names.needs]
    is_helper = len(binders) == 1 and not (binders[0].fills or binders[0].names.needs or hasattr(builtins, name))
    if is_helper:
        return binders[0]
    return put_back[0] if put_back else None
