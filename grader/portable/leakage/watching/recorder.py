"""Watches fits, predictions and metrics, in the student's process. Other libraries' adapters call `observe`.

`start` takes a mapping of instructions. These name events by their keys in an earlier run:

- `replace` gives metrics other values, and `mislabel` computes them on labels in reverse order;
- `flip` turns predictions round, except for the share of their first rows that `spared` gives;
- `garble` fits a transformer on nonsense;
- `choose_otherwise` names a site, and changes what the searches there choose.

`skip_training` shortens every fit, and `imitate_training` says that a model need not even follow all of its rows.
`find_dates` looks up the dates of rows that have lost theirs, and `find_categories` notes the numbers that are encoded.
`trace` follows the program line by line.
`test_set_aside` records a split's test rows as if each model that is fitted on its training rows predicted them.
`fixed_splits` makes splitters note their rows and ignore `stratify`, so that a changed label moves no row.
`most_bytes` allows larger records than one reply holds.
"""

import contextlib
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .. import adapters
from . import places, snapshots
from .garbling import garbled_fit
from .journal import Journal
from .shortcuts import fewer_rows, fit_cheaply
from .tracing import Tracer

_FITTING = ("fit", "fit_transform", "fit_predict", "partial_fit", "fit_resample")
_PREDICTING = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score")
_LABELS = ("y_true", "y1")  # what a metric calls its first parameter
_WATCHED = frozenset([*_FITTING, *_PREDICTING, "transform"])

_journal: Journal | None = None
_instructions: Mapping[str, Any] = {}
_undo = contextlib.ExitStack()
_thread = threading.local()


@functools.cache
def install() -> None:
    """Wrap the metrics, before a notebook imports them by name. Nothing is recorded until `start`."""
    import sklearn.metrics

    adapters.install()
    for name in sklearn.metrics.__all__:
        function = getattr(sklearn.metrics, name)
        if inspect.isfunction(function) and next(iter(inspect.signature(function).parameters), "") in _LABELS:
            watch_metric(sklearn.metrics, name)


def start(options: Any) -> None:
    import joblib
    from sklearn.base import BaseEstimator

    global _journal, _instructions
    install()
    tracer = Tracer(options["trace"]) if "trace" in options else None
    _journal, _instructions = Journal(bool(options.get("find_dates")), tracer), options
    # One hook reaches every estimator, also those imported later and those of other libraries.
    BaseEstimator.__getattribute__ = _attribute
    _undo.callback(delattr, BaseEstimator, "__getattribute__")
    _undo.enter_context(joblib.parallel_config(backend="sequential"))  # fits in other processes would go unseen
    if options.get("find_categories"):
        _undo.enter_context(_journal.categories.following())
    if tracer:
        _undo.callback(tracer.stop)
        tracer.start()


def stop(namespace: Mapping[str, Any]) -> Any:
    global _journal
    journal, _journal = _journal, None
    _undo.close()
    return journal.as_data(namespace, _instructions.get("most_bytes")) if journal else None


def indexes() -> list[pd.Index]:
    """Those of the tables that models and metrics have been given, which no variable may hold any longer."""
    return list(_journal.indexes.values()) if _journal else []


def instructions() -> Mapping[str, Any]:
    """The instructions of the recording that is under way, if there is one."""
    return _instructions if _journal else {}


def is_listening() -> bool:
    """Whether a call that is made now would be recorded as an event of its own."""
    return _journal is not None and getattr(_thread, "outer", None) is None


def monitor(model: Any, X: Any, y: Any, stops_training: bool) -> None:
    """Record the rows that a fit was scored on as it went, and whether those scores decided where it ended."""
    if _journal and is_listening() and X is not None:
        _journal.note_prediction(model, X, y, "monitor")["stops_training"] = stops_training


def score(name: str, labels: Any, predicted: Any) -> None:
    """Record that a prediction was scored against these labels."""
    if _journal and is_listening():
        _journal.note_metric(name, [labels, predicted], None)


def difference(first: Any, second: Any) -> None:
    """Record a subtraction, if one side is a prediction: its error is being worked out by hand."""
    if _journal and is_listening():
        _journal.note_difference(first, second)


def set_aside(training_rows: Any, test_rows: Any, test_labels: Any) -> None:
    """Record the parts of a split, if its test rows are to count as predicted."""
    if _journal and is_listening() and _instructions.get("test_set_aside"):
        _journal.note_split(training_rows, test_rows, test_labels)


def was_fitted(model: Any) -> bool:
    """Whether a fit of this model was recorded."""
    return bool(fit_of(model))


def fit_of(model: Any) -> str:
    """The key of this model's latest fit, which is empty if none was recorded."""
    return _journal.fit_of(model) if _journal else ""


def note_search(model: Any) -> None:
    """Record that this model's fit may choose the orders of a later one."""
    if _journal:
        _journal.fit_event(model)["searches"] = True


def must_choose_otherwise(search: Any) -> bool:
    """Whether this search is to report another choice than its own."""
    site = instructions().get("choose_otherwise")
    return bool(_journal and site and _journal.fit_event(search).get("site") == site)


def same_model(new: Any, old: Any) -> None:
    """Say that `new` predicts for the fit of `old`, as the results object of a statsmodels fit does."""
    if _journal:
        _journal.note_same_model(new, old)


