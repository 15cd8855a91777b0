"""Notebooks that test no model: they never score the rows that they set aside, or they set none aside."""

import ast
import bisect
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from grader.commands.audit.program import CALLED_A_TEST, Program
from grader.commands.audit.reruns import Survey
from grader.portable.leakage.common_rules.early_stopping import stopping_leak, stops_without_a_test
from grader.portable.leakage.intervening.differences import differing
from grader.portable.leakage.intervening.runs import Runs
from grader.portable.leakage.intervening.series_runs import SeriesRuns, cut
from grader.portable.leakage.kinds import BOUNDARY, FULL_SAMPLE, SHUFFLED
from grader.portable.leakage.loading.tables import Table
from grader.portable.leakage.report import Report
from grader.portable.leakage.series_rules.investigation import SeriesInvestigation
from grader.portable.leakage.table_rules.investigation import TableInvestigation
from grader.portable.leakage.watching.records import Event, Records
from grader.portable.leakage.watching.schemes import NO_TEST
from grader.portable.leakage.watching.splits import NEARLY_ALL, Rows, rows_among

NEVER_SCORED = (
    "No model was seen to predict the rows that `train_test_split` sets aside. They were examined as its test all the "
    "same."
)
TESTS_NOTHING = (
    "It tests no model on rows that were held out, so there is no test for a leak to raise. Any error that it reports "
    "is a training error, and says little about new data."
)
_WOULD_LEAK = "It tests no model, but a test would show a leak. {}"
_STOPS_ON_ITS_ONLY_ROWS = "its only held-out rows decide when the training in cell {} stops, so no test is left"
_ACROSS_THE_SPLIT = (FULL_SAMPLE, BOUNDARY)  # leaks that need a test to leak from
_MOST_SHOWN = 1  # new values that an untested model may predict, such as tomorrow's. More may be drawn as a test
_HOLDS_OUT_UNSEEN = {"validation_split", "validation_fraction", "oob_score"}  # arguments by which a model tests itself


def never_scores_its_split(program: Program, survey: Survey) -> bool:
    """Whether it splits its rows and fits a model, but predicts and scores no rows that were held out."""
    records = survey.records
    sizes = {len(fit.y) for fit in records.models()}
    if not sizes or not _splits(program):
        return False
    splits = (scheme.first for scheme in survey.schemes.certain if not scheme.tuning)
    only_forecasts = all(split.judged.event.extrapolates and not split.truth for split in splits)
    return only_forecasts and all(len(metric.y) in sizes for metric in records.of_kind("metric"))


def stopping_without_a_test(program: Program, records: Records, may_have_lost_a_test: bool) -> Report:
    """A network's only held-out rows may stop its training. That is a leak if the code itself calls them the test."""
    if (monitor := stops_without_a_test(records)) is None:
        return Report()
    nodes = (node for statement in program.statements_at([monitor.site]) for node in ast.walk(statement.node))
    given = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "validation_data"]
    if given and all(CALLED_A_TEST.search(ast.unparse(rows)) for rows in given) and not may_have_lost_a_test:
        return Report([stopping_leak(monitor)])
    return Report(doubts=[_STOPS_ON_ITS_ONLY_ROWS.format(monitor.cell)])


def settle_untested_tables(
    report: Report, program: Program, runs: Runs, tables: Iterable[Table], anew: Callable[[], TableInvestigation]
) -> None:
    """Take back the report's doubt about a missing test, if it is certain that there is none.

    `anew` makes an investigation like the one that gave the report.
    """
    records = runs.control.records
    if NO_TEST not in report.doubts or not _scores_only_whole_fits(program, records, last_time=None):
        return
    fits, sizes = _fits_with_features(records), {size for table in tables for size in _sizes_when_cleaned(table)}
    if program.cuts_rows_for(program.statements_at(fit.site for fit in fits if len(fit.y) not in sizes)):
        return
    runs.schemes.pretend_to_test(fits)
    if not (investigation := anew()).unlocated:
        _settle(report, investigation.conduct() if fits else Report())


def settle_untested_series(
    report: Report, program: Program, runs: SeriesRuns, anew: Callable[[], SeriesInvestigation]
) -> None:
    """The same for a series, where each model must be fitted up to the last day, or leave the later days alone."""
    records = runs.control.records
    if NO_TEST not in report.doubts or not _scores_only_whole_fits(program, records, runs.history.last_time):
        return
    fitted = [Rows.all_of(fit) for fit in _fits_with_features(records)]
    with report.doubting():
        last_day = cut(len(runs.history) - 1)
        if all(runs.labels(rows, last_day).any() or _leaves_later_days_alone(runs, rows) for rows in fitted):
            fits = [rows.event for rows in fitted if runs.features(rows, cut(1)).any()]  # the calendar holds no leak
            runs.schemes.pretend_to_test(fits)
            _settle(report, anew().conduct() if fits else Report())


