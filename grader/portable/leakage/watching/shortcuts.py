"""Cheap training, for runs in which only what goes into a fit matters. This runs in the student's process.

A shortened model still follows its inputs and its settings, so two shortened runs can be compared with each other,
though not with a full one.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from . import snapshots

# These are enough for a model's predictions to follow its inputs, and keep a fit well under a second.
_FEWEST_ROUNDS = 2
_ROWS_FOR_A_TREE = 300
_SVM_ITERATIONS = 200
_ROWS_OF_A_LARGE_TABLE = 1000
_MOST_CANDIDATES = 100  # of a grid, which may have tens of thousands that are all invalid
_ROWS_OF_A_CLASS = 10  # enough for the folds that some models cut themselves


def fit_cheaply(estimator: Any, X: Any, y: Any, fit: Callable[[], Any]) -> Any:
    """Call `fit` while a scikit-learn estimator has cheap settings. It has its own back afterwards."""
    cheap: dict[str, Any] = {}
    with contextlib.suppress(Exception):  # an estimator that we misjudge is trained in full
        cheap = _cheap_search(estimator, X, y) if "refit" in vars(estimator) else _cheap_model(estimator, X)
    try:
        with _given_settings(estimator, cheap):
            return fit()
    except ValueError as error:
        if "cv" not in cheap or "fits failed" not in str(error):
            raise
    # Grids often hold invalid candidates, and the two that we chose were both invalid.
    with _given_settings(estimator, cheap | _more_candidates(estimator)):
        return fit()


@contextlib.contextmanager
def _given_settings(estimator: Any, settings: dict[str, Any]) -> Iterator[None]:
    own = {name: vars(estimator)[name] for name in settings}
    vars(estimator).update(settings)
    try:
        yield
    finally:
        vars(estimator).update(own)


def fewer_rows(estimator: Any, X: Any, y: Any) -> tuple[Any, Any]:
    """Evenly spaced rows of a large table, with some of every class. A model that has parts gives them all its rows."""
    from sklearn.base import is_classifier, is_regressor
    from sklearn.utils import _safe_indexing

    with contextlib.suppress(Exception):
        is_large = np.ndim(y) == 1 and len(y) > 2 * _ROWS_OF_A_LARGE_TABLE and np.shape(X)[0] == len(y)
        is_single = len(snapshots.parts(estimator)) == 1 and vars(estimator).get("kernel") != "precomputed"
        if is_large and is_single and (is_classifier(estimator) or is_regressor(estimator)):
            kept = np.arange(len(y)) % (len(y) // _ROWS_OF_A_LARGE_TABLE) == 0
            if is_classifier(estimator):
                kept |= pd.Series(0, np.asarray(y)).groupby(level=0).cumcount().to_numpy() < _ROWS_OF_A_CLASS
            return _safe_indexing(X, np.flatnonzero(kept)), _safe_indexing(y, np.flatnonzero(kept))
    return X, y


def pretend_outputs(X: Any, shape: tuple[int, ...], seed: int) -> np.ndarray:
    """What an untrained network answers: for each row, values between 0 and 1 that follow that row and the seed."""
    rows = np.nan_to_num(np.asarray(X, dtype=float)).reshape(len(X), -1)
    weights = _pretend_weights((rows.shape[1], *shape), seed)
    return (0.5 + 0.4 * np.sin(np.tensordot(rows, weights, 1))).astype("float32")


@functools.cache  # a forecast may ask for a thousand days, one at a time
def _pretend_weights(shape: tuple[int, ...], seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=shape)


def _cheap_model(estimator: Any, X: Any) -> dict[str, Any]:
    settings, family = vars(estimator), type(estimator).__module__
    cheap: dict[str, Any] = {}
    # Bagging divides by `n_estimators` when it predicts, so that must stay the number of its models.
    if "n_estimators" in settings and "bagging" not in family:
        cheap["n_estimators"] = _fewer(settings["n_estimators"] or 100)
    if "_forest" in family and settings["bootstrap"] and not settings["oob_score"]:
        cheap["max_samples"] = min(np.shape(X)[0], _ROWS_FOR_A_TREE)
    if "neural_network" in family or "hist_gradient_boosting" in family:
        cheap["max_iter"] = _fewer(settings["max_iter"])
    if family.startswith("sklearn.svm") and settings["max_iter"] == -1:
        cheap["max_iter"] = _SVM_ITERATIONS
    if family.startswith("sklearn.gaussian_process"):
        cheap["optimizer"] = None  # its kernel keeps the parameters that it was given
    if family.startswith("sklearn.linear_model"):  # such as `LassoCV`, which tries a hundred penalties
        cheap |= {name: _two_penalties(settings[name]) for name in ("alphas", "n_alphas", "Cs") if name in settings}
    return {} if settings.get("warm_start") else cheap


def _two_penalties(penalties: Any) -> Any:
    """They are given as a list or as a count. Anything else leaves the choice to another setting."""
    if np.ndim(penalties) == 1:
        return np.asarray(penalties)[sorted({0, len(penalties) - 1})]
    return min(penalties, 2) if isinstance(penalties, int) else penalties


def _fewer(rounds: int) -> int:
    """Doubling the rounds still adds one, so that rival models stay different."""
    return min(rounds, max(_FEWEST_ROUNDS, round(math.log2(rounds)) - 4))


def _cheap_search(search: Any, X: Any, y: Any) -> dict[str, Any]:
    """Two candidates on the first fold, or the last if they grow. The journal has noted the real folds already."""
    from sklearn.base import is_classifier
    from sklearn.model_selection import GridSearchCV, ParameterGrid, RandomizedSearchCV, check_cv

    cheap: dict[str, Any]
    if isinstance(search, GridSearchCV):
        grid = ParameterGrid(search.param_grid)
        cheap = {"param_grid": _part_of(grid, {0, len(grid) - 1})}
    elif isinstance(search, RandomizedSearchCV):
        cheap = {"n_iter": min(search.n_iter, 2)}
    else:
        return {}
    folds = list(check_cv(search.cv, y, classifier=is_classifier(search)).split(X, y))
    is_growing = len(folds[-1][0]) > len(folds[0][0]) + 1
    return cheap | {"cv": [folds[-1] if is_growing else folds[0]]}


def _more_candidates(search: Any) -> dict[str, Any]:
    from sklearn.model_selection import ParameterGrid

    if "n_iter" in vars(search):
        return {"n_iter": min(search.n_iter, _MOST_CANDIDATES)}
    grid = ParameterGrid(search.param_grid)
    drawn = np.random.default_rng(0).choice(len(grid), min(len(grid), _MOST_CANDIDATES), replace=False)
    return {"param_grid": _part_of(grid, drawn)}


def _part_of(grid: Any, positions: Iterable[int]) -> list[dict[str, list[Any]]]:
    """A `param_grid` of only the candidates at these positions."""
    return [{name: [value] for name, value in grid[at].items()} for at in sorted(positions)]
