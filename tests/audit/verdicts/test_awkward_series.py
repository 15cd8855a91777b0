"""Model-written notebooks on series whose dates, blanks or labels are easy to misread."""

import numpy as np
import pandas as pd
import pytest

from grader.portable.leakage.loading.tables import as_table
from grader.portable.leakage.loading.times import add_times
from tests.support import outcome

IMPORTS = """\
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
df = pd.read_csv("weather.csv", parse_dates=["day"]).set_index("day")
"""
DAYS = pd.date_range("2020-10-11", periods=400)


def times_of(frame, **hints):
    add_times(table := as_table(frame, "sample.csv"), frame, hints)
    return pd.DatetimeIndex(table.times), set(table.groups)


def walk(steps):
    return 50 + np.random.default_rng(0).normal(size=steps).cumsum()


@pytest.mark.parametrize("hints", [{}, {"formats": ["%Y-%m", "%d.%m.%y"]}])
def test_years_of_two_digits_are_not_taken_for_days(hints):
    days = DAYS[::-1].delete(range(100, 160))
    assert times_of(pd.DataFrame({"date": days.strftime("%d.%m.%y"), "load": walk(340)}), **hints)[0].equals(days)


@pytest.mark.parametrize("form", ["%m-%d-%Y", "%F"])
@pytest.mark.parametrize("shops", [1, 3])
def test_days_that_a_spreadsheet_has_taken_for_months_are_put_right(form, shops):
    weeks = pd.date_range("2010-02-05", periods=100, freq="7D")
    saved = [(day.replace(month=day.day, day=day.month) if day.day <= 12 else day).strftime(form) for day in weeks]
    frame = pd.DataFrame({"shop": np.repeat(range(shops), 100), "date": saved * shops, "sales": walk(100 * shops)})
    times, tickers = times_of(frame)
    assert (list(times), len(tickers)) == (list(weeks) * shops, shops)


def test_the_dates_of_rows_in_no_order_are_taken_as_they_are():
    days = DAYS[np.random.default_rng(0).permutation(len(DAYS))]
    assert times_of(pd.DataFrame({"date": days.strftime("%F"), "load": walk(len(days))}))[0].equals(days)


def test_a_column_of_hours_is_part_of_the_time_and_names_no_tickers():
    hours = pd.date_range("2020", periods=24 * 40, freq="h")
    times, tickers = times_of(pd.DataFrame({"day": hours.strftime("%F"), "hr": hours.hour, "hires": walk(len(hours))}))
    assert (times.equals(hours), tickers) == (True, {0})


@pytest.mark.parametrize("shops", [1, 2])
def test_empty_rows_below_a_series_leave_it_a_series(shops):
    frame = pd.DataFrame({"day": DAYS[:100].strftime("%F").repeat(shops), "shop": ["a", "b"][:shops] * 100})
    times, _ = times_of(frame.assign(sales=walk(len(frame))).reindex(range(999)))
    assert times[: len(frame)].equals(DAYS[:100].repeat(shops))


def test_a_file_of_one_day_is_no_series():
    frame = pd.DataFrame({"day": ["2020-01-02"], "close": [4.5]})
    add_times(table := as_table(frame, "sample.csv"), frame, {})
    assert not table.is_series


def test_blanks_that_are_spaces_leave_a_column_of_numbers():
    table = as_table(pd.DataFrame({"so2": [" ", " 4", " ", " 7.5"]}), "sample.csv")
    np.testing.assert_array_equal(table.values[:, 0], [np.nan, 4, np.nan, 7.5])


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"gauge{at}": rng.gamma(2 + at, 3**at, 400) for at in range(14)})
    table["rain"] = (rng.random(400) < 0.7) * rng.gamma(2, 3, 400).round(1)
    table = table.assign(day=DAYS, heat=walk(400), sky=rng.choice(["sun", "fog", "cloud"], 400))
    table["step"] = table.heat.diff().fillna(1)

    def outcome(X, y, split="X[:300], X[300:], y[:300], y[300:]", kind="Classifier"):
        fit = f"A, B, a, b = {split}\nDecisionTree{kind}().fit(A, a).score(B, b)"
        rows = f"X, y = {X}, {y}\nX, y = X[5:-5], y[5:-5]"
        found = audit_cells(IMPORTS, rows, fit, files={"weather.csv": table.to_csv(index=False).encode()})
        return [leak.kind for leak in found.findings] or found.verdict

    return outcome


