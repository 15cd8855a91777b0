"""Test results that choose the model: turn the results round, and see whether another model is chosen."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...results import Finding
from ..common_rules.choices import Choices, chosen_by_folds, reversed_metrics, uses_choice
from ..common_rules.settings import follows_a_curve, given_other_values
from ..intervening.runs import Runs
from ..kinds import SELECTION, finding
from ..watching.records import Doubt, Records
from ..watching.splits import Rows, Split
from .held_out import Contrast, HeldOut, LocatedModel

_FIX = (
    "Choose the model and its parameters by cross-validation on the training rows, and use the test rows only to "
    "report the result."
)
_FIX_OF_A_SPLIT = "Fix the seed of the split before you see any score, or report the mean score of all the splits."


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
                return _with_fix(finding(SELECTION, message, search))
    return None


def chosen_by_test_scores(held_out: HeldOut, loop_variables: Collection[str]) -> Finding | None:
    """`loop_variables` names the variables that merely hold a loop's last item."""
    runs, models = held_out.runs, [model for model in _holdouts(held_out) if len(model.scheme.splits) == 1]
    control = runs.control.records
    metrics = [event for event in held_out.scores_of(models) if event.value is not None]
    tested = {model.split.judged.identity for model in models}
    of_seen_fits = (event for event in control.of_kind("predict") if event.model in control.events)
    predictions = [event for event in of_seen_fits if Rows.all_of(event).identity in tested]
    predictions += [event for model in models for event in model.scheme.predictions if event not in predictions]
    choices = Choices(runs, metrics, predictions, loop_variables)
    if leak := choices.by_scores():
        return _with_fix(leak)
    if (leak := choices.by_predictions()) and any(_predicts_other_sets_too(control, model.split) for model in models):
        raise Doubt("a model is chosen by predictions that may be of validation rows or of test rows")
    return leak and _with_fix(leak)


def chosen_by_folds_over_the_test(
    runs: Runs, folds: Sequence[LocatedModel], tests: Sequence[LocatedModel]
) -> Finding | None:
    leak = chosen_by_folds(runs, [model.scheme for model in folds], [model.split for model in tests])
    return leak and _with_fix(leak)


def _predicts_other_sets_too(records: Records, split: Split) -> bool:
    """Whether all rows are predicted at once, and several sets of them are scored beside the training rows."""
    count = len(split.judged.event.X)
    sets = {metric.y.tobytes() for metric in records.of_kind("metric") if len(metric.y) < count - len(split.train)}
    return len(split.judged) < count and len(sets) > 1


def cut_off_from_a_curve(held_out: HeldOut) -> Finding | None:
    """A ROC curve of the test rows may be drawn, but it must not decide which classes are then scored."""
    if found := follows_a_curve(held_out.runs, held_out.scores_of(_holdouts(held_out))):
        curve, event = found
        message = (
            f"The cut-off between the classes is read from a `{curve.name}` of the test rows. Giving that curve "
            "other labels changed the classes that are scored."
        )
        return _with_fix(finding(SELECTION, message, event))
    return None


def split_chosen_by_scores(held_out: HeldOut) -> Finding | None:
    """Trying many seeds and keeping the best one picks the easiest test rows. No score may decide what those are."""
    control = held_out.runs.control.records
    for truth in (model.split.truth for model in _holdouts(held_out) if model.split.truth):
        test = truth.event
        earlier = [event for event in control.events.values() if event.value is not None and event.order < test.order]
        # The rows of the winning seed were scored once before, at a place that scores other rows too.
        sites = {event.site for event in earlier if np.array_equal(event.y, test.y)} - {test.site}
        tried = [event for event in earlier if event.site in sites]
        if len({event.y.tobytes() for event in tried}) < 2:
            continue
        instructions = {"replace": reversed_metrics(tried, of_any_rows=True)}
        if held_out.runs.effect_of(instructions, partial(given_other_values, control, [test], "y")):
            message = (
                "Several splits are scored, and the best is kept. Reversing the order of their scores changed which "
                "rows the model is then tested on."
            )
            return _with_fix(finding(SELECTION, message, tried[0]), _FIX_OF_A_SPLIT)
    return None


def _holdouts(held_out: HeldOut) -> list[LocatedModel]:
    """Choosing by cross-validation is what it is for."""
    return [model for model in held_out.models if not model.scheme.tuning]


def _with_fix(leak: Finding, fix: str = _FIX) -> Finding:
    """The usual fix speaks of periods, which a table does not have."""
    return replace(leak, fix=fix)
