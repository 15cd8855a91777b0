"""The experiments that authors can run on a function of an ordinary table, whose rows have no order."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...counting import counted
from ...results import Finding
from ...wire.calls import Outcome
from ..intervening.differences import differing
from ..intervening.runs import CONTROL, Run, Runs
from ..intervening.tables import Replacement, changeable_rows, changed
from ..kinds import FULL_SAMPLE, TARGET_IN_FEATURES, Undecided, finding
from ..loading.tables import as_table, with_values
from ..table_rules.investigation import TableInvestigation
from ..watching.records import Doubt, read_records
from .dated_tables import returned

_SOURCE = "the table"


def table_leaks(run: Callable[..., Outcome], table: pd.DataFrame) -> list[Finding]:
    """The leaks of `function(table)`, which splits the table, fits models and scores them, as a notebook would.

    This is the audit of a table. The test rows are recognised by their values, so give the table some columns of
    measurements. If they are not, or no model is seen, it raises `Undecided`.

        def no_leaks(run, table):
            return table_leaks(run, table)
    """

    def perform(change: Replacement | None, instructions: Mapping[str, Any]) -> Run:
        given = with_values(table, change.values[_SOURCE]) if change else table
        outcome = run(given, watch={"fixed_splits": True, **instructions})
        if change is None and instructions == CONTROL:
            returned(outcome)
        return Run(read_records(outcome.records))

    try:
        investigation = TableInvestigation(Runs(perform), {_SOURCE: as_table(table, _SOURCE)})
        report = investigation.conduct()
    except Doubt as doubt:
        raise Undecided(f"The experiments did not settle whether it leaks, because {doubt}.") from None
    doubts = report.doubts + ["its test rows were not found in the table"] * bool(investigation.unlocated)
    if doubts and not report.findings:
        raise Undecided(f"The experiments did not settle whether it leaks, because {doubts[0]}.")
    return report.findings


def prediction_leaks(
    run: Callable[..., Outcome],
    train: pd.DataFrame,
    test: pd.DataFrame,
    *,
    target: str,
    read: Callable[[Any], np.ndarray] = np.asarray,
) -> list[Finding]:
    """The leaks of `function(train, test)`, which returns a number or a row of numbers for each test row.

    Only its answers are compared, so it may use any library. `read(answer)` gives that array, or raises `Wrong`.
    Ask for probabilities or features rather than classes, which a small leak seldom changes.

        def no_leaks(run, train, test):
            return prediction_leaks(run, train, test, target="price")
    """
    table = as_table(pd.concat([train, test], ignore_index=True), _SOURCE)
    rows, at = np.arange(len(train), len(table)), list(train.columns).index(target)
    touched = changeable_rows(table, rows)
    is_touched = np.isin(rows, touched)

    def answers(values: np.ndarray) -> np.ndarray:
        both = with_values(pd.concat([train, test], ignore_index=True), values)
        parts = both[: len(train)].set_axis(train.index), both[len(train) :].set_axis(test.index)
        return np.asarray(read(returned(run(*parts))), dtype=float).reshape(len(test), -1)

    def moved(columns: list[int], strength: Any) -> np.ndarray:
        first, second = (answers(changed(table, rows, touched, columns, strength, side)) for side in (1, -1))
        if first.shape != second.shape:
            return np.ones(len(test), bool)
        return np.asarray(differing(first, second).any(axis=1))

    if differing(answers(table.values), answers(table.values)).any():
        raise Undecided("Two calls with the same tables gave different answers, so no experiment can be read.")
    found, change = [], f"of {counted(len(touched), 'test row')} changed the answers for"
    by_target = moved([at], "strong")
    if by_target[~is_touched].any():
        message = f"Changing the target {change} other test rows, so something is fitted or chosen with test labels."
        found.append(finding(FULL_SAMPLE, message))
    elif by_target.any():
        found.append(finding(TARGET_IN_FEATURES, f"Changing the target alone {change} those same rows."))
    others = [column for column in range(len(table.names)) if column != at]
    if not by_target[~is_touched].any() and moved(others, "strong")[~is_touched].any():
        message = f"A statistic is taken over test rows. Changing the features {change} other test rows."
        found.append(finding(FULL_SAMPLE, message))
    return found
