"""Experiments on functions that make or split a dated table."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...checks import Wrong, as_array, as_dates, as_frame, as_parts
from ...checks.judging import describe_failure
from ...counting import counted
from ...results import Finding
from ...wire.calls import Outcome
from ..evidence import impact, origin
from ..evidence.timelines import timeline
from ..intervening.differences import differing
from ..intervening.runs import Run, Runs
from ..intervening.series import History
from ..intervening.series_changes import Change
from ..intervening.series_runs import cut
from ..kinds import BOUNDARY, FULL_SAMPLE, LOOK_AHEAD, SHUFFLED, finding
from ..watching.records import read_records

_EARLY_DAY = 4  # finds first rows that are filled from below, where a window left them blank
_FAR_BACK = 1 / 3  # of the series: a feature that looks ahead reaches less far than a statistic of all rows


def returned(outcome: Outcome) -> Any:
    """The value of a call. A call that gave none is a wrong answer."""
    if outcome.status != "returned":
        raise Wrong(describe_failure(outcome))
    return outcome.value


def feature_leaks(run: Callable[..., Outcome], prices: pd.DataFrame, features: Sequence[str]) -> list[Finding]:
    """The leaks of `function(prices)`, which returns a table with the column `date` and these features.

    def features_use_the_past(run, prices):
        return feature_leaks(run, prices, ["return_t", "volatility_5d_t"])
    """
    history, outcomes = History.of_prices(prices), []

    def perform(change: Change | None, instructions: Mapping[str, Any]) -> Run:
        changed = prices.assign(close=history.changed(change)[0][:, 0])
        outcomes.append(outcome := run(changed, watch=dict(instructions)) if "trace" in instructions else run(changed))
        frame = as_frame(returned(outcome), ["date", *features])
        values = pd.DataFrame(as_array(frame[list(features)], finite=False), as_dates(frame["date"]))
        table = values[~values.index.duplicated()].reindex(prices["date"].astype("datetime64[ns]")).to_numpy()
        return Run(read_records(outcome.records), table)

    runs = Runs(perform)
    before = np.asarray(runs.control.output)

    def moved_before(day: int, other: Run) -> np.ndarray:
        after = np.asarray(other.output)
        return (differing(before, after) & ~np.isnan(before) & ~np.isnan(after))[:day]

    for change in (*cut(history.inside_period(2 * len(prices) // 3)), *cut(_EARLY_DAY)):
        day, moved = change.day, moved_before(change.day, runs.run(change))
        if not moved.any():
            continue
        if moved_before(len(before), runs.tampered({})).any():
            raise Wrong("Two calls with the same prices gave different features.")
        rows = np.flatnonzero(moved.any(axis=1))
        kind = FULL_SAMPLE if day - rows[0] > _FAR_BACK * len(prices) else LOOK_AHEAD
        message = (
            f"Changing the prices from {history.date(day)} on changed `{features[moved[rows[0]].argmax()]}` in "
            f"{counted(len(rows), 'earlier row')}, starting with that of {history.date(rows[0])}."
        )
        leak = _placed(finding(kind, message, None, timeline(history, day, offending=rows)), outcomes[0])
        shows = functools.partial(lambda day, other: bool(moved_before(day, other).any()), day)
        return [origin.arising_at(leak, origin.of_values(runs, leak.kind, change, history.calendar[day], shows))]
    return []


def split_leaks(run: Callable[..., Outcome], *args: Any, realized: str) -> list[Finding]:
    """The leaks of `function(frame, ...)`, which returns `(train, test)`. `realized` is the labels' date column.

    def split_keeps_labels_apart(run, frame):
        return split_leaks(run, frame, realized="target_date")
    """
    outcome = run(*args)
    train, test = (as_frame(part, ["date", realized]) for part in as_parts(returned(outcome), "train", "test"))
    if train.empty or test.empty:
        raise Wrong("Both the training and the test rows are needed, but one table is empty.", "shape")
    trained, labels, tested = as_dates(train["date"]), as_dates(train[realized]), as_dates(test["date"])
    first = tested.min()
    if (trained > first).any():
        kind, offending = SHUFFLED, trained[trained > first]
        message = f"{counted(len(offending), 'training row')} come after the first test day, {first.date()}."
    elif (labels >= first).any():
        kind, offending = BOUNDARY, trained[labels >= first]
        message = (
            f"The label of the training row of {trained[labels.argmax()].date()} is realized on {labels.max().date()}, "
            f"which is not before the first test day, {first.date()}."
        )
    else:
        return []
    history = History.of_dates(trained.append([tested, labels.dropna()]))
    days = {
        role: history.days_of(own) for role, own in (("train", trained), ("test", tested), ("offending", offending))
    }
    leak = _placed(finding(kind, message, None, timeline(history, None, **days)), outcome)
    leak.impact = impact.of_training_rows(len(offending), len(train))

    def trace(_: None, instructions: Mapping[str, Any]) -> Run:
        records = run(*args, watch=dict(instructions)).records if "trace" in instructions else None
        return Run(read_records(records))

    return [origin.arising_at(leak, origin.of_picked_rows(Runs(trace), len(train)))]


def _placed(leak: Finding, outcome: Outcome) -> Finding:
    leak.cell, leak.line = outcome.cell, outcome.line
    return leak
