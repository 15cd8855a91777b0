"""Model-written notebooks that smooth a series, and whose errors no metric shows."""

import pytest

from tests.support import needs, outcome

LOAD = """\
import numpy as np, pandas as pd, yfinance as yf
from sklearn.dummy import DummyRegressor
from sklearn.preprocessing import MinMaxScaler
df = yf.download("ABC", "2019-01-01", "2021-01-01", multi_level_index=False)
"""


@pytest.mark.parametrize(("centred", "expected"), [(True, ["look-ahead-feature"]), (False, "clean")])
def test_a_wide_window_of_scaled_days_does_not_hide_a_centred_average(audit_cells, centred, expected):
    found = audit_cells(
        LOAD,
        f"df['Open'] = df.Open.rolling(7, center={centred}, min_periods=1).mean()",
        "for span in range(2, 20):\n    df[f'trend{span}'] = df.Close.ewm(span=span).mean()",
        "rows = MinMaxScaler().fit(df[:450]).transform(df)",
        "X, y = np.array([rows[day - 15 : day] for day in range(15, len(rows))]), rows[15:, 0]",
        "print(np.mean((DummyRegressor().fit(X[:435], y[:435]).predict(X[450:]) - y[450:]) ** 2))",
    )
    assert outcome(found) == expected


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ("df.Close - df.Close.rolling(12, center=True).mean()", ["label-crosses-boundary"]),
        ("df.Close - df.Close.rolling(12).mean()", "clean"),
        ("df.Close.shift(-1)", "clean"),
        ("df.Close.diff().shift(-1)", "clean"),
        ("df.Close.resample('W', label='left').mean().rolling(4).mean()", "clean"),
    ],
)
def test_a_forecast_that_is_only_drawn_must_not_be_fitted_on_test_days(audit_cells, series, expected):
    needs("statsmodels")
    found = audit_cells(
        LOAD,
        f"from statsmodels.tsa.arima.model import ARIMA\ndf = df.asfreq('B').ffill()\ny = ({series}).dropna()",
        "ARIMA(y[:-30], order=(1, 0, 0)).fit().forecast(30).plot()",
    )
    assert outcome(found) == expected
