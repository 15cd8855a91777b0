"""A feature that looks ahead. Data from some day on must not move the features of rows from before that day."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...counting import counted
from ...results import Finding
from ..evidence import impact, origin
from ..evidence.timelines import split_timeline
from ..intervening.dating import (
    FEW_ROWS,
    Dated,
    indexed_days,
    label_days,
    observed_days,
    tabled_days,
)
from ..intervening.differences import is_tail, leading_unmoved
from ..intervening.series_changes import Change
from ..intervening.series_runs import SeriesRuns, cut, spike
from ..kinds import LOOK_AHEAD, finding, named_feature
from ..watching.splits import Rows
from .same_day_feature import same_day

_INSIDE_TRAINING = 40  # days before the test: further than labels and purges usually reach
_MOST_STEPS_BACK = 2  # each of half the training period, which is more than validation takes
_FURTHEST = 100  # rows ahead: half of a centred window of 200 days. What reaches further is a statistic
_SECOND_PROBE = 30  # days earlier: the same weekday, and the same place in most other periods
_LEAST_STUCK = 5  # labels with one value, which chance seldom gives to a measurement
_STEADY_ROWS, _STEADY_SHARE = 5, 0.8  # what must move, of the rows after the first that does


def days_ahead(runs: SeriesRuns, dated: Dated) -> tuple[int, Finding] | None:
    """By how many rows the features run ahead of their row or their label, and the finding."""
    if found := _seen_from_the_middle(runs, dated):
        return found
    # A join to the nearest day of a slower series looks ahead on only some days.
    joined = runs.history.day_that_joins_reach(dated.middle)
    if joined is None or not dated.start + _STEADY_ROWS < joined < 2 * dated.middle - dated.start - _STEADY_ROWS:
        return None
    return _seen_from_the_middle(runs, replace(dated, middle=joined))


def _seen_from_the_middle(runs: SeriesRuns, dated: Dated) -> tuple[int, Finding] | None:
    for given, labels, usual_day in _places_to_look(runs, dated):
        rows, truth = _oldest_first(runs, given, labels, usual_day)
        if (day := _where_labels_can_move(runs, dated, rows, truth, usual_day)) is None:
            continue
        if (first := _first_moved(runs, rows, day)) is None:
            continue  # a statistic moves other rows as well, so these rows cannot tell
        ahead, by_date = _rows_ahead(runs, rows, truth, day, first)
        if ahead > min(_FURTHEST, first):
            continue  # a statistic, which spares only the first rows since their lags were filled in
        if not ahead and truth is None and dated.forecast_days is None:
            continue  # without labels, a feature of the label's own day does not show
        if not ahead or (given is dated.split.train and not _recurs(runs, rows, day)):
            return None
        if ahead == 1 and not by_date and truth:
            leak = same_day(runs, dated, rows, truth, day, first)
            return (ahead, leak) if leak else None
        return ahead, _finding(runs, dated, rows, truth, day, first, ahead)
    return None


def _places_to_look(runs: SeriesRuns, dated: Dated) -> Iterator[tuple[Rows, Rows | None, int]]:
    """Rows, their labels, and a day among them."""
    split, history = dated.split, runs.history
    # What a metric was given may be a baseline or another model's predictions, which follow the features.
    is_labelled = split.is_scored or label_days(history, split.truth) is not None
    if len(split.judged) > FEW_ROWS and (is_labelled or indexed_days(history, split.judged) is not None):
        yield split.judged, split.truth if is_labelled else None, dated.middle
    elif dated.forecast_days is not None and _follows_its_own_days(runs, dated):
        return
    yield split.train, split.train, _late_training_day(runs, dated)
    if (days_a_row := runs.days_a_row(split)) > 1:  # that day may have come after every row of a year or a month
        yield split.train, split.train, max(dated.start - _STEADY_ROWS * days_a_row - days_a_row // 2, 1)


def _late_training_day(runs: SeriesRuns, dated: Dated) -> int:
    """A day shortly before the test, or an earlier one if validation rows or a long gap lie there."""
    train = dated.split.train
    day = runs.history.inside_period(dated.start - min(_INSIDE_TRAINING, len(train) // 3))
    if runs.days_a_row(dated.split) > 1:
        return day  # such rows have a place of their own in `_places_to_look`
    for _ in range(_MOST_STEPS_BACK):
        if runs.features(train, cut(day)).any():
            break
        day = runs.history.inside_period(day - min(len(train), day) // 2)
    return day


def _oldest_first(runs: SeriesRuns, rows: Rows, truth: Rows | None, day: int) -> tuple[Rows, Rows | None]:
    """A table of several shops or tickers often has all the days of one before those of the next.

    Without dates to sort by, the first shop is taken: its rows end where those that follow `day` first stop.
    """
    if truth and len(truth) != len(rows):
        return rows, truth
    if (days := tabled_days(runs.history, rows)) is not None:
        order = np.argsort(days, kind="stable")
    else:
        turns = np.flatnonzero(np.diff(moved := runs.features(rows, cut(day)))) + 1
        is_by_shop = len(turns) > 2 and not moved[0] and moved[-1] and np.diff(turns).min() > _STEADY_ROWS
        order = np.arange(turns[1] if is_by_shop else len(rows))
    return Rows(rows.event, rows.index[order]), truth and Rows(truth.event, truth.index[order])


def _where_labels_can_move(runs: SeriesRuns, dated: Dated, rows: Rows, truth: Rows | None, day: int) -> int | None:
    """This day, or another if the labels that seem older than their features all have one common value.

    Such labels may be stuck, as zeros are if they are too few for a swap, or if the program fails under one. A real
    leak shows among other labels too. None if there are no others.
    """
    if truth is None or len(truth) != len(rows) or label_days(runs.history, truth):
        return day
    if (first := _first_moved(runs, rows, day)) is None:
        return day
    ahead, by_date = _rows_ahead(runs, rows, truth, day, first)
    if by_date or not ahead or runs.labels(truth, spike(day)).any():
        return day
    labels = truth.event.y[truth.index, 0]
    seeming_older = labels[first : first + ahead - 1] if ahead > 1 else labels[first - 1 : first]
    is_other = labels != seeming_older[0]
    if np.ptp(seeming_older) or (~is_other).sum() < _LEAST_STUCK:
        return day
    others = np.flatnonzero(is_other[1:-1]) + 1
    if not len(others):
        return None
    row = max(others, key=lambda row: (is_other[row - 1], is_other[row + 1], -abs(row - first)))
    days = observed_days(runs.history, rows, truth)
    later = (row - first) * runs.days_a_row(dated.split) if days is None else days[row] - days[first]
    return int(np.clip(day + later, 1, len(runs.history) - 1))


def _follows_its_own_days(runs: SeriesRuns, dated: Dated) -> bool:
    """Whether a function's rows begin on its first forecast day, and first move on the day of the change."""
    moved = runs.features(dated.split.judged, cut(dated.middle))
    return is_tail(moved) and leading_unmoved(moved) == dated.middle - dated.start and _spans_the_test(dated)


