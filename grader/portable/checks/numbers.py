"""Comparing arrays of numbers, and saying how they differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .coercion import as_array
from .verdict import Wrong

_SCALE_OF_ZERO = 1e-2  # where every expected value is 0, rounding errors must still be forgiven


def same_numbers(
    answer: Any, want: np.ndarray, rtol: float, atol: float | None, name: str, labels: Sequence[Any] | None = None
) -> None:
    """Raises `Wrong` unless shape and values agree. `labels` name the places of a vector in the message."""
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
    floor = rtol / 100 * scale if atol is None else atol  # the default that `close` documents
    tolerance = floor + rtol * magnitude
    with np.errstate(all="ignore"):
        if not (agreeing := np.abs(got - want) <= tolerance).all():
            wrong = _difference(got, want, tolerance, name, labels)
            wrong.size = float(np.abs(got - want).sum() / (magnitude.sum() or 1))
            wrong.right_share = np.count_nonzero(agreeing) / want.size
            raise wrong


def _difference(
    got: np.ndarray, want: np.ndarray, tolerance: np.ndarray, name: str, labels: Sequence[Any] | None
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
        return Wrong(f"The value of {name} is {got:.8g}, but {want:.8g} was expected.", "values")
    excess = np.abs(got - want) - tolerance
    worst = tuple(int(i) for i in np.unravel_index(excess.argmax(), want.shape))
    return Wrong(
        f"{(excess > 0).sum()} of {want.size} values in {name} differ. "
        f"At {list(worst) if labels is None else labels[worst[0]]} it has {got[worst]:.8g}, "
        f"but {want[worst]:.8g} was expected.",
        "values",
    )
