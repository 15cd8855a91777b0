"""A feature from the same day as its label. The value that settles the label must not move the row's features.

Neither must that day's high and low, which are known no sooner than its close. Any other value of the same day, such
as the open, the volume or another series, is honest: that is an ordinary regression.
"""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...results import Finding
from ..evidence import impact, origin
from ..evidence.timelines import split_timeline
from ..intervening import label_patterns
from ..intervening.dating import FEW_ROWS, Dated, label_days, observed_days
from ..intervening.series import History, Track
from ..intervening.series_changes import Column
from ..intervening.series_runs import Probe, SeriesRuns, cut
from ..kinds import LOOK_AHEAD, TARGET_IN_FEATURES, finding, named_feature
from ..watching.records import Doubt
from ..watching.splits import Rows

_RANGE_FIX = "Predict a day's close from what is known before it: that day's open, and the days before."
_COLUMNS_TRIED = 12  # one by one, to find what settles the label, at two runs each
_ALWAYS = 0.99  # of the days: real files have a few faulty rows
_TWIN_STEPS = 0.02  # an adjusted close moves as the close does, to within this share of a typical step


def same_day(runs: SeriesRuns, dated: Dated, rows: Rows, truth: Rows, day: int, row: int) -> Finding | None:
    """`row` is the first whose features a change from `day` on moves, and its label moves too."""
    history, fit = runs.history, dated.split.train.event
    for probe, what, is_range in _probes(runs, truth, day, row):
        if not (features := runs.feature_cells(rows, probe)[row]).any():
            continue
        if (own := _for_its_own_ticker(runs, truth, probe, row)) and not runs.features(rows, own)[row]:
            continue
        if _ends_before_its_label(runs, dated, rows, truth, probe, row):
            raise Doubt("a row's features and its label come from one period, and may or may not overlap")
        feature, is_number = named_feature(rows.event, features), len(np.unique(fit.y)) > 2
        change = f"Changing {what} from {history.date(day)} on changed {feature}"
        if is_range:
            message = f"{change} in the row whose label is of that same day. A day's range is known only at its close."
        else:
            message = f"{change} in the very row whose label that day settles, so the feature holds the answer."
        days = observed_days(history, rows, truth)
        spans = split_timeline(history, dated, None if days is None else days[[row]], day)
        is_own_day = is_number and not is_range and (days is None or days[row] >= day)
        leak = finding(TARGET_IN_FEATURES if is_own_day else LOOK_AHEAD, message, fit, spans)
        leak.fix, leak.impact = _RANGE_FIX if is_range else leak.fix, impact.of_features(fit, features)
        if is_range or is_own_day:  # no line computes these too early: they are wrongly chosen
            return leak
        cells = (np.arange(len(rows)) == row)[:, None] & features
        return origin.arising_at(leak, origin.of_features(runs, leak.kind, rows, probe, cells))
    return None


def change_of_the_label(runs: SeriesRuns, truth: Rows, day: int, row: int) -> tuple[Probe, str] | None:
    """The probe on only the column and ticker that settle this row's label, and what it changes."""
    for probe, what, _ in _probes(runs, truth, day, row):
        return _for_its_own_ticker(runs, truth, probe, row) or probe, what
    return None


def _probes(runs: SeriesRuns, truth: Rows, day: int, row: int) -> Iterator[tuple[Probe, str, bool]]:
    """Each probe, what it changes, and whether that is the day's range."""
    history = runs.history
    if len({track.id for track in history.tracks}) == 1:
        yield cut(day), f"the {history.noun}", False
    elif target := _settling_track(runs, truth, day, row):
        twins = _twins(history, target)
        closes = frozenset(twin.id for twin in twins)
        yield cut(day, closes), f"only `{history.name(target.id)}`", False
        if bounds := frozenset(bound for twin in twins for bound in _bounds(history, twin)) - closes:
            names = dict.fromkeys(f"`{history.name(column)}`" for column in sorted(bounds))
            yield cut(day, bounds), f"only {' and '.join(names)}", True


