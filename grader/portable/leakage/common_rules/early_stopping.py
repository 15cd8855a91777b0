"""Training that stops, or keeps its best weights, by its score on the test rows. This holds for series too."""

from dataclasses import replace

import numpy as np

from ...results import Finding
from ..kinds import SELECTION, finding
from ..watching.records import Event, Records
from ..watching.splits import LEAST_JUDGED, NEARLY_ALL, SHORTEST_TEST

_LEAST_DISTINCT = 0.5  # of the rows. With fewer, every set has the same ones, and only their order tells the sets apart
_FIX = "Stop training by a validation set cut from the training rows, and use the test rows only to report the result."


def stops_on_test_rows(records: Records, last_time: np.datetime64 | None = None) -> Finding | None:
    """Rows that decide where training ends are honest validation only if some other rows remain to test on.

    A series ends at `last_time`. Later rows have no labels, so they test nothing, and nor do rows from before those
    that decide.
    """
    predictions = [p for p in records.of_kind("predict") if _may_be_a_test(records, p) and not p.is_after(last_time)]
    for monitor in (event for event in records.events.values() if event.stops_training):
        fit = records.events.get(monitor.model)
        if fit is None or _share(monitor, fit) > NEARLY_ALL:
            continue
        later = [p for p in predictions if p.order > monitor.order and p.raw.shape[1] == monitor.raw.shape[1]]
        # A tuner's trials are never tested themselves: a new model is built like the best of them.
        alike = (p for p in later if p.name == fit.name and len(p.X) >= min(LEAST_JUDGED, len(monitor.X)))
        tested = any(not p.stops_training and _share(p, monitor) > NEARLY_ALL for p in alike)
        others = [p for p in later if _share(p, monitor, fit) <= NEARLY_ALL]
        others += [p for p in predictions if p.order > monitor.order and _has_other_labels(records, p, monitor, fit)]
        if tested and all(last_time is not None and _comes_before(p, monitor) for p in others):
            return stopping_leak(monitor)
    return None


def stopping_leak(monitor: Event) -> Finding:
    """The finding, where the rows of this monitor are the model's test."""
    message = (
        f"The {len(monitor.X)} rows that `{monitor.name}` is tested on are also the ones whose score decides when "
        "its training stops, or which weights it keeps. No other rows are left to test it on."
    )
    return replace(finding(SELECTION, message, monitor), fix=_FIX)


def stops_without_a_test(records: Records) -> Event | None:
    """Rows that decide where training ends, where they are a model's only score and no others are held out."""
    predictions = [p for p in records.of_kind("predict") if len(p.X) >= LEAST_JUDGED and p.model in records.events]

    def is_held_out(prediction: Event) -> bool:
        return _share(prediction, records.events[prediction.model]) <= NEARLY_ALL

    stopping = [p for p in predictions if p.stops_training and is_held_out(p)]
    if stopping and all(_share(p, *stopping) > NEARLY_ALL for p in filter(is_held_out, predictions)):
        return stopping[0]
    return None


def is_monitored_on_its_test(records: Records, fit: Event) -> bool:
    """Whether rows that a model was not fitted on are scored as it trains, and no others remain to test it on."""
    monitors = [event for event in records.of_kind("monitor") if event.model == fit.key]
    predictions = (event for event in records.of_kind("predict") if event.model == fit.key)
    others = [p for p in predictions if len(p.X) >= LEAST_JUDGED and _share(p, fit, *monitors) <= NEARLY_ALL]
    return not others and any(_share(monitor, fit) <= NEARLY_ALL for monitor in monitors)


def _may_be_a_test(records: Records, prediction: Event) -> bool:
    is_scored = bool(_scores_of(records, prediction))
    return len(prediction.X) >= (SHORTEST_TEST if is_scored or prediction.days is not None else LEAST_JUDGED)


def _scores_of(records: Records, prediction: Event) -> list[Event]:
    """The events that hold its true labels: its metrics, and itself if it is a model's own `score`."""
    metrics = (metric for metric in records.of_kind("metric") if metric.scored == prediction.key)
    return [event for event in (prediction, *metrics) if len(event.y)]


def _has_other_labels(records: Records, prediction: Event, monitor: Event, fit: Event) -> bool:
    """For a model with other features, whose rows cannot be compared with the monitor's."""
    known = [own.y.tobytes() for own in (monitor, fit)]
    sizes = (len(monitor.y) + len(fit.y), *(len(own.y) for own in records.models() if own.key == prediction.model))
    is_new = any(own.y.tobytes() not in known and len(own.y) not in sizes for own in _scores_of(records, prediction))
    return is_new and prediction.raw.shape[1] != monitor.raw.shape[1] and prediction.name == fit.name


def _comes_before(event: Event, other: Event) -> bool:
    return event.days is not None and other.days is not None and bool(event.days.max() < other.days.min())


def _share(event: Event, *others: Event) -> float:
    """The share of an event's rows that the others have too."""
    if len(set(map(bytes, event.raw))) < _LEAST_DISTINCT * len(event.raw):
        return float(any(event.raw.tobytes() in other.raw.tobytes() for other in others))
    known = {bytes(row) for other in others for row in other.raw}
    return sum(bytes(row) in known for row in event.raw) / len(event.raw)