def _leaves_later_days_alone(runs: SeriesRuns, rows: Rows) -> bool:
    """Whether a model of the early days is never tested, and takes nothing from the later ones, not even its scale."""
    uses = [own for own in runs.control.records.of_kind("predict") if own.model == rows.event.key]
    new = [own for own in uses if not rows_among(own, rows.event).all()]
    if sum(max(own.scores.size, len(own.X)) for own in new) > _MOST_SHOWN:
        return False
    days = range(len(runs.history))
    after = bisect.bisect(days, False, lo=1, key=lambda day: not runs.labels(rows, cut(day)).any())
    if not 1 < after < len(days):
        return False
    return not (runs.inputs(rows, cut(after)).any() or runs.labels(rows, cut(after), differing).any())


def _settle(report: Report, of_pretended_test: Report) -> None:
    """Features may hold the answer even without a test. That is no finding, as no test score claims otherwise."""
    leaks = [leak for leak in of_pretended_test.findings if leak.kind not in _ACROSS_THE_SPLIT]
    # The notebook did not make the pretended split, so it is not told that the split is out of order.
    report.notes += [_WOULD_LEAK.format(leak.message) for leak in leaks if leak.kind != SHUFFLED]
    if not leaks and not of_pretended_test.doubts:
        report.doubts = [doubt for doubt in report.doubts if doubt != NO_TEST]
        report.notes.append(TESTS_NOTHING)


def _scores_only_whole_fits(program: Program, records: Records, last_time: np.datetime64 | None) -> bool:
    """Whether whatever is scored is certain to be all the rows of a fit."""
    fits, predictions = records.models(), records.of_kind("predict")
    if _fits_with_features(records) and (_means_to_test(program, records) or _tests_itself(program, records)):
        return False

    def is_partial(event: Event) -> bool:
        return max(len(event.X), len(event.y)) < NEARLY_ALL * max(len(fit.y) for fit in fits)

    if any(len(event.y) and is_partial(event) for event in [*predictions, *records.of_kind("metric")]):
        return False
    # A few rows that may lie inside the data could be compared with it by hand, and need no cutting for that.
    short = program.statements_at(own.site for own in predictions if is_partial(own) and not own.is_after(last_time))
    if any(map(program.scoring_from, short)):
        return False
    is_inside = any(is_partial(own) and _is_of_fitted_days(own, last_time) for own in predictions)
    if is_inside and program.cuts_a_test():  # a plot may pass them off as its forecast
        return False
    watched = program.statements_at(metric.site for metric in records.of_kind("metric"))
    sources = program.statements_at(event.site for event in [*fits, *predictions])
    scoring = [user for source in sources for user in program.scoring_from(source)]
    return not program.cuts_rows_for([user for user in scoring if user.subtracts or user not in watched])


def _is_of_fitted_days(prediction: Event, last_time: np.datetime64 | None) -> bool:
    return prediction.is_in_sample or (prediction.days is not None and not prediction.is_after(last_time))


def _fits_with_features(records: Records) -> list[Event]:
    """All but the forecasters, whose rows are their own labels. Of the fits of one loop, the last stands for all."""
    forecasters = {forecast.model for forecast in records.of_kind("predict") if forecast.extrapolates}
    others = (fit for fit in records.models() if fit.key not in forecasters)
    return list({fit.site: fit for fit in others if not np.array_equal(fit.X, fit.y, equal_nan=True)}.values())


def _splits(program: Program) -> bool:
    return any("train_test_split" in statement.calls for statement in program.statements)


def _means_to_test(program: Program, records: Records) -> bool:
    """Whether it splits its rows, or scores what it calls a test. A training error would then pass for a test's."""
    scores = [*records.of_kind("metric"), *(own for own in records.of_kind("predict") if len(own.y))]
    names = (name for statement in program.statements_at(own.site for own in scores) for name in statement.reads)
    return _splits(program) or any(map(CALLED_A_TEST.search, names))


def _tests_itself(program: Program, records: Records) -> bool:
    """Whether a model is scored during its fit, or has no labels by which a test could be told."""
    has_no_labels = any(not len(fit.y) for fit in records.models())
    return has_no_labels or bool(records.of_kind("monitor") or program.keywords() & _HOLDS_OUT_UNSEEN)


def _sizes_when_cleaned(table: Table) -> set[int]:
    """How many rows it has as it is, and without its blanks, its duplicates or both."""
    rows = pd.DataFrame(table.values)
    return {len(kept) for own in (rows, rows.dropna()) for kept in (own, own.drop_duplicates())}
