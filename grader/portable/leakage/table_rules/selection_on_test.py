"""Test results that choose the model: turn the results round, and see whether another model is chosen."""

from collections.abc import Collection, Sequence
from typing import Any

from ...results import Finding
from ..kinds import SELECTION, finding
from ..series_rules.selection_on_test import changed_choice, reversed_metrics, substituted, uses_choice
from ..watching.records import Event
from ..watching.splits import Rows
from .held_out import Contrast, HeldOut, Placed

_FIX = (
    "Choose the model and its parameters by cross-validation on the training rows, and use the test rows only to "
    "report the result."
)


def searched_with_test_rows(held_out: HeldOut, contrasts: Sequence[Contrast]) -> Finding | None:
    for search in (fit for fit in held_out.runs.control.records.of_kind("fit") if fit.chosen):
        rows = Rows.all_of(search)
        for fit in (model.split.train.event for model in _holdouts(held_out)):
            is_used = (
                fit.order > search.order and len(search.X) > len(fit.X) and uses_choice(held_out.runs, fit, search)
            )
            if is_used and any(contrast.moved(rows, "y").any() for contrast in contrasts):
                message = (
                    "The search that chose the tested model's parameters was given test rows: changing their target "
                    "changed its labels."
                )
                return _finding(message, search)
    return None


def chosen_by_test_scores(held_out: HeldOut, incidental: Collection[str]) -> Finding | None:
    """`incidental` names the variables that merely hold a loop's last item."""
    runs, models = held_out.runs, [model for model in _holdouts(held_out) if len(model.scheme.splits) == 1]
    control = runs.control.records
    truths = {truth.event.y.tobytes() for model in models if (truth := model.split.truth)}
    metrics = [event for event in control.events.values() if event.value is not None and event.y.tobytes() in truths]
    tested = {model.split.judged.identity for model in models}
    of_seen_fits = (event for event in control.of_kind("predict") if event.model in control.events)
    predictions = [event for event in of_seen_fits if Rows.all_of(event).identity in tested]
    predictions += [event for model in models for event in model.scheme.predictions if event not in predictions]
    experiments: list[tuple[dict[str, Any], str]] = []
    if replace := reversed_metrics(metrics):
        experiments.append(({"replace": replace}, "Reversing the order of the test scores"))
    # A score that is worked out by hand turns round with the predictions.
    if len({prediction.model for prediction in predictions}) > 1:
        experiments.append(({"flip": [prediction.key for prediction in predictions]}, "Turning the predictions round"))
    for orders, action in experiments:
        tampered = runs.tampered(orders).records
        if event := substituted(control, tampered, "replace" in orders, None):
            return _finding(f"{action} changed which model or setting is used afterwards.", event)
        if name := changed_choice(control, tampered, predictions, incidental):
            return _finding(f"{action} changed which model or setting `{name}` holds.", [*metrics, *predictions][0])
    return None


def _holdouts(held_out: HeldOut) -> list[Placed]:
    """Choosing by cross-validation is what it is for."""
    return [model for model in held_out.models if not model.scheme.tuning]


def _finding(message: str, at: Event) -> Finding:
    leak = finding(SELECTION, message, at)
    leak.fix = _FIX
    return leak
