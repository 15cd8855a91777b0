"""Price series, and the changes that experiments make to them. A day is a position in the common calendar."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

_SHOCK = 0.4  # in log price: enough to decide any label whose window holds it
_HORIZONS = (*range(1, 11), 15, 20, 21, 22, 30)
_LEAST_TURNS = 12  # a run of labels with fewer could match by chance


@dataclass(frozen=True)
class Change:
    """Prices before `day` stay exactly as they are. The two directions mirror each other.

    `rewrite` jumps on that day and then drifts; `gentle` keeps every return's size; `calm` all but stops the
    price; `spike` changes that day's close alone, to a record.
    """

    kind: Literal["rewrite", "gentle", "calm", "spike"]
    day: int
    direction: int = 1


@dataclass(frozen=True)
class LabelDays:
    """For each row, the day from which its label's move is measured, and the day on which it is realized."""

    start: np.ndarray
    end: np.ndarray


class Market:
    def __init__(self, dates: pd.Series, closes: pd.Series, tickers: pd.Series | None = None) -> None:
        """One entry a row, in any order. A blank close stays blank under every change."""
        self.calendar, self._day = np.unique(dates.to_numpy().astype("datetime64[D]"), return_inverse=True)
        self._close = closes.to_numpy(dtype=float)
        ticker = np.zeros(len(dates)) if tickers is None else pd.factorize(tickers)[0]
        order = np.lexsort((self._day, ticker))
        self._listed = np.split(order, np.flatnonzero(np.diff(ticker[order])) + 1)
        self._quoted = [quoted for rows in self._listed if len(quoted := rows[self._close[rows] > 0]) > 1]

    def __len__(self) -> int:
        return len(self.calendar)

    def date(self, day: int) -> str:
        return str(self.calendar[min(max(day, 0), len(self) - 1)])

    def days_of(self, dates: np.ndarray) -> np.ndarray:
        """The last trading day up to each date."""
        return np.searchsorted(self.calendar, dates, side="right") - 1

    def inside_period(self, day: int) -> int:
        """This day, or one just before it, that opens no week or month.

        A feature that reads its period's last close moves no earlier row when the change begins with the period.
        """
        for candidate in range(min(day, len(self) - 1), max(day - 3, 0), -1):
            pair = pd.DatetimeIndex(self.calendar[candidate - 1 : candidate + 1])
            if all(pair.to_period(period).nunique() == 1 for period in "WM"):
                return candidate
        return day

    def factors(self, change: Change | None) -> np.ndarray:
        """What each row's prices are multiplied by."""
        factors = np.ones(len(self._close))
        for rows in self._quoted if change else ():
            assert change
            logs, days = np.log(self._close[rows]), self._day[rows]
            if change.kind == "spike":
                record = (logs.max() if change.direction > 0 else logs.min()) + change.direction * _SHOCK
                factors[rows] = np.where(days == change.day, np.exp(record - logs), 1)
            elif (first := max(int(np.searchsorted(days, change.day)), 1)) < len(rows):
                returns = np.diff(logs)
                changed = change.direction * _new_returns(change.kind, returns[first - 1 :], returns.std())
                factors[rows[first:]] = np.exp(np.cumsum(changed - returns[first - 1 :]))
        return factors

    def label_days(self, labels: np.ndarray) -> LabelDays | None:
        """When labels are the signs of consecutive price moves, their pattern says which moves."""
        values = np.unique(labels)
        if labels.shape[1] != 1 or len(values) != 2:
            return None
        bits = labels[:, 0] == values[1]
        if np.count_nonzero(np.diff(bits)) < _LEAST_TURNS:
            return None
        for days, horizon, signs in self._signs:
            for pattern in (bits.tobytes(), (~bits).tobytes()):
                if (at := signs.find(pattern)) >= 0 and signs.find(pattern, at + 1) < 0:
                    return LabelDays(days[at : at + len(bits)], days[at + horizon : at + horizon + len(bits)])
        return None

    def gaps(self) -> Iterator[tuple[np.ndarray, int]]:
        """For each ticker, three quoted days that follow blank closes, and the number of blanks. Latest first."""
        for rows in self._listed:
            quoted = np.flatnonzero(self._close[rows] > 0)
            steps = np.diff(quoted)
            for at in np.flatnonzero((steps[:-2] > 1) & (steps[1:-1] == 1) & (steps[2:] == 1))[::-1]:
                yield self._day[rows[quoted[at + 1 : at + 4]]], int(steps[at] - 1)

    def closures(self) -> Iterator[tuple[np.ndarray, int]]:
        """Three days in a row that follow a holiday, and its length. The longest first."""
        steps = np.diff(self.calendar).astype(int)
        fitting = np.flatnonzero((steps[:-2] > 1) & (steps[1:-1] == 1) & (steps[2:] == 1))
        for at in fitting[np.argsort(-steps[fitting], kind="stable")]:
            yield np.arange(at + 1, at + 4), int(steps[at] - 1)

    @cached_property
    def _signs(self) -> list[tuple[np.ndarray, int, bytes]]:
        return [
            (self._day[rows], horizon, compare(self._close[rows[horizon:]], self._close[rows[:-horizon]]).tobytes())
            for horizon in _HORIZONS
            for rows in self._quoted
            for compare in (np.less, np.greater)
        ]


def _new_returns(kind: str, returns: np.ndarray, spread: float) -> np.ndarray:
    # Uneven factors, so that no feature keeps its value by symmetry.
    uneven = np.random.default_rng(0).uniform(0, 1, len(returns))
    if kind == "gentle":
        return returns * (1 + 1e-4 * (0.5 + uneven))
    if kind == "calm":
        return returns * 1e-2 * (0.5 + uneven)
    # The drift moves medians and quantiles. Its sum is bounded, so that prices stay in a usable range.
    drift = min(0.5 * spread, 3 / len(returns))
    return np.r_[_SHOCK, returns[1:] * (1.1 + 0.8 * uneven[1:]) + drift]
