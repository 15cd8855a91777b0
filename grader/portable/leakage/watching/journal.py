"""The events that the recorder keeps, as plain data of bounded size. This runs in the student's process."""

import contextlib
import numbers
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from . import places, row_dates, snapshots
from .categories import Categories
from .predictions import Predictions
from .snapshots import never_disturbing
from .tracing import Tracer

ARRAYS = ("X", "raw", "y", "days", "found_days", "given", "scores", "first_fold")
_MOST_HELD_BYTES = 256 * 2**20  # well within a kernel's memory
_MOST_SENT_BYTES = 12 * 2**20  # well within one reply
# Of the calls made at one place, as in a loop of refits: how many first and later ones are sent. Large data gets fewer.
_SAMPLES = ((48, 12), (12, 4), (4, 2), (2, 0))
_MOST_EVENTS = 800  # a grid search by hand makes a few hundred
_MOST_FOLDS = 10  # leave-one-out has as many as there are rows
_DATED_AT_ONE_PLACE = 12  # calls whose rows are looked up in the program's tables, which is slow
# These choose or make columns, so what goes into them is not what the model learns from.
_RESHAPING = ("ColumnTransformer", "FunctionTransformer")
# The folds of these modules' models, such as `LassoCV` and stacks, only serve the fit. No score comes of them.
_FOLD_FOR_THEMSELVES = ("sklearn.linear_model", "sklearn.ensemble", "sklearn.calibration")
_FIT_KEY = "_grader_fit"  # an attribute of each fitted model, which stays with it through a pickle or a copy

Event = dict[str, Any]


def _own_fit(model: Any) -> str:
    return str(getattr(model, "__dict__", {}).get(_FIT_KEY, ""))


def _reshapes(estimator: Any) -> bool:
    foreign = not type(estimator).__module__.startswith("sklearn.") and hasattr(estimator, "transform")
    is_a_pipeline = hasattr(estimator, "steps")  # as imbalanced-learn's is, whose steps are asked themselves
    return (foreign and not is_a_pipeline) or type(estimator).__name__ in _RESHAPING


def _fits_the_first_fold(search: Event, estimator: Any, y: Any) -> bool:
    """Whether this is the last step of a search's pipeline, as it is first fitted on that fold's training rows."""
    if "first_fold" in search or not search.get("folds") or hasattr(estimator, "steps"):
        return False
    return hasattr(estimator, "predict") and np.array_equal(snapshots.matrix(y), search["y"][search["folds"][0][0]])


def _packed(events: Iterator[Event], most_bytes: int) -> dict[str, Any]:
    """As many of the events as can be sent, with one copy of each array."""
    arrays: dict[int, np.ndarray] = {}
    packed: list[Event] = []
    size = 0
    for event in events:
        own = {name: event[name] for name in ARRAYS if event.get(name) is not None}
        size += sum({id(array): array.nbytes for array in own.values() if id(array) not in arrays}.values())
        size += sum(rows.nbytes for fold in event.get("folds", ()) for rows in fold)
        if size > most_bytes or len(packed) == _MOST_EVENTS:
            return {"events": packed, "arrays": arrays, "complete": False}
        arrays.update((id(array), array) for array in own.values())
        packed.append({**event, **{name: id(array) for name, array in own.items()}})
    return {"events": packed, "arrays": arrays, "complete": True}


