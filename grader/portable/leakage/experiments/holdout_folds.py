"""The folds of a function that tunes on given training rows.

One feature is made a clock that rises evenly, so that any fold's rows can be placed, however they were scaled.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...checks import Wrong
from ...results import Finding
from ..evidence import origin
from ..evidence.timelines import timeline
from ..intervening.runs import Runs
from ..intervening.series import History
from ..kinds import VALIDATION, finding
from ..series_rules.validation_leak import shuffles_inside
from ..watching.records import Event, Records

_LEAST_TUNING_FITS = 5  # two candidates on two folds, and a refit
_ROUNDING = 1e-3  # of a row, when a scaled clock is read
_CENTRED = 1e-6  # of a column's spread: the mean of rows that were standardised by themselves


@dataclass(frozen=True)
class _Fold:
    fit: Event
    readings: np.ndarray  # of the clock, as the fit got them
    trained: np.ndarray  # row numbers
    judged: np.ndarray
    is_dated: bool  # a scaled clock gives the rows' order, but their days only if the fold spans all the rows


def with_a_clock(train: pd.DataFrame, feature: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The training rows with this feature replaced by a clock of the same range, and the clock."""
    clock = np.linspace(train[feature].quantile(0.05), train[feature].quantile(0.95), len(train))
    return train.assign(**{feature: clock}), clock


def fold_leak(runs: Runs, clock: np.ndarray, history: History, scaled_on_all: bool) -> Finding | None:
    """`scaled_on_all` says that scaling with the test rows has been reported, which explains the folds' too."""
    records = runs.control.records
    fits = records.models()
    if len(fits) < _LEAST_TUNING_FITS and not any(fit.folds for fit in fits):
        raise Wrong("No validation was seen: the parameters must be chosen by fitting on folds of `train`.")
    if calibrated := next((fit for fit in fits if fit.shuffles), None):
        return shuffles_inside(runs, calibrated)
    for fold in sorted(_folds(records, clock), key=lambda fold: not fold.is_dated):
        last, first = int(fold.trained.max()), int(fold.judged.min())
        is_scaled_first = not (fold.fit.transforms or np.isin(fold.readings, clock).all() or _is_centred(fold.readings))
        if last + 1 >= first:
            leak = _out_of_order(fold, history)
            return origin.arising_at(leak, origin.of_folds(runs, fold.fit))
        if is_scaled_first and not scaled_on_all:
            message = (
                "The rows are standardised before they are cut into folds, so each fold's scaler has seen the rows "
                "that it is validated on."
            )
            scalers = [fit for fit in records.of_kind("fit") if not fit.predicts and len(fit.X) == len(clock)]
            place = scalers[0].place if scalers and scalers[0].order < fold.fit.order else None
            return origin.arising_at(_finding(fold, history, message, fold.judged), place)
    return None


def _out_of_order(fold: _Fold, history: History) -> Finding:
    last, first = int(fold.trained.max()), int(fold.judged.min())
    if last > first:
        message = "A fold is fitted on rows that come after some of the rows that it is validated on."
        dates = f" It is fitted on rows up to {history.date(last)}, and validated from {history.date(first)} on."
    else:
        message = "The folds have no gap: a fold's last training label is realized on its first validation day."
        dates = f" That is the label of {history.date(last)}, which is realized on {history.date(first)}."
    return _finding(fold, history, message + dates * fold.is_dated, fold.trained[fold.trained >= first - 1])


def _finding(fold: _Fold, history: History, message: str, offending: np.ndarray) -> Finding:
    spans = timeline(history, None, train=fold.trained, validation=fold.judged, offending=offending)
    return finding(VALIDATION, message, fold.fit, spans if fold.is_dated else [])


def _folds(records: Records, clock: np.ndarray) -> Iterator[_Fold]:
    for event in records.events.values():
        fit = records.events.get(event.model)
        if event.kind == "fit":
            yield from filter(None, (_placed(event, event.X[a], event.X[b], clock) for a, b in event.folds))
        elif event.kind == "predict" and fit and fit.kind == "fit" and fit.X.shape[1] == event.X.shape[1]:
            yield from filter(None, [_placed(fit, fit.X, event.X, clock)])


def _placed(fit: Event, trained: np.ndarray, judged: np.ndarray, clock: np.ndarray) -> _Fold | None:
    """None if the judged rows are not among the training rows."""
    for column in range(trained.shape[1]):
        both = np.r_[trained[:, column], judged[:, column]]
        values = np.unique(both)
        if not np.isfinite(both).all() or len(values) < len(both):
            continue
        is_raw = bool(np.isin(values, clock).all())
        rows = np.asarray(np.searchsorted(clock, both)) if is_raw else (both - values[0]) / np.diff(values).min()
        if np.abs(rows - rows.round()).max() < _ROUNDING and rows.max() < len(clock):
            fitted, validated = np.split(rows.round().astype(int), [len(trained)])
            return _Fold(fit, trained[:, column], fitted, validated, is_raw or round(rows.max()) == len(clock) - 1)
    return None


def _is_centred(values: np.ndarray) -> bool:
    return bool(abs(values.mean()) < _CENTRED * values.std())
