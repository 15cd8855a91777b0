"""A setting taken from test rows. They must not move a model's parameters, nor what is made of its predictions."""

from collections.abc import Iterator

import numpy as np

from ...counting import counted
from ...results import Finding
from ..common_rules.settings import moved_scored_values, moved_setting
from ..kinds import FULL_SAMPLE, finding
from .held_out import Contrast, HeldOut, LocatedModel

_FIX = "Work out every weight, cut-off and correction from the training rows, or from a validation set cut from them."


def fitted_setting(held_out: HeldOut, by_target: Contrast | None, by_features: Contrast | None) -> Finding | None:
    """Only a change of the target tests what is scored: to take the top tenth of the scores is an honest measure."""
    runs = held_out.runs
    for model, contrast in _experiments(held_out, [by_target, by_features]):
        moved = moved_setting(runs, model.split.train.event, contrast.first, contrast.second)
        if contrast is by_target and _keeps_the_other_labels(model, contrast):
            moved = moved or moved_scored_values(runs, model.split, contrast.first, contrast.second)
        if moved:
            part = "target" if contrast is by_target else "features"
            message = f"Changing the {part} of {counted(len(contrast.rows), 'test row')} {moved.effect}."
            leak = finding(FULL_SAMPLE, message, moved.event)
            leak.fix = _FIX
            if moved.event.kind == "fit":
                leak.impact = "Only one setting follows the test rows, so this is a minor leak."
            return leak
    return None


def _experiments(held_out: HeldOut, contrasts: list[Contrast | None]) -> Iterator[tuple[LocatedModel, Contrast]]:
    """Folds are left out, since their rows are each other's training rows."""
    for model in held_out.models:
        if not model.scheme.tuning and len(model.scheme.splits) == 1:
            yield from ((model, contrast) for contrast in contrasts if contrast)


def _keeps_the_other_labels(model: LocatedModel, contrast: Contrast) -> bool:
    """A report may cut labels and predictions alike at the test's median. The labels of other rows then move too."""
    truth = model.split.truth
    if truth is None or len(truth) != len(model.judged):
        return False
    untouched = ~np.isin(model.judged, contrast.rows)
    metrics = (metric for metric in contrast.first.of_kind("metric") if len(metric.y) == len(truth))
    pairs = ((metric.y, contrast.second.events.get(metric.key, metric).y) for metric in metrics)
    return all(old.shape == new.shape and np.array_equal(old[untouched], new[untouched]) for old, new in pairs)