@pytest.mark.parametrize(("end", "expected"), [(295, "clean"), (300, ["label-crosses-boundary"])])
def test_a_class_from_a_later_day_needs_its_purge(audit, end, expected):
    assert audit("df[['heat']]", "df.sky.shift(-5)", f"X[:{end}], X[300:], y[:{end}], y[300:]") == expected


@pytest.mark.parametrize(("shuffle", "expected"), [(False, "clean"), (True, ["shuffled-split"])])
def test_a_shuffle_shows_though_no_label_can_move(audit, shuffle, expected):
    assert audit("df[['heat']].shift()", "df.rain > 0", f"train_test_split(X, y, shuffle={shuffle})") == expected


@pytest.mark.parametrize(("lag", "expected"), [(1, "clean"), (0, ["target-in-features"])])
def test_the_target_is_found_among_many_columns(audit, lag, expected):
    assert audit(f"df[['rain']].rolling(3).sum().shift({lag})", "df.rain", kind="Regressor") == expected


@pytest.mark.parametrize(("lag", "expected"), [(1, "clean"), (0, ["look-ahead-feature"])])
def test_labels_may_come_from_a_column_of_steps_that_was_worked_out_beforehand(audit, lag, expected):
    assert audit(f"df[['step']].rolling(3).sum().shift({lag})", "df.step > 0") == expected


@pytest.mark.parametrize(("lag", "kinds"), [(0, ["look-ahead-feature"]), (1, [])])
def test_a_months_high_and_low_must_not_predict_its_close(audit_cells, lag, kinds):
    rng = np.random.default_rng(0)
    days = pd.Series(50 * np.exp(rng.normal(0.001, 0.035, 4500).cumsum()), pd.date_range("2005", periods=4500))
    bars = days.resample("MS").ohlc().rename_axis("day")
    rows = f"X, y = df[['high', 'low']].shift({lag}).join(df.open)[1:], df.close[1:]"
    fit = "DecisionTreeRegressor().fit(X[:110], y[:110]).score(X[110:], y[110:])"
    found = audit_cells(IMPORTS, rows, fit, files={"weather.csv": bars.to_csv().encode()})
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    ("step", "end", "verdict"), [("", 599, "clean"), ("", 600, "leaking"), (".sort_index()", 599, "leaking")]
)
def test_dates_that_the_notebook_misreads_matter_only_if_it_sorts_by_them(audit_cells, step, end, verdict):
    table = pd.DataFrame({"day": pd.date_range("2021", "2022-12-31").strftime("%d-%m-%Y"), "heat": walk(730)})
    cells = [
        IMPORTS.replace(', parse_dates=["day"]', ""),
        f"df = df.set_axis([pd.Timestamp(day) for day in df.index]){step}",  # month first wherever that can be
        "X, y = df[:-1], df.heat.shift(-1)[:-1]",
        f"DecisionTreeRegressor().fit(X[:{end}], y[:{end}]).score(X[600:], y[600:])",
    ]
    found = audit_cells(*cells, files={"weather.csv": table.to_csv(index=False).encode()})
    assert found.verdict == verdict


