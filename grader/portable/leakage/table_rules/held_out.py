"""The sets of rows that a notebook tests on, and what becomes of its models when those rows are changed."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..intervening.codes import coded_columns, encoded_columns, is_renumbered
from ..intervening.differences import differing
from ..intervening.locating import UNKNOWN, locate, locate_few, locate_part
from ..intervening.runs import Runs
from ..intervening.tables import Replacement, Strength, changeable_rows, changed, with_a_rare_category_common
from ..loading.tables import Table
from ..watching.records import Event, Records
from ..watching.schemes import Scheme
from ..watching.splits import SHORTEST_TEST, Rows, Split

_LEAST_FOLLOWING = 1 / 3  # of the changed rows. Some keep their values, such as blanks and rare categories


@dataclass(eq=False)
class LocatedModel:
    """A model whose rows were found in a loaded table.

    `judged` and `trained` give each row's position in that table, or `UNKNOWN`. `trained` is None if the training rows
    were not found, as after resampling.
    """

    scheme: Scheme
    table_key: str
    judged: np.ndarray
    trained: np.ndarray | None

    @property
    def split(self) -> Split:
        return self.scheme.first

    @property
    def test(self) -> np.ndarray:
        return np.unique(self.judged[self.judged != UNKNOWN])

    @property
    def shared(self) -> np.ndarray:
        """The test rows that the model is also trained on."""
        return self.test[np.isin(self.test, () if self.trained is None else self.trained)]

    def moved_beside(self, contrast: "Contrast") -> np.ndarray:
        """Which judged rows were not changed, and yet have other features."""
        judged, untouched = self.split.judged, np.isin(self.judged, np.setdiff1d(self.test, contrast.rows))
        # The changed rows may have new categories, so a renumbering shows only without them.
        columns = contrast.moved(Rows(judged.event, judged.index[untouched])).any(axis=0)
        if (renumbered := contrast.renumbered(self.split.train)).shape == columns.shape:
            columns &= ~renumbered  # the many training rows show it more surely
        return np.any(contrast.moved(judged) & columns, axis=1) & untouched

    def follows(self, contrast: "Contrast") -> bool:
        """Whether the changed rows moved themselves. If few did, they are not the rows that the model is judged on."""
        moved = np.any(contrast.moved(self.split.judged)[np.isin(self.judged, contrast.rows)], axis=1)
        return bool(moved.sum() > _LEAST_FOLLOWING * len(moved))


@dataclass(eq=False)
class Contrast:
    """Two runs that differ in the same test rows, which are usually changed in opposite directions."""

    first: Records
    second: Records
    rows: np.ndarray
    changes: list[Replacement]
    is_of_target: bool = False  # nothing else was changed

    def pair(self, rows: Rows) -> tuple[Event, Event] | None:
        """An event in both runs, if it has as many rows there as in the control."""
        first, second = (records.events.get(rows.event.key) for records in (self.first, self.second))
        sizes = {(len(event.X), len(event.y)) for event in (first, second, rows.event) if event}
        return (first, second) if first and second and len(sizes) == 1 else None

    def renumbered(self, rows: Rows) -> np.ndarray:
        """The features that differ only in the numbers of their categories."""
        first, second = (event.X[rows.index] for event in self.pair(rows) or (rows.event, rows.event))
        if first.shape != second.shape:
            return np.zeros(0, bool)
        return np.asarray(differing(first, second).any(axis=0) & ~self.moved(rows).any(axis=0))

    def moved(self, rows: Rows, part: str = "X") -> np.ndarray:
        """Which cells differ. Categories that only got other numbers do not count, unless the target numbers them."""
        first, second = (getattr(event, part)[rows.index] for event in self.pair(rows) or (rows.event, rows.event))
        if first.shape != second.shape:
            return np.ones(first.shape, bool)
        cells = differing(first, second)
        if self.is_of_target and part != "y":
            return cells
        if part == "X" and cells.any() and self._began_renumbered(rows):
            return np.zeros_like(cells)
        for at in np.flatnonzero(cells.any(axis=0)):
            cells[:, at] &= not is_renumbered(first[:, at], second[:, at])
        return cells

    def _began_renumbered(self, rows: Rows) -> bool:
        """Whether the rows differed only in the numbers of their categories, before any transformer.

        An honest scaler then moves them too. One that is given test rows still shows by its own fit.
        """
        first, second = (event.raw[rows.index] for event in self.pair(rows) or (rows.event, rows.event))
        return not self.moved(rows, "raw").any() and bool(differing(first, second).any())


@dataclass(eq=False)
class HeldOut:
    """One set of test rows, with every model that is judged on it."""

    runs: Runs
    table: Table
    models: list[LocatedModel] = field(default_factory=list)
    elsewhere: set[str] = field(default_factory=set)  # the keys of predictions that are known to be of other rows

    @cached_property
    def _as_encoded(self) -> Table:
        """The table, in which the numbers that a model takes for categories count as text."""
        coded = encoded_columns(self.table, self.runs.control.records.categories)
        for model in {model.split.train.identity: model for model in self.models}.values():
            if (positions := model.trained) is not None:
                train = model.split.train
                seen = np.hstack([train.event.raw, train.event.X, train.event.y])[train.index]
                coded |= coded_columns(self.table, seen, positions)
        return replace(self.table, kinds=["text" if at in coded else kind for at, kind in enumerate(self.table.kinds)])

    def take_text_for_prose(self) -> bool:
        """Headlines and short reviews pass for names, which stay as they are. Returns whether that is now changed."""
        fits = self.runs.control.records.of_kind("fit")
        if not any(name.endswith("Vectorizer") for fit in fits for name in (fit.name, *fit.settings.values())):
            return False
        table = self._as_encoded
        texts = (at for at, kind in enumerate(self.table.kinds) if kind == "text")
        varied = {at for at in texts if len(np.unique(table.values[:, at])) > len(table) / 2}
        self._as_encoded = replace(table, kinds=["prose" if at in varied else k for at, k in enumerate(table.kinds)])
        return self._as_encoded.kinds != table.kinds

    def neutral(self, columns: Sequence[int]) -> Records:
        """The run in which these columns of all the test rows have values from the other rows."""
        return self._run_with_test_rows("neutral", columns)

    def shuffled(self, columns: Sequence[int]) -> Records:
        """The run in which the test rows swap their values of these columns among themselves."""
        return self._run_with_test_rows("shuffled", columns)

    def _run_with_test_rows(self, strength: Strength, columns: Sequence[int]) -> Records:
        key, test = self.models[0].table_key, self.models[0].test
        return self.runs.run(Replacement({key: changed(self._as_encoded, test, test, columns, strength)})).records

    def contrast(self, columns: Sequence[int], strength: Strength, between: Sequence[float] = ()) -> Contrast:
        """Run twice, with these columns of two thirds of the test rows changed one way and then the other.

        A category is changed to each of the two `between` in turn, which by default are the commonest.
        """
        key, test = self.models[0].table_key, self.models[0].test
        rows = changeable_rows(self.table, test)
        tables = (changed(self._as_encoded, test, rows, columns, strength, side, between) for side in (1, -1))
        changes = [Replacement({key: values}) for values in tables]
        first, second = (self.runs.run(change).records for change in changes)
        return Contrast(first, second, rows, changes)

    def rare_made_common(self, columns: Sequence[int]) -> Iterator[Contrast]:
        """For each column with a rare category: the control, and a run in which many test rows have that category."""
        key, test = self.models[0].table_key, self.models[0].test
        rows = changeable_rows(self.table, test)
        for at in sorted(columns, key=lambda at: -len(np.unique(self.table.values[:, at]))):
            if (values := with_a_rare_category_common(self.table, test, rows, at)) is not None:
                changes = [Replacement({}), Replacement({key: values})]
                yield Contrast(self.runs.control.records, self.runs.run(changes[1]).records, rows, changes)

    def scores_of(self, models: Sequence[LocatedModel]) -> list[Event]:
        """Every call that is given the labels of these models' test rows. Sorted validation rows may have the same."""
        truths = {truth.event.y.tobytes() for model in models if (truth := model.split.truth)}
        events = (event for event in self.runs.control.records.events.values() if event.y.tobytes() in truths)
        return [event for event in events if self.elsewhere.isdisjoint([event.key, event.scored])]

    def is_comparable(self, contrast: Contrast) -> bool:
        """Whether every model still ran, on as many rows. A filter on values may drop the changed ones."""
        pairs = (contrast.pair(rows) for model in self.models for rows in (model.split.train, model.split.judged))
        return all(pairs) and not any(_may_gain_a_category(contrast, model.split.train) for model in self.models)


