"""Optuna, whose trials each train models that are watched anyway. A few show what they are given and scored on."""

import functools
from types import ModuleType
from typing import Any

from ..watching import recorder

_FEW_TRIALS = 4


def watch(optuna: ModuleType) -> None:
    optimize = optuna.Study.optimize

    @functools.wraps(optimize)
    def shortened(study: Any, func: Any, n_trials: int | None = None, *args: Any, **kwargs: Any) -> None:
        if recorder.orders().get("imitate_training") and recorder.orders().get("skip_training"):
            n_trials = min(n_trials or _FEW_TRIALS, _FEW_TRIALS)
        optimize(study, func, n_trials, *args, **kwargs)

    optuna.Study.optimize = shortened
