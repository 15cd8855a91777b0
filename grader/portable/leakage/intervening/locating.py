"""Finding which rows of an ordinary table, as it was loaded, a model was given.

Indexes and splitters suggest the answer, and so do the rows' own values. A suggestion is accepted only if, row by row,
the model's columns follow the table's.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from ..loading.tables import Table
from ..watching.records import Event
from ..watching.splits import Rows

UNKNOWN = -1
_LEAST_ROWS = 10  # fewer may follow a column by chance
_LEAST_OFF_THE_MODE = 4  # a column that is nearly constant follows any other by chance
_MOST_COMPARED = 400  # rows, which is plenty to tell one set of rows from another
_LEAST_DISTINCT = 5  # values, for a column to help in looking a row up
_MOST_WHOLES = 3  # lists of rows that are about as long as a split, and so may be all that was not dropped
_MOST_LISTS_OF_A_LENGTH = 8  # each gives two guesses for every split, and every guess is tried
_LEAST_ROWS_OF_A_PART, _LEAST_COLUMNS_OF_A_PART = 30, 2  # many parts are tried, so fewer could agree by chance


def guess_rows(indexes: Sequence[np.ndarray], splits: Sequence[tuple], lengths: Sequence[int]) -> list[np.ndarray]:
    """Lists of row labels that some part of the notebook may hold. `splits` are as `splitters.made` has them."""
    found = [*indexes, *map(np.arange, lengths)]
    for index, count, *sides in splits:
        wholes = [whole for whole in found if len(whole) == count][-_MOST_LISTS_OF_A_LENGTH:]
        wholes += [np.arange(count), *([] if index is None else [index])]
        found += [whole[side] for whole in wholes for side in sides if side.max() < len(whole)]
    return list({labels.tobytes(): labels for labels in found}.values())


def locate(
    rows: Rows, labels: np.ndarray | None, table: Table, row_guesses: Sequence[np.ndarray], beside: Sequence[Event] = ()
) -> np.ndarray | None:
    """Each row's position in the table, or `UNKNOWN`. None if these rows are not seen to come from it.

    The events `beside` them hold the other parts of their split, which help to find rows that were rescaled by hand.
    """
    seen = _with_labels(rows, labels)
    guessed_here = (own for own in _guessed_positions(rows, table, row_guesses, [0]) if (own != UNKNOWN).all())
    candidates = [*guessed_here, *_looked_up(seen, table)]
    # Lagged features follow the table too, but at the row before. So the labels say first which row it is.
    by_labels = [] if labels is None else [own for own in candidates if _agreement(own, labels, table, _LEAST_ROWS)]
    found = _best(by_labels or candidates, seen, table, _LEAST_ROWS, least_columns=1)
    if found is None and beside:
        by_rank = (own for old in _unscaled(rows, beside, table, row_guesses) for own in _looked_up(old, table))
        found = _best(list(by_rank), seen, table, _LEAST_ROWS, least_columns=2)
    return found


def locate_part(
    rows: Rows, labels: np.ndarray | None, table: Table, row_guesses: Sequence[np.ndarray], starts: Iterable[int]
) -> np.ndarray | None:
    """Like `locate`, where the notebook has stacked the table with others, and it begins at one of `starts`.

    Rows are not looked up by their values, since a row of one table may have a twin in another.
    """
    candidates = list(_guessed_positions(rows, table, row_guesses, list(starts)))
    return _best(candidates, _with_labels(rows, labels), table, _LEAST_ROWS_OF_A_PART, _LEAST_COLUMNS_OF_A_PART)


def locate_few(
    rows: Rows, train: Rows, trained: np.ndarray, table: Table, row_guesses: Sequence[np.ndarray]
) -> np.ndarray | None:
    """Like `locate`, for too few rows to follow a column by themselves. They must fit in among the training rows.

    Those are at the positions `trained`.
    """
    if len(rows) >= _LEAST_ROWS or rows.event.raw.shape[1] != train.event.raw.shape[1]:
        return None
    some = trained[: _MOST_COMPARED - len(rows)]  # so that none of the few is passed over
    known = train.event.raw[train.index[: len(some)]]
    seen, least = np.vstack([known, rows.event.raw[rows.index]]), max(_agreement(some, known, table, _LEAST_ROWS), 1)
    guesses = (own for own in _guessed_positions(rows, table, row_guesses, [0]) if (own != UNKNOWN).all())
    new = (own for own in guesses if not np.isin(own, trained).any())  # a twin among them would pass for a leak
    return next((own for own in new if _agreement(np.r_[some, own], seen, table, _LEAST_ROWS) >= least), None)


def _with_labels(rows: Rows, labels: np.ndarray | None) -> np.ndarray:
    return np.column_stack([rows.event.raw[rows.index], *([] if labels is None else [labels])])


def _best(
    candidates: Sequence[np.ndarray], seen: np.ndarray, table: Table, least_rows: int, least_columns: int
) -> np.ndarray | None:
    """The positions at which the model's columns follow the most of the table's."""
    scores = [_agreement(candidate, seen, table, least_rows) for candidate in candidates]
    return candidates[int(np.argmax(scores))] if max(scores, default=0) >= least_columns else None


def _agreement(positions: np.ndarray, seen: np.ndarray, table: Table, least_rows: int) -> int:
    """How many of the table's columns are followed by one of the model's, at these positions."""
    known = np.flatnonzero(positions != UNKNOWN)
    if len(known) < least_rows:
        return 0
    sample = known[np.unique(np.linspace(0, len(known) - 1, _MOST_COMPARED).astype(int))]
    loaded = table.values[positions[sample]]
    columns = np.flatnonzero(~table.counters)  # a row counter follows whatever the table is sorted by
    return sum(bool(following(seen[sample], loaded[:, at], table.kinds[at]).any()) for at in columns)


def following(seen: np.ndarray, loaded: np.ndarray, kind: str) -> np.ndarray:
    """Which columns of `seen` are a function of a loaded column, and for numbers one that keeps or reverses order."""
    order = np.argsort(loaded)[: np.isfinite(loaded).sum()]
    if len(order) < _LEAST_ROWS or (kind != "number" and len(np.unique(loaded[order])) > len(order) / 4):
        return np.zeros(seen.shape[1], bool)
    ordered = seen[order]
    steps = np.diff(ordered, axis=0)
    steps[np.abs(steps) <= 1e-9 * np.abs(ordered[1:])] = 0
    is_function = (steps[np.diff(loaded[order]) == 0] == 0).all(axis=0)
    keeps_order = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0) | (kind != "number")
    follows = is_function & keeps_order
    if follows.any():  # as few are, and medians are slow
        follows &= (ordered != np.median(ordered, axis=0)).sum(axis=0) >= _LEAST_OFF_THE_MODE
    return np.asarray(follows)


def _guessed_positions(
    rows: Rows, table: Table, row_guesses: Sequence[np.ndarray], starts: Sequence[int]
) -> Iterator[np.ndarray]:
    count, tried = len(rows.event.raw), set()
    exact = [labels for labels in row_guesses if len(labels) == count]
    # A split by hand takes the head or the tail of something longer.
    ends = [end for labels in row_guesses if len(labels) > count for end in (labels[-count:], labels[:count])]
    index = None if table.labels is None else pd.Index(table.labels)
    for labels in (labels[rows.index] for labels in exact + ends):
        by_index = [] if index is None else [index.get_indexer(labels)]
        for positions in [labels - start for start in starts] + by_index:
            positions = np.where((positions >= 0) & (positions < len(table)), positions, UNKNOWN)
            if positions.tobytes() not in tried:
                tried.add(positions.tobytes())
                yield positions


def _unscaled(
    rows: Rows, beside: Sequence[Event], table: Table, row_guesses: Sequence[np.ndarray]
) -> Iterator[np.ndarray]:
    """The rows with the table's own values again, if the split has all of the table, or all that was not dropped."""
    own = rows.event.raw[rows.index]
    whole = np.vstack([own, *(event.raw for event in beside if event.raw.shape[1] == own.shape[1])])
    numbers = table.values[:, np.array(table.kinds) == "number"]
    count = len(set(map(bytes, whole)))
    as_long = sorted(row_guesses, key=lambda labels: abs(len(labels) - count))[:_MOST_WHOLES]
    for kept in [np.arange(len(table)), *(labels[(labels >= 0) & (labels < len(table))] for labels in as_long)]:
        loaded = [np.unique(column) for column in numbers[kept].T]
        pairs = zip(own.T, map(np.unique, whole.T), strict=True)
        columns = [old for column, levels in pairs if (old := _of_the_same_rank(column, levels, loaded)) is not None]
        if columns:
            yield np.column_stack(columns)


