"""Model-written notebooks whose models are not scikit-learn's."""

import numpy as np
import pandas as pd
import pytest

from tests.support import needs

WINDOWS = """\
import numpy as np, yfinance as yf
from sklearn.preprocessing import MinMaxScaler
close = yf.download("ABC", start="2020-01-01", end="2022-01-01")["Close"].values
scaled = MinMaxScaler().fit(close{rows}).transform(close)
X, y = np.array([scaled[i - 20 : i] for i in range(20, len(scaled))]), scaled[20:, 0]
"""
NETWORK = """\
import keras
model = keras.Sequential([keras.Input((20, 1)), keras.layers.LSTM(50), keras.layers.Dense(1)])
model.compile("adam", "mse")
history = model.fit(X[:380], y[:380], epochs=10_000, validation_data=(X[380:], y[380:]))
print(history.history["val_loss"][9_999], np.mean((model.predict(X[380:])[:, 0] - y[380:]) ** 2))
"""
CANCER = """\
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
X, y = load_breast_cancer(return_X_y=True)
A, B, a, b = train_test_split(X[:, :4]{scale}, y)
"""


@pytest.mark.parametrize(("rows", "kinds"), [("", ["full-sample-statistic"]), ("[:400]", [])])
def test_a_network_on_windows_is_judged_without_being_trained(audit_cells, rows, kinds):
    needs("keras")
    found = audit_cells(WINDOWS.format(rows=rows), NETWORK)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    ("package", "scale", "fit", "kinds"),
    [
        ("statsmodels.api", "", "lib.Logit(a, A).fit().predict(B)", []),
        ("statsmodels.api", " / X[:, :4].max(0)", "lib.OLS(a, A).fit().predict(B)", ["full-sample-statistic"]),
        ("lightgbm", " - X[:, :4].mean(0)", "lib.train({}, lib.Dataset(A, a)).predict(B)", ["full-sample-statistic"]),
        ("xgboost", "", "lib.train({}, lib.DMatrix(A, a)).predict(lib.DMatrix(B))", []),
        (
            "xgboost",
            "",
            "rows = lib.DMatrix(B, b)\n"
            "lib.train({}, lib.DMatrix(A, a), 9, [(rows, 'b')], early_stopping_rounds=2).predict(rows)",
            ["selection-on-test"],
        ),
        (
            "xgboost",
            "",
            "lib.XGBClassifier(early_stopping_rounds=5).fit(A, a, eval_set=[(B, b)]).score(B, b)",
            ["selection-on-test"],
        ),
        ("xgboost", "", "lib.XGBClassifier().fit(A, a).get_booster().predict(lib.DMatrix(B))", []),
        (
            "lightgbm",
            " - X[:, :4].mean(0)",
            "lib.LGBMRegressor().fit(A, a).booster_.predict(B)",
            ["full-sample-statistic"],
        ),
        ("catboost", "", "lib.CatBoostClassifier().fit(lib.Pool(A, a)).predict_proba(B)", []),
        ("catboost", " / X[:, :4].max(0)", "lib.CatBoostRegressor().fit(A, a).score(B, b)", ["full-sample-statistic"]),
        ("catboost", "", "lib.CatBoostClassifier().fit(A, a, eval_set=(B, b)).score(B, b)", ["selection-on-test"]),
        ("catboost", "", "lib.CatBoostClassifier(use_best_model=False).fit(A, a, eval_set=(B, b)).score(B, b)", []),
        (
            "catboost",
            "",
            "from sklearn.model_selection import GridSearchCV\n"
            "GridSearchCV(lib.CatBoostClassifier(), {'depth': [2, 3]}, scoring='roc_auc').fit(A, a).score(B, b)",
            [],
        ),
    ],
)
def test_other_libraries_are_watched(audit_cells, package, scale, fit, kinds):
    needs(package.partition(".")[0])
    found = audit_cells(f"import {package} as lib", CANCER.format(scale=scale), fit)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_a_model_of_another_library_shows_a_leak_by_what_it_is_given(audit_cells):
    needs("mlxtend")
    fit = "from mlxtend.regressor import LinearRegression\nm = LinearRegression()\nm.fit(A, 1.0 * a)\nm.predict(B)"
    assert audit_cells(CANCER.format(scale=" / X[:, :4].max(0)"), fit).verdict == "leaking"
    assert audit_cells(CANCER.format(scale=""), fit).verdict == "undecided"


