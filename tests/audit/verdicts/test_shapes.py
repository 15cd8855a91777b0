"""Model-written notebooks on data that is neither a plain table nor a plain series: subjects, events and wide files."""

import numpy as np
import pandas as pd
import pytest

IMPORTS = """\
import numpy as np, pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.preprocessing import LabelEncoder, StandardScaler
def report(train, test, features, target):
    print(mean_absolute_error(test[target], Ridge().fit(train[features], train[target]).predict(test[features])))
"""


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"patient": np.repeat(np.arange(40), 12), "age": rng.integers(18, 80, 480)})
    visits = visits.assign(pulse=rng.normal(70, 9, 480).round(1), cost=rng.gamma(4, 50, 480).round(2))
    times = pd.Timestamp("2021") + pd.to_timedelta(np.sort(rng.integers(0, 300 * 24 * 60, 2400)), unit="min")
    sales = pd.DataFrame({"time": times, "customer": rng.integers(0, 200, 2400), "shop": rng.choice(list("abc"), 2400)})
    sales["amount"] = rng.gamma(2, 20, 2400).round(2)
    years = pd.DataFrame(1000 * np.exp(rng.normal(0.02, 0.03, (12, 40)).cumsum(axis=1)), columns=range(1980, 2020))
    months = pd.date_range("2001", periods=96, freq="MS").repeat(3)
    regions = pd.DataFrame({"Year": months.year, "Month": months.month_name(), "region": np.tile(list("NSE"), 96)})
    regions = regions.assign(cases=rng.gamma(9, 20, 288).round(1)).sort_values("region", kind="stable")
    tables = {"visits": visits, "sales": sales, "years": years.assign(land=list("ABCDEFGHIJKL")), "regions": regions}
    level = 50 + rng.normal(size=400).cumsum()
    gappy = pd.DataFrame({"day": pd.date_range("2020", periods=400), "level": level, "wind": rng.gamma(3, 2, 400)})
    tables["gappy"] = gappy.assign(level=gappy.level.mask(gappy.index % 41 == 7))
    tables["usage"] = gappy.assign(screen_time=rng.integers(30, 400, 400), time_step=np.arange(400) ** 2)
    files = {f"{name}.csv": table.to_csv(index=False).encode() for name, table in tables.items()}

    def outcome(name, *cells):
        found = audit_cells(IMPORTS, f"df = pd.read_csv('{name}.csv')", *cells, files=files)
        return [leak.kind for leak in found.findings] or found.verdict

    return outcome


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        ("df.pulse", "clean"),
        ("df.groupby('patient').pulse.transform(lambda own: own - own.mean())", "clean"),
        ("df.pulse - df.pulse.mean()", ["full-sample-statistic"]),
        ("df.groupby('patient').cost.transform('mean')", "undecided"),
    ],
)
def test_a_split_by_subject_allows_features_of_each_subjects_own_rows(audit, feature, expected):
    split = "train, test = next(GroupShuffleSplit(test_size=0.3).split(df, groups=df.patient))"
    report = "report(df.iloc[train], df.iloc[test], ['age', 'x'], 'cost')"
    assert audit("visits", f"df['x'] = {feature}", split, report) == expected


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("pd.get_dummies(df[['pulse', 'age']], columns=['age'], dtype=int)", "clean"),
        ("df[['patient', 'age', 'pulse']].apply(LabelEncoder().fit_transform)", "clean"),
        ("df[['pulse']].assign(age=df.age.astype('category').cat.codes)", "clean"),
        ("df[['pulse']].assign(age=df.age / df.age.max())", ["full-sample-statistic"]),
        ("df[['pulse']].assign(visits=df.groupby('patient').age.transform('count'))", ["full-sample-statistic"]),
    ],
)
def test_numbers_may_be_encoded_as_categories_before_the_split(audit, features, expected):
    report = "report(*train_test_split(X.assign(cost=df.cost)), list(X), 'cost')"
    assert audit("visits", f"df = df[df.index % 7 > 0]\nX = {features}", report) == expected


def test_validation_rows_with_the_same_labels_as_the_test_rows_are_not_taken_for_them(audit):
    choice = (
        "X, y, part = df[['age', 'pulse']], df.patient // 10, df.index % 4\n"
        "def score(alpha, train, test):\n    return Ridge(alpha).fit(X[train], y[train]).score(X[test], y[test])\n"
        "best = max([1, 1e5], key=lambda alpha: score(alpha, part < 2, part == 2))"
    )
    assert audit("visits", choice, "print(score(best, part < 3, part == 3))") == "clean"


