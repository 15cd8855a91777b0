"""Made-up prices with what makes real ones awkward: holidays, suspensions, zero returns and volatility clusters."""

import numpy as np
import pandas as pd
from numpy.random import Generator


def trading_days(start: str | pd.Timestamp, end: str | pd.Timestamp) -> pd.DatetimeIndex:
    days = pd.date_range(start, end, unit="ns")
    holidays = {1: (1, 1), 2: (9, 15), 4: (4, 5), 5: (1, 3), 10: (1, 7)}
    closed = [(days.month == month) & (days.day >= a) & (days.day <= b) for month, (a, b) in holidays.items()]
    return days[(days.day_of_week < 5) & ~np.any(closed, axis=0)]


def closes(rng: Generator, count: int, pattern: float = 0.0) -> np.ndarray:
    """`pattern` makes small moves go on and large ones turn back, which gives models something to learn."""
    shocks, returns, variance = rng.normal(size=count), np.zeros(count), 3e-4
    for t in range(1, count):
        variance = 2.4e-5 + 0.1 * returns[t - 1] ** 2 / (1 + 2 * pattern**2) + 0.82 * variance
        returns[t] = np.sqrt(variance) * (shocks[t] + pattern * np.sin(returns[t - 1] / 0.012))
    returns[rng.random(count) < 0.015] = 0
    return np.round(rng.uniform(20, 80) * np.exp(np.cumsum(returns.clip(-0.095, 0.095))), 2).clip(min=0.01)


def prices_on(rng: Generator, days: pd.DatetimeIndex, pattern: float = 0.0) -> pd.DataFrame:
    suspended = rng.integers(len(days) // 4, len(days) // 2) + np.arange(3)
    days = days.delete(suspended)
    return pd.DataFrame({"date": days, "close": closes(rng, len(days), pattern)})


def prices(rng: Generator, count: int, pattern: float = 0.0) -> pd.DataFrame:
    start = pd.Timestamp("2005-01-01") + pd.Timedelta(days=int(rng.integers(4000)))
    days = trading_days(start, start + pd.Timedelta(days=2 * count + 30))
    return prices_on(rng, days[: count + 3], pattern)
