"""Recognising a model's predictions among a metric's arguments. This runs in the student's process.

Most errors are the same either way round, so many people write `mean_squared_error(predicted, actual)`.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

_MOST_TRIED = 20  # of the latest predictions at one place
_ROUNDING = 1e-6  # of the range of a prediction


class Predictions:
    """All that was predicted so far, by the place of the call."""

    def __init__(self) -> None:
        self._by_site: dict[str, list[tuple[str, np.ndarray]]] = defaultdict(list)
        self._behind_trends: dict[bytes, str] = {}

    def add(self, site: str, key: str, scores: np.ndarray) -> None:
        self._by_site[site].append((key, scores[:, -1]))

    def behind(self, values: np.ndarray) -> str:
        """The key of the latest prediction that gives these values, if any: as it is, rescaled or cut into classes."""
        column = values[:, -1]
        latest = next((key for key, scores in self._of_length(len(values)) if _rises_with(column, scores)), "")
        if latest and _is_trend(column):
            # A trend rises with any other trend, so what is surer comes first.
            undone = (key for key, scores in self._of_length(len(values)) if undoes_a_scaling(column, scores))
            return self.equal_to(values) or self._behind_trends.setdefault(column.tobytes(), next(undone, latest))
        return latest

    def equal_to(self, values: np.ndarray) -> str:
        """The key of the latest prediction with just these values, if any."""
        return next((key for key, scores in self._of_length(len(values)) if np.array_equal(values[:, -1], scores)), "")

    def _of_length(self, count: int) -> Iterator[tuple[str, np.ndarray]]:
        for made in reversed(self._by_site.values()):
            yield from ((key, scores) for key, scores in reversed(made[-_MOST_TRIED:]) if len(scores) == count)
            last_key, last = made[-1]
            if len(last) != count:  # a loop's steps are scored together, and a long forecast only at its end
                joined = np.concatenate([scores for _, scores in made[-count:]])
                if len(joined) >= count:
                    yield last_key, joined[-count:]


def _is_trend(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all()) and len(np.unique(values)) > 2


def undoes_a_scaling(values: np.ndarray, scores: np.ndarray) -> bool:
    """Whether the values, or their logarithms, are the scores after a shift and a stretch."""

    def from_0_to_1(own: np.ndarray) -> np.ndarray:
        return (own - own.min()) / np.ptp(own)

    with np.errstate(all="ignore"):
        return any(np.allclose(from_0_to_1(form), from_0_to_1(scores), atol=_ROUNDING) for form in _forms_of(values))


def is_made_from(values: np.ndarray, forecast: np.ndarray) -> bool:
    """A flat forecast has no shape to compare, but the values may be its own, or undo its logarithm."""
    return any(np.allclose(form, forecast) for form in _forms_of(values)) or undoes_a_scaling(values, forecast)


def _forms_of(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The forms in which a model may have been given these values."""
    with np.errstate(all="ignore"):
        return values, np.log(values), np.log1p(values)


def _rises_with(values: np.ndarray, scores: np.ndarray) -> bool:
    order = np.argsort(scores)
    steps, are_tied = np.diff(values[order]), np.diff(scores[order]) == 0
    return bool((steps >= 0).all() and not steps[are_tied].any())
