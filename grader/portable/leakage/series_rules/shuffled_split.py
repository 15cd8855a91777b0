"""A shuffled split. Data from a day inside the test must not move training rows while older test rows stay still."""

import numpy as np

from ...counting import counted
from ...results import Finding
from ..evidence import impact, origin
from ..evidence.timelines import judged_days, split_timeline, training_days
from ..intervening.dating import Dated, indexed_days, later_training_rows, stated_days
from ..intervening.differences import is_tail
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import BOUNDARY, SHUFFLED, finding
from ..watching.records import Doubt
from ..watching.splits import NEARLY_ALL

_LEAST_LATER_ROWS = 3  # one or two may be labels that cross the boundary, beside a feature that looks ahead


def shuffled(runs: SeriesRuns, dated: Dated) -> Finding | None:
    split, day, history = dated.split, dated.middle, runs.history
    indexed, judged = indexed_days(history, split.train), indexed_days(history, split.judged)
    if indexed is not None and judged is not None and indexed.max() < judged.min():
        return None  # whatever moves these training rows, it is not their own days
    flipped, later = runs.labels(split.train, cut(day)), later_training_rows(runs, split, day)
    if stated_days(history, split.judged, split.truth) is None and runs.features(split.judged, cut(day)).all():
        return None  # nothing shows that any judged row is older than this day
    # A threshold taken from all days flips labels too, and a transformer fitted on all days moves every row.
    told_apart = flipped.mean() > NEARLY_ALL or not runs.features(split.train, cut(day)).all()
    # With a long horizon, most of the labels that flip are those of rows from just before the day.
    is_scattered = not is_tail(flipped) and np.array_equal(later, runs.features(split.train, cut(day)))
    by_experiment = told_apart and later.sum() >= max(_LEAST_LATER_ROWS, 0 if is_scattered else flipped.sum() / 2)
    by_index = indexed is not None and bool((flipped & (indexed >= day)).any())
    if not (dated.out_of_order or by_index or by_experiment):
        return None
    if not by_index and split.truth and not split.seen and runs.labels(split.truth, cut(day)).all():
        # No judged label is older than this day, so a judged row may merely have old features, such as last year's.
        raise Doubt("the days that a model is judged on cannot be told")
    return trained_on_later_rows(runs, dated, flipped)


def trained_on_later_rows(runs: SeriesRuns, dated: Dated, flipped: np.ndarray) -> Finding:
    """The finding, once a change from the middle day on has moved the training labels in `flipped`."""
    split, history, fit = dated.split, runs.history, dated.split.train.event
    if not history.has_dates and any(
        is_tail(moved[::-1]) for moved in (flipped, runs.features(split.train, cut(dated.middle)))
    ):
        raise Doubt("it turns the order of its rows round, and no dates are read that say which order is right")
    count = counted(int(flipped.sum()), "training label")
    evidence = f"changing the {history.noun} from {history.date(dated.middle)} on changed {count}"
    trained, judged = training_days(history, dated), judged_days(history, dated)
    offending = None if trained is None or judged is None or not len(judged) else trained[trained >= judged.min()]
    spans = split_timeline(history, dated, offending, dated.middle)
    if split.seen:
        message = f"The model is fitted on the very rows that it is tested on: {evidence}."
        leak = origin.arising_at(finding(BOUNDARY, message, fit, spans), origin.of_fit_on_test_rows(runs, split))
    else:
        message = (
            f"The model is fitted on days that come after some of its {dated.role} rows: {evidence}, yet it is judged "
            "on rows from before that day."
        )
        leak = origin.arising_at(finding(SHUFFLED, message, fit, spans), origin.of_split(runs, dated, dated.middle))
    leak.impact = "" if offending is None else impact.of_training_rows(len(offending), len(split.train))
    return leak
