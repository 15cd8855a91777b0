"""Outliers that are dropped by limits from all rows. Changing some test rows must not let other rows back in.

A fixed filter, such as `age < 100`, can only drop the changed rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...counting import counted
from ...results import Finding
from ..common_rules.transformers import MOST_TRIED, statistic_leak
from ..intervening.locating import UNKNOWN, locate
from ..kinds import FULL_SAMPLE, finding
from ..loading.tables import Table
from ..watching.records import Records
from ..watching.splits import Rows, Split
from .held_out import Contrast, HeldOut, LocatedModel

_MARGIN_OVER_SWAPPING = 2  # swapping values frees about as many twins as changing them does, but not exactly as many
_LEAST_RETURNING = 2  # outliers. One may be a row that was found in the wrong place
_DETECTORS = ("IsolationForest", "LocalOutlierFactor", "EllipticEnvelope", "OneClassSVM")
_VERDICTS_SPARED = 0.95  # so that enough rows are left for the notebook to go on


def filter_leak(
    held_out: HeldOut, columns: Sequence[int], strong: Contrast, mild: Contrast, mild_keeps_rows: bool
) -> Finding | None:
    """The finding, if a filter is why the models had other rows after a strong change to these columns.

    A mild change carries no row past a percentile. If it too gives other rows, the table may merely be sorted.
    """
    if mild_keeps_rows:
        return _lets_outliers_in(held_out, strong)
    return _detector_drops_rows(held_out, mild) or _lets_more_rows_in(held_out, mild, columns)


def _lets_more_rows_in(held_out: HeldOut, contrast: Contrast, columns: Sequence[int]) -> Finding | None:
    """Limits from a mean, a spread or the quartiles widen with the changed rows.

    `drop_duplicates` lets the twin of a changed row in too, but does so just as well if the values only swap rows.
    """
    for model in held_out.models:
        most = max(_gain(model.split, contrast.first), _gain(model.split, contrast.second))
        if most > 0 and most > _MARGIN_OVER_SWAPPING * _gain(model.split, held_out.shuffled(columns)):
            return _leak(model, contrast)
    return None


def _lets_outliers_in(held_out: HeldOut, contrast: Contrast) -> Finding | None:
    """A limit such as the 99th percentile always drops as many rows. Changed rows that pass it free old outliers."""
    for model in held_out.models:
        for records, change in zip((contrast.first, contrast.second), contrast.changes, strict=True):
            changed_table = replace(held_out.table, values=change.values[model.table_key])
            keeps_as_many = _gain(model.split, records) >= 0
            if keeps_as_many and _trains_on_old_outliers(model, records, changed_table, held_out.table):
                return _leak(model, contrast)
    return None


def _detector_drops_rows(held_out: HeldOut, contrast: Contrast) -> Finding | None:
    """A detector of outliers is fitted with the changed rows. Turn some of its verdicts round, to see if they count."""
    records, split = held_out.runs.control.records, held_out.models[0].split
    detectors = (fit for fit in records.of_kind("fit") if fit.name in _DETECTORS and len(fit.X) > split.size)
    for detector in [fit for fit in detectors if contrast.moved(Rows.all_of(fit)).any()][-MOST_TRIED:]:
        verdicts = [own.key for own in records.of_kind("predict") if own.model == detector.key] or [detector.key]
        tampered = held_out.runs.tampered({"flip": verdicts, "spared": _VERDICTS_SPARED}).records
        fit = split.train.event
        if not np.array_equal(tampered.events.get(fit.key, fit).y, fit.y, equal_nan=True):
            return statistic_leak(detector, "Its verdicts decide which rows the model is trained on.", fit)
    return None


def _gain(split: Split, records: Records) -> int:
    """How many more rows the model has in this run. Rows that only cross the split are no gain."""
    events = split.train.event, split.judged.event
    trained, judged = (len(records.events.get(event.key, event).X) - len(event.X) for event in events)
    return judged + min(trained, 0)


def _trains_on_old_outliers(model: LocatedModel, records: Records, changed_table: Table, table: Table) -> bool:
    """Whether the run gives the model rows that it lacked, each of which is more extreme than all that it had."""
    fit = records.events.get(model.split.train.event.key)
    if model.trained is None or fit is None or not len(fit.y):
        return False
    if (trained_now := locate(Rows.all_of(fit), fit.y, changed_table, row_guesses=())) is None:
        return False
    kept = np.setdiff1d(np.r_[model.trained, model.test], UNKNOWN)
    returned = np.setdiff1d(trained_now, np.r_[kept, UNKNOWN])
    numbers = table.values[:, np.array(table.kinds) == "number"]
    lowest, highest = np.fmin.reduce(numbers[kept]), np.fmax.reduce(numbers[kept])
    is_extreme = ((numbers[returned] < lowest) | (numbers[returned] > highest)).any(axis=1)
    return len(returned) >= _LEAST_RETURNING and bool(is_extreme.all())


def _leak(model: LocatedModel, contrast: Contrast) -> Finding:
    message = (
        "Rows are dropped by limits that are taken over test rows too, as for outliers. Changing "
        f"{counted(len(contrast.rows), 'test row')} let other rows back in."
    )
    return finding(FULL_SAMPLE, message, model.split.train.event)
