"""Model-written notebooks in which a failure leaves an older value in a variable."""

import pytest

LOAD = """\
from sklearn.datasets import load_diabetes
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
X, y = load_diabetes(return_X_y=True, as_frame=True)
"""
SPLIT = "A, B, a, b = train_test_split(X, y)"
TEST = "model = Ridge().fit(A, a)\nprint(model.score(B, b))"
HONEST_AT_HOME = {
    "a-statistic": ["spread = X.std()", SPLIT, "spread = A.gone()", "A, B = A / spread, B / spread"],
    "a-selector": [
        "chosen = SelectKBest(f_regression, k=4).fit(X, y)",
        SPLIT,
        "chosen = SelectKBest(f_regression, 4).fit(A, a)",
        "A, B = chosen.transform(A), chosen.transform(B)",
    ],
    "a-column": ["X['level'] = X.bmi - X.bmi.mean()", SPLIT, "A['level'] = gone(A.bmi)\nB['level'] = gone(B.bmi)"],
    "a-split": ["A, B, a, b = X, X[-90:], y, y[-90:]", "A, B, a, b = gone(X, y)"],
    "a-cut": ["A, B = X, X[-90:]", "A = A.ix[:350]", "a, b = y[A.index], y[B.index]"],
    "dropped-rows": ["A, B = X, X.sample(90)", "A = A.drop(B.index, 0)", "a, b = y[A.index], y[B.index]"],
}
LEAKING_ALL_THE_SAME = {
    "a-dropped-column": ["X = X.drop('sex', 1)", "X = X - X.mean()", SPLIT],
    "a-new-column": ["X['level'] = gone(X.bmi)", "X = X - X.mean()", SPLIT],
    "a-filter": ["X = X[X.bmi < gone(X)]", "X = X - X.mean()", SPLIT],
    "an-import": ["from sklearn.gone import Ridge", "X = X - X.mean()", SPLIT],
    "an-earlier-test": ["X = X - X.mean()", SPLIT, TEST, "A, B, a, b = gone(X, y)"],
}


@pytest.mark.parametrize("cells", HONEST_AT_HOME.values(), ids=HONEST_AT_HOME)
def test_a_leak_of_an_old_value_is_no_finding(audit_cells, cells):
    found = audit_cells(LOAD, *cells, TEST)
    assert (found.verdict, "This may be only because" in str(found.notes)) == ("undecided", True)


@pytest.mark.parametrize("cells", LEAKING_ALL_THE_SAME.values(), ids=LEAKING_ALL_THE_SAME)
def test_a_leak_stands_beside_a_failure_that_leaves_no_old_value_to_it(audit_cells, cells):
    assert [leak.kind for leak in audit_cells(LOAD, *cells, TEST).findings] == ["full-sample-statistic"]


GIVEN_ITS_ROWS_EARLY = """\
import numpy as np, yfinance as yf
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
class Trend:
    def __init__(self, rows):
        self.rows = rows
    def fit(self):
        return Ridge().fit(self.rows[["Open"]], self.rows["Close"])
days = yf.download("ABC", start="2020-01-01", end="2022-01-01").droplevel(1, axis=1)
"""
NEWEST_FIRST = "days = days[::-1]"
FIT = "model = Trend(days[:400])"
FITS_AND_TESTS = "fitted = model.fit()\nmean_squared_error(days.Close[400:], fitted.predict(days[['Open']][400:]))"


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        ([NEWEST_FIRST, "days = days.sort()", FIT], "undecided"),
        (["model = Trend(days)", "model = Trend(days.ix[:400])"], "undecided"),
        ([NEWEST_FIRST, FIT], "leaking"),
        ([NEWEST_FIRST, "days = days.sort_index()", FIT], "clean"),
    ],
)
def test_a_failure_reaches_the_fit_of_a_model_that_holds_its_rows(audit_cells, cells, verdict):
    assert audit_cells(GIVEN_ITS_ROWS_EARLY, *cells, FITS_AND_TESTS).verdict == verdict
