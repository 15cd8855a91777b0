"""The layout of a leak's timeline."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise

ROLES = {"train": "Training", "gap": "Purge gap", "test": "Test", "offending": "Offending rows"}
MAX_SPANS = 200
_LEAST_SHARE = 0.04  # of the axis, for each stretch between two dates: one day among years must still be seen


@dataclass
class Lane:
    role: str
    label: str
    dates: str
    bars: list[tuple[float, float]]  # left edge and width, in percent


def lanes(spans: list[dict[str, str]]) -> list[Lane]:
    """One lane a role. Order and overlap are exact; short stretches are widened."""
    days = [span for span in map(_days, spans[:MAX_SPANS]) if span]
    edges = sorted({edge for _, first, last in days for edge in (first, last + 1)})
    if not edges:
        return []
    least = (edges[-1] - edges[0]) * _LEAST_SHARE
    position = {edges[0]: 0.0}
    for left, right in pairwise(edges):
        position[right] = position[left] + max(right - left, least)
    scale = 100 / position[edges[-1]]

    drawn = []
    for role, label in ROLES.items():
        if own := [(first, last) for name, first, last in days if name == role]:
            bars = [(position[first] * scale, (position[last + 1] - position[first]) * scale) for first, last in own]
            start, end = date.fromordinal(min(own)[0]), date.fromordinal(max(last for _, last in own))
            drawn.append(Lane(role, label, f"{start}" if start == end else f"{start} to {end}", bars))
    return drawn


def _days(span: dict[str, str]) -> tuple[str, int, int] | None:
    try:
        first, last = (date.fromisoformat(span[end][:10]).toordinal() for end in ("start", "end"))
    except (KeyError, TypeError, ValueError):
        return None
    return (span["role"], first, last) if span.get("role") in ROLES and first <= last else None
