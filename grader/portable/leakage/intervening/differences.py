"""Which values differ between two runs."""

import numpy as np

_TOLERANCE = 1e-9  # of a column's size: rounding stays far below it
_SCALED_TOLERANCE = 1e-7  # the same, after a shift and stretch have been undone
_SINGLE_PRECISION_TOLERANCE = 2e-5  # the same, for the 32-bit numbers that neural networks use
_LEAST_AGREEING = 5  # rows that must fit one shift and stretch, since any two do
_LEAST_SPREAD = 100  # tolerances. Rows that all fall to one value, as a saturated score does, are not scaled
_PAIRS_TRIED = 40  # neighbouring rows from which a shift and stretch is worked out
_NEARLY_ALL = 0.95  # scaling moves all of a column but its fixed points, of which even a short one may have one
_LEAST_OWN_VALUES = 0.4  # of a column of measurements. Classes and counts have fewer that no other row has
_LEAST_AT_A_LIMIT = 5  # rows with one value, which chance seldom gives where most rows have their own


def differing(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Cell by cell, for arrays of one shape."""
    with np.errstate(invalid="ignore"):
        size = np.abs(np.where(np.isfinite(before), before, 0)).mean(axis=0) if len(before) else 0
        same = (np.abs(before - after) <= _TOLERANCE * size) | (before == after)
    return ~(same | (np.isnan(before) & np.isnan(after)))


def differing_beyond_scale(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Cell by cell, leaving aside a shift and stretch of a whole column, as scaling by hand gives."""
    return differing(before, unscaled(before, after))


def differing_beyond_limits(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The same, also leaving aside values that only move with a limit at which they are clipped."""
    moved, clipped = differing_beyond_scale(before, after), _at_a_limit(before)
    if np.isin(before[clipped], after).all():
        return moved  # any limit is a fixed one
    return moved & ~clipped & ~_at_a_limit(after)


def _at_a_limit(values: np.ndarray) -> np.ndarray:
    """The cells that share their value with many others, in columns where that is the exception."""
    sharing = np.column_stack([_rows_with_the_same(column) for column in values.T])
    return (sharing >= _LEAST_AT_A_LIMIT) & ((sharing == 1).mean(axis=0) > _LEAST_OWN_VALUES)


def _rows_with_the_same(column: np.ndarray) -> np.ndarray:
    _, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    return counts[which]


def unscaled(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """`after`, with each column's shift and stretch undone where enough of its rows agree on one."""
    count, restored = len(before), after.copy()
    if count < 2 * _LEAST_AGREEING:
        return restored
    starts = np.unique(np.r_[0:4, np.linspace(0, count - 2, _PAIRS_TRIED).astype(int)])
    far = np.geomspace(2, count - 1, 10).astype(int)  # neighbours are too alike to give a precise stretch
    first, second = np.r_[starts, 0 * far], np.r_[starts + 1, far]
    moved = differing(before, after)
    for column in np.flatnonzero(moved.sum(axis=0) > min(_NEARLY_ALL * count, count - 2)):
        old, new = before[:, column], after[:, column]
        with np.errstate(all="ignore"):
            is_single = np.array_equal(new, new.astype("float32"), equal_nan=True)
            size = np.abs(np.nan_to_num(new))
            tolerance = _SINGLE_PRECISION_TOLERANCE * size.mean() if is_single else _SCALED_TOLERANCE * np.median(size)
            stretch = (new[second] - new[first]) / (old[second] - old[first])
            spread = np.ptp(old[np.isfinite(old)]) if np.isfinite(old).any() else 0
            fitted = new[first] + (old[:, None] - old[first]) * stretch
            agreeing = (np.abs(fitted - new[:, None]) <= tolerance) & (stretch * spread > _LEAST_SPREAD * tolerance)
        best = agreeing.sum(axis=0).argmax()
        rows = agreeing[:, best]
        # Few distinct values prove nothing, unless the column has no more.
        if len(np.unique(old[rows])) >= min(_LEAST_AGREEING, len(np.unique(old))) and rows.sum() >= _LEAST_AGREEING:
            undone = old + (new - fitted[:, best]) / stretch[best]
            restored[:, column] = np.where(rows | ~moved[:, column], old, undone)
    return restored


def leading_unmoved(moved: np.ndarray) -> int:
    """How many rows come before the first that moved."""
    return int(moved.argmax()) if moved.any() else len(moved)


def is_tail(moved: np.ndarray) -> bool:
    """Whether the rows that moved are exactly the last ones, and not all."""
    return bool(moved.any() and not moved[0] and moved[moved.argmax() :].all())
