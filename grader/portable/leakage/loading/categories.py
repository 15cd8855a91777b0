"""The columns of numbers whose values a notebook numbers, or gives a column each.

A model's record does not show those if it is wide, or if its rows have since been resampled or rescaled.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..watching.snapshots import never_disturbing
from .tables import Table

_MOST_COLUMNS = 200  # that are remembered
_LEAST_VALUES = 3  # two may be a flag that is made from any column
_NEARLY_ALL = 0.9  # of a column's values. Filters cost the rest
_SURELY_ITS_OWN = 100  # values, which no other column shares by chance. The notebook may keep only some of its rows


class Categories:
    """Follows `get_dummies`, `cat.codes` and the encoders from the moment that it is made."""

    def __init__(self) -> None:
        from sklearn.preprocessing import LabelEncoder, OneHotEncoder, OrdinalEncoder

        self._levels: dict[bytes, np.ndarray] = {}  # each once, since every classifier encodes its labels
        get_dummies, codes = pd.get_dummies, pd.Series.cat.codes.fget

        @functools.wraps(get_dummies)
        def with_dummies(data: Any, *args: Any, **kwargs: Any) -> Any:
            dummies = get_dummies(data, *args, **kwargs)
            with never_disturbing():
                for name, column in pd.DataFrame(data).items():
                    if name not in dummies:
                        self._note(column.unique())
            return dummies

        def with_codes(column: Any) -> Any:
            with never_disturbing():
                self._note(column.categories)
            return codes(column)

        pd.get_dummies, pd.Series.cat.codes = with_dummies, property(with_codes)
        for encoder in (OneHotEncoder, OrdinalEncoder, LabelEncoder):
            encoder.fit = self._noting(encoder.fit)
        LabelEncoder.fit_transform = self._noting(LabelEncoder.fit_transform)  # which does not call its `fit`

    def _noting(self, fit: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(fit)
        def fitted(encoder: Any, *args: Any, **kwargs: Any) -> Any:
            result = fit(encoder, *args, **kwargs)
            with never_disturbing():
                for values in getattr(encoder, "categories_", None) or [encoder.classes_]:
                    self._note(values)
            return result

        return fitted

    def _note(self, values: Any) -> None:
        levels = pd.to_numeric(pd.Series(list(values), dtype=object), errors="coerce").dropna().to_numpy(float)
        if len(levels) >= _LEAST_VALUES and len(self._levels) < _MOST_COLUMNS:
            self._levels[levels.tobytes()] = np.unique(levels)

    def in_table(self, table: Table) -> list[int]:
        """The columns that have just the values of an encoded one."""

        def is_encoded(column: np.ndarray) -> bool:
            own = np.unique(column[np.isfinite(column)])
            enough = min(_NEARLY_ALL * len(own), _SURELY_ITS_OWN)
            return any(len(levels) > enough and np.isin(levels, own).all() for levels in self._levels.values())

        return [at for at, kind in enumerate(table.kinds) if kind == "number" and is_encoded(table.values[:, at])]
