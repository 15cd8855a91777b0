"""The changes that experiments make to the test rows of an ordinary table.

Each comes in two directions, and the runs on the two are compared. Blanks and zeros stay as they are, and no category
appears or vanishes, so giving categories numbers or columns is never taken for a leak.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..loading.tables import Table

# `strong` leaves the column's range, `mild` stays among the test rows' own values, and `gentle` changes the fifth
# digit. `neutral` draws values from the other rows, as if the test rows had never been seen. `shuffled` deals
# their own values out anew, which keeps each column's statistics.
Strength = Literal["strong", "mild", "gentle", "neutral", "shuffled"]
_MOST_CATEGORIES = 20  # whole numbers with more distinct values are a measurement
_LEAST_ELSEWHERE = 3  # a rarer category is left alone, as the notebook may drop its other rows
_LEAST_WITHOUT_TWINS = 20  # test rows. A change to fewer may move no median or mode
_GENTLE = 1e-4  # of a value: far above rounding, and too little to pass most limits
_RARE_SHARE = 0.05  # of the rows: about the most that people call a rare category
_ID = r"(?i:(^|[\W_])id$)|[a-z]I[dD]$"


@dataclass(frozen=True, eq=False)
class Replacement:
    """New values for loaded tables, by their keys."""

    values: dict[str, np.ndarray]


def changeable_rows(table: Table, test: np.ndarray) -> np.ndarray:
    """Two thirds of the test rows. The rest show whether one test row affects another.

    A row with a twin is left alone, since `drop_duplicates` would then keep the twin, unless too few
    rows would be left.
    """
    has_twin = pd.DataFrame(table.values[:, ~_identifiers(table)]).duplicated(keep=False).to_numpy()
    rows = np.unique(test[~has_twin[test]] if (~has_twin[test]).sum() >= _LEAST_WITHOUT_TWINS else test)
    return rows[np.arange(len(rows)) % 3 > 0]


def changed(
    table: Table,
    test: np.ndarray,
    rows: np.ndarray,
    columns: Iterable[int],
    strength: Strength,
    direction: int = 1,
    between: Sequence[float] = (),
) -> np.ndarray:
    """The table's values, with these columns changed in `rows`, which are some of the `test` rows.

    Categories are changed to one of the two `between`, which by default are the test rows' commonest. If such a column
    has blanks, some other rows change too, alike in both directions, so that the test rows decide its mode.
    """
    values, generator = table.values.copy(), np.random.default_rng(0)
    others, is_identifier = np.setdiff1d(np.arange(len(table)), test), _identifiers(table)
    for at in columns:
        column = values[:, at]
        known, distinct = rows[np.isfinite(column[rows])], np.unique(column[np.isfinite(column)])
        is_category = table.kinds[at] == "text" or (len(distinct) <= _MOST_CATEGORIES and not (distinct % 1).any())
        if not len(known) or len(distinct) < 2 or is_identifier[at]:
            continue
        if is_category:
            known = _spare(column, known, test, others)
        if strength == "neutral":
            donors = column[others if len(others) else test]
            column[known] = generator.choice(donors[np.isfinite(donors)], len(known))
        elif strength == "shuffled":
            column[known] = generator.permutation(column[known])
        elif is_category and strength != "gentle":
            common = between or list(pd.Series(column[test]).value_counts().index[:2])
            _tip_the_balance(column, known, common, others, direction)
        elif table.kinds[at] == "prose" and strength != "gentle":
            column[known] = generator.choice(np.array_split(column[known], 2)[direction > 0], len(known))
        elif table.kinds[at] == "number" and not is_category and len(known := known[column[known] != 0]):
            column[known] = _pushed(column[known], distinct, strength, direction, generator)
    return values


def with_a_rare_category_common(table: Table, test: np.ndarray, rows: np.ndarray, at: int) -> np.ndarray | None:
    """The table's values, with `rows` given a column's rarest category that both sides have. None if none is rare."""
    values, others = table.values.copy(), np.setdiff1d(np.arange(len(table)), test)
    column = values[:, at]
    counts = pd.Series(column).value_counts()
    shared = counts[counts.index.isin(np.intersect1d(column[test], column[others]))]
    if table.kinds[at] != "text" or shared.empty or shared.min() >= _RARE_SHARE * len(table):
        return None
    rarest = shared.idxmin()
    later = rows[np.isfinite(column[rows]) & (rows > np.argmax(column == rarest))]  # as in `_tip_the_balance`
    column[_spare(column, later, test, others)] = rarest
    return values


def _identifiers(table: Table) -> np.ndarray:
    """The columns that name or count the rows. Tables are joined and sorted by them, so they stay as they are."""
    frame = pd.DataFrame(table.values)
    kinds, distinct = np.array(table.kinds), frame.nunique().to_numpy() / len(frame)
    counts = (frame.diff()[1:] > 0).all().to_numpy() | [bool(re.search(_ID, name)) for name in table.names]
    is_number = (kinds == "number") & counts & (frame % 1 == 0).all().to_numpy() & (distinct > 0.9)
    found = is_number | ((kinds == "text") & (distinct == 1))
    return found & ~found.all()


def _spare(column: np.ndarray, rows: np.ndarray, test: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The rows that can lose their category without it vanishing from either side."""
    counts = pd.Series(column[others]).value_counts()
    common = np.isin(column[rows], counts.index[counts >= _LEAST_ELSEWHERE]) | (not len(others))
    firsts = [side[np.unique(column[side], return_index=True)[1]] for side in (np.sort(test), np.arange(len(column)))]
    return rows[common & ~np.isin(rows, np.concatenate(firsts))]


def _tip_the_balance(
    column: np.ndarray, rows: np.ndarray, common: Sequence[float], others: np.ndarray, direction: int
) -> None:
    """Give the rows the first of two common categories, or the second.

    Where there are blanks to fill, the two are first made equally common elsewhere, so that the rows decide the mode.
    """
    if len(common) < 2:
        return
    # Neither may now come first where it did not, or categories that are numbered as they come would change numbers.
    rows = rows[rows > max(np.argmax(column == category) for category in common)]
    if np.isnan(column).any():
        fixed = np.delete(column, rows)
        surplus = (np.count_nonzero(fixed == common[0]) - np.count_nonzero(fixed == common[1])) // 2
        column[others[column[others] == common[0]][::-1][: max(surplus, 0)]] = common[1]
    column[rows] = common[int(direction < 0)]


def _pushed(
    values: np.ndarray, distinct: np.ndarray, strength: Strength, direction: int, generator: np.random.Generator
) -> np.ndarray:
    uneven = generator.uniform(0.5, 1, len(values))
    if strength == "gentle":
        return values * (1 + direction * _GENTLE * uneven)
    if strength == "mild":
        return generator.choice(np.sort(values)[::-direction][: len(values) // 8 + 1], len(values))
    low, high = distinct[0], distinct[-1]
    if direction > 0:
        return high + (high - low) * uneven
    # A measurement that is never negative stays so, for logarithms.
    return distinct[distinct > 0][0] * uneven if low >= 0 else low - (high - low) * uneven
