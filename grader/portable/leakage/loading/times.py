"""Telling a time series from an ordinary table, which may have a column of dates too."""

import contextlib
import itertools
import re
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..watching.row_dates import ISO_FORMAT, as_meant, days_travelled
from .tables import Table

LEAST_STEPS = 30  # a shorter series cannot be split and experimented on
_DATE_LIKE = r"\d{1,4}[-/. ]\d{1,2}[-/. ]\d{1,4}|\d{4}[-/]\d\d?$|\d{4}-?Q\d|[A-Za-z]{3,9}[-,. ]+\d|\d[- ][A-Za-z]{3}"
_CLOCK_LIKE = r"\d\d?[:.]\d\d([:.]\d\d)?$"
_MONTH_AND_YEAR = r"[A-Za-z]{3}[- ]\d\d?|\d\d?[- ][A-Za-z]{3}"
_LESS_THAN_A_YEAR = pd.Timedelta(days=360)
_PACKED_DATES = ("%Y%m%d", "%d%m%Y", "%m%d%Y")
_DATE_PARTS = {"year": "year|yr", "month": "month|mnth", "day": "day", "hour": "hour|hr"}
_DATE_PARTS |= {"quarter": "quarter|qtr", "week": "week"}
_MOST_REPEATED = 0.01  # of the times, as when the clocks go back
_MOST_LISTED_AGAIN = 1 / 3  # of the rows. With more, they are those of several shops that share a measurement
_LEAST_DATED = 0.9  # of the rows; the rest may be a second header or a footer
_SMOOTH = 0.9  # a correlation with the row before that unordered rows do not reach
_SEASONS = (1, 7, 24)  # rows: the one before, a week of days, a day of hours
_MOST_GROUP_COLUMNS = 6  # that are tried in pairs, as a shop and a product are
_LAST_YEAR = 2261  # that every version of pandas can hold


def add_times(table: Table, frame: pd.DataFrame, time_hints: Mapping[str, Any]) -> None:
    """A series has one row for each time, or for each time and ticker, at even steps or with smooth values.

    An ordinary table keeps its first column of dates as `times`, since the notebook may add its rows up by day.
    `time_hints` may name the `date` and `ticker` columns, and list the `formats` of dates that the notebook spells out.
    """
    flat = pd.concat([frame.index.to_frame(index=False), frame.reset_index(drop=True)], axis=1, ignore_index=True)
    names = [str(name).strip().casefold() for name in (*frame.index.names, *table.names)]
    is_filled = np.isfinite(table.values).any(axis=1)  # a spreadsheet may save hundreds of empty rows
    with warnings.catch_warnings(action="ignore"):
        for times in _readings(flat, names, (time_hints.get("date") or "").casefold(), time_hints.get("formats", ())):
            # A short file of test days, beside a long one of training days, is a series too.
            if times[is_filled].notna().mean() < _LEAST_DATED or times.nunique() < min(LEAST_STEPS, is_filled.sum()):
                continue
            stamps = times.to_numpy().astype("datetime64[s]")
            table.times = stamps if table.times is None else table.times
            for groups in _groupings(table, flat, names, times, (time_hints.get("ticker") or "").casefold()):
                ordered = table.values[np.lexsort((times, groups))]
                if _is_smooth(ordered, table.kinds) or (_is_even(times) and not _is_a_register(ordered, table.kinds)):
                    table.is_series, table.groups, table.times = True, groups, stamps
                    return
        is_long = len(table) >= 2 * LEAST_STEPS and table.times is None and set(table.kinds) == {"number"}
        table.is_series = is_long and _is_smooth(table.values, table.kinds)


def may_have_lost_its_dates(table: Table) -> bool:
    """Whether a measurement follows the row before, as a day's temperature does, in a table that is not sorted."""
    if table.times is not None:
        return False
    columns = (pd.Series(column).dropna() for column in table.values.T[~table.counters])
    if any(own.nunique() > 1 and (own.is_monotonic_increasing or own.is_monotonic_decreasing) for own in columns):
        return False
    return any(column.autocorr() > _SMOOTH for column in _measurements(table.values, table.kinds))


