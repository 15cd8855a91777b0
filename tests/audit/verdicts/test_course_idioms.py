"""Model-written notebooks in the idioms of courses and tutorials, each beside its twin of the opposite label."""

import numpy as np
import pandas as pd
import pytest

from tests.support import needs, outcome

LOAD = """\
import numpy as np, pandas as pd
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, StandardScaler
df = pd.read_csv("clients.csv")
y = df.pop("left")
X = df[["age", "fee"]]
def report(X, y, *steps):
    A, B, a, b = train_test_split(X, y, random_state=0)
    for step in steps:
        A, B = step.fit_transform(A), step.transform(B)
    print(LogisticRegression().fit(A, a).score(B, b))
"""
STATISTIC = ["full-sample-statistic"]


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng, count = np.random.default_rng(0), 600
    clients = {
        "age": rng.integers(18, 65, count),
        "fee": rng.gamma(4, 50, count).round(2),
        "rooms": rng.integers(1, 6, count),
        "children": rng.integers(0, 5, count),
        "left": (rng.random(count) < 0.3).astype(int),
    }
    files = {"clients.csv": pd.DataFrame(clients).to_csv(index=False).encode()}
    return lambda *cells: outcome(audit_cells(LOAD, *cells, files=files))


@pytest.mark.parametrize("model", ["RidgeClassifierCV()", "StackingClassifier([('first', LogisticRegression())])"])
@pytest.mark.parametrize(
    ("use", "expected"), [("model.fit(Z, y)", "clean"), ("cross_val_score(model, Z, y)", STATISTIC)]
)
def test_the_folds_inside_a_model_are_no_test(audit, model, use, expected):
    assert audit("report(X, y)", f"model, Z = {model}, StandardScaler().fit_transform(X)", use) == expected


@pytest.mark.parametrize(
    ("fee", "expected"),
    [
        ("LabelEncoder().fit_transform(df.fee)", "clean"),
        ("df.fee.astype('category').cat.codes", "clean"),
        ("LabelEncoder().fit_transform(df.fee), age=df.age - df.age.mean()", STATISTIC),
    ],
)
def test_numbers_may_be_numbered_though_the_training_rows_are_resampled(audit, fee, expected):
    needs("imblearn")
    split = f"from imblearn.over_sampling import SMOTE\nA, B, a, b = train_test_split(df.assign(fee={fee}), y)"
    assert audit(split, "print(LogisticRegression().fit(*SMOTE().fit_resample(A, a)).score(B, b))") == expected


@pytest.mark.parametrize(
    "features",
    [
        "X.assign(group=LabelEncoder().fit_transform(np.select([X.age < 35, X.age < 50, X.age < 65], [*'dab'], 'c')))",
        "pd.get_dummies(X.assign(decade=X.age // 10), columns=['decade'], dtype=float)",
    ],
)
@pytest.mark.parametrize(
    ("use", "expected"),
    [("report(Z, y, StandardScaler(), PCA(2))", "clean"), ("report(StandardScaler().fit_transform(Z), y)", STATISTIC)],
)
def test_categories_that_the_notebook_makes_may_be_transformed(audit, features, use, expected):
    assert audit(f"Z = {features}", use) == expected


@pytest.mark.parametrize(
    ("loop", "expected"),
    [
        ("for steps in ([], [StandardScaler()]):\n    report(X, y, *steps)", "clean"),
        ("for Z in (X, StandardScaler().fit_transform(X)):\n    report(Z, y)", STATISTIC),
        (
            "for Z in (X, StandardScaler().fit_transform(X)):\n    cross_val_score(LogisticRegression(), Z, y)",
            STATISTIC,
        ),
    ],
)
def test_a_later_turn_of_a_loop_may_be_the_scaled_one(audit, loop, expected):
    assert audit(loop) == expected


@pytest.mark.parametrize(("rows", "expected"), [("A", "clean"), ("X", STATISTIC)])
def test_one_line_may_cross_validate_and_test(audit, rows, expected):
    split = f"A, B, a, b = train_test_split(X, y)\nscaler = StandardScaler().fit({rows})"
    scale = "A, B, model = scaler.transform(A), scaler.transform(B), LogisticRegression()"
    assert audit(split, scale, "print(cross_val_score(model, A, a), model.fit(A, a).score(B, b))") == expected


@pytest.mark.parametrize("test", ["report(Z, y[:30])", "cross_val_score(LogisticRegression(), Z, y[:30])"])
@pytest.mark.parametrize(("features", "expected"), [("X[:30]", "clean"), ("X[:30] - X[:30].mean()", STATISTIC)])
def test_the_few_test_rows_of_a_tiny_table_are_found(audit, test, features, expected):
    assert audit(f"Z = {features}", test) == expected


@pytest.mark.parametrize(("method", "expected"), [("transform", "clean"), ("fit_transform", STATISTIC)])
def test_a_scaler_of_small_whole_numbers_is_not_fitted_anew_on_the_test(audit, method, expected):
    split = "A, B, a, b = train_test_split(df[['rooms', 'children']], y)\nscaler = MinMaxScaler()"
    scale = f"A = scaler.fit_transform(A)\nB = scaler.{method}(B)"
    assert audit(split, scale, "print(LogisticRegression().fit(A, a).score(B, b))") == expected


def test_a_loop_that_turned_predictions_break_has_chosen_nothing(audit):
    loop = (
        "for model in (KNeighborsRegressor(), Ridge(), DummyRegressor()):\n"
        "    if isinstance(model, Ridge):\n        fitted = model.set_params(alpha=5).fit(A, a)\n"
        "    else:\n        fitted = model.fit(A, a)\n"
        "    print(mean_squared_log_error(b, fitted.predict(B)))"
    )
    imports = (
        "from sklearn.dummy import DummyRegressor\nfrom sklearn.linear_model import Ridge\n"
        "from sklearn.metrics import mean_squared_log_error\nfrom sklearn.neighbors import KNeighborsRegressor"
    )
    split = "A, B, a, b = train_test_split(df[['age', 'rooms']], df.fee)"
    assert audit(imports, split, loop) == "clean"


FROM_SCRATCH = """
class Nearest:
    def fit(self, X, y):
        {fit}
        self.rows, self.labels = np.asarray(X), np.asarray(y)
        return self
    def predict(self, X):
        return self.labels[((np.asarray(X)[:, None] - self.rows) ** 2).sum(axis=2).argmin(axis=1)]
"""


@pytest.mark.parametrize(("features", "expected"), [("X", "undecided"), ("X / X.std()", STATISTIC)])
def test_a_model_from_scratch_shows_a_leak_but_is_never_cleared(audit, features, expected):
    split = f"A, B, a, b = train_test_split({features}, y)"
    assert audit(FROM_SCRATCH.format(fit=""), split, "print((Nearest().fit(A, a).predict(B) == b).mean())") == expected


def test_a_model_from_scratch_may_set_its_own_test_aside(audit):
    model = FROM_SCRATCH.format(fit="X, y = X[:400], y[:400]")
    score = "X_test, y_test = X[400:], y[400:]\nprint((Nearest().fit(X, y).predict(X_test) == y_test).mean())"
    assert audit(model, score) == "undecided"