def _of_the_same_rank(column: np.ndarray, levels: np.ndarray, loaded: Sequence[np.ndarray]) -> np.ndarray | None:
    """Rescaling keeps the order of a column's distinct values, its `levels`, and how many there are."""
    alike = [old for old in loaded if len(old) == len(levels) >= _LEAST_DISTINCT and np.isfinite(old + levels).all()]
    likeliest = max(alike, key=lambda old: np.corrcoef(old, levels)[0, 1], default=None)
    return None if likeliest is None else likeliest[np.searchsorted(levels, column)]


def _looked_up(seen: np.ndarray, table: Table) -> Iterator[np.ndarray]:
    """The rows with the same values, in as many columns as reached the model unchanged. Twins stay unknown."""
    with np.errstate(over="ignore"):
        ours, theirs = seen.astype("float32"), table.values.astype("float32")  # as networks are often given them
    numbers = sorted(
        (at for at, kind in enumerate(table.kinds) if kind == "number"), key=lambda at: len(np.unique(theirs[:, at]))
    )
    keys, used = np.zeros(len(ours) + len(theirs), "int64"), set()
    for column in sorted(ours.T, key=lambda column: -len(np.unique(column))):
        for at in numbers if len(np.unique(column)) >= _LEAST_DISTINCT else ():
            if at in used or column[0] not in theirs[:, at]:  # which rules out most pairs at once
                continue
            if not np.isin(column[:_MOST_COMPARED], theirs[:, at]).all():
                continue
            longer = pd.factorize(keys * len(keys) + pd.factorize(np.r_[column, theirs[:, at]])[0] + 1)[0]
            if np.isin(longer[: len(ours)], longer[len(ours) :]).all():
                keys = longer
                used.add(at)
                break
    loaded = pd.Series(keys[len(ours) :]).drop_duplicates(keep=False)
    positions = pd.Series(loaded.index, loaded).reindex(keys[: len(ours)], fill_value=UNKNOWN).to_numpy()
    known = positions != UNKNOWN
    # Rows that differ must be different rows of the table, or a column was matched by chance.
    if len(used) > 1 and known.mean() > 0.5 and len(set(positions[known])) == len(set(map(bytes, seen[known]))):
        yield positions
