"""Columns of numbers that a notebook treats as categories, by numbering their values or giving each a column.

A new value would renumber the training rows, or add a column, and that is no leak. So they are changed as words are.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..loading.tables import Table
from ..watching.categories import MOST_VALUES
from ..watching.splits import NEARLY_ALL
from .locating import UNKNOWN

_LEAST_MARKED = 3  # rows in the columns of single values. Fewer may share a value by chance
_FILLED_IN = 1  # value that an encoder's column may have in the place of the table's blanks
_MOST_DISTINCT_CODES = 0.25  # of the rows, for categories that a notebook makes itself


def coded_columns(table: Table, seen: np.ndarray, positions: np.ndarray) -> set[int]:
    """The columns that a model's rows show to be coded, as by hand.

    `seen` has the model's features and labels, for the rows at these `positions` in the table.
    """
    seen, loaded = seen[positions != UNKNOWN], table.values[positions[positions != UNKNOWN]]
    whole = [column for column in seen.T if (column % 1 == 0).all() and np.ptp(column)]
    flags = [column == 1 for column in whole if np.isin(column, (0, 1)).all()]

    def is_coded(at: int) -> bool:
        values, count = loaded[:, at], len(np.unique(table.values[:, at]))
        marked = sum(int(flag.sum()) for flag in flags if flag.sum() > 1 and _marks_one_value(flag, values))
        return marked >= _LEAST_MARKED or any(_numbers_the_values(column, values, count) for column in whole)

    return {at for at, kind in enumerate(table.kinds) if kind == "number" and is_coded(at)}


def encoded_columns(table: Table, categories: Sequence[np.ndarray]) -> set[int]:
    """The columns that have just the values of one that an encoder was given. `categories` has those values."""

    def is_encoded(column: np.ndarray) -> bool:
        own = np.unique(column[np.isfinite(column)])
        enough = min(NEARLY_ALL * len(own), MOST_VALUES - _FILLED_IN)
        most_new = _FILLED_IN if np.isnan(column).any() else 0
        shared = (np.isin(levels, own) for levels in categories)
        return any(is_own.sum() >= enough and (~is_own).sum() <= most_new for is_own in shared)

    return {at for at, kind in enumerate(table.kinds) if kind == "number" and is_encoded(table.values[:, at])}


def is_renumbered(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether the same categories have swapped their numbers, or have moved up to make room for new ones.

    A new category arises where the notebook makes them from a measurement, as it may make decades from years.
    """
    if (np.r_[old, new] % 1).any() or not np.array_equal(pd.factorize(old)[0], pd.factorize(new)[0]):
        return False
    lower, higher = sorted((np.unique(old), np.unique(new)), key=np.max)
    if np.array_equal(lower, higher):
        return True
    count_from_zero = len(lower) > 1 and lower[0] >= 0 and lower[-1] < 2 * len(lower)
    is_shifted = len(lower) > 2 and np.ptp(higher - lower) == 0
    # A rank keeps its order too, but has a number for nearly every row.
    repeat = len(lower) <= _MOST_DISTINCT_CODES * len(old) and higher[-1] <= len(lower) ** 2
    keeps_order = np.array_equal(np.argsort(old, kind="stable"), np.argsort(new, kind="stable"))
    return bool(count_from_zero and (is_shifted or (repeat and keeps_order)))


def _marks_one_value(flag: np.ndarray, values: np.ndarray) -> bool:
    """A flag for zero, or for more than zero, is an ordinary feature of an amount."""
    value = values[flag.argmax()]
    return bool(value) and np.array_equal(flag, values == value)


def _numbers_the_values(column: np.ndarray, values: np.ndarray, count: int) -> bool:
    """Whether it has one number for each value, from 0 to at most their `count`, and is not the values themselves."""
    if column.min() < -1 or column.max() > count or np.array_equal(column, values):
        return False
    known = np.isfinite(values)  # a blank and a "?" may each have a number of their own
    return np.array_equal(pd.factorize(column[known])[0], pd.factorize(values[known])[0]) and bool(known.any())