def _readings(flat: pd.DataFrame, names: list[str], preferred: str, formats: Sequence[str]) -> Iterator[pd.Series]:
    """Each way to give the rows a time, the likeliest first."""
    texts = {at: flat[at].dropna().astype(str).str.strip()[:200] for at in flat if flat[at].dtype.kind == "O"}
    clock = next((at for at, text in texts.items() if text.str.match(_CLOCK_LIKE).mean() > _LEAST_DATED), None)
    parts = {part: at for part, name in _DATE_PARTS.items() for at in flat if re.fullmatch(name, names[at])}
    hour = next((at for at in flat if re.fullmatch("hour|hr|time", names[at]) and _are_hours(flat[at])), None)
    for at in sorted(flat, key=lambda at: names[at] != preferred):
        spelt_out = _in_formats(flat[at], texts[at], formats) if at in texts else []
        guessed = _dates(flat[at], names[at], texts.get(at))
        for dates in (_as_meant(reading) for reading in (_likeliest(spelt_out), guessed) if reading is not None):
            finer = []
            with contextlib.suppress(pd.errors.OutOfBoundsDatetime):  # in years too far off for fractions of an hour
                finer = [dates + since_midnight for since_midnight in _times_of_day(flat, clock, hour)]
            # The hours of a day would otherwise pass for so many tickers.
            is_hourly = dates.dropna().duplicated().mean() > 1 / 2 and any(map(_is_even, finer))
            yield from [*finer, dates] if is_hourly else [dates, *finer]
    if "year" in parts:
        yield _from_parts({part: flat[at] for part, at in parts.items()})


def _as_meant(dates: pd.Series) -> pd.Series:
    """A spreadsheet may have exchanged day and month in some rows before it saved them."""
    known = dates.dropna()
    return pd.Series(as_meant(pd.DatetimeIndex(known)), known.index).reindex(dates.index)


def _are_hours(column: pd.Series) -> bool:
    """A clock's "18.00" is read as a number too."""
    return bool(_as_part(column).between(0, 24).mean() > _LEAST_DATED)


def _as_part(column: pd.Series) -> pd.Series:
    """As floats. Whatever is too large for a part of a date is blank, since pandas would refuse the whole column."""
    numbers = pd.to_numeric(column.astype(str), errors="coerce").astype(float)
    return numbers.where(numbers.between(0, _LAST_YEAR))


def _in_formats(column: pd.Series, sample: pd.Series, formats: Sequence[str]) -> list[pd.Series]:
    """The column in each format that the notebook spells out, and that fits any of it."""
    readings = []
    for form in formats:
        with contextlib.suppress(ValueError, re.error):  # it may be no format after all
            if pd.to_datetime(sample, format=form, errors="coerce").notna().any():
                readings.append(pd.to_datetime(column, format=form, errors="coerce").dt.tz_localize(None))
    return readings


def _times_of_day(flat: pd.DataFrame, clock: Hashable | None, hour: Hashable | None) -> Iterator[pd.Series]:
    if clock is not None:
        text = flat[clock].astype(str).str.replace(".", ":")
        yield pd.to_timedelta(text.where(text.str.count(":") == 2, text + ":00"), errors="coerce")
    if hour is not None:
        yield pd.to_timedelta(_as_part(flat[hour]), unit="h")


def _from_parts(parts: Mapping[str, pd.Series]) -> pd.Series:
    """A month may be given by its name. A quarter or a week counts where no month is given."""
    numbers = {part: _as_part(column) for part, column in parts.items()}
    if "month" in parts:
        named = pd.to_datetime(parts["month"].astype(str).str.strip().str[:3], format="%b", errors="coerce")
        numbers["month"] = numbers["month"].fillna(named.dt.month)
    elif "quarter" in parts:
        numbers["month"] = 3 * _as_part(parts["quarter"].astype(str).str[-1:]) - 2
    week, _ = numbers.pop("week", None), numbers.pop("quarter", None)
    dates = pd.to_datetime(pd.DataFrame({"month": 1, "day": 1} | numbers), errors="coerce")
    return dates if week is None or "month" in numbers else dates + pd.to_timedelta(week - 1, unit="W")


def _dates(column: pd.Series, name: str, sample: pd.Series | None) -> pd.Series | None:
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    if column.dtype.kind in "iuf" and re.search("date|time|unix", name):
        size = column.median()
        if 1e6 < size < 1e8:  # a day that comes first has lost its leading zero
            digits = column.map("{:08.0f}".format)
            return _likeliest([pd.to_datetime(digits, format=form, errors="coerce") for form in _PACKED_DATES])
        return pd.to_datetime(column, unit="s" if size < 1e11 else "ms", errors="coerce") if size > 1e8 else None
    if sample is None or not sample.str.contains(_DATE_LIKE).mean() > _LEAST_DATED:
        return None
    # Local times are kept, as the notebook's own index has them.
    text = column.astype(str).str.strip().str.replace(r"(:\d\d(\.\d+)?) ?(Z|UTC|[+-]\d\d:?\d\d)$", r"\1", regex=True)
    text = text.where(text.str.contains(r"\d") & text.str.contains(_DATE_LIKE))
    if sample.str.fullmatch(_MONTH_AND_YEAR).mean() > _LEAST_DATED:
        return _months(text)
    readings = [pd.to_datetime(text, errors="coerce", format=ISO_FORMAT)]
    for options in ({}, {"dayfirst": True}, {"format": "mixed"}):
        if len(readings) == 2 or max(reading.notna().sum() for reading in readings) < text.notna().sum():
            dates = pd.to_datetime(text, errors="coerce", utc=True, **options)  # type: ignore[call-overload]
            readings.append(dates.dt.tz_localize(None))
    return _likeliest(readings)