@pytest.mark.parametrize(("direction", "kinds"), [("backward", []), ("nearest", ["look-ahead-feature"])])
@pytest.mark.parametrize("first_report", ["2020-01-02", "2020-01-09", "2020-01-16"])
def test_a_join_to_the_nearest_report_is_found_wherever_the_test_falls(audit_cells, first_report, direction, kinds):
    rng = np.random.default_rng(0)
    prices = pd.DataFrame({"date": pd.bdate_range("2020", periods=700), "close": 90 + rng.normal(size=700).cumsum()})
    reports = pd.DataFrame({"date": pd.date_range(first_report, periods=47, freq="21D"), "rate": rng.uniform(1, 3, 47)})
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge",
        "prices, reports = (pd.read_csv(name, parse_dates=['date']) for name in ('prices.csv', 'reports.csv'))",
        f"df = pd.merge_asof(prices, reports, on='date', direction={direction!r}).set_index('date')",
        "df = df.assign(y=df.close.shift(-1)).dropna()\nX = df[['close', 'rate']]",
        "Ridge().fit(X[:499], df.y[:499]).score(X[500:], df.y[500:])",
        files={
            f"{name}.csv": table.to_csv(index=False).encode()
            for name, table in (("prices", prices), ("reports", reports))
        },
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_a_leak_is_traced_through_hundreds_of_thousands_of_values(audit_cells):
    found = audit_cells(
        "import numpy as np, pandas as pd, yfinance as yf\nfrom sklearn.linear_model import Ridge",
        "close = yf.download('ABC', start='2005-01-01', end='2025-01-01')['Close'].squeeze()",
        "parts = {}",
        "\n".join(f"parts[{number}] = close / close.max() + {number}" for number in range(80)),
        "X = parts[79].shift().dropna().to_frame()",
        "y = close[X.index]\nprint(Ridge().fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]))",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (["full-sample-statistic"], [])


@pytest.mark.parametrize(("smooth", "kinds"), [("filtfilt", ["look-ahead-feature"]), ("lfilter", [])])
@pytest.mark.parametrize("cutoff", [0.25, 0.4])
def test_a_filter_must_not_run_backwards(audit_cells, smooth, cutoff, kinds):
    found = audit_cells(
        "import yfinance as yf\nfrom scipy import signal\nfrom sklearn.linear_model import Ridge",
        "df = yf.Ticker('ABC').history(start='2020-01-01', end='2023-06-01')[['Close']]",
        f"df['smooth'] = signal.{smooth}(*signal.butter(3, {cutoff}), df.Close)",
        "X, y = df[:-1], df.Close.shift(-1)[:-1]",
        "print(Ridge().fit(X[:699], y[:699]).score(X[700:], y[700:]))",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ("df['Close'] = checked(df.Close) ** 2", "undecided"),
        ("df['Close'] = checked(df.Close) / df.Close.max()", "undecided"),
        ("df['Close'] = checked(df.Close)", "clean"),
        ("df['Close'] = checked(df.Close)\ndf['next'] = df.Close.shift(-3).ffill()", "leaking"),
    ],
)
def test_a_step_that_the_changed_prices_break_is_no_leak(audit_cells, step, verdict):
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.linear_model import Ridge",
        "df = yf.Ticker('ABC').history(start='2020-01-01', end='2023-06-01')[['Close']]\ny = df.Close.shift(-1)[:-1]",
        "def checked(prices):\n    assert prices.pct_change().abs().max() < 0.1\n    return prices",
        f"{step}\nX = df[:-1]",
        "print(Ridge().fit(X[:699], y[:699]).score(X[700:], y[700:]))",
    )
    assert found.verdict == verdict


@pytest.mark.parametrize(
    ("before", "split", "verdict"),
    [
        ("", "t[:200], t[200:]", "clean"),
        ("y = y / y.max()", "t[:200], t[200:]", "leaking"),
        ("", "t[t % 5 > 0], t[t % 5 == 0]", "undecided"),
    ],
)
def test_a_trend_that_is_scored_by_hand_is_judged_on_the_days_left_over(audit_cells, before, split, verdict):
    found = audit_cells(
        "import numpy as np\nimport yfinance as yf\nfrom sklearn.linear_model import LinearRegression",
        f"y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close']['ABC'].to_numpy()\n{before}",
        f"t = np.arange(len(y))\ntrain, test = {split}",
        "model = LinearRegression().fit(train[:, None], y[train])",
        "print(np.sqrt(np.mean((y[test] - model.predict(test[:, None])) ** 2)))",
    )
    assert found.verdict == verdict


def test_two_sources_of_one_price_are_one_series():
    prices = pd.DataFrame({"day": DAYS.strftime("%F"), "price": walk(len(DAYS))})
    both = pd.concat([prices, prices[250:].assign(price=prices.price + 0.1)], ignore_index=True)
    assert times_of(both)[1] == {0}


@pytest.mark.parametrize(("shuffle", "expected"), [(True, ["shuffled-split"]), (False, "undecided")])
def test_a_shuffled_split_is_found_though_every_change_drops_other_rows(audit_cells, shuffle, expected):
    weather = pd.DataFrame({"day": DAYS, "heat": walk(len(DAYS)).round(1), "wind": walk(2 * len(DAYS))[::2].round(1)})
    known = "df = df[df.heat.round(1) == df.heat]"
    split = f"A, B, a, b = train_test_split(df[['heat']], df.wind, shuffle={shuffle})"
    score = "print(DecisionTreeRegressor().fit(A, a).score(B, b))"
    files = {"weather.csv": weather.to_csv(index=False).encode()}
    assert outcome(audit_cells(IMPORTS, known, split, score, files=files)) == expected
