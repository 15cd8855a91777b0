"""A label that crosses the boundary. Data from the first test day on must not move any training label."""

import numpy as np

from ...counting import counted
from ...results import Finding
from ..evidence import impact, origin
from ..evidence.timelines import split_timeline, training_days
from ..intervening.dating import Dated, indexed_days, label_days, observed_days, tabled_days
from ..intervening.differences import is_tail, leading_unmoved
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import BOUNDARY, finding
from ..watching.splits import Rows

MAY_LACK_A_PURGE = (
    "The last training label is realized on the day that the first test row's features end. If each row is a window "
    "of past days that predicts the next, that is honest. If a row belongs to the day of its features, drop the last "
    "training row."
)


def crossing_labels(runs: SeriesRuns, dated: Dated) -> np.ndarray:
    """Which training labels are realized on or after the first judged day."""
    train = dated.split.train
    flipped = runs.labels(train, cut(dated.start))
    if not flipped.any():
        return flipped
    far = runs.labels(train, cut(dated.middle))
    if far.any() and not is_tail(far):  # a threshold from all days, which may flip any label
        exact = label_days(runs.history, train)
        crosses = exact.end.max() >= dated.start if exact else _ends_with_crossing_labels(runs, dated, flipped)
        return flipped & crosses & (np.arange(len(flipped)) == len(flipped) - 1)
    if _has_early_rows(runs, train, flipped):  # so may one from some of the days, which `far` does not reach
        return flipped & _ends_with_crossing_labels(runs, dated, flipped)
    return flipped


def may_be_a_window(runs: SeriesRuns, dated: Dated, flipped: np.ndarray) -> bool:
    """Whether this may be an honest window of past days that predicts the next, split by position.

    That looks just like one missing purged day, unless the program's own dates say which day a row belongs to.
    """
    split, history = dated.split, runs.history
    if indexed_days(history, split.judged) is not None:
        return False
    days = tabled_days(history, split.train)
    # The columns of a window match a table's rows at several lags, so then only an index dates them.
    is_firm = indexed_days(history, split.train) is not None or not split.train.event.has_lagged_columns
    if days is not None and days[flipped].max() < dated.start and is_firm:
        return False
    return flipped.sum() == 1 or not runs.labels(split.train, cut(dated.start + 1)).any()


def crossing(runs: SeriesRuns, dated: Dated, flipped: np.ndarray) -> Finding:
    """The finding for these crossing labels."""
    history, train, count = runs.history, dated.split.train, int(flipped.sum())
    first_day = history.date(dated.start)
    message = (
        f"Changing the {history.noun} from {first_day}, the first {dated.role} day, changed "
        f"{counted(count, 'training label')}."
    )
    if labels := label_days(history, train):
        last = int(labels.end.argmax())
        message += (
            f" The label of the training row of {history.date(labels.start[last])} is realized on "
            f"{history.date(labels.end[last])}, which is not before {first_day}."
        )
    spans = split_timeline(history, dated, training_days(history, dated, flipped), dated.start)
    leak = finding(BOUNDARY, message, train.event, spans)
    leak.impact = impact.of_training_rows(count, len(train))
    return origin.arising_at(leak, origin.of_split(runs, dated, dated.start, len(train) - int(flipped.argmax())))


def _has_early_rows(runs: SeriesRuns, train: Rows, flipped: np.ndarray) -> bool:
    """Whether labels flipped here and there in the older half of the rows, where no horizon explains it."""
    days = observed_days(runs.history, train, train)
    order = np.arange(len(train)) if days is None else days
    return not is_tail(flipped) and bool(flipped[order < np.median(order)].any())


def _ends_with_crossing_labels(runs: SeriesRuns, dated: Dated, flipped: np.ndarray) -> bool:
    """If the last few labels cross, the very last is settled that many days later. A threshold still flips it then."""
    count = leading_unmoved(~flipped[::-1])
    settled = min(dated.start + count, len(runs.history) - 1)
    return count > 0 and not runs.labels(dated.split.train, cut(settled))[-1]
