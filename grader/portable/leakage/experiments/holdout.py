"""The experiment on a function that is given the training and the test rows, and scores the test rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...checks import Wrong
from ...results import Finding
from ...wire.calls import Outcome
from ..common_rules.choices import chosen_by
from ..common_rules.transformers import statistic_leak
from ..evidence import origin
from ..evidence.timelines import timeline
from ..intervening.differences import differing
from ..intervening.runs import CONTROL, Run, Runs
from ..intervening.series import History
from ..kinds import BOUNDARY, FULL_SAMPLE, SELECTION, Timeline, finding
from ..watching.records import Event, Records, read_records
from .dated_tables import returned
from .holdout_folds import fold_leak, with_a_clock

_STRETCHED_IN_A_SEARCH = 2  # rows: so few leave the test scores reversed by the flip, so one run can try both

TestChange = Literal["labels", "features", "both"]


def holdout_leaks(
    run: Callable[..., Outcome],
    train: pd.DataFrame,
    test: pd.DataFrame,
    *,
    features: Sequence[str],
    flip_labels: Callable[[pd.DataFrame], pd.DataFrame],
    read: Callable[[Any], np.ndarray],
    tunes: bool = False,
) -> list[Finding]:
    """The leaks of `function(train, test)`, for tables with the column `date` and a label that looks one row ahead.

    `read(answer)` gives an array with a row for each test row, or raises `Wrong`. `tunes` says that the function
    must validate its choices, and has its folds examined.

        def models_ignore_the_test(run, train, test):
            flip = lambda rows: rows.assign(down=1 - rows["down"])
            return holdout_leaks(run, train, test, features=["return_t"], flip_labels=flip, read=np.asarray)
    """
    history = History.of_dates(pd.concat([train["date"], test["date"]]))
    if tunes:
        train, clock = with_a_clock(train, features[-1])
    kept = len(test) - _STRETCHED_IN_A_SEARCH if tunes else len(test) // 2
    stretched, columns = test.copy(), list(features)
    stretched.loc[test.index[kept:], columns] = 3 * test[columns][kept:] + 5 * train[columns].std()
    tests = {None: test, "labels": flip_labels(test), "features": stretched, "both": flip_labels(stretched)}

    def runs_with(standing: Mapping[str, Any]) -> Runs:
        def perform(change: TestChange | None, instructions: Mapping[str, Any]) -> Run:
            own = {name: value for name, value in instructions.items() if name not in CONTROL}
            outcome = run(train, tests[change], watch={**standing, **own})
            return Run(read_records(outcome.records), read(returned(outcome)))

        return Runs(perform)

    runs = _cleared_cheaply(lambda: runs_with({"skip_training": True}), kept) if tunes else None
    runs = runs or runs_with({})
    found = list(filter(None, [_test_leak(runs, history, len(train), kept)]))
    if tunes and all(leak.kind == FULL_SAMPLE for leak in found):
        found += filter(None, [fold_leak(runs, clock, history, scaled_on_all=bool(found))])
    return found


def _cleared_cheaply(shortened_runs: Callable[[], Runs], kept: int) -> Runs | None:
    """Runs with short searches, if the test rows reach no fit, no score and no result in them."""
    try:
        runs = shortened_runs()
        changed = runs.run("both")
    except Wrong:  # it may read the results of candidates that were skipped
        return None
    records, count = runs.control.records, len(np.asarray(changed.output))
    is_searched = any(fit.folds for fit in records.of_kind("fit"))
    scores_the_test = any(event.kind != "fit" and len(event.y) == count for event in records.events.values())
    is_reached = _moves(runs, changed, kept) or _first_changed_fit(records, changed.records) or scores_the_test
    return None if is_reached and is_searched else runs


def _moves(runs: Runs, other: Run, rows: int | None = None) -> bool:
    """Whether the scores of the first so many test rows differ from the control's."""
    return bool(differing(np.asarray(runs.control.output)[:rows], np.asarray(other.output)[:rows]).any())


def _test_leak(runs: Runs, history: History, start: int, kept: int) -> Finding | None:
    if not _moves(runs, runs.run("both"), kept):
        return None
    if _moves(runs, runs.tampered({})):
        raise Wrong("Two calls with the same rows gave different scores.")
    days = np.arange(len(history))
    lanes = {"train": days[:start], "test": days[start:]}
    if _moves(runs, runs.run("labels")):
        return _label_leak(runs, timeline(history, None, **lanes, offending=days[start:]))
    culprit = _first_changed_fit(runs.control.records, runs.run("features").records)
    changed = start + kept
    evidence = f"Changing the test rows from {history.date(changed)} on changed the scores of earlier test rows."
    spans = timeline(history, changed, **lanes, offending=days[start:changed])
    if culprit and not culprit.predicts:
        return statistic_leak(culprit, evidence, culprit, spans)
    leak = finding(FULL_SAMPLE, evidence, culprit, spans)
    place = origin.of_values(
        runs, leak.kind, "features", history.calendar[changed], lambda other: _moves(runs, other, kept)
    )
    return origin.arising_at(leak, place)


def _first_changed_fit(before: Records, after: Records) -> Event | None:
    for fit in before.of_kind("fit"):
        other = after.events.get(fit.key)
        if other and not (np.array_equal(fit.X, other.X, True) and np.array_equal(fit.y, other.y, True)):
            return fit
    return None


def _label_leak(runs: Runs, spans: Timeline) -> Finding:
    records, (count, *outputs) = runs.control.records, np.asarray(runs.control.output).shape
    culprit = _first_changed_fit(records, runs.run("labels").records)
    message = "Flipping the test rows' labels changed the scores of those same rows"
    if culprit and not culprit.chosen and not culprit.in_tuner:
        kind = BOUNDARY if culprit.predicts else FULL_SAMPLE
        leak = finding(kind, f"{message}: `{culprit.name}` is fitted on them.", culprit, spans)
        return origin.arising_at(leak, culprit.place)
    scores = [event for event in records.events.values() if event.kind != "fit" and len(event.y) == count]
    candidates = {prediction.model for prediction in records.of_kind("predict") if len(prediction.X) == count}
    if culprit or scores or len(candidates) > max(outputs, default=1):
        leak = finding(
            SELECTION, f"{message}, so test results choose the model.", culprit or next(iter(scores), None), spans
        )
        return origin.arising_at(leak, culprit.place) if culprit else chosen_by(leak, scores)
    return finding(FULL_SAMPLE, f"{message}, so something in them is computed from those labels.", None, spans)