FORECASTS = {
    "statsmodels": "from statsmodels.tsa.arima.model import ARIMA\nfit = ARIMA(train.y, order=(1, 1, 0)).fit()\n"
    "ahead = fit.forecast(9)\nguess = fit.predict(len(df) - 30, len(df) - 1)",
    "prophet": "from prophet import Prophet\nguess = Prophet().fit(train).predict(df[['ds']])['yhat'][-30:]",
    "pmdarima": "from pmdarima import auto_arima\nguess = auto_arima(train.y).predict(30)",
}


@pytest.mark.parametrize("package", FORECASTS)
@pytest.mark.parametrize(("rows", "kinds"), [("", ["label-crosses-boundary"]), ("[:-30]", [])])
def test_a_forecast_must_not_be_scored_on_the_days_of_its_fit(audit_cells, package, rows, kinds):
    needs(package)
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.metrics import r2_score\n"
        "df = yf.download('ABC', '2020-01-01', '2021-01-01')['Close'].reset_index().set_axis(['ds', 'y'], axis=1)",
        f"train = df{rows}\n{FORECASTS[package]}\nprint(r2_score(df.y[-30:], guess))",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_a_forecast_that_is_seen_in_part_is_neither_accused_nor_cleared(audit_cells):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom statsmodels.tsa.arima.model import ARIMA",
        "y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close']['ABC'].reset_index(drop=True)",
        "fit = ARIMA(y[:-30]).fit()\nfit.predict(180, 210, dynamic=True)",
        "print((fit.forecast(30).values - y[-30:]).mean())",
    )
    assert (found.verdict, "fails" in str(found.doubts)) == ("undecided", False)


def test_a_forecast_whose_score_fails_is_not_cleared(audit_cells):
    needs("statsmodels")
    found = audit_cells(ORDERS, "guess = ARIMA(y[:-30]).fit().forecast(30)", "my_own_error(y[-60:-30], guess)")
    assert (found.verdict, "cell 3, line 1 fails: NameError" in str(found.doubts)) == ("undecided", True)


WITH_A_REGRESSOR = {
    "statsmodels": "from statsmodels.tsa.arima.model import ARIMA\n"
    "guess = ARIMA(train.y, train.x).fit().predict(0, len(df) - 1, exog=test.x)[-30:]",
    "prophet": "from prophet import Prophet\n"
    "guess = Prophet().add_regressor('x').fit(train).predict(pd.concat([train, test]))['yhat'][-30:]",
    "pmdarima": "from pmdarima import auto_arima\nguess = auto_arima(train.y, train[['x']]).predict(30, test[['x']])",
}


