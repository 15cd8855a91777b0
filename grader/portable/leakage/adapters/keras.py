"""Keras models, of version 2 or 3 and on any backend.

Leaks lie in what goes into a network, and training one can take hours. So under the order `skip_training` nothing is
trained: a fit only calls its callbacks, and a prediction is a cheap function of each input row.
"""

import functools
import importlib
import inspect
import itertools
import sys
import zlib
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ..watching import recorder, shortcuts, snapshots
from .keras_callbacks import chooses, without_logging

_MOST_BATCHES = 20_000  # a dataset with more is taken to repeat for ever
_WEIGHTS_AFTER_FIT = "_grader_weights"  # an attribute of each fitted model
_TRACE_OF_TRAINING = 1e-3  # any change that 32-bit weights can hold will do
_TUNED = ("units", "filters", "rate", "learning_rate")


def watch(keras: ModuleType) -> None:
    model = keras.Model
    model.fit = _replacing(model.fit, functools.partial(_fit, keras))
    model.predict = _replacing(model.predict, _predict)
    model.predict_on_batch = _replacing(model.predict_on_batch, _predict)
    model.evaluate = _replacing(model.evaluate, _evaluate)
    model.__call__ = _predicting(model.__call__)
    if keras.backend.backend() == "tensorflow":
        # On first use TensorFlow reads its own entry in /proc, or aborts. A sandboxed kernel may, but not its forks.
        importlib.import_module("tensorflow.python.framework.kernels").get_registered_kernels_for_op("Add")
        sys.modules["tensorflow"].random.set_seed(0)  # so that every run shuffles a dataset alike


