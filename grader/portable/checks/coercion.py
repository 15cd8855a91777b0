"""Reading an answer in any container that holds the right values. Each function raises `Wrong` otherwise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..wire.values import Opaque
from .verdict import Wrong

# A general eigensolver returns complex numbers for a symmetric matrix, with rounding noise for imaginary parts.
_IMAGINARY_NOISE = 1e-9  # as a share of the largest value


def kind_of(value: Any) -> str:
    """The end of a sentence such as "The answer is ...", for a value of the wrong type."""
    if value is None:
        return "None (is a `return` missing?)"
    return f"of type {value.type_name if isinstance(value, Opaque) else type(value).__name__}"


def as_array(
    answer: Any, shape: Sequence[int | None] | None = None, *, name: str = "the answer", finite: bool = True
) -> np.ndarray:
    """The answer as an array of floats: `as_array(answer, (None, 2))` accepts any number of rows with two columns.

    The shape `()` asks for one number, which may come in an array of one element.
    """
    array = numbers_in(answer)
    if array is None:
        raise Wrong(f"Numbers were expected, but {name} is {kind_of(answer)}.", "type")
    if shape is not None:
        array = _in_shape(array, shape, name)
    if finite and not np.isfinite(array).all():
        raise Wrong(f"There is NaN or infinity in {name}.", "nan")
    return array


def _in_shape(array: np.ndarray, shape: Sequence[int | None], name: str) -> np.ndarray:
    if len(shape) == 0 and array.size == 1:
        return array.reshape(())
    if array.shape == (0,) and shape and shape[0] == 0:  # what a loop over no rows gives
        return array.reshape([extent or 0 for extent in shape])
    if array.ndim == len(shape) and all(extent in (None, got) for extent, got in zip(shape, array.shape, strict=True)):
        return array
    wanted = str(tuple(shape)).replace("None", "any") if shape else "a single number"
    if array.ndim == 2 and array.shape[::-1] == tuple(shape):
        raise Wrong(f"The shape of {name} is {array.shape}, not {wanted}: it is transposed.", "transposed")
    raise Wrong(f"The shape of {name} is {array.shape}, not {wanted}.", "shape")


def numbers_in(answer: Any) -> np.ndarray | None:
    """The value as an array of floats, or None if it holds anything but real numbers."""
    try:
        array = np.asarray(answer)
        if array.dtype == object:
            array = np.array(array.tolist())
        if array.dtype == object and all(type(item) in (int, float) for item in array.flat):
            array = array.astype(float)  # integers too large for int64
    except (ValueError, TypeError):
        return None
    if array.dtype.kind == "c" and np.abs(array.imag).max(initial=0) <= _IMAGINARY_NOISE * np.abs(array).max(initial=0):
        array = array.real
    return array.astype(float, copy=False) if array.dtype.kind in "biuf" else None


def as_dates(answer: Any, *, name: str = "the dates") -> pd.DatetimeIndex:
    """A column or index of dates, which may be written as text: `as_dates(answer["date"])`."""
    try:
        values = pd.Index(answer)
        if values.dtype.kind in "MO" and values.nlevels == 1:
            dates = pd.DatetimeIndex(pd.to_datetime(values, format="ISO8601")).as_unit("ns")
            if not dates.hasnans:
                return dates
    except (ValueError, TypeError, OverflowError):
        pass
    raise Wrong(f"A date was expected in every place of {name}.", "type")


def has_parts(answer: Any) -> bool:
    """Whether it can stand for a tuple, as what `np.percentile(x, [25, 75])` returns can."""
    is_a_vector = isinstance(answer, np.ndarray | pd.Series | pd.Index) and answer.ndim == 1
    return is_a_vector or isinstance(answer, tuple | list)


def as_parts(answer: Any, *names: str) -> tuple[Any, ...]:
    """The parts of a tuple, a list or a vector: `w, b = as_parts(answer, "w", "b")`."""
    wanted = f"({', '.join(names)})"
    if not has_parts(answer):
        raise Wrong(f"A tuple {wanted} was expected, but the answer is {kind_of(answer)}.", "type")
    if len(answer) != len(names):
        raise Wrong(f"A tuple {wanted} was expected, but the answer has {len(answer)} parts.", "shape")
    return tuple(answer)


def as_mapping(answer: Any, keys: Sequence[Any] = (), *, name: str = "the answer") -> dict[Any, Any]:
    """A dict or Series that has these keys, and maybe more: `as_mapping(answer, ["precision", "recall"])`."""
    if not isinstance(answer, dict | pd.Series):
        raise Wrong(f"A mapping was expected, but {name} is {kind_of(answer)}.", "type")
    try:
        mapping = dict(answer.items())
    except TypeError:
        raise Wrong(f"The labels of {name} cannot be keys.", "type") from None
    if absent := [key for key in keys if key not in mapping]:
        raise Wrong(f"These keys are missing from {name}: {', '.join(map(str, absent))}.", "shape")
    return mapping


def as_frame(answer: Any, columns: Sequence[str] = (), *, name: str = "the answer") -> pd.DataFrame:
    """A table that has each of these columns once, and maybe more: `as_frame(answer, ["date", "close"])`.

    A named index counts as a column.
    """
    try:
        frame = pd.DataFrame(answer) if isinstance(answer, dict | list) else answer
    except (ValueError, TypeError, AttributeError):
        frame = None
    if not isinstance(frame, pd.DataFrame):
        raise Wrong(f"A DataFrame was expected, but {name} is {kind_of(answer)}.", "type")
    if frame.columns.nlevels > 1:
        raise Wrong(f"The columns of {name} have several levels of labels, but one was expected.", "type")
    labels = [label for label in frame.columns if isinstance(label, str)]
    for column in columns:
        if column not in labels and list(frame.index.names).count(column) == 1:
            frame = frame.reset_index(column)
        elif labels.count(column) != 1:
            raise Wrong(f"Exactly one column named {column} was expected in {name}.", "shape")
    return frame
