"""Running one notebook many times in the sandbox. Its libraries are imported once, and each run is a fork."""

import functools
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np

from grader.commands.audit.breakage import Breakage
from grader.commands.audit.program import Program
from grader.commands.audit.statements import Statement
from grader.portable.leakage.intervening.locating import guess_rows
from grader.portable.leakage.intervening.runs import CONTROL, MOST_RUNS, Run
from grader.portable.leakage.loading import running
from grader.portable.leakage.loading.going_on import Spot
from grader.portable.leakage.loading.stand_ins import TRACKING_PACKAGES
from grader.portable.leakage.loading.tables import Table
from grader.portable.leakage.watching.records import Doubt, Records, read_records
from grader.portable.leakage.watching.schemes import Schemes
from grader.portable.results import Cell
from grader.portable.wire.calls import Outcome
from grader.portable.wire.decoding import decode
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.session import Session

_CELLS_IN_A_RUN = 5  # a whole run may take as long as this many cells are allowed
_RUNS_AT_THE_LIMIT = 8  # and all the runs together as long as this many whole runs
_MOST_RECORDED_BYTES = 4 * 2**30  # of all the runs. They are kept in the grader's own process, which has no other limit
_INSTRUCTIONS = {"imitate_training": True, "fixed_splits": True, "most_bytes": 200 * 2**20}  # for the recorder
_INVALID_PARAMETER = re.compile(r"InvalidParameterError: The '(?P<parameter>\w+)' parameter of (?P<model>\w+)")
_GARBLED = "its kernel sent something that the audit cannot read"
_NOT_PRELOADED = ("yfinance", "pandas_datareader", "kagglehub", *TRACKING_PACKAGES)  # a run has its own


class RunFailed(Doubt):
    """A run crashed or passed a limit, so nothing of it is known."""


@dataclass(frozen=True)
class Failure:
    statement: Statement
    line: int | None
    error: str
    is_timeout: bool
    call: Spot | None  # where the call that is at fault ends


@dataclass(frozen=True)
class Workaround:
    """A change that gets past this failure. Without `new_code`, an argument or a failed turn is left out."""

    failure: Failure
    new_code: str = ""


@dataclass
class Survey:
    """What the first run showed."""

    records: Records
    tables: dict[str, Table]
    row_guesses: list[np.ndarray]  # lists of row labels, for finding the test rows
    training_sizes: list[int]  # of the splits that the notebook made
    failures: list[Failure]
    files: list[str]
    unwatched: dict[str, int]  # each model that cannot be watched, with its cell
    missing_drawing: list[str]
    notes: list[str]

    @functools.cached_property
    def schemes(self) -> Schemes:
        return Schemes(self.records)

    @property
    def ran_out_of_time(self) -> bool:
        return any(failure.is_timeout for failure in self.failures)


