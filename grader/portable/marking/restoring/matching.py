"""Finding the student's version of each cell that was handed out, from the surest evidence to the weakest."""

import bisect
import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from ...code_reading import names_in
from ...results import Cell
from .slots import Slot, plain

# Shares of words that two cells have in common. One changed value in `rate = 0.1` leaves half.
_ALIKE_IN_PLACE = 0.5
_ALIKE_ANYWHERE = 0.75
_ANY_ANSWER = 0.1  # a cell in an answer's place is the answer, if no other fits better
_MOST_COMPARISONS = 250_000  # keeps a notebook of thousands of cells from taking minutes
_NUMBERED_ID = re.compile(r"\D{0,5}\d{0,3}")  # such as "cell-7": tools renumber these, so they identify nothing


def match_cells(slots: Sequence[Slot], cells: Sequence[Cell]) -> dict[int, int]:
    """For each slot that is found, its index and the index of the student's cell."""
    matcher = _Matcher(slots, cells)
    matcher.by_key(lambda item: item.grade_id)
    matcher.by_key(lambda item: "" if _NUMBERED_ID.fullmatch(item.id) else item.id)
    matcher.by_key(lambda item: "" if isinstance(item, Slot) and item.role == "answer" else plain(item.source))
    matcher.by_defined_names(own_names(slots))
    matcher.by_likeness()
    matcher.by_position()
    matcher.by_defined_names([set(slot.defines) for slot in slots])  # such as an answer that changes a given table
    return matcher.pairs


def in_order(pairs: dict[int, int]) -> list[tuple[int, int]]:
    """The largest set of pairs that the student left in the source's order."""
    # A longest increasing subsequence: runs[n] is the run of n pairs that ends at the earliest cell.
    runs: list[list[tuple[int, int]]] = [[]]
    for slot, cell in sorted(pairs.items()):
        length = bisect.bisect_left(runs, cell, lo=1, key=lambda run: run[-1][1])
        runs[length : length + 1] = [[*runs[length - 1], (slot, cell)]]
    return runs[-1]


def own_names(slots: Sequence[Slot]) -> list[set[str]]:
    """For each slot, the names that its answer defines and that no other slot does."""
    defined = [set(slot.defines) for slot in slots]
    counts = Counter(name for names in defined for name in names)
    return [{name for name in names if counts[name] == 1} for names in defined]


@functools.lru_cache(maxsize=4096)
def words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w.]+|[^\w\s]", plain(source)))


def likeness(first: str, second: str) -> float:
    """The share of two cells' words that both have."""
    return len(words(first) & words(second)) / (len(words(first) | words(second)) or 1)


def _bound_in(cell: Cell) -> frozenset[str]:
    return names_in(cell.source).binds if cell.kind == "code" else frozenset()


