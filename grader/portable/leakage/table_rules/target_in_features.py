"""The target among the features: changing a test row's target alone must not move that row's features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...counting import counted
from ...results import Finding
from ..intervening.differences import differing, differing_beyond_scale
from ..intervening.locating import UNKNOWN, following
from ..kinds import TARGET_IN_FEATURES, finding, named_feature
from ..loading.tables import Table
from .held_out import Contrast, HeldOut, LocatedModel, labels_of

_LEAST_MOVED = 3  # changed test rows. One or two may move by a rounding or a tie
_LEAST_DEALT = 6  # test rows whose feature moved. Fewer could land in step with the labels by chance
_EXACT = 1e-9  # of the labels' variance, left unexplained


def target_columns(table: Table, models: Sequence[LocatedModel]) -> list[int]:
    """The loaded columns that the labels follow, with the fewest distinct values first. One of them is the target."""
    found = set()
    for model in (model for model in models if not model.split.train.event.reconstructs):
        for labels, positions in (
            (labels_of(model.split.train), model.trained),
            (labels_of(model.split.truth), model.judged),
        ):
            if labels is not None and positions is not None:
                known = positions != UNKNOWN
                loaded = table.values[positions[known]]
                found |= {
                    at for at, kind in enumerate(table.kinds) if following(labels[known], loaded[:, at], kind).any()
                }
                break
    return sorted(found, key=lambda at: (len(np.unique(table.values[:, at])), -at))


def values_with_other_labels(held_out: HeldOut, target: int) -> list[float]:
    """The test rows' commonest value of the target, and the commonest with another label. Empty if that is unknown.

    A label may stand for several values, as "good" does for a wine's marks from 7 up.
    """
    for model in held_out.models:
        if (labels := labels_of(model.split.truth)) is not None:
            known = model.judged != UNKNOWN
            values = held_out.table.values[model.judged[known], target]
            pairs = pd.DataFrame({"value": values, "label": list(map(bytes, labels[known]))})
            commonest = pairs.value_counts().index.to_frame().drop_duplicates("label")["value"]
            return list(commonest)[:2] if commonest.iloc[:2].nunique() == 2 else []
    return []


def have_other_targets(table: Table, first: LocatedModel, second: LocatedModel) -> bool:
    """Whether two models are seen to predict different columns. Each may then have the other's as a feature."""
    targets = [set(target_columns(table, [model])) for model in (first, second)]
    return all(targets) and targets[0].isdisjoint(targets[1])


def features_follow_target(held_out: HeldOut, contrast: Contrast, target: int) -> tuple[LocatedModel, Finding] | None:
    first, second = (change.values[held_out.models[0].table_key][contrast.rows, target] for change in contrast.changes)
    least_moved = np.clip(differing(first, second).sum(), 1, _LEAST_MOVED)  # a short test may have no more to change
    for model in held_out.models:
        truth = model.split.truth
        follows_target = truth and not model.split.train.event.reconstructs and contrast.moved(truth, "y").any()
        if target not in target_columns(held_out.table, [model]) and not follows_target:
            continue  # it predicts something else
        judged = model.split.judged
        if not (pair := contrast.pair(judged)) or pair[0].raw.shape != pair[1].raw.shape:
            continue
        if pair[0].columns != pair[1].columns:
            continue
        # Scaling on all rows moves every row, but only the changed ones leave the common shift and stretch.
        cells = differing_beyond_scale(pair[0].raw[judged.index], pair[1].raw[judged.index])
        is_changed = np.isin(model.judged, contrast.rows)
        is_untouched = ~is_changed & (model.judged != UNKNOWN)
        own = (cells[is_changed].sum(axis=0) >= least_moved) & ~cells[is_untouched].any(axis=0)
        if own.any():
            names = [name for name, moved in zip(judged.event.columns, own, strict=False) if moved]
            which = f"`{'`, `'.join(names[:3])}`" if names and len(judged.event.columns) == len(own) else "the features"
            count = int(cells[:, own].any(axis=1).sum())
            message = (
                f"The model is given what it must predict. Changing the target `{held_out.table.names[target][:60]}` "
                f"alone changed {which} in {counted(count, 'test row')} whose target it was."
            )
            return model, finding(TARGET_IN_FEATURES, message, model.split.train.event)
    return None


def target_made_from_features(held_out: HeldOut, contrast: Contrast) -> Finding | None:
    """A target that the notebook works out, such as a total, from columns that it leaves among the features."""
    for model in held_out.models:
        truth = model.split.truth
        if truth and is_sum_of_features(model) and contrast.moved(truth, "y").any():
            message = (
                "The target is worked out from columns that are among the features. Changing them in the test rows "
                "changed those rows' labels, which are exactly a weighted sum of their features."
            )
            leak = finding(TARGET_IN_FEATURES, message, model.split.train.event)
            leak.impact = "The score says nothing about prediction, as a straight line gives every label exactly."
            return leak
    return None


def feature_made_from_labels(held_out: HeldOut, features: Sequence[int]) -> Finding | None:
    """A target that the notebook works out has no column to change. So the test rows' values are dealt out anew.

    A feature that is made from the target moves, and still rises and falls with the labels. An honest one that
    happened to do so no longer does.
    """
    for model in held_out.models:
        train, judged, truth = model.split.train, model.split.judged, model.split.truth
        suspects = following(train.event.raw[train.index], train.event.y[train.index, 0], "number")
        if truth is None or not suspects.any() or train.event.reconstructs:
            continue
        dealt = Contrast(held_out.runs.control.records, held_out.shuffled(features), model.test, [])
        rows, labels = dealt.pair(judged), dealt.pair(truth)
        if not rows or not labels or len(judged) != len(truth) or rows[1].raw.shape[1] != len(suspects):
            continue
        new_rows, new_labels = rows[1].raw[judged.index], labels[1].y[truth.index, 0]
        moved = dealt.moved(judged, "raw").sum(axis=0) >= _LEAST_DEALT
        if (made := suspects & moved & following(new_rows, new_labels, "number")).any():
            message = (
                "The model is given what it must predict. When the test rows exchanged their values, "
                f"{named_feature(judged.event, made)} changed with the target, and kept exactly in step with it."
            )
            return finding(TARGET_IN_FEATURES, message, train.event)
    return None


def is_sum_of_features(model: LocatedModel) -> bool:
    train = model.split.train
    if train.event.reconstructs:
        return False
    X, y = train.event.raw[train.index], train.event.y[train.index, 0]
    if len(X) < 3 * X.shape[1] or not np.isfinite(X).all() or not np.isfinite(y).all() or not y.var():
        return False
    X = np.column_stack([(X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300), np.ones(len(X))])
    return bool((y - X @ np.linalg.lstsq(X, y, rcond=None)[0]).var() < _EXACT * y.var())
