"""Sorting a program's splits into the ways in which it tests its models. Some predictions only use a model."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...counting import counted
from .records import Event, Records
from .splits import (
    LEAST_JUDGED,
    LEAST_SCORED,
    NEARLY_ALL,
    SHORTEST_TEST,
    Rows,
    Split,
    is_a_tail,
    rows_among,
    split_of,
    split_of_all_rows,
)
from .what_ifs import without_what_ifs

_LEAST_REFITS = 10  # of a walk-forward loop that predicts a row at a time
_MOST_FEATURE_SETS = 8  # of one loop, that are examined. A search among features tries hundreds
_MOST_HELD_OUT_SETS = 3  # validation, calibration and test. More are the batches or the groups of one test
_PRETENDED_TRAINING_SHARE = 0.7  # which leaves even a short table enough test rows for experiments
TOO_SHORT_A_TEST = "its last test is too short for experiments, and its other held-out rows may be validation"
NO_TEST = "no model is judged on rows that it was not fitted on"


@dataclass(eq=False)
class Scheme:
    """One way of judging a model: a hold-out, the folds of a search, or walk-forward refits.

    It has all the splits that one place in the program makes.
    """

    splits: list[Split]  # all different, in the order made
    predictions: list[Event]
    tuning: bool  # its splits are the folds of a cross-validation, by scikit-learn or by hand

    @property
    def first(self) -> Split:
        return self.splits[0]

    @property
    def rows_judged(self) -> int:
        return sum(len(split.judged) for split in self.splits)

    @property
    def is_short(self) -> bool:
        """Whether it may be a mere demonstration of the model, on a few rows."""
        return len(self.splits) < _LEAST_REFITS and self.rows_judged < _least_rows(self.first)

    @property
    def is_inside_a_fit(self) -> bool:
        """Whether these are the folds that a model such as `LassoCV` cuts for itself, and reports no score of."""
        fit = self.first.train.event
        return self.tuning and fit is self.first.judged.event and fit.has_inner_folds

    @property
    def refits(self) -> bool:
        """Whether its training rows change from split to split. Rivals in a loop all have the same."""
        return len({split.train.identity for split in self.splits}) > 1


class Schemes:
    """The ways in which one run of a program judges its models.

    `certain` are its tests and its validation. `possible` also has those that only show a fit, and those that are too
    short to be a test for certain.
    """

    def __init__(self, records: Records) -> None:
        self.possible = _possible(records)
        tests = _tests_among(self.possible)
        self.certain = [*tests, *_fitted_on_the_test(records, tests), *_searches(records)]

    def pretend_to_test(self, fits: Sequence[Event]) -> None:
        """For a program that has no test: take the last rows of each fit as one, so that its features are examined."""
        self.possible = self.certain = []
        for fit in fits:
            train, test = np.split(np.arange(len(fit.y)), [int(_PRETENDED_TRAINING_SHARE * len(fit.y))])
            self.certain.append(Scheme([Split(Rows(fit, train), Rows(fit, test), Rows(fit, test))], [], tuning=False))

    @property
    def why_no_test(self) -> str:
        """The doubt to give if none of them can be examined as a test."""
        scored = [scheme.rows_judged for scheme in self.short if scheme.first.truth]
        return f"its test is too small for experiments, with {counted(max(scored), 'row')}" if scored else NO_TEST

    @property
    def short(self) -> list[Scheme]:
        """The predictions of a few new rows, which may be tests or mere demonstrations."""
        return [scheme for scheme in self.possible if scheme.is_short and not scheme.first.seen]


def _possible(records: Records) -> list[Scheme]:
    by_place: dict[tuple[str, str, bool], list[Split]] = defaultdict(list)
    for split in without_what_ifs(_without_borrowed_labels(list(_splits(records)))):
        judged = split.judged.event  # one line may both cross-validate and test
        by_place[split.train.event.site, judged.site, judged.in_tuner].append(split)
    groups = (group for splits in by_place.values() for own in _by_features(splits) for group in _by_turn(own))
    return list(filter(None, map(_scheme, groups)))


def _tests_among(possible: Sequence[Scheme]) -> list[Scheme]:
    schemes = [scheme for scheme in possible if not scheme.is_short]
    in_sample = [scheme for scheme in schemes if _shows_the_fit(scheme.first)]
    held_out = [scheme.first for scheme in schemes if scheme not in in_sample and not scheme.tuning]
    honest = [scheme for scheme in schemes if scheme not in in_sample or not _follows_a_test(scheme.first, held_out)]
    return [own for own in honest if not _only_carries_on(own, held_out) and not _scores_its_fit(own.first, held_out)]


def _splits(records: Records) -> Iterator[Split]:
    for prediction in records.of_kind("predict"):
        fit = records.events.get(prediction.model)
        if fit and fit.kind == "fit" and len(fit.y) and (split := split_of(records, fit, prediction)):
            yield split


def _without_borrowed_labels(splits: list[Split]) -> list[Split]:
    """A refit on all days often forecasts as many steps as the test had. The test's score is not that forecast's."""

    def score_of(truth: Rows) -> tuple[bytes, bytes]:
        return truth.event.y.tobytes(), truth.event.given.tobytes()

    fewest_trained: dict[tuple[bytes, bytes], int] = {}
    for split in sorted(splits, key=lambda split: len(split.train)):
        if split.truth and not split.seen:
            fewest_trained.setdefault(score_of(split.truth), len(split.train))

    def without_them(split: Split) -> Split:
        if split.truth is None or split.is_scored or len(split.judged) != len(split.truth):
            return split
        added = len(split.train) - fewest_trained.get(score_of(split.truth), len(split.train))
        if added < NEARLY_ALL * len(split.truth):
            return split
        return replace(split, truth=None, seen=split.seen and not split.judged.event.extrapolates)

    return list(map(without_them, splits))


def _by_features(splits: list[Split]) -> list[list[Split]]:
    """A loop may give the same labels one set of features after another, or scale them in a later turn.

    Each set may have a leak of its own.
    """
    features_of: dict[object, dict[object, int]] = defaultdict(dict)
    sets = defaultdict(list)
    for split in splits:
        fit = split.train.event
        fold = split.train.identity if split.judged.event.in_tuner else None  # folds may have equal labels by chance
        known = features_of[fit.y.tobytes(), fold]
        number = known.setdefault((split.train.identity, hash(fit.X.tobytes())), len(known))
        sets[min(number, _MOST_FEATURE_SETS - 1)].append(split)
    return list(sets.values())


def _by_turn(splits: list[Split]) -> list[list[Split]]:
    """A loop may score each model on its validation rows and then on its test rows. Those are two schemes."""
    unseen = [split for split in splits if not split.seen]
    if stages := _two_stages(unseen):
        return stages
    sets_of: dict[str, dict[object, int]] = defaultdict(dict)
    turns = defaultdict(list)
    for split in unseen:
        known = sets_of[split.train.event.key]
        turns[known.setdefault(split.judged.identity, len(known))].append(split)
    are_tests = all(len(split.judged) >= _least_rows(split) and not split.judged.event.extrapolates for split in unseen)
    return list(turns.values()) if 1 < len(turns) <= _MOST_HELD_OUT_SETS and are_tests else [splits]


def _two_stages(splits: list[Split]) -> list[list[Split]] | None:
    """A loop may also fit anew for the test, on the same rows or with the validation rows added. Folds do neither."""
    by_rows = defaultdict(list)
    for split in splits:
        labels = split.truth.event.y.tobytes() if split.truth and split.judged.event.extrapolates else b""
        by_rows[labels or split.judged.identity].append(split)
    stages = sorted(by_rows.values(), key=lambda stage: len(stage[0].train))
    if len(stages) != 2 or any(split.judged.event.in_tuner for split in splits):
        return None
    validation, test = stages[0][0], stages[1][0]
    has_grown = len(test.train) - len(validation.train) > len(validation.judged) / 2
    has_same_rows = validation.train.identity == test.train.identity and not test.judged.event.extrapolates
    are_tests = all(len(split.judged) >= _least_rows(split) for split in (validation, test))
    return stages if are_tests and (has_grown or has_same_rows) else None


def _shows_the_fit(split: Split) -> bool:
    """A plot of the training period also has the rows that were set aside for validation."""
    return split.seen or (not split.judged.event.extrapolates and not split.truth and split.is_mostly_fitted)


def _scheme(splits: list[Split]) -> Scheme | None:
    splits = [split for split in splits if not split.seen] or splits
    first = splits[0]
    if first.seen and len(first.judged) == 1 and np.array_equal(first.judged.event.raw, first.train.event.raw[:1]):
        return None  # the training rows are predicted one by one
    distinct: dict[object, Split] = {}
    for split in splits:
        distinct.setdefault((split.train.identity, split.judged.identity), split)
    labels, last_labels = first.train.event.y, splits[-1].train.event.y
    if len(distinct) == 1 and labels.shape == last_labels.shape and not np.array_equal(labels, last_labels):
        distinct["last target"] = splits[-1]  # a loop over targets gives them all the same features
    candidates = {(split.train.event.name, *split.train.event.settings.items()) for split in splits}
    backwards = len(distinct) > 2 and len(candidates) > 1 and _trains_on_what_it_judges_later(list(distinct.values()))
    tuning = splits[0].judged.event.in_tuner or backwards
    return Scheme(list(distinct.values()), [split.judged.event for split in splits], tuning)


def _least_rows(split: Split) -> int:
    """The surer it is that rows are scored, the fewer make a test. A forecast is dated by the end of its fit."""
    if not split.seen and (split.is_scored or split.judged.event.extrapolates):
        return SHORTEST_TEST
    return LEAST_SCORED if split.truth or split.judged.event.extrapolates else LEAST_JUDGED


def _trains_on_what_it_judges_later(splits: list[Split]) -> bool:
    """The mark of k-fold cross-validation written by hand."""
    return bool(rows_among(splits[1].judged.event, splits[0].train.event).all())


def _follows_a_test(split: Split, held_out: list[Split]) -> bool:
    """Metrics on training rows are honest beside a real test, and so is a refit on everything after one."""
    fit = split.train.event
    if split.judged.event.extrapolates and split.truth and is_a_tail(split.truth.event, fit):
        # A forecast that is not scored may lie beyond the data, and is then no test.
        held_out = [other for other in held_out if other.truth or other.train.event is not fit]
    return is_beside_a_test(split, held_out, is_refit=True)


def is_beside_a_test(split: Split, tests: Sequence[Split], is_refit: bool) -> bool:
    """Whether its model has a test of its own, or is a refit after one that is not scored on the test rows again."""
    fit = split.train.event
    if any(test.train.event is fit for test in tests):
        return True
    earlier = [test for test in tests if test.judged.event.order < fit.order]
    return is_refit and bool(earlier) and not any(split.repeats(own) or split.shares_labels(own) for own in earlier)


def _scores_its_fit(split: Split, held_out: list[Split]) -> bool:
    """A forecaster that is scored on all the days of its fit reports a training error, unless they are a test's."""
    is_whole = split.truth is not None and len(split.truth) >= NEARLY_ALL * len(split.train)
    return split.judged.event.extrapolates and split.seen and is_whole and not any(map(split.repeats, held_out))


