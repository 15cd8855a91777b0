"""Reading the days of a run of labels from its pattern of rises and falls, with no further run of the program."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .series import History, Track

LEAST_TURNS = 12  # a pattern with fewer changes of direction could match by chance
_SAME_SHAPE = 0.9999  # the correlation of a series with a scaled copy of itself, after rounding


@dataclass(frozen=True)
class LabelDays:
    """For each row, the day from which its label's move is measured, and the day on which it is realized."""

    start: np.ndarray
    end: np.ndarray
    track: Track
    high_is_rise: bool  # whether the larger label stands for a rise


def of_moves(history: History, labels: np.ndarray) -> LabelDays | None:
    """For labels of two classes, which say whether a series rose over consecutive stretches."""
    values = np.unique(labels)
    return _matched(history, labels[:, 0] == values[1]) if labels.shape[1] == 1 and len(values) == 2 else None


def of_returns(history: History, labels: np.ndarray) -> LabelDays | None:
    """For labels that give the size of each move too."""
    return _matched(history, labels[:, 0] > 0) if labels.shape[1] == 1 else None


def of_levels(history: History, labels: np.ndarray) -> tuple[np.ndarray, Track] | None:
    """For labels that are consecutive values of a series, scaled or in logarithms: their days, and that series."""
    values = labels[:, 0]
    if len(np.unique(values)) <= 2 or np.count_nonzero(np.diff(rises := np.diff(values) > 0)) < LEAST_TURNS // 2:
        return None
    for track, horizon, signs in history.signs:
        at = -1
        while horizon == 1 and (at := signs.find(rises.tobytes(), at + 1)) >= 0:
            if _have_one_shape(values, track.values[at : at + len(values)]):
                return track.days[at : at + len(values)], track
    return None


def _have_one_shape(values: np.ndarray, others: np.ndarray) -> bool:
    pair = pd.DataFrame({"values": values, "others": others})
    return any(pair.corr(method).iloc[0, 1] > _SAME_SHAPE for method in ("pearson", "spearman"))


def _matched(history: History, bits: np.ndarray) -> LabelDays | None:
    if np.count_nonzero(np.diff(bits)) < LEAST_TURNS:
        return None
    patterns = {True: bits.tobytes(), False: (~bits).tobytes()}
    for number, (track, horizon, signs) in enumerate(history.signs):
        for is_same, pattern in patterns.items():
            if (at := signs.find(pattern)) >= 0 and signs.find(pattern, at + 1) < 0:
                days, are_rises = track.days[at:], number % 2 == 1
                return LabelDays(days[: len(bits)], days[horizon : horizon + len(bits)], track, is_same == are_rises)
    return None
