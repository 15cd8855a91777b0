"""Blanks that are filled from later rows. One day's value must not move the rows before it, where blanks were.

A statistic of the training rows, such as the mean that scales them, may rightly move every training row. So a row
convicts only if it follows a day just after it that late rows do not follow, and does not itself follow late days.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from ...counting import counted
from ...results import Finding
from ..evidence import origin
from ..evidence.timelines import split_timeline, training_days
from ..intervening.dating import FEW_ROWS, LONGEST_HORIZON, Dated, observed_days, stated_days
from ..intervening.differences import leading_unmoved, unscaled
from ..intervening.series import Gap
from ..intervening.series_changes import Change
from ..intervening.series_runs import Probe, SeriesRuns, cut, spike
from ..kinds import LOOK_AHEAD, finding, named_feature
from ..watching.splits import Rows

_USUAL_BLANKS = 4  # first rows that a window of five days, or any longer one, leaves blank
_LEAST_BLANKS = 2  # the day after the first row may be that of its label
_STARTS_TRIED, _GAPS_TRIED = 2, 3  # places at which a fill is sought, each of which costs further runs
_CLEAR_MOVE = 1e-3  # of a column's spread: far more than is left of a scaling that was undone
_LATE_SHARE = 0.4  # of the training rows: too late for a window from the first days, but not for a statistic
_FADED = 0.01  # of a move: what an exponential average may still carry into those late rows
_VARIED_SHARE = 0.2  # of a column's values that must differ, for equal first rows to be remarkable
_EVEN_SHARE = 0.9  # of the days, since a panel may lack a few rows
_LEAST_STEP = 1.5  # usual steps. A filled day adds a whole one, and a day on which a panel lacks some rows adds less
_EDGE = 5  # days beside the ends of the test rows, where a gap's probes would miss the rows


def back_filled(runs: SeriesRuns, dated: Dated, with_gaps: bool) -> Finding | None:
    """A filled value shows only beside the blank that it fills, so the probes go there."""
    return next(itertools.chain(_filled_start(runs, dated), _filled_gaps(runs, dated) if with_gaps else ()), None)


def _filled_start(runs: SeriesRuns, dated: Dated) -> Iterator[Finding]:
    """Windows leave the first rows blank. Dropping those rows is honest; filling them from below is not."""
    train, history = dated.split.train, runs.history
    days = observed_days(history, train, train)
    first_day = max(dated.start - len(train) - 1, 0) if days is None else int(days[0])
    repeats = _repeats_at_the_start(train)
    # A back-fill repeats its source. A feature that is computed from one does not, so it gets the usual probe.
    counts = [_USUAL_BLANKS, *np.unique(repeats[repeats > 0])[-_STARTS_TRIED:].tolist()]
    if repeats.max() > _USUAL_BLANKS:
        counts.append(_LEAST_BLANKS)  # an average of lags leaves many rows blank, yet is made from the very first days
    for blanks in dict.fromkeys(counts):
        day = first_day + blanks if days is None else int(days[min(blanks, len(days) - 1)])
        probe = spike(day)[:1]
        columns = _clearly_moved(runs, train, probe[0], min(blanks, _USUAL_BLANKS))
        if not columns.any() or not (first_day < day if days is not None else _is_after_row_one(runs, train, day)):
            continue
        far = day + (LONGEST_HORIZON if (repeats[columns] == blanks).any() else len(train) // 2)
        columns = _no_statistic_explains(runs, train, min(far, len(history) - 1), columns)
        if not columns.any():
            continue
        message = (
            f"Changing only the {history.noun} of {history.date(day)} changed {named_feature(train.event, columns)} in "
            "the first training row, which is from before that day: blanks are filled from later rows."
        )
        filled = runs.feature_cells(train, probe) & columns & (np.arange(len(train)) < blanks)[:, None]
        spans = split_timeline(history, dated, training_days(history, dated, filled.any(axis=1)))
        leak = finding(LOOK_AHEAD, message, train.event, spans)
        leak.impact = "It touches only the first training rows, so it will change the score little."
        yield origin.arising_at(leak, origin.of_features(runs, leak.kind, train, probe, filled))


def _repeats_at_the_start(train: Rows) -> np.ndarray:
    """For each column, how many of the rows after the first are equal to it."""
    values = train.event.raw[train.index]
    varied = np.array([len(np.unique(column)) > _VARIED_SHARE * len(column) for column in values.T])
    return np.array([leading_unmoved(column != column[0]) - 1 for column in values.T]).clip(0) * varied


def _clearly_moved(runs: SeriesRuns, train: Rows, change: Change, count: int) -> np.ndarray:
    """The columns in which the change moves each of the first `count` rows, and hardly any late row, beyond scaling."""
    before, other = train.event.raw, runs.run(change).records.events.get(train.event.key)
    if other is None or other.raw.shape != before.shape:
        return np.zeros(before.shape[1], bool)
    shifts = np.nan_to_num(np.abs(unscaled(before, other.raw) - before))[train.index]
    first, late = shifts[:count].min(axis=0), shifts[-int(_LATE_SHARE * len(train)) :].max(axis=0)
    return np.asarray((first > _CLEAR_MOVE * np.nan_to_num(before).std(axis=0)) & (late < _FADED * first))


def _no_statistic_explains(runs: SeriesRuns, train: Rows, far: int, columns: np.ndarray) -> np.ndarray:
    """Those of the columns whose first row does not follow a much later day, or follows it only by being scaled."""
    is_unscaled = columns & ~runs.raw_cells(train, cut(far))[0]
    is_only_scaled = columns & ~is_unscaled & ~runs.feature_cells(train, cut(far))[0]
    if is_only_scaled.any():
        # A running sum or peak carries one day into all later rows alike, and they then pass for scaled. So scaling
        # can be set aside only in a column that forgets a day again.
        moved = runs.feature_cells(train, spike(far)[:1])
        is_only_scaled &= ~moved[0] & ~moved[-FEW_ROWS:].any(axis=0)
    return np.asarray(is_unscaled | is_only_scaled)


def _is_after_row_one(runs: SeriesRuns, train: Rows, day: int) -> bool:
    """For rows without dates: the first labels must be settled before this day."""
    return 2 <= leading_unmoved(runs.labels(train, (*cut(day), Change("calm", day)))) < day + _USUAL_BLANKS + 2


def _first_moved(runs: SeriesRuns, rows: Rows, probe: Probe) -> int:
    return leading_unmoved(runs.features(rows, probe))


def _has_even_days(days: np.ndarray) -> bool:
    """Whether nearly every day has as many rows. In a list of events, a busy day would pass for a filled gap."""
    counts = np.unique(days, return_counts=True)[1]
    return bool((counts == np.median(counts)).mean() > _EVEN_SHARE)


def _filled_gaps(runs: SeriesRuns, dated: Dated) -> Iterator[Finding]:
    """A day's value starts to count at its own row. After a back-filled gap it starts at the gap's first row."""
    split, history = dated.split, runs.history
    first, last = dated.start - len(split.train) + LONGEST_HORIZON + 2 * _EDGE, dated.start + len(split.judged) - _EDGE

    def usable(gaps: Iterator[Gap]) -> list[Gap]:
        inside = (gap for gap in gaps if first < gap.days_after[0] < last)
        return [gap for gap in inside if not -_EDGE < gap.days_after[0] - dated.start <= gap.length]

    blanks = usable(history.gaps())
    # Spread over the list, which goes ticker by ticker.
    chosen = [blanks[at] for at in np.unique(np.linspace(0, len(blanks) - 1, _GAPS_TRIED).astype(int)) if blanks]
    trained = stated_days(history, split.train, split.train)
    trained = observed_days(history, split.train, split.train) if trained is None else trained
    if not _has_even_days(history.tracks[0].days if trained is None else trained):
        return
    if trained is None or len(np.unique(trained)) < len(trained):  # it may have rows for days without trading
        chosen += usable(history.closures())[:1]
    for gap in chosen:
        days, probes = gap.days_after, [spike(day, gap.family) for day in gap.days_after]
        rows = split.train if days[0] < dated.start else split.judged
        starts = [_first_moved(runs, rows, probe[:1]) for probe in probes[:2]]
        if starts[1] - starts[0] < 2:
            continue
        starts = [_first_moved(runs, rows, probe) for probe in probes]
        early, usual = np.diff(starts)
        if 0 < _LEAST_STEP * usual < early <= usual * (gap.length + 1) and starts[2] < len(rows):
            message = (
                f"Changing only the {history.noun} of {history.date(days[0])} changed the features of "
                f"{counted(int(early - usual), 'earlier row')} that had none: blanks are filled from later ones."
            )
            is_filled = np.arange(len(rows)) < starts[0] + early - usual
            filled = runs.feature_cells(rows, probes[0]) & is_filled[:, None]
            own = observed_days(history, rows, rows if rows is split.train else split.truth)
            spans = split_timeline(history, dated, None if own is None else own[filled.any(axis=1)])
            leak = finding(LOOK_AHEAD, message, split.train.event, spans)
            yield origin.arising_at(leak, origin.of_features(runs, leak.kind, rows, probes[0], filled))
