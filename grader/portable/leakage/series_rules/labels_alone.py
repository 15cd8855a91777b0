"""The rules for a model whose judged rows carry no data: a forecast such as ARIMA's, or one from the calendar alone.

No feature can leak, so only the labels are watched. Data from a day inside the test must not move a training label,
not even by its scale.
"""

import numpy as np

from ...counting import counted
from ...results import Finding
from ..common_rules.transformers import statistic_leak
from ..evidence import impact
from ..evidence.timelines import split_timeline, training_days
from ..intervening.dating import LONGEST_HORIZON, Dated, first_day, indexed_days, observed_days
from ..intervening.differences import differing, differing_beyond_limits, is_tail
from ..intervening.label_patterns import of_returns
from ..intervening.series_runs import SeriesRuns, cut, spike
from ..watching.records import Doubt
from ..watching.schemes import NO_TEST
from ..watching.splits import SHORTEST_TEST, Split, rows_among
from .full_sample_statistic import transformer_with_test_rows
from .label_crosses_boundary import crossing
from .later_tests import has_the_last_label
from .shuffled_split import trained_on_later_rows

_SHARES_TRIED = (0.5, 0.9)  # of the calendar. Shuffled rows show at the first, and a test at the end at the second
_LEAST_OLDER = 3  # judged rows that stay still. One or two may by chance
_LEAST_SMOOTHED = 3  # labels that share one day. A shifted series has one, and its differences two
_USUAL_STEPS = 0.9  # the share of the steps between rows that are no gaps in the data
_VARIED_SHARE = 0.5  # of labels that must differ, or some would stay still by chance


def leak_through_labels(runs: SeriesRuns, split: Split) -> Finding | None:
    history, train, truth = runs.history, split.train, split.truth or split.judged
    judged = _judged_days(runs, split)
    if judged is not None:
        days = [int(np.median(judged))]
    elif len(np.unique(truth.event.y)) > _VARIED_SHARE * len(truth):
        days = [int(share * len(history)) for share in _SHARES_TRIED]
        days += [len(history) - 1] if split.judged.event.extrapolates else []  # its test may be very short
    elif split.judged.event.extrapolates and not split.truth and not _follows_the_last_days(runs, split):
        return None
    elif not split.truth and not split.seen and has_the_last_label(runs, split):
        raise Doubt(NO_TEST)
    else:
        raise Doubt("the days that a model is judged on cannot be told")
    for day in days:
        if judged is None and (~runs.labels(truth, cut(day))).sum() < _LEAST_OLDER:
            continue
        dated = Dated(split, day if judged is None else int(judged.min()), day)
        flipped, trained = runs.labels(train, cut(day), differing_beyond_limits), training_days(history, dated)
        horizon = 0 if split.judged.event.extrapolates else LONGEST_HORIZON  # a forecaster's labels are their days' own
        later = flipped.sum() > horizon if trained is None else (flipped & (trained >= day)).any()
        if later:
            return trained_on_later_rows(runs, dated, flipped)
        if (scaled := runs.labels(train, cut(day), differing)).any() and not is_tail(scaled):
            return _statistic(runs, dated, scaled, runs.labels(train, cut(day)))
    if judged is None:
        return None
    return _smoothed_across(runs, split, middle=days[0]) or _overlapping(runs, Dated(split, int(judged.min()), days[0]))


def _overlapping(runs: SeriesRuns, dated: Dated) -> Finding | None:
    """A model of the calendar whose last training rows are its first test rows, as with `head(75)` and `tail(25)`."""
    split, trained = dated.split, training_days(runs.history, dated)
    if split.judged.event.extrapolates or split.seen or trained is None or trained.max() < dated.start:
        return None
    is_in_both = rows_among(split.judged.event, split.train.event)[split.judged.index].any()
    flipped = runs.labels(split.train, cut(dated.start))
    return crossing(runs, dated, flipped) if is_in_both and is_tail(flipped) else None


def _smoothed_across(runs: SeriesRuns, split: Split, middle: int) -> Finding | None:
    """A series that is smoothed with later days, before it is split, has test days in its last training values.

    The same day must move a test value too, or several training values where the forecast is only drawn. If it does
    not, the whole series may only be shifted.
    """
    judged = split.truth or split.judged
    if not split.judged.event.extrapolates or split.seen or (days := indexed_days(runs.history, judged)) is None:
        return None
    # A row that stands for a month may be dated by the last day of the month before, or by a holiday after that.
    stand_for_periods = bool((np.diff(days) > 1).any())
    start = max(int(days.min()) + stand_for_periods, first_day(runs.history, judged, days))
    if start + 1 >= len(runs.history) or not is_tail(flipped := runs.labels(split.train, cut(start))):
        return None
    for probe in (spike(start), spike(start + 1)):
        moved = runs.labels(split.train, probe).sum()
        if moved and (runs.labels(split.truth, probe).any() if split.truth else moved >= _LEAST_SMOOTHED):
            return crossing(runs, Dated(split, start, middle), flipped)
    return None


