"""Model-written notebooks that hold out two sets of rows, and score them in one order or another."""

import numpy as np
import pandas as pd
import pytest

LOAD = """\
import numpy as np, pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler
df = pd.read_csv('data.csv')
def fit(alpha, rows):
    return Ridge(alpha).fit(rows[['x', 'z']], rows.y)
def score(model, rows):
    return r2_score(rows.y, model.predict(rows[['x', 'z']]))
"""
SPLITS = {
    "table": "rest, last = train_test_split(df)\ntrain, middle = train_test_split(rest)",
    "series": "rest, last = df[:400], df[400:]\ntrain, middle = rest[:300], rest[300:]",
}
CHOICE = "models = [fit(alpha, train) for alpha in (1, 1e4, 1e6)]\nbest = max(models, key=lambda m: score(m, {}))"
IN_ONE_LOOP = (
    "models = [fit(alpha, train) for alpha in (1, 1e4, 1e6)]\n"
    "scores = {{m: [score(m, rows) for rows in (train, middle, last)] for m in models}}\n"
    "best = max(scores, key=lambda m: scores[m][{}])"
)
IN_STAGES = (
    "stages = [(train, middle), ({}, last)]\n"
    "scores = {{alpha: [score(fit(alpha, old), new) for old, new in stages] for alpha in (1, 1e4, 1e6)}}\n"
    "best = max(scores, key=lambda alpha: scores[alpha][{}])"
)
LEAK = ["selection-on-test"]


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 9, (500, 2)).round(2), columns=["x", "z"])
    table["y"] = table.x - table.z + rng.normal(size=500)
    series = (table - table.mean()).cumsum().add(900).assign(day=pd.date_range("2020", periods=500))
    files = {"table": table, "series": series}

    def outcome(shape, *cells):
        found = audit_cells(LOAD, SPLITS[shape], *cells, files={"data.csv": files[shape].to_csv(index=False).encode()})
        return [leak.kind for leak in found.findings] or found.verdict

    return outcome


@pytest.mark.parametrize("shape", SPLITS)
@pytest.mark.parametrize(("chooser", "expected"), [(1, "clean"), (2, LEAK)])
def test_one_loop_may_score_the_validation_rows_and_the_test_rows(audit, shape, chooser, expected):
    assert audit(shape, IN_ONE_LOOP.format(chooser)) == expected


@pytest.mark.parametrize("shape", SPLITS)
@pytest.mark.parametrize(
    ("refitted_on", "chooser", "expected"), [("rest", 0, "clean"), ("train", 0, "clean"), ("rest", 1, LEAK)]
)
def test_one_loop_may_fit_anew_for_the_test_rows(audit, shape, refitted_on, chooser, expected):
    assert audit(shape, IN_STAGES.format(refitted_on, chooser)) == expected


@pytest.mark.parametrize(("chooser", "expected"), [(0, "clean"), (1, LEAK)])
def test_one_loop_may_fit_a_forecaster_anew_for_the_test_days(audit, chooser, expected):
    pytest.importorskip("statsmodels")
    forecaster = (
        "from statsmodels.tsa.arima.model import ARIMA\n"
        "def fit(alpha, rows):\n    return ARIMA(rows.y.values, order=(int(np.log10(alpha)), 1, 0)).fit()\n"
        "def score(model, rows):\n    return r2_score(rows.y, model.forecast(len(rows)))"
    )
    assert audit("series", forecaster, IN_STAGES.format("rest", chooser), "fit(best, df).forecast(5)") == expected


def test_two_folds_that_are_scaled_by_hand_are_no_stages(audit):
    folds = (
        "def fold(alpha, *sides):\n    old, new = (rows / sides[0].std() for rows in sides)\n"
        "    return score(fit(alpha, old), new)\n"
        "folds = [(df[:250], df[250:]), (df[250:], df[:250])]\n"
        "best = max((1, 1e4, 1e6), key=lambda alpha: sum(fold(alpha, *sides) for sides in folds))"
    )
    assert audit("table", folds) == "clean"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([CHOICE.format("middle"), "score(best, last)", "score(fit(5, train), middle)"], "clean"),
        (["score(fit(5, rest), last)", CHOICE.format("middle")], "clean"),
        (["score(fit(5, train), last)", CHOICE.format("middle"), "score(best, last)"], "clean"),
        (["score(fit(5, train), middle)", CHOICE.format("last")], LEAK),
        ([CHOICE.format("last"), CHOICE.format("middle") + "\nkept = best", CHOICE.format("last")], LEAK),
    ],
    ids=["validation-again", "test-first", "baseline-first", "by-the-test", "by-both"],
)
def test_the_test_need_not_be_scored_last(audit, cells, expected):
    assert audit("table", *cells) == expected


