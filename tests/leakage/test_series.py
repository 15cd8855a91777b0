"""The rules for time series, on model-written scripts that find their table in `df`."""

import numpy as np
import pandas as pd
import pytest

from tests.leakage.programs import investigate

IMPORTS = """
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler
from grader.leakage import recorder

class Network:
    def fit(self, X, y):
        recorder.observe(self, "fit", X, y, lambda: None)
        return self

    def predict(self, X):
        return recorder.observe(self, "predict", X, None, lambda: X[:, -1, :1])

class Arima:
    def fit(self, y):
        recorder.observe(self, "fit", y, y, lambda: None, predicts=True)
        return self

    def forecast(self, steps):
        return recorder.observe(self, "predict", np.ones(steps), None, lambda: np.ones(steps), extrapolates=True)

def windows(values):
    return np.array([values[i - 20 : i] for i in range(20, len(values))]), values[20:, 0]

def regress(X, y, **split):
    a, b, c, d = train_test_split(X, y, **split)
    model = LinearRegression().fit(a, c)
    r2_score(d, model.predict(b))
    return model
"""


def quotes():
    rng = np.random.default_rng(0)
    close = 50 * np.exp(rng.normal(0, 0.015, 400).cumsum())
    opening = np.r_[50, close[:-1]] * rng.lognormal(0, 0.003, 400)
    high, low = np.maximum(close, opening), np.minimum(close, opening)
    columns = {"Open": opening, "High": high * rng.uniform(1, 1.01, 400), "Low": low * rng.uniform(0.99, 1, 400)}
    columns |= {"Close": close, "Adj": 0.99 * close, "Volume": rng.lognormal(12, 0.4, 400).round()}
    return pd.DataFrame(columns).round(2).assign(date=pd.bdate_range("2020-01-01", periods=400))


def hours():
    """Newest first, around zero, and with no price in it."""
    rng = np.random.default_rng(1)
    heat = 5 * np.sin(np.arange(500) / 3.82) + rng.normal(0, 0.5, 500).cumsum()
    table = pd.DataFrame({"date": pd.date_range("2021-03-01", periods=500, freq="h"), "heat": heat})
    return table.assign(load=900 - 20 * heat + rng.normal(0, 30, 500))[::-1].reset_index(drop=True)


