"""What a change to the test rows does outside a model's rows: to its settings, and to what is made of its predictions.

A class weight is a setting. A cut-off between classes, a correction of bias and a blend of models come after the
predictions, and show in what a metric is given.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...counting import counted
from ..intervening.differences import differing
from ..intervening.runs import Runs
from ..watching.records import Event, Records
from ..watching.splits import Split

_EXACT = 1e-5  # of the values' spread. What is left of a blend of 32-bit predictions is smaller
_ROWS_FOR_A_WEIGHT = 3  # with fewer, some blend of the predictions would give any values


@dataclass(frozen=True)
class Moved:
    """`effect` is a clause that begins with "changed", and `event` is the call in the control that it is about."""

    effect: str
    event: Event


def moved_setting(runs: Runs, fit: Event, before: Records, after: Records) -> Moved | None:
    """A parameter that differs between the two runs, though the model's rows do not."""
    old, new = before.events.get(fit.key), after.events.get(fit.key)
    if old is None or new is None or old.name != new.name or not np.array_equal(old.y, new.y):
        return None
    # A value that another fit had may only mean that fixed models came in another order.
    known = {setting for event in before.of_kind("fit") for setting in event.settings.items()}
    for name, value in new.settings.items():
        if (name, value) not in known and not name.endswith("random_state") and _is_steady(runs, fit, name):
            return Moved(f"changed the model's `{name[:60]}`, so that is computed with test rows", fit)
    return None


def _is_steady(runs: Runs, fit: Event, name: str) -> bool:
    """A seed or a name that is taken from the clock differs in every run."""
    return runs.tampered({}).records.events.get(fit.key, fit).settings.get(name) == fit.settings.get(name)


def moved_scored_values(runs: Runs, split: Split, before: Records, after: Records) -> Moved | None:
    """What is scored for a test row differs between the two runs, though its predictions and its label do not."""
    for moved in _moved_values(split, before, after):
        scored = runs.control.records.events.get(moved.event.key)
        repeated = runs.tampered({}).records.events.get(moved.event.key)
        if scored and repeated and np.array_equal(scored.given, repeated.given, equal_nan=True):
            return Moved(moved.effect, scored)
    return None


def _moved_values(split: Split, before: Records, after: Records) -> Iterator[Moved]:
    count = len(split.judged)
    metrics = [metric for metric in before.of_kind("metric") if metric.given.shape == metric.y.shape == (count, 1)]
    predictions = [prediction for prediction in before.of_kind("predict") if len(prediction.scores) == count]
    calls = Counter((metric.site, metric.name) for metric in metrics)
    # Values that another call had may only mean that fixed models are reported in another order.
    known = [metric.given for metric in metrics] + [prediction.scores for prediction in predictions]
    for metric in metrics:
        # More scores at one place than there are predictions make a curve over cut-offs, which chooses none.
        if calls[metric.site, metric.name] > len(predictions):
            continue
        sources = [prediction for prediction in predictions if prediction.order < metric.order]
        new_metric, *new_sources = (after.events.get(event.key) for event in (metric, *sources))
        pairs = [(old, new) for old, new in zip(sources, new_sources, strict=True) if new and len(new.scores) == count]
        if new_metric is None or not new_metric.given.shape == new_metric.y.shape == (count, 1):
            continue
        cuts = [(old, new) for old, new in pairs if _is_cut(old, metric) and _is_cut(new, new_metric)]
        if not any(old.model == split.train.event.key for old, _ in cuts or pairs):
            continue
        if not cuts and not _is_blend([old for old, _ in pairs], metric):
            continue
        stayed = ~differing(metric.y, new_metric.y)
        for old, new in cuts or pairs:
            stayed &= ~differing(old.scores, new.scores)
        if all((differing(values, new_metric.given) & stayed).any() for values in known):
            rows = counted(int((differing(metric.given, new_metric.given) & stayed).sum()), "test row")
            if cuts:
                yield Moved(f"changed the class of {rows} whose score stayed: the cut-off follows test rows", metric)
            else:
                effect = f"changed what is scored for {rows} whose predictions stayed: a correction or a blend"
                yield Moved(f"{effect} of them is fitted to test rows", metric)


def _is_cut(prediction: Event, metric: Event) -> bool:
    """Whether a metric was given these scores as two classes, on either side of one value."""
    turns = np.count_nonzero(np.diff(metric.given[prediction.scores[:, 0].argsort(), 0]))
    return bool(turns == 1 and len(np.unique(prediction.scores)) > 2)


def _is_blend(predictions: Sequence[Event], metric: Event) -> bool:
    """Whether a metric was given a weighted sum of these predictions and a constant. A constant alone is a baseline."""
    parts = np.unique(np.hstack([prediction.scores for prediction in predictions]), axis=1)
    if not (np.isfinite(parts).all() and np.isfinite(metric.given).all()) or len(np.unique(metric.given)) <= 2:
        return False
    parts, given = parts - parts.mean(axis=0), metric.given - metric.given.mean()
    weights, _, rank, _ = np.linalg.lstsq(parts, given, rcond=None)
    return bool(len(given) >= _ROWS_FOR_A_WEIGHT * rank and (parts @ weights - given).std() < _EXACT * given.std())


def follows_a_curve(runs: Runs, scores: Sequence[Event]) -> tuple[Event, Event] | None:
    """A curve among these scores, such as a ROC curve, and a later one whose classes it decides."""
    control = runs.control.records
    curves = [event for event in scores if event.name.endswith("_curve")]
    later = [event for event in scores if curves and event.order > curves[0].order and _is_given_classes(event)]
    instructions = {"mislabel": [curve.key for curve in curves]}
    if later and (event := runs.effect_of(instructions, partial(given_other_values, control, later, "given"))):
        return curves[0], event
    return None


def _is_given_classes(metric: Event) -> bool:
    return 0 < len(np.unique(metric.given)) <= 2


def given_other_values(control: Records, events: Sequence[Event], part: str, tampered: Records) -> Event | None:
    """The first of these calls whose `part` is new. Values that its place had before may only be in another order."""
    known = {(event.site, getattr(event, part).tobytes()) for event in control.events.values()}
    pairs = ((event, tampered.events.get(event.key, event)) for event in events)
    return next((old for old, new in pairs if (new.site, getattr(new, part).tobytes()) not in known), None)