@pytest.mark.parametrize("package", WITH_A_REGRESSOR)
@pytest.mark.parametrize(
    ("x", "known", "kinds"),
    [
        ("df.y.shift(1)", "df.x[-30:]", []),
        ("df.y.shift(1)", "df.x[-130:-100]", []),  # past values stand in for the unknown ones
        ("df.ds.dt.dayofweek", "df.x[-30:]", []),
        ("df.y.shift(1) / df.y.mean()", "df.x[-30:]", ["full-sample-statistic"]),
        ("df.y.rolling(5, center=True, min_periods=1).mean()", "df.x[-30:]", ["look-ahead-feature"]),
        ("df.y.diff()", "df.x[-30:]", ["target-in-features"]),
    ],
)
def test_the_regressors_of_a_forecaster_are_examined_as_features(audit_cells, package, x, known, kinds):
    needs(package)
    found = audit_cells(
        "import pandas as pd, yfinance as yf\nfrom sklearn.metrics import r2_score\n"
        "df = yf.download('ABC', '2020-01-01', '2021-01-01')['Close'].reset_index().set_axis(['ds', 'y'], axis=1)",
        f"df = df.assign(x={x})[1:].reset_index(drop=True)\ntrain, test = df[:-30], df[-30:].assign(x={known}.values)",
        f"{WITH_A_REGRESSOR[package]}\nprint(r2_score(test.y, guess))",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(("x", "kinds"), [("y.shift(1)", []), ("y.diff()", ["target-in-features"])])
def test_regressors_are_examined_in_a_long_forecast_that_is_only_plotted(audit_cells, x, kinds):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom statsmodels.tsa.arima.model import ARIMA",
        f"y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close']['ABC'].reset_index(drop=True)\nx = {x}",
        "ARIMA(y[-70:-40], x[-70:-40]).fit().forecast(40, exog=x[-40:]).plot()",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    ("callbacks", "afterwards", "verdict"),
    [
        ("[TensorBoard()]", "", "clean"),
        ("[[TensorBoard()], EarlyStopping()]", "", "undecided"),
        ("[]", "model.fit(A, a, validation_data=(B, b), callbacks=[EarlyStopping()])", "undecided"),
        ("[[TensorBoard(), EarlyStopping()]]", "model.evaluate(B, b)", "leaking"),
        ("[]", "test = B, b\nmodel.fit(A, a, validation_data=test, callbacks=[EarlyStopping()])", "leaking"),
        ("[]", "test = B, b\nmodel.fit(A, a, validation_data=test)", "clean"),
    ],
)
def test_a_networks_callbacks_decide_what_its_held_out_rows_are(audit_cells, callbacks, afterwards, verdict):
    needs("keras")
    found = audit_cells(
        CANCER.format(scale=""),
        "import keras\nfrom keras.callbacks import EarlyStopping, TensorBoard",
        "model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])\nmodel.compile('adam', 'mse')",
        f"model.fit(A, a, validation_data=(B, b), callbacks={callbacks})\n{afterwards}",
    )
    assert (found.verdict, "no test is left" in str(found.doubts)) == (verdict, verdict == "undecided")


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ("logs['val_loss'] < 0.01", "leaking"),
        ("logs.get('mae') < 0.1 and logs.get('val_mae') < 0.1", "leaking"),
        ("len(self.seen) > 5 and self.seen[-1] > min(self.seen[:-5])", "leaking"),
        ("logs['loss'] < 0.01", "clean"),
        ("epoch == 3", "clean"),
    ],
)
def test_a_callback_of_the_notebooks_own_must_not_stop_by_the_test(audit_cells, rule, verdict):
    needs("keras")
    stop = (
        "class Stop(keras.callbacks.Callback):\n"
        "    def on_train_begin(self, logs=None):\n        self.seen = []\n"
        "    def on_epoch_end(self, epoch, logs=None):\n        self.seen.append(logs['val_loss'])\n"
        f"        if {rule}:\n            self.model.stop_training = True"
    )
    found = audit_cells(
        CANCER.format(scale=""),
        f"import keras\n{stop}",
        "model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])",
        "model.compile('adam', 'mse', metrics=['mae'])",
        "model.fit(A, a, validation_data=(B, b), callbacks=[Stop()])\nmodel.evaluate(B, b)",
    )
    assert found.verdict == verdict


@pytest.mark.parametrize(("end", "kinds"), [(-60, []), (-30, ["selection-on-test"])])
def test_a_kind_of_smoothing_must_not_be_chosen_on_the_test(audit_cells, end, kinds):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom statsmodels.tsa.api import ExponentialSmoothing",
        "from sklearn.metrics import r2_score",
        "y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close'].values[:, 0]",
        "def score(trend, end):\n"
        "    return r2_score(y[end:][:30], ExponentialSmoothing(y[:end], trend=trend).fit().forecast(30))",
        f"score(max([None, 'add'], key=lambda trend: score(trend, {end})), -30)",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_several_arimas_that_are_scored_on_all_days_are_honest(audit_cells):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.metrics import r2_score\nfrom statsmodels.tsa.arima.model import ARIMA",
        "y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close'].values[:, 0]",
        "for p in (1, 2):\n    print(r2_score(y, ARIMA(y[:-30], order=(p, 0, 0)).fit().predict(0, len(y) - 1)))",
    )
    assert (found.findings, found.doubts) == ([], [])


def test_a_network_inside_a_search_is_not_trained(audit_cells):
    needs("scikeras")
    search = (
        "import keras\nfrom scikeras.wrappers import KerasRegressor\n"
        "net = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])\n"
        "KerasRegressor(net, loss='mse', epochs=100_000).fit(A, a).score(B, b)"
    )
    assert audit_cells(CANCER.format(scale=""), search).verdict == "clean"


