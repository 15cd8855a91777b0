"""Telling a program's tests from its validation, which may rightly choose the model."""

import re
from collections.abc import Sequence

import numpy as np

from ..intervening.locating import UNKNOWN
from ..watching.schemes import Scheme, is_beside_a_test
from ..watching.splits import NEARLY_ALL, rows_among
from .held_out import LocatedModel

_VALIDATION = re.compile(r"(?i)(?<![a-z])[xy]?val(id|idation)?(?![a-z])")


def tests_among(located: Sequence[LocatedModel], leniently: bool = False) -> list[LocatedModel]:
    """Leave out validation, scores on training rows, and a last refit on everything.

    Of two sets of held-out rows, the test is the one that is scored last. But a program may report its validation
    score once more at the end, or score its test by hand. So `leniently` takes the set that is not called validation,
    or else the one that is first used later.
    """
    holdouts = [model for model in located if not model.scheme.tuning and not _is_no_test(model, located)]
    folds = [model for model in located if model.scheme.tuning]
    # Rows that are predicted but never scored, from a table of their own, are a competition's.
    labelled = {model.table_key for model in located if model.split.truth}
    # A model that predicts the very rows on which another is scored may be scored by hand.
    scored_rows = {(model.table_key, model.test.tobytes()) for model in holdouts if model.split.truth}
    scored = [model for model in holdouts if (model.table_key, model.test.tobytes()) in scored_rows]
    if leniently:
        scored += [own for own in holdouts if own not in scored and any(_validates_for(s, own) for s in scored)]
    scored = scored or [model for model in holdouts if model.table_key in labelled]
    candidates = scored or folds or holdouts

    def by_name_and_first_use(model: LocatedModel) -> tuple[bool, int]:
        same_rows = [other for other in candidates if np.array_equal(other.test, model.test)]
        return not any(map(_is_called_validation, same_rows)), min(map(_when_scored, same_rows))

    tests: list[LocatedModel] = []
    for model in sorted(candidates, key=by_name_and_first_use if leniently else _when_scored, reverse=True):
        is_inner = any(_lies_within(model, other) for other in scored)
        if not is_inner and not any(_validates_for(model, later) for later in tests):
            tests.append(model)
    return sorted(tests, key=lambda model: model.split.judged.event.order)


def unlocated_tests(schemes: Sequence[Scheme], located: Sequence[LocatedModel]) -> list[Scheme]:
    """The tests whose rows were not found in a table.

    Validation need not be located, where a real test follows: its rows may be resampled ones.
    """
    found = {model.scheme for model in located}
    scored = [model.split for model in located if model.split.truth and not model.scheme.tuning]
    has_holdout = any(not scheme.tuning for scheme in schemes)

    def is_validation(scheme: Scheme) -> bool:
        fit, judged = scheme.first.train.event, scheme.first.judged.event
        return (scheme.tuning and has_holdout) or any(
            test.train.event.site == fit.site or rows_among(judged, test.train.event).all() for test in scored
        )

    unlocated = (scheme for scheme in schemes if scheme not in found and not is_validation(scheme))
    return [scheme for scheme in unlocated if scheme.first.truth or not found]


def folds_over_the_tests(located: Sequence[LocatedModel], tests: Sequence[LocatedModel]) -> list[LocatedModel]:
    """Folds that take in the test rows too validate nothing for that test. Their score is a second result."""

    def covers(folds: LocatedModel, test: LocatedModel) -> bool:
        rows = np.r_[folds.test, () if folds.trained is None else folds.trained]
        return folds.table_key == test.table_key and bool(np.isin(test.test, rows).mean() > NEARLY_ALL)

    others = (model for model in located if model.scheme.tuning and model not in tests)
    return [folds for folds in others if tests and all(covers(folds, test) for test in tests)]


def _is_called_validation(model: LocatedModel) -> bool:
    """Whether the line that scores it says so."""
    place = model.split.truth and model.split.truth.event.place
    return bool(place and _VALIDATION.search(place.code) and "test" not in place.code.casefold())


def _when_scored(model: LocatedModel) -> int:
    return (model.split.truth or model.split.judged).event.order


def _is_no_test(model: LocatedModel, located: Sequence[LocatedModel]) -> bool:
    if not len(model.shared):
        return False
    overlapping = {other.scheme for other in located if len(other.shared)}  # in any of the tables of a stack
    clean = [other.split for other in located if other.scheme not in overlapping and not other.scheme.tuning]
    if model.trained is not None and np.isin(model.trained[model.trained != UNKNOWN], model.test).mean() > NEARLY_ALL:
        # It is scored on its own training rows. That passes for a test only if they are another model's test rows.
        return not any(map(model.split.repeats, clean)) or is_beside_a_test(model.split, clean, is_refit=False)
    return is_beside_a_test(model.split, clean, is_refit=len(model.shared) > NEARLY_ALL * len(model.test))


def _validates_for(model: LocatedModel, later: LocatedModel) -> bool:
    """Whether the later test's rows were kept out of this split altogether."""
    if model.table_key != later.table_key:
        return False
    used = np.r_[model.test, () if model.trained is None else model.trained]
    return not np.isin(later.test, used).any()


def _lies_within(model: LocatedModel, other: LocatedModel) -> bool:
    """Whether its split is cut from the rows that the other trains on."""
    is_trained_on = other.trained is not None and bool(np.isin(model.test, other.trained).all())
    return is_trained_on and _validates_for(model, other)
