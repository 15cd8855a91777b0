"""CatBoost's classifier and regressor.

Its training reads the process's own entry in /proc, which the sandbox refuses to a fork. So under the order
`imitate_training` a small tree stands in for it, since only what goes into the model matters there.
"""

import functools
import inspect
import zlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from ..watching import recorder, snapshots
from .boosters import remember_rows, rows_of

_TREE_DEPTH = 4  # quick to fit, and yet its predictions follow several features


def watch(catboost: ModuleType) -> None:
    remember_rows(catboost.Pool)
    trees = {catboost.CatBoostClassifier: ExtraTreeClassifier, catboost.CatBoostRegressor: ExtraTreeRegressor}
    for kind, tree in trees.items():
        kind.fit = _watched_fit(kind.fit, tree)
        for name in ("predict", "predict_proba", "score"):
            if hasattr(kind, name):
                setattr(kind, name, _watched_prediction(getattr(kind, name)))
    classes = catboost.CatBoostClassifier.classes_
    catboost.CatBoostClassifier.classes_ = property(
        lambda model: model.stand_in_.classes_ if hasattr(model, "stand_in_") else classes.fget(model)
    )


def _watched_fit(fit: Callable[..., Any], tree: type) -> Callable[..., Any]:
    @functools.wraps(fit)
    def watched(model: Any, *args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(fit).bind(model, *args, **kwargs).arguments
        X, y = rows_of(given["X"], given.get("y"))

        def train() -> Any:
            if not recorder.instructions().get("imitate_training"):
                return fit(model, *args, **kwargs)
            seed = zlib.crc32(repr(snapshots.settings(model)).encode())
            model.stand_in_ = tree(max_depth=_TREE_DEPTH, random_state=seed).fit(_numbers(X), y)
            return model

        recorder.observe(model, "fit", X, y, train)
        if (sets := given.get("eval_set")) is not None:
            last = sets[-1] if isinstance(sets, list) else sets
            options = {**model.get_params(), **given}
            # Unless it is told not to, CatBoost keeps the round that did best on these rows.
            chooses = options.get("use_best_model") is not False or bool(options.get("early_stopping_rounds"))
            features, labels = last if isinstance(last, tuple) else rows_of(last)
            recorder.monitor(model, features, labels, stops_training=chooses)
        return model

    return watched


def _watched_prediction(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def watched(model: Any, *args: Any, **kwargs: Any) -> Any:
        given, name = inspect.signature(method).bind(model, *args, **kwargs).arguments, method.__name__
        X, y = rows_of(given.get("X", given.get("data")), given.get("y"))

        def answer() -> Any:
            if not hasattr(model, "stand_in_"):
                return method(model, *args, **kwargs)
            return getattr(model.stand_in_, name)(_numbers(X), *([y] if name == "score" else []))

        return recorder.observe(model, name, X, y, answer)

    return watched


def _numbers(X: Any) -> np.ndarray:
    return np.nan_to_num(snapshots.matrix(X))
