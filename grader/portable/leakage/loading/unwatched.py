"""Noticing the models that a notebook trains and no adapter watches, so that it is never called clean."""

import inspect
import re
import sys
from typing import Any

from ..adapters import WATCHED_LIBRARIES
from ..adapters.lookalikes import watch_class
from ..adapters.pytorch import TrainingLoops
from ..watching import recorder
from .going_on import UnbuiltModel

_IN_A_LOOP = "a network in a training loop"
_GIVEN_ROWS = re.compile(r"(?i)self x\w* y")  # the parameters of `fit(self, X, y)` or `fit(self, X_train, y_train)`
_SPLITS_OR_WRAPS = re.compile(r"(?i)test|split|valid|(^|_)val($|_)|^(fit|train|backward)")  # in a name that is used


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
        elif _is_a_stranger(model) and (_is_installed(kind) or _only_learns(kind)):
            self._cells.setdefault(f"`{kind.__name__}`", cell)
            watch_class(kind)
        elif _is_a_stranger(model):  # it may split the rows that it is given, so those say nothing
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


def _only_learns(kind: type) -> bool:
    """Whether a class of the notebook's own is fitted on features and labels, and neither splits them nor wraps."""
    methods = [inspect.unwrap(method) for _, method in inspect.getmembers(kind, inspect.isfunction)]
    names = {name for method in methods for name in method.__code__.co_names}
    fits = (inspect.signature(method).parameters for method in methods if method.__name__ == "fit")
    takes_rows = any(_GIVEN_ROWS.match(" ".join(parameters)) for parameters in fits)
    return takes_rows and not any(map(_SPLITS_OR_WRAPS.search, names))


def _wraps_a_model(model: Any) -> bool:
    parts = getattr(model, "__dict__", {}).values()
    models = (part for part in parts if hasattr(part, "predict") or hasattr(part, "forward"))
    return any(map(recorder.was_fitted, models))