class _Matcher:
    """Each `by_...` method pairs some of the slots and cells that are still unpaired. Both are given by index."""

    def __init__(self, slots: Sequence[Slot], cells: Sequence[Cell]) -> None:
        self.slots, self.cells = slots, cells
        self.pairs: dict[int, int] = {}

    def unpaired(self) -> tuple[list[int], list[int]]:
        taken = set(self.pairs.values())
        slots = [index for index in range(len(self.slots)) if index not in self.pairs]
        return slots, [index for index in range(len(self.cells)) if index not in taken]

    def by_key(self, key: Callable[[Slot | Cell], str]) -> None:
        """Pair what has the same key, if only one slot has it. Pasting a cell copies its key."""
        slots, cells = self.unpaired()
        slot_keys = [key(slot) for slot in self.slots]
        counts = Counter(slot_keys)
        candidates = defaultdict(list)
        for cell in cells:
            candidates[key(self.cells[cell])].append(cell)
        found = {
            slot: candidates[slot_keys[slot]] for slot in slots if slot_keys[slot] and counts[slot_keys[slot]] == 1
        }
        self.pairs |= {slot: copies[0] for slot, copies in found.items() if len(copies) == 1}
        for slot, copies in found.items():
            if len(copies) > 1:
                self.pairs[slot] = max(copies, key=functools.partial(self._rank_of_copy, slot, in_order(self.pairs)))

    def _rank_of_copy(self, slot: int, anchors: list[tuple[int, int]], cell: int) -> tuple[bool, ...]:
        """Of several cells that could fill a slot, the one with the highest rank is taken."""
        wanted, found = self.slots[slot], self.cells[cell]
        is_in_place = all((before < slot) == (other < cell) for before, other in anchors)
        if wanted.role != "answer":
            return wanted.is_untouched(found.source), is_in_place
        defines = not set(wanted.defines).isdisjoint(names_in(found.source).binds)
        is_answered = not wanted.is_untouched(found.source)
        return is_answered and (defines or is_in_place), is_in_place, bool(found.id) and found.id == wanted.id

    def by_defined_names(self, names: Sequence[set[str]]) -> None:
        """Pair each answer's slot with the cell that defines the most of its `names`."""
        slots, cells = self.unpaired()
        for slot in slots:
            if self.slots[slot].role == "answer" and names[slot]:
                counts = {cell: len(names[slot] & _bound_in(self.cells[cell])) for cell in cells}
                if copies := [cell for cell in cells if 0 < counts[cell] == max(counts.values())]:
                    fit = functools.partial(self._rank_of_copy, slot, in_order(self.pairs))
                    self.pairs[slot] = max(copies, key=fit)
                    cells.remove(self.pairs[slot])

    def by_likeness(self) -> None:
        """A cell that was both edited and moved, where exactly one slot and one cell are much alike."""
        slots, cells = self.unpaired()
        if len(slots) * len(cells) > _MOST_COMPARISONS:
            return
        alike = [
            (slot, cell)
            for slot, cell in itertools.product(slots, cells)
            if self.slots[slot].kind == self.cells[cell].kind
            and self.slots[slot].role != "answer"
            and likeness(self.slots[slot].source, self.cells[cell].source) >= _ALIKE_ANYWHERE
        ]
        slot_counts, cell_counts = Counter(slot for slot, _ in alike), Counter(cell for _, cell in alike)
        self.pairs |= {slot: cell for slot, cell in alike if slot_counts[slot] == cell_counts[cell] == 1}

    def by_position(self) -> None:
        """Between each two cells that are already paired, align what is left without changing its order."""
        slots, cells = self.unpaired()
        anchors = [(-1, -1), *in_order(self.pairs), (len(self.slots), len(self.cells))]
        for (slot_before, cell_before), (slot_after, cell_after) in itertools.pairwise(anchors):
            gap_slots = [slot for slot in slots if slot_before < slot < slot_after]
            gap_cells = [cell for cell in cells if cell_before < cell < cell_after]
            self.pairs |= self._align(gap_slots, gap_cells[: _MOST_COMPARISONS // (len(gap_slots) + 1)])

    def _align(self, slots: list[int], cells: list[int]) -> dict[int, int]:
        """The pairs with the highest total fit that keep the order of both lists."""
        # best[j] is the best total, with its pairs, for the slots so far and the first j cells.
        best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())] * (len(cells) + 1)
        for slot in slots:
            row = [best[0]]
            for j, cell in enumerate(cells):
                options = [best[j + 1], row[j]]
                if fit := self._fit(self.slots[slot], self.cells[cell]):
                    total, pairs = best[j]
                    options.append((total + fit, (*pairs, (slot, cell))))
                row.append(max(options, key=lambda option: option[0]))
            best = row
        _, pairs = best[-1]
        return dict(pairs)

    @staticmethod
    def _fit(slot: Slot, cell: Cell) -> float:
        """How well a cell that is in the right place would fill a slot. At 0 it cannot."""
        if slot.kind != cell.kind:
            return 0.0
        alike = 1.0 if slot.is_untouched(cell.source) else likeness(slot.source, cell.source)
        binds = _bound_in(cell)
        if slot.role == "answer":
            return _ANY_ANSWER + alike + bool(binds & set(slot.defines))
        if slot.role == "open" and binds and binds == set(slot.defines):  # the student rewrote it
            return max(alike, _ALIKE_IN_PLACE)
        return alike if alike >= _ALIKE_IN_PLACE else 0.0
