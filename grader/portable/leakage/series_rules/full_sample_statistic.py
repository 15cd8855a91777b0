"""A statistic of all rows. Data from the test period must not move training rows, nor earlier test rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...counting import counted
from ...results import Finding
from ..common_rules.transformers import MOST_TRIED, feeds, leak_by_feeding, only_numbers_categories, statistic_leak
from ..evidence import impact, origin
from ..evidence.timelines import split_timeline
from ..intervening.dating import Dated, observed_days, stated_days
from ..intervening.differences import differing, is_tail
from ..intervening.series_runs import SeriesRuns, cut
from ..watching.records import Event
from ..watching.splits import Rows

_BEYOND_A_WINDOW = 0.25  # of the training rows: more than a label or a feature that looks ahead can move


@dataclass(frozen=True)
class _Evidence:
    """The change from `day` on moved these rows, as `effect` says."""

    day: int
    effect: str
    rows: Rows
    moved: np.ndarray


def full_sample(runs: SeriesRuns, dated: Dated, explained: bool) -> Finding | None:
    """`explained` says that another leak already accounts for what the first test days do to the training rows."""
    split, history = dated.split, runs.history
    evidence = next(_evidence(runs, dated, explained), None)
    if evidence is None:
        return _in_use_all_the_same(runs, dated)
    culprit, probe, rows = transformer_with_test_rows(runs, dated), cut(evidence.day), evidence.rows
    change = f"Changing the {history.noun} from {history.date(evidence.day)} on, in the {dated.role} period,"
    days = observed_days(history, rows, rows if rows is split.train else split.truth)
    spans = split_timeline(history, dated, None if days is None else days[evidence.moved], evidence.day)
    leak = statistic_leak(culprit, f"{change} changed {evidence.effect}.", split.train.event, spans)
    if rows is split.train and "features" in evidence.effect:
        leak.impact = impact.of_statistic(runs.input_cells(rows, probe))
    if culprit:
        return leak
    cells = runs.raw_cells(rows, probe) & evidence.moved[:, None]
    return origin.arising_at(leak, origin.of_features(runs, leak.kind, rows, probe, cells))


def transformer_with_test_rows(runs: SeriesRuns, dated: Dated) -> Event | None:
    """A transformer whose own rows follow the test period: the last one before the model, or else the first after."""
    suspects = list(_fitted_with_test_rows(runs, dated))
    earlier = [fit for fit in suspects if fit.order < dated.split.train.event.order]
    return next(iter(earlier[::-1] + suspects), None)


def transformer_on_both_sides(runs: SeriesRuns, dated: Dated) -> Finding | None:
    """For a shuffled split, where days cannot tell: a transformer in use was fitted on the judged rows themselves.

    If the model is scored on several sets of rows, any may be its validation, so the transformer must have them all.
    """
    model, records = dated.split.train.event, runs.control.records
    if not dated.split.judged.event.has_distinct_rows:
        return None
    splits = (scheme.first for scheme in runs.schemes.certain)
    scored = [own.judged for own in splits if own.train.event is model and own.is_scored and not own.seen]
    sets = {rows.identity: rows for rows in (dated.split.judged, *scored)}.values()
    judged_rows = {bytes(row) for rows in sets for row in rows.event.raw[rows.index]}
    size = max(dated.split.size, len(dated.split.train) + len(judged_rows))
    for fit in records.of_kind("fit"):
        if fit.predicts or fit.order >= model.order or only_numbers_categories(fit):
            continue
        # Windows cut from a scaled series are no rows of the scaler's, but then it had more rows than both sides.
        has_them = judged_rows <= set(map(bytes, fit.raw)) or len(fit.X) >= size
        if has_them and feeds(runs, fit, model, labels_may_move=True):
            return leak_by_feeding(fit)
    return None


def _in_use_all_the_same(runs: SeriesRuns, dated: Dated) -> Finding | None:
    """A selector can be fitted with test rows and still choose alike, so ask whether its choice is used at all."""
    model = dated.split.train.event
    earlier = [fit for fit in _fitted_with_test_rows(runs, dated) if fit.order < model.order and not fit.chosen]
    for fit in earlier[-MOST_TRIED:]:
        if feeds(runs, fit, model, labels_may_move=True):
            leak = leak_by_feeding(fit, split_timeline(runs.history, dated, None))
            leak.impact = "Changing the test period did not change what it gave this time, so the effect is small."
            return leak
    return None


def _evidence(runs: SeriesRuns, dated: Dated, explained: bool) -> Iterator[_Evidence]:
    train, judged = dated.split.train, dated.split.judged
    if runs.only_gains_categories(train, cut(dated.middle)):  # as a class for crashes, which the real days lack
        return
    for day in (dated.middle,) if explained else (dated.middle, dated.start):
        moved, own = runs.inputs(train, cut(day)), runs.features(train, cut(day))
        if moved.any() and not is_tail(own) and (day == dated.middle or moved.mean() > _BEYOND_A_WINDOW or moved[0]):
            yield _Evidence(day, f"the features of {counted(int(moved.sum()), 'training row')}", train, moved)
        flipped = runs.labels(train, cut(day), differing)
        if day == dated.middle and flipped.any() and not is_tail(flipped):
            yield _Evidence(day, f"the labels of {counted(int(flipped.sum()), 'earlier training row')}", train, flipped)
        if runs.loses_early_rows(train.event, cut(day)):
            yield _Evidence(day, "which of the early rows are kept for training", train, np.zeros(len(train), bool))
    moved = runs.inputs(judged, cut(dated.middle))
    earlier = ~runs.features(judged, cut(dated.middle))
    if (days := stated_days(runs.history, judged, dated.split.truth)) is not None and not explained:
        earlier |= (days < dated.middle) & ~np.bool_(is_tail(moved))
    if count := int((moved & earlier).sum()):
        yield _Evidence(dated.middle, f"the features of {counted(count, 'earlier test row')}", judged, moved & earlier)


def _fitted_with_test_rows(runs: SeriesRuns, dated: Dated) -> Iterator[Event]:
    """The first fit at each place before the test whose rows follow the test period, apart from judged models."""
    split, records = dated.split, runs.control.records
    judged_models = {prediction.model for prediction in records.of_kind("predict")}
    first_at: dict[str, Event] = {}
    for fit in records.of_kind("fit"):
        if fit.order < split.judged.event.order and fit is not split.train.event and not only_numbers_categories(fit):
            first_at.setdefault(fit.site, fit)
    for fit in first_at.values():
        is_judged = fit.predicts and fit.key in judged_models
        if not fit.in_tuner and runs.features(Rows.all_of(fit), cut(dated.middle)).any() and not is_judged:
            yield fit
