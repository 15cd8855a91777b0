"""The changes that experiments make to a time series."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

_JUMP = 0.4  # in log price: enough to decide any label whose window holds it
_JUMP_IN_SPREADS = 5  # the jump of a series so noisy that 0.4 is an ordinary step
_MOST_DRIFT = 3  # in log price over the whole change, so that values stay in a usable range

Column = tuple[int, int]  # the number of a table, and a position among its values


@dataclass(frozen=True)
class Change:
    """A change to the values from `day` on. Earlier ones stay exactly as they are.

    `rewrite` jumps on that day and then drifts; `gentle` keeps the size of every step; `calm` all but stops the
    series; `spike` changes that day alone, to a record. The two directions mirror each other.

    These leave zeros as they are. `swap` changes only the columns that have many, as rain does: each zero becomes the
    column's largest value, and each other value becomes zero.
    """

    kind: Literal["rewrite", "gentle", "calm", "spike", "swap"]
    day: int
    direction: int = 1
    columns: frozenset[Column] | None = None  # None for all of them
    family: int | None = None  # the number of the only family of tracks that changes, as for one ticker


def offsets_of(levels: np.ndarray, days: np.ndarray, change: Change, seed: int) -> np.ndarray:
    """How far each value moves, for the `levels` of tracks that quote one thing, with a row for each track.

    The distances between the tracks change too, so that a day's range does.
    """
    centre = levels.mean(axis=0)
    offsets = np.tile(_offsets(centre, days, change, seed), (len(levels), 1))
    if len(levels) == 1 or change.kind != "rewrite":
        return offsets
    apart = levels - centre
    new = change.direction * apart * np.random.default_rng(seed).uniform(1.1, 1.9, len(days))
    is_top, is_bottom = ((apart == edge).mean(axis=1) > 0.95 for edge in (apart.max(axis=0), apart.min(axis=0)))
    if change.direction < 0:  # in a mirror, the high is the low
        new[is_top], new[is_bottom] = new.max(axis=0), new.min(axis=0)
    return offsets + np.where(offsets[0] != 0, new - apart, 0)


def _offsets(levels: np.ndarray, days: np.ndarray, change: Change, seed: int) -> np.ndarray:
    steps, offsets = np.diff(levels), np.zeros(len(levels))
    spread = steps.std()
    jump = max(_JUMP, min(_JUMP_IN_SPREADS * spread, _MOST_DRIFT))
    if change.kind == "spike":
        record = (levels.max() if change.direction > 0 else levels.min()) + change.direction * jump
        return np.where(days == change.day, record - levels, 0)
    first = int(np.searchsorted(days, max(change.day, 1)))  # a file of test days changes from its first row on
    if not len(old := np.r_[0, steps][first:]):
        return offsets
    # Uneven factors, so that no feature keeps its value by symmetry.
    uneven = np.random.default_rng(seed).uniform(0, 1, len(old))
    if change.kind == "gentle":
        new = old * (1 + 1e-4 * (0.5 + uneven))
    elif change.kind == "calm":
        new = old * 1e-2 * (0.5 + uneven)
    else:
        # The drift moves medians and quantiles. A long or noisy series is stretched less, to stay in range.
        drift = min(0.5 * spread, _MOST_DRIFT / len(old))
        stretch = (0.1 + 0.8 * uneven) * min(1, _MOST_DRIFT / (spread * np.sqrt(len(old)) or 1))
        new = np.r_[jump, (old * (1 + stretch) + drift)[1:]]
    offsets[first:] = np.cumsum(change.direction * new - old)
    return offsets