def dated_by_labels(runs: SeriesRuns, split: Split) -> Dated | None:
    """The split with its days, if it is judged on known days after those of its training rows."""
    trained = _trained_days(runs, split)
    if split.seen or trained is None or (_has_every_day(runs, trained) and not split.is_scored):
        return None
    if (judged := _judged_days(runs, split)) is None and split.judged.event.extrapolates:
        judged = np.arange(_day_after(trained), len(runs.history))[: len(split.truth or split.judged)]
    if judged is None or not len(judged) or judged.min() <= trained.max():
        return None
    return Dated(split, int(judged.min()), int(np.median(judged)))


def forecast_start(runs: SeriesRuns, split: Split) -> int | None:
    """The day on which a forecast begins, if the data goes on. That holds however its scores were matched to it."""
    trained = _trained_days(runs, split) if split.judged.event.extrapolates else None
    return None if trained is None or _has_every_day(runs, trained) else int(trained.max()) + 1


def dated_by_share(runs: SeriesRuns, split: Split) -> Dated | None:
    """A test on the last days, whose labels have no pattern that dates them, as running totals have none.

    Its days are a guess from its share of the rows, and serve only to tell its scores from earlier ones.
    """
    count = len(runs.history)
    if split.seen or not split.truth or not runs.labels(split.truth, cut(count - 1)).any():
        return None
    days = count * len(split.truth) // split.size
    middle = min(count - days // 2, count - 1)
    return None if runs.labels(split.train, cut(middle)).any() else Dated(split, count - days, middle)


def _judged_days(runs: SeriesRuns, split: Split) -> np.ndarray | None:
    """Without a score, a forecast is taken to be judged on whatever follows its training rows."""
    history = runs.history
    if not split.judged.event.extrapolates:
        days = observed_days(history, split.judged, split.truth)
        return _days_left_over(runs, split) if days is None else days
    trained = _trained_days(runs, split)
    has_every_day = trained is not None and _has_every_day(runs, trained)
    if split.truth and split.seen and trained is not None and not has_every_day:  # those may be scored by hand
        raise Doubt("a model is scored on days of its fit, and no score on the later days was seen")
    is_dynamic = split.truth and split.seen and split.truth.event is split.judged.event
    if is_dynamic or (not split.truth and not has_every_day and _overlaps_its_fit(split)):
        raise Doubt("a forecast begins inside the days of its fit, which is a leak if it is shown as a test")
    if split.truth:
        return observed_days(history, split.truth, split.truth)
    if has_every_day:
        raise Doubt(NO_TEST)
    return None if trained is None else np.arange(_day_after(trained), len(history))


def _days_left_over(runs: SeriesRuns, split: Split) -> np.ndarray | None:
    """Undated rows that are scored by hand are the days after an unbroken training period, if there are as many."""
    trained = None if split.truth or split.seen else _trained_days(runs, split)
    if trained is None or (np.diff(trained) != 1).any():
        return None
    left = np.arange(trained.max() + 1, len(runs.history))
    return left[: len(split.judged)] if len(split.judged) <= len(left) else None


def _overlaps_its_fit(split: Split) -> bool:
    """Whether a forecast's own dates begin with the last few of its fit. Prophet's, which has them all, does not."""
    fitted, forecast = split.train.event.days, split.judged.event.days
    if fitted is None or forecast is None:
        return False
    return bool(fitted[len(fitted) // 2] < forecast.min() <= fitted.max())


def _trained_days(runs: SeriesRuns, split: Split) -> np.ndarray | None:
    """A forecaster may also be fitted on the series' steps or returns."""
    if (days := observed_days(runs.history, split.train, split.train)) is not None:
        return days
    returns = of_returns(runs.history, split.train.event.y)
    return returns.end[split.train.index] if returns else None


def _day_after(trained: np.ndarray) -> int:
    """The first day that no training row stands for. A month's row may be dated by its first day, or just before."""
    steps = np.diff(np.unique(trained))
    stand_for_periods = len(steps) > 0 and np.median(steps) > 1
    return int(trained.max() + 1 + (np.quantile(steps, _USUAL_STEPS) if stand_for_periods else 0))


def _follows_the_last_days(runs: SeriesRuns, split: Split) -> bool:
    """If the training labels do not, not even by their scale, they hold nothing of a test at the end of the data."""
    return bool(runs.labels(split.train, cut(len(runs.history) - _LEAST_OLDER), differing).any())


def _has_every_day(runs: SeriesRuns, trained: np.ndarray) -> bool:
    return _day_after(trained) + SHORTEST_TEST > len(runs.history)


def _statistic(runs: SeriesRuns, dated: Dated, scaled: np.ndarray, flipped: np.ndarray) -> Finding:
    history, culprit = runs.history, transformer_with_test_rows(runs, dated)
    evidence = (
        f"Changing the {history.noun} from {history.date(dated.middle)} on, in the test period, changed the labels of "
        f"{counted(int(scaled.sum()), 'earlier training row')}."
    )
    spans = split_timeline(history, dated, training_days(history, dated, scaled), dated.middle)
    leak = statistic_leak(culprit, evidence, dated.split.train.event, spans)
    leak.impact = impact.of_statistic(flipped)
    return leak
