"""The layout of a leak's timeline."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

ROLES = {
    "train": "Training",
    "gap": "Purge gap",
    "validation": "Validation",
    "test": "Test",
    "changed": "Changed by the check",
    "offending": "Offending rows",
}
MAX_SPANS = 200
_TO_THE_MINUTE = len("2031-03-03 21:14")
_LEAST_SHARE = 0.04  # of the axis, for each stretch between two dates: one day among years must still be seen


@dataclass
class Lane:
    """One role's bars, each a left edge and a width in percent. `scattered` rows have only some days of a bar."""

    role: str
    label: str
    dates: str
    bars: list[tuple[float, float]]
    scattered: bool = False


@dataclass(frozen=True, order=True)
class _Span:
    start: datetime
    after: datetime  # the moment at which its last day, or last minute, is over
    role: str
    first: str
    last: str
    scattered: str  # the number of its days that have rows, if that is not nearly all


def lanes(spans: list[dict[str, str]]) -> list[Lane]:
    """One lane a role. Order and overlap are exact; short stretches are widened."""
    read = [span for span in map(_read, spans[:MAX_SPANS]) if span]
    edges = sorted({edge for span in read for edge in (span.start, span.after)})
    if not edges:
        return []
    position = {edges[0]: 0.0}
    for left, right in pairwise(edges):
        position[right] = position[left] + max((right - left) / (edges[-1] - edges[0]), _LEAST_SHARE)
    percent = {edge: 100 * at / position[edges[-1]] for edge, at in position.items()}

    drawn = []
    for role, label in ROLES.items():
        if own := sorted(span for span in read if span.role == role):
            bars = [(percent[span.start], percent[span.after] - percent[span.start]) for span in own]
            first, last, count = own[0].first, max(span.last for span in own), own[0].scattered
            dates = first if first == last else f"{first} to {last}"
            drawn.append(Lane(role, label, f"{count} dates from {dates}" if count else dates, bars, bool(count)))
    return drawn


def _read(span: dict[str, str]) -> _Span | None:
    try:
        first, last = span["start"][:_TO_THE_MINUTE], span["end"][:_TO_THE_MINUTE]
        start, end = (datetime.fromisoformat(text).replace(tzinfo=None) for text in (first, last))
        after = end + (timedelta(minutes=1) if ":" in last else timedelta(days=1))
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    is_drawable = span.get("role") in ROLES and start <= end
    return _Span(start, after, span["role"], first, last, span.get("scattered", "")) if is_drawable else None
