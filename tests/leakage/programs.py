"""Investigating a script in this process, which is far quicker than an audit in kernels."""

import contextlib
import io
import linecache
import warnings

import numpy as np
import pandas as pd

from grader.leakage import recorder
from grader.portable.leakage.intervening.runs import Run
from grader.portable.leakage.intervening.series import History, TimedTable
from grader.portable.leakage.intervening.series_runs import SeriesRuns
from grader.portable.leakage.series_rules.investigation import SeriesInvestigation
from grader.portable.leakage.watching.records import read_records
from grader.portable.wire.invoke import seed_generators


def investigate(source, table, time="date", groups=None, loop_variables=(), **standing_instructions):
    """The report on a script that finds `table` in the variable `df`, the runs, and the control's variables."""
    columns = [name for name in table.select_dtypes("number") if name != time]
    history = History([TimedTable(table[time] if time else None, table[columns], groups)])
    linecache.cache["<cell 1>"] = (len(source), None, source.splitlines(keepends=True), "<cell 1>")
    code, namespaces = compile(source, "<cell 1>", "exec"), []

    def perform(change, instructions):
        changed = table.assign(**dict(zip(columns, history.changed(change)[0].T, strict=True)))
        namespaces.append(namespace := {"__name__": "notebook", "np": np, "pd": pd, "df": changed})
        seed_generators()
        recorder.start({**standing_instructions, **instructions})
        try:
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                exec(code, namespace)
        except Exception:
            if len(namespaces) == 1:
                raise
        finally:
            records = recorder.stop(namespace)
        return Run(read_records(records))

    runs = SeriesRuns(history, perform)
    return SeriesInvestigation(runs, loop_variables).conduct(), runs, namespaces[0]
