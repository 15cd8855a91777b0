"""The kinds of leak, and the fix for each."""

import numpy as np

from ..results import Finding
from .watching.records import Event

BOUNDARY = "label-crosses-boundary"
LOOK_AHEAD = "look-ahead-feature"
FULL_SAMPLE = "full-sample-statistic"
SHUFFLED = "shuffled-split"
VALIDATION = "validation-leak"
SELECTION = "selection-on-test"
TARGET_IN_FEATURES = "target-in-features"
ROWS_IN_BOTH = "rows-in-both"
HONEST_IN_VALIDATION = {SELECTION, FULL_SAMPLE}  # validation rows may choose the model, and may be in its statistics

FIXES = {
    BOUNDARY: "Keep a training row only if its label is realized before the first test day.",
    LOOK_AHEAD: "Build each row's features from that day's and earlier prices: no negative shift, centred window or "
    "back-fill.",
    FULL_SAMPLE: "Fit every scaler, imputer, selector and threshold on the training rows alone, then apply it to the "
    "test rows.",
    SHUFFLED: "Split by date, so that every training row comes before every test row.",
    VALIDATION: "Validate on later rows than you fit on, leave a gap as long as the label looks ahead, as "
    "`TimeSeriesSplit(gap=1)` does for one day, and scale inside each fold.",
    SELECTION: "Choose the model and its parameters by validation inside the training period, and use the test rows "
    "only to report the result.",
    TARGET_IN_FEATURES: "Leave the target, and every column that is computed from it, out of the features.",
    ROWS_IN_BOTH: "Split first, then resample or augment the training rows alone.",
}

Timeline = list[dict[str, str]]


class Undecided(Exception):
    """An experiment found no leak, but could not rule one out. The instructor must judge the answer.

    `reason` is a whole sentence that quotes no data, so it may be shown for a hidden case too.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def finding(kind: str, message: str, at: Event | None = None, timeline: Timeline | None = None) -> Finding:
    """A finding of this kind, with its usual fix, placed at the call that the leak reaches."""
    cell, line = (at.cell, at.line) if at else (None, None)
    return Finding(kind, message, FIXES[kind], None, cell, line, timeline or [])


def named_feature(event: Event, columns: np.ndarray) -> str:
    """The first of the chosen columns of a call's features, as a message calls it."""
    position = int(columns.argmax())
    if len(event.columns) == len(columns) and event.raw is event.X:
        return f"the feature `{event.columns[position]}`"
    return f"feature number {position + 1}"