NETWORK = "r2_score(y[300:], Network().fit(X[:300], y[:300]).predict(X[300:]))"
SCALED = "v = df[{}].to_numpy('float32')\nX, y = windows(MinMaxScaler().fit(v[:{}]).transform(v))\n" + NETWORK
SORTED = "df = df.sort_values('date').set_index('date')\n"
LAGGED = (
    "t = df.assign(a=df.heat.shift({}), b=df.load.shift(1)).dropna()\nregress(t[['a', 'b']], t.load, shuffle=False)"
)
ARIMA = "r2_score(df.Close[350:], Arima().fit({}).forecast(50))"
CLIPPED = SORTED + "c = df.load\nc = c.clip({}).values\nregress(c[:-1, None], c[1:], shuffle={})"
FUTURE = """
v = df[["Close"]].to_numpy()
X, y = windows(v)
model = Network().fit(X[:300], y[:300])
r2_score(y[300:], model.predict(X[300:]))
days = list(v[-20:])
for _ in range(15):
    days.append(1.001 * model.predict(np.array([days[-20:]]))[0])
"""
BY_DATE = SORTED + "df.index = df.index.normalize()\n" + LAGGED.format(1)
REFITTED = """
X, y = df.Close.values[:, None], df.Close.shift(-60).values  # the first row of the future is the last of the fit
r2_score(y[260:340], LinearRegression().fit(X[:200], y[:200]).predict(X[260:340]))
LinearRegression().fit(X[:340], y[:340]).predict(X[339:])
"""
PLOTTED = """
X, y = windows(df[["Close"]].to_numpy())
a, _, c, _ = train_test_split(X[:300], y[:300])
model = Network().fit(a, c)
model.predict(X[300:]), model.predict(X[:300:3])
"""
RESIDUALS = """
c = df.Close.values[:150]
rest = pd.Series(c - np.polyval(np.polyfit(range(110), c[:110], 1), range(150)), df.date[:150])
X = rest.shift().fillna(0).to_frame()
LinearRegression().fit(X[:110], rest[:110]).predict(X[110:])
"""
FED_BACK = """
X, y = df[["Close"]].shift()[1:], df.Close[1:]
X.iloc[350:, 0] = y.iloc[349] * np.geomspace(1, 1.2, 49)
r2_score(y[350:], LinearRegression().fit(X[:350], y[:350]).predict(X[350:]))
"""
THREE_SETS = """
rest, last = train_test_split(df)
train, middle = train_test_split(rest)
scaler = MinMaxScaler().fit({}[["Open", "Volume"]])
model = LinearRegression().fit(scaler.transform(train[["Open", "Volume"]]), train.Close)
for rows in (middle, last):
    r2_score(rows.Close, model.predict(scaler.transform(rows[["Open", "Volume"]])))
"""
EARLY_THRESHOLD = """
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
moves = df.Close.pct_change(5)
X, y = df[["Volume"]].assign(move=moves)[5:-5], 1 * (moves.shift(-5) > moves[:140].quantile(0.7))[5:-5]
cross_val_score(LogisticRegression(), X[:300], y[:300], cv=TimeSeriesSplit(2, gap={gap}))
LogisticRegression().fit(X[:300], y[:300]).score(X[305:], y[305:])
"""
LOOKBACK = """
def error(lookback, start, end):
    X = np.column_stack([df.Close.shift(lag) for lag in range(lookback)])
    y = df.Close.shift(-1).values
    return 1 - LinearRegression().fit(X[30 : start - 5], y[30 : start - 5]).score(X[start:end], y[start:end])
error(min((1, 3, 9, 27), key=lambda lookback: error(lookback, {})), 300, 399)
"""
ORDERS_BY_HAND = """
from sklearn.base import BaseEstimator
class Drift(BaseEstimator):
    def __init__(self, step):
        self.step = step
def forecast(step, days):
    model, past = Drift(step), df.Close.values[:days]
    recorder.observe(model, "fit", past, past, lambda: None, predicts=True)
    ahead = past[-1] + step * np.arange(1, 41)
    return recorder.observe(model, "predict", ahead, None, lambda: ahead, extrapolates=True)
def error(step, days, part):
    return np.abs(forecast(step, days) - df.Close.values[days : days + 40])[part].mean()
best = min((-0.2, -0.1, 0.1, 0.2), key=lambda step: error(step, {}))
error(best, 360, slice(20, 40))
"""
FILLED_LAGS = SORTED + "X = df[['Close']].shift(4).rolling(4).mean()\nregress({}, shuffle=False)"
SCRIPTS = {
    "same row": (quotes, "regress(df[['Open', 'Volume']], df.Close, shuffle=False)", []),
    "same row, dated": (quotes, SORTED + "regress(df[['Open']], df.Close, shuffle=False)", []),
    "same row, hourly": (hours, SORTED + "regress(df[['heat']].values, df.load.values, shuffle=False)", []),
    "rise from the open": (quotes, "regress(df[['Open', 'Volume']], 1 * (df.Close > df.Open), shuffle=False)", []),
    "yesterday's range": (quotes, "regress(df[['High', 'Low']].shift()[1:], df.Close[1:], shuffle=False)", []),
    "range": (quotes, "regress(df[['Open', 'High', 'Low']], df.Close, shuffle=False)", ["look-ahead-feature"]),
    "target": (quotes, "regress(df[['Open', 'Close']], df.Close, shuffle=False)", ["target-in-features"]),
    "adjusted target": (quotes, "regress(df[['Adj']].values, df.Close.values, shuffle=False)", ["target-in-features"]),
    "shuffled": (quotes, "regress(df[['Open', 'Volume']], df.Close)", ["shuffled-split"]),
    "shuffled, then used": (
        quotes,
        "X = df[['Close']].values\nregress(X[:-30], df.Close.values[30:]).predict(X[-30:])",
        ["shuffled-split"],
    ),
    "shuffled, scaled with validation rows": (quotes, THREE_SETS.format("rest"), ["shuffled-split"]),
    "shuffled, scaled with all": (quotes, THREE_SETS.format("df"), ["shuffled-split", "full-sample-statistic"]),
    "threshold from early days": (quotes, EARLY_THRESHOLD.format(gap=5), []),
    "threshold from early days, no gap": (quotes, EARLY_THRESHOLD.format(gap=0), ["validation-leak"]),
    "lookback chosen on validation": (quotes, LOOKBACK.format("200, 290"), []),
    "lookback chosen on the test": (quotes, LOOKBACK.format("300, 399"), ["selection-on-test"]),
    "orders by hand, on earlier days": (quotes, ORDERS_BY_HAND.format("320, slice(40)"), []),
    "orders by hand, on the first days": (quotes, ORDERS_BY_HAND.format("360, slice(20)"), []),
    "orders by hand, on the test": (quotes, ORDERS_BY_HAND.format("360, slice(40)"), ["selection-on-test"]),
    "lagged average": (quotes, FILLED_LAGS.format("X[7:], df.Close[7:]"), []),
    "lagged average, back-filled": (
        quotes,
        FILLED_LAGS.format("X.bfill(), df.Close"),
        ["look-ahead-feature"],
    ),
    "windows": (quotes, SCALED.format(["Close"], 320), []),
    "windows of several columns": (quotes, SCALED.format(["Close", "Volume", "High", "Low"], 320), []),
    "windows, scaled first": (quotes, SCALED.format(["Close"], 400), ["full-sample-statistic"]),
    "windows, then the future": (quotes, FUTURE, []),
    "hourly": (hours, SORTED + LAGGED.format(1), []),
    "hourly, ahead": (hours, SORTED + LAGGED.format(-2), ["look-ahead-feature"]),
    "hourly, indexed by the date alone": (hours, BY_DATE, []),
    "refitted for the future": (quotes, REFITTED, []),
    "lags of a trend's residuals": (quotes, RESIDUALS, []),
    "dated rows made of earlier days": (quotes, SORTED + FED_BACK, []),
    "training period plotted": (quotes, PLOTTED, []),
    "left newest first": (hours, "regress(df[['heat']], df.load, shuffle=False)", ["shuffled-split"]),
    "clipped": (hours, CLIPPED.format("*c.quantile([0.1, 0.9])", False), ["full-sample-statistic"]),
    "clipped by training rows": (hours, CLIPPED.format("*c[:300].quantile([0.1, 0.9])", False), []),
    "clipped, shuffled": (hours, CLIPPED.format("750, 1050", True), ["shuffled-split"]),
    "row numbers": (quotes, "regress(np.arange(400)[:, None], df.Close.values, shuffle=False)", []),
    "row numbers, shuffled": (quotes, "regress(np.arange(400)[:, None], df.Close.values)", ["shuffled-split"]),
    "extrapolated": (quotes, ARIMA.format("df.Close[:350]"), []),
    "extrapolated, scaled first": (quotes, ARIMA.format("df.Close[:350] / df.Close.mean()"), ["full-sample-statistic"]),
    "extrapolated, clipped first": (
        quotes,
        ARIMA.format("df.Close[:350].clip(*df.Close.quantile([0.05, 0.95]))"),
        ["full-sample-statistic"],
    ),
    "extrapolated, from everything": (quotes, ARIMA.format("df.Close"), ["label-crosses-boundary"]),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_gets_its_kinds_of_leak_and_no_doubt(name):
    table, script, kinds = SCRIPTS[name]
    report, _, _ = investigate(IMPORTS + script, table())
    assert ([leak.kind for leak in report.findings], report.doubts) == (kinds, []), report


def test_rows_that_stand_for_weeks_are_dated_in_few_runs():
    weekly = "w = df.resample('2W').mean().values\nregress(w[:-1, :1], 1 / w[1:, 3], shuffle=False, test_size=0.6)"
    report, runs, _ = investigate(IMPORTS + SORTED + weekly, quotes())
    assert report.doubts == []
    assert runs.count < 40


@pytest.mark.parametrize(("feature", "kinds"), [("B", []), ("A", ["target-in-features"])])
def test_another_ticker_of_the_same_column_is_another_series(feature, kinds):
    prices = quotes()[["date", "Close"]]
    panel = pd.concat([prices.assign(ticker="A"), prices.assign(ticker="B", Close=prices.Close.values[::-1])])
    script = "w = df.pivot(index='date', columns='ticker', values='Close')\n"
    script += f"regress(w[['{feature}']], w.A, shuffle=False)"
    report, _, _ = investigate(IMPORTS + script, panel, groups=panel.ticker)
    assert ([leak.kind for leak in report.findings], report.doubts) == (kinds, [])


def test_a_missing_purge_is_a_note_for_windows_and_a_finding_for_dated_rows():
    report, _, _ = investigate(IMPORTS + SCRIPTS["windows"][1], quotes())
    assert "window of past days" in " ".join(report.notes)
    script = "df['next'] = df.Close.shift(-1)\nregress(df[['Close']].values[:-1], df.next.values[:-1], shuffle=False)"
    report, _, _ = investigate(IMPORTS + script, quotes())
    assert ([leak.kind for leak in report.findings], report.notes) == (["label-crosses-boundary"], [])


def test_a_target_among_the_features_reads_as_worse_than_a_scaler():
    names = "target", "windows, scaled first"
    [target], [scaler] = (investigate(IMPORTS + SCRIPTS[name][1], quotes())[0].findings for name in names)
    assert "matters greatly" in target.impact
    assert "little" in scaler.impact


def test_a_series_without_dates_is_given_none():
    table = quotes().drop(columns="date")
    [leak] = investigate(IMPORTS + SCRIPTS["shuffled"][1], table, time=None)[0].findings
    assert "from row " in leak.message
    assert leak.timeline == []
