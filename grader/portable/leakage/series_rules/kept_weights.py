"""A network that keeps its weights from an earlier fit. Data from the test period must not move that fit's labels."""

import numpy as np

from ...counting import counted
from ...results import Finding
from ..evidence.timelines import split_timeline
from ..intervening.dating import Dated
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import BOUNDARY, finding
from ..watching.records import Doubt
from ..watching.splits import NEARLY_ALL, Rows, rows_among


def kept_weights(runs: SeriesRuns, dated: Dated) -> Finding | None:
    split = dated.split
    for fit in runs.control.records.continued_by(split.train.event):
        had_them = rows_among(split.judged.event, fit).mean() > NEARLY_ALL
        learned = Rows(fit, np.arange(fit.learned or len(fit.y)))  # without those that `validation_split` sets aside
        if had_them and (flipped := runs.labels(learned, cut(dated.middle))).any():
            if not split.is_scored:
                raise Doubt("a network keeps its weights from an earlier fit on the rows that it may be tested on")
            message = (
                "The tested network keeps its weights from an earlier fit on its test rows: changing the "
                f"{runs.history.noun} from {runs.history.date(dated.middle)} on changed "
                f"{counted(int(flipped.sum()), 'label')} of that fit."
            )
            return finding(BOUNDARY, message, fit, split_timeline(runs.history, dated, None, dated.middle))
    return None
