"""The rows that a notebook drops as duplicates or blanks, so that those which remain can be found and changed."""

import functools
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..watching import places, recorder
from ..watching.splits import LEAST_JUDGED

_MOST_CALLS = 50  # whose duplicates are remembered; a loop over groups makes thousands
_MOST_LABELS = 10  # lists of kept rows. The latest are the nearest to the split


class DroppedRows:
    """Follows pandas from the moment that it is made.

    A changed row is no longer a duplicate, and would come back and shift the split. So each call finds the duplicates
    that are `known` from the first run. `labels` has the latest lists of row labels that pandas then let go of.
    """

    def __init__(self, known: Mapping[str, np.ndarray]) -> None:
        self.duplicates = dict(known)
        self.labels: list[np.ndarray] = []
        self._first_labels = pd.Index([], "int64")  # of the rows that were renumbered last
        self._calls: Counter[str] = Counter()
        duplicated, dropna, reset_index = pd.DataFrame.duplicated, pd.DataFrame.dropna, pd.DataFrame.reset_index

        @functools.wraps(duplicated)  # which `drop_duplicates` calls too
        def as_in_the_first_run(table: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.Series:
            return self._duplicates_of(table, duplicated(table, *args, **kwargs))

        @functools.wraps(dropna)
        def without_blanks(table: pd.DataFrame, *args: Any, **kwargs: Any) -> Any:
            rest = dropna(table, *args, **kwargs)
            self._note_labels((table if rest is None else rest).index)
            return rest

        @functools.wraps(reset_index)
        def renumbered(table: pd.DataFrame, *args: Any, **kwargs: Any) -> Any:
            self._note_renumbering(table.index)
            return reset_index(table, *args, **kwargs)

        pd.DataFrame.duplicated, pd.DataFrame.dropna = as_in_the_first_run, without_blanks
        pd.DataFrame.reset_index = renumbered

    def _duplicates_of(self, table: pd.DataFrame, found: pd.Series) -> pd.Series:
        if not recorder.is_listening():
            return found
        call = f"{places.call_site()[0]} on {len(table)} rows"
        self._calls[call] += 1
        key = f"{call} #{self._calls[call]}"
        if key in self.duplicates:
            return pd.Series(np.isin(np.arange(len(table)), self.duplicates[key]), table.index)
        if len(self.duplicates) < _MOST_CALLS:
            self.duplicates[key] = np.flatnonzero(found)
        self._note_labels(table.index[~found.to_numpy()])
        return found

    def _note_renumbering(self, index: pd.Index) -> None:
        """A table may be filtered and renumbered several times. Its first labels then come through the last ones."""
        self._note_labels(index)
        if _may_have_lost_rows(index):
            was_renumbered = index.min() >= 0 and index.max() < len(self._first_labels)
            self._first_labels = self._first_labels[index] if was_renumbered else index
            self._note_labels(self._first_labels)

    def _note_labels(self, index: pd.Index) -> None:
        if _may_have_lost_rows(index) and not any(np.array_equal(index, known) for known in self.labels):
            self.labels = [*self.labels, index.to_numpy()][-_MOST_LABELS:]


def _may_have_lost_rows(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and len(index) > LEAST_JUDGED and not index.equals(pd.RangeIndex(len(index)))
