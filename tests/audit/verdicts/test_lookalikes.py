"""Model-written notebooks that are honest, though a change to their test rows moves something."""

import numpy as np
import pandas as pd
import pytest

from tests.support import needs, outcome

IMPORTS = """\
import numpy as np, pandas as pd, yfinance as yf
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import confusion_matrix, r2_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import LabelEncoder, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
"""
TABLE = "df = pd.read_csv('rows.csv')\nX, y = df[['age', 'weight']], df.cost"
SERIES = """\
y = yf.download('ABC', '2019-01-01', '2021-01-01', multi_level_index=False)['Close']
X = y.shift().bfill().to_frame('before')[1:]
y = y[1:]
"""
SPLIT = "A, B, a, b = train_test_split(X, y, test_size=120, random_state=0)"
BANDS = "bands = np.select([df.age < 18, df.age < 40, df.age < 65], ['child', 'young', 'middle'], 'senior')"


@pytest.fixture(scope="module")
def audit(audit_cells):
    generator = np.random.default_rng(0)
    rows = pd.DataFrame({"age": generator.integers(18, 65, 600), "weight": generator.normal(70, 9, 600).round(2)})
    rows["cost"] = (rows.age + generator.normal(0, 20, 600)).round(2)
    rows["maker"] = generator.choice(list("abcdef"), 600)
    rows["system"] = np.where(rows.maker == "a", "own", generator.choice(["x", "y"], 600))
    return lambda *cells: audit_cells(IMPORTS, *cells, files={"rows.csv": rows.to_csv(index=False).encode()})


@pytest.mark.parametrize(
    "codes", ["LabelEncoder().fit_transform(bands)", "OneHotEncoder().fit_transform(bands[:, None]).toarray()"]
)
def test_a_change_may_make_a_category_that_the_table_lacks(audit, codes):
    found = audit(TABLE, BANDS, f"X = np.c_[X, {codes}]", SPLIT, "Ridge().fit(A, a).score(B, b)")
    assert outcome(found) == "clean"


def test_a_change_may_make_a_category_that_the_series_lacks(audit):
    moves = "r = X.before.pct_change().fillna(0)\nnames = np.select([r < -0.1, r < 0, r < 0.1], list('cdu'), 'b')"
    test = "Ridge().fit(X[:400], y[:400]).score(X[400:], y[400:])"
    assert outcome(audit(SERIES, moves, "X['move'] = LabelEncoder().fit_transform(names)", test)) == "clean"


@pytest.mark.parametrize("data", [TABLE, SERIES])
@pytest.mark.parametrize(
    ("use", "is_accused"),
    [
        ("print(model.predict(X[-60:]))", False),
        ("for part in (slice(250), slice(250, None)):\n    print(r2_score(y[part], model.predict(X[part])))", False),
        ("X_test = X[-60:]\nprint(model.predict(X_test))", True),
        ("print(r2_score(y[-60:], model.predict(X[-60:])))", True),
    ],
)
def test_a_model_of_all_rows_may_show_its_fit_but_not_pass_it_off_as_a_test(audit, data, use, is_accused):
    assert bool(audit(data, "model = Ridge().fit(X, y)", use).findings) == is_accused


def test_a_training_score_may_take_in_days_that_the_fit_left_out(audit):
    scores = "print(model.score(X[:400], y[:400]))\nprint(model.score(X[400:], y[400:]))"
    assert outcome(audit(SERIES, "model = Ridge().fit(X[150:400], y[150:400])", scores)) == "clean"


def test_a_count_of_errors_is_no_choice_of_k(audit):
    loop = "for k in range(1, 45):\n    print(KNeighborsClassifier(k).fit(A, a).score(B, b))"
    counts = "tn, fp, fn, tp = confusion_matrix(b, KNeighborsClassifier().fit(A, a).predict(B)).ravel()"
    assert outcome(audit(TABLE, "y = y > 40", SPLIT, loop, counts)) == "clean"


def test_a_model_may_have_what_an_unrelated_search_chose(audit):
    search = "g = GridSearchCV(Ridge(), {'alpha': [1.0, 1e6]}, cv=TimeSeriesSplit(3)).fit(X[:450], y[:450])"
    other = "Lasso().fit(X[:300], y[:300]).score(X[300:], y[300:])"
    assert outcome(audit(SERIES, search, "g.score(X[450:], y[450:])", other)) == "clean"