@pytest.mark.parametrize(("rows", "kinds"), [("", ["full-sample-statistic"]), ("[:400]", [])])
def test_a_network_with_two_inputs_is_not_trained(audit_cells, rows, kinds):
    needs("keras")
    network = (
        "import keras\nflat, steps = keras.Input((20,)), keras.Input((20, 1))\n"
        "joined = keras.layers.concatenate([flat, keras.layers.LSTM(5)(steps)])\n"
        "model = keras.Model([flat, steps], keras.layers.Dense(1)(joined))\nmodel.compile('adam', 'mse')\n"
        "model.fit([X[:380, :, 0], X[:380]], y[:380], epochs=10_000)\n"
        "print(model.evaluate([X[380:, :, 0], X[380:]], y[380:]), model.predict([X[-1:, :, 0], X[-1:]])[0, 0])"
    )
    found = audit_cells(WINDOWS.format(rows=rows), network)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ("ahead = fit.forecast(30)\nprint(ahead.tail())", "clean"),
        ("ahead = fit.predict(len(y) - 30, len(y) + 5, dynamic=True)", "undecided"),
        ("from sklearn.metrics import r2_score\nr2_score(y[-30:], fit.predict(len(y) - 30, dynamic=True))", "leaking"),
        ("ahead = fit.predict(len(y) - 30)\nprint(abs(ahead - y[-30:]).max())", "leaking"),
        ("ahead = fit.predict(len(y) - 30)\nprint(abs(y.values[-30:] - ahead).max())", "leaking"),
        ("ahead = fit.predict(len(y) - 30)\nprint(abs(ahead.values - y.values[-30:]).max())", "undecided"),
        ("from statsmodels.tools.eval_measures import rmse\nprint(rmse(y[-30:], fit.predict(200)[-30:]))", "leaking"),
        ("from sklearn.metrics import r2_score\nprint(r2_score(y, fit.predict()))", "clean"),
        ("print(((fit.fittedvalues[1:] - y[1:]) ** 2).sum())", "clean"),
        ("late = y.index > 200\nprint(((fit.fittedvalues[late] - y[late]) ** 2).sum())", "leaking"),
        ("print(((fit.fittedvalues - y.tail(30)) ** 2).sum())", "undecided"),
        (
            "from sklearn.metrics import r2_score\nprint(r2_score(y, fit.predict()))\n"
            "print(r2_score(y[-30:], ARIMA(y[:-30], order=(1, 0, 0)).fit().forecast(30)))",
            "clean",
        ),
        ("ahead = fit.forecast(30)\nprint((fit.resid[-30:] ** 2).mean())", "undecided"),
    ],
)
def test_a_model_of_every_day_is_clean_unless_some_days_pass_for_a_test(audit_cells, use, verdict):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom statsmodels.tsa.arima.model import ARIMA",
        "y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close']['ABC'].reset_index(drop=True)",
        f"fit = ARIMA(y).fit()\n{use}",
    )
    assert (found.verdict, "fails" in str(found.doubts)) == (verdict, False)
    assert ("tests no model" in str(found.notes)) == (verdict == "clean" and "ARIMA" not in use)


ORDERS = """\
import yfinance as yf
from sklearn.metrics import mean_squared_error as error
from statsmodels.tsa.arima.model import ARIMA
y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close']['ABC'].reset_index(drop=True)
def by_aic(days):
    return min([(1, 1, 0), (2, 1, 1)], key=lambda o: ARIMA(days, order=o).fit().aic)
def best_for(days):
    return min([(1, 1, 0), (1, 0, 0)], key=lambda o: error(days[-30:], ARIMA(days[:-30], order=o).fit().forecast(30)))
"""


@pytest.mark.parametrize(
    ("package", "order", "score", "kinds"),
    [
        ("statsmodels", "best_for(y)", "error(y[-30:], guess)", ["selection-on-test"]),
        ("statsmodels", "best_for(y[:-30])", "error(y[-30:], guess)", []),
        ("statsmodels", "best_for(y[:-30])", "abs(y[-30:] - guess).mean()", []),
        ("statsmodels", "by_aic(y)", "error(y[-30:], guess)", ["selection-on-test"]),
        ("statsmodels", "by_aic(y[:-30])", "error(y[-30:], guess)", []),
        ("statsmodels", "print(by_aic(y)) or (0, 1, 0)", "error(y[-30:], guess)", []),
        ("statsmodels", "by_aic(y)", "guess.plot(), y[-30:].plot()", ["selection-on-test"]),
        ("statsmodels", "by_aic(y[:-30])", "guess.plot(), y[-30:].plot()", []),
        ("statsmodels", "by_aic(y[:-15])", "guess.plot(), y[-30:].plot()", []),  # 15 days may be validation
        ("pmdarima", "lib.auto_arima(y).order", "error(y[-30:], guess)", ["selection-on-test"]),
        ("pmdarima", "lib.auto_arima(y[:-30]).order", "error(y[-30:], guess)", []),
        ("pmdarima", "print(lib.auto_arima(y).order) or (0, 1, 0)", "error(y[-30:], guess)", []),
    ],
)
def test_a_forecasters_orders_must_not_be_chosen_on_the_test_days(audit_cells, package, order, score, kinds):
    needs(package)
    forecast = f"import {package} as lib\nguess = ARIMA(y[:-30], order={order}).fit().forecast(30)"
    found = audit_cells(ORDERS, forecast, score)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize("use", ["error(y[-30:], guess)", "guess.plot(), y[-30:].plot()"])
