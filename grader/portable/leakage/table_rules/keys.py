"""The columns that say which rows belong together, such as a patient or a year.

Experiments leave them as they are. With another key a row joins another group or crosses the split, which moves other
rows though nothing leaks.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..intervening.locating import UNKNOWN
from .held_out import HeldOut

_MOST_SHARED = 0.1  # of the test rows, whose key a training row has too, as on the day that a split cuts in two


def key_columns(held_out: HeldOut, named: Collection[str]) -> set[int]:
    """Those that the split follows, and those of the `named` ones that have no blanks."""
    table = held_out.table
    whole = np.flatnonzero(np.isfinite(table.values).all(axis=0) & _has_training_rows(held_out))
    keys = {int(at) for at in whole if table.names[at] in named}
    return keys | {at for at in _candidates(held_out) if _comes_later(held_out, at)} | set(grouping_columns(held_out))


def grouping_columns(held_out: HeldOut) -> list[int]:
    """Those whose values each have several rows, and lie on one side of the split."""

    def groups_rows(at: int) -> bool:
        trained, test = _sides(held_out, at)
        return bool(
            pd.Series(test).duplicated(keep=False).mean() > 1 / 2 and np.isin(test, trained).mean() < _MOST_SHARED
        )

    return list(filter(groups_rows, _candidates(held_out)))


def _candidates(held_out: HeldOut) -> list[int]:
    """A key is a word or a whole number, and is never blank."""
    columns = enumerate(held_out.table.values.T)
    return [at for at, column in columns if _has_training_rows(held_out) and (column % 1 == 0).all()]


def _has_training_rows(held_out: HeldOut) -> bool:
    return len(held_out.models[0].test) < len(held_out.table)


def _comes_later(held_out: HeldOut, at: int) -> bool:
    trained, test = _sides(held_out, at)
    return held_out.table.kinds[at] == "number" and bool(trained.min() < trained.max() <= test.min())


def _sides(held_out: HeldOut, at: int) -> tuple[np.ndarray, np.ndarray]:
    model, column = held_out.models[0], held_out.table.values[:, at]
    trained = (
        np.delete(column, model.test) if model.trained is None else column[model.trained[model.trained != UNKNOWN]]
    )
    return trained, column[model.test]
