"""Model-written notebooks that set test rows aside, and never predict them."""

import pytest

from grader.commands.audit.excuses import ONLY_VALIDATES
from grader.commands.audit.untested import NEVER_SCORED
from tests.support import needs, outcome

LOAD = """\
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
X, y = load_diabetes(return_X_y=True, as_frame=True)
"""
SPLIT = "A, B, a, b = train_test_split(X, y)"
FIT = "model = Ridge().fit(A, a)\nprint(model.score(A, a))"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "", "clean"),
        ("", "A = StandardScaler().fit_transform(A)", "clean"),
        ("X = StandardScaler().fit_transform(X)", "", ["full-sample-statistic"]),
        ("X = X - X.mean()", "", ["full-sample-statistic"]),
        ("X['hint'] = X.bmi + y / 100", "", ["target-in-features"]),
    ],
)
def test_the_rows_that_are_set_aside_count_as_the_test(audit_cells, before, after, expected):
    found = audit_cells(LOAD, before, SPLIT, after, FIT)
    assert (outcome(found), NEVER_SCORED in found.notes) == (expected, True)


def test_a_target_that_is_dropped_after_the_split_is_not_among_the_features(audit_cells):
    found = audit_cells(LOAD, "X['y'] = y", SPLIT, "A = A.drop(columns='y')", FIT)
    assert outcome(found) == "undecided"


def test_validation_rows_may_be_in_a_statistic(audit_cells):
    first = "X, _, y, _ = train_test_split(X, y)\nX = StandardScaler().fit_transform(X)"
    assert outcome(audit_cells(LOAD, first, SPLIT, FIT)) == "undecided"


@pytest.mark.parametrize("shuffle", [True, False])
def test_validation_is_not_taken_for_a_test_that_is_yet_to_be_made(audit_cells, shuffle):
    found = audit_cells(
        LOAD,
        f"X, _, y, _ = train_test_split(X, y, shuffle={shuffle})\nX = StandardScaler().fit_transform(X)",
        SPLIT,
        "best = max((Ridge(alpha).fit(A, a) for alpha in (1, 1e4)), key=lambda model: model.score(B, b))",
    )
    assert (found.findings, found.doubts) == ([], [ONLY_VALIDATES])


@pytest.mark.parametrize("scaling", ["StandardScaler().fit_transform(A)", "(A - A.mean()) / A.std()"])
@pytest.mark.parametrize("split", [SPLIT, "B, A, b, a = train_test_split(X, y, train_size=0.25)"])
def test_the_folds_of_a_search_are_not_taken_for_the_test(audit_cells, scaling, split):
    assert not audit_cells(LOAD, split, f"RidgeCV(cv=3).fit({scaling}, a)").findings


def test_a_test_that_is_predicted_by_hand_could_choose_unseen(audit_cells):
    by_hand = "print(r2_score(b, B @ model.coef_ + model.intercept_))"
    assert outcome(audit_cells(LOAD, SPLIT, FIT, by_hand)) == "undecided"


def test_a_test_that_fails_is_still_a_doubt(audit_cells):
    assert outcome(audit_cells(LOAD, SPLIT, FIT, "model.predict(B.gone())")) == "undecided"


def test_a_tiny_test_is_called_too_small(audit_cells):
    found = audit_cells(LOAD, "A, B, a, b = train_test_split(X, y, test_size=2)", FIT, "model.score(B, b)")
    assert found.doubts == ["its test is too small for experiments, with 2 rows"]


def test_a_check_that_raises_an_error_is_no_score(audit_cells):
    needs("statsmodels")
    found = audit_cells(
        "import yfinance as yf\nfrom statsmodels.tsa.arima.model import ARIMA",
        "y = yf.download('ABC', '2020-01-01', '2021-01-01')['Close']['ABC'].to_numpy()",
        "forecast = ARIMA(y[:-12], order=(1, 1, 0)).fit().forecast(3)",
        "if forecast.min() < 0:\n    raise ValueError('negative prices')",
    )
    assert outcome(found) == "clean"


def test_a_librarys_own_fits_are_not_the_notebooks_models(audit_cells):
    needs("pmdarima")
    found = audit_cells(LOAD, "from pmdarima.arima import ndiffs\nndiffs(y)", SPLIT, FIT)
    assert (found.models, outcome(found)) == (["Ridge"], "clean")
