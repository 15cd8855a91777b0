"""XGBoost and LightGBM: their own `train` functions, and the rows on which their training stops early."""

import functools
import inspect
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from ..watching import recorder, snapshots

_ROUNDS_WHEN_SKIPPING = 2  # only its inputs matter, so it need hardly learn


def watch(library: ModuleType) -> None:
    is_xgboost = library.__name__ == "xgboost"
    remember_rows(library.DMatrix if is_xgboost else library.Dataset)
    library.train = _watched_training(library.train)  # type: ignore[attr-defined]
    library.Booster.predict = _watched_prediction(library.Booster.predict)
    if is_xgboost:
        library.XGBModel.get_booster = _of_the_same_fit(library.XGBModel.get_booster)
    else:
        library.LGBMModel.booster_ = property(_of_the_same_fit(library.LGBMModel.booster_.fget))


def stopping_rows(settings: Mapping[str, Any], arguments: Mapping[str, Any]) -> Any:
    """The last evaluation set of a fit that stops early, or None. Both libraries let that one decide."""
    options = {**settings, **arguments}
    callbacks = [type(callback).__name__ for callback in options.get("callbacks") or ()]
    stops = any(value for name, value in options.items() if name.startswith("early_stopping"))
    if not stops and not any("EarlyStopping" in name for name in callbacks):
        return None
    if options.get("eval_X") is not None:
        return tuple(part[-1] if isinstance(part, tuple) else part for part in (options["eval_X"], options["eval_y"]))
    sets = options.get("eval_set") or options.get("evals") or options.get("valid_sets")
    return sets[-1] if isinstance(sets, list) else sets


def remember_rows(dataset: Any) -> None:
    """A booster converts the rows to a form of its own, and may drop the originals."""
    create = dataset.__init__

    @functools.wraps(create)
    def remembering(self: Any, data: Any, label: Any = None, *args: Any, **kwargs: Any) -> None:
        create(self, data, label, *args, **kwargs)
        self.watched_rows = data, label

    dataset.__init__ = remembering


def rows_of(data: Any, labels: Any = None) -> tuple[Any, Any]:
    """The features and labels that a booster's own data set was made from. Any other data is returned as it is."""
    return getattr(data, "watched_rows", (data, labels))


def _watched_training(train: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(train)
    def watched(*args: Any, **kwargs: Any) -> Any:
        # XGBoost only warns if an argument that must have a name is given without one.
        signature = inspect.signature(train)
        call = signature.bind(**dict(zip(signature.parameters, args, strict=False)), **kwargs)
        parameters, dataset = list(call.arguments.values())[:2]
        if recorder.instructions().get("skip_training"):
            call.arguments["num_boost_round"] = _ROUNDS_WHEN_SKIPPING
        X, y = getattr(dataset, "watched_rows", (None, None))
        settings = {name: atom for name, value in dict(parameters).items() if (atom := snapshots.atom(value))}
        facts = {"name": "Booster", "predicts": True, "settings": settings}
        training = functools.partial(train, *call.args, **call.kwargs)  # stands for the model, which it has yet to make
        booster = recorder.observe(training, "fit", X, y, training, **facts)
        recorder.same_model(booster, training)
        if (stopping := stopping_rows(dict(parameters), call.arguments)) is not None:
            stopping = stopping[0] if isinstance(stopping, tuple) else stopping  # XGBoost pairs it with a name
            X, y = getattr(stopping, "watched_rows", (None, None))
            recorder.monitor(booster, X, y, stops_training=True)
        return booster

    return watched


def _watched_prediction(predict: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(predict)
    def watched(booster: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
        explains = any(value for name, value in kwargs.items() if name.startswith(("pred_contrib", "pred_inter")))
        X = None if explains else rows_of(data)[0]  # SHAP asks what each feature adds, which tests nothing
        return recorder.observe(booster, "predict", X, None, lambda: predict(booster, data, *args, **kwargs))

    return watched


def _of_the_same_fit(get_booster: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The booster inside a scikit-learn model predicts for that model's fit."""

    @functools.wraps(get_booster)
    def watched(model: Any) -> Any:
        recorder.same_model(booster := get_booster(model), model)
        return booster

    return watched
