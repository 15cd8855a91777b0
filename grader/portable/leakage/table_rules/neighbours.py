"""Test rows that follow each other, while the training rows stay still.

A statistic of the test rows does that, and is a leak. But so do lags, windows and forward fills, which reach only so
far, and features of a subject's own rows, where each subject lies on one side of the split.
"""

from dataclasses import replace

import numpy as np

from ..intervening.locating import UNKNOWN
from ..intervening.tables import Replacement
from ..loading.tables import Table
from ..watching.records import Doubt
from .held_out import Contrast, HeldOut, LocatedModel
from .keys import grouping_columns


def moved_within_the_test(held_out: HeldOut, contrast: Contrast) -> LocatedModel | None:
    """A model whose unchanged test rows moved, though its training rows did not."""
    unmoved = (model for model in held_out.models if not contrast.moved(model.split.train).any())
    return next((model for model in unmoved if model.moved_beside(contrast).any()), None)


def stays_within_groups(held_out: HeldOut, model: LocatedModel, contrast: Contrast) -> bool:
    """Whether changing half of the test's groups moves their own rows, and none of the others'."""
    for at in grouping_columns(held_out):
        groups = held_out.table.values[model.judged, at]
        is_chosen = np.isin(groups, np.unique(groups)[::2])
        moved = model.moved_beside(_only_in(held_out, contrast, model.judged[is_chosen]))
        if not is_chosen.all() and moved[is_chosen].any() and not moved[~is_chosen].any():
            return True
    return False


def follows_its_neighbours(held_out: HeldOut, model: LocatedModel, contrast: Contrast) -> bool:
    """Whether the first row that moved follows the quarter of the test rows nearest to it, and not the farthest."""
    first = model.moved_beside(contrast).argmax()
    by_distance = model.judged[np.argsort(np.abs(np.arange(len(model.judged)) - first), kind="stable")]
    near, *_, far = np.array_split(by_distance, 4)

    def follows(rows: np.ndarray) -> bool:
        return bool(model.moved_beside(_only_in(held_out, contrast, rows))[first])

    return not follows(far) and follows(near)


def as_a_series(table: Table, model: LocatedModel) -> Table:
    """The table with the order in which the notebook uses it. Its dates are kept only if the split follows them."""
    if model.trained is not None:
        trained = model.trained[model.trained != UNKNOWN]
        if table.times is not None and table.times[trained].max() <= table.times[model.test].min():
            return table
        if trained.max() < model.test.min():
            return replace(table, times=None)
    raise Doubt("its test rows are made from their neighbours, and their order in time cannot be told")


def _only_in(held_out: HeldOut, contrast: Contrast, rows: np.ndarray) -> Contrast:
    """The same changes, in no other rows than these."""
    key, rows = held_out.models[0].table_key, np.intersect1d(contrast.rows, rows)
    changes = []
    for change in contrast.changes:
        values = held_out.table.values.copy()
        values[rows] = change.values[key][rows]
        changes.append(Replacement({key: values}))
    first, second = (held_out.runs.run(change).records for change in changes)
    return Contrast(first, second, rows, changes)