def _replacing(method: Callable[..., Any], watched: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(method)

    @functools.wraps(method)
    def replacement(model: Any, *args: Any, **kwargs: Any) -> Any:
        call = signature.bind(model, *args, **kwargs)
        given = call.arguments
        if given.get("callbacks") and recorder.instructions():
            given["callbacks"] = without_logging(given["callbacks"])
        is_watched = recorder.is_listening() or _skips(model)  # a network inside a search is not trained either
        X, y = _arrays(model, given.get("x"), given.get("y")) if is_watched else (None, None)
        real = functools.partial(method, *call.args, **call.kwargs)
        return real() if X is None else watched(model, _normalised(model, X), y, given, real)

    return replacement


def _operations() -> Any:
    """The module that has `convert_to_tensor`. Keras 2 leaves that to TensorFlow."""
    return getattr(sys.modules["keras"], "ops", None) or sys.modules["tensorflow"]


def _predicting(call: Callable[..., Any]) -> Callable[..., Any]:
    """`model(rows)` predicts too. Keras itself, and a loop that takes gradients, give it tensors and not an array."""

    @functools.wraps(call)
    def replacement(model: Any, *args: Any, **kwargs: Any) -> Any:
        real = functools.partial(call, model, *args, **kwargs)
        if not (args and isinstance(args[0], np.ndarray) and recorder.is_listening() and recorder.was_fitted(model)):
            return real()
        outputs = _predict(model, _normalised(model, args[0]), None, {}, real)
        return _operations().convert_to_tensor(outputs) if isinstance(outputs, np.ndarray) else outputs

    return replacement


def _fit(keras: ModuleType, model: Any, X: Any, y: Any, given: dict[str, Any], real: Callable[[], Any]) -> Any:
    pretend = functools.partial(_pretend_to_fit, keras, model, X, given)
    settings = _settings(model)
    if weights := snapshots.setting(given.get("class_weight") or ()):
        settings["class_weight"] = weights
    goes_on = vars(model).get(_WEIGHTS_AFTER_FIT) == _first_weights(model)  # or else the notebook has reset them
    facts: dict[str, Any] = {"settings": settings, "continues": recorder.fit_of(model) if goes_on else ""}
    if (share := given.get("validation_split")) and given.get("validation_data") is None:
        names = functools.partial(_metric_names, model)
        if not any(chooses(callback, names) for callback in given.get("callbacks") or ()):
            facts["learned"] = int(len(X) * (1 - share))
    history = recorder.observe(model, "fit", X, y, pretend if _skips(model) else real, **facts)
    vars(model)[_WEIGHTS_AFTER_FIT] = _first_weights(model)
    if (validation := given.get("validation_data")) is not None:
        rows, labels = _arrays(model, *(validation[:2] if isinstance(validation, tuple | list) else (validation, None)))
        names = functools.partial(_metric_names, model)  # which only a callback of the notebook's own needs
        stops_training = any(chooses(callback, names) for callback in given.get("callbacks") or ())
        recorder.monitor(model, _normalised(model, rows), labels, stops_training)
    return history


def _first_weights(model: Any) -> int:
    """A checksum of the first weights that training changes."""
    weights = model.trainable_weights[:1] if model.built else []
    return zlib.crc32(b"".join(np.asarray(own).tobytes() for own in weights))


def _predict(model: Any, X: Any, y: Any, given: dict[str, Any], real: Callable[[], Any]) -> Any:
    return recorder.observe(model, "predict", X, None, (lambda: _pretend_outputs(model, X)) if _skips(model) else real)


def _evaluate(model: Any, X: Any, y: Any, given: dict[str, Any], real: Callable[[], Any]) -> Any:
    names = _metric_names(model)
    if _skips(model):
        score = recorder.observe(model, "score", X, y, lambda: float(_pretend_outputs(model, X).mean()))
        if given.get("return_dict"):
            return dict.fromkeys(names, score)
        return score if len(names) == 1 else [score] * len(names)
    return recorder.observe(model, "score", X, y, real)


def _skips(model: Any) -> bool:
    """A model with several outputs is really trained, as their shapes and losses are not imitated."""
    simple = len(getattr(model, "outputs", None) or ()) <= 1
    instructions = recorder.instructions()
    return bool(instructions.get("skip_training") or instructions.get("imitate_training")) and simple


def _arrays(model: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """Features and labels, from arrays or from a dataset of batches. A generator would be used up, so gives None."""
    if hasattr(x, "as_numpy_iterator"):
        batches = list(itertools.islice(x.as_numpy_iterator(), _MOST_BATCHES))
    elif hasattr(x, "on_epoch_end"):
        batches = [x[at] for at in range(len(x))]
    elif isinstance(x, list | tuple) and x and _are_inputs(model, x):
        return np.hstack([np.reshape(part, (len(part), -1)) for part in x]), y  # one array for each input
    else:
        return (x, y) if hasattr(x, "__len__") and not isinstance(x, dict) else (None, None)
    if not 0 < len(batches) < _MOST_BATCHES:
        return None, None
    if not isinstance(batches[0], tuple):
        return np.concatenate(batches), None
    features, labels, *_ = zip(*batches, strict=True)
    return np.concatenate(features), np.concatenate(labels)


def _normalised(model: Any, X: Any) -> Any:
    """A first layer that was adapted to some rows is a scaler, so the network is given what comes out of it."""
    with snapshots.never_disturbing():
        first = next(layer for layer in model.layers if type(layer).__name__ != "InputLayer")
        if type(first).__name__ == "Normalization" and X is not None:
            return np.reshape(first(np.asarray(X)), np.shape(X))
    return X


def _are_inputs(model: Any, x: Sequence[Any]) -> bool:
    """A list may also be one input's rows. A subclassed model does not say how many inputs it has."""
    return len(getattr(model, "inputs", None) or ()) > 1 or (len(x) < len(np.atleast_1d(x[0])) and np.ndim(x[0]) > 1)


def _settings(model: Any) -> dict[str, str]:
    """What a loop over rival networks usually varies."""
    parts = [*model.layers, *filter(None, [getattr(model, "optimizer", None)])]
    settings = {"parts": " ".join(type(part).__name__ for part in parts)}
    with snapshots.never_disturbing():  # a layer of the notebook's own may have no configuration
        for at, config in enumerate(part.get_config() for part in parts):
            numbers = {name: config[name] for name in _TUNED if isinstance(config.get(name), int | float)}
            settings |= {f"{at}__{name}": repr(round(float(value), 7)) for name, value in numbers.items()}
    return settings


def _metric_names(model: Any) -> list[str]:
    metrics = (model.get_compile_config() or {}).get("metrics") or ()
    configs = (metric if isinstance(metric, str) else metric["config"] for metric in metrics)
    return ["loss", *(config if isinstance(config, str) else config["name"] for config in configs)]


def _pretend_to_fit(keras: ModuleType, model: Any, X: Any, given: dict[str, Any]) -> Any:
    """One epoch's callbacks, so that checkpoints are saved, and a history of the length that plots expect."""
    if not model.built:
        model.build((None, *np.shape(X)[1:]))
    for weights in model.trainable_weights[:1]:  # a later fit can then tell whether it starts afresh
        weights.assign(np.asarray(weights) + _TRACE_OF_TRAINING)
    names, epochs = _metric_names(model), given.get("epochs", 1)
    if given.get("validation_data") is not None or given.get("validation_split"):
        names += [f"val_{name}" for name in names]
    logs = dict.fromkeys(names, float(_pretend_outputs(model, X[:1]).mean()))
    callbacks = keras.callbacks.CallbackList(given.get("callbacks"), add_history=True, model=model, epochs=epochs)
    callbacks.on_train_begin()
    callbacks.on_epoch_begin(0)
    callbacks.on_epoch_end(0, logs)
    callbacks.on_train_end(logs)
    model.history.epoch = list(range(epochs))
    model.history.history = {name: values * epochs for name, values in model.history.history.items()}
    return model.history


def _pretend_outputs(model: Any, X: Any) -> np.ndarray:
    return shortcuts.pretend_outputs(X, *_shape_and_seed(model, np.shape(X)[1:]))


@functools.cache  # a forecast may ask for a thousand days, one at a time
def _shape_and_seed(model: Any, row_shape: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """The shape of one row's output, and a number that differs from model to model."""
    outputs = getattr(model, "outputs", None)
    # A subclassed model tells the shape of its output only when it is called.
    output = outputs[0] if outputs else model(sys.modules["keras"].Input(row_shape))
    return tuple(size or row_shape[0] for size in output.shape[1:]), zlib.crc32(repr(_settings(model)).encode())