def _spans_the_test(dated: Dated) -> bool:
    days = dated.forecast_days
    return days is not None and dated.start == days[0] and len(dated.split.judged) - len(days) in (0, 1)


def _moved_cells(runs: SeriesRuns, rows: Rows, day: int) -> np.ndarray:
    """The features that a change moves. A statistic moves a whole column, which must not hide what the others do."""
    moved = runs.feature_cells(rows, cut(day))
    return moved & ~moved.all(axis=0)


def _first_moved(runs: SeriesRuns, rows: Rows, day: int) -> int | None:
    """The row from which on a change moves the features, if it moves no others."""
    if not runs.keeps_columns(rows.event, cut(day)):
        return None
    moved: np.ndarray = np.any(_moved_cells(runs, rows, day), axis=1)
    rest = moved[(first := leading_unmoved(moved)) :]
    # Features with few values, such as signs, can keep them by chance.
    is_steady = len(rest) > _STEADY_ROWS and rest[:_STEADY_ROWS].all() and rest.mean() > _STEADY_SHARE
    if is_tail(moved) or (first and is_steady):
        return first
    # The reach of a two-sided filter fades in waves, so the earliest rows that it moves have gaps between them.
    unbroken = len(moved) - leading_unmoved(~moved[::-1])
    fades = unbroken - first <= _STEADY_ROWS and len(moved) - unbroken > 2 * _STEADY_ROWS
    return unbroken if first and fades else None


def _recurs(runs: SeriesRuns, train: Rows, day: int) -> bool:
    """Limits taken from the training rows may rightly move a few rows just before the change, but only by chance.

    Then the rows that move are the same wherever the change begins, whereas a feature's follow the change.
    """
    if (earlier := runs.history.inside_period(day - _SECOND_PROBE)) < FEW_ROWS or len(train) < 4 * _SECOND_PROBE:
        return True
    first = _first_moved(runs, train, earlier)
    return first is not None and _rows_ahead(runs, train, train, earlier, first)[0] > 0


def _rows_ahead(runs: SeriesRuns, rows: Rows, truth: Rows | None, day: int, first: int) -> tuple[int, bool]:
    """How many rows moved too early, and whether dates show it. If not, they moved no later than their labels."""
    days, labels = tabled_days(runs.history, rows), label_days(runs.history, truth)
    if days is not None and (steps := np.diff(days)).min() >= 0:
        # A row that stands for a week may be dated by the week's first day.
        slack = int(np.median(steps) > 1)
        if (ahead := int((days[first:] < day).sum()) - slack) > 0:
            return ahead, True
    if labels and indexed_days(runs.history, rows) is None and (ahead := int((labels.start[first:] < day).sum())):
        return ahead, bool((labels.end - labels.start).min() > 1)
    if truth is None:
        return 0, False
    flipped = runs.labels(truth, cut(day))
    if leading_unmoved(flipped) < first:
        return 0, False
    # A label that asks for a large move, and has one already, only yields to a calm market.
    flipped |= runs.labels(truth, (Change("calm", day),))
    # One that asks for a level may lie so far from it that it only yields to a record.
    if not labels and not flipped[first - 1]:
        flipped |= runs.labels(truth, spike(day))
    return max(leading_unmoved(flipped) - first + 1, 0) if flipped.any() else 0, False


def _finding(
    runs: SeriesRuns, dated: Dated, rows: Rows, truth: Rows | None, day: int, first: int, ahead: int
) -> Finding:
    history, fit = runs.history, dated.split.train.event
    early = _moved_cells(runs, rows, day) & (np.arange(len(rows)) < first + ahead)[:, None]
    early[first + 1 :] &= early[first]  # the last of these rows may be the day's own, where honest features move too
    days = observed_days(history, rows, truth)
    offending = None if days is None else days[early.any(axis=1) & (days < day)]
    where = "an earlier row than any whose label it changed"
    if offending is not None and len(offending):
        where = f"{counted(len(offending), 'row')} from before that day"
    message = (
        f"Changing the {history.noun} from {history.date(day)} on changed {named_feature(rows.event, early[first])} "
        f"in {where}."
    )
    leak = finding(LOOK_AHEAD, message, fit, split_timeline(history, dated, offending, day))
    leak.impact = impact.of_features(fit, early[first])
    early[first + 1 :] = False
    return origin.arising_at(leak, origin.of_features(runs, leak.kind, rows, cut(day), early))
