"""What the recorder sent. It comes from the student's process, so it is checked, and never clears a function."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

_NO_ROWS = np.empty((0, 1))
_LONGEST_LAG = 5  # between two columns of a window, of which the recorder may have kept only some
_MOST_LINES = 10**6  # keeps a forged number printable


class Doubt(Exception):
    """The experiments cannot settle the question. The message says why, as a clause, and joins a report's `doubts`.

    It is internal. A graded question gets `kinds.Undecided` in its place.
    """


@dataclass(frozen=True)
class Place:
    """A line of the student's code. `helper` is the function that holds it, if that is not the one under test."""

    cell: int | None
    line: int
    code: str
    helper: str


@dataclass(eq=False)
class Traced:
    """One column of a variable, just after a line set it."""

    key: str  # the same in every run that takes the same course
    name: str
    values: np.ndarray
    times: np.ndarray | None
    place: Place | None  # None if it is not certain which line set it


@dataclass(eq=False)
class Event:
    """One recorded fit, prediction or score.

    `raw` is `X` before any transformer, `given` is what a metric scored, and `scores` is what was predicted.
    """

    key: str  # the same in every run that takes the same course
    # "fit", "predict", "metric", "difference" for an error that is worked out by hand, or "monitor" for the rows that
    # a fit is scored on as it goes.
    kind: str
    name: str
    site: str  # the lines of the program that led to the call, each as `cell:line`
    order: int  # its position among the events of its run
    cell: int | None = None
    line: int | None = None
    place: Place | None = None
    folds_from: Place | None = None  # in a traced run, where the folds were set up
    traced_before: int | None = None  # in a traced run, how many columns came before this call
    X: np.ndarray = field(default_factory=lambda: _NO_ROWS)
    raw: np.ndarray = field(default_factory=lambda: _NO_ROWS)
    y: np.ndarray = field(default_factory=lambda: _NO_ROWS)
    given: np.ndarray = field(default_factory=lambda: _NO_ROWS)
    scores: np.ndarray = field(default_factory=lambda: _NO_ROWS)
    first_fold: np.ndarray = field(default_factory=lambda: _NO_ROWS)  # what a search's model is trained on there
    days: np.ndarray | None = None  # from an index of dates
    found_days: np.ndarray | None = None  # from a dated table of the program's that holds the same rows
    value: float | None = None
    learned: int = 0  # how many of a fit's first rows it learns from, if it sets the others aside itself
    model: str = ""  # the key of the fit behind a prediction
    continues: str = ""  # the key of an earlier fit, whose weights this one starts from
    scored: str = ""  # the key of the prediction that a metric was given, if it was recognised
    columns: list[str] = field(default_factory=list)
    width: int = 0  # of the rows that were given, which `X` keeps only in part if they are wide
    empty_columns: int = 0  # how many of those columns hold only zeros
    settings: dict[str, str] = field(default_factory=dict)
    chosen: dict[str, str] = field(default_factory=dict)  # by a search
    folds: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    is_dated_whole: bool = False  # `found_days` are those of each row's features and label together
    in_tuner: bool = False  # called by scikit-learn's cross-validation
    predicts: bool = False  # a model, and not only a transformer
    transforms: bool = False  # has a transformer inside
    reshapes: bool = False  # has a part that makes columns, so `X` is what its last step was given
    shuffles: bool = False  # calibrates itself on shuffled folds
    has_inner_folds: bool = False  # its `folds` only serve its own fit, and give no score
    searches: bool = False  # a forecaster that chooses its own orders, or whose AIC is read
    has_own_loop: bool = False  # a network that the program trains batch by batch
    resamples: bool = False  # a sampler, which makes up or drops rows
    stops_training: bool = False  # a monitor whose scores decide where training ends
    extrapolates: bool = False  # a forecast. Its `X` is the forecast itself, unless it has regressors
    is_in_sample: bool = False  # a forecast of the days that its model was last given, as fitted values are
    has_regressors: bool = False  # a forecaster's call whose `X` holds the other series that it is given

    @cached_property
    def has_distinct_rows(self) -> bool:
        """Whether a row's values say which row it is."""
        return len(set(map(bytes, self.raw))) > 0.9 * len(self.raw)

    @cached_property
    def has_lagged_columns(self) -> bool:
        """Whether some feature is another one, a few rows later."""
        for lag in range(1, min(_LONGEST_LAG + 1, len(self.raw))):
            earlier = {column.tobytes() for column in self.raw[:-lag].T if np.ptp(column)}
            if any(column.tobytes() in earlier for column in self.raw[lag:].T):
                return True
        return False

    @cached_property
    def reconstructs(self) -> bool:
        """Whether its labels are measurements in the shape of its features, as an autoencoder's are."""
        return self.y.shape == self.X.shape and self.y.shape[1] > 1 and len(np.unique(self.y)) > 2

    def is_after(self, time: np.datetime64 | None) -> bool:
        """Whether nearly all of its rows are known to be later. A forecast may begin on the last day of the data."""
        return time is not None and self.days is not None and bool((self.days > time).mean() > 0.9)