@pytest.mark.parametrize(("days", "kinds"), [("y", ["selection-on-test"]), ("y[:-30]", [])])
def test_a_refit_on_the_training_days_keeps_the_orders_that_the_search_chose(audit_cells, days, use, kinds):
    needs("pmdarima")
    forecast = f"import pmdarima\nmodel = pmdarima.auto_arima({days})\nguess = model.fit(y[:-30]).predict(30)"
    found = audit_cells(ORDERS, forecast, use)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize("score", ["error", "lambda y, guess: abs(y.values - guess.values).mean()"])
@pytest.mark.parametrize(("days", "kinds"), [("df", ["selection-on-test"]), ("df[:-30]", [])])
def test_prophets_settings_must_not_be_chosen_on_the_test_days(audit_cells, days, score, kinds):
    needs("prophet")
    search = (
        "from prophet import Prophet\n"
        "df = yf.download('ABC', '2020-01-01', '2021-01-01')['Close'].reset_index().set_axis(['ds', 'y'], axis=1)\n"
        f"score = {score}\n"
        "def loss(days, growth):\n"
        "    return score(days.y[-30:], Prophet(growth=growth).fit(days[:-30]).predict(days[-30:]).yhat)\n"
        f"best = min(['linear', 'flat'], key=lambda growth: loss({days}, growth))\n"
        "print(loss(df, best))"
    )
    found = audit_cells(ORDERS, search)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize("end", [-24, None])
def test_a_monthly_forecast_begins_after_the_last_day_of_its_last_month(audit_cells, end):
    needs("statsmodels")
    forecast = (
        "y = yf.download('ABC', '2012-01-01', '2021-01-01')['Close']['ABC'].resample('MS').mean()\n"
        "summer = y.index.month.isin([6, 7, 8]).astype(float)\n"
        f"guess = ARIMA(y[:{end}], summer[:{end}]).fit().forecast(24, exog=summer[-24:])"
    )
    found = audit_cells(ORDERS, forecast)
    assert (found.findings, found.doubts) == ([], [])


def test_scores_on_earlier_days_may_choose_among_forecasts_that_are_already_made(audit_cells):
    needs("statsmodels")
    choice = (
        "def forecasts(days):\n"
        "    return [ARIMA(days, order=order).fit().forecast(30).values for order in [(1, 1, 0), (1, 0, 0)]]\n"
        "final = forecasts(y[:-30])\n"
        "errors = [error(y[-60:-30], guess) for guess in forecasts(y[:-60])]\n"
        "print(error(y[-30:], final[errors.index(min(errors))] + 1))"
    )
    assert not audit_cells(ORDERS, choice).findings


@pytest.mark.parametrize(("rows", "kinds"), [("data=(B, b)", ["selection-on-test"]), ("split=0.2", [])])
def test_a_tuner_must_not_choose_a_network_on_the_test_rows(audit_cells, rows, kinds):
    needs("keras_tuner")
    tuning = (
        "import keras, keras_tuner\ndef build(hp):\n"
        "    net = keras.Sequential([keras.layers.Dense(hp.Int('units', 2, 9)), keras.layers.Dense(1)])\n"
        "    return net.compile('adam', 'mse') or net\n"
        f"tuner = keras_tuner.RandomSearch(build, 'val_loss', 2)\ntuner.search(A, a, validation_{rows})\n"
        "net = build(tuner.get_best_hyperparameters()[0])\nnet.fit(A, a)\nnet.evaluate(B, b)"
    )
    found = audit_cells(CANCER.format(scale=""), tuning)
    assert [(leak.kind, leak.cell, leak.line) for leak in found.findings] == [(kind, 2, 6) for kind in kinds]
    assert found.verdict != "undecided"


