"""Comparing arrays of numbers, and saying how they differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .coercion import as_array, numbers_in
from .verdict import Wrong

_SCALE_OF_ZERO = 1e-2  # where every expected value is 0, rounding errors must still be forgiven
_LESS_THAN_ONE = 0.4  # by which a count may be off, as when it was worked out from a share
_ROUNDING = 1e-13  # of the largest value: what a sum of a few hundred terms may be off by


def same_numbers(
    answer: Any,
    want: np.ndarray,
    rtol: float,
    atol: float | None,
    name: str,
    labels: Sequence[Any] | None = None,
    noise: float = 0,
    are_whole: bool = False,
) -> None:
    """Raises `Wrong` unless shape and values agree. `labels` name the places of a vector in the message.

    Without an `atol`, a tiny difference below `noise` is forgiven too. Numbers that `are_whole` may differ only by
    rounding, however large they are.
    """
    got = as_array(answer, want.shape, name=name, finite=False)
    finite = np.isfinite(want)
    if not (finite.all() and np.isfinite(got).all()):
        is_same = (got == want) | (np.isnan(got) & np.isnan(want))
        misplaced = (np.isfinite(got) != finite) | (~finite & ~is_same)
        if misplaced.any():
            reason = f"NaN or infinity in {name} does not match the expected value."
            raise Wrong(reason, "nan", size=float(misplaced.mean()))
        got, want = np.where(finite, got, 0), np.where(finite, want, 0)
    magnitude = np.abs(want)
    scale = magnitude.max(initial=0) or _SCALE_OF_ZERO
    # The default that `close` documents. Beside a huge part, a small one is still judged no more loosely than a zero.
    floor = max(rtol / 100 * scale, min(noise, rtol / 100 * _SCALE_OF_ZERO)) if atol is None else atol
    tolerance = floor + rtol * magnitude
    if are_whole:
        tolerance = np.minimum(tolerance, _LESS_THAN_ONE + _ROUNDING * magnitude)
    with np.errstate(all="ignore"):
        if not (agreeing := np.abs(got - want) <= tolerance).all():
            wrong = _difference(got, want, tolerance, name, labels, digits=15 if are_whole else 8)
            wrong.size = float(np.abs(got - want).sum() / (magnitude.sum() or 1))
            wrong.right_share = np.count_nonzero(agreeing) / want.size
            raise wrong


def _difference(
    got: np.ndarray, want: np.ndarray, tolerance: np.ndarray, name: str, labels: Sequence[Any] | None, digits: int
) -> Wrong:
    """The simplest account of how two arrays differ: by sign, transposition, scale or offset, or else by values."""

    def matches(candidate: np.ndarray) -> bool:
        return bool((np.abs(candidate - want) <= tolerance).all())

    if matches(-got):
        return Wrong(f"The sign of {name} is the opposite of the expected one.", "sign")
    if got.ndim == 2 and got.shape[0] == got.shape[1] and matches(got.T):
        return Wrong(f"Rows and columns are swapped in {name}: it is transposed.", "transposed")
    # Any two numbers differ by some factor, so a pattern needs three different values.
    if ((want != want.min()) & (want != want.max())).any():
        factor = (got * want).sum() / (want * want).sum()
        if factor and matches(got / factor):
            return Wrong(f"Every value in {name} is {factor:.4g} times the expected one.", "scale")
        if matches(got - (offset := (got - want).mean())):
            return Wrong(f"Every value in {name} is off by {offset:+.4g}.", "offset")
    if got.ndim == 0:
        return Wrong(f"The value of {name} is {got:.{digits}g}, but {want:.{digits}g} was expected.", "values")
    excess = np.abs(got - want) - tolerance
    worst = tuple(int(i) for i in np.unravel_index(excess.argmax(), want.shape))
    return Wrong(
        f"{(excess > 0).sum()} of {want.size} values in {name} differ. "
        f"At {list(worst) if labels is None else labels[worst[0]]} it has {got[worst]:.{digits}g}, "
        f"but {want[worst]:.{digits}g} was expected.",
        "values",
    )


def rounding_noise(expected: Any) -> float:
    """What rounding may leave of a zero that was computed beside the other parts of this value."""
    if isinstance(expected, dict | pd.DataFrame):
        return max((rounding_noise(part) for _, part in expected.items()), default=0)
    if isinstance(expected, list) and (numbers := numbers_in(expected)) is not None:
        return rounding_noise(numbers)  # which is much faster than item by item
    if isinstance(expected, tuple | list):
        return max(map(rounding_noise, expected), default=0)
    if not isinstance(expected, float | complex | np.inexact | np.ndarray | pd.Series):
        return 0
    values = np.asarray(expected)
    return float(_ROUNDING * np.abs(values[np.isfinite(values)]).max(initial=0)) if values.dtype.kind in "fc" else 0
