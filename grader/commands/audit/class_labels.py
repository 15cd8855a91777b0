"""Finding the columns of classes, such as the day's kind of weather, that a series' labels come from.

Only these are changed. Any other flag may be known in advance, as tomorrow's holiday is, and so is no leak.
"""

import numpy as np
import pandas as pd

from grader.commands.audit.reruns import Survey
from grader.portable.leakage.intervening.label_patterns import LEAST_TURNS
from grader.portable.leakage.intervening.locating import UNKNOWN, following, locate
from grader.portable.leakage.loading.tables import Table
from grader.portable.leakage.watching.records import Event
from grader.portable.leakage.watching.splits import Rows

MOST_CLASSES = 12  # a column of whole numbers with no more values is a flag or a class, and no measurement
_MOST_FITS = 3  # later models nearly always have the same labels as these
_STRETCH = 80  # consecutive labels that are sought at once. Rows may have been dropped here and there


def class_columns(table: Table, measured: list[int], survey: Survey) -> list[int]:
    """The positions of those that some model's labels follow, in their own row or in a later one."""
    flags = [at for at, column in enumerate(table.values.T) if _has_classes(column)]
    fits = [fit for fit in survey.records.of_kind("fit") if fit.predicts and _has_classes(fit.y.ravel())]
    found: set[int] = set()
    for fit in fits[:_MOST_FITS] if flags else ():
        found.update(_in_their_own_rows(fit, table, flags, survey) or _in_later_rows(fit, table, flags))
    return sorted(found - set(measured))


def _has_classes(values: np.ndarray) -> bool:
    return 1 < pd.Series(values).nunique() <= MOST_CLASSES


def _in_their_own_rows(fit: Event, table: Table, flags: list[int], survey: Survey) -> list[int]:
    if (positions := locate(Rows.all_of(fit), fit.y, table, survey.row_guesses)) is None:
        return []
    labels, loaded = fit.y[positions != UNKNOWN], table.values[positions[positions != UNKNOWN]]
    return [at for at in flags if following(labels, loaded[:, at], table.kinds[at]).any()]


def _in_later_rows(fit: Event, table: Table, flags: list[int]) -> list[int]:
    """Labels that are shifted turn from one class to another in the same rhythm as their column."""
    turns = np.abs(np.diff(fit.y, axis=0)).sum(axis=1) > 0
    stretches = (turns[start : start + _STRETCH] for start in range(0, len(turns) - _STRETCH + 1, _STRETCH))
    rhythms = [own.tobytes() for own in stretches if LEAST_TURNS <= own.sum() <= _STRETCH - LEAST_TURNS]
    oldest_first = table.values if table.times is None else table.values[np.lexsort((table.times, _tickers(table)))]
    columns = {at: (np.diff(oldest_first[:, at]) != 0).tobytes() for at in flags}
    return [at for at, column in columns.items() if any(rhythm in column for rhythm in rhythms)]


def _tickers(table: Table) -> np.ndarray:
    return np.zeros(len(table)) if table.groups is None else table.groups
