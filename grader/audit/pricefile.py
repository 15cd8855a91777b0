"""A price file, and copies of it that differ only in some prices."""

import csv
import io
import re
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import tables

from grader.errors import UsageError
from grader.leakage.market import Market

MAX_BYTES = 128 * 2**20
_HEADER_ROWS = 20
_LEAST_DAYS = 60


@dataclass(frozen=True)
class Columns:
    date: str = "date"
    close: str = "close"
    ticker: str | None = None

    def among(self, names: Sequence[Any]) -> bool:
        return {_folded(self.date), _folded(self.close)} <= set(map(_folded, names))


def _folded(name: Any) -> str:
    return str(name).strip().casefold()


class _Format(Protocol):
    table: pd.DataFrame  # columns of numbers are numbers

    def rewritten(self, columns: Sequence[Any], factors: np.ndarray) -> bytes: ...


class PriceFile:
    def __init__(self, path: Path, columns: Columns) -> None:
        if not path.is_file():
            raise UsageError(f"no such data file: {path}")
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than {MAX_BYTES // 2**20} MB: cut it down to the tickers in use")
        self.name, self._original = path.name, path.read_bytes()
        try:
            self._format: _Format = (_Hdf if tables.is_hdf5_file(path) else _Csv)(path, columns)
            self._read(self._format.table, columns)
        except (ValueError, csv.Error, tables.HDF5ExtError) as error:
            raise UsageError(f"cannot use {path}: {str(error).strip().splitlines()[-1]}") from error

    def altered(self, factors: np.ndarray) -> bytes:
        return self._original if (factors == 1).all() else self._format.rewritten(self._prices, factors)

    def _read(self, table: pd.DataFrame, columns: Columns) -> None:
        named = {_folded(name): name for name in table.columns}
        date, close = named[_folded(columns.date)], named[_folded(columns.close)]
        if table[close].dtype.kind not in "iuf":
            odd = table[close][pd.to_numeric(table[close], errors="coerce").isna() & (table[close] != "")]
            raise ValueError(f"the column {close} must hold plain numbers, unlike {''.join(map(repr, odd[:1])):.40}")
        if table[close].isna().all() or np.isinf(table[close]).any():
            raise ValueError(f"the column {close} is empty, or has an infinite price")
        if (table[close] <= 0).any():
            raise ValueError("it has non-positive prices, as when dividends are subtracted: adjust by ratio instead")
        if columns.ticker and _folded(columns.ticker) not in named:
            raise ValueError(f"it has no column {columns.ticker}")
        ticker = named[_folded(columns.ticker)] if columns.ticker else _ticker_column(table, date, close)
        tickers = None if ticker is None else table[ticker]
        self.market = Market(_dates(table[date]), table[close], tickers)
        if len(self.market) < _LEAST_DAYS:
            raise ValueError(f"it has only {len(self.market)} days, and experiments need {_LEAST_DAYS}")
        # Opens, highs and volumes move with the close, so that a feature made from them is seen too.
        others = (name for name in table.select_dtypes("number") if name not in (date, ticker, close))
        self._prices = [close, *(name for name in others if _is_like_a_price(table[name]))]


def _is_like_a_price(values: pd.Series) -> bool:
    """Not a return, a row number or a part of the date."""
    return bool(values.min() > 0 and values.nunique() > 40 and not values.is_monotonic_increasing) and not (
        values.dtype.kind in "iu" and values.max() <= 366
    )


def _ticker_column(table: pd.DataFrame, date: Any, close: Any) -> Any:
    if not table[date].duplicated().any():
        return None
    for name in sorted(table.columns.drop([date, close]), key=lambda name: table[name].nunique()):
        if table[name].nunique() <= len(table) / _LEAST_DAYS and not table.duplicated([name, date]).any():
            return name
    raise ValueError("some dates come twice, and no column tells the tickers apart: name one with --ticker-column")


def _dates(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "M":
        return values.dt.tz_localize(None)
    # Only the day matters, and a time of day may carry an offset that changes with the season.
    text = values.astype(str).str.strip().str.replace(r"[ T]\d\d?:\d\d.*", "", regex=True)
    readings: list[pd.Series] = []
    with warnings.catch_warnings(action="ignore"):
        for options in ({"format": "ISO8601"}, {"dayfirst": False}, {"dayfirst": True}):
            dates = pd.to_datetime(text, errors="coerce", **options)
            if dates.notna().all() and "format" in options:
                return dates
            if dates.notna().all() and not any(dates.equals(other) for other in readings):
                readings.append(dates)
    if not readings:
        raise ValueError(
            f"not every value of {values.name} is a date of one form, such as {text[dates.isna()].iloc[0]!r}"
        )
    if len(readings) > 1:
        raise ValueError(f"dates such as {text.iloc[0]} can be read in two ways: write them as year-month-day")
    return readings[0]


def _lacks(columns: Columns) -> ValueError:
    return ValueError(
        f"it has no table with the columns {columns.date} and {columns.close}: "
        "--date-column and --close-column name others"
    )


class _Hdf:
    def __init__(self, path: Path, columns: Columns) -> None:
        with pd.HDFStore(path, "r") as store:
            self._objects = {key: store[key] for key in store}
            storers = {key: store.get_storer(key) for key in self._objects}
            self._layouts: dict[str, dict[str, Any]] = {
                key: {"format": "table", "index": False, "data_columns": list(storer.data_columns or [])}
                for key, storer in storers.items()
                if storer.is_table
            }
        for key, stored in self._objects.items():
            flat = stored.reset_index()
            if isinstance(stored.index, pd.DatetimeIndex) and stored.index.name is None:
                flat = flat.rename(columns={"index": columns.date})
            if isinstance(stored, pd.DataFrame) and columns.among(flat.columns):
                self._key, self.table = key, flat
                return
        raise _lacks(columns)

    def rewritten(self, columns: Sequence[Any], factors: np.ndarray) -> bytes:
        frame = self._objects[self._key].copy()
        for name in frame.columns.intersection(columns):
            frame[name] = (frame[name] * factors).astype(frame[name].dtype if frame[name].dtype.kind == "f" else float)
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            path = Path(folder, "prices.h5")
            with pd.HDFStore(path, "w") as store:
                for key, stored in {**self._objects, self._key: frame}.items():
                    layout = dict(self._layouts.get(key, {}))
                    if "data_columns" in layout:  # pandas adds the index's levels by itself
                        layout["data_columns"] = [c for c in layout["data_columns"] if c not in stored.index.names]
                    store.put(key, stored, **layout)
            return path.read_bytes()


class _Csv:
    """Cells that a change leaves alone keep their exact text."""

    def __init__(self, path: Path, columns: Columns) -> None:
        text = path.read_bytes().decode("utf-8", errors="surrogateescape")
        self._mark, text = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        for self._separator in ",;\t|":
            self._rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=self._separator))
            headers = [at for at, row in enumerate(self._rows[:_HEADER_ROWS]) if columns.among(row)]
            if headers:
                break
        else:
            raise _lacks(columns)
        header = self._rows[headers[0]]
        date = list(map(_folded, header)).index(_folded(columns.date))
        below = range(headers[0] + 1, len(self._rows))
        self._used = [at for at in below if re.search(r"\d", "".join(self._rows[at][date : date + 1]))]
        self._positions = {name.strip(): at for at, name in enumerate(header)}
        cells = pd.DataFrame([(self._rows[at] + [""] * len(header))[: len(header)] for at in self._used])
        if cells.empty:
            raise ValueError("it has no rows with a date")
        self.table = pd.DataFrame(
            {name: cells[at] if at == date else self._numbers(cells[at]) for name, at in self._positions.items()}
        )

    def _numbers(self, cells: pd.Series) -> pd.Series:
        text = cells.str.strip().replace(dict.fromkeys(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "-"], ""))
        if self._separator != "," and not text.str.contains(".", regex=False).any():
            text = text.str.replace(",", ".")
        numbers = pd.to_numeric(text, errors="coerce")
        return numbers if (numbers.notna() == (text != "")).all() else cells

    def rewritten(self, columns: Sequence[Any], factors: np.ndarray) -> bytes:
        rows = [list(row) for row in self._rows]
        for name in columns:
            position, values = self._positions[name], self.table[name].to_numpy(dtype=float) * factors
            has_commas = any("," in "".join(rows[at][position : position + 1]) for at in self._used)
            for row in np.flatnonzero((factors != 1) & ~np.isnan(values)):
                rows[self._used[row]][position] = repr(float(values[row])).replace(".", "," if has_commas else ".")
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator, lineterminator=self._line_end).writerows(rows)
        return (self._mark + text.getvalue()).encode("utf-8", errors="surrogateescape")