@pytest.mark.parametrize("shape", SPLITS)
@pytest.mark.parametrize(
    "report",
    [
        "print((best.predict(last[['x', 'z']]) - last.y).abs().mean())",
        "for rows in (train, middle, last):\n    print((best.predict(rows[['x', 'z']]) - rows.y).abs().mean())",
        "for rows in (middle, last[:50], last[50:]):\n    print(score(best, rows))",
        "for rows in (middle, last[:12]):\n    print(score(best, rows))",
    ],
    ids=["by-hand", "by-hand-in-a-loop", "three-sets", "short"],
)
def test_validation_may_choose_however_the_test_is_scored(audit, shape, report):
    assert audit(shape, CHOICE.format("middle"), report) == "clean"


def test_a_choice_among_predictions_of_all_rows_is_not_blamed_on_the_test(audit):
    cells = (
        "def part(alpha, rows):\n    return r2_score(rows.y, fit(alpha, train).predict(df[['x', 'z']])[rows.index])\n"
        "best = max((1, 1e4, 1e6), key=lambda alpha: part(alpha, middle))\nprint(part(best, last))"
    )
    assert audit("table", cells) == "undecided"


def test_a_plot_of_the_test_rows_does_not_take_the_labels_of_as_many_validation_rows(audit):
    halves = "train, rest = train_test_split(df, test_size=200)\nmiddle, last = train_test_split(rest, test_size=100)"
    report = "print([score(model, rows) for rows in (middle, last)])"
    plot = f"model = best\n{report}\nmodel.predict(last[['x', 'z']])"
    assert audit("table", halves, CHOICE.format("middle"), plot, f"model = fit(3, train)\n{report}") == "clean"


def test_rows_that_are_called_validation_are_not_the_test(audit):
    choice = "X_val, y_val = middle[['x', 'z']], middle.y\n" + CHOICE.replace("score(m, {})", "m.score(X_val, y_val)")
    assert audit("table", "score(fit(5, train), last)", choice) == "clean"


def test_the_last_rows_are_the_test_even_if_they_are_called_validation(audit):
    report = "X_val, y_val = last[['x', 'z']], last.y\nprint(best.score(X_val, y_val))"
    assert audit("table", CHOICE.format("middle"), report) == "clean"


@pytest.mark.parametrize(("days", "expected"), [(":", "clean"), (":-14", ["full-sample-statistic"])])
def test_a_forecast_from_the_last_window_is_no_test(audit, days, expected):
    fed_back = (
        f"known = list(MinMaxScaler().fit_transform(df[['y']])[{days}, 0])\n"
        "model = Ridge().fit([known[at - 12 : at] for at in range(12, len(known))], known[12:])\n"
        "for _ in range(14):\n    known.append(model.predict([known[-12:]])[0])"
    )
    assert audit("series", fed_back) == expected


@pytest.mark.parametrize(("scaled_by", "expected"), [("rest", "clean"), ("df", ["full-sample-statistic"])])
def test_a_scaler_may_see_the_validation_rows_of_a_test_that_is_scored_by_hand(audit, scaled_by, expected):
    scaling = f"df[['x', 'z']] = MinMaxScaler().fit({scaled_by}[['x', 'z']]).transform(df[['x', 'z']])"
    report = "print(np.abs(best.predict(last[['x', 'z']]) - last.y.values).mean())"
    assert audit("series", scaling, SPLITS["series"], CHOICE.format("middle"), report) == expected


def test_the_test_rows_choose_even_where_the_rivals_tie(audit):
    rivals = (
        "from sklearn.tree import DecisionTreeRegressor as Tree\n"
        "def fit(depth, rows):\n    return Tree(max_depth=depth, random_state=0).fit(rows[['x', 'z']], rows.y)\n"
        "best = max((500, 600), key=lambda depth: score(fit(depth, rest), last))"
    )
    assert audit("table", rivals) == LEAK


@pytest.mark.parametrize(("days", "expected"), [("df", "undecided"), ("rest", "clean")])
def test_several_forecasts_that_are_scored_by_hand_need_days_after_their_fit(audit, days, expected):
    pytest.importorskip("statsmodels")
    forecast = f"print(np.mean(abs(ARIMA({days}.y.values, order=(1, 1, 0)).fit().forecast(100) - last.y.values)))"
    assert audit("series", "from statsmodels.tsa.arima.model import ARIMA", forecast, forecast) == expected


@pytest.mark.parametrize(("scored", "expected"), [("middle", "undecided"), ("last", ["full-sample-statistic"])])
@pytest.mark.parametrize("lost", ["print(score(model, last.gone()))", "print(model.predict(last.gone()))"])
def test_validation_is_not_taken_for_the_test_of_a_series_that_was_lost_to_a_failure(audit, scored, expected, lost):
    scaling = f"df[['x', 'z']] = MinMaxScaler().fit(df.loc[: {scored}.index[-1], ['x', 'z']]).transform(df[['x', 'z']])"
    cells = f"model = fit(1, train)\nprint(score(model, {scored}))", lost
    assert audit("series", scaling, SPLITS["series"], *cells) == expected


@pytest.mark.parametrize(
    ("rows", "expected"), [("pd.read_csv('later.csv')", "undecided"), ("last.gone()", ["full-sample-statistic"])]
)
def test_rows_that_are_only_predicted_may_be_validation_for_a_file_that_is_missing(audit, rows, expected):
    scaling = "df[['x', 'z']] = MinMaxScaler().fit_transform(df[['x', 'z']])"
    cells = "model = fit(1, rest)\nmodel.predict(last[['x', 'z']])", f"print(score(model, {rows}))"
    assert audit("series", scaling, SPLITS["series"], *cells) == expected


BY_HAND = "def score(model, rows):\n    return -np.abs(model.predict(rows[['x', 'z']]) - rows.y.values).mean()"


@pytest.mark.parametrize(("chooser", "expected"), [("middle", "clean"), ("last", LEAK)])
@pytest.mark.parametrize("days", [4, 5, 12])
@pytest.mark.parametrize("is_forecaster", [False, True])
def test_a_short_test_that_is_scored_by_hand_leaves_the_days_before_it_to_validation(
    audit, is_forecaster, days, chooser, expected
):
    split = f"train, middle, rest, last = df[:-30], df[-30:-{days}], df[:-{days}], df[-{days}:]"
    scoring = f"measure = score\n{BY_HAND}"
    if is_forecaster:
        pytest.importorskip("statsmodels")
        scoring = (
            "from statsmodels.tsa.arima.model import ARIMA\n"
            "def fit(alpha, rows):\n    return ARIMA(rows.y.values, order=(int(np.log10(alpha)), 1, 0)).fit()\n"
            "def score(model, rows):\n    return -np.abs(model.forecast(len(rows)) - rows.y.values).mean()\n"
            "measure = score"
        )
    before = {"middle": "train", "last": "rest"}[chooser]
    choice = f"best = max((1, 1e4, 1e6), key=lambda alpha: measure(fit(alpha, {before}), {chooser}))"
    assert audit("series", split, scoring, choice, "print(score(fit(best, rest), last))") == expected


@pytest.mark.parametrize("rows", ["df[-5:]", "last[-6:-1]"])
def test_a_demonstration_on_the_last_days_does_not_make_the_test_pass_for_validation(audit, rows):
    assert audit("series", CHOICE.format("last"), f"best.predict({rows}[['x', 'z']])") == LEAK


@pytest.mark.parametrize(("watched", "expected"), [("middle", "clean"), ("last", LEAK)])
def test_only_days_before_a_short_test_may_stop_the_training(audit, watched, expected):
    pytest.importorskip("xgboost")
    split = "df = df.set_index(pd.to_datetime(df.day))\ntrain, middle, last = df[:400], df[400:-12], df[-12:]"
    fit = (
        "from xgboost import XGBRegressor\nmodel = XGBRegressor(early_stopping_rounds=3)\n"
        f"model.fit(train[['x', 'z']], train.y, eval_set=[({watched}[['x', 'z']], {watched}.y)])"
    )
    assert audit("series", split, fit, "print(score(model, middle), score(model, last))") == expected


@pytest.mark.parametrize(("shift", "expected"), [(1, "clean"), (0, ["target-in-features"])])
def test_the_features_of_monthly_sums_are_examined_beside_a_short_test(audit, shift, expected):
    months = (
        "y = df.y.groupby(df.index // 14).sum()\n"
        f"d = pd.DataFrame({{'y': y, 'x': y.shift(1), 'z': y.shift({shift}).rolling(3).mean()}}).dropna()"
    )
    assert audit("series", months, "print(score(fit(1, d[:-6]), d[-6:]))") == expected


@pytest.mark.parametrize(
    ("shape", "rows", "expected"),
    [("series", 2, "undecided"), ("series", 8, "clean"), ("table", 3, "undecided"), ("table", 15, "clean")],
)
@pytest.mark.parametrize("model", ["best", "fit(best.alpha, df[:-ROWS])"])
def test_validation_is_not_blamed_where_the_test_is_tiny_and_only_printed(audit, shape, rows, expected, model):
    split = f"ROWS = {rows}\ntrain, middle, last = df[:400], df[400:-ROWS], df[-ROWS:]"
    report = f"print(last.y, {model}.predict(last[['x', 'z']]))"
    assert audit(shape, split, CHOICE.format("middle"), report) == expected


@pytest.mark.parametrize("shape", SPLITS)
@pytest.mark.parametrize("rows", ["[[50, 40], [30, 60]]", "middle[['x', 'z']][:3]", "train[['x', 'z']][-12:]"])
def test_rows_that_are_typed_in_or_were_used_before_are_no_test(audit, shape, rows):
    split = "train, middle = df[:300], df[300:400]"  # cut from another split's training rows, they could be validation
    assert audit(shape, split, CHOICE.format("middle"), f"best.predict({rows})") == LEAK