DAILY = "d = df.set_index(pd.to_datetime(df.time)).amount.resample('D').sum().to_frame()"
WEEKLY = (
    "df['week'] = pd.to_datetime(df.time).dt.to_period('W').dt.start_time\n"
    "d = df.groupby(['week', 'shop']).amount.sum().reset_index()\n"
    "d['x'] = d.groupby('shop').amount.shift()"
)
BY_CUSTOMER = (
    "d = df[df.time < '2021-06'].groupby('customer').amount.agg(x='sum')\n"
    "d['amount'] = df[df.time > '2021-06'].groupby('customer').amount.sum()"
)
HALF_DAYS = (
    "time = pd.to_datetime(df.time)\nd = df.groupby([time.dt.normalize(), time.dt.hour < 12]).amount.sum().unstack()\n"
    "d = d.fillna(0).set_axis(['amount', 'x'], axis=1)"
)


@pytest.mark.parametrize(
    ("rows", "split", "expected"),
    [
        (f"{DAILY}\nd['x'] = d.amount.shift()", "d[:240], d[240:]", "clean"),
        (f"{DAILY}\nd['x'] = d.amount.shift()", "*train_test_split(d)", ["shuffled-split"]),
        (WEEKLY, "d[d.week < '2021-08-02'], d[d.week >= '2021-08-02']", "clean"),
        (BY_CUSTOMER, "*train_test_split(d)", "undecided"),
    ],
    ids=["daily", "shuffled-days", "weekly", "by-customer"],
)
def test_sales_that_are_added_up_are_not_accused_for_their_times_of_day(audit, rows, split, expected):
    assert audit("sales", rows, f"d = d.dropna()\nreport({split}, ['x'], 'amount')") == expected


@pytest.mark.parametrize("days", [230, 242])
def test_an_afternoon_may_be_predicted_from_its_morning(audit, days):
    assert audit("sales", HALF_DAYS, f"report(d[:{days}], d[{days}:], ['x'], 'amount')") in ("clean", "undecided")


@pytest.mark.parametrize(
    ("scale", "split", "expected"),
    [
        ("1", "d[d.year < '2012'], d[d.year >= '2012']", "clean"),
        ("1", "*train_test_split(d)", ["shuffled-split"]),
        (
            "d.groupby('land').value.transform('mean')",
            "d[d.year < '2012'], d[d.year >= '2012']",
            ["full-sample-statistic"],
        ),
    ],
)
def test_a_table_with_a_column_for_each_year_is_a_series(audit, scale, split, expected):
    melted = f"d = df.melt('land', var_name='year')\nd['x'] = d.groupby('land').value.shift() / {scale}"
    assert audit("years", melted, f"d = d.dropna()\nreport({split}, ['x'], 'value')") == expected


@pytest.mark.parametrize(("made", "expected"), [("shift", "clean"), ("diff", ["target-in-features"])])
def test_months_by_name_are_dates_and_regions_in_turn_are_examined(audit, made, expected):
    feature = f"df['x'] = df.groupby('region').cases.{made}()\ndf = df.dropna()"
    assert audit("regions", feature, "report(df[df.Year < 2007], df[df.Year >= 2007], ['x'], 'cases')") == expected


@pytest.mark.parametrize(("rows", "expected"), [("[:-4]", "clean"), ("", ["shuffled-split"])])
def test_a_forecast_of_four_years_is_a_test(audit, rows, expected):
    pytest.importorskip("statsmodels")
    forecast = (
        "from statsmodels.tsa.arima.model import ARIMA\ny = df.iloc[0, :40].to_numpy(float)\n"
        f"guess = ARIMA(np.log(y{rows}), order=(1, 1, 0)).fit().predict(36, 39)"
    )
    assert audit("years", forecast, "mean_absolute_error(y[-4:], np.exp(guess))") == expected


@pytest.mark.parametrize(("rows", "expected"), [("d", ["full-sample-statistic"]), ("rest", "undecided")])
def test_a_scaler_with_the_test_rows_is_found_among_sums_by_customer(audit, rows, expected):
    scaled = (
        "d = d.dropna()\nrest, test = train_test_split(d)\ntrain, validation = train_test_split(rest)\n"
        f"scaler = StandardScaler().fit({rows}[['x']])\n"
        "train, validation, test = (part.assign(x=scaler.transform(part[['x']])) for part in (train, validation, test))"
    )
    reports = "report(train, test, ['x'], 'amount')\nreport(train, validation, ['x'], 'amount')"
    assert audit("sales", BY_CUSTOMER, scaled, reports) == expected


@pytest.mark.parametrize(
    ("band", "expected"),
    [
        ("(df.pulse // 5).astype('category').cat.codes", "clean"),
        ("pd.cut(df.pulse, 8, labels=False)", ["full-sample-statistic"]),
    ],
)
def test_fixed_bands_may_be_numbered_before_the_split(audit, band, expected):
    assert audit("visits", f"df['x'] = {band}", "report(*train_test_split(df), ['age', 'x'], 'cost')") == expected


