"""Model-written notebooks that fit a model on all their rows, and hold none out."""

import pytest

from grader.commands.audit.untested import TESTS_NOTHING

IMPORTS = """\
import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler
"""
TABLE = "from sklearn.datasets import load_diabetes\nX, y = load_diabetes(return_X_y=True, as_frame=True)"
SERIES = """\
import yfinance as yf
prices = yf.download('ABC', '2020-01-01', '2021-01-01', multi_level_index=False)
y = prices['Close']
X = y.shift().fillna(40).to_frame('before')
"""
FIT = "model = Ridge().fit(X, y)"


@pytest.mark.parametrize("data", [TABLE, SERIES])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "print(model.coef_)"),
        ("", "print(model.score(X, y), r2_score(y, model.predict(X)))"),
        ("X = StandardScaler().fit_transform(X)", "print(np.mean((model.predict(X) - y) ** 2))"),
        ("X = X.iloc[:, 0:1]", "print(model.predict([[3.5]]))"),
    ],
)
def test_a_model_of_all_rows_is_clean_with_a_note(audit_cells, data, before, after):
    found = audit_cells(IMPORTS, data, before, FIT, after)
    assert (found.verdict, TESTS_NOTHING in found.notes) == ("clean", True)


def test_a_trend_that_is_carried_into_the_future_is_clean(audit_cells):
    future = "print(model.predict(np.arange(len(y), len(y) + 90)[:, None]))"
    assert audit_cells(IMPORTS, SERIES, "X = np.arange(len(y))[:, None]", FIT, future).verdict == "clean"


@pytest.mark.parametrize(
    ("data", "feature"),
    [
        (TABLE, "X['hint'] = X.bmi + y / 100"),
        (SERIES, "X['trend'] = y.rolling(7, center=True, min_periods=1).mean()"),
        (SERIES, "X = prices[['High', 'Low']]"),
    ],
)
def test_features_that_hold_the_answer_are_neither_cleared_nor_accused(audit_cells, data, feature):
    found = audit_cells(IMPORTS, data, feature, FIT, "print(model.score(X, y))")
    assert (found.verdict, "a test would show a leak" in str(found.notes)) == ("undecided", True)


@pytest.mark.parametrize("data", [TABLE, SERIES])
@pytest.mark.parametrize(
    "code",
    [
        f"{FIT}\nprint(r2_score(y[-50:], model.predict(X)[-50:]))",
        f"{FIT}\nprint(model.score(X[-50:], y[-50:]))",
        f"{FIT}\nerrors = model.predict(X) - y\nprint(errors[-50:].abs().mean())",
        f"{FIT}\nprint(abs(model.predict(X[-3:]) - y[-3:]).mean())",
        "X = StandardScaler().fit_transform(X)\nmodel = Ridge().fit(X[:-50], y[:-50])",
        f"X_test, y_test = X, y\n{FIT}\nprint(model.score(X_test, y_test))",
        "X = X - X.mean()\nprint(RandomForestRegressor(oob_score=True).fit(X, y).oob_score_)",
    ],
)
def test_what_may_pass_for_a_test_is_not_cleared(audit_cells, data, code):
    assert audit_cells(IMPORTS, data, code).verdict != "clean"
