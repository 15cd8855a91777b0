"""statsmodels: regressions, and time-series models such as ARIMA, whose forecasts have no input rows."""

import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..watching import places, recorder, snapshots
from .forecasters import observe_fit, observe_forecast, watch_differences

_PREDICTING = frozenset(["predict", "forecast", "get_prediction", "get_forecast"])
_CRITERIA = frozenset(["aic", "aicc", "bic", "hqic"])  # by which a loop chooses among orders
_METRICS = ("mse", "rmse", "meanabs")
_TUNED = ("order", "seasonal_order", "ar_lags", "has_trend", "damped_trend", "seasonal_periods")
_SLOW_TO_FIT = ("ARIMA", "SARIMAX", "VARMAX")
_FITTED_IN_STEPS = ("ETSModel", "UnobservedComponents")
# A long season makes gigabytes of them. They are kept where there is room, since a dynamic prediction needs them.
_MOST_COVARIANCES = 10**7


def watch(base: ModuleType) -> None:
    watch_differences()
    for name in _METRICS:
        recorder.watch_metric(importlib.import_module("statsmodels.tools.eval_measures"), name)
    wrapper = base.wrap.ResultsWrapper
    create, look_up = base.Model.__init__, wrapper.__getattribute__

    @functools.wraps(create)
    def created(model: Any, *args: Any, **kwargs: Any) -> None:
        create(model, *args, **kwargs)
        _watch_class(model.__class__)  # each class has a `fit` of its own

    def attribute(results: Any, name: str) -> Any:
        value = look_up(results, name)
        if name in _PREDICTING and not _called_internally():
            return _watched_prediction(results, value)
        if name == "fittedvalues" and not _called_internally() and _is_an_estimated_forecaster(results):
            return observe_forecast(results, value, None, name=type(results.model).__name__, is_in_sample=True)
        if name in _CRITERIA and not _called_internally() and _is_time_series(results.model):
            recorder.note_search(results)
            return -value if recorder.must_choose_otherwise(results) else value
        return value

    base.Model.__init__, wrapper.__getattribute__ = created, attribute


def _called_internally() -> bool:
    return places.is_a_librarys_own(sys._getframe(2))


def _is_time_series(model: Any) -> bool:
    return type(model).__module__.startswith("statsmodels.tsa")


def _is_an_estimated_forecaster(results: Any) -> bool:
    """Smoothing by given weights learns only where to start, so its fitted values are honest forecasts of one step."""
    if "holtwinters" not in type(results.model).__module__:
        return _is_time_series(results.model)
    return bool(results.params_formatted["optimized"].filter(regex="^smoothing|^damping").any())


def _regressors(model: Any) -> Any:
    """Those that the notebook gave, if any. ARIMA adds its trend to them."""
    regressors = getattr(model, "_input_exog", model.data.orig_exog)
    return regressors if regressors is not None and regressors.size else None


def _regressors_of_forecast(model: Any, given: Any, steps: int) -> Any:
    """A row for each step. A forecast that begins inside the fit is given only the later ones."""
    if given is None or (fitted := _regressors(model)) is None:
        return None
    if np.shape(given) == (steps, *np.shape(fitted)[1:]):
        return given
    earlier = np.reshape(np.asarray(fitted), (len(fitted), -1))
    return np.vstack([earlier, np.reshape(np.asarray(given), (-1, earlier.shape[1]))])[-steps:]


@functools.cache
def _watch_class(kind: Any) -> None:
    fit = kind.fit

    @functools.wraps(fit)
    def watched(model: Any, *args: Any, **kwargs: Any) -> Any:
        call = functools.partial(fit, model, *args, **kwargs)
        if recorder.instructions().get("skip_training") and kind.__name__ in _SLOW_TO_FIT:
            call = functools.partial(_first_guess, model)
        elif recorder.instructions().get("skip_training") and "holtwinters" in kind.__module__:
            call = functools.partial(call, use_brute=False, minimize_kwargs={"options": {"maxiter": 1}})
        elif recorder.instructions().get("skip_training") and kind.__name__ in _FITTED_IN_STEPS:
            call = functools.partial(call, maxiter=1)
        if _called_internally():
            return call()
        y = model.data.orig_endog
        given = {name: getattr(model, name, None) or None for name in _TUNED}
        given |= {name: value for name, value in kwargs.items() if name.startswith("smoothing_")}
        settings = {name: snapshots.setting(value) or str(value) for name, value in given.items() if value is not None}
        if _is_time_series(model):
            results = observe_fit(model, y, _regressors(model), call, settings=settings)
        else:
            results = recorder.observe(model, "fit", model.data.orig_exog, y, call, settings=settings)
        recorder.same_model(results, model)
        return results

    kind.fit = watched


def _first_guess(model: Any) -> Any:
    """The results at the parameters from which the search would start. They still follow the data and the orders."""
    from statsmodels.tsa.statespace import kalman_filter as kept

    options = {}
    if model.nobs * model.k_states**2 > _MOST_COVARIANCES:
        options["conserve_memory"] = kept.MEMORY_NO_PREDICTED_COV | kept.MEMORY_NO_FILTERED_COV
    return model.filter(model.start_params, cov_type="none", **options)


def _watched_prediction(results: Any, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def watched(*args: Any, **kwargs: Any) -> Any:
        answer = method(*args, **kwargs)
        values = getattr(answer, "predicted_mean", answer)
        if _is_time_series(results.model):
            end = args[1] if len(args) > 1 else kwargs.get("end")
            is_in_sample = "predict" in method.__name__ and _is_a_fitted_day(results.model, end)
            observed = _observe_series(results, values, kwargs, is_in_sample)
        else:
            observed = _observe_regression(results, values, args[0] if args else kwargs.get("exog"))
        return observed if values is answer else answer

    return watched


def _is_a_fitted_day(model: Any, end: Any) -> bool:
    """Without an `end`, a prediction stops with the fit. Many people count one day too far."""
    return end is None or (isinstance(end, int | np.integer) and int(end) <= len(model.data.orig_endog))


def _observe_regression(results: Any, values: Any, X: Any) -> Any:
    model = results.model
    if X is not None and hasattr(model, "formula"):
        with snapshots.never_disturbing():
            X = pd.DataFrame(*results._transform_predict_exog(X))  # the formula's columns, with the rows' dates
    elif X is not None and np.ndim(X) == 1 and model.exog.shape[1] > 1:
        X = np.asarray(X)[None]  # one row
    return recorder.observe(results, "predict", X, None, lambda: values, name=type(model).__name__)


def _observe_series(results: Any, values: Any, options: dict[str, Any], is_in_sample: bool) -> Any:
    model, name = results.model, type(results.model).__name__
    if options.get("dynamic"):  # it imitates a forecast, and so may pass for a test even if these are days of the fit
        with snapshots.never_disturbing():
            if len(fitted := values[values.index.isin(model.data.orig_endog.index)]):
                y = model.data.orig_endog.loc[fitted.index]
                return recorder.observe(results, "score", fitted, y, lambda: values, name=name, extrapolates=True)
    regressors = _regressors_of_forecast(model, options.get("exog_oos", options.get("exog")), len(values))
    return observe_forecast(results, values, regressors, name=name, is_in_sample=is_in_sample)
