"""Model-written pairs of notebooks: one with a single leak, and the same one as a student would mend it."""

import numpy as np
import pandas as pd
import pytest

from tests.support import needs, outcome

IMPORTS = """\
import numpy as np, pandas as pd, yfinance as yf
from sklearn.linear_model import Ridge
from sklearn.metrics import classification_report, r2_score
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score, train_test_split
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier
"""
CLOSE = "close = yf.download('ABC', '2019-01-01', '2021-01-01', multi_level_index=False)['Close']"
LAGS = "X, y = close.shift().to_frame()[1:], close[1:]"
READ = "df = pd.read_csv('rows.csv')"
SCORE = "A, B, a, b = train_test_split(X, y, random_state=0)\nprint(Ridge().fit(A, a).score(B, b))"


def as_files(**columns):
    return {"rows.csv": pd.DataFrame(columns).to_csv(index=False).encode()}


@pytest.mark.parametrize(("method", "expected"), [("transform", "clean"), ("fit_transform", ["full-sample-statistic"])])
@pytest.mark.parametrize("end", [300, 400, 500])
def test_a_scaler_must_not_be_refitted_on_a_short_test(audit_cells, method, expected, end):
    windows = (
        f"prices, scaler = close.to_numpy()[:{end}, None], MinMaxScaler()\n"
        f"train, inputs = scaler.fit_transform(prices[:-20])[:, 0], scaler.{method}(prices[-50:])[:, 0]\n"
        "model = Ridge().fit([train[i - 30 : i] for i in range(30, len(train))], train[30:])\n"
        "shown = model.predict([inputs[i - 30 : i] for i in range(30, 50)])"
    )
    assert outcome(audit_cells(IMPORTS, CLOSE, windows)) == expected


@pytest.mark.parametrize(("centred", "expected"), [(False, "clean"), (True, ["look-ahead-feature"])])
def test_features_are_examined_though_validation_lies_before_a_test_that_is_scored_by_hand(
    audit_cells, centred, expected
):
    model = (
        f"X = close.rolling(9, center={centred}).mean().to_numpy()[20:-11, None]\ny = close.diff().to_numpy()[21:-10]\n"
        "model = Ridge().fit(X[:300], y[:300])\nprint(np.abs(model.predict(X[400:]) - y[400:]).mean())"
    )
    assert outcome(audit_cells(IMPORTS, CLOSE, model)) == expected


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ("close.rolling(5).mean()", "clean"),
        ("close.resample('W', label='left').mean()", "clean"),
        ("close.resample('W', label='left').mean().diff()", "clean"),
        ("close.resample('W-WED', label='left').mean().rolling(3).mean()", "clean"),
        ("close.shift(-3)", "clean"),
        ("close.rolling(5, center=True).mean()", ["label-crosses-boundary"]),
        ("close.rolling(4).mean().shift(-4)", ["label-crosses-boundary"]),
    ],
)
def test_a_forecasters_series_must_not_be_smoothed_across_the_split(audit_cells, series, expected):
    needs("statsmodels")
    forecast = (
        f"from statsmodels.tsa.arima.model import ARIMA\ny = {series}.dropna()\n"
        "print(r2_score(y[-30:], ARIMA(y[:-30].to_numpy(), order=(1, 1, 0)).fit().forecast(30)))"
    )
    assert outcome(audit_cells(IMPORTS, CLOSE, forecast)) == expected


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        ("df.big", "clean"),
        ("df.reading", "clean"),
        ("y > 100", ["target-in-features"]),
        ("y.round(-1)", ["target-in-features"]),
    ],
)
def test_a_feature_must_not_be_made_from_a_target_that_is_worked_out(audit_cells, feature, expected):
    reading, writing, age = np.random.default_rng(0).uniform(10, 90, (3, 300))
    files = as_files(reading=reading, writing=writing, age=age, big=(reading + writing > 100).astype(int))
    target = f"y = df.reading + df.writing\nX = df[['age']].assign(more={feature})"
    assert outcome(audit_cells(IMPORTS, READ, target, SCORE, files=files)) == expected


@pytest.mark.parametrize(("rare", "expected"), [("df.c2 == 'k0'", "clean"), ("counts < 15", ["full-sample-statistic"])])
def test_rare_categories_are_examined_beside_columns_that_have_more(audit_cells, rare, expected):
    rng = np.random.default_rng(0)
    words = {f"c{n}": rng.choice([f"k{k}" for k in range(10 * n)], 400) for n in (3, 4, 5, 6)}
    common = rng.permutation(np.repeat(["k0", "k1", "k2", "k3"], [10, 12, 178, 200]))
    merged = (
        f"counts = df.c2.map(df.c2.value_counts())\nX, y = pd.get_dummies(df.c2.mask({rare}, 'other')).join(df.x), df.y"
    )
    files = as_files(c2=common, x=rng.random(400), y=rng.random(400), **words)
    assert outcome(audit_cells(IMPORTS, READ, merged, SCORE, files=files)) == expected