class Reruns:
    """`statements` are those that each run executes. Unless `trains_cheaply` is off, models are hardly trained.

    `workarounds` has the spots at which the notebook is changed to get past a failure. With `treats_split_as_tested`,
    the test rows of a split count as predicted.
    """

    def __init__(self, launcher: Launcher, program: Program, files: Mapping[str, bytes], timeout: float) -> None:
        self.statements, self.trains_cheaply, self.count = program.statements, True, 0
        self.workarounds: dict[Spot, Workaround] = {}
        self.too_slow: Failure | None = None  # its statement is left out
        self.treats_split_as_tested = False
        self.limit_reached = ""  # why a run was refused
        self.breakage = Breakage(program, Records(), ())
        self._duplicates: Any = {}  # as the kernel found them in the last survey. Only the kernel reads them
        self._program, self._timeout, self._recorded_bytes = program, timeout, 0
        own = {PurePosixPath(name).parts[0].removesuffix(".py") for name in files}
        left_out = tuple(f"{package}." for package in (*own, *_NOT_PRELOADED))
        modules = [name for name in program.imported_modules() if not f"{name}.".startswith(left_out)]
        prelude = Cell("code", f"from {running.__name__} import prepare\nprepare({modules})\ndel prepare")
        helpers = {name: content for name, content in files.items() if name.endswith(".py")}
        data = {name: content for name, content in files.items() if name not in helpers}
        allowance = _CELLS_IN_A_RUN * max(timeout, 10)
        self._deadline = time.monotonic() + _RUNS_AT_THE_LIMIT * allowance
        self._session = Session(launcher, [prelude], helpers, data, allowance, _RUNS_AT_THE_LIMIT * allowance)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._session.close()

    def survey(self, time_hints: Mapping[str, Any]) -> Survey:
        """Run everything on the real data."""
        self._duplicates = {}
        answer = self._ask({}, {}, time_hints)
        try:
            self._duplicates = answer["duplicates"]
            tables = {key: _checked(Table(**fields)) for key, fields in answer["tables"].items()}
            records, failures = _with_monitors_as_tests(read_records(answer["records"])), self._failures(answer)
            self.breakage = Breakage(self._program, records, [failure.statement for failure in failures])
            return Survey(
                records,
                tables,
                guess_rows(answer["indexes"], answer["splits"], [len(table) for table in tables.values()]),
                list(map(int, answer["training_sizes"])),
                failures,
                list(map(str, answer["files"])),
                {str(name)[:80]: int(cell) for name, cell in answer["unwatched"].items()},
                list(map(str, answer["missing"])),
                [str(note)[:300] for note in answer["notes"]],
            )
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise Doubt(_GARBLED) from error

    def perform(self, changes: Mapping[str, np.ndarray], instructions: Mapping[str, Any]) -> Run:
        """A run in which these tables have other values, and the recorder carries out these instructions."""
        answer = self._ask(changes, instructions)
        records = _with_monitors_as_tests(read_records(answer.get("records")))
        failed = [failure.statement for failure in self._failures(answer)]
        if changes:
            self.breakage.forget_what_follows(failed, records)
        elif instructions == CONTROL:
            self.breakage.failing.update(failed)
        else:
            self.breakage.forget_variables(failed, records)
        return Run(records)

    def _failures(self, answer: Mapping[str, Any]) -> list[Failure]:
        by_place = {(statement.cell, statement.position): statement for statement in self.statements}
        failures = []
        try:
            for cell, position, line, told, is_timeout, call in answer["failures"]:
                at_fault = self._call_at_fault(cell, str(told), call)
                failures.append(Failure(by_place[cell, position], line and int(line), str(told), is_timeout, at_fault))
        except (TypeError, ValueError, LookupError) as error:
            raise Doubt(_GARBLED) from error
        return failures

    def _call_at_fault(self, cell: int, error: str, failed: Any) -> Spot | None:
        """scikit-learn rejects a parameter when the model is fitted, and not where it was given."""
        if invalid := _INVALID_PARAMETER.match(error):
            failed = self._program.spots.last_call_given(invalid["model"], invalid["parameter"], cell) or failed
        return (int(failed[0]), int(failed[1]), int(failed[2])) if failed else None

    def _ask(
        self, changes: Mapping[str, np.ndarray], instructions: Mapping[str, Any], time_hints: Any = None
    ) -> dict[str, Any]:
        if self.count == MOST_RUNS or time.monotonic() > self._deadline:
            self.limit_reached = f"{self.count} runs did not settle it in the time that they may take"
        elif self._recorded_bytes > _MOST_RECORDED_BYTES:
            self.limit_reached = "its runs recorded more data than the audit can keep"
        if self.limit_reached:
            raise Doubt(self.limit_reached)
        self.count += 1
        slow = self.too_slow and self.too_slow.statement
        request = {
            "cells": self._program.sources,
            "statements": [
                (statement.cell, statement.position) for statement in self.statements if statement is not slow
            ],
            "workarounds": [(spot, own.new_code) for spot, own in self.workarounds.items()],
            "instructions": {
                "skip_training": self.trains_cheaply,
                "test_set_aside": self.treats_split_as_tested,
                **_INSTRUCTIONS,
                **instructions,
            },
            "seconds": self._timeout,
            "changes": changes,
            "duplicates": self._duplicates,
            "time_hints": time_hints,
        }
        with self._session.fork() as copy:
            pieces = [_piece(copy.apply(running.run, request))]
            while len(pieces[-1]) == running.PIECE_BYTES and sum(map(len, pieces)) < running.MOST_ANSWER_BYTES:
                pieces.append(_piece(copy.apply(running.next_piece)))
        self._recorded_bytes += sum(map(len, pieces))
        try:
            return dict(decode(b"".join(pieces), running.MOST_ANSWER_BYTES))
        except (TypeError, ValueError) as error:
            raise Doubt(_GARBLED) from error


def _piece(outcome: Outcome) -> bytes:
    if outcome.status != "returned" or not isinstance(outcome.value, bytes):
        raise RunFailed(f"a run failed: {outcome.error.replace('The function', 'it').rstrip('.')[:200]}")
    return outcome.value


def _checked(table: Table) -> Table:
    """The notebook's process described it, so it may be anything."""
    rows, columns = table.values.shape
    parts = [part for part in (table.labels, table.times, table.groups) if part is not None]
    if table.values.dtype != float or {len(table.names), len(table.kinds)} != {columns} or not rows:
        raise ValueError("not a table")
    if any(part.shape != (rows,) for part in parts) or not all(
        isinstance(n, str) for n in [table.source, *table.names]
    ):
        raise ValueError("not a table")
    return table


def _with_monitors_as_tests(records: Records) -> Records:
    """A network that predicts nothing is judged by its loss on `validation_data` alone."""
    predicting = {event.model for event in records.of_kind("predict") if len(event.X) > 1}
    for monitor in records.of_kind("monitor"):
        if monitor.model not in predicting:
            monitor.kind = "predict"
    return records
