"""Model-written notebooks on a series, whose predictions go on past their test, or are scored by hand or never."""

import numpy as np
import pandas as pd
import pytest

from tests.support import needs, outcome

LOAD = """\
import numpy as np, yfinance as yf
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error as error
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
close = yf.download("ABC", "2019-01-01", "2021-01-01", multi_level_index=False).Close
values = close.to_numpy()
X, y = values[:, None], close.shift(-30).to_numpy()
"""
BOUNDARY = ["label-crosses-boundary"]


@pytest.mark.parametrize(("end", "expected"), [(-30, "clean"), (-100, BOUNDARY)])
def test_rows_that_have_no_label_yet_are_no_test(audit_cells, end, expected):
    assert outcome(audit_cells(LOAD, f"print(Ridge().fit(X[:{end}], y[:{end}]).predict(X[{end}:]))")) == expected


@pytest.mark.parametrize(("scored", "expected"), [("long[:24]", "clean"), ("future", ["shuffled-split"])])
def test_the_first_steps_of_a_long_forecast_are_not_those_of_a_refit(audit_cells, scored, expected):
    needs("statsmodels")
    forecasts = (
        "from statsmodels.tsa.arima.model import ARIMA\n"
        "long = np.exp(ARIMA(np.log(values[:-24]), order=(1, 1, 1)).fit().forecast(60))\n"
        "future = np.exp(ARIMA(np.log(values), order=(1, 1, 1)).fit().forecast(24))"
    )
    assert outcome(audit_cells(LOAD, forecasts, f"print(error(values[-24:], {scored}))")) == expected


@pytest.mark.parametrize(("width", "end", "expected"), [(2, 370, "clean"), (2, 400, BOUNDARY), (1, 370, "undecided")])
def test_the_scored_rows_need_not_be_the_last_that_are_predicted(audit_cells, width, end, expected):
    features = f"X = np.column_stack([values, close.ewm(9).mean()])[:, :{width}]"
    score = f"print(error(y[400:-30], Ridge().fit(X[:{end}], y[:{end}]).predict(X)[400:-30]))"
    assert outcome(audit_cells(LOAD, features, score)) == expected


@pytest.mark.parametrize(("scale", "expected"), [("100", "clean"), ("values.max()", "undecided")])
def test_a_model_of_the_early_days_that_predicts_nothing_tests_nothing(audit_cells, scale, expected):
    assert outcome(audit_cells(LOAD, f"model = Ridge().fit(X[:370] / {scale}, y[:370])")) == expected


@pytest.mark.parametrize("score", ["error(a[-50:], guess)", "np.abs(a[-50:] - guess).mean()"])
@pytest.mark.parametrize(("end", "expected"), [("-50 - days", "clean"), ("-50", BOUNDARY)])
def test_the_last_horizon_is_examined_if_its_test_is_short_or_scored_by_hand(audit_cells, score, end, expected):
    loop = (
        "for days in (1, 7, 30):\n    A, a = X[:-days], values[days:]\n"
        f"    guess = Ridge().fit(A[:{end}], a[:{end}]).predict(A[-50:])\n    print({score})"
    )
    assert outcome(audit_cells(LOAD, loop)) == expected


@pytest.mark.parametrize(("shift", "expected"), [(1, "clean"), (0, ["target-in-features"])])
def test_folds_may_have_other_features_of_the_same_width(audit_cells, shift, expected):
    baseline = "A, a = X[9:-1], values[10:]\nprint(error(a[400:], Ridge().fit(A[:400], a[:400]).predict(A[400:])))"
    features = f"trend = close.shift({shift}).rolling(7).mean().to_numpy()[10:, None]"
    folds = "print(cross_val_score(Ridge(), trend, a, cv=TimeSeriesSplit(3)))"
    assert outcome(audit_cells(LOAD, baseline, features, folds)) == expected


@pytest.mark.parametrize(
    ("share", "score", "expected"),
    [(0.3, "error(a, guess)", "clean"), (0.02, "error(a, guess)", BOUNDARY), (0, "(a - guess).std()", "undecided")],
)
def test_a_network_keeps_what_it_learned_beside_a_validation_split(audit_cells, share, score, expected):
    needs("keras")
    network = (
        "import keras\nmodel = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])\n"
        f"model.compile('adam', 'mse')\nmodel.fit(X[:-30], y[:-30], validation_split={share})\n"
        "model.fit(X[:370], y[:370])\na, guess = y[400:-30], model.predict(X[400:-30])[:, 0]"
    )
    assert outcome(audit_cells(LOAD, network, f"print({score})")) == expected


@pytest.mark.parametrize(("overlap", "expected"), [(1, "clean"), (5, ["label-crosses-boundary"])])
def test_a_training_file_may_end_on_the_day_on_which_its_test_file_begins(audit_cells, overlap, expected):
    walk = 20 + np.random.default_rng(0).normal(size=(2, 400)).cumsum(axis=1) / 5
    days = pd.DataFrame({"date": pd.date_range("2016", periods=400), "heat": walk[0], "wind": walk[1]})
    parts = {"train.csv": days[: 300 + overlap], "test.csv": days[300:]}
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge",
        "train, test = (pd.read_csv(name, index_col=0, parse_dates=True) for name in ('train.csv', 'test.csv'))",
        "print(Ridge().fit(train[['wind']], train.heat).score(test[['wind']], test.heat))",
        files={name: part.to_csv(index=False).encode() for name, part in parts.items()},
    )
    assert outcome(found) == expected
