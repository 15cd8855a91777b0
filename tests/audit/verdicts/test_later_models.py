"""Model-written notebooks on a series, in which what matters is not the first fit or the first turn of a loop."""

import numpy as np
import pytest

from grader.portable.leakage.watching.predictions import Predictions
from tests.support import needs, outcome

LOAD = """\
import numpy as np, yfinance as yf
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error as error
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
close = yf.download("ABC", "2019-01-01", "2021-01-01", multi_level_index=False).Close
values = close.to_numpy()
X, y = np.array([values[day - 10 : day] for day in range(10, len(values))]), values[10:]
"""
ARIMA = """\
from statsmodels.tsa.arima.model import ARIMA
values = close.asfreq("B").ffill()
train, test = values[:-24], values[-24:]
def fitted(days):
    return ARIMA(np.log(days), order=(1, 1, 0), trend="t").fit()
"""
NETWORK = """\
import keras
model = keras.Sequential([keras.Input((10,)), keras.layers.Dense(1)])
model.compile("adam", "mse")
"""
BOUNDARY = ["label-crosses-boundary"]


@pytest.mark.parametrize(("end", "expected"), [("400 - days", "clean"), ("400", BOUNDARY)])
def test_the_last_horizon_of_a_loop_needs_its_purge_too(audit_cells, end, expected):
    loop = (
        "for days in (1, 7, 30):\n    A, a = values[:-days, None], values[days:]\n"
        f"    print(error(a[400:], Ridge().fit(A[:{end}], a[:{end}]).predict(A[400:])))"
    )
    assert outcome(audit_cells(LOAD, loop)) == expected


@pytest.mark.parametrize(("shift", "expected"), [(1, "clean"), (0, ["target-in-features"])])
def test_folds_with_features_of_their_own_are_a_second_test(audit_cells, shift, expected):
    baseline = "print(error(y[400:], Ridge().fit(X[:400], y[:400]).predict(X[400:])))"
    features = f"trend = close.shift({shift}).rolling(7).mean().to_frame('trend')[10:]"
    folds = "print(cross_val_score(Ridge(), trend, close[10:], cv=TimeSeriesSplit(3)))"
    assert outcome(audit_cells(LOAD, baseline, features, folds)) == expected


@pytest.mark.parametrize(("days", "expected"), [(0, "clean"), (30, "undecided")])
def test_a_prediction_of_every_row_is_a_doubt_only_if_labels_could_cross(audit_cells, days, expected):
    labels = f"X, y = X[: len(X) - {days}], y[{days}:]"
    score = "print(np.abs(Ridge().fit(X[:400], y[:400]).predict(X) - y)[400:].mean())"
    assert outcome(audit_cells(LOAD, labels, score)) == expected


@pytest.mark.parametrize(("end", "expected"), [(300, "clean"), (420, "undecided"), (None, ["full-sample-statistic"])])
def test_the_first_held_out_days_of_a_prediction_of_every_row_may_be_validation(audit_cells, end, expected):
    scaled = f"X = X / X[:{end}].mean()"
    score = "print(np.abs(Ridge().fit(X[:300], y[:300]).predict(X) - y)[420:].mean())"
    assert outcome(audit_cells(LOAD, scaled, score)) == expected


@pytest.mark.parametrize(("window", "expected"), [("values[-34:-24]", "clean"), ("values[-10:]", "undecided")])
def test_a_forecast_that_feeds_on_itself_must_begin_before_its_test(audit_cells, window, expected):
    steps = (
        f"model, known = Ridge().fit(X[:-24], y[:-24]), list({window})\n"
        "for _ in range(24):\n    known.append(model.predict([known[-10:]])[0])"
    )
    assert outcome(audit_cells(LOAD, steps, "print(error(y[-24:], known[10:]))")) == expected


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ("future = np.exp(fitted(values).forecast(24))\nprint(error(test, forecast))", "clean"),
        ("print(error(test, forecast), error(test, np.exp(fitted(values).predict(len(train)))))", BOUNDARY),
    ],
)
def test_a_refit_on_all_days_may_forecast_but_not_be_scored_on_the_test(audit_cells, then, expected):
    needs("statsmodels")
    assert outcome(audit_cells(LOAD, ARIMA, "forecast = np.exp(fitted(train).forecast(24))", then)) == expected


@pytest.mark.parametrize(("days", "expected"), [("train", "clean"), ("values", "undecided")])
def test_fitted_days_that_are_drawn_beside_a_test_are_a_doubt(audit_cells, days, expected):
    needs("statsmodels")
    drawn = f"import matplotlib.pyplot as plt\nplt.plot(fitted({days}).predict(len(train), len(values) - 1))"
    assert outcome(audit_cells(LOAD, ARIMA, drawn)) == expected


@pytest.mark.parametrize(
    ("fits", "expected"),
    [
        ("model.fit(X, y, validation_split=0.25)", "clean"),
        ("model.fit(X, y, validation_split=0.1)", BOUNDARY),
        ("model.fit(X[:300], y[:300])\nmodel.fit(X[:400], y[:400])", "clean"),
        ("model.fit(X, y)\nmodel.fit(X[:400], y[:400])", BOUNDARY),
    ],
)
def test_a_network_is_judged_by_all_the_rows_that_it_has_learned_from(audit_cells, fits, expected):
    needs("keras")
    assert outcome(audit_cells(LOAD, NETWORK, fits, "print(error(y[400:], model.predict(X[400:])))")) == expected


def test_a_trend_is_traced_to_the_forecast_that_it_was_made_from():
    predictions, steps = Predictions(), np.arange(12.0)[:, None]
    predictions.add("first", "of the test", 5 - 0.9**steps)
    predictions.add("second", "of the future", 6 - 0.5**steps)
    assert predictions.behind(np.exp(5 - 0.9**steps)) == "of the test"


@pytest.mark.parametrize(("trained", "expected"), [(400, "clean"), (404, BOUNDARY)])
def test_a_trend_is_not_fitted_on_its_first_test_days(audit_cells, trained, expected):
    split = f"table = close.reset_index().assign(t=range(len(close)))\ntrain, test = table[:{trained}], table[400:]"
    score = "print(error(test.Close, Ridge().fit(train[['t']], train.Close).predict(test[['t']])))"
    assert outcome(audit_cells(LOAD, split, score)) == expected
