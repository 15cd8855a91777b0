"""Prophet and pmdarima, which are fitted on a series, and on regressors if they are given any."""

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..watching import recorder, snapshots

_SMALLEST_SEARCH = {"start_p": 0, "start_q": 0, "start_P": 0, "start_Q": 0, "max_p": 1, "max_q": 1, "maxiter": 1}
_SMALLEST_SEARCH |= {"max_P": 0, "max_Q": 0}
_TUNED_IN_PROPHET = (
    *("changepoint_prior_scale", "seasonality_prior_scale", "holidays_prior_scale", "changepoint_range"),
    *("n_changepoints", "growth", "seasonality_mode", "yearly_seasonality", "weekly_seasonality", "daily_seasonality"),
)
_FEW_SAMPLES = 10  # of the thousand from which Prophet draws its intervals
_FEW_STEPS = 10  # of the ten thousand that its optimiser may take


def watch(library: ModuleType) -> None:
    watch_differences()
    if library.__name__ == "prophet":
        kind = library.Prophet
        kind.fit, kind.predict = _prophet_fit(kind.fit), _prophet_forecast(kind.predict)
        return
    library.auto_arima = library.arima.auto_arima = _arima_search(library.auto_arima)  # type: ignore[attr-defined]
    kind = library.ARIMA
    kind.fit = _arima_fit(kind.fit)
    kind.predict, kind.predict_in_sample = _arima_forecast(kind.predict), _arima_forecast(kind.predict_in_sample)


@functools.cache
def watch_differences() -> None:
    """A forecast has no input rows, so only its errors show which days it is judged on."""
    for name in ("__sub__", "__rsub__"):  # the second is called for an array less a series
        setattr(pd.Series, name, _watched_subtraction(getattr(pd.Series, name)))


def _watched_subtraction(subtract: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(subtract)
    def watched(series: pd.Series, other: Any) -> Any:
        if isinstance(other, pd.Series | np.ndarray) and other.shape == series.shape and series.dtype.kind in "fiu":
            recorder.difference(series, other)
        return subtract(series, other)

    return watched


def observe_fit(model: Any, series: Any, regressors: Any, call: Callable[[], Any], **facts: Any) -> Any:
    """Record a forecaster's fit. `regressors` is None if it has none."""
    X = series if regressors is None else regressors
    return recorder.observe(model, "fit", X, series, call, has_regressors=regressors is not None, **facts)


def observe_forecast(model: Any, values: Any, regressors: Any, **facts: Any) -> Any:
    """Record a forecast, with a row of `regressors` for each value. Returns the values that the notebook is to get."""
    X = values if regressors is None else regressors
    facts |= {"extrapolates": True, "has_regressors": regressors is not None}
    return recorder.observe(model, "predict", X, None, lambda: values, **facts)


def _dated(table: pd.DataFrame, columns: str | list[str]) -> Any:
    return table[columns].set_axis(pd.to_datetime(table["ds"])) if columns else None


def _prophet_fit(fit: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(fit)
    def watched(model: Any, df: pd.DataFrame, **kwargs: Any) -> Any:
        if recorder.instructions().get("skip_training") and model.uncertainty_samples:
            model.uncertainty_samples = _FEW_SAMPLES
            kwargs.setdefault("iter", _FEW_STEPS)
        series, regressors = _dated(df, "y"), _dated(df, list(model.extra_regressors))
        settings = {name: text for name in _TUNED_IN_PROPHET if (text := snapshots.setting(getattr(model, name)))}
        return observe_fit(model, series, regressors, lambda: fit(model, df, **kwargs), settings=settings)

    return watched


def _prophet_forecast(predict: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(predict)
    def watched(model: Any, df: pd.DataFrame | None = None, *args: Any, **kwargs: Any) -> Any:
        answer = predict(model, df, *args, **kwargs)
        regressors = None if df is None else _dated(df, list(model.extra_regressors))
        # Prophet answers in the order of the dates.
        in_order = None if regressors is None else regressors.sort_index()
        return answer.assign(yhat=observe_forecast(model, _dated(answer, "yhat"), in_order).to_numpy())

    return watched


def _arima_fit(fit: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(fit)
    def watched(model: Any, y: Any, X: Any = None, **kwargs: Any) -> Any:
        return observe_fit(model, y, X, lambda: fit(model, y, X, **kwargs))

    return recorder.adapted(watched)


def _arima_forecast(predict: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(predict)
    def watched(model: Any, *args: Any, **kwargs: Any) -> Any:
        answer = predict(model, *args, **kwargs)
        values = answer[0] if isinstance(answer, tuple) else answer  # with intervals, it is a pair
        X = inspect.signature(predict).bind(model, *args, **kwargs).arguments.get("X")
        observed = observe_forecast(model, values, X if X is not None and len(X) == len(values) else None)
        return observed if values is answer else answer

    return recorder.adapted(watched)


def _arima_search(search: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(search)
    def watched(y: Any, X: Any = None, *args: Any, **kwargs: Any) -> Any:
        if recorder.instructions().get("skip_training") and not args:
            kwargs |= _SMALLEST_SEARCH
        call = functools.partial(search, y, X, *args, **kwargs)
        model = observe_fit(call, y, X, call, name="ARIMA", predicts=True, searches=True)
        recorder.same_model(model, call)
        if recorder.must_choose_otherwise(call):
            model.order = (model.order[0] + 1, *model.order[1:])
        return model

    return watched
