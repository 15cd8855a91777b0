"""Keras' callbacks: which of them let the validation rows decide what a network ends up as."""

import contextlib
import copy
import io
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..watching import snapshots

_CHOOSING = ("EarlyStopping", "ReduceLROnPlateau", "SaveBestEpoch")
_RISING_SCORES = np.geomspace(1e-9, 1e9, 100)  # past any threshold, and for longer than any usual patience


def without_logging(callbacks: Any) -> list[Any]:
    """Nobody will read TensorBoard's log, so its package need not be installed. Keras allows lists within lists."""
    if isinstance(callbacks, list | tuple):
        return [callback for part in callbacks for callback in without_logging(part)]
    return [] if type(callbacks).__name__ == "TensorBoard" else [callbacks]


def chooses(callback: Any, metric_names: Callable[[], Sequence[str]]) -> bool:
    """Whether a callback lets the validation rows decide which weights are kept."""
    if type(callback).__name__ in _CHOOSING or getattr(callback, "save_best_only", False):
        objective = getattr(callback, "objective", None)  # of KerasTuner's own callback
        return str(getattr(objective, "name", None) or getattr(callback, "monitor", "")).startswith("val_")
    code = getattr(getattr(callback, "on_epoch_end", None), "__code__", None)
    return "stop_training" in getattr(code, "co_names", ()) and _stops_by_validation(callback, metric_names)


def _stops_by_validation(callback: Any, metric_names: Callable[[], Sequence[str]]) -> bool:
    """Try a callback of the notebook's own, since it may only print those scores and stop by the training loss."""
    with snapshots.never_disturbing(), contextlib.redirect_stdout(io.StringIO()):
        for training in (_RISING_SCORES[0], _RISING_SCORES[-1]):
            logs = dict.fromkeys(metric_names(), training)
            if _last_epoch(callback, logs, _RISING_SCORES) != _last_epoch(callback, logs, _RISING_SCORES[::-1]):
                return True
    return False


def _last_epoch(callback: Any, training: dict[str, float], validation: np.ndarray) -> int | None:
    """The epoch at which a copy of the callback stops a dummy network, given these scores. None if it never does."""
    network = SimpleNamespace(stop_training=False, get_weights=list, set_weights=list)
    trial = copy.copy(callback)
    trial.set_model(network)
    vars(trial).update({name: copy.copy(kept) for name, kept in vars(trial).items() if isinstance(kept, list | dict)})
    trial.on_train_begin({})
    for epoch, score in enumerate(validation):
        trial.on_epoch_end(epoch, training | {f"val_{name}": score for name in training})
        if network.stop_training:
            return epoch
    return None
