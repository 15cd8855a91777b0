"""Functions that repeat their work, such as a tuner's trials. In an audit, a few repeats show what they are given."""

import functools
import inspect
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from ..watching import recorder
from ..watching.wrapping import wrap

# For each library: its slow function, and the largest value that each of these arguments may have.
_LIMITS = {
    "optuna": ("Study.optimize", {"n_trials": 4}),
    "hyperopt": ("fmin", {"max_evals": 4}),
    "sklearn.inspection": ("permutation_importance", {"n_repeats": 2}),
    # With a seed of its own, its sample does not change a later split that has none.
    "sklearn.metrics": ("silhouette_score", {"sample_size": 1000, "random_state": 0}),
}


def watch(library: ModuleType) -> None:
    path, limits = _LIMITS[library.__name__]
    wrap(library, path, functools.partial(_shortened, limits=limits))


def _shortened(function: Callable[..., Any], limits: Mapping[str, int]) -> Callable[..., Any]:
    @functools.wraps(function)
    def shortened(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(function).bind(*args, **kwargs)
        if recorder.instructions().get("imitate_training") and recorder.instructions().get("skip_training"):
            for name, most in limits.items():
                given = call.arguments.get(name)
                call.arguments[name] = min(given, most) if isinstance(given, int) else most
        return function(*call.args, **call.kwargs)

    return shortened
