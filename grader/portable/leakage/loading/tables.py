"""A loaded table as one array of numbers, which an experiment can change, and the way back."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

# A number as people write it in a file: 1,008.64 or $12 or 3,5 % or 1.2M.
_WRITTEN_NUMBER = r"^([\s$€£₹¥+]*)(-?\d(?:[\d,.' ]*\d)?)([\s%€KMB]*)$"
_DECIMAL_COMMA = r",(?:\d{1,2}|\d{4,})$|\.\d{3},"
_LEAST_NUMERIC = 0.9  # of a column's cells; the rest may be a second header or a mark for a missing value
_WORDS_OF_PROSE = 8  # a name or an address has fewer on average
_UNKNOWN = "?"  # how the UCI data sets write a blank
_SAMPLE = 200  # cells that are tried before a whole column is


@dataclass(eq=False)
class Table:
    """`kinds` says of each column whether it is "number", "text" or "prose". Text is numbered, and a blank is NaN."""

    source: str
    names: list[str]
    kinds: list[str]
    values: np.ndarray
    labels: np.ndarray | None = None  # the index, if it holds whole numbers
    is_series: bool = False
    times: np.ndarray | None = None  # NaT for a row that has none
    groups: np.ndarray | None = None  # which of several series each row belongs to

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def counters(self) -> np.ndarray:
        """Which columns rise from each row to the next."""
        return np.asarray((np.diff(self.values, axis=0) > 0).all(axis=0))


def as_table(frame: pd.DataFrame, source: str) -> Table:
    columns = [_coded(column) for _, column in frame.items()]
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    labels = frame.index.to_numpy() if frame.index.dtype.kind in "iu" and frame.index.is_unique else None
    return Table(source, names, [kind for kind, _ in columns], np.column_stack([v for _, v in columns]), labels)


def with_values(frame: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    """A copy of the frame whose `as_table` has these values. Other cells, and every type, stay as they are."""
    changed = frame.copy()
    for position, (_, column) in enumerate(frame.items()):
        kind, old = _coded(column)
        rows = np.flatnonzero((old != values[:, position]) & np.isfinite(old))
        if not len(rows):
            continue
        new = values[rows, position]
        if kind != "number":
            cells: Any = pd.factorize(column)[1].take(new.astype(int))
        elif pd.api.types.is_numeric_dtype(column):
            cells = pd.Series(new if column.dtype.kind == "f" else new.round()).astype(column.dtype)
        else:
            # A number that the column has already keeps its spelling, since the notebook may take it for a category.
            spellings = dict(zip(old, column, strict=True))
            cells = list(map(spellings.get, new, _rewritten(column, rows, new)))
        changed.iloc[rows, position] = np.asarray(cells)
    return changed


def _coded(column: pd.Series) -> tuple[str, np.ndarray]:
    if pd.api.types.is_numeric_dtype(column):
        return "number", column.to_numpy(dtype=float, na_value=np.nan)
    is_text = column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype)
    cells = column.dropna().iloc[: 10 * _SAMPLE].astype(str)
    sample = cells[cells.str.strip() != ""].iloc[:_SAMPLE]  # after a comma and a space, a blank is read as that space
    if is_text and _numbers(sample).notna().mean() >= _LEAST_NUMERIC:
        return "number", _numbers(column.astype(str)).to_numpy(dtype=float, na_value=np.nan)
    codes = pd.factorize(column.astype(str).where(column.notna()) if column.dtype == object else column)[0]
    if is_text:  # the notebook may fill these in as it would blanks
        codes = np.where(column.astype(str).str.strip() == _UNKNOWN, -1, codes)
    is_prose = is_text and sample.str.count(" ").mean() + 1 >= _WORDS_OF_PROSE
    return "prose" if is_prose else "text", np.where(codes < 0, np.nan, codes)


def _numbers(text: pd.Series) -> pd.Series:
    digits = text.str.extract(_WRITTEN_NUMBER)[1].fillna("").astype(str)
    if _has_decimal_comma(digits):
        digits = digits.str.replace(".", "").str.replace(",", ".")
    return pd.to_numeric(digits.str.replace("[,' ]", "", regex=True), errors="coerce")


def _has_decimal_comma(digits: pd.Series) -> bool:
    return bool(digits.str.contains(_DECIMAL_COMMA).any())


def _rewritten(column: pd.Series, rows: np.ndarray, new: np.ndarray) -> list[str]:
    """New numbers in the way in which the old ones were written, so that the notebook's own parsing still works."""
    parts = column.astype(str).str.extract(_WRITTEN_NUMBER).fillna("").astype(str)
    point = "," if _has_decimal_comma(parts[1]) else "."
    decimals = 6 if parts[1].str.contains(re.escape(point)).any() else 0
    around = zip(parts[0].iloc[rows], new, parts[2].iloc[rows], strict=True)
    return [f"{before}{f'{value:.{decimals}f}'.replace('.', point)}{after}" for before, value, after in around]
