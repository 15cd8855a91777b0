"""A shuffled split that no change can show, as where a filter for outliers keeps other rows after every change.

The rows that the model was given are looked up in the series as it was loaded. Its test rows must not lie scattered
among its training rows.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ...counting import counted
from ...results import Finding
from ..evidence import impact
from ..evidence.timelines import timeline
from ..intervening.locating import UNKNOWN, locate
from ..intervening.series_runs import SeriesRuns
from ..kinds import SHUFFLED, finding
from ..loading.tables import Table
from ..watching.splits import Rows, Split

_LEAST_TURNING = 1 / 4  # of the steps between rows. Shuffled rows go back in half of them, and sorted ones in none


def scattered_rows(runs: SeriesRuns, tables: Iterable[Table], row_guesses: Sequence[np.ndarray]) -> Finding | None:
    """`row_guesses` are lists of row labels that may be a split's rows."""
    splits = [own.first for own in runs.schemes.certain if not own.tuning and own.first.is_scored]
    findings = (_in_table(runs, split, table, row_guesses) for table in tables for split in splits if not split.seen)
    return next(filter(None, findings), None)


def _in_table(runs: SeriesRuns, split: Split, table: Table, row_guesses: Sequence[np.ndarray]) -> Finding | None:
    def days_of(rows: Rows, labels: Rows | None) -> np.ndarray | None:
        if table.times is None or labels is None or len(labels) != len(rows):
            return None
        positions = locate(rows, labels.event.y[labels.index], table, row_guesses)
        if positions is None:
            return None
        times = table.times[positions[positions != UNKNOWN]]
        return runs.history.days_of(times[~np.isnat(times)])

    trained, judged = days_of(split.train, split.train), days_of(split.judged, split.truth)
    # A trend follows any rows that are in order, so only shuffled rows are surely found in their own places.
    if trained is None or judged is None or not _is_shuffled(trained) or not _is_shuffled(judged):
        return None
    middle = int(np.median(judged))
    if not (count := int((trained > middle).sum())):
        return None
    message = (
        f"The model is fitted on days that come after some of its test rows. Its rows were found in `{table.source}`: "
        f"half of the test rows are from {runs.history.date(middle)} or before, and {counted(count, 'training row')} "
        "from later days."
    )
    offending = trained[trained >= judged.min()]
    spans = timeline(runs.history, train=trained, test=judged, offending=offending)
    leak = finding(SHUFFLED, message, split.train.event, spans)
    leak.impact = impact.of_training_rows(len(offending), len(split.train))
    return leak


def _is_shuffled(days: np.ndarray) -> bool:
    steps = np.diff(days)
    return len(steps) > 0 and bool(min((steps < 0).mean(), (steps > 0).mean()) > _LEAST_TURNING)
