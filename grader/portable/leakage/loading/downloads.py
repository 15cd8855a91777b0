"""yfinance and pandas_datareader without a network: made-up prices, in the shape that those libraries return.

The shapes are those of the installed yfinance, or else of 1.9, and of pandas_datareader 0.10, the last version that
reads prices.
"""

import functools
import importlib.metadata
import re
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from packaging.version import Version

from ...stand_in_modules import install_module
from .readers import Loading

_FIRST_DAY = pd.Timestamp("1985-01-01")
_DAYS_IN = {"d": 1, "wk": 7, "mo": 30.44, "y": 365.25}
_BAR_STARTS = {"5d": "W-MON", "1wk": "W-MON", "1mo": "MS", "3mo": "QS"}
_NEW_YORK_HOURS = ("09:30", "15:59")
_SESSION = pd.offsets.CustomBusinessDay(holidays=pd.date_range(_FIRST_DAY, "2200", freq="YS").tolist())
_PRICES = ["Open", "High", "Low", "Close"]
_LATEST_YFINANCE = "1.9.0"
# The versions in which a default of `yfinance.download` became True.
_TRUE_SINCE = {"multi_level_index": Version("0.2.48"), "auto_adjust": Version("0.2.51")}


def answer_downloads(loading: Loading) -> None:
    """Put these in the place of both libraries, whether or not they are installed."""

    def quotes(ticker: str, start: Any, end: Any, interval: str = "1d") -> pd.DataFrame:
        loading.notes[f"The prices of {ticker[:20]} are synthetic, as nothing is downloaded in an audit."] = None
        return loading.loaded(_synthetic(ticker, start, end, interval), f"the download of {ticker[:20]}")

    ticker = type("Ticker", (_Ticker,), {"quotes": staticmethod(quotes)})
    version = _yfinance_version()
    defaults = {option: Version(version) >= since for option, since in _TRUE_SINCE.items()}
    install_module(
        "yfinance", download=functools.partial(_download, ticker, **defaults), Ticker=ticker, __version__=version
    )
    read = functools.partial(_data_reader, quotes)
    sources = ("yahoo", "stooq", "tiingo", "fred")
    readers = {f"get_data_{source}": functools.partial(_read_from, read, source) for source in sources}
    data = install_module("pandas_datareader.data", DataReader=read, **readers)
    install_module("pandas_datareader", data=data, DataReader=read, __version__="0.10.0", **readers)


def _yfinance_version() -> str:
    try:
        return importlib.metadata.version("yfinance")
    except importlib.metadata.PackageNotFoundError:
        return _LATEST_YFINANCE


def _trades_always(ticker: str) -> bool:
    return bool(re.search(r"-(USD|USDT|EUR|GBP|INR)$", ticker))


def _synthetic(ticker: str, start: Any, end: Any, interval: str) -> pd.DataFrame:
    """A random walk from `start` up to, but without, `end`. A ticker's daily prices are the same in every call."""
    minutes = re.fullmatch(r"(\d+)([mh])", interval)
    today = pd.Timestamp.today().normalize()
    start, end = max(_naive(start).normalize(), _FIRST_DAY), min(_naive(end), today)
    if minutes:
        step = pd.Timedelta(minutes=int(minutes[1]) * (60 if minutes[2] == "h" else 1))
        times = pd.date_range(start + pd.Timedelta(minutes=0 if _trades_always(ticker) else 30), end, freq=step)
        times = times if _trades_always(ticker) else times[times.indexer_between_time(*_NEW_YORK_HOURS)]
    else:
        times = pd.date_range(_FIRST_DAY, today, freq=_BAR_STARTS.get(interval, "D"))
    if not _trades_always(ticker) and interval not in _BAR_STARTS:
        times = times[(times.day_of_week < 5) & (times.day_of_year > 1)]
    noise = np.random.default_rng(zlib.crc32(ticker.encode())).normal(size=(len(times), 5)).T
    close = 40 * np.exp(np.cumsum(0.0002 + 0.012 * noise[0]))
    opening = np.r_[close[:1], close[:-1]] * np.exp(0.004 * noise[1])
    high = np.maximum(opening, close) * np.exp(0.005 * np.abs(noise[2]))
    low = np.minimum(opening, close) * np.exp(-0.005 * np.abs(noise[3]))
    volume = (2e7 * np.exp(0.4 * noise[4])).astype("int64")
    index = pd.DatetimeIndex(times.to_numpy(), name="Datetime" if minutes else "Date")
    frame = pd.DataFrame(dict(zip([*_PRICES, "Volume"], (opening, high, low, close, volume), strict=True)), index)
    return frame[(index >= start) & (index < end)]


