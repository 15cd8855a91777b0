"""A scaler, imputer, encoder or selector that is fitted with test rows, by a library or by hand.

Changing some test rows must move neither the training rows nor the other test rows.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...counting import counted
from ...results import Finding
from ..common_rules.choices import reversed_metrics
from ..common_rules.transformers import MOST_TRIED, feeds, leak_by_feeding, only_numbers_categories, statistic_leak
from ..evidence.origin import arising_at
from ..intervening.runs import Runs
from ..kinds import FULL_SAMPLE, finding
from ..watching.records import Event
from ..watching.splits import Rows, Split, rows_among
from . import origin
from .held_out import Contrast, HeldOut, LocatedModel

_MOST_RARE_COLUMNS = 8  # those with the most categories, at a run each
# These only number the categories that exist, or their parts are tested by the change of rows itself.
_NOT_STATISTICS = ("Encoder", "Binarizer", "ColumnTransformer", "Pipeline")


def moved_by_test_rows(
    held_out: HeldOut, contrast: Contrast, what: str, among_test_rows: bool = True
) -> tuple[LocatedModel, Finding] | None:
    """The first model whose training rows, or unchanged test rows, differ between the two runs, with its finding.

    `what` names the changed columns in the message. Without `among_test_rows`, only training rows count.
    """
    for model in held_out.models:
        effect = next(_effects(model, contrast, among_test_rows), None)
        if effect and not _comes_through_scores(held_out, model, contrast, among_test_rows):
            culprit = _culprit(held_out, model, contrast)
            evidence = f"Changing {what} of {counted(len(contrast.rows), 'test row')} changed {effect}."
            leak = statistic_leak(culprit, evidence, model.split.train.event)
            return model, leak if culprit else arising_at(leak, origin.of_statistic(held_out.runs, model, contrast))
    return None


def _comes_through_scores(held_out: HeldOut, model: LocatedModel, contrast: Contrast, among_test_rows: bool) -> bool:
    """Features that test scores choose follow the test rows too, but not while those scores are held still."""
    earlier = [score for score in held_out.scores_of([model]) if score.order < model.split.train.event.order]
    if not reversed_metrics(earlier):
        return False  # there are no rivals, so the rule for choices could show nothing
    instructions = {"replace": {score.key: score.value for score in earlier if score.value is not None}}
    first, second = (held_out.runs.run(change, instructions).records for change in contrast.changes)
    steady = replace(contrast, first=first, second=second)
    return bool(steady.pair(model.split.train)) and not any(_effects(model, steady, among_test_rows))


def merges_rare_categories(held_out: HeldOut, features: Sequence[int]) -> Finding | None:
    """Making a rare category common among the test rows must not change which training rows look alike."""
    for contrast in itertools.islice(held_out.rare_made_common(features), _MOST_RARE_COLUMNS):
        if model := next((model for model in held_out.models if _is_regrouped(model, contrast)), None):
            message = (
                "Categories are merged or chosen by counts that include test rows. Giving a rare category to some of "
                "the test rows changed the features of the training rows."
            )
            leak = finding(FULL_SAMPLE, message, model.split.train.event)
            leak.impact = "Only the counts of the test rows' categories are used, so this is a minor leak."
            return arising_at(leak, origin.of_statistic(held_out.runs, model, contrast))
    return None


def _is_regrouped(model: LocatedModel, contrast: Contrast) -> bool:
    train = model.split.train
    if not (pair := contrast.pair(train)) or _is_a_search_with_its_own_parts(model):
        return False
    before, after = (_group_sizes(event.X[train.index]) for event in pair)
    return before != after and not contrast.moved(train, "y").any()


def _group_sizes(features: np.ndarray) -> list[list[int]]:
    """How many rows share each value of each column. Numbering or ordering the categories otherwise keeps this."""
    sizes = (sorted(np.unique(column, return_counts=True)[1].tolist()) for column in features.T)
    return sorted(own for own in sizes if len(own) > 1)  # a category that only test rows have gives a constant column


def transformer_saw_test_rows(held_out: HeldOut, contrasts: Sequence[Contrast]) -> Finding | None:
    """A selector can be fitted with test rows and still choose alike, so ask whether its choice is used at all."""
    experiments = itertools.product(contrasts, held_out.models)
    moved = [fit for contrast, model in experiments for fit in _moved_fits(held_out, model, contrast)]
    splits = [model.split for model in held_out.models]
    return _first_in_use(held_out.runs, moved, splits) or _refitted_for_the_test(held_out.runs, moved, splits)


def _refitted_for_the_test(runs: Runs, transformers: Sequence[Event], splits: Sequence[Split]) -> Finding | None:
    """A change among small whole numbers keeps their range, so a `MinMaxScaler` of the test rows moves no other row."""
    scalers = {fit.site: fit for fit in transformers if fit.name.endswith("Scaler")}
    for fit in list(scalers.values())[-MOST_TRIED:]:
        tests = (split.judged.event for split in splits if split.is_scored and len(split.judged) == len(fit.X))
        if any(feeds(runs, fit, test) for test in tests):
            return statistic_leak(fit, "Giving it other data changed the rows that the model is tested on.", fit)
    return None


def transformer_saw_all_judged_rows(runs: Runs, splits: Sequence[Split]) -> Finding | None:
    """A transformer in use was given all the rows that these splits judge. They need not be found in a table."""
    fits = (fit for fit in runs.control.records.of_kind("fit") if not (fit.predicts or fit.in_tuner or fit.resamples))
    return _first_in_use(runs, [fit for fit in fits if _has_all(fit, splits)], splits)


def _first_in_use(runs: Runs, transformers: Sequence[Event], splits: Sequence[Split]) -> Finding | None:
    last_at_each_place = {fit.site: fit for fit in transformers if not fit.name.endswith(_NOT_STATISTICS)}
    for fit in list(last_at_each_place.values())[-MOST_TRIED:]:
        if any(feeds(runs, fit, split.train.event) for split in splits):
            return leak_by_feeding(fit)
    return None


def _has_all(fit: Event, splits: Sequence[Split]) -> bool:
    judged = [split.judged for split in splits if not split.seen]
    return bool(judged) and all(
        rows.event.has_distinct_rows and rows_among(rows.event, fit)[rows.index].all() for rows in judged
    )


def _culprit(held_out: HeldOut, model: LocatedModel, contrast: Contrast) -> Event | None:
    """The transformer to blame. One that is fitted on training rows alone moves too, if a leak comes before it."""
    train_count, test_count = len(model.split.train), len(model.split.judged)
    outside_the_test = len(held_out.table) - len(model.test)
    for fit in list(_moved_fits(held_out, model, contrast))[::-1]:
        # Its size shows that it was given the test rows alone, both sets, or more rows than lie outside the test.
        has_test_rows = len(fit.X) in (test_count, train_count + test_count) or len(fit.X) > outside_the_test
        calls = model.split.train.event, model.split.judged.event
        if has_test_rows and len(fit.X) != train_count and any(feeds(held_out.runs, fit, call) for call in calls):
            return fit
    return None


def _is_a_search_with_its_own_parts(model: LocatedModel) -> bool:
    """The rows of a search over a pipeline that makes columns are recorded after its last refit, on them all."""
    fit = model.split.train.event
    return fit is model.split.judged.event and fit.transforms and fit.reshapes


def _effects(model: LocatedModel, contrast: Contrast, among_test_rows: bool) -> Iterator[str]:
    split = model.split
    if not (pair := contrast.pair(split.train)):
        return
    if _is_a_search_with_its_own_parts(model):
        yield from _effects_in_the_first_fold(split.train, contrast)
        return
    if pair[0].columns != pair[1].columns or pair[0].X.shape != pair[1].X.shape:
        yield "which columns the model is given"
    if count := int(contrast.moved(split.train).any(axis=1).sum()):
        yield f"the features of {counted(count, 'training row')}"
    if count := int(contrast.moved(split.train, "y").any(axis=1).sum()):
        yield f"the labels of {counted(count, 'training row')}"
    if among_test_rows and (count := int(model.moved_beside(contrast).sum())):
        yield f"the features of {counted(count, 'other test row')}"


def _effects_in_the_first_fold(train: Rows, contrast: Contrast) -> Iterator[str]:
    """There, unlike in the refit, a search's pipeline has seen only these training rows."""
    if all(len(event.first_fold) == len(train) for event in contrast.pair(train) or ()):
        moved = contrast.moved(Rows(train.event, np.arange(len(train))), "first_fold")
        if count := int(moved.any(axis=1).sum()):
            yield f"the features of {counted(count, 'training row')}"


def _moved_fits(held_out: HeldOut, model: LocatedModel, contrast: Contrast) -> Iterator[Event]:
    """The fits before the test that were given the changed rows, apart from models that are judged themselves.

    A model that predicts earlier, and is never scored, may fill in blanks.
    """
    records = held_out.runs.control.records
    scored = {metric.scored for metric in records.of_kind("metric")}
    judged = {
        prediction.model
        for prediction in records.of_kind("predict")
        if prediction.order > model.split.train.event.order or len(prediction.y) or prediction.key in scored
    }
    for fit in records.of_kind("fit"):
        is_candidate = fit.key not in judged and not (fit.in_tuner or fit.chosen or fit.resamples)
        if is_candidate and not only_numbers_categories(fit) and fit.order < model.split.judged.event.order:
            rows = Rows.all_of(fit)
            if contrast.moved(rows).any() or (len(fit.y) and contrast.moved(rows, "y").any()):
                yield fit
