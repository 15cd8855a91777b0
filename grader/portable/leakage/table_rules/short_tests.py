"""Finding a test that is very short, or is scored by hand. If it were missed, its validation would be accused."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..loading.tables import Table
from ..watching.schemes import Scheme
from .held_out import LocatedModel, locate_models

_SHARED_VALUES = 0.75  # of a row's. The rest may be codes for its categories


def located_apart(
    short: Sequence[Scheme],
    others: Sequence[LocatedModel],
    tables: Mapping[str, Table],
    row_guesses: Sequence[np.ndarray],
) -> list[LocatedModel]:
    """Those whose rows are found in a table, and are new. A demonstration shows rows that have been used before."""

    def is_new(model: LocatedModel) -> bool:
        used = (other for other in others if other.table_key == model.table_key and not other.scheme.tuning)
        return not len(model.shared) and not any(np.isin(model.test, other.test).any() for other in used)

    return [model for model in locate_models(short, tables, row_guesses) if model.trained is not None and is_new(model)]


def predicts_spare_rows(short: Sequence[Scheme], tests: Sequence[LocatedModel], tables: Mapping[str, Table]) -> bool:
    """Whether a prediction, of too few rows to be located, has the values of rows that these tests left aside."""
    for key in {model.table_key for model in tests if model.trained is not None}:
        used = [rows for own in tests if own.table_key == key for rows in (own.test, own.trained) if rows is not None]
        spare = np.delete(tables[key].values, np.concatenate(used).clip(0), axis=0)
        for scheme in (scheme for scheme in short if scheme.rows_judged > 1):  # one may be copied out as an example
            rows = [row for split in scheme.splits for row in split.judged.event.raw[split.judged.index]]
            if all(_is_among(row, spare) for row in rows):
                return True
    return False


def _is_among(row: np.ndarray, rows: np.ndarray) -> bool:
    values = np.setdiff1d(row, [0, 1])  # flags and dummies are in nearly every row
    found = sum((rows == value).any(axis=1) for value in values)
    return bool(len(values) and np.any(found >= _SHARED_VALUES * len(values)))