def _may_gain_a_category(contrast: Contrast, train: Rows) -> bool:
    """Whether one run may have a new dummy column, which no training row is in.

    Categories that the notebook makes itself, as from two columns, may appear in the changed rows.
    """
    first, second = contrast.pair(train) or (train.event, train.event)
    for own, other in ((first, second), (second, first)):
        if not own.columns and 0 < own.width - train.event.width <= own.empty_columns:
            return True  # an array has no names, but it is wider by its empty columns
        if 0 < own.raw.shape[1] - train.event.raw.shape[1] <= np.sum(~own.raw.any(axis=0)):
            return True  # the same, before a PCA or a selector that keeps a fixed number of columns
        new = [at for at, name in enumerate(own.columns) if name not in other.columns]
        is_whole = len(own.columns) == own.X.shape[1]  # of a wide table, only some columns are recorded
        if new and not (is_whole and own.X[:, new].any(axis=0).all()):
            return True
    return False


def labels_of(rows: Rows | None) -> np.ndarray | None:
    return rows.event.y[rows.index] if rows else None


def locate_models(
    schemes: Sequence[Scheme], tables: Mapping[str, Table], row_guesses: Sequence[np.ndarray]
) -> list[LocatedModel]:
    """The schemes whose judged rows come from one of these tables, or from several that were stacked."""
    known: dict[object, np.ndarray | None] = {}

    def positions(rows: Rows, labels: np.ndarray | None, key: str, fit: Event) -> np.ndarray | None:
        if (identity := (rows.identity, labels is None, key)) not in known:
            beside = [fit, *(other.first.judged.event for other in schemes if other.first.train.event is fit)]
            known[identity] = locate(rows, labels, tables[key], row_guesses, beside)
        return known[identity]

    def judged_positions(split: Split, key: str) -> np.ndarray | None:
        """Labels that are only as many as the rows may be another set's, as when a fold is as long as the test."""
        by_labels = positions(split.judged, labels_of(split.truth), key, split.train.event)
        if by_labels is None or split.is_scored:
            return by_labels
        by_features = positions(split.judged, None, key, split.train.event)
        are_others = by_features is not None and not np.isin(by_features, by_labels).any()
        return by_features if are_others else by_labels

    def few_positions(split: Split, key: str) -> np.ndarray | None:
        """The test of a tiny table, or one of its folds."""
        if not split.is_scored or split.seen or len(split.judged) < SHORTEST_TEST:
            return None
        trained = positions(split.train, labels_of(split.train), key, split.train.event)
        return None if trained is None else locate_few(split.judged, split.train, trained, tables[key], row_guesses)

    def located(scheme: Scheme) -> list[LocatedModel]:
        split, fit, found = scheme.first, scheme.first.train.event, []
        for key in tables:
            if (judged := judged_positions(split, key)) is None:
                judged = few_positions(split, key)
            if judged is not None:
                found.append(
                    LocatedModel(scheme, key, judged, positions(split.train, labels_of(split.train), key, fit))
                )
        # A table that is joined to another may have a row for each test row, and lend it to training rows too.
        return [model for model in found if model.trained is not None] or found

    with_rows = (scheme for scheme in schemes if not scheme.first.judged.event.extrapolates)
    found = (located(scheme) or _located_in_parts(scheme, tables, row_guesses) for scheme in with_rows)
    return [model for models in found for model in models]


def _located_in_parts(
    scheme: Scheme, tables: Mapping[str, Table], row_guesses: Sequence[np.ndarray]
) -> list[LocatedModel]:
    """One `LocatedModel` for each table of a stack. There are none if rows are left over, as those could leak."""
    split, parts = scheme.first, []
    for key, table in tables.items():
        others = [len(other) for other in tables.values() if other is not table and _are_alike(table, other)]
        starts = {0, *itertools.accumulate(others), *itertools.accumulate(reversed(others))}
        judged = locate_part(split.judged, labels_of(split.truth), table, row_guesses, starts) if others else None
        if judged is not None:
            trained = locate_part(split.train, labels_of(split.train), table, row_guesses, starts)
            parts.append(LocatedModel(scheme, key, judged, trained))
    times_found = sum(part.judged != UNKNOWN for part in parts)
    return parts if np.all(times_found == 1) else []


def _are_alike(table: Table, other: Table) -> bool:
    return 2 * len(set(table.names) & set(other.names)) > len(table.names)
