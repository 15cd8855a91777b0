"""How much a leak matters, as one sentence. Each is measured on the recorded rows, with no further run."""

from collections.abc import Sequence

import numpy as np

from ...counting import counted
from ..watching.records import Event

_HARDLY_LARGER = 1.05  # a ratio of errors that chance alone gives
_EXACT = 1e-6  # of the labels' spread: an error that is only rounding
_SMALL_SHARE = 0.01  # of the training rows


def of_features(fit: Event, offending: np.ndarray) -> str:
    """By how much a linear model gains from the offending features, on the training rows."""
    rows = np.isfinite(fit.raw).all(axis=1) & np.isfinite(fit.y[:, 0])
    if len(offending) != fit.raw.shape[1] or rows.sum() < 5 * (len(offending) + 1):
        return ""
    X, y = fit.raw[rows], fit.y[rows, 0]
    leaking, honest = _error(X, y), _error(X[:, ~offending], y)
    if leaking <= _EXACT * y.std():
        return "It matters greatly: with it, a linear model reproduces the training labels exactly."
    if honest < _HARDLY_LARGER * leaking:
        return "A linear model on the training rows gains less than 5% from it, though another model may gain more."
    return (
        f"It matters: without it, a linear model's error on the training rows is {honest / leaking:.1f} times as large."
    )


def of_training_rows(offending: int, total: int) -> str:
    """For a leak that touches some of the training rows."""
    touched = f"It touches {offending} of {counted(total, 'training row')}"
    return f"{touched}, so it will change the score little." if offending < _SMALL_SHARE * total else f"{touched}."


def of_statistic(beyond_scale: np.ndarray) -> str:
    """`beyond_scale` says which training values moved by more than a shift and stretch of their column."""
    if not beyond_scale.any():
        return "It only shifts and stretches whole columns, which usually changes a score little."
    return (
        f"The test period helps to decide {beyond_scale.sum()} of the {beyond_scale.size} values that are trained on."
    )


def of_choice(metrics: Sequence[Event]) -> str:
    """The range of the test scores that were chosen among, which bounds the flattery."""
    scores = [metric.value for metric in metrics if metric.value is not None and metric.name == metrics[0].name]
    if len(set(scores)) < 2:
        return ""
    return (
        f"The {len(scores)} test scores run from {min(scores):.3g} to {max(scores):.3g}, and the best is partly luck."
    )


def _error(X: np.ndarray, y: np.ndarray) -> float:
    design = np.column_stack([np.ones(len(X)), (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)])
    return float((y - design @ np.linalg.lstsq(design, y, rcond=None)[0]).std())