def test_numbers_that_are_encoded_in_the_middle_of_a_wide_table_are_no_statistic(audit_cells):
    rng = np.random.default_rng(0)
    columns = {f"x{n}": rng.random(300) for n in range(70)} | {"x35": rng.integers(4000, 4050, 300)}
    encoded = "df['x35'] = LabelEncoder().fit_transform(df['x35'])\nX, y = df.drop(columns='y'), df.y"
    assert outcome(audit_cells(IMPORTS, READ, encoded, SCORE, files=as_files(**columns, y=rng.random(300)))) == "clean"


@pytest.mark.parametrize(
    "shown", ["classification_report(b, predicted)", "LabelEncoder().fit(np.union1d(b, predicted))"]
)
def test_classes_that_only_the_predictions_have_choose_no_model(audit_cells, shown):
    x = np.random.default_rng(0).random(300)
    rivals = (
        "A, B, a, b = df[['x']][:200], df[['x']][200:], df.y[:200], df.y[200:]\nfor depth in (2, 3, 9):\n"
        f"    predicted = DecisionTreeClassifier(max_depth=depth).fit(A, a).predict(B)\n    print({shown})"
    )
    files = as_files(x=np.r_[x[:200], x[200:] / 2], y=(np.r_[x[:200], x[200:] / 2] * 8).astype(int))
    assert not audit_cells(IMPORTS, READ, rivals, files=files).findings


def test_a_forecasts_validation_is_spared_if_its_test_fails(audit_cells):
    needs("statsmodels")
    lost = (
        "from statsmodels.tsa.arima.model import ARIMA\ny = (close - close[:-60].mean()).reset_index(drop=True)\n"
        "print(r2_score(y[-120:-60], ARIMA(y[:-120], order=(1, 0, 0)).fit().forecast(60)))\n"
        "print(r2_score(y[-60:], ARIMA(y[:-60], order=gone).fit().forecast(60)))"
    )
    assert outcome(audit_cells(IMPORTS, CLOSE, lost)) == "undecided"


def test_a_model_may_be_wrapped_for_mlflow(audit_cells):
    wrapped = "import mlflow\nclass Served(mlflow.pyfunc.PythonModel):\n    def made(self):\n        return Ridge()"
    x, y = np.random.default_rng(0).random((2, 200))
    model = "X, y = df[['x']], df.y\n" + SCORE.replace("Ridge()", "Served().made()")
    assert outcome(audit_cells(IMPORTS, READ, wrapped, model, files=as_files(x=x, y=y))) == "clean"


@pytest.mark.parametrize(("rows", "expected"), [("train", "clean"), ("df", ["full-sample-statistic"])])
def test_a_model_that_fills_in_blanks_must_not_learn_from_test_rows(audit_cells, rows, expected):
    x, z, y = np.random.default_rng(0).random((3, 400))
    filled = (
        "from sklearn.tree import DecisionTreeRegressor\ntrain, test = train_test_split(df, random_state=0)\n"
        f"known = {rows}.dropna()\nfiller = DecisionTreeRegressor().fit(known[['x']], known.z)\n"
        "df.loc[df.z.isna(), 'z'] = filler.predict(df.loc[df.z.isna(), ['x']])\nX, y = df[['x', 'z']], df.y"
    )
    files = as_files(x=x, z=np.where(np.arange(400) % 12, z, np.nan), y=y)
    assert outcome(audit_cells(IMPORTS, READ, filled, SCORE, files=files)) == expected


@pytest.mark.parametrize(("rows", "expected"), [("V, v", "clean"), ("B, b", ["selection-on-test"])])
def test_the_stages_of_a_booster_must_not_be_chosen_on_the_test(audit_cells, rows, expected):
    x, y = np.random.default_rng(0).random((2, 400))
    stages = (
        "from sklearn.ensemble import GradientBoostingRegressor as Booster\n"
        "A, B, a, b = train_test_split(df[['x']], df.y)\nA, V, a, v = train_test_split(A, a)\n"
        f"rows, labels = {rows}\n"
        "scores = [r2_score(labels, stage) for stage in Booster().fit(A, a).staged_predict(rows)]\n"
        "print(r2_score(b, Booster(n_estimators=1 + int(np.argmax(scores))).fit(A, a).predict(B)))"
    )
    assert outcome(audit_cells(IMPORTS, READ, stages, files=as_files(x=x, y=y))) == expected


