"""Finding a test that is very short, scored by hand or lost. If it were missed, its validation would be accused."""

import contextlib
from collections.abc import Sequence

import numpy as np

from ..intervening.dating import FEW_ROWS, Dated
from ..intervening.series_runs import SeriesRuns, cut
from ..watching.records import Doubt
from ..watching.schemes import Scheme
from ..watching.splits import SHORTEST_TEST, Split, rows_among

_LEAST_DAYS_LEFT = 2  # after a validation. Many notebooks lose the last day alone, when they cut their windows
_LEAST_LOST_DAYS = 2 * FEW_ROWS  # of a test that was not seen. Fewer at the end may only lack their labels


def short_tests(runs: SeriesRuns) -> list[Scheme]:
    """The predictions of a few rows that come after all other held-out days, and are enough for experiments."""
    usable = [scheme for scheme in runs.schemes.short if scheme.rows_judged >= SHORTEST_TEST]
    return [scheme for scheme in later_tests(runs, runs.schemes.certain) if scheme in usable] if usable else []


def later_tests(runs: SeriesRuns, known: Sequence[Scheme]) -> list[Scheme]:
    """The predictions, beside those of the `known` schemes, that could be a test of days after all of theirs."""
    taken = {prediction.key for scheme in known for prediction in scheme.predictions}
    untaken = (own for own in runs.schemes.possible if own.first.judged.event.key not in taken)
    if not (others := [scheme for scheme in untaken if not scheme.tuning]):
        return []
    with contextlib.suppress(Doubt):
        unseen = (scheme for scheme in known if not scheme.tuning and not scheme.first.seen)
        holdouts = [scheme for scheme in unseen if not has_the_last_label(runs, scheme.first)]
        later = (scheme for scheme in others if all(_comes_after(runs, scheme, own) for own in holdouts))
        return [scheme for scheme in later if not has_the_last_label(runs, scheme.first)]
    return []


def leaves_days_for_a_test(runs: SeriesRuns, scheme: Scheme) -> bool:
    """Whether it is a hold-out or folds whose rows end well before the data does. A forecast has only its labels."""
    split, last_days = scheme.splits[-1], cut(max(len(runs.history) - _LEAST_LOST_DAYS, 1))
    if split.seen or (len(scheme.splits) > 1 and not scheme.tuning):
        return False
    with contextlib.suppress(Doubt):
        if split.judged.event.extrapolates:
            return split.truth is not None and not runs.labels(split.truth, last_days).any()
        return not runs.features(split.judged, last_days).any()
    return True


def has_the_last_label(runs: SeriesRuns, split: Split) -> bool:
    """Whether its model is fitted up to the last day, which leaves no later one to test it on."""
    return bool(runs.labels(split.train, cut(len(runs.history) - 1)).any())


def has_no_labels_yet(runs: SeriesRuns, dated: Dated) -> bool:
    """Whether it predicts the last rows, whose labels lie beyond the data, as after `shift(-30)`. That is no test."""
    split = dated.split
    if split.truth or split.seen or dated.out_of_order or runs.features(split.train, cut(dated.middle)).any():
        return False
    # A threshold or a smoothing that takes in the last day moves other labels than the last.
    return np.flatnonzero(runs.labels(split.train, cut(len(runs.history) - 1))).tolist() == [len(split.train) - 1]


def _comes_after(runs: SeriesRuns, scheme: Scheme, holdout: Scheme) -> bool:
    """Whether its model is a refit on more rows, or it has a few new rows and the holdout ends before the data does."""
    split, truth = scheme.first, holdout.splits[-1].truth
    if len(split.train) > max(len(own.train) for own in holdout.splits):
        return split.judged.event.extrapolates or not split.seen
    is_new = not split.seen and not rows_among(split.judged.event, holdout.first.judged.event).any()
    if truth is None or not is_new or not scheme.is_short:
        return False
    ends_early = not runs.labels(truth, cut(max(len(runs.history) - _LEAST_DAYS_LEFT, 1))).any()
    return ends_early and bool(runs.features(split.judged, cut(1)).any())  # rows that were typed in never move
