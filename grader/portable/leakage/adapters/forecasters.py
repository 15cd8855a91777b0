"""Prophet and pmdarima, which are fitted on a series alone and forecast without input rows."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..watching import recorder

_SMALLEST_SEARCH = {"start_p": 0, "start_q": 0, "start_P": 0, "start_Q": 0, "max_p": 1, "max_q": 1, "maxiter": 1}
_SMALLEST_SEARCH |= {"max_P": 0, "max_Q": 0}
_FEW_SAMPLES = 10  # of the thousand from which Prophet draws its intervals
_FEW_STEPS = 10  # of the ten thousand that its optimiser may take


def watch(library: ModuleType) -> None:
    watch_differences()
    if library.__name__ == "prophet":
        kind = library.Prophet
        kind.fit = _watched_fit(kind.fit, "df", lambda table: _dated(table, "y"))
        kind.predict = _watched_forecast(kind.predict, lambda table: _dated(table, "yhat"))
        return
    library.auto_arima = library.arima.auto_arima = _watched_search(library.auto_arima)  # type: ignore[attr-defined]
    kind = library.ARIMA
    kind.fit = _watched_fit(kind.fit, "y", lambda series: series)
    for name in ("predict", "predict_in_sample"):  # with intervals, they return a pair
        setattr(kind, name, _watched_forecast(getattr(kind, name), lambda a: a[0] if isinstance(a, tuple) else a))


@functools.cache
def watch_differences() -> None:
    """A forecast has no input rows, so only its errors show which days it is judged on."""
    subtract = pd.Series.__sub__

    @functools.wraps(subtract)
    def watched(series: pd.Series, other: Any) -> Any:
        if isinstance(other, pd.Series | np.ndarray) and other.shape == series.shape and series.dtype.kind in "fiu":
            recorder.difference(series, other)
        return subtract(series, other)

    pd.Series.__sub__ = watched


def _dated(table: pd.DataFrame, column: str) -> pd.Series:
    return table[column].set_axis(pd.to_datetime(table["ds"]))


def _has_regressors(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return (args[0] if args else kwargs.get("X")) is not None


def _watched_fit(fit: Callable[..., Any], argument: str, series_of: Callable[[Any], Any]) -> Callable[..., Any]:
    @functools.wraps(fit)
    def watched(model: Any, *args: Any, **kwargs: Any) -> Any:
        y = series_of(args[0] if args else kwargs[argument])
        if recorder.orders().get("skip_training") and getattr(model, "uncertainty_samples", 0):
            model.uncertainty_samples = _FEW_SAMPLES
            kwargs.setdefault("iter", _FEW_STEPS)
        hides_inputs = bool(getattr(model, "extra_regressors", None)) or _has_regressors(args[1:], kwargs)
        return recorder.observe(model, "fit", y, y, lambda: fit(model, *args, **kwargs), hides_inputs=hides_inputs)

    return recorder.adapted(watched)


def _watched_forecast(predict: Callable[..., Any], values_of: Callable[[Any], Any]) -> Callable[..., Any]:
    @functools.wraps(predict)
    def watched(model: Any, *args: Any, **kwargs: Any) -> Any:
        values = values_of(answer := predict(model, *args, **kwargs))
        observed = recorder.observe(model, "predict", values, None, lambda: values, extrapolates=True)
        return observed if values is answer else answer

    return recorder.adapted(watched)


def _watched_search(search: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(search)
    def watched(y: Any, *args: Any, **kwargs: Any) -> Any:
        if recorder.orders().get("skip_training") and len(args) < 2:
            kwargs |= _SMALLEST_SEARCH
        call = functools.partial(search, y, *args, **kwargs)
        facts = {"name": "ARIMA", "predicts": True, "searches": True, "hides_inputs": _has_regressors(args, kwargs)}
        model = recorder.observe(call, "fit", y, y, call, **facts)
        recorder.same_model(model, call)
        if recorder.must_choose_otherwise(call):
            model.order = (model.order[0] + 1, *model.order[1:])
        return model

    return watched
