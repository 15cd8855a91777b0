"""Models that have scikit-learn's methods without being its estimators, as some of mlxtend's do.

What they are given can show a leak. What they do with it is not known, so they are never cleared.
"""

import functools
from collections.abc import Callable
from typing import Any

from ..watching import recorder


@functools.cache
def watch_class(kind: type) -> None:
    for name in ("fit", "predict", "predict_proba", "score"):
        if hasattr(kind, name):
            setattr(kind, name, _watched(name, getattr(kind, name)))


def _watched(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def watched(model: Any, *args: Any, **kwargs: Any) -> Any:
        return recorder.observe_method(model, name, functools.partial(method, model), args, kwargs)

    return watched
