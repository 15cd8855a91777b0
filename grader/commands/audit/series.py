"""The time series that a notebook loaded, in the form that the series rules change."""

import itertools
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from grader.commands.audit.class_labels import MOST_CLASSES, class_columns
from grader.commands.audit.reruns import Survey
from grader.commands.audit.wide import as_wide
from grader.portable.leakage.intervening.series import Change, History, TimedTable
from grader.portable.leakage.loading.tables import Table
from grader.portable.leakage.watching.records import Doubt, Records

_CALENDAR_PART = re.compile(r"(?i)\s*(year|yr|month|mnth|day|week|hour|hr|minute|time|(day|week|time)[ _]?of.*)")
_MAY_NAME_A_TIME = re.compile("(?i)date|time|unix")  # but so do "screen time" and "updates"
_LEAST_PACKED_DATE = 1e6  # 1012020 is the first of January, without its leading zero
_WALK_SEED = 730_214_869  # not one that people choose, whose generated data would have the same walk
_WALK_LEVEL = 1e-6  # far from any real column, so that the two are not taken for quotes of one thing
_EVENTS_A_STEP = 4  # with at least so many rows for each that a model has, the notebook has added them up


class LoadedSeries:
    """`history` holds the measured columns. `close` names the one that leads, if it is not called that."""

    def __init__(self, tables: Mapping[str, Table], survey: Survey, close: str | None) -> None:
        self._wide = {key: wide for key, table in tables.items() if (wide := as_wide(table))}
        tables = {**tables, **{key: wide.melted() for key, wide in self._wide.items()}}
        dated = {key: table for key, table in tables.items() if table.times is not None} or tables
        cells = {key: _measured(table, close or "close") for key, table in dated.items()}
        self._cells = {key: (rows, columns) for key, (rows, columns) in cells.items() if columns}
        if not self._cells:
            raise Doubt("its series has no measurements that could be changed")
        self._tables = {key: dated[key] for key in self._cells}
        if _may_follow_each_other(list(self._tables.values())):
            raise Doubt("its series lie in several files without dates, so their order in time is unknown")
        self._classes = {key: class_columns(dated[key], cells[key][1], survey) for key in self._cells}
        timed = [_timed(dated[key], *place, self._classes[key]) for key, place in self._cells.items()]
        self.history = History(timed)

    def changed(self, change: Change | None) -> dict[str, np.ndarray]:
        """Each table's values after a change. A class changes wherever the series that stands for it does."""
        if change is None:
            return {}
        changes = {}
        for key, old, new in zip(self._tables, self.history.changed(None), self.history.changed(change), strict=True):
            rows, columns = self._cells[key]
            changes[key] = values = self._tables[key].values.copy()
            values[rows[:, None], columns] = new[:, : len(columns)]
            for at, moved in zip(self._classes[key], (old != new).T[len(columns) :], strict=True):
                classes = pd.Series(values[rows, at])
                # Each class keeps its first row, so that the classes keep their numbers.
                free = moved & classes.duplicated().to_numpy() & classes.notna().to_numpy()
                if change.kind == "rewrite":
                    values[rows[free], at] = classes.value_counts().index[int(change.direction < 0)]
        return {key: self._wide[key].restored(new) if key in self._wide else new for key, new in changes.items()}


def used_as_series(tables: Mapping[str, Table], records: Records, keys: Collection[str]) -> dict[str, Table]:
    """The tables that the notebook cuts into windows, gives to a forecaster, adds up by date, or melts."""
    fits = records.models()
    if any(fit.has_lagged_columns for fit in fits) or any(event.extrapolates for event in records.of_kind("predict")):
        return dict(tables)
    most = max(len(fit.X) for fit in fits)
    return {key: table for key, table in tables.items() if _is_added_up_by_date(table, most, keys) or as_wide(table)}


def _is_added_up_by_date(table: Table, rows: int, keys: Collection[str]) -> bool:
    """Whether a model's rows may be its days. With a key that has enough values, they may be its customers instead."""
    if table.times is None:
        return False
    days = pd.Series(table.times.astype("datetime64[D]"))
    for column in (column for name, column in zip(table.names, table.values.T, strict=True) if name in keys):
        days_of_each = days.groupby(column).nunique()
        if len(days_of_each) >= rows and days_of_each.max() > 1:
            return False
    return bool(rows <= min(len(table) / _EVENTS_A_STEP, (days.max() - days.min()).days))


def _may_follow_each_other(tables: Sequence[Table]) -> bool:
    """Without dates, row 1 of each table counts as one day. That is wrong for a training file and a test file."""
    pairs = itertools.combinations((table for table in tables if table.times is None), 2)
    return any(len(a) != len(b) or (a.names == b.names and a.source != b.source) for a, b in pairs)


def _measured(table: Table, close: str) -> tuple[np.ndarray, list[int]]:
    """The rows that have a time, and the measured columns: no row numbers, parts of the date or flags."""
    rows = np.arange(len(table)) if table.times is None else np.flatnonzero(~np.isnat(table.times))

    def is_measured(at: int) -> bool:
        values = pd.Series(table.values[rows, at]).dropna()
        is_flag = values.nunique() <= min(MOST_CLASSES, len(values) / 2)
        counts = is_flag or values.diff().nunique() <= 1 or _tells_the_time(table, at)
        return table.kinds[at] == "number" and values.nunique() > 1 and not (counts and not (values % 1).any())

    columns = filter(is_measured, range(len(table.names)))
    return rows, sorted(columns, key=lambda at: table.names[at].strip().casefold() != close.casefold())


def _tells_the_time(table: Table, at: int) -> bool:
    """Whether a column of numbers is a part of the date, a date in one number, or a count of the days."""
    if _CALENDAR_PART.fullmatch(name := table.names[at]):
        return True
    if not _MAY_NAME_A_TIME.search(name):
        return False
    column = pd.Series(table.values[:, at], table.times).dropna().sort_index()
    return bool(column.is_monotonic_increasing or column.min() > _LEAST_PACKED_DATE)


def _timed(table: Table, rows: np.ndarray, columns: list[int], classes: list[int]) -> TimedTable:
    """Only numbers can be changed, so a random walk stands for each column of classes."""
    walks = _WALK_LEVEL * np.exp(
        np.random.default_rng(_WALK_SEED).normal(0, 0.01, (len(rows), len(classes))).cumsum(axis=0)
    )
    names = [table.names[at] for at in columns + classes]
    values = pd.DataFrame(np.column_stack([table.values[rows[:, None], columns], walks]), columns=names)
    times, groups = (None if part is None else part[rows] for part in (table.times, table.groups))
    return TimedTable(times, values, groups)
