"""Noticing the models that a notebook trains and no adapter watches, so that it is never called clean."""

import inspect
import sys
from typing import Any

from ..adapters import WATCHED_LIBRARIES
from ..adapters.lookalikes import watch_class
from ..adapters.pytorch import TrainingLoops
from ..watching import recorder
from .going_on import UnbuiltModel

_IN_A_LOOP = "a network in a training loop"
_SELF_X_AND_Y = 3  # parameters of a `fit`


class UnwatchedModels:
    """Is shown each object whose `fit`, `backward` or `apply_gradients` the notebook is about to call."""

    def __init__(self) -> None:
        self._cells: dict[str, int] = {}
        torch = sys.modules.get("torch")
        self._loops = TrainingLoops(torch) if torch else None
        self._own: list[tuple[Any, int]] = []  # models of the notebook's own classes, each with its cell

    def note(self, model: Any, cell: int) -> Any:
        """Returns the model, so that the call goes ahead."""
        kind: type = type(model)
        if not recorder.is_listening() or (self._loops and kind.__module__ == "torch"):
            return model
        if hasattr(model, "backward") or hasattr(model, "apply_gradients"):
            self._cells.setdefault(_IN_A_LOOP, cell)
        elif _is_a_stranger(model) and (_is_installed(kind) or _learns_by_itself(kind)):
            self._cells.setdefault(f"`{kind.__name__}`", cell)
            watch_class(kind)
        elif _is_a_stranger(model):  # what it is given says nothing of the models inside it
            self._own.append((model, cell))
        return model

    def cells(self) -> dict[str, int]:
        """The first cell that trains each. A class that only wraps a watched model is seen through that model."""
        in_loops = self._loops.finish() if self._loops else []
        own = {f"`{type(model).__name__}`": cell for model, cell in reversed(self._own) if not _wraps_a_model(model)}
        return own | self._cells | ({_IN_A_LOOP: min(in_loops)} if in_loops else {})


def _is_a_stranger(model: Any) -> bool:
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    predicts = hasattr(model, "predict") or hasattr(model, "forecast")
    if type(model).__module__.startswith("statsmodels.tsa.forecasting"):  # these are no subclasses of its `Model`
        return True
    return predicts and not libraries & WATCHED_LIBRARIES and not isinstance(model, UnbuiltModel)


def _is_installed(kind: type) -> bool:
    return "site-packages" in str(getattr(sys.modules.get(kind.__module__), "__file__", ""))


def _learns_by_itself(kind: type) -> bool:
    """Whether a class of the notebook's own is fitted on features and labels, and trains no other model."""
    methods = {name: inspect.unwrap(method) for name, method in inspect.getmembers(kind, inspect.isfunction)}
    takes_rows = "fit" in methods and methods["fit"].__code__.co_argcount >= _SELF_X_AND_Y
    used = (name for method in methods.values() for name in method.__code__.co_names)
    return takes_rows and not any(name.startswith(("fit", "train", "backward")) for name in used)


def _wraps_a_model(model: Any) -> bool:
    parts = getattr(model, "__dict__", {}).values()
    models = (part for part in parts if hasattr(part, "predict") or hasattr(part, "forward"))
    return any(map(recorder.was_fitted, models))
