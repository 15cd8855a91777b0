"""Predictions for altered copies of a model's test rows, which explain the model and do not test it.

Permutation importance shuffles a column, partial dependence sets one to a grid, and a check of robustness adds noise.
Each makes the test rows follow one another, as a leak would, but the test itself is still fair.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from .splits import LEAST_JUDGED, Split


def without_what_ifs(splits: Sequence[Split]) -> list[Split]:
    """The splits in their order, less those that judge a model on an altered copy of another split's rows."""
    by_model_and_shape = defaultdict(list)
    for split in splits:
        if len(split.judged) >= LEAST_JUDGED and not split.judged.event.extrapolates:
            by_model_and_shape[split.train.event.key, _rows(split).shape].append(split)
    what_ifs = set()
    for alike in by_model_and_shape.values():
        originals: list[Split] = []
        for split in _likeliest_originals_first(alike):
            if any(_is_altered(split, original) for original in originals):
                what_ifs.add(split)
            else:
                originals.append(split)
    return [split for split in splits if split not in what_ifs]


def _likeliest_originals_first(splits: list[Split]) -> list[Split]:
    """The real test is scored, and has the columns that most of its copies kept. Otherwise it is the earliest."""
    columns = {split: [column.tobytes() for column in _rows(split).T if np.ptp(column)] for split in splits}
    copies = Counter(column for own in columns.values() for column in own)
    return sorted(splits, key=lambda split: (not split.is_scored, -sum(copies[column] for column in columns[split])))


def _is_altered(split: Split, original: Split) -> bool:
    rows, real = _rows(split), _rows(original)
    is_kept = ((rows == real) | (np.isnan(rows) & np.isnan(real))).all(axis=0)
    if is_kept.all():
        return False
    return _has_the_same_labels(split, original) or _tell_which_rows(is_kept, original)


def _has_the_same_labels(split: Split, other: Split) -> bool:
    """Labels that are sorted prove nothing: validation rows may have the same as the test rows."""
    if not (split.truth and other.truth and split.is_scored and other.is_scored):
        return False
    labels = split.truth.event.y
    steps = np.diff(labels[:, 0])
    return np.array_equal(labels, other.truth.event.y) and bool((steps > 0).any() and (steps < 0).any())


def _tell_which_rows(columns: np.ndarray, split: Split) -> bool:
    """Whether these columns mark the judged rows out. Hours and weekdays do not, as the training rows have them too."""
    trained = split.train.event.raw
    if trained.shape[1] != len(columns) or not columns.any():
        return False
    new_values = set(map(bytes, _rows(split)[:, columns])) - set(map(bytes, trained[:, columns]))
    return len(new_values) > len(split.judged) / 2


def _rows(split: Split) -> np.ndarray:
    return split.judged.event.raw[split.judged.index]
