"""Watching model libraries other than scikit-learn, in the notebook's process.

Each adapter tells the recorder what goes into its library's fits and predictions. It is loaded when the notebook
imports that library, so none of them is required. The scikit-learn classes of XGBoost, LightGBM and imbalanced-learn
are seen by the recorder itself. To add a library, write a module with a `watch(library)` function and list it here.
Only an audit uses `pytorch`, so `loading/unwatched.py` starts that one.
"""

import functools
import importlib
from types import ModuleType

from ...patching import when_imported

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
    for name in _ADAPTERS:
        when_imported(name, _adapt)


def _adapt(library: ModuleType) -> None:
    importlib.import_module(f".{_ADAPTERS[library.__name__]}", __name__).watch(library)
