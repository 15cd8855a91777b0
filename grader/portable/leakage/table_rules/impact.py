"""How much a leak in a table matters, from a run in which other, ordinary values stand in the test rows' place."""

import numpy as np

from ..watching.records import Event, Records
from .held_out import LocatedModel, labels_of

_SMALL_SHIFT = 0.1  # standard deviations: less than sampling alone moves a mean of 100 rows
_SMALL_GAIN = 0.02  # of accuracy or R². Another seed for the split moves a score about as far
_MOST_ROWS = 3000  # keeps the forest under a second
MOST_CLASSES = 20  # labels with more distinct values are those of a regression


def of_statistic(model: LocatedModel, neutral: Records) -> str:
    """For a statistic of the features: how far the model's inputs move. No label is involved."""
    train = model.split.train
    other = neutral.events.get(train.event.key)
    if other is None or other.X.shape != train.event.X.shape:
        return ""
    before, after = (np.nan_to_num(event.X[train.index]) for event in (train.event, other))
    shift = float((np.abs(before - after).mean(axis=0) / (before.std(axis=0) + 1e-300)).max())
    if shift >= _SMALL_SHIFT:
        return (
            f"With other rows in the place of the test rows, a training feature moves by {shift:.2f} standard "
            "deviations on average."
        )
    return (
        "This is a minor leak: no test label is involved, and with other rows in the place of the test rows no "
        f"training feature moves by more than {max(shift, 0.001):.3f} standard deviations on average."
    )


def of_target(model: LocatedModel, neutral: Records) -> str:
    """For a leak of the test labels: a small forest's test score, with and without what they gave away."""
    split, truth = model.split, labels_of(model.split.truth)
    train, judged = (neutral.events.get(rows.event.key) for rows in (split.train, split.judged))
    if truth is None or train is None or judged is None or truth.shape[1] != 1 or split.train.event.y.shape[1] != 1:
        return ""
    if (len(train.X), len(judged.X)) != (len(split.train.event.X), len(split.judged.event.X)):
        return ""
    labels = split.train.event.y[split.train.index, 0]
    classifies = len(np.unique(labels)) <= MOST_CLASSES
    if not np.isfinite(np.r_[labels, truth[:, 0]]).all() or (classifies and not np.isin(truth, labels).any()):
        return ""

    def score(fitted: Event, tested: Event) -> float:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        X, unseen = (
            np.nan_to_num(part.astype("float32"))
            for part in (fitted.X[split.train.index], tested.X[split.judged.index])
        )
        y, expected = (part.astype(str) if classifies else part for part in (labels, truth[:, 0]))
        forest = (RandomForestClassifier if classifies else RandomForestRegressor)(n_estimators=30, random_state=0)
        step = len(X) // _MOST_ROWS + 1
        return float(forest.fit(X[::step], y[::step]).score(unseen, expected))

    leaked, honest = score(split.train.event, split.judged.event), score(train, judged)
    size = "It matters" if leaked - honest >= _SMALL_GAIN else "It matters little on this data"
    return (
        f"{size}: on these features a small random forest has a test {'accuracy' if classifies else 'R²'} of "
        f"{leaked:.2f}, and {honest:.2f} when the test rows' own targets are withheld from them."
    )
