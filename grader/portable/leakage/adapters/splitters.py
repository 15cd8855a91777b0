"""scikit-learn's splitters, which know which rows are the test rows."""

import functools
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..watching import recorder
from ..watching.snapshots import never_disturbing
from ..watching.wrapping import wrap

_Split = tuple[np.ndarray, np.ndarray]
_SPLITTERS = (
    *("ShuffleSplit", "StratifiedShuffleSplit", "KFold", "StratifiedKFold", "TimeSeriesSplit", "PredefinedSplit"),
    *("GroupKFold", "StratifiedGroupKFold", "GroupShuffleSplit", "LeaveOneGroupOut"),
)
_MOST_KEPT = 24  # splits. Each adds guesses at a model's rows, and every guess is tried
# The first split of each call, as the rows' index if they have one, their number, and both sets of positions.
made: list[tuple[np.ndarray | None, int, np.ndarray, np.ndarray]] = []
_part_sizes: set[int] = set()  # of both parts of every `train_test_split`


def watch(selection: ModuleType) -> None:
    for name in _SPLITTERS:
        splitter = getattr(selection, name)
        splitter.split = _watched(splitter.split, stratifies=name.startswith("Stratified"))
    wrap(selection, "train_test_split", _setting_aside)


def sizes_to_train_on() -> list[int]:
    """The numbers of rows that the splits have left for training. Either part of a `train_test_split` may be used."""
    return sorted({*_part_sizes, *(len(train) for _, _, train, _ in made)})


def _setting_aside(split: Callable[..., Any]) -> Callable[..., Any]:
    """Hands on the rows that a split sets aside. Those cut from another split's training rows are validation."""

    @functools.wraps(split)
    def watched(*arrays: Any, **options: Any) -> Any:
        parts = split(*arrays, **options)
        if recorder.instructions().get("fixed_splits"):
            with never_disturbing():
                # One table alone would still have the target among its columns.
                if len(arrays) == 2 and _length(arrays[0]) not in _part_sizes:
                    recorder.set_aside(parts[0], parts[1], parts[3])
                _part_sizes.update(map(_length, parts[:2]))
        return parts

    return watched


def _length(rows: Any) -> int:
    return int(rows.shape[0] if hasattr(rows, "shape") else len(rows))  # a sparse matrix has no `len`


def _watched(split: Callable[..., Any], stratifies: bool) -> Callable[..., Any]:
    """Under the order `fixed_splits` classes are ignored, so that changing a label moves no row to the other side."""

    @functools.wraps(split)
    def watched(splitter: Any, X: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not recorder.instructions().get("fixed_splits"):
            return split(splitter, X, y, *args, **kwargs)
        if not stratifies or y is None:
            return _noting(split(splitter, X, y, *args, **kwargs), X, y)
        splits = list(split(splitter, X, np.zeros(len(y), int), *args, **kwargs))
        if not getattr(splitter, "shuffle", True) and _loses_a_class(splits, y):
            splits = list(_dealt_in_turn(len(y), len(splits)))
        return _noting(splits, X, y)

    return watched


def _loses_a_class(splits: list[_Split], y: Any) -> bool:
    """Whether some fold holds all of a class, as it may in a table that is sorted by its labels."""
    classes = pd.factorize(np.ravel(y))[0]
    return any(len(np.unique(classes[train])) <= classes.max() for train, _ in splits)


def _dealt_in_turn(rows: int, folds: int) -> Iterator[_Split]:
    turns = np.arange(rows) % folds
    return ((np.flatnonzero(turns != fold), np.flatnonzero(turns == fold)) for fold in range(folds))


def _noting(splits: Iterable[_Split], *parts: Any) -> Iterator[_Split]:
    indexes = (part.index for part in parts if isinstance(part, pd.DataFrame | pd.Series))
    index = next((index.to_numpy() for index in indexes if index.dtype.kind in "iu"), None)
    for number, (train, test) in enumerate(splits):
        if not number:
            note_split(index, train, test)
        yield train, test


def note_split(index: np.ndarray | None, train: np.ndarray, test: np.ndarray) -> None:
    if len(made) < _MOST_KEPT and not any(np.array_equal(test, other[3]) for other in made):
        made.append((index, len(train) + len(test), train, test))