@dataclass(eq=False)
class Records:
    """All that was watched in one run of a program: its fits, predictions and scores."""

    events: dict[str, Event] = field(default_factory=dict)
    variables: dict[str, list[str]] = field(default_factory=dict)
    complete: bool = False
    trace: list[Traced] = field(default_factory=list)
    categories: list[np.ndarray] = field(default_factory=list)  # the numbers in each column that was encoded

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events.values() if event.kind == kind]

    def models(self) -> list[Event]:
        """The fits of whatever predicts, without those of transformers and samplers."""
        return [fit for fit in self.of_kind("fit") if fit.predicts]

    def continued_by(self, fit: Event) -> Iterator[Event]:
        """The earlier fits of the same weights, latest first. A network goes on from where its last fit ended."""
        while (earlier := self.events.get(fit.continues)) and earlier.order < fit.order:
            yield earlier
            fit = earlier


def read_records(data: Any) -> Records:
    """No events, unless the data has the form that the recorder gives it."""
    try:
        events = [_event(order, event, data["arrays"]) for order, event in enumerate(data["events"])]
        variables = {str(name): [*map(str, held)] for name, held in data["variables"].items()}
        trace = [_traced(column, data["trace"]["arrays"]) for column in (data["trace"] or {}).get("columns", ())]
        categories = [_array(levels, "float64", 1) for levels in data.get("categories", ())]
        return Records({event.key: event for event in events}, variables, data["complete"] is True, trace, categories)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        return Records()


def _event(order: int, data: dict[str, Any], arrays: dict[int, Any]) -> Event:
    event = Event(str(data["key"]), str(data["kind"]), str(data["name"])[:60], str(data["site"]), order)
    for name in ("X", "raw", "y", "given", "scores", "first_fold"):
        if name in data:
            setattr(event, name, _array(arrays[data[name]], "float64", 2))
    count = len(event.y if event.kind in ("metric", "difference") else event.X)
    for name in ("days", "found_days"):
        days = _array(arrays[data[name]], "datetime64[s]", 1) if name in data else None
        if days is not None and len(days) == count and not np.isnat(days).any():
            setattr(event, name, days)
    has_columns = all(array.shape[1] for array in (event.X, event.raw, event.y, event.given, event.scores))
    if len(event.raw) != len(event.X) or len(event.y) not in (0, count) or not count or not has_columns:
        return Event(event.key, "unusable", event.name, event.site, order)  # the library refused this call too
    if data["cell"] is not None:
        event.cell, event.line = int(data["cell"]) % _MOST_LINES, int(data["line"]) % _MOST_LINES
    event.place, event.folds_from = _place(data.get("place")), _place(data.get("folds_from"))
    event.traced_before = None if data.get("traced_before") is None else int(data["traced_before"])
    event.learned = min(max(int(data.get("learned", 0)), 0), count)
    event.value = None if data.get("value") is None else float(data["value"])
    event.model, event.continues, event.scored = (str(data.get(key, "")) for key in ("model", "continues", "scored"))
    event.columns = [str(name)[:60] for name in data.get("columns", ())]
    event.width = int(data["width"]) if "width" in data else event.X.shape[1]
    event.empty_columns = int(data["empty_columns"]) if "width" in data else int(np.sum(~event.X.any(axis=0)))
    for name in ("settings", "chosen"):
        setattr(event, name, {str(key): str(value) for key, value in data.get(name, {}).items()})
    for flag in (item.name for item in fields(Event) if item.type is bool):
        setattr(event, flag, data.get(flag) is True)
    rows = np.arange(count)
    folds = [(rows[_array(a, "int32", 1)], rows[_array(b, "int32", 1)]) for a, b in data.get("folds", ())]
    event.folds = [fold for fold in folds if all(map(len, fold))]
    return event


def _place(data: Any) -> Place | None:
    if data is None:
        return None
    cell = None if data["cell"] is None else int(data["cell"]) % _MOST_LINES
    return Place(cell, int(data["line"]) % _MOST_LINES, str(data["code"])[:200], str(data["helper"])[:60])


def _traced(data: dict[str, Any], arrays: dict[int, Any]) -> Traced:
    values = _array(arrays[data["values"]], "float64", 1)
    times = None if data["times"] is None else _array(arrays[data["times"]], "datetime64[s]", 1)
    times = times if times is not None and len(times) == len(values) else None
    return Traced(str(data["key"]), str(data["name"]), values, times, _place(data["place"]))


def _array(value: Any, dtype: str, dimensions: int) -> np.ndarray:
    if not isinstance(value, np.ndarray) or value.dtype != dtype or value.ndim != dimensions:
        raise ValueError("not an array of the recorder's")
    return value