def test_a_feature_that_settles_the_target_is_not_taken_for_it(audit):
    data = "X, y = pd.get_dummies(df[['system', 'weight']]), df.maker == 'a'"
    by_hand = "print((DecisionTreeClassifier().fit(A, a).predict(B) == b).mean())"
    assert outcome(audit(TABLE, data, SPLIT, by_hand)) == "clean"


def test_the_real_test_may_have_fewer_features_than_the_validation_that_stops_training(audit):
    needs("xgboost")
    stopping = (
        "from xgboost import XGBRegressor\nT, V, t, v = train_test_split(A, a, test_size=120)\n"
        "print(XGBRegressor(early_stopping_rounds=5).fit(T, t, eval_set=[(V, v)]).score(V, v))"
    )
    test = "print(XGBRegressor().fit(A[['age']], a).score(B[['age']], b))"
    assert outcome(audit(TABLE, SPLIT, stopping, test)) == "clean"


@pytest.mark.parametrize(("weight", "is_accused"), [(0.3, False), (None, True)])
def test_smoothing_by_a_given_weight_may_run_over_the_test_days(audit, weight, is_accused):
    needs("statsmodels")
    smoothing = (
        "from statsmodels.tsa.api import SimpleExpSmoothing\n"
        "model = SimpleExpSmoothing(y.values, initialization_method='estimated')\n"
        f"print(r2_score(y[400:], model.fit(smoothing_level={weight}).fittedvalues[400:]))"
    )
    assert bool(audit(SERIES, smoothing).findings) == is_accused


FORECASTS = {
    "the future before the test": "fit(y).forecast(12)\nr2_score(test, fit(train).forecast(12))",
    "the future between a forecast and its score": (
        "guess = np.exp(fit(np.log(train)).forecast(12))\nfit(np.log(y)).forecast(12)\nr2_score(test, guess)"
    ),
    "a trend into the future": (
        "t = np.arange(60)[:, None]\nRidge().fit(t[:48], y).predict(t[48:])\n"
        "r2_score(test, Ridge().fit(t[:36], train).predict(t[36:48]))"
    ),
    "a trend that is scored again after the future's": (
        "t = np.arange(60)[:, None]\nguess = np.exp(Ridge().fit(t[:36], np.log(train)).predict(t[36:48]))\n"
        "r2_score(test, guess)\nRidge().fit(t[:48], np.log(y)).predict(t[48:])\nr2_score(test, guess)"
    ),
    "a training error in other units": (
        "m = fit(np.log(train))\nr2_score(train[13:], np.exp(m.predict(start=13)))\n"
        "r2_score(test, np.exp(m.forecast(12)))"
    ),
    "an error over all days": "m = fit(train)\nr2_score(test, m.forecast(12))\nr2_score(y[1:], m.predict(1, 47))",
    "an error over all undated days": (
        "m = fit(train.values)\nr2_score(test, m.forecast(12))\nr2_score(y.values[1:], m.predict(1, 47))"
    ),
    "a training error in each turn": (
        "steps = []\nfor i in range(36, 48):\n    m = fit(y.values[:i])\n"
        "    r2_score(y.values[1:i], m.fittedvalues[1:])\n"
        "    steps.append(m.forecast()[0])\nr2_score(test, steps)"
    ),
    "a test that opens on a Saturday": (
        "y = close.asfreq('D').ffill()\ntest = y['2020-08-01':]\n"
        "r2_score(test, fit(y[:'2020-07-31']).forecast(len(test)))"
    ),
}


@pytest.mark.parametrize("name", FORECASTS)
def test_a_forecaster_is_judged_by_its_own_test(audit, name):
    needs("statsmodels")
    months = (
        "from statsmodels.tsa.arima.model import ARIMA\nfit = lambda series: ARIMA(series, order=(1, 1, 0)).fit()\n"
        "close = yf.download('ABC', '2017-01-01', '2021-01-01', multi_level_index=False)['Close']\n"
        "y = close.resample('MS').mean()\ntrain, test = y[:-12], y[-12:]"
    )
    assert outcome(audit(months, FORECASTS[name])) == "clean"
