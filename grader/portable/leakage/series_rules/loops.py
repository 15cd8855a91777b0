"""Loops whose first turn, which is the one that the rules examine, does not stand for the others."""

import numpy as np

from ..intervening.dating import Dated
from ..intervening.series_runs import SeriesRuns, cut
from ..watching.records import Doubt
from ..watching.schemes import Scheme
from ..watching.splits import LEAST_JUDGED, SHORTEST_TEST, Rows


def ends_with_a_rival(scheme: Scheme) -> bool:
    """Whether a loop's last fit is for another target, horizon or set of features, and not for later days."""
    first, last = scheme.first, scheme.splits[-1]
    # A longer horizon costs rows. A loop that moves back through time loses a whole test's worth.
    is_as_long = -len(first.judged) < len(last.train) - len(first.train) < len(first.judged) / 2
    has_other_labels = not np.array_equal(last.train.event.y, first.train.event.y)
    is_judged_alike = last.is_scored or not (first.is_scored or last.seen or last.judged.event.extrapolates)
    is_a_test = not scheme.tuning and is_judged_alike and len(last.judged) >= LEAST_JUDGED
    return is_a_test and is_as_long and has_other_labels


def doubt_if_begun_at_the_end(runs: SeriesRuns, scheme: Scheme, dated: Dated) -> None:
    """A loop that predicts row by row is scored as a whole, so its first row must not follow the last days."""
    if not scheme.predictions or len(scheme.first.judged) > 1 or dated.start < len(runs.history) - SHORTEST_TEST:
        return
    for metric in runs.control.records.of_kind("metric"):
        is_its_score = metric.scored == scheme.predictions[-1].key and len(metric.y) > 2 * SHORTEST_TEST
        if is_its_score and not runs.labels(Rows.all_of(metric), cut(dated.start))[0]:
            raise Doubt("the first of its step-by-step predictions is made from later days than it is scored on")