@pytest.mark.parametrize(("filling", "kinds"), [("pl.col('x').mean()", ["full-sample-statistic"]), ("0", [])])
def test_a_table_that_polars_reads_is_followed(audit_cells, filling, kinds):
    needs("polars")
    rows = [f"{at * 37 % 101 if at % 9 else ''},{at * 53 % 97},{at * 71 % 89}" for at in range(200)]
    found = audit_cells(
        "import polars as pl\nfrom sklearn.linear_model import Ridge",
        f"df = pl.read_csv('/kaggle/input/t.csv').with_columns(pl.col('x').fill_null({filling}))",
        "X, y = df.drop('y').to_numpy(), df['y'].to_numpy()\nRidge().fit(X[:140], y[:140]).score(X[140:], y[140:])",
        files={"t.csv": "\n".join(["x,z,y", *rows]).encode()},
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize("values", ["np.log(y.values)", "np.diff(y.values)", "y.rolling(5).sum().values[4::2]"])
def test_a_forecast_of_logarithms_steps_or_sums_is_judged_without_a_score(audit_cells, values):
    needs("statsmodels")
    forecast = f"import numpy as np\nv = {values}\nabs(ARIMA(v[:-30]).fit().forecast(30) - v[-30:]).mean()"
    assert audit_cells(ORDERS, forecast).verdict == "clean"


def test_fitted_values_that_are_worked_out_row_by_row_are_no_test(audit_cells):
    needs("statsmodels")
    smoothing = (
        "from statsmodels.api import OLS\nX = y.values[[(at - 1, at - 2) for at in range(2, len(y))]]\n"
        "fit = OLS(y.values[2:], X).fit()\nsmooth = [fit.predict(row) for row in X]"
    )
    found = audit_cells(ORDERS, smoothing)
    assert (found.verdict, "tests no model" in str(found.notes)) == ("clean", True)


@pytest.mark.parametrize(("rows", "verdict"), [("[:-30]", "clean"), ("", "leaking")])
def test_rough_values_without_dates_are_a_series_if_they_are_forecast(audit_cells, rows, verdict):
    needs("statsmodels")
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.metrics import r2_score\nfrom statsmodels.tsa.arima.model import ARIMA",
        f"y = pd.read_csv('v.csv')['visits']\nr2_score(y[-30:], ARIMA(y{rows}).fit().predict(0, len(y) - 1)[-30:])",
        files={"v.csv": "\n".join(["visits", *(str(100 + at**3 % 997) for at in range(200))]).encode()},
    )
    assert found.verdict == verdict


def test_a_subclassed_network_is_judged_without_being_trained(audit_cells):
    needs("keras")
    network = (
        "import keras\nclass Net(keras.Model):\n    def __init__(self):\n        super().__init__()\n"
        "        self.last = keras.layers.Dense(1)\n    def call(self, x):\n        return self.last(x)\n"
        "net = Net()\nnet.compile('adam', 'mse')\nnet.fit(A, a, epochs=100_000)\nnet.evaluate(B, b)"
    )
    assert audit_cells(CANCER.format(scale=""), network).verdict == "clean"


STUDIES = {
    "optuna": "import optuna\nstudy = optuna.create_study()\n"
    "study.optimize(lambda trial: loss(trial.suggest_float('alpha', 1, 999)), n_trials=20_000)\n"
    "best = study.best_params",
    "hyperopt": "from hyperopt import fmin, hp, tpe\n"
    "best = fmin(loss, hp.uniform('alpha', 1, 999), tpe.suggest, 20_000)",
}


@pytest.mark.parametrize("package", STUDIES)
@pytest.mark.parametrize(("rows", "kinds"), [("B, b", ["selection-on-test"]), ("A, a", [])])
def test_a_study_is_judged_by_a_few_trials(audit_cells, package, rows, kinds):
    needs(package)
    loss = f"from sklearn.linear_model import Ridge\ndef loss(alpha): return -Ridge(alpha).fit(A, a).score({rows})"
    test = "print(Ridge(**best).fit(A, a).score(B, b))"
    found = audit_cells(CANCER.format(scale=""), loss, STUDIES[package], test, timeout=20)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(("rows", "kinds"), [("X[:, :4]", ["full-sample-statistic"]), ("A", [])])
def test_a_normalising_layer_is_a_scaler(audit_cells, rows, kinds):
    needs("keras")
    network = (
        f"import keras\nscaler = keras.layers.Normalization()\nscaler.adapt({rows})\n"
        "model = keras.Sequential([keras.Input((4,)), scaler, keras.layers.Dense(1)])\nmodel.compile('adam', 'mse')\n"
        "model.fit(A, a, callbacks=[keras.callbacks.ModelCheckpoint('/content/drive/m.keras')])\n"
        "keras.models.load_model('/content/drive/m.keras').evaluate(B, b)"
    )
    found = audit_cells(CANCER.format(scale=""), network)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_every_run_shuffles_a_dataset_alike(audit_cells):
    needs("tensorflow")
    batches = (
        "import tensorflow as tf\nrows = tf.data.Dataset.from_tensor_slices((X[:380], y[:380])).shuffle(99).batch(9)"
    )
    network = NETWORK.replace("X[:380], y[:380]", "rows")
    assert audit_cells(WINDOWS.format(rows="[:400]"), batches, network).verdict == "clean"


