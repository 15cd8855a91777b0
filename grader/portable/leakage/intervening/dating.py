"""Finding out which days a split's rows belong to."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..watching.records import Doubt
from ..watching.splits import Rows, Split, rows_among
from . import label_patterns
from .differences import differing_beyond_limits, is_tail, leading_unmoved
from .label_patterns import LabelDays
from .series import History
from .series_runs import SeriesRuns, cut

LONGEST_HORIZON = 30  # rows. A change that moves more training rows than this reaches them, not only their labels
FEW_ROWS = 10  # too few to have a middle that is well away from both ends
_INDEX_MARGIN = np.timedelta64(31, "D")  # a monthly row may be dated by the end of its month
_SUNDAY = 6
_STRAY_SHARE = 0.05  # of the rows, which may stay still in the midst of those that move
_USUAL_TRAINING_SHARE = 0.8  # where the search for the first test day begins, for want of a better hint


@dataclass(frozen=True)
class Dated:
    """A split, with the days at which experiments on it begin their changes."""

    split: Split
    start: int  # the earliest judged row's day; for a split that is out of order, some later day
    middle: int  # a day well inside the judged rows, or well after them if they are few
    out_of_order: bool = False
    role: Literal["test", "validation"] = "test"
    forecast_days: np.ndarray | None = None  # for a function, the days that it returned forecasts for
    has_long_lags: bool = False  # the program dates its rows several days after the last that their features use


def indexed_days(history: History, rows: Rows) -> np.ndarray | None:
    """Each row's day, by an index of dates."""
    return None if rows.event.days is None else tabled_days(history, rows)


def tabled_days(history: History, rows: Rows) -> np.ndarray | None:
    """Each row's day as the program itself has it: by an index of dates, or in a dated table that holds the row."""
    if (times := _times(history, rows)) is None:
        return None
    days = history.days_of(times)
    distinct = np.unique(days)
    # Hourly rows that are indexed by their date alone would all seem to be from midnight.
    is_coarse = 1 < len(distinct) <= len(days) / 2 and np.median(np.diff(distinct)) > 1
    return None if is_coarse else days


def label_days(history: History, rows: Rows | None) -> LabelDays | None:
    """The days of labels that say whether a series rose."""
    if rows is None or (found := label_patterns.of_moves(history, rows.event.y)) is None:
        return None
    return LabelDays(found.start[rows.index], found.end[rows.index], found.track, found.high_is_rise)


def level_days(history: History, rows: Rows | None) -> np.ndarray | None:
    """The days of labels that are the values of a series."""
    found = label_patterns.of_levels(history, rows.event.y) if rows and len(rows.event.y) else None
    return found[0][rows.index] if found and rows else None


def stated_days(history: History, rows: Rows, truth: Rows | None) -> np.ndarray | None:
    """Each row's day, by an index of dates or the pattern of its labels. These are firm enough to convict by."""
    if (indexed := indexed_days(history, rows)) is not None:
        return indexed
    labels = label_days(history, truth)
    return labels.start if labels else None


def observed_days(history: History, rows: Rows, truth: Rows | None) -> np.ndarray | None:
    """Each row's day by any means, for a timeline. A window of past days is dated by its label."""
    for own in filter(None, (rows, truth)):
        if (days := tabled_days(history, own)) is not None:
            return days
    days = stated_days(history, rows, truth)
    return level_days(history, truth) if days is None else days