def adapted(method: Callable[..., Any]) -> Callable[..., Any]:
    """Mark an estimator's method as recorded by an adapter, because its arguments are not scikit-learn's."""
    vars(method)["is_adapted"] = True
    return method


def _attribute(estimator: Any, name: str) -> Any:
    value = object.__getattribute__(estimator, name)
    if name not in _WATCHED or not inspect.ismethod(value) or hasattr(value, "is_adapted"):
        return value

    @functools.wraps(value)
    def watched(*args: Any, **kwargs: Any) -> Any:
        if is_listening() and places.is_a_librarys_own(sys._getframe(1)):
            with _inside({}):
                return value(*args, **kwargs)
        return observe_method(estimator, name, value, args, kwargs)

    return watched


def observe_method(
    estimator: Any, name: str, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Call and record a method whose arguments are scikit-learn's."""
    X = args[0] if args else kwargs.get("X")
    y = args[1] if len(args) > 1 else kwargs.get("y")

    def call() -> Any:
        if name not in _FITTING or not instructions().get("skip_training"):
            return method(*args, **kwargs)
        is_plain_fit = name == "fit" and len(args) == 2 and not kwargs
        rows = fewer_rows(estimator, X, y) if is_plain_fit and instructions().get("imitate_training") else args
        return fit_cheaply(estimator, X, y, lambda: method(*rows, **kwargs))

    result = observe(estimator, name, X, y, call)
    if name == "fit" and kwargs and is_listening():
        from ..adapters.boosters import stopping_rows

        if stopping := stopping_rows(snapshots.parameters(estimator), kwargs):
            monitor(estimator, stopping[0], stopping[1], stops_training=True)
    return result


@contextlib.contextmanager
def _inside(event: dict[str, Any]) -> Iterator[None]:
    _thread.outer = event
    try:
        yield
    finally:
        _thread.outer = None


def observe(estimator: Any, method: str, X: Any, y: Any, call: Callable[[], Any], /, **facts: Any) -> Any:
    """Record `call()`, which does the work of the estimator's `method` on `X` and `y`, and return its result.

    `method` is named as in scikit-learn. `facts` are fields of the event that the estimator cannot be asked for.
    """
    journal, outer = _journal, getattr(_thread, "outer", None)
    if journal is None or X is None:
        return call()
    if outer is not None:
        if outer and method != "transform":
            journal.note_inner_call(outer, estimator, X, y, method in _FITTING)
        return call()

    event: dict[str, Any] = {}
    if method in _FITTING:
        event = journal.note_fit(estimator, X, y)
    elif method in _PREDICTING:
        event = journal.note_prediction(estimator, X, y if method == "score" else None)
    if event:
        event.update(facts)
        journal.note_test_set_aside(event, estimator)
    with _inside(event):
        result = call()
        if method in _FITTING and event.get("key") in _instructions.get("garble", ()):
            result = garbled_fit(estimator, method, X, y, result)
    journal.note_result(event, estimator, method, X, result)
    if event.get("chosen") and must_choose_otherwise(estimator):
        _choose_otherwise(estimator)
    if method != "score" and event.get("key") in _instructions.get("flip", ()):
        return _after_sparing(result, _flipped(estimator, method, result))
    return _instructions.get("replace", {}).get(event.get("key"), result)


def _choose_otherwise(search: Any) -> None:
    """Make one of scikit-learn's searches report another of its candidates."""
    with snapshots.never_disturbing():
        search.best_params_ = next(own for own in search.cv_results_["params"] if own != search.best_params_)
        search.best_estimator_.set_params(**search.best_params_)


def watch_metric(module: ModuleType, name: str) -> None:
    """Record the calls of a function that takes labels and predictions."""
    function = getattr(module, name)

    @functools.wraps(function)
    def metric(*args: Any, **kwargs: Any) -> Any:
        journal = _journal
        if journal is None or not is_listening():
            return function(*args, **kwargs)
        with _inside({}):  # many metrics fit a `LabelEncoder` of their own
            result = function(*args, **kwargs)
        given = [*args, *(kwargs[name] for name in sorted(kwargs, key="y_true".__ne__) if name.startswith("y_"))]
        key = journal.note_metric(function.__name__, given, result)
        if key in _instructions.get("mislabel", ()):
            labels = np.asarray(given[0])[::-1]
            return function(labels, *args[1:], **kwargs) if args else function(**kwargs | {"y_true": labels})
        return _instructions.get("replace", {}).get(key, result)

    metric.__module__ = module.__name__  # so that it pickles by name, as the original does
    setattr(module, name, metric)


def _after_sparing(result: Any, flipped: Any) -> Any:
    if not (share := _instructions.get("spared")):
        return flipped
    mixed, first = result.copy(), int(share * len(result))
    mixed[first:] = flipped[first:]
    return mixed


def _flipped(estimator: Any, method: str, result: Any) -> Any:
    classes = list(getattr(estimator, "classes_", ()))
    if not classes or method == "decision_function":
        return -result
    if np.ndim(classes[0]):  # it has several targets
        return result
    if method == "predict":  # each class gives way to the next
        return np.roll(classes, -1)[pd.Index(classes).get_indexer(np.ravel(result))].reshape(np.shape(result))
    return np.roll(result, 1, axis=1)