def _naive(time: Any) -> pd.Timestamp:
    return (pd.Timestamp(time, unit="s") if isinstance(time, int) else pd.Timestamp(time)).tz_localize(None)


def _span(period: str | None, start: Any, end: Any, trades_always: bool) -> tuple[Any, Any]:
    today = pd.Timestamp.today().normalize()
    last = today if end is None else _naive(end)
    if period in ("max", "ytd") and start is None:
        return _FIRST_DAY if period == "max" else today.replace(month=1, day=1), last
    count, unit = re.findall(r"(\d+)(d|wk|mo|y)", period or "1mo")[0] if period not in ("max", "ytd") else (99, "y")
    length = pd.Timedelta(days=round(int(count) * _DAYS_IN[unit]))
    if start is None:  # Yahoo counts days of trading, so one day is never an empty Sunday
        in_sessions = unit == "d" and end is None and not trades_always
        return last - (int(count) * _SESSION if in_sessions else length), last
    return start, _naive(start) + length if period and end is None else last


class _Ticker:
    quotes: Callable[..., pd.DataFrame]

    def __init__(self, ticker: str, session: Any = None) -> None:
        self.ticker = ticker.upper()
        self.info = {"symbol": self.ticker, "shortName": self.ticker, "longName": self.ticker, "currency": "USD"}

    def history(
        self,
        period: str | None = None,
        interval: str = "1d",
        start: Any = None,
        end: Any = None,
        prepost: bool = False,
        actions: bool = True,
        auto_adjust: bool = True,
        **ignored: Any,
    ) -> pd.DataFrame:
        span = _span(period and period.lower(), start, end, _trades_always(self.ticker))
        frame = self.quotes(self.ticker, *span, interval.lower()).copy()
        if not auto_adjust:
            frame.insert(4, "Adj Close", frame["Close"])
        if actions:
            frame[["Dividends", "Stock Splits"]] = 0.0
        return frame.tz_localize("UTC" if _trades_always(self.ticker) else "America/New_York")


def _download(
    ticker: type[_Ticker], tickers: Any, start: Any = None, end: Any = None, actions: bool = False, **options: Any
) -> pd.DataFrame:
    symbols = tickers.replace(",", " ").split() if isinstance(tickers, str) else list(tickers)
    frames = {name.upper(): ticker(name).history(start=start, end=end, actions=actions, **options) for name in symbols}
    is_daily = options.get("interval", "1d")[-1] not in "mh"
    frames = {name: f.tz_localize(None) if is_daily else f.tz_convert("UTC") for name, f in frames.items()}
    data = pd.concat(frames, axis=1, sort=True, names=["Ticker", "Price"])
    if options.get("group_by", "column") == "column":
        data = data.swaplevel(axis=1).sort_index(level=0, axis=1)
    if len(frames) == 1 and not options["multi_level_index"]:
        data = data.droplevel("Ticker", axis=1).rename_axis(None, axis=1)
    return data


def _read_from(
    read: Callable[..., Any], source: str, symbols: Any, start: Any = None, end: Any = None, **_: Any
) -> Any:
    return read(symbols, source, start, end)


def _data_reader(
    quotes: Callable[..., pd.DataFrame],
    name: Any,
    data_source: Any = None,
    start: Any = None,
    end: Any = None,
    **_: Any,
) -> pd.DataFrame:
    last = pd.Timestamp.today() if end is None else pd.Timestamp(str(end))
    first = pd.Timestamp.today() - pd.DateOffset(years=5) if start is None else pd.Timestamp(str(start))
    symbols = [name] if isinstance(name, str) else list(name)
    frames = {symbol: quotes(symbol, first, last.normalize() + pd.Timedelta(days=1)) for symbol in symbols}
    match data_source:
        case "fred":
            return pd.DataFrame({symbol: frame["Close"] for symbol, frame in frames.items()}).rename_axis("DATE")
        case "tiingo":
            data = pd.concat(frames, names=["symbol", "date"])[["Close", "High", "Low", "Open", "Volume"]]
            data = data.rename(columns=str.lower).join(data.add_prefix("adj"))
            return data.assign(divCash=0.0, splitFactor=1.0).tz_localize("UTC", level="date")
        case "stooq":
            frames = {symbol: frame[::-1] for symbol, frame in frames.items()}
        case "yahoo":
            order = ["High", "Low", "Open", "Close", "Volume"]
            frames = {symbol: f[order].assign(**{"Adj Close": f["Close"]}) for symbol, f in frames.items()}
        case _:
            raise ConnectionError(f"nothing can be downloaded from {data_source} in an audit")
    if isinstance(name, str):
        return frames[name].copy()
    return pd.concat(frames, axis=1, names=["Symbols", "Attributes"]).swaplevel(axis=1).sort_index(axis=1)