def _ends_before_its_label(runs: SeriesRuns, dated: Dated, rows: Rows, truth: Rows, probe: Probe, row: int) -> bool:
    """A row that stands for many hours may predict its afternoon from its morning, and one change then moves both."""
    if (steps := runs.days_a_row(dated.split)) == 1:
        return False

    def starting(day: int) -> Probe:
        return tuple(replace(change, day=day) for change in probe)

    days = range(probe[0].day, min(probe[0].day + 2 * steps, len(runs.history)))
    after = bisect.bisect(days, False, lo=1, key=lambda day: not runs.features(rows, starting(day))[row])
    return after < len(days) and bool(runs.labels(truth, starting(days[after]))[row])


def _for_its_own_ticker(runs: SeriesRuns, truth: Rows, probe: Probe, row: int) -> Probe | None:
    """Where a column holds several tickers, the same probe on only the one that settles this row's label."""
    families, columns = runs.history.families, probe[0].columns
    holders = [at for at, family in enumerate(families) if columns is None or columns & {t.id for t in family}]
    if len({families[at][0].id for at in holders}) == len(holders):
        return None
    for family in holders[:_COLUMNS_TRIED]:
        if runs.labels(truth, tuple(replace(change, columns=None, family=family) for change in probe))[row]:
            return tuple(replace(change, family=family) for change in probe)
    return None


def _settling_track(runs: SeriesRuns, truth: Rows, day: int, row: int) -> Track | None:
    """The column that the label follows. If it compares the close with the open, that is the close."""
    history = runs.history

    def settle_it(tracks: list[Track]) -> bool:
        return bool(runs.labels(truth, cut(day, frozenset(track.id for track in tracks)))[row])

    labels, levels = label_days(history, truth), label_patterns.of_levels(history, truth.event.y)
    alike = labels.track if labels else levels and levels[1]
    # The labels may have the pattern of the close, and yet come from a column that was worked out beforehand.
    if alike and settle_it(_twins(history, alike)):
        return alike
    tracks = {track.id: track for family in history.families for track in sorted(family, key=_lateness(family))[::-1]}
    tried = list(tracks.values())
    while len(tried) > _COLUMNS_TRIED:
        half = len(tried) // 2
        tried = tried[:half] if settle_it(tried[:half]) else tried[half:]
    return next((track for track in tried if settle_it([track])), None)


def _lateness(family: list[Track]) -> Callable[[Track], float]:
    """A close lies nearer to the next day's quotes than to the last day's, and an open the other way round."""
    centre = np.mean([track.levels for track in family], axis=0)
    return lambda track: np.abs(track.levels[1:] - centre[:-1]).mean() - np.abs(track.levels[:-1] - centre[1:]).mean()


def _twins(history: History, target: Track) -> list[Track]:
    """An adjusted close is a twin of the close, and so is the close of a file that is loaded a second time."""
    return [track for track in history.tracks if track is target or _are_twins(target, track)]


def _are_twins(target: Track, other: Track) -> bool:
    shared, own, others = np.intersect1d(target.days, other.days, return_indices=True)
    if len(shared) <= FEW_ROWS:
        return False
    steps = np.diff(target.levels[own])
    return bool(np.median(np.abs(steps - np.diff(other.levels[others]))) <= _TWIN_STEPS * np.abs(steps).mean())


def _bounds(history: History, target: Track) -> frozenset[Column]:
    """The columns that always lie above the target and always below it, if there are both."""
    others = [other for family in history.families if target in family for other in family if other is not target]
    highs = {other.id for other in others if (other.values >= target.values).mean() > _ALWAYS}
    lows = {other.id for other in others if (other.values <= target.values).mean() > _ALWAYS}
    return frozenset(highs | lows) if highs - lows and lows - highs else frozenset()
