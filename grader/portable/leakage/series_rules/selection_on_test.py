"""Test results that choose the model. Turning the results round must not change which model is used."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...results import Finding
from ..evidence import impact, origin
from ..evidence.timelines import judged_days, split_timeline
from ..intervening.dating import Dated
from ..intervening.runs import Runs
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import SELECTION, Timeline, finding
from ..watching.records import Event, Records
from ..watching.schemes import Scheme
from ..watching.splits import Rows

_REACHING = 0.1  # of a score's labels: more than can reach a day by looking ahead from before it

Tests = Sequence[tuple[Scheme, Dated]]


def reversed_metrics(metrics: Sequence[Event], of_any_rows: bool = False) -> dict[str, float]:
    """New values that rank the other way round. They keep their range, so `auc > 0.5` is seldom what changes.

    Scores are rivals if they are of one kind and, unless `of_any_rows`, have the same labels.
    """
    rivals = defaultdict(list)
    for metric in metrics:
        if metric.value is not None and np.isfinite(metric.value):
            kind = metric.name if metric.kind == "metric" else "score"
            rivals[kind, b"" if of_any_rows else metric.y.tobytes()].append(metric)
    new: dict[str, float] = {}
    for group in rivals.values():
        values = [metric.value or 0.0 for metric in group]
        if min(values) < max(values):
            new |= {metric.key: min(values) + max(values) - value for metric, value in zip(group, values, strict=True)}
    return new


def metrics_from(runs: SeriesRuns, day: int) -> list[Event]:
    """The metrics of every place whose labels all reach this day. Folds that begin earlier are validation."""
    by_place = defaultdict(list)
    for event in runs.control.records.events.values():
        if event.value is not None and len(event.y):
            by_place[event.site].append(event)
    reaching = (
        g for g in by_place.values() if all(runs.labels(Rows.all_of(e), cut(day)).mean() > _REACHING for e in g)
    )
    return [event for group in reaching for event in group]


def chosen_by(leak: Finding, scores: Sequence[Event]) -> Finding:
    """Add what the scores that made the choice show. Their line is the origin, if all are computed on one."""
    leak.impact = impact.of_choice(scores)
    places = {score.place for score in scores}
    return origin.arising_at(leak, places.pop() if len(places) == 1 else None)


def selection(runs: SeriesRuns, tests: Tests, tuning: Sequence[Scheme], incidental: Collection[str]) -> Finding | None:
    """`tests` begins with the latest. `incidental` names variables that merely hold a loop's last item."""
    holdouts = [(scheme, dated) for at, (scheme, dated) in enumerate(tests) if not at or len(scheme.splits) == 1]
    dated = tests[0][1]
    spans = split_timeline(runs.history, dated, judged_days(runs.history, dated))
    return next(_searches_with_test_rows(runs, holdouts, spans), None) or next(
        _choices(runs, holdouts, tuning, incidental, spans), None
    )


def _searches_with_test_rows(runs: SeriesRuns, tests: Tests, spans: Timeline) -> Iterator[Finding]:
    for search in (fit for fit in runs.control.records.of_kind("fit") if fit.chosen or fit.searches):
        for _, dated in tests:
            fit = dated.split.train.event
            if (
                fit.order > search.order
                and runs.labels(Rows.all_of(search), cut(dated.middle)).any()
                and uses_choice(runs, fit, search)
            ):
                message = (
                    f"The search that chose the tested model's parameters was given test rows: changing the "
                    f"{runs.history.noun} from {runs.history.date(dated.middle)} on changed its labels."
                )
                yield origin.arising_at(finding(SELECTION, message, search, spans), search.place)


def uses_choice(runs: Runs, fit: Event, search: Event) -> bool:
    """Whether a model has the settings that a search chose."""
    if search.chosen:
        return _bare(search.chosen) <= _bare(fit.settings)
    # A forecaster has so few orders to choose from that two may agree by chance.
    other = runs.tampered({"choose_otherwise": search.site}).records.events.get(fit.key, fit)
    # Orders that this place had before may only mean that fixed models came in another order.
    return all(other.settings != own.settings for own in runs.control.records.of_kind("fit") if own.site == fit.site)


def _bare(settings: dict[str, str]) -> set[tuple[str, str]]:
    return {(name.rpartition("__")[2], value) for name, value in settings.items()}


def _choices(
    runs: SeriesRuns, tests: Tests, tuning: Sequence[Scheme], incidental: Collection[str], spans: Timeline
) -> Iterator[Finding]:
    control = runs.control.records
    metrics = {event.key: event for _, dated in tests for event in metrics_from(runs, dated.middle)}
    predictions = [prediction for scheme, _ in tests for prediction in scheme.predictions]
    experiments: list[tuple[dict[str, Any], str, set[str] | None]] = []
    if replace := reversed_metrics(list(metrics.values())):
        experiments.append(({"replace": replace}, "Reversing the order of the test scores", None))
    # A score that is worked out by hand turns round with the predictions.
    if len({prediction.model for prediction in predictions}) > 1:
        experiments.append(({"flip": [p.key for p in predictions]}, "Turning the test predictions round", None))
    folds = [s for s in tuning if s.predictions and runs.features(s.splits[-1].judged, cut(tests[0][1].middle)).any()]
    if folds:
        flip = {"flip": [prediction.key for scheme in folds for prediction in scheme.predictions]}
        tested = {dated.split.train.event.site for _, dated in tests}
        experiments.append((flip, "Turning round the predictions of folds that hold test rows", tested))
    for orders, action, sites in experiments:
        if event := runs.effect_of(orders, partial(substituted, control, "replace" in orders, sites)):
            leak = finding(SELECTION, f"{action} changed which model or setting is used afterwards.", event, spans)
        elif sites is None and (
            name := runs.effect_of(orders, partial(changed_choice, control, predictions, incidental))
        ):
            at = next(iter(metrics.values()), predictions[0])
            leak = finding(SELECTION, f"{action} changed which model or setting `{name}` holds.", at, spans)
        else:
            continue
        yield chosen_by(leak, [metrics[key] for key in orders.get("replace", ())])


def substituted(control: Records, by_value: bool, sites: Collection[str] | None, tampered: Records) -> Event | None:
    """A call that gave way to another at the same place. Calls that only changed their order do not count."""

    def signature(records: Records, event: Event) -> tuple[object, ...]:
        fit = records.events.get(event.model, event)
        given = (event.X.tobytes(), event.given.tobytes()) if by_value else (event.X.shape, *event.columns)
        return event.kind, event.site, fit.name, tuple(fit.settings.items()), hash(given)

    before, after = (Counter(signature(r, event) for event in r.events.values()) for r in (control, tampered))
    gone, new = before - after, after - before
    kinds = {kind for kind, *_ in new}
    events = (event for event in control.events.values() if sites is None or event.site in sites)
    return next((event for event in events if event.kind in kinds and signature(control, event) in gone), None)


def changed_choice(
    control: Records, predictions: Sequence[Event], incidental: Collection[str], tampered: Records
) -> str | None:
    """A variable that holds one of the tested models or of their differing settings, and then another."""
    fits = [control.events[prediction.model] for prediction in predictions]
    values = defaultdict(set)
    for fit in fits:
        for name, value in fit.settings.items():
            values[name].add(value)
    candidates = {fit.key for fit in fits}.union(*(group for group in values.values() if len(group) > 1))
    candidates -= {"True", "False", "None"}
    for name, held in control.variables.items():
        before, after = candidates.intersection(held), candidates.intersection(tampered.variables.get(name, ()))
        if name not in incidental and before - after and after - before:
            return name
    return None
