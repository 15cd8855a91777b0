"""Optuna and Hyperopt, whose trials train models that are watched anyway. A few trials show what those are given."""

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..watching import recorder

_FEW_TRIALS = 4


def watch(library: ModuleType) -> None:
    if library.__name__ == "optuna":
        library.Study.optimize = _shortened(library.Study.optimize, "n_trials")
    else:
        vars(library)["fmin"] = _shortened(library.fmin, "max_evals")


def _shortened(search: Callable[..., Any], count: str) -> Callable[..., Any]:
    """`count` names the parameter that says how many trials are made."""

    @functools.wraps(search)
    def shortened(*args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(search).bind(*args, **kwargs)
        if recorder.orders().get("imitate_training") and recorder.orders().get("skip_training"):
            given.arguments[count] = min(given.arguments.get(count) or _FEW_TRIALS, _FEW_TRIALS)
        return search(*given.args, **given.kwargs)

    return shortened
