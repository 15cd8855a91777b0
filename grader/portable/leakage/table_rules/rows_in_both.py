"""The same row, or one that is made from it, is both trained and tested on."""

from collections.abc import Sequence

import numpy as np

from ...counting import counted
from ...results import Finding
from ..evidence.origin import arising_at
from ..intervening.differences import differing_beyond_scale
from ..intervening.runs import Runs
from ..kinds import ROWS_IN_BOTH, finding
from ..watching.records import Records
from ..watching.schemes import Scheme
from ..watching.splits import Rows, rows_among
from .held_out import Contrast, HeldOut

_MOST_SAMPLERS = 3  # at one run each
_LEAST_SHARED = 3  # rows. One or two may be twins that were found in the wrong place
_MORE_THAN_TWINS = 0.5  # of the test rows. Fewer may only have a twin elsewhere in the file


def resampled_before_split(runs: Runs, schemes: Sequence[Scheme]) -> Finding | None:
    """Give a sampler's new rows other values. If they are trained on, it must not have seen or made a test row."""
    samplers = {fit.site: fit for fit in runs.control.records.of_kind("fit") if fit.resamples and not fit.in_tuner}
    for sampler in list(samplers.values())[:_MOST_SAMPLERS]:
        garbled = runs.tampered({"garble": [sampler.key]}).records
        for split in (scheme.first for scheme in schemes):
            if not (trained := _own_moves(split.train, garbled)):
                continue
            judged = _own_moves(split.judged, garbled)
            if judged >= _LEAST_SHARED or rows_among(split.judged.event, sampler)[split.judged.index].all():
                message = (
                    f"`{sampler.name}` runs before the split, so rows that it made, and their originals, lie on both "
                    f"sides. Giving its new rows other values changed {counted(trained, 'training row')}."
                )
                leak = finding(ROWS_IN_BOTH, message, split.train.event)
                leak.impact = _share(judged, len(split.judged), "were made by the sampler") if judged else ""
                return arising_at(leak, sampler.place)
    return None


def trained_on_test_rows(held_out: HeldOut, contrast: Contrast) -> Finding | None:
    for model in held_out.models:
        if model.trained is None or len(model.shared) < _LEAST_SHARED:
            continue
        copies = np.isin(model.trained, np.intersect1d(model.shared, contrast.rows))
        if copies.any() and contrast.moved(model.split.train, "raw")[copies].any(axis=1).mean() > 0.5:
            message = (
                "The model is trained on rows that it is tested on. Changing the test rows changed "
                f"{counted(int(copies.sum()), 'training row')} made from the same rows of the table."
            )
            leak = finding(ROWS_IN_BOTH, message, model.split.train.event)
            leak.fix = "Split first, and then fit, resample or augment on the training rows alone."
            leak.impact = _share(int(np.isin(model.judged, model.shared).sum()), len(model.judged), "are trained on")
            return leak
    return None


def kept_from_earlier_splits(records: Records, schemes: Sequence[Scheme]) -> Finding | None:
    """A network that is not built anew for each split has been trained on that split's test rows already."""
    for split in (split for scheme in schemes for split in scheme.splits):
        fit, judged = split.train.event, split.judged
        if not fit.continues or not judged.event.has_distinct_rows:
            continue
        known = np.zeros(len(judged.event.X), bool)
        for earlier in records.continued_by(fit):
            known |= rows_among(judged.event, earlier)
        count = int((known & ~rows_among(judged.event, fit))[judged.index].sum())
        if count > _MORE_THAN_TWINS * len(judged):
            message = (
                f"`{fit.name}` starts this fit with the weights of its last one, and an earlier fit was given "
                f"{counted(count, 'row')} that it is now tested on."
            )
            leak = finding(ROWS_IN_BOTH, message, fit)
            leak.fix = "Build the network anew for each split or fold."
            leak.impact = _share(count, len(judged), "were trained on")
            return leak
    return None


def _own_moves(rows: Rows, garbled: Records) -> int:
    """How many rows moved by themselves. If all did, a scaler that was fitted on the sampler's rows moved them."""
    other = garbled.events.get(rows.event.key)
    if other is None or other.raw.shape != rows.event.raw.shape:
        return 0
    moved = differing_beyond_scale(rows.event.raw[rows.index], other.raw[rows.index]).any(axis=1)
    return 0 if moved.all() else int(moved.sum())


def _share(count: int, total: int, what: str) -> str:
    return f"{count} of the {total} test rows ({count / total:.0%}) {what}, so the score is not that of unseen rows."
