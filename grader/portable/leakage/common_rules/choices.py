"""Whether test results choose the model: turn the results round, and see whether another model is used."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...results import Finding
from ..evidence import impact, origin
from ..intervening.runs import Runs
from ..kinds import SELECTION, Timeline, finding
from ..watching.records import Event, Records
from ..watching.schemes import Scheme
from ..watching.splits import Split
from .transformers import only_numbers_categories

_TIE_BREAK = 0.01  # survives rounding to two decimals


class Choices:
    """The two experiments on the `metrics` and the `predictions` of one set of test rows.

    `loop_variables` names the variables that merely hold a loop's last item, and so no choice.
    """

    def __init__(
        self,
        runs: Runs,
        metrics: Sequence[Event],
        predictions: Sequence[Event],
        loop_variables: Collection[str],
        timeline: Timeline | None = None,
    ) -> None:
        self._runs, self._metrics, self._predictions = runs, metrics, predictions
        self._loop_variables, self._timeline = loop_variables, timeline

    def by_scores(self) -> Finding | None:
        """A choice that follows the value of a metric."""
        replace = reversed_metrics(self._metrics)
        if replace and (leak := self._changed_by({"replace": replace}, "Reversing the order of the test scores")):
            return chosen_by(leak, [metric for metric in self._metrics if metric.key in replace])
        return None

    def by_predictions(self, spared: float = 0) -> Finding | None:
        """A choice by a score that is worked out by hand, which turns round with the predictions.

        The first rows of each prediction, up to the share `spared`, stay as they are.
        """
        models = list(dict.fromkeys(prediction.model for prediction in self._predictions))
        if len(models) < 2:
            return None
        # Numbers that all turn round may keep their ranks. But the best model loses once its half alone turns round.
        halves = [] if reversed_metrics(self._metrics) else [models[::2], models[1::2]]
        for turned in [models, *halves]:
            keys = [prediction.key for prediction in self._predictions if prediction.model in turned]
            if leak := self._changed_by({"flip": keys, "spared": spared}, "Turning the test predictions round"):
                return leak
        return None

    def _changed_by(self, instructions: Mapping[str, Any], action: str) -> Finding | None:
        if leak := _other_model_used(self._runs, instructions, action, self._timeline):
            return leak
        name = self._runs.effect_of(instructions, self._changed_variable)
        if name and not self._may_be_a_count(name, instructions):
            message = f"{action} changed which model or setting `{name}` holds."
            return finding(SELECTION, message, [*self._metrics, *self._predictions][0], self._timeline)
        return None

    def _may_be_a_count(self, name: str, instructions: Mapping[str, Any]) -> bool:
        """A count of errors may equal one of a loop's many settings by chance. Only a choice follows the loop alone."""
        control, models = self._runs.control.records, defaultdict(set)
        for prediction in self._predictions:
            models[prediction.site].add(prediction.model)
        turned = instructions.get("flip", ())
        in_loops = [key for key in turned if len(models[control.events[key].site]) > 1]
        if len(in_loops) in (0, len(turned)) or any(held in control.events for held in control.variables[name]):
            return False
        return not self._changed_variable(self._runs.tampered({**instructions, "flip": in_loops}).records)

    def _changed_variable(self, tampered: Records) -> str | None:
        """A variable that holds one of the tested models or of their differing settings, and then another."""
        control = self._runs.control.records
        fits = [control.events[prediction.model] for prediction in self._predictions]
        values = defaultdict(set)
        for fit in fits:
            for name, value in fit.settings.items():
                values[name].add(value)
        candidates = {fit.key for fit in fits}.union(*(group for group in values.values() if len(group) > 1))
        candidates -= {"True", "False", "None"}
        for name, held in control.variables.items():
            before, after = candidates.intersection(held), candidates.intersection(tampered.variables.get(name, ()))
            if name not in self._loop_variables and before - after and after - before:
                return name
        return None


