"""The numbers that a program treats as categories, by numbering them or giving each a column.

A model's record does not show those if it is wide, or if its rows have since been resampled or rescaled. This runs in
the student's process.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from .snapshots import never_disturbing
from .wrapping import Function

_MOST_COLUMNS = 200  # that are remembered
_LEAST_VALUES = 3  # two may be a flag that is made from any column
MOST_VALUES = 100  # that are kept of one column. No other column shares so many by chance


class Categories:
    """`levels` has the distinct numbers of each column that was encoded while `following` was in force."""

    def __init__(self) -> None:
        self.levels: dict[bytes, np.ndarray] = {}  # each once, since every classifier encodes its labels

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """Follow `get_dummies`, `cat.codes` and scikit-learn's encoders."""
        from sklearn.preprocessing import LabelEncoder, OneHotEncoder, OrdinalEncoder

        changes = [
            (pd, "get_dummies", self._noting_dummies(pd.get_dummies)),
            (pd.Series.cat, "codes", property(self._noting_codes(pd.Series.cat.codes.fget))),
            *((own, "fit", self._noting_fit(own.fit)) for own in (OneHotEncoder, OrdinalEncoder, LabelEncoder)),
            (LabelEncoder, "fit_transform", self._noting_fit(LabelEncoder.fit_transform)),  # it does not call `fit`
        ]
        with contextlib.ExitStack() as stack:
            for holder, name, new in changes:
                stack.enter_context(mock.patch.object(holder, name, new))
            yield

    def _noting_dummies(self, get_dummies: Function) -> Function:
        @functools.wraps(get_dummies)
        def with_dummies(data: Any, *args: Any, **kwargs: Any) -> Any:
            dummies = get_dummies(data, *args, **kwargs)
            with never_disturbing():
                for name, column in pd.DataFrame(data).items():
                    if name not in dummies:
                        self._note(column.unique())
            return dummies

        return with_dummies

    def _noting_codes(self, codes: Function) -> Function:
        def with_codes(column: Any) -> Any:
            with never_disturbing():
                self._note(column.categories)
            return codes(column)

        return with_codes

    def _noting_fit(self, fit: Function) -> Function:
        @functools.wraps(fit)
        def fitted(encoder: Any, *args: Any, **kwargs: Any) -> Any:
            result = fit(encoder, *args, **kwargs)
            with never_disturbing():
                for values in getattr(encoder, "categories_", None) or [encoder.classes_]:
                    self._note(values)
            return result

        return fitted

    def _note(self, values: Any) -> None:
        numbers = pd.to_numeric(pd.Series(list(values), dtype=object), errors="coerce").dropna().to_numpy(float)
        levels = np.unique(numbers)[:MOST_VALUES]
        if len(levels) >= _LEAST_VALUES and len(self.levels) < _MOST_COLUMNS:
            self.levels[levels.tobytes()] = levels
