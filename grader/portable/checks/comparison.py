"""Comparing an answer with an expected value of any plain kind: numbers, text, dates, tables and containers."""

import contextlib
import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .coercion import as_array, as_frame, as_mapping, as_parts, kind_of, numbers_in
from .labels import is_row_numbers, is_unlabelled, positions
from .numbers import rounding_noise, same_numbers
from .parts import Parts
from .verdict import Wrong

_SEQUENCES = (list, tuple, np.ndarray, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
_IN_PARTS = (tuple, list, dict, pd.DataFrame)
_USUAL_RTOL = 1e-5
_LARGEST_EXACT_FLOAT = 2**53


def close(
    answer: Any,
    expected: Any,
    args: Any = (),
    *,
    rtol: float = _USUAL_RTOL,
    atol: float | None = None,
    name: str = "the answer",
    ordered: bool = False,
) -> bool:
    """True if the answer has the expected shape and values; otherwise it raises `Wrong`.

        check=partial(close, rtol=1e-3)

    Numbers may differ by `atol + rtol * |expected|`, and text and dates must be equal. `atol` defaults to
    `rtol / 100` of the largest expected value, so that the answer's units do not matter. With the default tolerances,
    an expected integer allows only for rounding. Tuples, dicts and the columns of a table are compared part
    by part. Labelled rows and columns are paired by their labels, in any order; with `ordered`, the rows must also
    come in the expected order.
    """
    noise = rounding_noise(expected) if rtol and isinstance(expected, _IN_PARTS) else 0
    _Comparison(rtol, atol, ordered, noise).compare(answer, expected, name)
    return True


def exactly(answer: Any, expected: Any, args: Any = (), *, name: str = "the answer", ordered: bool = False) -> bool:
    """Like `close` with no tolerance, for counts, classes and truth values: `check=exactly`."""
    return close(answer, expected, rtol=0, atol=0, name=name, ordered=ordered)


@dataclass
class _Comparison:
    rtol: float
    atol: float | None
    ordered: bool
    noise: float

    @property
    def _is_usual(self) -> bool:
        """Whether the author has chosen no tolerance."""
        return (self.rtol, self.atol) == (_USUAL_RTOL, None)

    def compare(self, answer: Any, expected: Any, name: str, labels: Sequence[Any] | None = None) -> None:
        """Raises `Wrong` unless the two agree. Its message calls the answer `name`, and the rows by their `labels`."""
        if isinstance(expected, tuple):
            names = [f"part {number}" for number in range(1, len(expected) + 1)]
            self._by_parts(list(zip(names, as_parts(answer, *names), expected, strict=True)))
        elif isinstance(expected, dict):
            mapping = as_mapping(answer, list(expected), name=name)
            if extra := [key for key in mapping if key not in expected]:
                raise Wrong(f"The key {extra[0]!r:.40} does not belong in {name}.", "shape")
            self._by_parts([(str(key), mapping[key], expected[key]) for key in expected])
        elif isinstance(expected, pd.DataFrame | pd.Series):
            self._labelled(answer, expected, name)
        elif _are_huge_integers(answer, expected) and (self._is_usual or not self.rtol):
            self._single(answer, expected, name)  # as floats, two different integers of this size could be equal
        elif isinstance(expected, list) and any(isinstance(item, pd.DataFrame | pd.Series) for item in expected):
            self._item_by_item(answer, expected, name, labels)  # as one array, they would lose their labels
        elif (numbers := numbers_in(expected)) is not None:
            are_whole = self._is_usual and np.asarray(expected).dtype.kind in "iu"
            same_numbers(answer, numbers, self.rtol, self.atol, name, labels, self.noise, are_whole)
        elif isinstance(expected, np.ndarray) and expected.dtype.kind == "c":
            self.compare(_as_pairs(answer, expected.shape, name), _as_pairs(expected, expected.shape, name), name)
        elif isinstance(expected, np.ndarray) and expected.ndim == 0:
            self.compare(answer, _items(expected.ravel())[0], name)
        elif isinstance(expected, _SEQUENCES):
            self._item_by_item(answer, _items(expected), name, labels)
        else:
            self._single(answer, expected, name)

    def _by_parts(self, named: list[tuple[str, Any, Any]], labels: Sequence[Any] | None = None) -> None:
        parts = Parts()
        for name, got, wanted in named:
            with parts.judging(name):
                self.compare(got, wanted, name, labels)
        parts.verdict()

    def _labelled(self, answer: Any, expected: Any, name: str) -> None:
        """Pair the rows of two tables by their labels, or by their order where the labels are only row numbers."""
        if _is_from_value_counts(expected) and is_row_numbers(expected.index):
            expected = expected.rename_axis("class")  # these whole numbers are what was counted
        answer = _as_table(answer, expected, name)
        if type(answer) is not type(expected):  # it has no labels, so only the order can count
            return self.compare(answer, expected.to_numpy(), name)
        row_numbers = is_row_numbers(expected.index)
        if is_unlabelled(answer.index) and not row_numbers and expected.index.dtype.kind not in "iu":
            return self._in_order(answer, expected, name)
        try:
            rows = positions(answer.index, expected.index, f"the rows of {name}")
        except Wrong:
            if row_numbers or is_unlabelled(answer.index):
                return self._in_order(answer, expected, name)
            raise
        if rows != sorted(rows):
            if is_unlabelled(expected.index) or (row_numbers and is_unlabelled(answer.index)):
                with contextlib.suppress(Wrong):  # one side has numbered its rows afresh after sorting them
                    return self._in_order(answer, expected, name)
            if self.ordered or (row_numbers and _was_sorted(expected)):
                raise Wrong(f"The rows of {name} are not in the expected order.", "labels")
        return self._in_order(answer.iloc[rows], expected, name)

    def _in_order(self, answer: Any, expected: Any, name: str) -> None:
        """Compare two tables row by row. Their columns are still paired by their labels, if both have labels."""
        labels = None if is_row_numbers(expected.index) else expected.index
        if isinstance(expected, pd.Series):
            return self.compare(answer.to_numpy(), expected.to_numpy(), name, labels)
        if is_unlabelled(expected.columns) or is_unlabelled(answer.columns):
            return self.compare(answer.to_numpy(), expected.to_numpy(), name)
        columns = positions(answer.columns, expected.columns, f"the columns of {name}")
        if len(answer) != len(expected):
            raise Wrong(f"There are {len(answer)} rows in {name}, but {len(expected)} were expected.", "shape")
        named = []
        for position, (label, wanted) in zip(columns, expected.items(), strict=True):
            named.append((f"the column {label}", answer.iloc[:, position].to_numpy(), wanted.to_numpy()))
        return self._by_parts(named, labels)

    def _item_by_item(self, answer: Any, wanted: list[Any], name: str, labels: Sequence[Any] | None) -> None:
        answer = answer.to_numpy() if isinstance(answer, pd.DataFrame) else answer
        if not isinstance(answer, _SEQUENCES) or getattr(answer, "ndim", 1) == 0:
            raise Wrong(f"A sequence was expected, but {name} is {kind_of(answer)}.", "type")
        if len(answer) != len(wanted):
            raise Wrong(f"There are {len(answer)} items in {name}, but {len(wanted)} were expected.", "shape")
        differences = []
        for place, (got, item) in enumerate(zip(_items(answer), wanted, strict=True)):
            try:
                if not (_is_blank(got) and _is_blank(item)):
                    self.compare(got, item, f"{name} at {[place] if labels is None else labels[place]}")
            except Wrong as wrong:
                differences.append(wrong)
        if differences:
            raise Wrong(differences[0].reason, differences[0].difference, size=len(differences) / len(wanted))

    def _single(self, answer: Any, expected: Any, name: str) -> None:
        answer = _as_set(answer, len(expected)) if isinstance(expected, set | frozenset) else only_item(answer)
        if isinstance(expected, datetime.date) and isinstance(answer, str | datetime.date):
            with contextlib.suppress(ValueError, OverflowError):
                answer, expected = pd.Timestamp(answer), pd.Timestamp(expected)
        if isinstance(expected, complex) and isinstance(answer, complex | float | int):
            return self.compare([answer.real, answer.imag], [expected.real, expected.imag], name)
        if isinstance(answer, (*_SEQUENCES, pd.DataFrame)) or (answer is None and expected is not None):
            raise Wrong(f"{expected!r:.80} was expected, but {name} is {kind_of(answer)}.", "type")
        if not (_is_blank(answer) and _is_blank(expected)) and (answer == expected) is not True:
            raise Wrong(f"The value of {name} is {answer!r:.80}, but {expected!r:.80} was expected.", "values", size=1)
        return None


def _are_huge_integers(answer: Any, expected: Any) -> bool:
    return type(answer) is type(expected) is int and abs(expected) > _LARGEST_EXACT_FLOAT


def _as_table(answer: Any, expected: Any, name: str) -> Any:
    """The answer as a Series or DataFrame like `expected`, if it carries labels in some other form."""
    if isinstance(expected, pd.Series):
        if isinstance(answer, dict):
            return pd.Series(list(answer.values()), pd.Index(list(answer), tupleize_cols=False), dtype=object)
        if isinstance(answer, pd.DataFrame):  # as `groupby(as_index=False)` and `[["column"]]` give
            labels = [label for label in expected.index.names if label is not None and label in answer.columns]
            column = (answer.set_index(labels) if labels else answer).squeeze(axis="columns")
            return column if isinstance(column, pd.Series) and not is_unlabelled(column.index) else answer
        return answer
    if isinstance(answer, dict) or (isinstance(answer, list) and answer and isinstance(answer[0], dict)):
        answer = as_frame(answer, name=name)
    if isinstance(answer, pd.DataFrame) and not answer.columns.equals(expected.columns):
        if answer.index.equals(expected.columns) and answer.columns.equals(expected.index):
            raise Wrong(f"Rows and columns are swapped in {name}: it is transposed.", "transposed")
        with contextlib.suppress(KeyError, ValueError, TypeError):  # the same labels, as an index or as columns
            if None not in expected.index.names:
                return answer.set_index(expected.index.names)
            if all(label in expected.columns for label in answer.index.names):
                return answer.reset_index()
    return answer


def only_item(answer: Any) -> Any:
    """The item of an array or a Series that holds just one, as `mode()` returns. Any other answer stays as it is."""
    holds_one = isinstance(answer, np.ndarray | pd.Series) and answer.size == 1
    return _items(np.ravel(answer))[0] if holds_one else answer


def _as_set(answer: Any, size: int) -> Any:
    """A sequence of so many items, such as a dict's keys or what `unique()` returns, stands for their set."""
    with contextlib.suppress(TypeError):
        if isinstance(answer, _SEQUENCES) and len(answer) == size:
            return set(_items(answer))
    return answer


def _as_pairs(values: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """Complex numbers as their real and imaginary parts, in one array, so that they share one scale."""
    try:
        numbers = np.asarray(values, complex)
    except (TypeError, ValueError):
        raise Wrong(f"Numbers were expected, but {name} is {kind_of(values)}.", "type") from None
    return np.stack([as_array(part, shape, name=name, finite=False) for part in (numbers.real, numbers.imag)], -1)


def _is_from_value_counts(table: Any) -> bool:
    return isinstance(table, pd.Series) and table.name in ("count", "proportion") and table.is_monotonic_decreasing


def _was_sorted(table: Any) -> bool:
    """Whether rows left their first order to follow some column. Their order is then what the question asks for."""
    columns = [column for _, column in pd.DataFrame(table).items() if column.nunique() > 1]
    follows = any(column.is_monotonic_increasing or column.is_monotonic_decreasing for column in columns)
    return follows and len(table) > 2 and not table.index.is_monotonic_increasing  # any two rows look sorted


def _items(sequence: Any) -> list[Any]:
    if isinstance(sequence, np.ndarray) and sequence.ndim == 1:
        # NumPy's own `tolist` turns nanosecond dates into integers.
        return list(pd.Index(sequence)) if sequence.dtype.kind in "Mm" else sequence.tolist()
    return list(sequence)


def _is_blank(value: Any) -> bool:
    return pd.isna(value) is True
