"""Checks and leakage experiments. Students get this file."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from grader.checks import Wrong, as_array, as_dates, as_frame, as_mapping, as_parts, close, exactly
from grader.leakage import feature_leaks, forecast_leaks, holdout_leaks, split_leaks
from grader.results import Finding

FEATURES = ["return_t", "return_5d_t", "volatility_5d_t", "volatility_20d_t"]
Run = Callable[..., Any]


def _same_dates(got: Any, wanted: Any, name: str, tag: str = "") -> None:
    got, wanted = as_dates(got, name=name), as_dates(wanted)
    if len(got) != len(wanted):
        odd = got.symmetric_difference(wanted)
        example = f" {odd[0].date()} {'should not be there' if odd[0] in got else 'is missing'}." if len(odd) else ""
        raise Wrong(f"There are {len(got)} rows in {name}, but {len(wanted)} were expected.{example}", "shape", tag)
    if len(differing := np.flatnonzero(got != wanted)):
        row = differing[0]
        raise Wrong(f"Row {row} of {name} has {got[row].date()}, but {wanted[row].date()} was expected.", "values", tag)


def same_table(answer: Any, expected: Any, args: Any, *, dates: tuple[str, ...], numbers: tuple[str, ...]) -> bool:
    """These columns agree, whatever the index and whatever other columns there are."""
    got, wanted = (as_frame(table, [*dates, *numbers]) for table in (answer, expected))
    for column in dates:
        one_more = len(got) == len(wanted) + 1 and as_dates(got[column])[:-1].equals(as_dates(wanted[column]))
        _same_dates(got[column], wanted[column], f"the column {column}", "one row more" if one_more else "")
    return all(close(got[column], wanted[column], name=f"the column {column}") for column in numbers)


def same_split(answer: Any, expected: Any, args: Any) -> bool:
    columns = [str(column) for column in args[0].columns]
    train, test = (as_frame(part, columns) for part in as_parts(answer, "train", "test"))
    _same_dates(test["date"], expected[1]["date"], "test")
    dates, wanted = as_dates(train["date"]), as_dates(expected[0]["date"])
    drops_more = 0 < len(dates) < len(wanted) and dates.equals(wanted[: len(dates)])
    _same_dates(dates, wanted, "train", "purges too much" if drops_more else "")
    for part, right in zip((train, test), expected, strict=True):
        same_table(part, right, args, dates=("target_date_t1",), numbers=(*FEATURES, "down_t1"))
    return True


def _scores(answer: Any, columns: tuple[str, ...], rows: int) -> np.ndarray:
    return as_array(as_frame(answer, columns)[list(columns)], (rows, len(columns)), name="the scores")


def same_probabilities(answer: Any, expected: Any, args: Any) -> bool:
    got = _scores(answer, ("LDA", "QDA"), len(args[1]))
    # Room for either `ddof`, and for the covariance denominators of different scikit-learn versions.
    return all(close(got[:, at], expected[name], atol=2e-3, name=name) for at, name in enumerate(("LDA", "QDA")))


def _tuned_scores(answer: Any, rows: int) -> np.ndarray:
    return _scores(as_parts(answer, "scores", "params")[0], ("qda", "svm", "prior"), rows)


def same_tuning(answer: Any, expected: Any, args: Any) -> bool:
    got, (scores, best) = _tuned_scores(answer, len(args[1])), expected
    chosen = as_mapping(answer[1], list(best), name="params")
    for name, value in best.items():
        compare = exactly if isinstance(value, str) else close
        try:
            compare(chosen[name], value)
        except Wrong:
            raise Wrong(f"You chose {name} = {chosen[name]!r:.40}, but {value!r} validates best.", "values") from None
    tolerances = {"qda": 1e-2, "svm": 4e-2, "prior": 1e-6}
    return all(close(got[:, at], scores[name], atol=tolerances[name], name=name) for at, name in enumerate(tolerances))


def _forecasts(answer: Any, prices: pd.DataFrame, test_start: pd.Timestamp) -> np.ndarray:
    """The forecasts of all test days but the last, which is optional."""
    days = as_dates(prices["date"][prices["date"] >= test_start])
    if not isinstance(answer, pd.Series):
        raise Wrong("A Series indexed by date was expected.", "type")
    dates = as_dates(answer.index, name="the index")
    kept = np.flatnonzero(dates != days[-1])
    kept = kept[dates[kept].argsort()]
    _same_dates(dates[kept], days[:-1], "the forecast", "dates")
    values = as_array(answer.iloc[kept], (len(kept),), name="the forecast")
    if values.min() < 0 or values.max() > 1:
        raise Wrong(f"The values run from {values.min():.4g} to {values.max():.4g}: no probabilities.", tag="range")
    return values


def is_a_forecast(answer: Any, expected: Any, args: Any) -> bool:
    _forecasts(answer, *args)
    return True


def features_use_the_past(run: Run, prices: pd.DataFrame) -> list[Finding]:
    return feature_leaks(run, prices, FEATURES)


def split_keeps_labels_apart(run: Run, *args: Any) -> list[Finding]:
    return split_leaks(run, *args, realized="target_date_t1")


def _flip_labels(test: pd.DataFrame) -> pd.DataFrame:
    return test.assign(down_t1=1 - test["down_t1"], future_return_t1=-test["future_return_t1"])


def models_ignore_the_test(run: Run, train: pd.DataFrame, test: pd.DataFrame) -> list[Finding]:
    read = partial(_scores, columns=("LDA", "QDA"), rows=len(test))
    return holdout_leaks(run, train, test, features=FEATURES, flip_labels=_flip_labels, read=read)


def tuning_ignores_the_future(run: Run, train: pd.DataFrame, test: pd.DataFrame) -> list[Finding]:
    read = partial(_tuned_scores, rows=len(test))
    return holdout_leaks(run, train, test, features=FEATURES, flip_labels=_flip_labels, read=read, tunes=True)


def forecast_ignores_the_future(run: Run, prices: pd.DataFrame, test_start: pd.Timestamp) -> list[Finding]:
    return forecast_leaks(run, prices, test_start, _forecasts)
