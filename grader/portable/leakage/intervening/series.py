"""Time series as a program loaded them, and their values after a change.

A *day* is a position in the calendar that all the tables share, whether their rows are hours, days or months apart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .series_changes import Change, Column, offsets_of

_PRICE_LIKE_SPREAD = 0.02  # a series with negative values is rescaled to move this much a step, as a price does
_HORIZONS = (*range(1, 11), 15, 20, 21, 22, 30)  # the rows that a label usually looks ahead
_MOST_MATCHED = 400  # tracks in which the pattern of the labels is sought, which bounds the memory used
_SAME_QUOTE = 0.05  # in log: open, high, low and close usually lie this near to each other
_SPREAD_OF_QUOTES = 0.2  # of their spread over time: the furthest apart that a month's quotes may lie
_MANY_ZEROS = 0.1  # of a column, as of rain. Fewer are odd days, such as a holiday's volume


@dataclass(frozen=True, eq=False)
class TimedTable:
    """One table, with its rows in any order. Without `times`, the order of the rows is their time."""

    times: Any
    values: pd.DataFrame  # the columns that experiments may change
    groups: Any = None  # each row's ticker, where the table holds several series


@dataclass(frozen=True, eq=False)
class Track:
    """One ticker's values in one column, oldest first and without its blanks."""

    id: Column
    rows: np.ndarray
    days: np.ndarray
    values: np.ndarray
    zeros: "Track | None" = None  # the rows that were left out for being zero, where there are many

    @cached_property
    def unit(self) -> float | None:
        """None for a positive series, which changes by ratio. Any other changes by multiples of this."""
        return None if self.values.min() > 0 else float(np.diff(self.values).std() / _PRICE_LIKE_SPREAD) or 1.0

    @cached_property
    def levels(self) -> np.ndarray:
        return np.log(self.values) if self.unit is None else self.values / self.unit

    def moved(self, offsets: np.ndarray) -> np.ndarray:
        return self.values * np.exp(offsets) if self.unit is None else self.values + offsets * self.unit


@dataclass(frozen=True, eq=False)
class Gap:
    """Days without values, in one family of tracks or in all."""

    days_after: np.ndarray  # the next three, which have values
    length: int
    family: int | None = None


class History:
    """All the series that a program loaded. Blanks stay blank under every change."""

    def __init__(self, tables: Sequence[TimedTable]) -> None:
        self.has_dates = all(table.times is not None for table in tables)
        times = [_seconds(table.times if self.has_dates else 86400 * np.arange(len(table.values))) for table in tables]
        # A time of day matters only where one day has several.
        self.is_daily = all(len(np.unique(own)) == len(np.unique(own.astype("datetime64[D]"))) for own in times)
        times = [self._rounded(own) for own in times]
        self.calendar = np.unique(np.concatenate(times))
        self._values = [table.values.to_numpy(dtype=float, na_value=np.nan) for table in tables]
        self._names = [[str(name) for name in table.values.columns] for table in tables]
        self.families: list[list[Track]] = []  # tracks that quote one thing, as open, high, low and close do
        self._listed: dict[int, np.ndarray] = {}  # the days of each ticker's rows, by the number of its first family
        self._days = [np.searchsorted(self.calendar, own) for own in times]
        for number, (table, days) in enumerate(zip(tables, self._days, strict=True)):
            group = np.zeros(len(days)) if table.groups is None else pd.factorize(np.asarray(table.groups))[0]
            order = np.lexsort((days, group))
            for rows in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
                families = _families(list(_columns(number, self._values[number], rows, days)))
                if families:
                    self._listed[len(self.families)] = days[rows]
                self.families += families

    @classmethod
    def of_prices(cls, prices: pd.DataFrame) -> "History":
        """From a table with the columns `date` and `close`."""
        history = cls([TimedTable(prices["date"], prices[["close"]])])
        history.noun = "prices"
        return history

    @classmethod
    def of_dates(cls, dates: Any) -> "History":
        """A calendar alone."""
        return cls([TimedTable(dates, pd.DataFrame(index=range(len(dates))))])

    def __len__(self) -> int:
        return len(self.calendar)

    @property
    def last_time(self) -> np.datetime64 | None:
        return self.calendar[-1] if self.has_dates else None

    @property
    def tracks(self) -> list[Track]:
        return [track for family in self.families for track in family]

    @cached_property
    def signs(self) -> list[tuple[Track, int, bytes]]:
        """Whether each track fell, and whether it rose, from each day to so many rows later."""
        return [
            (track, horizon, compare(track.values[horizon:], track.values[:-horizon]).tobytes())
            for horizon in _HORIZONS
            for track in self.tracks[:_MOST_MATCHED]
            for compare in (np.less, np.greater)
        ]

    @cached_property
    def noun(self) -> str:
        """What messages call the data."""
        spreads = (np.diff(family[0].levels).std() for family in self.families if family[0].unit is None)
        has_weekends = not np.is_busday(self.calendar.astype("datetime64[D]")).all()
        is_quoted = any(len(family) > 2 for family in self.families)
        return "prices" if is_quoted or (not has_weekends and any(s < _SAME_QUOTE for s in spreads)) else "values"

    def date(self, day: int) -> str:
        day = min(max(day, 0), len(self) - 1)
        if not self.has_dates:
            return f"row {day + 1}"
        return str(self.calendar[day].astype("datetime64[D]" if self.is_daily else "datetime64[m]")).replace("T", " ")

    def name(self, column: Column) -> str:
        return self._names[column[0]][column[1]][:60]

    def days_of(self, times: np.ndarray) -> np.ndarray:
        """The last day up to each of these times."""
        return np.searchsorted(self.calendar, self._rounded(_seconds(times)), side="right") - 1

    def first_day_from(self, time: np.datetime64) -> int:
        """The first day that is not before this time, or else the last day."""
        return min(int(np.searchsorted(self.calendar, self._rounded(_seconds(time)))), len(self) - 1)

    def inside_period(self, day: int) -> int:
        """This day, or one just before it, that opens no week or month.

        A feature that reads its period's last close moves no earlier row when the change begins with the period.
        """
        for candidate in range(min(day, len(self) - 1), max(day - 3, 0), -1):
            pair = pd.DatetimeIndex(self.calendar[candidate - 1 : candidate + 1])
            if all(pair.to_period(period).nunique() == 1 for period in ("WM" if self.is_daily else "D")):
                return candidate
        return day

    def day_that_joins_reach(self, day: int) -> int | None:
        """The nearest day of the slowest table, or the end of the week if all are alike. None for one table."""
        days_of_tables = {track.id[0]: track.days for track in reversed(self.tracks)}
        if len(days_of_tables) < 2 or not self.has_dates:
            return None
        slowest = max(days_of_tables.values(), key=lambda days: np.median(np.diff(days)))
        if np.median(np.diff(slowest)) > 1:
            return int(slowest[np.abs(slowest - day).argmin()])
        weeks = pd.DatetimeIndex(self.calendar).to_period("W")
        return int(np.flatnonzero(weeks == weeks[day])[-1]) if self.is_daily else None

    def changed(self, change: Change | None) -> list[np.ndarray]:
        """The values of each table after this change, in the shape in which they were given."""
        tables = [values.copy() for values in self._values]
        for number, family in enumerate(self.families if change else ()):
            assert change
            for track, values in _changed(family, change, number):
                if (change.columns is None or track.id in change.columns) and change.family in (None, number):
                    tables[track.id[0]][track.rows, track.id[1]] = values
        for table, rows in self._handed_over(change.day) if change else ():
            tables[table][rows] = self._values[table][rows]
        return tables

    def _handed_over(self, day: int) -> Iterator[tuple[int, np.ndarray]]:
        """The last rows of a table that ends on the very day on which one with the same columns begins.

        Published training and test files may overlap so. That is not the notebook's doing, so those rows stay still.
        """
        starting = [self._names[table] for table, days in enumerate(self._days) if days.min() == day < days.max()]
        for table, days in enumerate(self._days):
            if self.has_dates and days.min() < day == days.max() and self._names[table] in starting:
                yield table, np.flatnonzero(days == day)

    def gaps(self) -> Iterator[Gap]:
        """The blanks of each ticker's leading column. Latest first."""
        for family, days in self._listed.items():
            column = self.families[family][0]
            steps = np.diff(np.searchsorted(days, column.days))
            for at in np.flatnonzero((steps[:-2] > 1) & (steps[1:-1] == 1) & (steps[2:] == 1))[::-1]:
                yield Gap(column.days[at + 1 : at + 4], int(steps[at] - 1), family)

    def closures(self) -> Iterator[Gap]:
        """The holidays, which have no rows. The longest first."""
        steps = np.diff(self.calendar).astype(int)
        steps = np.round(steps / np.median(steps)).astype(int)
        fitting = np.flatnonzero((steps[:-2] > 1) & (steps[1:-1] == 1) & (steps[2:] == 1))
        for at in fitting[np.argsort(-steps[fitting], kind="stable")]:
            yield Gap(np.arange(at + 1, at + 4), int(steps[at] - 1))

    def _rounded(self, times: np.ndarray) -> np.ndarray:
        return times.astype("datetime64[D]").astype("datetime64[s]") if self.is_daily else times


