"""The dates that a program itself gives to the rows of a call. This runs in the student's process."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .places import student_frames

_LEAST_ROWS = 10  # fewer could match a table's rows by chance
_MONTHS = 12
_ROUNDING = 1e-9  # of a value
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
ISO_FORMAT = "%Y-%m-%d" if pd.__version__.startswith("1.") else "ISO8601"  # each stands for any ISO date or time
loaded: list[pd.DataFrame] = []  # in an audit, the tables as they were read, since the program may drop their dates


def indexed(*tables: Any) -> np.ndarray | None:
    """The rows' times, from the first of these that is indexed by date."""
    for index in (table.index for table in tables if isinstance(table, pd.DataFrame | pd.Series)):
        for level in map(index.get_level_values, range(index.nlevels)):
            times = level.to_timestamp(how="end") if isinstance(level, pd.PeriodIndex) else level
            times = _parsed(times) if _is_iso_text(times) else times
            if isinstance(times, pd.DatetimeIndex) and not times.hasnans:
                return _seconds(times)
    return None


def of_table(table: Any) -> np.ndarray | None:
    """The times of a table's rows: its index, or else its first column of dates."""
    if (times := indexed(table)) is not None or not isinstance(table, pd.DataFrame) or table.empty:
        return times
    for _, column in table.items():
        if column.dtype.kind == "M" or _is_iso_text(column):
            dates = pd.DatetimeIndex(column) if column.dtype.kind == "M" else _parsed(column)
            return None if dates.hasnans else _seconds(dates)
    return None


def looked_up(X: Any, y: Any, features: np.ndarray | None, labels: np.ndarray | None) -> tuple[np.ndarray | None, bool]:
    """The dates of rows that have lost theirs, from a dated table among the program's variables that holds them.

    `features` and `labels` are `X` and `y` as numbers. The second result says whether the program itself has put each
    row's features and label side by side, so that the dates are those of both.
    """
    tables = list(_dated_tables())

    def latest(search: Callable[[Any, pd.DataFrame], Iterable[np.ndarray]], *parts: Any) -> np.ndarray | None:
        """A shifted column has the same values earlier. The latest dates accuse nobody."""
        usable = [part for part in parts if part is not None and np.shape(part)[0] >= _LEAST_ROWS]
        found = [times[rows] for part in usable for table, times in tables for rows in search(part, table)]
        return max(found, key=np.min) if found else None

    by_index = latest(_by_index, X, y)
    share_an_index = all(isinstance(part, pd.DataFrame | pd.Series) for part in (X, y)) and X.index.equals(y.index)
    if by_index is not None and share_an_index:
        return by_index, True
    both = None if features is None or labels is None else np.column_stack([features, labels])
    together = latest(_by_values, both)
    if by_index is not None:
        return by_index, together is not None
    if together is not None:
        return together, True
    if labels is not None and latest(_by_values, labels) is None and _are_as_loaded(features):
        return None, False  # that says when the features were observed, and not which day the program puts them on
    return latest(_by_values, features, labels), False


def _are_as_loaded(features: np.ndarray | None) -> bool:
    tables = (table.select_dtypes(["number", "bool"]) for table in loaded)
    return features is not None and any(len(rows) for table in tables for rows in _by_values(features, table))


def _is_iso_text(values: pd.Index | pd.Series) -> bool:
    return bool(values.dtype.kind == "O" and len(values) and _ISO_DATE.match(str(values.array[0])))


def _parsed(text: pd.Index | pd.Series) -> pd.DatetimeIndex:
    """Local times, without their zones."""
    return pd.DatetimeIndex(pd.to_datetime(text.astype(str).str[:19], errors="coerce", format=ISO_FORMAT, cache=False))


def _seconds(times: pd.DatetimeIndex) -> np.ndarray:
    return as_meant(times.tz_localize(None)).to_numpy().astype("datetime64[s]")


def as_meant(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Left to guess, pandas and Excel read 12-03 as December and 13-03 as March. Rows in order then seem to jump."""
    if times.is_monotonic_increasing or times.is_monotonic_decreasing:
        return times
    is_ambiguous = times.day <= _MONTHS
    month, day = np.where(is_ambiguous, [times.day, times.month], [times.month, times.day])
    dates = pd.to_datetime(pd.DataFrame({"year": times.year, "month": month, "day": day}))
    exchanged = pd.DatetimeIndex(dates) + (times - times.normalize())
    return exchanged if 2 * days_travelled(exchanged) < days_travelled(times) else times


def days_travelled(times: pd.DatetimeIndex | pd.Series) -> float:
    """The sum of the jumps from each row's time to the next. Dates that are misread make it far larger."""
    return float((pd.Series(times).dropna().diff().abs() / pd.Timedelta(days=1)).sum())


def _dated_tables() -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    scopes = [scope for frame in student_frames() for scope in (frame.f_locals, frame.f_globals)]
    values = {id(value): value for scope in scopes for value in list(scope.values())}
    for value in [*values.values(), *loaded]:
        if isinstance(value, pd.DataFrame | pd.Series) and (times := of_table(value)) is not None:
            yield pd.DataFrame(value).select_dtypes(["number", "bool"]), times


def _numbers(table: pd.DataFrame) -> np.ndarray:
    return table.to_numpy(dtype=float, na_value=np.nan)


def _is_among(column: np.ndarray, table: np.ndarray) -> bool:
    """Up to rounding, since values that were scaled to the same number are traced back to only one of them."""
    return bool(np.isclose(table, column[:, None], rtol=_ROUNDING, atol=0).all(axis=0).any())


def _by_index(given: Any, table: pd.DataFrame) -> Iterable[np.ndarray]:
    """The table's rows with the same index labels, if one of the given columns agrees with them."""
    if not isinstance(given, pd.DataFrame | pd.Series) or not table.index.is_unique:
        return []
    is_renumbered = given.index.dtype.kind == "i" and table.index.dtype.kind != "i"  # as by `reset_index`
    rows = (pd.RangeIndex(len(table)) if is_renumbered else table.index).get_indexer(given.index)
    if (rows < 0).any():
        return []
    own, theirs = _numbers(pd.DataFrame(given).select_dtypes(["number", "bool"])), _numbers(table)[rows]
    return [rows] if any(np.ptp(column) > 0 and _is_among(column, theirs) for column in own.T) else []


def _by_values(given: np.ndarray, table: pd.DataFrame) -> Iterator[np.ndarray]:
    """Each stretch of the table's rows that has all the given columns."""
    values, key = _numbers(table), given[:, 0].tobytes()
    for column in map(np.ndarray.tobytes, values.T):
        if (at := column.find(key)) >= 0 and at % given.itemsize == 0 and column.find(key, at + 1) < 0:
            rows = at // given.itemsize + np.arange(len(given))
            if all(_is_among(own, values[rows]) for own in given.T):
                yield rows