@pytest.mark.parametrize(
    ("each_fold", "expected"),
    [("model = network()", "clean"), ("model.set_weights(first)", "clean"), ("pass", ["rows-in-both"])],
)
def test_a_network_must_start_afresh_in_each_fold(audit_cells, each_fold, expected):
    needs("keras")
    x, z, y = np.random.default_rng(0).random((3, 300))
    built = (
        "import keras\ndef network():\n    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])\n"
        "    model.compile('adam', 'mse')\n    return model\nmodel = network()\nfirst = model.get_weights()"
    )
    folds = (
        "from sklearn.model_selection import KFold\nX, y = df[['x', 'z']].to_numpy(), df.y.to_numpy()\n"
        f"for train, test in KFold(3).split(X):\n    {each_fold}\n"
        "    model.fit(X[train], y[train])\n    model.fit(X[train], y[train])\n    model.evaluate(X[test], y[test])"
    )
    assert outcome(audit_cells(IMPORTS, READ, built, folds, files=as_files(x=x, z=z, y=y))) == expected


@pytest.mark.parametrize(("end", "expected"), [(400, "clean"), (None, ["full-sample-statistic"])])
def test_a_scaler_may_see_validation_rows_where_no_score_is_seen(audit_cells, end, expected):
    corrected = (
        f"values = close.to_numpy()[:, None]\nscaled = MinMaxScaler().fit(values[:{end}]).transform(values)[:, 0]\n"
        "X, y = np.array([scaled[i - 10 : i] for i in range(10, len(scaled))]), scaled[10:]\n"
        "model = Ridge().fit(X[:300], y[:300])\nbias = np.mean(y[300:390] - model.predict(X[300:390]))\n"
        "shown = model.predict(X[390:]) + bias"
    )
    assert outcome(audit_cells(IMPORTS, CLOSE, corrected)) == expected


def test_a_scaler_of_the_training_rows_is_not_blamed_for_folds_over_all_rows(audit_cells):
    x, z, y = np.random.default_rng(0).random((3, 300))
    both = (
        "from sklearn.model_selection import cross_val_score\nA, B, a, b = train_test_split(df[['x', 'z']], df.y)\n"
        "scaler = StandardScaler().fit(A)\nA, B = scaler.transform(A), scaler.transform(B)\n"
        "print(Ridge().fit(A, a).score(B, b), cross_val_score(Ridge(), np.vstack([A, B]), np.r_[a, b]))"
    )
    assert not audit_cells(IMPORTS, READ, both, files=as_files(x=x, z=z, y=y)).findings


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("close == close.rolling(11).max()", "clean"),
        ("close.pct_change() > close[:300].pct_change().quantile(0.9)", "clean"),
        ("np.isin(range(len(close)), argrelmax(close.to_numpy(), order=5))", ["look-ahead-feature"]),
    ],
)
@pytest.mark.parametrize("form", ["", ".to_numpy()"])
def test_a_rare_flag_must_not_wait_for_later_days(audit_cells, flag, form, expected):
    table = (
        "from scipy.signal import argrelmax\n"
        f"df = close.to_frame().assign(peak=1 * ({flag}), y=close.shift(-1)).dropna()\n"
        f"X, y = df[['Close', 'peak']]{form}, df.y{form}"
    )
    test = "print(Ridge().fit(X[:399], y[:399]).score(X[400:], y[400:]))"
    assert outcome(audit_cells(IMPORTS, CLOSE, table, test)) == expected


@pytest.mark.parametrize(("rows", "expected"), [("train", "clean"), ("df", ["full-sample-statistic"])])
def test_categories_must_not_be_numbered_by_the_test_rows_target(audit_cells, rows, expected):
    generator = np.random.default_rng(0)
    files = as_files(job=generator.choice(list("abcdefgh"), 400), age=generator.random(400), y=generator.random(400))
    code = (
        "train, test = train_test_split(df, random_state=0)\n"
        f"order = {rows}.groupby('job').y.mean().rank()\n"
        "A, B = (part[['age']].assign(job=part.job.map(order)) for part in (train, test))\n"
        "print(Ridge().fit(A, train.y).score(B, test.y))"
    )
    assert outcome(audit_cells(IMPORTS, READ, code, files=files)) == expected


def test_a_fold_as_long_as_the_test_is_not_taken_for_it(audit_cells):
    code = (
        "from sklearn.datasets import make_regression\n"
        "X, y = make_regression(500, 4, noise=9, random_state=0)\n"
        "A, B, a, b = train_test_split(X, y, test_size=100)\n"
        "scaler = MinMaxScaler().fit(A)\nA, B = scaler.transform(A), scaler.transform(B)\n"
        "print(r2_score(b, Ridge().fit(A, a).predict(B)))\n"
        "level, last = np.zeros((400, 2)), np.zeros((100, 2))\n"
        "for inner, held in KFold(4).split(A):\n"
        "    for alpha in (0, 1):\n"
        "        model = Ridge(alpha).fit(A[inner], a[inner])\n"
        "        level[held, alpha] = model.predict(A[held])\n"
        "        last[:, alpha] += model.predict(B) / 4\n"
        "print(r2_score(b, Ridge().fit(level, a).predict(last)))"
    )
    assert outcome(audit_cells(IMPORTS, code)) == "clean"


