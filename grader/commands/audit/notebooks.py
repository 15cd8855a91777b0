"""The audit of one notebook: a first run to see what it loads and fits, and then the experiments."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from grader.commands.audit.causes import uses_a_model
from grader.commands.audit.excuses import Excuses
from grader.commands.audit.failures import Failures
from grader.commands.audit.keys import key_names, sort_names
from grader.commands.audit.options import Options
from grader.commands.audit.program import Program
from grader.commands.audit.reruns import Reruns, RunFailed, Survey, Workaround
from grader.commands.audit.result import Audit
from grader.commands.audit.series import LoadedSeries, used_as_series
from grader.commands.audit.unseen import unseen_choices, unseen_training
from grader.commands.audit.untested import (
    NEVER_SCORED,
    never_scores_its_split,
    settle_untested_series,
    settle_untested_tables,
    stopping_without_a_test,
)
from grader.portable.leakage.intervening.differences import differing
from grader.portable.leakage.intervening.runs import Run, Runs
from grader.portable.leakage.intervening.series import Change
from grader.portable.leakage.intervening.series_runs import SeriesRuns
from grader.portable.leakage.intervening.tables import Replacement
from grader.portable.leakage.kinds import SELECTION
from grader.portable.leakage.loading.tables import Table
from grader.portable.leakage.loading.times import may_have_lost_its_dates
from grader.portable.leakage.report import Report
from grader.portable.leakage.series_rules.investigation import SeriesInvestigation
from grader.portable.leakage.series_rules.scattered_rows import scattered_rows
from grader.portable.leakage.table_rules.investigation import TableInvestigation
from grader.portable.leakage.watching.records import Doubt, Records
from grader.stages.execution.launcher import Launcher
from grader.stages.intake import Work

_TOO_SHORT = "the files that it reads have too few rows, or are read in chunks"
_MOST_RETRIES = 4  # of the survey, each of which gets past the failures of the one before
_NO_SERIES = (
    "Each row of `{}` has a date of its own, but the rows do not look like a time series. So a shuffled split of them "
    "counts as honest."
)
_NO_DATES = (
    "`{}` has no dates, so it was examined as an ordinary table. But its rows resemble their neighbours. If they are "
    "in the order of time, a shuffled split of them is a leak."
)
_USED_IN_ORDER = "Its features are made from neighbouring rows, so its data was examined as a time series."
_LEAST_DISTINCT_DATES = 0.9  # of the rows. A table with fewer is plainly a list of cases, and needs no note
_AnyRuns = TypeVar("_AnyRuns", bound=Runs)


def audit_notebook(launcher: Launcher, name: str, work: Work, options: Options) -> Audit:
    """Audit `work.cells`, with `work.files` beside them."""
    audit = Audit(name, protection=launcher.protection, notes=list(work.notes))
    if work.unreadable:
        audit.doubts.append(re.sub(r"\A(No|The) ", lambda word: word[0].lower(), work.unreadable.rstrip(".")))
        return audit
    program = Program(work.cells, [content for name, content in work.files.items() if name.endswith(".py")])
    with Reruns(launcher, program, work.files, options.timeout) as reruns:
        try:
            _Examination(audit, program, reruns, options).conduct()
        except Doubt as doubt:
            audit.doubts.append(str(doubt))
    if reruns.limit_reached:  # some rules go on without a run that they cannot have
        audit.doubts.append(reruns.limit_reached)
    audit.runs, audit.doubts, audit.notes = reruns.count, [*dict.fromkeys(audit.doubts)], [*dict.fromkeys(audit.notes)]
    return audit


class _Examination:
    """Fills in an `Audit`, with the table rules, the series rules or both, as the notebook's data calls for."""

    survey: Survey  # the latest run on the real data
    failures: Failures  # of that run

    def __init__(self, audit: Audit, program: Program, reruns: Reruns, options: Options) -> None:
        self.audit, self.program, self.reruns, self.options = audit, program, reruns, options

    def conduct(self) -> None:
        self._survey_what_runs()
        self._retry_past_failures()
        self._retry_with_full_training()
        self._retry_with_the_split_as_a_test()
        self._describe()
        tables, records = self.survey.tables, self.survey.records
        if self.survey.ran_out_of_time:  # each further run would wait as long
            return
        if (name := self.options.data_name) and name not in self.survey.files:
            raise Doubt(f"it never reads a file named {name} with pandas, NumPy or `csv`")
        if not tables or not self.audit.models:
            if not self.audit.doubts:
                no_table = _TOO_SHORT if self.survey.files else "it loads no table"
                raise Doubt("it fits no model that can be watched" if tables else no_table)
            return
        if series := self._examine_ordinary_tables():
            self._examine_series(series)
        if not any(leak.kind == SELECTION for leak in self.audit.findings):
            self._take(stopping_without_a_test(self.program, records, self.failures.may_have_lost_a_test()))
        if not records.complete:
            self.audit.doubts.append("it fits on more data than can be recorded")

    def _survey_what_runs(self) -> None:
        """If the whole notebook crashes, that may be in a statement that no model needs."""
        try:
            self.survey, self.failures = self._run_survey()
        except RunFailed as doubt:
            self.audit.doubts.append(str(doubt))
            self.reruns.statements = self.program.bearing_on(list(filter(uses_a_model, self.program.statements)))
            self.survey, self.failures = self._run_survey()

    def _retry_past_failures(self) -> None:
        reruns = self.reruns
        for _ in range(_MOST_RETRIES):
            workarounds = self.failures.workarounds()
            if self.survey.ran_out_of_time and not reruns.too_slow:
                reruns.too_slow = self.survey.failures[-1]
            elif self.survey.ran_out_of_time or workarounds.keys() <= reruns.workarounds.keys():
                break
            reruns.workarounds |= workarounds
            self.survey, self.failures = self._run_survey()

    def _retry_with_full_training(self) -> None:
        """A statement may fail only because a search was cut short. The slower run is kept if less fails in it."""
        if not (self.failures.may_come_from_shortening() and self.survey.records.events):
            return
        self.reruns.trains_cheaply = False
        survey, failures = self._run_survey()
        if len(failures.doubts) < len(self.failures.doubts) and not survey.ran_out_of_time:
            self.survey, self.failures = survey, failures
        else:
            self.reruns.trains_cheaply = True

    def _retry_with_the_split_as_a_test(self) -> None:
        if self.survey.ran_out_of_time or not never_scores_its_split(self.program, self.survey):
            return
        self.reruns.treats_split_as_tested = True
        self.survey, _ = self._run_survey()  # its failures are the same, and must not be weighed as if it had a test
        if not never_scores_its_split(self.program, self.survey):
            self.audit.notes.append(NEVER_SCORED)

    def _examine_ordinary_tables(self) -> dict[str, Table]:
        """Returns the tables that are left to the rules for a series."""
        tables = self.survey.tables
        series = {key: table for key, table in tables.items() if table.is_series}
        ordinary = {key: table for key, table in tables.items() if key not in series}
        if not ordinary:
            return series

        def perform(change: Replacement | None, instructions: Mapping[str, Any]) -> Run:
            return self.reruns.perform(change.values if change else {}, instructions)

        runs = self._shortest_faithful_runs(lambda: Runs(perform))
        keys = key_names(self.reruns.statements)
        new_investigation = functools.partial(
            TableInvestigation,
            runs,
            ordinary,
            self.survey.row_guesses,
            self.program.loop_variables(),
            training_sizes=self.survey.training_sizes if self.failures.may_have_lost_a_test() else [],
            keys=keys | sort_names(self.reruns.statements),
        )
        investigation = new_investigation()
        if not investigation.located and (series := series or used_as_series(ordinary, self.survey.records, keys)):
            return series
        report = investigation.conduct()
        if investigation.series:
            self.audit.notes.append(_USED_IN_ORDER)
            return series | investigation.series
        settle_untested_tables(report, self.program, runs, ordinary.values(), new_investigation)
        self._take(report)
        self.audit.notes += [_NO_SERIES.format(table.source) for table in ordinary.values() if _is_dated(table)]
        self.audit.notes += [_NO_DATES.format(own.source) for own in filter(may_have_lost_its_dates, ordinary.values())]
        if investigation.unlocated and not series and not self.audit.findings:
            raise Doubt("the rows that a model is tested on were not found in the tables that it loads")
        return series if investigation.unlocated else {}

    def _examine_series(self, series: Mapping[str, Table]) -> None:
        runs, loop_variables = self._series_runs(series), self.program.loop_variables()
        new_investigation = functools.partial(
            SeriesInvestigation, runs, loop_variables, self.failures.lacks_a_prediction()
        )
        report = new_investigation().conduct()
        if report.doubts and not report.findings:
            report.findings += filter(None, [scattered_rows(runs, series.values(), self.survey.row_guesses)])
        settle_untested_series(report, self.program, runs, new_investigation)
        if self.reruns.breakage.doubt:
            report.doubts.append(self.reruns.breakage.doubt)
        self._take(report)

    def _run_survey(self) -> tuple[Survey, Failures]:
        columns = {"date": self.options.date_column, "ticker": self.options.ticker_column}
        survey = self.reruns.survey({**columns, "formats": self.program.date_formats()})
        workarounds = [*self.reruns.workarounds.values(), *map(Workaround, filter(None, [self.reruns.too_slow]))]
        return survey, Failures(self.program, survey, workarounds, strict=bool(self.options.data_name))

    def _describe(self) -> None:
        audit, survey = self.audit, self.survey
        audit.doubts += self.failures.doubts
        audit.missing = list(dict.fromkeys(cause.missing for cause in self.failures.serious if cause.missing))
        if not self.reruns.too_slow:  # other packages would be as slow
            audit.failure = next(iter(self.failures.doubts), "")
        audit.doubts += unseen_training(self.program, survey)
        audit.doubts += unseen_choices(self.program, survey.records)
        audit.notes += survey.notes + self.failures.notes
        audit.notes += [f"{name} is not installed, so nothing is drawn with it." for name in survey.missing_drawing]
        shapes = (
            (table, "a time series" if table.is_series else "an ordinary table") for table in survey.tables.values()
        )
        loaded = {name.strip().casefold() for table in survey.tables.values() for name in table.names}
        if (close := self.options.close_column) and loaded and close.casefold() not in loaded:
            audit.notes.append(f"No table that it loads has a column `{close}`, so --close-column was not used.")
        audit.data = list(dict.fromkeys(f"{table.source}: {shape} of {len(table):,} rows" for table, shape in shapes))
        audit.models = list(dict.fromkeys(fit.name for fit in survey.records.models()))

    def _shortest_faithful_runs(self, make_runs: Callable[[], _AnyRuns]) -> _AnyRuns:
        """Limit the reruns to as few statements as still give every recorded call the inputs that it had."""
        program = self.program
        recorded = program.statements_at(event.site for event in self.survey.records.events.values())
        for statements in (program.bearing_on(recorded), program.without_drawing(recorded), program.statements):
            self.reruns.statements = statements
            if _same_inputs(self.survey.records, (runs := make_runs()).control.records):
                return runs
        raise Doubt("two runs on the same data give its models different rows")

    def _series_runs(self, series: Mapping[str, Table]) -> SeriesRuns:
        loaded = LoadedSeries(series, self.survey, self.options.close_column)

        def perform(change: Change | None, instructions: Mapping[str, Any]) -> Run:
            return self.reruns.perform(loaded.changed(change), instructions)

        return self._shortest_faithful_runs(lambda: SeriesRuns(loaded.history, perform))

    def _take(self, report: Report) -> None:
        Excuses(self.program, self.survey, self.failures.serious).apply_to(report)
        self.audit.findings += report.findings
        self.audit.doubts += report.doubts
        self.audit.notes += report.notes


def _is_dated(table: Table) -> bool:
    return table.times is not None and len(np.unique(table.times)) >= _LEAST_DISTINCT_DATES * len(table)


def _same_inputs(first: Records, second: Records) -> bool:
    pairs = [(event, second.events.get(event.key)) for event in first.events.values()]
    arrays = [(getattr(a, name), getattr(b, name, None)) for a, b in pairs for name in ("X", "y")]
    return all(b is not None and a.shape == b.shape and not differing(a, b).any() for a, b in arrays)
