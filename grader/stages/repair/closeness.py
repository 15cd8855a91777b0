"""Whether an edit that does not mend an answer has brought it closer, and which slips its failure suggests."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.portable.checks.coercion import numbers_in
from grader.portable.checks.judging import Judgement
from grader.stages.repair.slips import Slip

# How far along an answer is, by the way in which it differs. An answer that raises is at 0.
_WRONG_TYPE, _WRONG_FORM, _WRONG_VALUES, _ONE_STEP_AWAY = 1, 2, 3, 4
_STAGE = {
    "type": _WRONG_TYPE,
    **dict.fromkeys(["shape", "labels", "nan"], _WRONG_FORM),
    **dict.fromkeys(["values", "property"], _WRONG_VALUES),
    **dict.fromkeys(["transposed", "sign", "scale", "offset"], _ONE_STEP_AWAY),
}

# Progress says how sure it is that an edit has mended a slip. The less often a sign comes by chance, the more it gets.
SURE = 1.0
_MORE_REGULAR_ERROR = 0.9
_MORE_VALUES_RIGHT = 0.8
_LATER_STAGE = 0.7  # or another of the check's rules is now the one that is broken
_RAISES_LATER = 0.6
_EACH_STAGE_AFTER_RAISING = 0.3  # many edits stop an error, so it counts by how good the answer then is
_SMALLER_ERROR = 0.25  # many edits shrink an error by chance
_TENFOLD_SMALLER = 0.35  # the most that is added to that, so even a tenfold fall is weak evidence
_SMALLER_BUT_LARGE = 0.15  # the error is still as large as the expected value
NO_CLOSER = 0.0

_LEAST_ERROR = 1e-9  # keeps an error of zero out of a division
_NEAR_ZERO = 1e-300  # keeps a zero out of a logarithm
_SAME_EFFECT = 1e-8  # close to rounding, so that chance matches among a million pairs are rare
_MAX_HALVES = 4  # whole numbers match by chance all the time
_FAR_OFF = 100  # an error this many times the expected value drowns any pattern
_CHANGING_SHAPE = {Slip.SHAPE, Slip.AXIS, Slip.TRANSPOSE, Slip.SELECTION}
_SUGGESTED = {
    "shape": _CHANGING_SHAPE,
    "transposed": {Slip.TRANSPOSE, Slip.ORDER, Slip.AXIS},
    "sign": {Slip.SIGN, Slip.ORDER},
    "scale": {Slip.FACTOR, Slip.NUMBER, Slip.MISSING_TERM},
    "offset": {Slip.MISSING_TERM, Slip.OFF_BY_ONE, Slip.EXTRA},
}


def suggested_slips(failure: Judgement) -> set[Slip]:
    """The kinds of slip to try first."""
    return _SUGGESTED.get(failure.wrong.difference, set()) if failure.wrong else set()


def progress(before: Judgement, after: Judgement) -> float:
    """From 0, for no closer, to 1, for an edit that has surely mended one of the answer's slips."""
    old, new = before.wrong, after.wrong
    if new is None:  # it raises, which is progress only if it used to raise sooner
        was, now = before.outcome, after.outcome
        raises_later = old is None and now.cell == was.cell and (now.line or 0) > (was.line or 0)
        return _RAISES_LATER if raises_later else NO_CLOSER
    stage = _STAGE[new.difference]
    if old is None:
        return min(_EACH_STAGE_AFTER_RAISING * stage, SURE)
    old_stage = _STAGE[old.difference]
    if new.right_parts.keys() > old.right_parts.keys() or (stage == _ONE_STEP_AWAY and stage > old_stage):
        return SURE
    if stage < old_stage or new.right_parts.keys() < old.right_parts.keys():
        return NO_CLOSER
    if stage > old_stage or old.tag not in ("", new.tag):
        return _LATER_STAGE
    if new.right_share > old.right_share:
        return _MORE_VALUES_RIGHT
    if _distinct_errors(after) < _distinct_errors(before) and new.size < _FAR_OFF:
        return _MORE_REGULAR_ERROR
    if not new.size < old.size:
        return NO_CLOSER
    if new.size >= 1:
        return _SMALLER_BUT_LARGE
    powers_of_ten = math.log10(old.size / max(new.size, _LEAST_ERROR))
    return _SMALLER_ERROR + _TENFOLD_SMALLER * min(powers_of_ten, 1.0)


def _distinct_errors(judgement: Judgement) -> float:
    """A single slip often leaves the same difference or ratio along each row or column, so that few of them differ."""
    got, wanted = judgement.outcome.value, judgement.case.expected
    if not all(isinstance(each, np.ndarray) and each.dtype.kind == "f" for each in (got, wanted)):
        return math.inf
    if got.shape != wanted.shape or np.count_nonzero(got) < np.count_nonzero(wanted):
        return math.inf
    with np.errstate(all="ignore"):
        return min(len(set(errors.astype(np.float32).ravel().tolist())) for errors in (got - wanted, got / wanted))


class Effects:
    """Finds two edits whose effects on one case add up, or multiply, to the expected value.

    Neither need bring the answer closer by itself. Each answer is reduced to a weighted sum of its numbers, and one of
    their logarithms, so that all pairs can be compared without running any.
    """

    def __init__(self, unedited: Judgement) -> None:
        wanted = _numbers(unedited.case.expected)
        # The weights differ, so that moving numbers about changes the sum. None is near 0, so every number counts.
        self._weights = np.random.default_rng(0).uniform(1, 2, len(wanted))
        self._start, self._goal = self._sums(unedited.outcome.value), self._sums(unedited.case.expected)
        self._edits: list[Any] = []
        self._effects: list[np.ndarray] = []
        self._reported: set[int] = set()

    def add(self, edit: Any, judgement: Judgement) -> None:
        """Note what an edit makes of the case. `edit` is anything by which the caller knows it."""
        self._edits.append(edit)
        self._effects.append(self._sums(judgement.outcome.value) - self._start)

    def new_halves(self) -> Iterator[Any]:
        """The later edit of each such pair, once."""
        with np.errstate(all="ignore"):
            for effects, needed in zip(np.reshape(self._effects, (-1, 2)).T, self._goal - self._start, strict=True):
                pairs = np.abs(effects[:, None] + effects - needed) < _SAME_EFFECT * abs(needed)
                for at in np.flatnonzero(np.tril(pairs, -1).any(axis=1)).tolist():
                    if at not in self._reported and len(self._reported) < _MAX_HALVES:
                        self._reported.add(at)
                        yield self._edits[at]

    def _sums(self, value: Any) -> np.ndarray:
        numbers = _numbers(value)
        if not len(numbers) or len(numbers) != len(self._weights):
            return np.full(2, np.nan)
        with np.errstate(all="ignore"):
            return np.array([self._weights @ numbers, self._weights @ np.log(np.abs(numbers) + _NEAR_ZERO)])


def _numbers(value: Any) -> np.ndarray:
    parts = [numbers_in(part) for part in (value if isinstance(value, tuple) else [value])]
    return np.concatenate([np.empty(0), *(part.ravel() for part in parts if part is not None)])