@pytest.mark.parametrize("noise", [0, 1])
def test_an_autoencoders_labels_are_no_target(audit_cells, noise):
    code = (
        "from sklearn.datasets import load_diabetes\n"
        "A, B, a, b = train_test_split(*load_diabetes(return_X_y=True))\n"
        f"coder = Ridge().fit(A + {noise} * np.random.default_rng(0).normal(0, 0.01, A.shape), A)\n"
        "print(r2_score(B, coder.predict(B)))\n"
        "print(Ridge().fit(coder.predict(A), a).score(coder.predict(B), b))"
    )
    assert not audit_cells(IMPORTS, code).findings


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
@pytest.mark.parametrize(
    ("rows", "alpha", "expected"),
    [
        ("X, y", "max(scores, key=scores.get)", ["selection-on-test"]),
        ("A, a", "max(scores, key=scores.get)", "clean"),
        ("X, y", "0.1", "clean"),
    ],
)
def test_folds_over_all_rows_must_not_choose_the_tested_model(audit_cells, scoring, rows, alpha, expected):
    code = (
        "from sklearn.datasets import load_diabetes\n"
        "X, y = load_diabetes(return_X_y=True)\nA, B, a, b = train_test_split(X, y)\n"
        f"scores = {{k: cross_val_score(Ridge(k), {rows}, scoring={scoring!r}).mean() for k in (0.1, 3, 50)}}\n"
        f"print(Ridge({alpha}).fit(A, a).score(B, b))"
    )
    assert outcome(audit_cells(IMPORTS, code)) == expected


@pytest.mark.parametrize(("days", "expected"), [(400, "clean"), (None, ["selection-on-test"])])
def test_ordered_folds_over_the_test_days_must_not_choose_the_tested_model(audit_cells, days, expected):
    code = (
        f"score = lambda k: cross_val_score(Ridge(k), X[:{days}], y[:{days}], cv=TimeSeriesSplit(4)).mean()\n"
        "print(Ridge(max([0.1, 500, 9000], key=score)).fit(X[:400], y[:400]).score(X[400:], y[400:]))"
    )
    assert outcome(audit_cells(IMPORTS, CLOSE, LAGS, code)) == expected


@pytest.mark.parametrize(("days", "expected"), [(400, "undecided"), (None, ["full-sample-statistic"])])
def test_folds_up_to_the_last_day_are_the_test(audit_cells, days, expected):
    code = f"cross_val_score(Ridge(), MinMaxScaler().fit_transform(X[:{days}]), y[:{days}], cv=TimeSeriesSplit(4))"
    assert outcome(audit_cells(IMPORTS, CLOSE, LAGS, code)) == expected


@pytest.mark.parametrize(
    ("fitted", "scored", "expected"),
    [
        ("ARIMA(y[:400], order=(1, 1, 0)).fit().apply(y)", 400, "clean"),
        ("ARIMA(y, order=(1, 1, 0)).fit()", 0, "clean"),
        ("ARIMA(y, order=(1, 1, 0)).fit()", 400, ["label-crosses-boundary"]),
    ],
)
def test_a_forecasters_fitted_values_are_its_predictions(audit_cells, fitted, scored, expected):
    needs("statsmodels")
    code = (
        "from statsmodels.tsa.arima.model import ARIMA\ny = close.reset_index(drop=True)\n"
        f"print(r2_score(y[{scored}:], {fitted}.fittedvalues[{scored}:]))"
    )
    assert outcome(audit_cells(IMPORTS, CLOSE, code)) == expected


@pytest.mark.parametrize("dates", ["close.asfreq('B').ffill()", "close.reset_index(drop=True)"])
@pytest.mark.parametrize(
    "score",
    [
        "r2_score(y, np.exp(ARIMA(np.log(y), order=(1, 0, 0)).fit().fittedvalues))",
        "r2_score(y, np.exp(ARIMA(np.log(y), order=(1, 0, 0)).fit().predict()))",
        "r2_score(y[1:], VAR(pd.DataFrame({'y': y, 'z': y**2})).fit(1).fittedvalues.y)",
    ],
)
def test_a_forecasters_training_error_is_no_test_in_any_units(audit_cells, dates, score):
    needs("statsmodels")
    found = audit_cells(IMPORTS, "from statsmodels.tsa.api import ARIMA, VAR", CLOSE, f"y = {dates}\nprint({score})")
    assert outcome(found) == "clean"
