"""Watching model libraries other than scikit-learn, in the notebook's process.

Each adapter tells the recorder what goes into its library's fits and predictions. It is loaded when the notebook
imports that library, so none of them is required. The scikit-learn classes of XGBoost, LightGBM and imbalanced-learn
are seen by the recorder itself. To add a library, write a module with a `watch(library)` function and list it here.
Only an audit uses `pytorch`, so `loading/unwatched.py` starts that one.
"""

import functools
import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# From the module whose import is awaited to the adapter for it.
_ADAPTERS = {
    "keras": "keras",
    "catboost": "catboost",
    "xgboost": "boosters",
    "lightgbm": "boosters",
    "optuna": "slow_functions",
    "hyperopt": "slow_functions",
    "sklearn.inspection": "slow_functions",
    "sklearn.metrics": "slow_functions",
    "prophet": "forecasters",
    "pmdarima": "forecasters",
    "statsmodels.base.model": "statsmodels",
    "sklearn.model_selection": "splitters",
}
WATCHED_LIBRARIES = frozenset(name.partition(".")[0] for name in _ADAPTERS)


@functools.cache
def install() -> None:
    """Watch the libraries that are imported already, and the others as soon as they are."""
    for name in _ADAPTERS.keys() & sys.modules.keys():
        _adapt(sys.modules[name])
    sys.meta_path.insert(0, _AfterImport(_ADAPTERS.keys() - sys.modules.keys()))


def _adapt(library: ModuleType) -> None:
    importlib.import_module(f".{_ADAPTERS[library.__name__]}", __name__).watch(library)


class _AfterImport(importlib.abc.MetaPathFinder):
    """Finds a library in the usual way, and adapts it once its own code has run."""

    def __init__(self, names: set[str]) -> None:
        self._awaited = names

    def find_spec(self, name: str, *ignored: Any) -> ModuleSpec | None:  # type: ignore[override]
        if name not in self._awaited:
            return None
        self._awaited.remove(name)  # so that the search below does not come back here
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._awaited.add(name)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                _adapt(module)

            spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec
