"""Model-written notebooks that score their models in the ways that people really do."""

import numpy as np
import pandas as pd
import pytest

CUT_INTO_WINDOWS = """\
import numpy as np, yfinance as yf
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
close = yf.download("ABC", start="2020-01-01", end="2022-01-01")["Close"].values[:, 0]
X, y = np.array([close[i - 5 : i] for i in range(5, len(close))]), close[5:]
"""
WINDOWS = CUT_INTO_WINDOWS + "guess = Ridge().fit(X[:380], y[:380]).predict(X[380:])\n"
LOADED = """\
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
X, y = load_breast_cancer(return_X_y=True)
"""
SPLIT = LOADED + "A, B, a, b = train_test_split(X, y)\n"
TESTED = SPLIT + "first = GaussianNB().fit(A, a)\nprint(first.score(B, b))\nfinal = GaussianNB().fit(X, y)\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "guess, y[380:]",
        "3 * guess + 1, 3 * y[380:] + 1",
        "X[380:, -1], y[380:]",
        "(guess + X[380:, 0]) / 2, y[380:]",
        "guess, Ridge(1000).fit(X[:380], y[:380]).predict(X[380:])",
    ],
)
def test_a_prediction_or_a_baseline_that_comes_first_is_not_taken_for_the_labels(audit_cells, arguments):
    assert audit_cells(WINDOWS, f"mean_squared_error({arguments})").verdict == "clean"


def test_a_feature_of_the_labels_own_day_is_found_where_the_error_is_worked_out_by_hand(audit_cells):
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.linear_model import Ridge",
        "y = yf.download('ABC', '2020-01-01', '2022-01-01')['Close']\nX = y.rolling(5, min_periods=1).mean()",
        "abs(Ridge().fit(X[:380], y[:380]).predict(X[380:]) - y[380:].values.T).mean()",
    )
    assert [leak.kind for leak in found.findings] == ["target-in-features"]


@pytest.mark.parametrize("n", [5, 12])
@pytest.mark.parametrize(("scale", "verdict"), [("", "clean"), (" / X.mean()", "leaking")])
def test_a_few_rows_are_a_test_if_they_are_scored(audit_cells, scale, verdict, n):
    short = f"X = X{scale}\nmean_squared_error(y[-{n}:], Ridge().fit(X[:-{n}], y[:-{n}]).predict(X[-{n}:]))"
    assert audit_cells(CUT_INTO_WINDOWS, short).verdict == verdict


SEARCH_IN_A_FUNCTION = """\
def search(start, end):
    best, least = None, np.inf
    for alpha in (1e4, 1e2, 1):
        error = mean_squared_error(y[start:end], Ridge(alpha).fit(X[:start], y[:start]).predict(X[start:end]))
        if error < least:
            best, least = alpha, error
    print("The best is", best)
"""
RANKING = """\
def describe(model):
    for weight in model.coef_:
        print(weight)
models = [Ridge(alpha).fit(X[:380], y[:380]) for alpha in (1e4, 1)]
for each in sorted(models, key=lambda model: model.score(X[380:], y[380:])):
    describe(each)
"""


@pytest.mark.parametrize(
    ("use", "kinds"), [("search(380, None)", ["selection-on-test"]), ("search(300, 380)", []), (RANKING, [])]
)
def test_a_choice_that_a_function_only_prints_is_seen(audit_cells, use, kinds):
    found = audit_cells(WINDOWS, "mean_squared_error(y[380:], guess)", SEARCH_IN_A_FUNCTION, use)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_a_forecast_that_feeds_on_itself_costs_no_runs(audit_cells):
    scored = WINDOWS + "model = Ridge().fit(X[:380], y[:380])\nmodel.score(X[380:], y[380:])"
    ahead = "days = list(close)\nfor _ in range(30):\n    days.append(model.predict([days[-5:]])[0])"
    assert audit_cells(scored, ahead).runs == audit_cells(scored).runs


@pytest.mark.parametrize(
    ("use", "kinds"),
    [
        ("final.score(B, b)", ["rows-in-both"]),
        ("accuracy_score(final.predict(B), b)", ["rows-in-both"]),
        ("final.score(X, y)", []),
        ("import pickle\npickle.loads(pickle.dumps(first)).score(B, b)", []),
        ("final.predict(B), accuracy_score(b, first.predict(B))", []),
    ],
)
def test_a_refit_on_everything_must_not_be_scored_on_the_test_rows(audit_cells, use, kinds):
    found = audit_cells(TESTED, use)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    ("use", "kinds"),
    [
        ("GaussianNB().fit(B, b).score(B, b)", ["rows-in-both"]),
        ("accuracy_score(b, first.fit(B, b).predict(B))", ["rows-in-both"]),
        ("GaussianNB().fit(B, b).predict(B)", []),
        ("GaussianNB().fit(B, first.predict(B)).score(B, first.predict(B))", []),
        (
            "for P, p, Q, q in [(B, b, A, a), (A, a, B, b)]:\n"
            "    m = GaussianNB().fit(P, p); print(m.score(P, p), m.score(Q, q))",
            [],
        ),
    ],
)
def test_a_model_that_is_fitted_on_the_test_rows_must_not_be_scored_on_them(audit_cells, use, kinds):
    found = audit_cells(SPLIT, "first = GaussianNB().fit(A, a)\nprint(first.score(B, b))", use)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(("rows", "kinds"), [("B, b", ["selection-on-test"]), ("A, a", [])])
def test_a_cut_off_must_not_be_read_from_a_curve_of_the_test_rows(audit_cells, rows, kinds):
    found = audit_cells(
        SPLIT + "from sklearn.metrics import roc_curve\nmodel = GaussianNB().fit(A, a)",
        f"P, p = {rows}\nwrong, right, cut_offs = roc_curve(p, model.predict_proba(P)[:, 1])",
        "scores = model.predict_proba(B)[:, 1]\ndrawn = roc_curve(b, scores)",
        "print(accuracy_score(b, scores >= cut_offs[(right - wrong).argmax()]))",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(("seed", "kinds"), [("max(range(8), key=scores.get)", ["selection-on-test"]), ("3", [])])
def test_scores_must_not_choose_the_seed_of_the_split(audit_cells, seed, kinds):
    found = audit_cells(
        LOADED + "def score(seed):\n    A, B, a, b = train_test_split(X, y, random_state=seed)\n"
        "    return GaussianNB().fit(A, a).score(B, b)",
        "scores = {seed: score(seed) for seed in range(8)}",
        f"print(score({seed}))",
    )
    assert [leak.kind for leak in found.findings] == kinds
    assert kinds or not found.doubts


@pytest.mark.parametrize(
    "start", [SPLIT, CUT_INTO_WINDOWS + "A, B, a, b = X[:380], X[380:], y[:380], y[380:]"], ids=["table", "series"]
)
def test_a_seed_from_the_clock_is_not_taken_for_a_choice_by_test_scores(audit_cells, start):
    found = audit_cells(
        start,
        "import time\nfrom sklearn.linear_model import Ridge\nprint(Ridge(999).fit(A, a).score(B, b))",
        "print(Ridge(random_state=time.time_ns() % 2**31).fit(A, a).score(B, b))",
    )
    assert (found.verdict, "a seed from the clock" in str(found.doubts)) == ("undecided", True)


def test_a_loop_of_refits_does_not_keep_its_models(audit_cells):
    refits = (
        "import weakref\nmodels = [weakref.ref(GaussianNB().fit(A, a)) for _ in range(20)]\n"
        "raise ValueError(sum(model() is not None for model in models))"
    )
    assert "ValueError: 0." in str(audit_cells(TESTED, refits).notes)


def test_a_score_whose_argument_is_rejected_can_still_choose_the_model(audit_cells):
    choice = (
        "errors = {}\nfor alpha in (1, 1000):\n    guess = Ridge(alpha).fit(X[:380], y[:380]).predict(X[380:])\n"
        "    errors[alpha] = guess\n"
        "errors = {alpha: mean_squared_error(y[380:], guess, squared=False) for alpha, guess in errors.items()}\n"
        "best = min(errors, key=errors.get)"
    )
    assert [leak.kind for leak in audit_cells(WINDOWS, choice).findings] == ["selection-on-test"]


@pytest.mark.parametrize(("ahead", "kinds"), [(0, []), (3, ["label-crosses-boundary"])])
def test_a_test_may_open_on_a_weekend_that_was_filled_in(audit_cells, ahead, kinds):
    found = audit_cells(
        "import pandas as pd, yfinance as yf\nfrom sklearn.linear_model import Ridge",
        "close = yf.download('ABC', '2020-01-01', '2022-01-01')['Close'].asfreq('D').ffill()",
        f"X, y = close.shift(1)[1:-3], close.shift(-{ahead})[1:-3]\nlast, first = '2021-06-04', '2021-06-05'",
        "Ridge().fit(X[:last], y[:last]).score(X[first:], y[first:])",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_features_that_are_waves_of_the_date_are_honest(audit_cells):
    waves = "X = np.sin(np.arange(len(y))[:, None] / [7, 30])\nRidge().fit(X[:380], y[:380]).score(X[380:], y[380:])"
    assert audit_cells(CUT_INTO_WINDOWS, waves).verdict == "clean"


@pytest.mark.parametrize(("rows", "verdict"), [(":400", "clean"), (":", "leaking")])
def test_rows_that_are_shuffled_scaled_and_scored_by_hand_are_found(audit_cells, rows, verdict):
    found = audit_cells(
        LOADED,
        "import numpy as np\norder = np.random.permutation(len(y))\nX, y = X[order], y[order]",
        f"X = X / X[{rows}].std(axis=0)\nnp.mean(GaussianNB().fit(X[:400], y[:400]).predict(X[400:]) == y[400:])",
    )
    assert found.verdict == verdict


def test_an_error_rate_that_is_worked_out_by_hand_must_not_choose_the_model(audit_cells):
    found = audit_cells(
        SPLIT + "from sklearn.neighbors import KNeighborsClassifier as Neighbours",
        "best = min(range(1, 20), key=lambda k: (Neighbours(k).fit(A, a).predict(B) != b).mean())",
        "Neighbours(best).fit(A, a).score(B, b)",
    )
    assert [leak.kind for leak in found.findings] == ["selection-on-test"]


def test_test_rows_with_twins_among_the_training_rows_are_not_taken_for_shuffled_ones(audit_cells):
    rounded = (
        "import numpy as np, pandas as pd\nfrom sklearn.linear_model import Ridge\n"
        "v = pd.read_csv('t.csv')['t'].values\n"
        "X, y = np.c_[v[:-1]], v[1:]\nRidge().fit(X[:900], y[:900]).score(X[900:], y[900:])"
    )
    days = np.arange(1200)
    degrees = (25 + 8 * np.sin(days / 58) + np.random.default_rng(0).normal(size=len(days))).round(2)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=len(days)), "t": degrees})
    assert audit_cells(rounded, files={"t.csv": table.to_csv(index=False).encode()}).verdict == "clean"


def test_arrays_do_not_say_whether_a_row_belongs_to_the_day_of_its_features(audit_cells):
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.linear_model import Ridge",
        "df = yf.download('ABC', '2020-01-01', '2022-01-01', multi_level_index=False)",
        "X, y = df[['Close', 'Volume']].shift(1).values[1:], df['Close'].values[1:]",
        "Ridge().fit(X[:380], y[:380]).score(X[380:], y[380:])",
    )
    assert (found.verdict, "drop the last training row" in str(found.notes)) == ("clean", True)


def test_the_folds_of_a_table_that_is_sorted_by_its_labels_keep_both_classes(audit_cells):
    found = audit_cells(
        SPLIT + "from sklearn.calibration import CalibratedClassifierCV",
        "rows = [*(a == 0).nonzero()[0][:40], *(a == 1).nonzero()[0]]",
        "CalibratedClassifierCV(GaussianNB(), cv=3).fit(A[rows], a[rows]).score(B, b)",
    )
    assert "fails" not in str(found.doubts + found.notes)


@pytest.mark.parametrize(
    ("inner", "verdict"), [("GaussianNB().fit(X, y)", "clean"), ("type('Rule', (), {'predict': len})", "undecided")]
)
def test_a_class_of_the_notebooks_own_is_seen_through_the_model_that_it_wraps(audit_cells, inner, verdict):
    wrapper = (
        f"class Mine:\n    def fit(self, X, y):\n        self.inner = {inner}\n        return self\n"
        "    def predict(self, X):\n        return self.inner.predict(X)\nMine().fit(A, a).predict(B)"
    )
    assert audit_cells(TESTED, wrapper).verdict == verdict


def test_a_refit_may_forecast_the_last_rows_which_have_no_labels_yet(audit_cells):
    refit = (
        "X, y = close[:, None], close[30:]\nRidge().fit(X[:320], y[:320]).score(X[350:-30], y[350:])\n"
        "Ridge().fit(X[:-30], y).predict(X[-30:])"
    )
    assert audit_cells(CUT_INTO_WINDOWS, refit).verdict == "clean"


def test_a_fold_that_begins_with_the_data_is_examined(audit_cells):
    found = audit_cells(
        "import yfinance as yf\nfrom sklearn.linear_model import Ridge",
        "from sklearn.model_selection import GridSearchCV",
        "df = yf.download('ABC', '2020-01-01', '2022-01-01', multi_level_index=False).reset_index()",
        "df['y'] = df['Close'].shift(-3)\nX, y = df[['Close', 'Volume']][:-3], df['y'][:-3]",
        "GridSearchCV(Ridge(), {'alpha': [1, 2]}).fit(X[:377], y[:377]).score(X[380:], y[380:])",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (["validation-leak"], [])


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return GaussianNB().fit(A, a).score(B, b)", "clean"),
        ("return GaussianNB().fit(A - B.mean(), a).score(B, b)", "leaking"),
        ("return GaussianNB().fit(A.rescaled(), a).score(B, b)", "undecided"),
    ],
)
def test_a_model_in_the_projects_own_module_is_judged(audit_cells, body, verdict):
    module = f"from sklearn.naive_bayes import GaussianNB\ndef run(A, a, B, b):\n    {body}"
    assert (
        audit_cells(TESTED, "import mine\nmine.run(A, a, B, b)", files={"mine.py": module.encode()}).verdict == verdict
    )


def test_a_model_of_a_large_table_is_trained_on_few_rows_but_knows_every_class(audit_cells):
    found = audit_cells(
        "from sklearn.datasets import make_classification\nfrom sklearn.neighbors import KNeighborsClassifier",
        "X, y = make_classification(9000)\ny[1] = 2\nmodel = KNeighborsClassifier().fit(X[:8000], y[:8000])",
        "assert model.n_samples_fit_ < 2000 and len(model.classes_) == 3\nmodel.score(X[8000:], y[8000:])",
    )
    assert (found.verdict, found.notes) == ("clean", [])


def test_a_shuffled_split_is_named_though_its_labels_look_far_ahead(audit_cells):
    shuffled = (
        "from sklearn.model_selection import train_test_split\n"
        "A, B, a, b = train_test_split(close[:-25, None], close[25:])\nRidge().fit(A, a).predict(close[-50:-25, None])"
    )
    assert [leak.kind for leak in audit_cells(CUT_INTO_WINDOWS, shuffled).findings] == ["shuffled-split"]


def test_test_rows_that_never_move_do_not_hide_the_first_test_day(audit_cells):
    blanks = "X = X.copy()\nX[400::30] = 0\nRidge().fit(X[:380], y[:380]).score(X[380:], y[380:])"
    found = audit_cells(CUT_INTO_WINDOWS, blanks)
    assert (found.verdict, found.runs < 30) == ("clean", True)


WITH_A_COLUMN_OF_DATES = """\
import yfinance as yf
from sklearn.linear_model import Ridge
prices = yf.download("ABC", start="2020-01-01", end="2022-01-01")["Close"]
def rows(behind, ahead):
    d = prices.reset_index()
    return d.assign(past=d.ABC.shift(behind), label=d.ABC.shift(-ahead)).dropna()
"""
FIT_AND_SCORE = "print(Ridge().fit(X[:{0}], y[:{0}]).score(X[380:], y[380:]))"


@pytest.mark.parametrize(
    ("taking", "test", "verdict"),
    [
        ("d = rows(7, 0)\nX, y = d[['past']], d.label", FIT_AND_SCORE.format(380), "clean"),
        ("d = rows(7, 0)\nX, y = d[['past']].values, d.label.values", FIT_AND_SCORE.format(380), "clean"),
        ("X, y = rows(7, 0)[['past']], rows(7, 0).label", FIT_AND_SCORE.format(380), "clean"),
        ("d = rows(91, 0)\nX, y = d[['past']], d.label", FIT_AND_SCORE.format(380), "clean"),
        (
            "d = rows(7, 0)\nX, y = d[['past']], d.label",
            "guesses = [Ridge().fit(X[:t], y[:t]).predict(X[t : t + 1]) for t in range(380, 392)]",
            "clean",
        ),
        ("d = rows(7, 0)\nX, y = d[['past']], d.label", FIT_AND_SCORE.format(385), "leaking"),
        ("d = rows(7, 3)\nX, y = d[['past']], d.label", FIT_AND_SCORE.format(380), "leaking"),
        ("X, y = rows(0, 7)[['past']], rows(0, 7).label", FIT_AND_SCORE.format(380), "leaking"),
    ],
)
def test_last_weeks_value_needs_no_purge_but_next_weeks_label_does(audit_cells, taking, test, verdict):
    assert audit_cells(WITH_A_COLUMN_OF_DATES, taking, test).verdict == verdict


def test_a_fit_with_added_rows_may_predict_its_training_days_along_with_the_test(audit_cells):
    added = "A, a = np.vstack([X[:300], X[:200] + 0.01]), np.r_[y[:300], y[:200]]"
    scored = "guess = Ridge().fit(A, a).predict(X)\nprint(mean_squared_error(y[300:], guess[300:]))"
    assert audit_cells(CUT_INTO_WINDOWS, added, scored).verdict == "clean"


def test_a_model_may_learn_from_one_row_at_a_time(audit_cells):
    online = (
        "from sklearn.linear_model import SGDRegressor\nX, y = X / 99, y / 99\n"
        "m = SGDRegressor().fit(X[:440], y[:440])\n"
        "for t in range(440, 460):\n    m.predict(X[t : t + 1]); m.partial_fit(X[t : t + 1], y[t : t + 1])"
    )
    assert audit_cells(CUT_INTO_WINDOWS, online).verdict == "clean"


REGRESSIONS = {
    "table": SPLIT + "a, b, A, B = A[:, 0], B[:, 0], A[:, 1:], B[:, 1:]",
    "series": CUT_INTO_WINDOWS + "A, B, a, b = X[:380], X[380:], y[:380], y[380:]",
}


@pytest.mark.parametrize("shape", REGRESSIONS)
@pytest.mark.parametrize(
    ("scored", "verdict"),
    [
        ("b, first + (b - first).mean()", "leaking"),
        ("b, np.average([first, second], 0, [1 / np.var(b - first), 1 / np.var(b - second)])", "leaking"),
        ("b, (first + second) / 2 + (a - Ridge().fit(A, a).predict(A)).mean()", "clean"),
        ("b / b.max(), first / b.max()", "clean"),
        ("b, np.full(len(b), b.mean())", "clean"),
    ],
)
def test_a_correction_or_a_blend_must_not_be_fitted_to_the_test_labels(audit_cells, shape, scored, verdict):
    found = audit_cells(
        REGRESSIONS[shape],
        "import numpy as np\nfrom sklearn.linear_model import Ridge\nfrom sklearn.metrics import mean_squared_error",
        "first = Ridge().fit(A, a).predict(B)\nsecond = Ridge(1e5).fit(A, a).predict(B)",
        f"print(mean_squared_error({scored}))",
    )
    assert found.verdict == verdict


@pytest.mark.parametrize(("rows", "labels", "kinds"), [("B", "b", ["selection-on-test"]), ("A", "a", [])])
def test_a_choice_among_models_of_several_classes_is_seen_when_it_is_scored_by_hand(audit_cells, rows, labels, kinds):
    found = audit_cells(
        SPLIT.replace("load_breast_cancer", "load_wine"),
        "from sklearn.neighbors import KNeighborsClassifier as Near\nmodels = [Near(k).fit(A, a) for k in (1, 9, 99)]",
        f"best = max(models, key=lambda model: (model.predict({rows}) == {labels}).mean())\nbest.score(B, b)",
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


BESIDE_A_TREND = """\
import numpy as np, yfinance as yf
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
quotes = yf.download("ABC", start="2020-01-01", end="2022-01-01").droplevel(1, axis=1)
close, time = quotes["Close"], np.arange(len(quotes))[:, None]
y = {}
mean_squared_error(y[380:], Ridge().fit(time[:370], y[:370]).predict(time[380 : len(y)]))
"""


@pytest.mark.parametrize(
    ("labels", "baseline", "kinds"),
    [
        ("close", "close.rolling(3).mean()", ["target-in-features"]),
        ("close.values", "close.ewm(span=5).mean().values", ["target-in-features"]),
        ("close", "close.rolling(3).mean().shift(1)", []),
        ("close", "close.shift(1)", []),
        ("close", "quotes['Open']", []),
        ("close", "close * 0 + close[:380].mean()", []),
        ("close.shift(-1).dropna()", "close.rolling(3).mean()[:-1]", []),
    ],
)
def test_a_baseline_must_not_hold_the_value_that_it_is_scored_against(audit_cells, labels, baseline, kinds):
    found = audit_cells(BESIDE_A_TREND.format(labels), f"mean_squared_error(y[380:], ({baseline})[380:])")
    assert [(leak.kind, leak.cell) for leak in found.findings] == [(kind, 2) for kind in kinds]
    assert not found.doubts
