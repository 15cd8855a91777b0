"""A forecast that is made by hand and holds its own answer, as a moving average without a shift does.

No model's fit shows it, only the metric that scores it on a test's days. The value that settles a day's label must not
move that day's forecast.
"""

import numpy as np

from ...results import Finding
from ..evidence.timelines import timeline
from ..intervening.dating import observed_days
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import TARGET_IN_FEATURES, finding
from ..watching.records import Event
from ..watching.splits import Rows
from .same_day_feature import change_of_the_label

_FIX = "Make each day's forecast from earlier days alone. A moving average needs `.shift(1)` before it is scored."


def same_day_forecast(runs: SeriesRuns, truth: Rows) -> Finding | None:
    """`truth` has the labels of a watched model's test, on which the program may score its baselines too."""
    metrics = [metric for metric in runs.control.records.of_kind("metric") if _scores_a_baseline(metric, truth.event)]
    days = observed_days(runs.history, truth, truth) if metrics else None
    if days is None:
        return None
    row = len(days) // 2
    day = int(days[row])
    for metric in metrics:
        scored = Rows(metric, truth.index)
        if runs.forecasts(scored, cut(day))[row] and (what := _settling_change(runs, scored, days, row)):
            message = (
                f"Changing {what} from {runs.history.date(day)} on changed the forecast that is scored against that "
                "very day, so the forecast holds the answer."
            )
            spans = timeline(runs.history, day, test=days, offending=days[[row]])
            leak = finding(TARGET_IN_FEATURES, message, metric, spans)
            leak.fix = _FIX
            return leak
    return None


def _scores_a_baseline(metric: Event, truth: Event) -> bool:
    has_the_labels = np.array_equal(metric.y, truth.y) and metric.given.shape == metric.y.shape
    return has_the_labels and not metric.scored and not np.array_equal(metric.given, metric.y)


def _settling_change(runs: SeriesRuns, scored: Rows, days: np.ndarray, row: int) -> str | None:
    """What was changed, if the label's own column moves this row's forecast and none of an earlier day."""
    day = int(days[row])
    # A row may be dated by the day on which its forecast is made, and that day's value is then fair to use.
    if day + 1 >= len(runs.history) or runs.labels(scored, cut(day + 1))[row]:
        return None
    if (change := change_of_the_label(runs, scored, day, row)) is None:
        return None
    probe, what = change
    moved = runs.forecasts(scored, probe)
    return what if runs.labels(scored, probe)[row] and moved[row] and not moved[days < day].any() else None