@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        ("score(y[-30:], ARIMA(y[-30:], order=(1, 0, 0)).fit().predict())", "leaking"),
        ("score(y[-30:], ARIMA(y, order=(1, 1, 0)).fit().predict()[-30:])", "leaking"),
        ("ARIMA(y, order=(1, 1, 0)).fit().forecast(30)\nscore(y[-30:], guess)", "clean"),
        ("from statsmodels.tsa.forecasting.theta import ThetaModel\nThetaModel(y, period=5).fit()", "undecided"),
    ],
)
def test_an_honest_forecast_does_not_clear_a_later_one(audit_cells, second, verdict):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom statsmodels.tsa.arima.model import ARIMA",
        "from sklearn.metrics import mean_absolute_error as score",
        "y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close']['ABC'].to_numpy()",
        "guess = ARIMA(y[:-30], order=(1, 1, 0)).fit().forecast(30)\nscore(y[-30:], guess)",
        second,
    )
    assert found.verdict == verdict


@pytest.mark.parametrize("call", ["model(X[380:], training=False).numpy()", "model.predict_on_batch(X[380:])"])
@pytest.mark.parametrize(("rows", "kinds"), [("", ["full-sample-statistic"]), ("[:400]", [])])
def test_a_network_may_predict_in_other_ways(audit_cells, call, rows, kinds):
    needs("keras")
    network = NETWORK.replace(", validation_data=(X[380:], y[380:])", "").replace("val_loss", "loss")
    called = network.replace("model.predict(X[380:])", call)
    found = audit_cells(WINDOWS.format(rows=rows), called)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(("start", "kinds"), [("2022-01-03", ["selection-on-test"]), ("2021-10-01", [])])
def test_days_after_the_data_ends_do_not_turn_a_test_into_validation(audit_cells, start, kinds):
    needs("xgboost")
    found = audit_cells(
        "import pandas as pd, xgboost, yfinance as yf",
        "y = yf.download('ABC', '2020-01-01', '2022-01-01')['Close']['ABC']",
        "def X(days): return pd.DataFrame({'day': days.dayofyear, 'year': days.year}, days)",
        "a, b = y[:'2021-06'], y['2021-07':'2021-09']\nmodel = xgboost.XGBRegressor(early_stopping_rounds=5)",
        "model.fit(X(a.index), a, eval_set=[(X(b.index), b)]).score(X(b.index), b)",
        f"model.predict(X(pd.bdate_range('{start}', periods=40)))",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_a_table_with_repeated_dates_is_a_series_to_a_forecaster(audit_cells):
    needs("prophet")
    days = pd.date_range("2020", periods=60, freq="W").repeat(3)
    sales = pd.DataFrame({"ds": days, "y": np.random.default_rng(0).normal(size=len(days))})
    found = audit_cells(
        "import pandas as pd\nfrom prophet import Prophet\nm = Prophet().fit(pd.read_csv('sales.csv'))",
        "m.predict(m.make_future_dataframe(30))",
        files={"sales.csv": sales.to_csv(index=False).encode()},
    )
    assert (found.findings, found.doubts) == ([], [])


def test_a_progress_bar_needs_no_widgets(audit_cells):
    needs("tqdm")
    fits = "for alpha in tqdm([1, 2]):\n    print(Ridge(alpha).fit(A, a).score(B, b))"
    imports = "from sklearn.linear_model import Ridge\nfrom tqdm.notebook import tqdm"
    assert audit_cells(CANCER.format(scale=""), imports, fits).verdict == "clean"


@pytest.mark.parametrize(("days", "kinds"), [("[:-30]", []), ("", ["label-crosses-boundary"])])
@pytest.mark.parametrize(
    ("module", "model"),
    [("arima_model import ARIMA", "ARIMA(close{}, order=(1, 1, 0))"), ("api import Holt", "Holt(close{})")],
)
def test_a_forecaster_that_statsmodels_refuses_is_made_as_it_says(audit_cells, module, model, days, kinds):
    needs("statsmodels")
    found = audit_cells(
        f"import yfinance as yf\nfrom sklearn.metrics import mean_squared_error\nfrom statsmodels.tsa.{module}",
        "close = yf.download('ABC', start='2020-01-01', end='2022-01-01')['Close'].values[:, 0]",
        f"print(mean_squared_error(close[-30:], {model.format(days)}.fit().forecast(30)))",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(("end", "kinds"), [(None, ["selection-on-test"]), (-30, [])])
def test_an_order_that_is_kept_for_its_error_is_a_choice(audit_cells, end, kinds):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.metrics import mean_squared_error as mse",
        "from statsmodels.tsa.arima.model import ARIMA",
        "close = yf.download('ABC', start='2020-01-01', end='2022-01-01')['Close'].values[:, 0]",
        "print(mse(close[-30:], ARIMA(close[:-30], order=(1, 1, 1)).fit().forecast(30)))",
        f"part, orders = close[:{end}], [(1, 0, 0), (2, 1, 0), (0, 0, 1)]",
        "errors = {order: mse(part[-30:], ARIMA(part[:-30], order=order).fit().forecast(30)) for order in orders}",
        "best = min(errors, key=errors.get)",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    "slow",
    [
        "from sklearn.inspection import permutation_importance\n"
        "assert permutation_importance(model, B, b, n_repeats=50).importances.shape[1] == 2",
        "from sklearn.gaussian_process import GaussianProcessRegressor, kernels\n"
        "process = GaussianProcessRegressor(kernels.RBF(7.0)).fit(A, a)\n"
        "assert round(process.kernel_.length_scale, 6) == 7 and process.optimizer and process.predict(B).size",
    ],
)
def test_slow_work_is_cut_short(audit_cells, slow):
    fit = "from sklearn.linear_model import Ridge\nmodel = Ridge().fit(A, a)\nmodel.score(B, b)"
    found = audit_cells(CANCER.format(scale=""), fit, slow)
    assert (found.verdict, "AssertionError" in str(found.notes)) == ("clean", False)


@pytest.mark.parametrize("model", ["ETSModel(train, trend='add')", "UnobservedComponents(train, 'lltrend')"])
@pytest.mark.parametrize(("rows", "verdict"), [("[:-30]", "clean"), ("", "leaking")])
def test_a_state_space_model_is_judged_after_one_step_of_its_fit(audit_cells, model, rows, verdict):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.metrics import mean_absolute_error\n"
        "from statsmodels.tsa.api import ETSModel, UnobservedComponents",
        "close = yf.download('ABC', start='2020-01-01', end='2022-01-01')['Close'].squeeze().reset_index(drop=True)",
        f"train = close{rows}\nfit = {model}.fit(disp=False)\nassert fit.mle_retvals['iterations'] <= 1",
        "print(mean_absolute_error(close[-30:], fit.predict(len(close) - 30, len(close) - 1)))",
    )
    assert (found.verdict, "AssertionError" in " ".join(found.notes + found.doubts)) == (verdict, False)


