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
    """Those that the split follows, and those of the `named` ones that can be keys."""
    candidates = _candidates(held_out)
    keys = {at for at in candidates if held_out.table.names[at] in named or _comes_later(held_out, at)}
    return keys | set(grouping_columns(held_out))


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
    table = held_out.table
    has_training_rows = len(held_out.models[0].test) < len(table)
    return [at for at, column in enumerate(table.values.T) if has_training_rows and (column % 1 == 0).all()]


def _comes_later(held_out: HeldOut, at: int) -> bool:
    trained, test = _sides(held_out, at)
    return held_out.table.kinds[at] == "number" and bool(trained.min() < trained.max() <= test.min())


def _sides(held_out: HeldOut, at: int) -> tuple[np.ndarray, np.ndarray]:
    model, column = held_out.models[0], held_out.table.values[:, at]
    trained = (
        np.delete(column, model.test) if model.trained is None else column[model.trained[model.trained != UNKNOWN]]
    )
    return trained, column[model.test]
