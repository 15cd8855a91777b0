"""Running a program on changed prices, once for each change, and reading which of its rows moved."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..watching.records import Doubt, Event, Records
from ..watching.splits import Rows, Split
from .codes import is_renumbered
from .differences import differing, differing_beyond_scale
from .label_patterns import of_moves
from .runs import Perform, Runs
from .series import History
from .series_changes import Change, Column

_DISPLACED_SHARE = 0.1  # of the changed rows. Fewer may turn up elsewhere by chance, as days without a move do
_USUAL_SHARE = 0.05  # of the labels. Chance seldom gives so many measurements one value

Probe = tuple[Change, ...]  # changes whose effects are taken together
Comparison = Callable[[np.ndarray, np.ndarray], np.ndarray]


def cut(day: int, columns: frozenset[Column] | None = None) -> Probe:
    """Between them, these two move whatever depends on this day or a later one."""
    return Change("rewrite", day, 1, columns), Change("rewrite", day, -1, columns)


def spike(day: int, family: int | None = None) -> Probe:
    """Between them, these two move whatever depends on this one day."""
    return Change("spike", day, 1, family=family), Change("spike", day, -1, family=family)


class SeriesRuns(Runs):
    """The runs of one program on changed series. Each method says which rows a probe moved."""

    def __init__(self, history: History, perform: Perform) -> None:
        self.history = history
        self._cells: dict[tuple[str, Probe, str, Comparison], np.ndarray] = {}
        self._arrived: dict[Records, set[bytes]] = {}
        super().__init__(perform)

    def days_a_row(self, split: Split) -> int:
        """More than one where the program adds the series up, as into months."""
        return max(len(self.history) // split.size, 1)

    def features(self, rows: Rows, probe: Probe) -> np.ndarray:
        """The rows whose own features moved, whatever scaling or transformer came after."""
        return np.any(self.feature_cells(rows, probe), axis=1)

    def feature_cells(self, rows: Rows, probe: Probe) -> np.ndarray:
        """The same, for each row and feature."""
        return self._moved(rows, probe, "raw", differing_beyond_scale)

    def raw_cells(self, rows: Rows, probe: Probe) -> np.ndarray:
        """The features that moved before any transformer, if only by scaling done by hand."""
        return self._moved(rows, probe, "raw", differing)

    def input_cells(self, rows: Rows, probe: Probe) -> np.ndarray:
        """The values that moved as the model gets them, by more than a shift and stretch."""
        return self._moved(rows, probe, "X", differing_beyond_scale)

    def inputs(self, rows: Rows, probe: Probe) -> np.ndarray:
        """The rows that moved in any way, as the model gets them."""
        return np.any(self._moved(rows, probe, "X", differing), axis=1)

    def labels(self, rows: Rows, probe: Probe, compare: Comparison = differing_beyond_scale) -> np.ndarray:
        """The rows whose labels moved. Unless `compare` says otherwise, scaling them all is no move."""
        event, moved = rows.event, np.zeros(len(rows.event.y), bool)
        for other, records in self._counterparts(event, probe):
            flipped = compare(event.y, other.y).any(axis=1) if other.y.shape == event.y.shape else False
            moved |= flipped & ~self._elsewhere(event, other, records, "raw")
        return moved[rows.index]

    def forecasts(self, rows: Rows, probe: Probe) -> np.ndarray:
        """The rows of a metric whose predicted values moved, by more than a shift and stretch."""
        return np.any(self._moved(rows, probe, "given", differing_beyond_scale), axis=1)

    def only_gains_categories(self, rows: Rows, probe: Probe) -> bool:
        """Whether all that moved in these rows is the numbers of categories, which made room for a new one."""
        changes = []
        for other, _ in self._counterparts(rows.event, probe):
            before, after = (np.hstack([own.X, own.y])[rows.index] for own in (rows.event, other))
            if before.shape != after.shape:
                return False
            changes += [(before[:, at], after[:, at]) for at in np.flatnonzero(differing(before, after).any(axis=0))]
        return bool(changes) and all(is_renumbered(old, new) and set(old) != set(new) for old, new in changes)

    def keeps_columns(self, event: Event, probe: Probe) -> bool:
        """Whether the event has as many features after the probe, and by the same names."""
        others = (other for other, _ in self._counterparts(event, probe))
        return all(other.columns == event.columns and other.raw.shape == event.raw.shape for other in others)

    def loses_early_rows(self, event: Event, probe: Probe) -> bool:
        """Whether the probe changes which of the early rows the event has at all."""
        for other in filter(None, (self.run(change).records.events.get(event.key) for change in probe)):
            early = min(len(event.y), len(other.y)) // 2
            if len(other.y) != len(event.y) and not np.array_equal(event.y[:early], other.y[:early]):
                return True
        return False

    def _moved(self, rows: Rows, probe: Probe, field: Literal["X", "raw", "given"], compare: Comparison) -> np.ndarray:
        if (key := (rows.event.key, probe, field, compare)) not in self._cells:
            before = getattr(rows.event, field)
            moved = np.zeros(before.shape, bool)
            for other, records in self._counterparts(rows.event, probe):
                after = getattr(other, field)
                cells = compare(before, after) if after.shape == before.shape else np.ones(before.shape, bool)
                moved |= cells & ~self._elsewhere(rows.event, other, records, field)[:, None]
            self._cells[key] = moved
        return self._cells[key][rows.index]

    def _elsewhere(self, event: Event, other: Event, records: Records, field: str) -> np.ndarray:
        """Rows that only changed their place, as when a stratified shuffle meets other labels."""
        before, after = getattr(event, field), getattr(other, field)
        found = np.zeros(max(len(before), len(event.y)), bool)
        if len(before) and before.shape == after.shape and event.has_distinct_rows:
            displaced = np.flatnonzero(differing(before, after).any(axis=1))
            found[displaced] = [bytes(row) in self._arrivals(records) for row in before[displaced]]
            found &= found.sum() > _DISPLACED_SHARE * len(displaced)
        return found

    def _arrivals(self, records: Records) -> set[bytes]:
        """The rows that a run has where the control has others. A twin that was there all along is not among them."""
        if records not in self._arrived:
            self._arrived[records] = _new_rows(self.control.records, records)
        return self._arrived[records]

    def _counterparts(self, event: Event, probe: Probe) -> list[tuple[Event, Records]]:
        found = self._alike(event, probe)
        if len(found) < len(probe) and probe[0].kind == "rewrite":
            # A program that filters outliers has other rows after a jump, and the same rows after a gentle change.
            found += self._alike(event, (replace(probe[0], kind="gentle", direction=way) for way in (1, -1)))
        if not found and probe[0].kind == "rewrite":
            raise Doubt(
                f"with other {self.history.noun} from {self.history.date(probe[0].day)} on, it fails or uses another "
                "number of rows"
            )
        if probe[0].kind == "rewrite" and self._labels_may_stick:
            found += self._alike(event, [replace(probe[0], kind="swap", direction=1)])
        return found

    @cached_property
    def _labels_may_stick(self) -> bool:
        """Whether labels may rest on zeros, which only a swap moves, as a dry day's rain or "it rained" does."""
        if not any(track.zeros for track in self.history.tracks):
            return False
        labels = (fit.y for fit in self.control.records.of_kind("fit") if fit.predicts and fit.y.size)
        return any(_has_a_usual_value(y) and not of_moves(self.history, y) for y in labels)

    def _alike(self, event: Event, changes: Iterable[Change]) -> list[tuple[Event, Records]]:
        pairs = ((records.events.get(event.key), records) for records in (self.run(c).records for c in changes))
        return [(other, records) for other, records in pairs if other and _has_the_same_rows(event, other)]


def _has_a_usual_value(labels: np.ndarray) -> bool:
    return bool(np.unique(labels, return_counts=True)[1].max() > _USUAL_SHARE * labels.size)


def _has_the_same_rows(event: Event, other: Event) -> bool:
    """A filter on values may drop days, and the last 80 rows then begin earlier."""
    if (len(other.X), len(other.y)) != (len(event.X), len(event.y)):
        return False
    if event.days is None or other.days is None or not np.array_equal(other.days, np.sort(other.days)):
        return True
    return bool(other.days[0] >= event.days.min())


def _new_rows(control: Records, changed: Records) -> set[bytes]:
    pairs = {}  # by identity, since many calls share one array
    for key, event in changed.events.items():
        old = control.events.get(key)
        pairs[id(event.X)] = event.X, old.X if old else None
        pairs[id(event.raw)] = event.raw, old.raw if old else None
    rows: set[bytes] = set()
    for after, before in pairs.values():
        is_comparable = before is not None and before.shape == after.shape
        rows.update(map(bytes, after[np.any(before != after, axis=1)] if is_comparable else after))
    return rows
