"""Tables with a column for each day or year, as those of the World Bank have. Each of their rows is a series."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grader.portable.leakage.loading.tables import Table

_LEAST_TIMES = 12  # fewer columns are features that happen to be named by years
_DATE = re.compile(r"(1[89]|20)\d\d|\d{1,4}[-/]\d\d?[-/]\d{1,4}( 00:00:00)?|\d{4}-\d\d")


@dataclass(frozen=True)
class Wide:
    """The `columns` of `table` are named by these `times`."""

    table: Table
    columns: list[int]
    times: np.ndarray

    def melted(self) -> Table:
        """The same values in one column, with a row for each series and time."""
        values, count = self.table.values[:, self.columns], len(self.table)
        times, groups = np.tile(self.times, count), np.repeat(np.arange(count), len(self.times))
        return Table(self.table.source, ["value"], ["number"], values.reshape(-1, 1), None, True, times, groups)

    def restored(self, melted: np.ndarray) -> np.ndarray:
        """The table's values, given those of its melted form."""
        values = self.table.values.copy()
        values[:, self.columns] = melted.reshape(len(values), -1)
        return values


def as_wide(table: Table) -> Wide | None:
    columns = [at for at, name in enumerate(table.names) if table.kinds[at] == "number" and _DATE.fullmatch(name)]
    if len(columns) < _LEAST_TIMES:
        return None
    for day_first in (False, True):
        with warnings.catch_warnings(action="ignore"):
            names = [table.names[at] for at in columns]
            times = pd.to_datetime(names, format="mixed", dayfirst=day_first, errors="coerce")
        if times.is_unique and (times.is_monotonic_increasing or times.is_monotonic_decreasing):
            return Wide(table, columns, times.to_numpy().astype("datetime64[s]"))
    return None