def test_a_silhouette_takes_a_sample_and_leaves_the_random_state_alone(audit_cells):
    found = audit_cells(
        CANCER.format(scale=""),
        "import numpy as np\nfrom sklearn.linear_model import Ridge\nfrom sklearn.metrics import silhouette_score",
        "rows, groups = np.random.default_rng(0).random((3000, 2)), np.arange(3000) % 2\nnp.random.seed(0)\n"
        "assert silhouette_score(rows, groups) == silhouette_score(rows, groups, sample_size=1000)\n"
        "assert np.random.random() == np.random.RandomState(0).random()",
        "Ridge().fit(A, a).score(B, b)",
    )
    assert (found.verdict, found.notes) == ("clean", [])


@pytest.mark.parametrize(("scale", "verdict"), [("", "clean"), ("X = (X - X.mean(0)) / X.std(0)", "leaking")])
def test_the_folds_of_a_resampling_pipeline_that_ends_in_a_stack_are_followed(audit_cells, scale, verdict):
    needs("imblearn")
    found = audit_cells(
        "from imblearn.over_sampling import SMOTE\nfrom imblearn.pipeline import make_pipeline",
        "from sklearn import datasets, decomposition, ensemble, model_selection, tree",
        f"X, y = datasets.load_breast_cancer(return_X_y=True)\n{scale}",
        "stack = ensemble.StackingClassifier([('tree', tree.DecisionTreeClassifier())])",
        "print(model_selection.cross_val_score(make_pipeline(SMOTE(), decomposition.PCA(5), stack), X, y))",
    )
    assert found.verdict == verdict


def test_a_network_with_metrics_for_each_output_can_be_fitted_with_a_callback(audit_cells):
    needs("keras")
    found = audit_cells(
        CANCER.format(scale=""),
        "import keras\nrows = keras.Input((4,))",
        "model = keras.Model(rows, [keras.layers.Dense(1)(rows), keras.layers.Dense(1)(rows)])",
        "model.compile('adam', ['mse', 'mse'], metrics=[['mae'], ['mae']])",
        "model.fit(A, [a, a], validation_data=(B, [b, b]), callbacks=[keras.callbacks.TerminateOnNaN()])",
    )
    assert "fails" not in str(found.doubts + found.notes)