def date_split(runs: SeriesRuns, split: Split, test_start: int | None = None) -> Dated:
    """Find the first judged day: from the rows themselves if they tell it, and otherwise by experiment."""
    history = runs.history
    days, has_long_lags = stated_days(history, split.judged, split.truth), False
    if split.vague and test_start is not None:
        start = test_start
    elif days is not None:
        start = first_day(history, split.judged, days)
    else:
        start, out_of_order = _search(runs, split, test_start or _likely_start(history, split))
        if out_of_order:
            return Dated(split, start, start, True)
        if (own := _own_first_day(history, split, start)) > start:
            start, has_long_lags = own, True
    if days is not None and len(days) > FEW_ROWS:
        middle = int(np.median(days))
    else:
        middle = start + max(len(split.judged) // 2, FEW_ROWS)
    middle = min(max(history.inside_period(middle), start + 1), len(history) - 1)
    return Dated(split, start, middle, has_long_lags=has_long_lags)


def later_training_rows(runs: SeriesRuns, split: Split, day: int) -> np.ndarray:
    """The training rows that belong to this day or a later one: both their features and their labels move."""
    return runs.labels(split.train, cut(day), differing_beyond_limits) & runs.features(split.train, cut(day))


def _own_first_day(history: History, split: Split, last_used: int) -> int:
    """The first judged day by the program's own column of dates, if that puts it after the training rows. Otherwise 0.

    A search finds only the last day that the first judged row's features use, which may be a week before its own. If
    that is the last training row's day, the rows may be windows, which the rule for the boundary knows.
    """
    trained, judged = _times(history, split.train), _times(history, split.judged)
    if trained is None or not split.train.event.is_dated_whole:
        return 0
    if (last_trained := int(history.days_of(trained).max())) == last_used:
        return 0
    if judged is not None:  # a row may stand for a week, and be dated by its start
        return history.first_day_from(judged.min()) if judged.min() > trained.max() else 0
    if (days := observed_days(history, split.judged, split.truth)) is None:  # as for a single row
        overlaps = rows_among(split.judged.event, split.train.event).any()
    else:
        overlaps = days.min() <= last_trained
    return 0 if overlaps else last_trained + 1


def _times(history: History, rows: Rows) -> np.ndarray | None:
    """The times that the program gives these rows, if they lie in the calendar."""
    times = rows.event.found_days if rows.event.days is None else rows.event.days
    if times is None or not history.has_dates:
        return None
    times = times[rows.index]
    fits = times.min() >= history.calendar[0] - _INDEX_MARGIN and times.max() <= history.calendar[-1] + _INDEX_MARGIN
    return times if fits else None


def first_day(history: History, rows: Rows, days: np.ndarray) -> int:
    """A row's own time may be one that the data lacks, as a holiday or midnight is. The row then begins a day later."""
    times = None if indexed_days(history, rows) is None else _times(history, rows)
    if times is None or _are_ends_of_periods(history, times):
        return int(days.min())
    return history.first_day_from(times.min())


def _are_ends_of_periods(history: History, times: np.ndarray) -> bool:
    """pandas dates a month by its last day, and a week of trading days by the Sunday after them."""
    own, calendar = pd.DatetimeIndex(times), pd.DatetimeIndex(history.calendar)
    are_weeks = (own.day_of_week == _SUNDAY).all() and not (calendar.day_of_week == _SUNDAY).any()
    return history.is_daily and own.nunique() > 1 and bool(are_weeks or own.is_month_end.all())


def _likely_start(history: History, split: Split) -> int:
    if (days := tabled_days(history, split.judged)) is not None and (np.diff(days) >= 0).all():
        return int(days[0])
    if labels := label_days(history, split.train):
        return int(labels.end.max()) + 1
    if (days := level_days(history, split.truth)) is not None:
        return int(days[0]) - 1
    days = level_days(history, split.train)
    return int(_USUAL_TRAINING_SHARE * len(history)) if days is None else int(days[-1])


def _search(runs: SeriesRuns, split: Split, hint: int) -> tuple[int, bool]:
    """The last day from which a change still moves every judged row. Counting unmoved rows makes it quick."""
    low, high, stride, older_at_high = 0, len(runs.history), 1, 0
    day = min(max(hint, 1), high - 1)
    while high - low > 1:
        moved = _judged_rows_moved(runs, split, day)
        older = _count_older(runs, split.judged, moved)
        if older > min(FEW_ROWS, len(moved) - 1) and later_training_rows(runs, split, day).sum() > LONGEST_HORIZON:
            return day, True
        if not older:
            low, day, stride = day, day + stride, stride * 4
        elif moved.any():
            # A row may stand for a week or a month. A step that passed no row is taken to have passed half of one.
            days_a_row = (high - day) / max(older_at_high - older, 0.5) if older_at_high else 1
            high, day, stride, older_at_high = day, day - max(round(older * days_a_row), 1), 1, older
        else:
            high, day, stride = day, day - older * stride, stride * 4
        if not low < day < high:
            day = (low + high) // 2
    if not low and not runs.features(split.judged, cut(1)).any():  # a first fold begins with the data
        raise Doubt(f"the rows that a model is judged on do not follow the {runs.history.noun}")
    return low, False


def _judged_rows_moved(runs: SeriesRuns, split: Split, day: int) -> np.ndarray:
    """If later data chooses the features, all rows differ whatever their days are. Their labels then tell."""
    if split.truth and len(split.truth) == len(split.judged) and not runs.keeps_columns(split.judged.event, cut(day)):
        return runs.labels(split.truth, cut(day))
    return runs.features(split.judged, cut(day))


def _count_older(runs: SeriesRuns, rows: Rows, moved: np.ndarray) -> int:
    """How many rows a change left alone because they come before it."""
    is_older = ~moved
    if moved[0] and moved[-1] and is_older.mean() < _STRAY_SHARE:
        return 0  # a row with a blank may be left with only its older features
    if moved.any() and is_older.any() and not is_tail(moved):
        is_older &= runs.features(rows, cut(1))  # some rows never move, as blank ones and days without rain do
    return int(is_older.sum() if rows.event.has_distinct_rows else is_older[: leading_unmoved(moved)].sum())
