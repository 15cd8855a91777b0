"""The line at which a statistic that is worked out by hand first takes in the test rows."""

import itertools

import numpy as np

from ..evidence.origin import Suspect, run_disturbing
from ..intervening.differences import differing
from ..intervening.runs import Runs
from ..watching.records import Place
from ..watching.splits import LEAST_JUDGED
from .held_out import Contrast, LocatedModel

_MOST_TRIED = 4  # lines; each costs a run


def of_statistic(runs: Runs, model: LocatedModel, contrast: Contrast) -> Place | None:
    """The first line that moves a summary, or more rows than were changed, and whose values reach the model."""
    first, second = (runs.run(change, {"trace": {}}).records.trace for change in contrast.changes)
    others = {column.key: column.values for column in second}
    suspects: list[Suspect] = []
    for column in first:
        if (other := others.get(column.key)) is not None and other.shape == column.values.shape:
            moved = np.flatnonzero(differing(column.values, other))
            if len(moved) > (0 if len(other) < LEAST_JUDGED else len(contrast.rows)):
                suspects.append((column, moved))
    before = model.split.train.event
    for place, own in itertools.islice(itertools.groupby(suspects, lambda pair: pair[0].place), _MOST_TRIED):
        after = run_disturbing(runs, own).records.events.get(before.key)
        if after is None or after.X.shape != before.X.shape:
            return None
        if differing(before.X, after.X).any():
            return place
    return None
