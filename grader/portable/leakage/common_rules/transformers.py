"""Whether a scaler, imputer or selector that was given test rows matters: fit it on nonsense, and watch the model."""

import numpy as np

from ...results import Finding
from ..evidence.origin import arising_at
from ..intervening.differences import differing
from ..intervening.runs import Runs
from ..kinds import FULL_SAMPLE, Timeline, finding
from ..watching.records import Event

MOST_TRIED = 3  # transformers, at one run each. The last ones before a model are the likeliest to feed it


def only_numbers_categories(fit: Event) -> bool:
    """Such an encoder learns only which values there are, which is honest before the split."""
    return fit.name.endswith(("Encoder", "Binarizer")) and not ("Target" in fit.name and len(fit.y))


def feeds(runs: Runs, transformer: Event, call: Event, labels_may_move: bool = False) -> bool:
    """Whether fitting the transformer on nonsense changes the features that a model is given in this call.

    In a series, features and labels are often cut from one scaled column. In a table, other labels mean other rows.
    """
    after = runs.tampered({"garble": [transformer.key]}).records.events.get(call.key)
    if after is None or not (labels_may_move or np.array_equal(after.y, call.y, equal_nan=True)):
        return False
    return after.X.shape != call.X.shape or bool(differing(call.X, after.X).any())


def leak_by_feeding(transformer: Event, timeline: Timeline | None = None) -> Finding:
    """The finding for a transformer that was given test rows, and `feeds` a model."""
    return statistic_leak(transformer, "Giving it other data changed the training rows.", transformer, timeline)


def statistic_leak(culprit: Event | None, evidence: str, fit: Event, timeline: Timeline | None = None) -> Finding:
    """The finding points at `culprit`, the transformer at fault. A statistic by hand has none, and points at `fit`."""
    if culprit is None:
        return finding(FULL_SAMPLE, f"A statistic is taken over test rows. {evidence}", fit, timeline)
    leak = finding(FULL_SAMPLE, f"`{culprit.name}` is fitted with test rows. {evidence}", culprit, timeline)
    return arising_at(leak, culprit.place)