def _months(text: pd.Series) -> pd.Series | None:
    """Excel's "Jul-05" or "5-Jul". If the months then jump about, the number is a day, and the year is unknown."""
    parts = text.str.extract("([A-Za-z]{3})")[0] + text.str.extract(r"(\d+)")[0].str.zfill(2)
    months = pd.to_datetime(parts, format="%b%y", errors="coerce")
    return months if months.diff().abs().median() < _LESS_THAN_A_YEAR else None


def _likeliest(readings: list[pd.Series]) -> pd.Series | None:
    """Of day first and month first, the right one parses more rows, jumps about less, or takes the more even steps."""
    most = max((dates.count() for dates in readings), default=0)
    fullest = [dates for dates in readings if dates.count() == most]
    travelled = [days_travelled(dates) for dates in fullest]
    steady = [dates for dates, days in zip(fullest, travelled, strict=True) if days <= 2 * min(travelled)]
    return min(steady, key=lambda dates: dates.sort_values().diff().max(), default=None)


def _groupings(
    table: Table, flat: pd.DataFrame, names: list[str], times: pd.Series, preferred: str
) -> Iterator[np.ndarray]:
    """The rows' tickers, if no column, one column or two columns tell the rows of one time apart."""
    if times.dropna().duplicated().mean() <= _MOST_REPEATED or _only_repeats_its_readings(table, times):
        yield np.zeros(len(times), int)
        return
    counts = {at: flat[at].astype(str).nunique() for at in flat if flat[at].dtype.kind != "f"}
    few = [at for at, count in counts.items() if 1 < count <= len(flat) / LEAST_STEPS]
    few = sorted(few, key=lambda at: (names[at] != preferred, flat[at].dtype.kind != "O", counts[at]))
    for columns in [*zip(few), *itertools.combinations(few[:_MOST_GROUP_COLUMNS], 2)]:
        groups = flat.groupby(list(columns), dropna=False, observed=True).ngroup()
        pairs = pd.DataFrame({"group": groups, "time": times}).dropna()
        # Chance also makes pairs unique, but then each group has few of the times.
        if pairs.duplicated().mean() <= _MOST_REPEATED and pairs["group"].value_counts().max() > times.nunique() / 2:
            yield groups.to_numpy()
    is_mostly_one_a_time = times.duplicated().mean() <= _MOST_LISTED_AGAIN
    if is_mostly_one_a_time and _is_smooth(table.values[np.argsort(times.to_numpy(), kind="stable")], table.kinds):
        yield np.zeros(len(times), int)  # as where two sources of one price were stacked


def _only_repeats_its_readings(table: Table, times: pd.Series) -> bool:
    """Whether rows of one time have one measurement, as when an hour is listed again for a second kind of weather."""
    if times.duplicated().mean() > _MOST_LISTED_AGAIN or not (measured := _measurements(table.values, table.kinds)):
        return False
    readings = pd.DataFrame({"time": times, "value": max(measured, key=pd.Series.nunique)}).drop_duplicates()
    return bool(readings["time"].duplicated().mean() <= _MOST_REPEATED)


def _is_even(times: pd.Series) -> bool:
    """Whether most steps are of one length. Months differ by a tenth, and weekends are the lesser part."""
    steps = times.dropna().drop_duplicates().sort_values().diff().dropna()
    return len(steps) > 0 and bool(((steps / steps.median() - 1).abs() < 0.15).mean() > 0.6)


def _measurements(values: np.ndarray, kinds: list[str]) -> list[pd.Series]:
    """The columns of numbers that are neither flags nor row numbers."""
    columns = [pd.Series(column).dropna() for column, kind in zip(values.T, kinds, strict=True) if kind == "number"]
    return [column for column in columns if column.nunique() > LEAST_STEPS and column.diff().nunique() > 1]


def _is_smooth(values: np.ndarray, kinds: list[str]) -> bool:
    """Whether most measurements are near those of the row before, and not because the table is sorted by one."""
    measured = _measurements(values, kinds)
    if not measured or any(column.is_monotonic_increasing or column.is_monotonic_decreasing for column in measured):
        return False
    return bool(np.mean([column.autocorr() > _SMOOTH for column in measured]) > 2 / 3)


def _is_a_register(values: np.ndarray, kinds: list[str]) -> bool:
    """A list of cases that happens to have one a day: it has categories, and no row resembles its neighbours."""
    measured = _measurements(values, kinds)
    is_noise = all(abs(column.autocorr(lag)) < 4 / len(column) ** 0.5 for column in measured for lag in _SEASONS)
    return len(measured) > 1 and is_noise and any(len(np.unique(column)) <= LEAST_STEPS for column in values.T)
