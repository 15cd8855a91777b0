"""Validation that is shuffled, runs backwards, or leaves no gap. These are the rules for a test, applied to a fold."""

from dataclasses import replace

from ...results import Finding
from ..evidence import origin
from ..intervening.dating import Dated, label_days, stated_days
from ..intervening.runs import Runs
from ..intervening.series import History
from ..intervening.series_runs import SeriesRuns
from ..kinds import FIXES, VALIDATION, finding
from ..watching.records import Event
from ..watching.schemes import Scheme
from ..watching.splits import Split
from .label_crosses_boundary import crossing, crossing_labels, may_be_a_window
from .shuffled_split import shuffled

_PROBABILITY_FIX = (
    "Drop `probability=True` and rank by `decision_function`, or calibrate on folds that keep time order."
)


def doubtful_fold(history: History, scheme: Scheme) -> Split | None:
    """The fold to experiment on. None if the labels' own pattern shows that all keep order and gap."""
    for split in scheme.splits:
        trained, judged = label_days(history, split.train), stated_days(history, split.judged, split.truth)
        if trained is None or judged is None or trained.end.max() >= judged.min():
            return split
    return None


def fold_leak(runs: SeriesRuns, scheme: Scheme, dated: Dated, rows_are_forecasts: bool) -> Finding | None:
    """`rows_are_forecasts` says that each row is known to belong to the last day of its features."""
    dated, has_folds = replace(dated, role="validation"), len(scheme.splits) > 1
    subject, ending = ("The validation folds", "") if has_folds else ("The validation split", "s")
    if dated.split.vague:  # a score of the whole training period, of which the fit left some rows out
        return None
    if leak := shuffled(runs, dated):
        lead = f"{subject} break{ending} time order."
    elif not (flipped := crossing_labels(runs, dated)).any():
        return None
    elif rows_are_forecasts or not may_be_a_window(runs, dated, flipped):
        leak, lead = crossing(runs, dated, flipped), f"{subject} leave{ending} too short a gap."
    else:
        return None
    return replace(leak, kind=VALIDATION, message=f"{lead} {leak.message}", fix=FIXES[VALIDATION])


def shuffles_inside(runs: Runs, fit: Event) -> Finding:
    """The finding for a model that cuts shuffled folds of its own."""
    message = (
        "A model is fitted with `probability=True`, which calibrates it on shuffled folds: later days are used to "
        "predict earlier ones."
    )
    leak = replace(finding(VALIDATION, message, fit), fix=_PROBABILITY_FIX)
    return origin.arising_at(leak, origin.of_folds(runs, fit))