def chosen_by_folds(
    runs: Runs, folds: Sequence[Scheme], tests: Sequence[Split], timeline: Timeline | None = None
) -> Finding | None:
    """These folds take in test rows. Their scores may be reported, but must not choose a model that is then tested."""

    def candidate(fit: Event) -> tuple[object, ...]:
        return fit.name, tuple(fit.settings.items()), fit.X.shape[1], tuple(fit.columns)

    tried = {own: candidate(runs.control.records.events[own.model]) for scheme in folds for own in scheme.predictions}
    later = [test for test in tests if any(own.order < test.train.event.order for own in tried)]
    if len(set(tried.values())) < 2 or not later:
        return None
    if scores := reversed_metrics(list(tried)):
        attempts: list[dict[str, Any]] = [{"replace": scores}]
    else:
        # Errors may keep their ranks if all predictions turn round. An AUC below a half rises if only its own do.
        tested = {candidate(test.train.event) for test in later}
        winners = [own.key for own in tried if tried[own] in tested]
        attempts = [{"flip": keys} for keys in (winners, [own.key for own in tried]) if keys]
    action, sites = "Turning round the results of folds that hold test rows", {test.train.event.site for test in later}
    return next(filter(None, (_other_model_used(runs, own, action, timeline, sites) for own in attempts)), None)


def _other_model_used(
    runs: Runs,
    instructions: Mapping[str, Any],
    action: str,
    timeline: Timeline | None,
    sites: Collection[str] | None = None,
) -> Finding | None:
    """The finding, if these instructions make a call give way to another. With `sites`, only calls made there count."""
    compare = partial(_substituted, runs.control.records, "replace" in instructions, sites)
    if event := runs.effect_of(instructions, compare):
        return finding(SELECTION, f"{action} changed which model or setting is used afterwards.", event, timeline)
    return None


def _substituted(control: Records, by_value: bool, sites: Collection[str] | None, tampered: Records) -> Event | None:
    """A call that gave way to another at the same place. Calls that only changed their order do not count.

    Unless `by_value`, the predictions themselves were changed, so only the shape of what a call is given counts.
    """

    def signature(records: Records, event: Event) -> tuple[object, ...]:
        fit = records.events.get(event.model, event)
        given = (event.X.tobytes(), event.given.tobytes()) if by_value else (event.X.shape, *event.columns)
        return event.kind, event.site, fit.name, tuple(fit.settings.items()), hash(given)

    def calls(records: Records) -> Counter[tuple[object, ...]]:
        """An encoder of the predictions is given other classes when they are turned round, and chooses nothing."""
        return Counter(signature(records, own) for own in records.events.values() if not only_numbers_categories(own))

    before, after = calls(control), calls(tampered)
    gone, new = before - after, after - before
    kinds = {kind for kind, *_ in new}
    events = (event for event in control.events.values() if sites is None or event.site in sites)
    return next((event for event in events if event.kind in kinds and signature(control, event) in gone), None)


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
        elif len({metric.scored or metric.model for metric in group}) > 1:
            # Rivals often tie on easy data. The first is then kept, unless it is made a little worse.
            worse = 1 if group[0].name.endswith(("error", "loss")) else -1
            new[group[0].key] = values[0] + worse * _TIE_BREAK
    return new


def chosen_by(leak: Finding, scores: Sequence[Event]) -> Finding:
    """Add what the scores that made the choice show. Their line is the origin, if all are computed on one."""
    leak.impact = impact.of_choice(scores)
    places = {score.place for score in scores}
    return origin.arising_at(leak, places.pop() if len(places) == 1 else None)


def uses_choice(runs: Runs, fit: Event, search: Event) -> bool:
    """Whether a model's settings follow a search's choice. They may merely agree with it, as defaults often do."""
    if not _bare(search.chosen) <= _bare(fit.settings):
        return False
    other = runs.tampered({"choose_otherwise": search.site}).records.events.get(fit.key, fit)
    # Settings that this place had before may only mean that fixed models came in another order.
    return all(other.settings != own.settings for own in runs.control.records.of_kind("fit") if own.site == fit.site)


def _bare(settings: dict[str, str]) -> set[tuple[str, str]]:
    return {(name.rpartition("__")[2], value) for name, value in settings.items()}
