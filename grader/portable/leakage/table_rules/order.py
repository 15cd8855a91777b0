"""A table that does not look like a time series, but that the notebook uses as one.

Lags, windows and forward fills make one test row follow another, as a statistic does. But they reach only so far.
"""

from dataclasses import replace

import numpy as np

from ..intervening.locating import UNKNOWN
from ..intervening.tables import Replacement
from ..loading.tables import Table
from ..watching.records import Undecidable
from .held_out import Contrast, HeldOut, Placed


def as_a_series(held_out: HeldOut, contrast: Contrast) -> Table | None:
    """The table with the order in which it is used, if the first test rows follow those near them but not the last."""
    for model in held_out.models:
        moved = _moved_others(model, contrast)
        if moved.any() and not contrast.moved(model.split.train).any():
            by_the_last = _moved_others(model, _of_the_last_quarter(held_out, model, contrast))
            is_local = by_the_last.any() and not by_the_last[moved.argmax()]
            return _in_order(held_out.table, model) if is_local else None
    return None


def _moved_others(model: Placed, contrast: Contrast) -> np.ndarray:
    """Which judged rows were not changed, and yet have other features."""
    untouched = np.isin(model.judged, np.setdiff1d(model.test, contrast.rows))
    return contrast.moved(model.split.judged).any(axis=1) & untouched


def _of_the_last_quarter(held_out: HeldOut, model: Placed, contrast: Contrast) -> Contrast:
    rows = np.intersect1d(contrast.rows, model.judged[3 * len(model.judged) // 4 :])
    changes = []
    for change in contrast.changes:
        values = held_out.table.values.copy()
        values[rows] = change.values[model.key][rows]
        changes.append(Replacement({model.key: values}))
    first, second = (held_out.runs.run(change).records for change in changes)
    return Contrast(first, second, rows, changes)


def _in_order(table: Table, model: Placed) -> Table:
    """Its dates are kept only if the split follows them."""
    if model.trained is not None:
        trained = model.trained[model.trained != UNKNOWN]
        if table.times is not None and table.times[trained].max() <= table.times[model.test].min():
            return table
        if trained.max() < model.test.min():
            return replace(table, times=None)
    raise Undecidable("its test rows are made from their neighbours, and their order in time cannot be told")
