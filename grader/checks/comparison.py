"""Comparing an answer with an expected value, and saying how it differs."""

from typing import Any

import numpy as np

from .coercion import as_array, as_mapping, as_parts
from .verdict import Wrong


def close(
    answer: Any,
    expected: Any,
    args: Any = (),
    *,
    rtol: float = 1e-5,
    atol: float | None = None,
    name: str = "the answer",
) -> bool:
    """Same shape, and values within `atol + rtol * |expected|`. Tuples and dicts are compared part by part.

    `atol` defaults to `rtol / 100` of the largest expected value, so that the answer's units do not matter.
    """
    if isinstance(expected, tuple):
        names = [f"part {number}" for number in range(1, len(expected) + 1)]
        parts = zip(names, as_parts(answer, *names), expected, strict=True)
        return all(close(got, want, rtol=rtol, atol=atol, name=part) for part, got, want in parts)
    if isinstance(expected, dict):
        mapping = as_mapping(answer, list(expected), name=name)
        return all(close(mapping[key], expected[key], rtol=rtol, atol=atol, name=key) for key in expected)

    want = np.asarray(expected, dtype=float)
    got = as_array(answer, want.shape, name=name, finite=False)
    finite = np.isfinite(want)
    if not (finite.all() and np.isfinite(got).all()):
        if not (np.isfinite(got) == finite).all() or not np.array_equal(got[~finite], want[~finite], True):
            raise Wrong(f"NaN or infinity in {name} does not match the expected value.", "nan")
        got, want = np.where(finite, got, 0), np.where(finite, want, 0)
    size = np.abs(want)
    floor = atol if atol is not None else rtol / 100 * (size.max(initial=0) or 1e-2)
    tolerance = floor + rtol * size
    with np.errstate(all="ignore"):
        if (np.abs(got - want) <= tolerance).all():
            return True
        raise _difference(got, want, tolerance, name)


def exactly(answer: Any, expected: Any, args: Any = (), *, name: str = "the answer") -> bool:
    """For counts, labels, truth values and text."""
    if not isinstance(expected, str):
        return close(answer, expected, rtol=0, atol=0, name=name)
    if isinstance(answer, str) and answer == expected:
        return True
    raise Wrong(f"The text {expected!r} was expected as {name}.", "values")


def _difference(got: np.ndarray, want: np.ndarray, tolerance: np.ndarray, name: str) -> Wrong:
    def matches(candidate: np.ndarray) -> bool:
        return bool((np.abs(candidate - want) <= tolerance).all())

    if matches(-got):
        return Wrong(f"The sign of {name} is the opposite of the expected one.", "sign")
    if got.ndim == 2 and got.shape[0] == got.shape[1] and matches(got.T):
        return Wrong(f"Rows and columns are swapped in {name}: it is transposed.", "transposed")
    # Any two numbers differ by some factor, so a pattern needs three different values.
    if len(np.unique(want)) > 2:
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
        f"At {list(worst)} it has {got[worst]:.8g}, but {want[worst]:.8g} was expected.",
        "values",
    )