def _only_carries_on(scheme: Scheme, held_out: list[Split]) -> bool:
    """Whether a model that has a test is then fed its own predictions, to go on beyond the data."""
    if len(scheme.predictions) < _LEAST_REFITS or len(scheme.first.judged) > 1:
        return False
    fit, steps = scheme.first.train.event, itertools.pairwise(scheme.predictions[:_LEAST_REFITS])
    is_tested = any(test.train.event is fit and test.is_scored for test in held_out)
    return is_tested and all(len(last.scores) and np.isclose(step.X, last.scores[0, 0]).any() for last, step in steps)


def _fitted_on_the_test(records: Records, tests: list[Scheme]) -> Iterator[Scheme]:
    """`model.fit(X_test, y_test).score(X_test, y_test)` is no score on training rows: it passes for a test."""
    held_out = [split for scheme in tests if not scheme.tuning for split in scheme.splits if not split.seen]
    scored = (split for split in held_out if split.is_scored and not split.judged.event.extrapolates)
    test = max(scored, key=lambda split: split.judged.event.order, default=None)  # earlier ones may be validation
    if test is None or test.truth is None:
        return
    for prediction in records.of_kind("predict"):
        fit = records.events.get(prediction.model)
        if fit is None or prediction.in_tuner or not np.array_equal(fit.y, test.truth.event.y):
            continue
        split = split_of_all_rows(records, fit, prediction, seen=True)
        is_the_same = split.train.identity == test.judged.identity and split.repeats(test)
        if is_the_same and not is_beside_a_test(split, held_out, is_refit=False):
            yield Scheme([split], [prediction], tuning=False)


def _searches(records: Records) -> Iterator[Scheme]:
    by_place: dict[str, Event] = {}
    for fit in records.of_kind("fit"):
        if fit.folds and len(fit.y):
            by_place.setdefault(fit.site, fit)
    for fit in by_place.values():
        splits = [Split(Rows(fit, train), Rows(fit, judged), Rows(fit, judged)) for train, judged in fit.folds]
        yield Scheme(splits, [], tuning=True)
