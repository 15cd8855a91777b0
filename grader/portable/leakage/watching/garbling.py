"""Fitting a transformer or a sampler on nonsense, to see whether a model depends on what it learns."""

import random
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from . import snapshots

_STRETCH = 1.5  # any factor but 1 changes a mean and a spread


def garbled_fit(estimator: Any, method: str, X: Any, y: Any, result: Any) -> Any:
    """What the call returns in the place of `result`, once the estimator is fitted on nonsense."""
    if method == "fit_resample":
        return _with_other_new_rows(X, *result)
    states = np.random.get_state(), random.getstate()
    try:
        estimator.fit(_garbled(X), y)
        return estimator.transform(X) if method == "fit_transform" else result
    except Exception:  # the program would go on without this step, and that would pass for an effect of the nonsense
        estimator.fit(X, y)
        return result
    finally:
        np.random.set_state(states[0])  # or a later unseeded split would change, as if it used this fit
        random.setstate(states[1])


def _garbled(X: Any) -> Any:
    """Other values, so that any statistic or choice of columns changes. The blanks and the categories stay."""
    if hasattr(X, "tocsc"):  # a sparse matrix
        return _STRETCH * X.tocsc()[:, np.roll(np.arange(X.shape[1]), 1)]
    is_a_table = isinstance(X, pd.DataFrame)
    table = X.copy() if is_a_table else pd.DataFrame(np.asarray(X).reshape(len(X), -1)).infer_objects()
    numeric = [at for at, kind in enumerate(table.dtypes) if pd.api.types.is_numeric_dtype(kind)]
    own = table.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    neighbours = np.roll(own, 1, axis=1)
    numbers = _STRETCH * np.where(np.isnan(own) | np.isnan(neighbours), own, neighbours)
    if not is_a_table and len(numeric) == table.shape[1]:
        return numbers
    for at in range(table.shape[1]):
        table.isetitem(at, numbers[:, numeric.index(at)] if at in numeric else _rarest_made_common(table.iloc[:, at]))
    return table if is_a_table else table.to_numpy().reshape(np.shape(X))


def _rarest_made_common(column: pd.Series) -> pd.Series:
    """Each category still comes first where it did, so categories that are numbered as they come keep their numbers."""
    if column.isna().all():
        return column
    counts = column.value_counts()
    rarest = counts[counts > 0].idxmin()
    return column.mask(column.duplicated() & column.notna() & column.isin([rarest]).cummax(), rarest)


def _with_other_new_rows(X: Any, resampled: Any, labels: Any) -> tuple[Any, Any]:
    """A sampler's answer, in which the rows that it made up or repeated have other values."""
    unused, is_new = Counter(map(bytes, snapshots.matrix(X))), []  # a twin that it was given is not of its making
    for row in map(bytes, snapshots.matrix(resampled)):
        is_new.append(unused[row] < 1)
        unused[row] -= 1
    if hasattr(resampled, "tocsc"):  # adding to a sparse matrix would give an `np.matrix`, which models refuse
        return resampled.multiply(np.where(is_new, _STRETCH, 1)[:, None]).asformat(resampled.format), labels
    if not isinstance(resampled, pd.DataFrame):
        return resampled + np.array(is_new)[:, None] * np.ones(resampled.shape), labels
    moved, numbers = resampled.copy(), resampled.select_dtypes(["number", "bool"])
    moved[numbers.columns] = numbers.add(np.array(is_new, float), axis=0)
    return moved, labels
