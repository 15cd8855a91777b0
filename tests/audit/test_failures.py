"""Model-written notebooks in which something fails. The audit goes on, and blames no leak that the failure made."""

import numpy as np
import pandas as pd
import pytest

LOAD = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split
df = pd.read_csv("data.csv")
"""
TABLE = {
    "before": "",
    "split": "A, B, a, b = train_test_split(df[['x', 'z']], df['y'])",
    "model": "m = Ridge()",
    "test": "m.fit(A, a)\nprint(mean_squared_error(b, m.predict(B)))",
    "after": "",
}
SCALE = "df['x'] = df['x'] / df['x'].max()"
FOLDS = "seed = 7\ncross_val_score(m, A, a, cv=KFold(3, random_state=seed))"
IN_ORDER = "X, y = df[['close']], df['close'].shift(-1).ffill()\nA, B, a, b = X[:200], X[200:], y[:200], y[200:]"
SERIES = TABLE | {"split": "A, B, a, b = train_test_split(df[['close']][:-1], df['close'][1:])"}


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng, days = np.random.default_rng(0), pd.bdate_range("2021-01-01", periods=260)
    table = pd.DataFrame({"name": rng.choice(["a", "b"], 200), **dict(zip("xzy", rng.random((3, 200)), strict=True))})
    series = pd.DataFrame({"day": days, "close": 100 * np.exp(rng.normal(0, 0.01, 260).cumsum())})
    series["text"] = days.strftime("%d/%m/%Y")

    def run(steps, timeout=120, **changed):
        data = (table if steps is TABLE else series).to_csv(index=False).encode()
        found = audit_cells(LOAD, *(steps | changed).values(), files={"data.csv": data}, timeout=timeout)
        return [leak.kind for leak in found.findings] or found.verdict, " ".join(found.doubts + found.notes)

    return run


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ({"model": "from absent import Model\nm = Model()"}, "the package absent is not installed"),
        ({"split": TABLE["split"].replace("'y'])", "'y'].astype(float, fast=True))")}, "cell 3, line 1 fails: Type"),
        ({"before": "for c in ['name', 'z']:\n    df[c] = df[c] / 2\n    {}"}, "cell 2, line 2 fails: TypeError"),
        ({"test": TABLE["test"].replace("A, a", "A, a, rounds=5, eval_set=[(B, b)]")}, "'rounds'"),
        ({"before": "df = pd.read_csv('data.csv', squeeze=True, parser=len)\n{}"}, "'squeeze'"),
        ({"model": "import some-package as p\nm = p.Model()"}, "cell 4, line 2 fails: NameError"),
        ({"test": TABLE["test"] + "\nprint('two\nlines')"}, "cell 5, line 3 fails: SyntaxError"),
    ],
)
def test_a_leak_is_found_past_a_failure_but_nothing_is_cleared(audit, steps, told):
    for line, expected in ((SCALE, ["full-sample-statistic"]), ("pass", "undecided")):
        verdict, said = audit(TABLE, **steps | {"before": steps.get("before", "{}").format(line)})
        assert verdict == expected
        assert told in said


@pytest.mark.parametrize(
    ("steps", "note"),
    [
        ({"before": "df = df.drop(columns='name', axis=1)"}, "Cell 2, line 1 fails here, so the call was made without"),
        ({"after": "print(mean_squared_error(b, m.predict(B), squared=False))"}, "without `squared`"),
        ({"before": "df['x'] += pd.date_range('2020', periods=200, freq='4H').hour"}, "`'4h'`"),
        ({"before": "df = pd.read_csv('data.csv', squeeze=True)"}, "without `squeeze`"),
        ({"after": f"from sklearn.model_selection import KFold, cross_val_score\n{FOLDS}"}, "without `random_state`"),
        ({"model": "m = Ridge(solver='gone')"}, "Cell 5, line 1 fails here, so the call was made without `solver`"),
        ({"model": "m = Ridge(normalize=True)"}, "without `normalize`"),
        ({"test": "m.fit(A, a, disp=0)\nprint(mean_squared_error(b, m.predict(X=B, typ='levels')))"}, "without `typ`"),
        ({"after": "print(m.predict([[1, 2, 3]]))"}, "Cell 6, line 1 fails here"),
    ],
)
def test_a_failure_that_loses_nothing_is_a_note(audit, steps, note):
    verdict, said = audit(TABLE, **steps)
    assert verdict == "clean"
    assert note in said or pd.__version__ < "3"


@pytest.mark.parametrize(
    ("broken", "verdict"),
    [
        ("--------\n========", "clean"),
        ("Now we predict the price (in dollars) of each house:", "clean"),
        ("df = df.drop(columns='z'", "undecided"),
        ("df.fillna (0", "undecided"),
        ("for name in ['x']\n    df[name] /= 2", "undecided"),
    ],
)
def test_a_remark_that_is_typed_among_code_loses_nothing(audit, broken, verdict):
    assert audit(TABLE, before=f"df['x'] = df['x'] * 2\n{broken}")[0] == verdict


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("summary = table.describe()\n    summary['note'] = table.gone()", "clean"),
        ("table['x'] = table.gone()", "undecided"),
        ("same = table\n    same['x'] = table.gone()", "undecided"),
        ("for part in [table]:\n        part['x'] = table.gone()", "undecided"),
    ],
)
def test_a_function_that_fails_matters_if_it_would_change_what_it_is_given(audit, body, verdict):
    assert audit(TABLE, before=f"def look(table):\n    {body}\nlook(df)")[0] == verdict


@pytest.mark.skipif(np.__version__ < "2", reason="np.NaN still exists")
@pytest.mark.parametrize(("filling", "expected"), [("df['x'].mean()", ["full-sample-statistic"]), ("0", "clean")])
def test_a_name_that_is_gone_gives_way_to_the_one_that_its_error_advises(audit, filling, expected):
    blanks = "import numpy as np\ndf['x'] = df['x'].where(df.index % 7 > 0, np.NaN).astype(np.float)"
    verdict, said = audit(TABLE, before=f"{blanks}\ndf['x'] = df['x'].fillna({filling})")
    assert verdict == expected
    assert "Cell 2, line 2 fails here, so it was run with `np.nan`" in said


@pytest.mark.parametrize(
    ("steps", "path"),
    [
        ({"model": "m = Lasso()"}, "sklearn.linear_model.Lasso"),
        ({"model": "m = Tree()", "after": "from sklearn.tree import ExtraTreeRegressor as Tree"}, "ExtraTreeRegressor"),
        ({"model": "m = Ridge(np.e)\nm.set_params(alpha=np.pi)", "after": "import numpy as np"}, "`numpy`"),
        ({"model": "m = Ridge(np.e)"}, "`numpy`"),
    ],
)
def test_a_name_whose_import_is_late_or_lost_is_supplied(audit, steps, path):
    for before, expected in ((SCALE, ["full-sample-statistic"]), ("", "clean")):
        verdict, said = audit(TABLE, before=before, **steps)
        assert (verdict, path in said) == (expected, True)


@pytest.mark.parametrize(
    "steps",
    [
        {"before": "df[['x', 'z']] = normalize(df[['x', 'z']])"},
        {"model": "m = Lasso()", "after": "class Lasso: pass"},
        {"before": "df['x'] = df['x'].where(df.index % 7 > 0)\ndf['z'] = df['x'].fillna(0, inplace=True)"},
    ],
)
def test_nothing_is_supplied_where_the_meaning_is_not_plain(audit, steps):
    assert audit(TABLE, **steps)[0] == "undecided"


def test_a_call_that_fails_without_the_argument_too_is_told_as_it_was_written(audit):
    verdict, said = audit(TABLE, before="df = df.drop(what='name')")
    assert (verdict, "'what'" in said, "without" in said) == ("undecided", True, False)


@pytest.mark.skipif(pd.__version__ < "3", reason="older pandas makes the change")
def test_a_change_that_pandas_ignores_is_named_though_warnings_are_turned_off(audit):
    silent = "import warnings\nwarnings.warn = lambda *args, **kwargs: None\ndf[['x']].fillna(0, inplace=True)"
    verdict, said = audit(TABLE, before=silent)
    assert (verdict, "cell 2, line 3 fails: today's pandas ignores" in said) == ("undecided", True)


@pytest.mark.skipif(pd.__version__ < "3", reason="older pandas makes the change")
@pytest.mark.parametrize(
    ("filling", "expected"),
    [
        ("df['x'].fillna(0, inplace=True)", "clean"),
        ("df.x.fillna(value=df.x.mean(), inplace=True)", ["full-sample-statistic"]),
        ("for c in 'xz':\n    df[c].fillna(df[c].mean(), inplace=True)", ["full-sample-statistic"]),
        ("df['x'][df.x.isna()] = 0", "clean"),
        ("df['x'][df.x.isna()] = df.x.mean()", ["full-sample-statistic"]),
        ("for at in range(0, 200, 7):\n    df.x.iloc[at] = df.z.max()", ["full-sample-statistic"]),
        ("df['x'][::7] = 0\ndf['x'].loc[0] += 1", "clean"),
        ("df[df.x.isna()]['x'] = df.x.mean()\ndf = df.fillna(0)", "undecided"),
        ("both = ['x', 'z']\ndf[both].fillna(df[both].mean(), inplace=True)\ndf = df.fillna(0)", "undecided"),
    ],
)
def test_a_column_that_is_filled_in_place_is_assigned_as_pandas_advises(audit, filling, expected):
    verdict, said = audit(TABLE, before=f"df['x'] = df['x'].where(df.index % 7 > 0)\n{filling}")
    assert verdict == expected
    assert "ChainedAssignmentError" in said


@pytest.mark.skipif(pd.__version__ < "3", reason="older pandas makes the change")
def test_any_number_of_columns_may_be_filled_in_place(audit):
    fillings = ["df['x'] = df['x'].where(df.index % 7 > 0)", *["df['z'].fillna(0, inplace=True)"] * 6]
    last = "df['x'].fillna(df['x'].mean(), inplace=True)"
    assert audit(TABLE, before="\n".join([*fillings, last]))[0] == ["full-sample-statistic"]


def test_a_failed_import_of_all_names_is_blamed_for_the_names_that_are_missed(audit):
    verdict, said = audit(TABLE, before="from no_such_models import *", model="m = Booster()")
    assert (verdict, "no_such_models is not installed" in said, "NameError" in said) == ("undecided", True, False)
    assert "no model depends on it" not in said


def test_a_statement_that_takes_too_long_is_left_out(audit):
    slow = "import threading\nthreading.Event().wait(20)"
    assert audit(TABLE, timeout=2, before=f"{slow}\n{SCALE}")[0] == ["full-sample-statistic"]
    verdict, said = audit(TABLE, timeout=2, before=slow)
    assert (verdict, "cell 2, line 2 fails: it did not finish" in said) == ("undecided", True)


def test_a_change_that_is_lost_under_another_name_is_a_doubt(audit):
    assert audit(TABLE, before="both = [df]\nfor part in both:\n    part['x'] /= part['x'].largest()")[0] == "undecided"


@pytest.mark.parametrize(("first_lag", "expected"), [(0, ["label-crosses-boundary"]), (1, "clean")])
def test_the_labels_dates_tell_a_missing_purge_from_a_window(audit, first_lag, expected):
    split = (
        f"close = df.set_index('day')['close']\ny = close.shift({first_lag} - 1)[5:-1]\n"
        f"X = pd.concat([close.shift({first_lag} + lag) for lag in range(3)], axis=1).values[5:-1]\n"
        "A, B, a, b = X[:200], X[200:], y[:200], y[200:]"
    )
    assert audit(SERIES, split=split)[0] == expected


def test_a_cell_of_pasted_rows_is_passed_over(audit):
    assert audit(TABLE, before="\n".join(f",{row},4" for row in range(600)))[0] == "clean"


def test_a_test_that_was_lost_is_a_doubt(audit):
    assert audit(TABLE, after="print(mean_squared_error(b, m.predict(B / B.largest())))")[0] == "undecided"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ({"before": "df['day'] = pd.to_datetime(df['day'], format='%d')"}, ["shuffled-split"]),
        ({"model": "m = Ridge()\nm.compile()", "split": IN_ORDER.replace(":200", "60:")}, ["label-crosses-boundary"]),
        (
            {
                "before": "df = df.set_index(df['day'].rename(None))\ndf.index = pd.to_datetime(df.index, format='%d')",
                "split": IN_ORDER,
            },
            ["label-crosses-boundary"],
        ),
        (
            {"before": "df['text'] = pd.to_datetime(df['text'])\ndf = df.sort_values('text')", "split": IN_ORDER},
            "undecided",
        ),
    ],
)
def test_a_leak_stands_unless_the_failure_could_have_made_it(audit, steps, expected):
    assert audit(SERIES, **steps)[0] == expected


def test_a_missing_package_is_named_though_its_import_is_guarded(audit):
    guarded = "try:\n    import absent\nexcept ImportError:\n    import absent"
    verdict, said = audit(TABLE, before=f"{guarded}\ndf['x'] = absent.smooth(df['x'])")
    assert (verdict, "the package absent is not installed" in said) == ("undecided", True)


@pytest.mark.parametrize(("use", "expected"), [("", "clean"), ("print(other.score(B, b))", "undecided")])
def test_a_fit_that_fails_is_a_doubt_only_if_its_model_is_used(audit, use, expected):
    assert audit(TABLE, after=f"other = Ridge()\nother.fit(A[['gone']], a)\n{use}")[0] == expected


def test_a_rival_whose_training_was_not_seen_is_a_doubt(audit):
    made = "from sklearn.linear_model import Lasso\nother = Lasso()\nother.coef_, other.intercept_ = B.values[0], 0"
    verdict, said = audit(TABLE, after=f"{made}\nprint(other.score(B, b))")
    assert (verdict, "`Lasso` whose training was not seen" in said) == ("undecided", True)


def test_a_failure_is_named_where_no_model_was_seen(audit):
    verdict, said = audit(TABLE, model="best = choose_a_model(A, a)", test="report(best)")
    assert (verdict, "cell 4, line 1 fails: NameError" in said) == ("undecided", True)


def test_a_crash_that_no_model_depends_on_is_left_out(audit):
    crash = "import os\nos._exit(1)"
    assert audit(TABLE, before=SCALE, after=crash)[0] == ["full-sample-statistic"]
    verdict, said = audit(TABLE, after=crash)
    assert (verdict, "a run failed" in said) == ("undecided", True)


@pytest.mark.parametrize(
    ("limit", "value", "told"),
    [("_MOST_RECORDED_BYTES", 1, "more data than the audit can keep"), ("MOST_RUNS", 3, "3 runs did not settle it")],
)
@pytest.mark.parametrize("steps", [TABLE, SERIES | {"split": IN_ORDER}], ids=["table", "series"])
def test_an_audit_that_reaches_a_limit_is_undecided(audit, monkeypatch, steps, limit, value, told):
    monkeypatch.setattr(f"grader.commands.audit.reruns.{limit}", value)
    verdict, said = audit(steps)
    assert (verdict, told in said) == ("undecided", True)


@pytest.mark.parametrize(
    ("steps", "use"),
    [
        (SERIES | {"split": IN_ORDER.replace("y[:200]", "y[:199]").replace("X[:200]", "X[:199]")}, "X[100:230]"),
        (TABLE, "df[['x', 'z']][:120]"),
    ],
    ids=["series", "table"],
)
def test_a_model_that_was_never_fitted_is_not_taken_for_an_earlier_one(audit, steps, use):
    test = "m.fit(A, a)\nm.predict(A)"
    never_fitted = f"m = Ridge()\nlabels = df['gone']\nm.fit({use}, labels)\nprint(m.predict({use}))"
    assert audit(steps, test=test, after=never_fitted)[0] == "undecided"


@pytest.mark.parametrize(
    ("shown", "expected"), [("m.predict(B[:1])", "clean"), ("mean_squared_error(b, m.predict(B))", "undecided")]
)
def test_a_window_that_only_shows_a_prediction_hides_no_leak(audit, shown, expected):
    no_screen = "class TclError(Exception): pass\ndef Tk(): raise TclError('no display')\nwindow = Tk()"
    button = f"def on_click(): print({shown})\nwindow.bind('<Return>', on_click)"
    assert audit(TABLE, test="m.fit(A, a)", after=f"{no_screen}\n{button}")[0] == expected