class Journal:
    """`finds_dates` asks for the dates of rows without an index of dates to be looked up."""

    def __init__(self, finds_dates: bool, tracer: Tracer | None) -> None:
        self._finds_dates, self._tracer = finds_dates, tracer
        self.events: list[Event] = []
        self.categories = Categories()
        self.indexes: dict[str, pd.Index] = {}  # of the first table that was given at each place
        self._counts: Counter[str] = Counter()
        self._arrays: dict[tuple[Any, ...], np.ndarray] = {}
        self._bytes = 0
        self._latest: dict[type, str] = {}  # the last fit of each class
        self._before_transform: dict[bytes, np.ndarray] = {}  # from a transformed row to the row that it was
        self._predictions = Predictions()
        self._set_aside: dict[bytes, tuple[Any, Any]] = {}  # from a split's training rows to its test rows and labels

    def note_fit(self, estimator: Any, X: Any, y: Any) -> Event:
        with never_disturbing():
            parts = snapshots.parts(estimator)
            event = self._begin("fit", type(estimator).__name__, X, y)
            event["settings"] = snapshots.settings(estimator)
            event["predicts"] = hasattr(estimator, "predict")
            event["transforms"] = any(hasattr(part, "transform") and not hasattr(part, "predict") for part in parts)
            event["reshapes"] = any(map(_reshapes, parts))
            event["resamples"] = hasattr(estimator, "fit_resample") and not event["predicts"]
            self._register(estimator, event["key"])
            self._note_tuning(event, estimator, X, y)
            with never_disturbing():
                event |= snapshots.breadth(X)
            if tracer := self._tracer:
                event["traced_before"] = len(tracer.columns) if tracer.is_whole else None
                event["folds_from"] = self._folds_from(event, parts, tracer)
            return event
        return {}

    def note_prediction(self, estimator: Any, X: Any, y: Any, kind: str = "predict") -> Event:
        with never_disturbing():
            event = self._begin(kind, type(estimator).__name__, X, y)
            event["model"] = _own_fit(estimator)
            event["reshapes"] = any(map(_reshapes, snapshots.parts(estimator)))
            return event
        return {}

    def note_split(self, training_rows: Any, test_rows: Any, test_labels: Any) -> None:
        with never_disturbing():
            raw = self._untransformed(snapshots.matrix(training_rows))
            self._set_aside[raw.tobytes()] = test_rows.copy(), test_labels.copy()

    def note_test_set_aside(self, event: Event, model: Any) -> None:
        """If this is a fit on the training rows of a noted split, its test rows follow as a prediction."""
        if self._set_aside and event.get("predicts") and (test := self._set_aside.get(event["raw"].tobytes())):
            self.note_prediction(model, *test)

    def fit_of(self, model: Any) -> str:
        """The key of its fit. A model that was saved and loaded without its attributes is taken for the latest."""
        return _own_fit(model) or self._latest.get(type(model), "")

    def fit_event(self, model: Any) -> Event:
        """The record of its fit, which is empty if there is none."""
        key = self.fit_of(model)
        return next((event for event in reversed(self.events) if event["key"] == key), {})

    def note_same_model(self, new: Any, old: Any) -> None:
        if key := _own_fit(old):
            self._register(new, key)

    def note_inner_call(self, event: Event, estimator: Any, X: Any, y: Any, fitting: bool) -> None:
        """A call that a pipeline or a search makes to one of its parts."""
        with never_disturbing():
            if fitting and event["kind"] == "fit":
                self._note_tuning(event, estimator, X, y)
            if fitting and event["reshapes"] and _fits_the_first_fold(event, estimator, y):
                event["first_fold"] = self._kept(snapshots.matrix(X))
            if event["reshapes"] and hasattr(estimator, "predict") and np.shape(X)[0] == len(event["X"]):
                event["X"] = event["raw"] = self._kept(snapshots.matrix(X))
                event["columns"] = []

    def note_result(self, event: Event, estimator: Any, method: str, X: Any, result: Any) -> None:
        with never_disturbing():
            if event.get("kind") == "fit":  # a stacking model has no `predict` until it is fitted
                event["predicts"] |= hasattr(estimator, "predict")
            if event.get("kind") == "predict":  # it gave an answer, so it was fitted somewhere
                event["model"] = event["model"] or self.fit_of(estimator)
            if hasattr(estimator, "best_estimator_"):
                self.note_same_model(estimator.best_estimator_, estimator)
            if method == "score":
                event["value"] = float(result)
            elif event.get("kind") == "predict":
                event["scores"] = self._kept(snapshots.matrix(result)[:, -1:].copy())
                self._predictions.add(event["site"], event["key"], event["scores"])
            elif method.endswith("transform") and not any(map(_reshapes, snapshots.parts(estimator))):
                inputs = self._untransformed(snapshots.matrix(X))
                self._before_transform.update(zip(map(bytes, snapshots.matrix(result)), inputs, strict=True))
            elif event["kind"] == "fit" and len(getattr(estimator, "cv_results_", {}).get("params", ())) > 1:
                event["chosen"] = {name: snapshots.atom(value) or "" for name, value in estimator.best_params_.items()}

    def note_metric(self, name: str, given: list[Any], result: Any) -> str:
        with never_disturbing():
            first, second = (self._predictions.behind(snapshots.matrix(values)) for values in given[:2])
            labels, predicted = given[1::-1] if first and not second else given[:2]
            event = self._begin("metric", name, None, labels)
            event["given"] = self._kept(snapshots.matrix(predicted))
            compares_models = first and second and not np.array_equal(event["given"], event["y"])
            event["scored"] = "" if compares_models else second or first
            event["value"] = float(result) if isinstance(result, numbers.Real) else None
            return str(event["key"])
        return ""

    def note_difference(self, first: Any, second: Any) -> None:
        with never_disturbing():
            for predicted, labels in ((first, second), (second, first)):
                if scored := self._predictions.equal_to(snapshots.matrix(predicted)):
                    self._begin("difference", "a subtraction", None, labels)["scored"] = scored

    def as_data(self, namespace: Mapping[str, Any], most_bytes: int | None) -> dict[str, Any]:
        """`most_bytes` is used only if even the thinnest sample of the events is too large for one reply."""
        attempts = [(sample, _MOST_SENT_BYTES) for sample in _SAMPLES]
        attempts += [(_SAMPLES[-1], most_bytes)] if most_bytes else []
        for sample, room in attempts:
            data = _packed(self._sample(*sample), room)
            if data["complete"]:
                break
        data["complete"] &= self._bytes <= _MOST_HELD_BYTES
        data["trace"] = self._tracer.as_data() if self._tracer else None
        data["categories"] = list(self.categories.levels.values())
        data["variables"] = {}
        with never_disturbing():
            data["variables"] = snapshots.variables(namespace, _own_fit)
        return data

    def _register(self, model: Any, key: str) -> None:
        """The journal does not hold the model itself, since a loop of refits may make thousands."""
        self._latest[type(model)] = getattr(model, "__dict__", {})[_FIT_KEY] = key

    @staticmethod
    def _folds_from(event: Event, parts: list[Any], tracer: Tracer) -> dict[str, Any] | None:
        """The line that decided how the folds of this fit, or the fold that it is, are cut."""
        calibrated = [part for part in parts if getattr(part, "probability", None) is True]
        if calibrated:
            return tracer.made_at(calibrated[0])
        if "folds" in event:
            return tracer.last_splitter or next(filter(None, map(tracer.made_at, parts)), None)
        return tracer.last_splitter or (event["place"] if event["in_tuner"] else None)

    def _sample(self, first: int, later: int) -> Iterator[Event]:
        by_place = defaultdict(list)
        for event in self.events:
            by_place[event["kind"], event["site"]].append(event)
        keys = set()
        for events in by_place.values():
            spread_out = np.linspace(0, len(events) - 1, later).astype(int)
            for event in [*events[:first], *(events[at] for at in spread_out)]:
                keys |= {event["key"], event.get("model")}
        return (event for event in self.events if event["key"] in keys)

    def _begin(self, kind: str, name: str, X: Any, y: Any) -> Event:
        site, cell, line, in_tuner = places.call_site()
        event: Event = {"kind": kind, "name": name, "site": site, "cell": cell, "line": line, "in_tuner": in_tuner}
        if kind != "predict" or y is not None:
            event["place"] = places.here()
        if X is not None:
            values = self._kept(snapshots.matrix(X))
            event |= {"X": values, "raw": self._kept(self._untransformed(values))}
            event["columns"] = snapshots.column_names(X)
        if y is not None:
            event["y"] = self._kept(snapshots.matrix(y))
        self._counts[place := f"{kind} at {site}"] += 1
        for table in (table for table in (X, y) if isinstance(table, pd.DataFrame | pd.Series)):
            self.indexes.setdefault(place, table.index)
        if (days := row_dates.indexed(X, y)) is not None:
            event["days"] = self._kept(days)
        may_look_up = self._finds_dates and self._counts[place] <= _DATED_AT_ONE_PLACE
        # An index of the labels alone does not say whether the features were put on the same days.
        if may_look_up and (days is None or (X is not None and row_dates.indexed(X) is None)):
            self._look_up_dates(event, X, y)
        event["key"] = f"{place} #{self._counts[place]}"
        self.events.append(event)
        return event

    def _look_up_dates(self, event: Event, X: Any, y: Any) -> None:
        with never_disturbing():
            labels = self._untransformed(event["y"]) if "y" in event else None
            days, event["is_dated_whole"] = row_dates.looked_up(X, y, event.get("raw"), labels)
            if days is not None:
                event["found_days"] = self._kept(days)

    def _kept(self, array: np.ndarray) -> np.ndarray:
        """One copy of equal arrays, since a search gives the same rows to every candidate."""
        key = (array.shape, array.dtype.kind, hash(array.tobytes()))
        if key not in self._arrays:
            self._bytes += array.nbytes
            if self._bytes > _MOST_HELD_BYTES:
                raise MemoryError
        return self._arrays.setdefault(key, array)

    def _untransformed(self, values: np.ndarray) -> np.ndarray:
        """The rows as they were before any transformer."""
        if self._before_transform and len(values) and bytes(values[0]) in self._before_transform:
            with contextlib.suppress(KeyError, ValueError):
                return np.array([self._before_transform[bytes(row)] for row in values])
        return values

    def _note_tuning(self, event: Event, estimator: Any, X: Any, y: Any) -> None:
        if getattr(estimator, "probability", None) is True:
            event["shuffles"] = True
        cv = getattr(estimator, "cv", "")
        cuts_none = isinstance(cv, str) or (cv is None and type(estimator).__name__.endswith("Chain"))
        if cuts_none or "folds" in event or np.shape(X)[0] != len(event["X"]):
            return
        if isinstance(cv, Iterator):
            estimator.cv = cv = list(cv)  # reading the folds must not use them up
        with never_disturbing():
            from sklearn.base import is_classifier
            from sklearn.model_selection import check_cv

            folds = list(check_cv(cv, y, classifier=is_classifier(estimator)).split(X, y))
            rows = np.arange(len(event["X"]), dtype=np.int32)
            event["folds"] = [(rows[train], rows[judged]) for train, judged in folds[:_MOST_FOLDS]]
            event["has_inner_folds"] = type(estimator).__module__.startswith(_FOLD_FOR_THEMSELVES)