def test_a_test_row_that_has_only_last_years_figures_is_not_taken_for_last_years_row(audit):
    months = (
        "time = pd.to_datetime(df.time)\n"
        "d = df.groupby([time.dt.month.rename('month'), time.dt.day.rename('day')]).amount.sum().reset_index()\n"
        "d['so_far'] = d.groupby('month').amount.transform(lambda own: own.cumsum().shift(fill_value=0))\n"
        "d['last'] = d.groupby('day').amount.shift()\nd = d.dropna()"
    )
    report = "report(d[d.month < 10], d[d.month == 10], ['so_far', 'last'], 'amount')"
    assert audit("sales", months, report) in ("clean", "undecided")


@pytest.mark.parametrize(("rows", "expected"), [("slice(34, 40)", ["selection-on-test"]), ("slice(28, 34)", "clean")])
def test_a_trend_of_running_totals_may_not_be_chosen_by_the_test(audit, rows, expected):
    choice = (
        "y, t = df.iloc[:, :40].sum().cumsum().to_numpy(), np.arange(40.0)[:, None]\n"
        "def error(alpha, rows):\n"
        "    model = Ridge(alpha).fit(t[: rows.start], y[: rows.start])\n"
        "    return mean_absolute_error(y[rows], model.predict(t[rows]))\n"
        f"best = min([1, 1e3, 1e5], key=lambda alpha: error(alpha, {rows}))"
    )
    final = "print(mean_absolute_error(y[34:], Ridge(best).fit(t[:34], y[:34]).predict(t[34:])))"
    assert audit("years", choice, final) == expected


@pytest.mark.parametrize(("fill", "expected"), [("ffill", "clean"), ("interpolate", ["look-ahead-feature"])])
def test_a_lag_may_not_be_filled_from_the_day_that_it_predicts(audit, fill, expected):
    lag = f"d = df.assign(x=df.level.{fill}().shift()).dropna()"
    assert audit("gappy", lag, "report(d[:300], d[300:], ['x', 'wind'], 'level')") == expected


@pytest.mark.parametrize(("rows", "expected"), [("2", "clean"), ("3", ["selection-on-test"])])
def test_early_stopping_is_judged_where_every_set_has_the_same_few_rows(audit, rows, expected):
    pytest.importorskip("xgboost")
    fit = (
        "from xgboost import XGBRegressor\nX, y = df[['age']].clip(30, 60), df.cost\n"
        "part = pd.Series(range(len(df))) % 4\n"
        f"stop = [(X[part == {rows}], y[part == {rows}])]\n"
        "model = XGBRegressor(early_stopping_rounds=5).fit(X[part < 2], y[part < 2], eval_set=stop)"
    )
    assert audit("visits", fit, "print(model.score(X[part == 3], y[part == 3]))") == expected


def test_a_forecaster_with_a_long_season_stays_small_enough_to_save(audit):
    pytest.importorskip("statsmodels")
    forecast = (
        "import pickle\nfrom statsmodels.tsa.statespace.sarimax import SARIMAX\ny = df.level.ffill()\n"
        "model = SARIMAX(y[:360], order=(1, 0, 0), seasonal_order=(1, 1, 0, 90)).fit()\n"
        "steps = 40 if len(pickle.dumps(model)) < 20e6 else None\n"
        "print(mean_absolute_error(y[-steps:], model.get_forecast(steps).predicted_mean))"
    )
    assert audit("gappy", forecast) == "clean"


@pytest.mark.parametrize(("purged", "expected"), [(0, ["label-crosses-boundary"]), (1, "clean")])
def test_a_week_of_trading_days_is_known_by_the_sunday_that_dates_it(audit_cells, purged, expected):
    days = pd.bdate_range("2019", periods=800)
    prices = pd.DataFrame({"date": days, "close": 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 800).cumsum())})
    weeks = (
        "w = pd.read_csv('p.csv', index_col=0, parse_dates=True).close.resample('W').last().pct_change()\n"
        "d = pd.DataFrame({'x': w, 'y': w.shift(-1)}).dropna()"
    )
    report = f"report(d[: 120 - {purged}], d[120:], ['x'], 'y')"
    found = audit_cells(IMPORTS, weeks, report, files={"p.csv": prices.to_csv(index=False).encode()})
    assert ([leak.kind for leak in found.findings] or found.verdict) == expected


@pytest.mark.parametrize(("lag", "expected"), [(1, "clean"), (-2, ["look-ahead-feature"])])
def test_a_measurement_may_have_time_in_its_name(audit, lag, expected):
    lagged = f"df.index = pd.to_datetime(df.day)\ndf['x'] = df.sort_values('time_step').screen_time.shift({lag})"
    assert audit("usage", lagged, "df = df.dropna()\nreport(df[:300], df[305:], ['x'], 'wind')") == expected
