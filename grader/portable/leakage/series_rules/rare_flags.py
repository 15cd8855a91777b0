"""A rare flag that looks ahead, as one for a local peak does.

A change from just any day on seldom moves such a flag, so here the change begins shortly after a row that has it.
"""

from collections.abc import Iterator

import numpy as np

from ...results import Finding
from ..evidence import impact, origin
from ..evidence.timelines import split_timeline
from ..intervening.dating import FEW_ROWS, Dated, observed_days
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import LOOK_AHEAD, finding, named_feature

_RARE_SHARE = 0.25  # of the rows. A commoner flag is likely to move wherever a change begins
_MOST_FLAGS = 2  # the rarest, at two runs each
_DAYS_AFTER = 2  # and not one, since a row's day may be known only to within a day


def flag_set_by_later_days(runs: SeriesRuns, dated: Dated) -> Finding | None:
    """Only judged rows are asked. A limit from the training period may rightly move the flags of training rows."""
    history, rows, fit = runs.history, dated.split.judged, dated.split.train.event
    days = observed_days(history, rows, dated.split.truth)
    if days is None or len(distinct := np.unique(days)) <= FEW_ROWS:
        return None
    if np.median(np.diff(distinct)) > 1:  # a row that stands for a week rightly holds its later days
        return None
    for column, row in list(_flagged_rows(runs, dated))[:_MOST_FLAGS]:
        day = int(days[row]) + _DAYS_AFTER
        if day >= len(history) or not runs.keeps_columns(rows.event, cut(day)):
            continue
        moved = runs.feature_cells(rows, cut(day))
        if moved[row, column] and not moved[days < days[row], column].any():
            early = np.zeros(moved.shape, bool)
            early[row, column] = True
            message = (
                f"Changing the {history.noun} from {history.date(day)} on changed "
                f"{named_feature(rows.event, early[row])} in the row of {history.date(days[row])}."
            )
            leak = finding(LOOK_AHEAD, message, fit, split_timeline(history, dated, days[[row]], day))
            leak.impact = impact.of_features(fit, early[row])
            return origin.arising_at(leak, origin.of_features(runs, leak.kind, rows, cut(day), early))
    return None


def _flagged_rows(runs: SeriesRuns, dated: Dated) -> Iterator[tuple[int, int]]:
    """For each rare flag that follows the series, the rarest first: its column, and a judged row that has it."""
    rows = dated.split.judged
    features = rows.event.raw[rows.index]
    is_rare = features != np.median(features, axis=0)
    flags = [at for at, column in enumerate(features.T) if len(np.unique(column)) == 2]
    for at in sorted(flags, key=lambda at: is_rare[:, at].sum()):
        flagged = np.flatnonzero(is_rare[:, at])
        if len(flagged) <= _RARE_SHARE * len(rows) and runs.feature_cells(rows, cut(dated.start))[:, at].any():
            yield at, int(flagged[(len(flagged) - 1) // 2])