def _changed(family: list[Track], change: Change, seed: int) -> Iterator[tuple[Track, np.ndarray]]:
    """The tracks that a change touches, with their new values."""
    if change.kind != "swap":
        offsets = offsets_of(np.array([track.levels for track in family]), family[0].days, change, seed)
        yield from ((track, track.moved(own)) for track, own in zip(family, offsets, strict=True))
        return
    for track in family:
        if zeros := track.zeros:
            yield track, np.where(track.days >= change.day, 0, track.values)
            yield zeros, np.where(zeros.days >= change.day, track.values.max(), 0)


def _seconds(times: Any) -> np.ndarray:
    return np.asarray(times).astype("datetime64[s]")


def _columns(table: int, values: np.ndarray, rows: np.ndarray, days: np.ndarray) -> Iterator[Track]:
    for position, own in enumerate(values[rows].T):
        # In a column that is never negative, such as a volume, a zero stays a zero.
        known = np.isfinite(own) & ((own > 0) | (own < 0).any())
        if len(np.unique(own[known])) > 1:
            left_out = rows[(own == 0) & ~known]
            zeros = Track((table, position), left_out, days[left_out], np.zeros(len(left_out)))
            has_many = len(left_out) > _MANY_ZEROS * len(own)
            yield Track((table, position), rows[known], days[rows[known]], own[known], zeros if has_many else None)


def _families(columns: list[Track]) -> list[list[Track]]:
    """Columns that quote one thing, as open, high, low and close do, must change together to stay plausible."""
    families: list[list[Track]] = []
    for column in columns:
        family = next((family for family in families if _quote_one_thing(family[0], column)), None)
        if family is None:
            families.append([column])
        else:
            family.append(column)
    return families


def _quote_one_thing(first: Track, other: Track) -> bool:
    if first.unit or other.unit or not np.array_equal(first.rows, other.rows):
        return False
    apart, spread = np.median(np.abs(first.levels - other.levels)), first.levels.std()
    # A month's quotes lie further apart than a day's: about one step, which is little beside the spread of a walk.
    step = np.abs(np.diff(first.levels)).mean()
    return bool(apart < min(_SAME_QUOTE, spread) or apart < min(step, _SPREAD_OF_QUOTES * spread))
