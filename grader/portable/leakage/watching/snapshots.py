"""Plain copies of what a notebook gives to its models. This runs in the student's process."""

import contextlib
import numbers
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

_WIDEST = 64  # columns that are kept whole
_AT_EACH_END = 8  # of the columns of a wider row


def never_disturbing() -> contextlib.suppress:
    """What cannot be recorded goes unrecorded: watching must not change what the notebook does."""
    return contextlib.suppress(Exception)


def matrix(data: Any) -> np.ndarray:
    """Rows of floats, of bounded width. Text becomes a hash.

    A window of days keeps its first, middle and last two days. A row that is still too wide keeps its ends, with the
    whole last day of a window if that fits, and a weighted sum of the rest.
    """
    data = data.toarray() if hasattr(type(data), "toarray") else data
    try:
        values = np.array(data, dtype=float)
    except (TypeError, ValueError):
        columns = [column for _, column in pd.DataFrame(data).items()]
        values = np.column_stack([c if c.dtype.kind in "biuf" else _hashed(c) for c in columns]).astype(float)
    if values.ndim > 2 and values.shape[1] > 4:
        values = values[:, [0, values.shape[1] // 2, -2, -1]]
    day_width = values.shape[2] if values.ndim == 3 else 0
    at_the_end = day_width if _AT_EACH_END < day_width < _WIDEST - _AT_EACH_END else _AT_EACH_END
    values = values.reshape(len(values), -1)
    if values.shape[1] > _WIDEST:
        first, rest, last = np.split(values, [_AT_EACH_END, -at_the_end], axis=1)
        values = np.column_stack([first, np.nan_to_num(rest) @ np.linspace(1, 2, rest.shape[1]), last])
    return np.ascontiguousarray(values)


def breadth(data: Any) -> dict[str, int]:
    """How many columns a wide table has, and how many of them hold only zeros. Its `matrix` shows neither."""
    shape: tuple[int, ...] = getattr(data, "shape", ())
    if len(shape) != 2 or shape[1] <= _WIDEST:
        return {}
    return {"width": int(shape[1]), "empty_columns": int((np.asarray((data != 0).sum(axis=0)) == 0).sum())}


def column_names(data: Any) -> list[str]:
    """Of a wide table, the first names and one that stands for all the others."""
    names = [str(column) for column in getattr(data, "columns", ())]
    if len(names) <= _WIDEST:
        return names
    return [*names[: _WIDEST - 1], f"others {zlib.crc32(ascii(names).encode())}"]


def _hashed(column: pd.Series) -> np.ndarray:
    return pd.util.hash_array(column.astype(str).to_numpy(dtype=object)) % 1_000_003


def atom(value: Any) -> str | None:
    """One spelling for a setting, whether it is a parameter or a variable."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return repr(float(value))
    return repr(value)[:80] if value is None or isinstance(value, str | bool) else None


def parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def settings(estimator: Any) -> dict[str, str]:
    atoms = {name: setting(value) for name, value in parameters(estimator).items()}
    return {name: value for name, value in atoms.items() if value is not None}


def setting(value: Any) -> str | None:
    """A parameter's value in words, if it is a plain one, a short list or a model."""
    if hasattr(value, "fit"):
        return type(value).__name__
    items = list(value.values()) if isinstance(value, dict) else value
    if isinstance(items, list | tuple | np.ndarray | pd.Series) and 0 < len(items) <= _WIDEST:
        atoms = [atom(item) for item in items]  # as priors and class weights are
        return " ".join(filter(None, atoms)) or None
    return atom(value)


def parts(estimator: Any) -> list[Any]:
    """An estimator and all those inside it."""
    return [estimator, *(value for value in parameters(estimator).values() if hasattr(value, "get_params"))]


def variables(namespace: Mapping[str, Any], fit_of: Callable[[Any], str]) -> dict[str, list[str]]:
    """The models and settings that each small top-level variable holds."""

    def atoms(value: Any, depth: int) -> Iterator[str | None]:
        if isinstance(value, pd.DataFrame) and len(value) == 1:
            value = value.iloc[0]
        if fit := fit_of(value):
            yield fit
        elif not isinstance(value, dict | tuple | list | pd.Series):
            yield atom(value)
        elif depth < 2 and len(value) <= 20:
            yield setting(value) if isinstance(value, tuple) else None  # as an ARIMA's order is
            items = value.values() if isinstance(value, dict) else value
            yield from (found for item in items for found in atoms(item, depth + 1))

    named = ((name, value) for name, value in list(namespace.items()) if name[:1] != "_" and name not in ("In", "Out"))
    return {name: held for name, value in named if (held := list(filter(None, atoms(value, 0))))}
