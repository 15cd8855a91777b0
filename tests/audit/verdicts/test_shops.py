"""Model-written notebooks on the daily sales of several shops, whose dates are a column and not the index."""

import numpy as np
import pandas as pd
import pytest

LOAD = """\
import numpy as np, pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
df = pd.read_csv("sales.csv", parse_dates=["date"]).sort_values(["shop", "date"])
sales = df.groupby("shop").sales
df["week_ago"], df["weekday"] = sales.shift(7), df.date.dt.day_of_week
df["recent"] = sales.transform(lambda own: own.shift().ewm(span=5).mean())
df["with_today"] = sales.transform(lambda own: own.ewm(span=5).mean())
df["of_all_days"] = df.groupby(["shop", "weekday"]).sales.transform("mean")
df = df.dropna(subset="week_ago")
A, B = df[df.date < "2021-09-01"], df[df.date >= "2021-09-01"]
"""
EACH_SET = "for F in {}:\n    print(Ridge().fit(A[F], A.sales).score(B[F], B.sales))"


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng, days = np.random.default_rng(0), pd.date_range("2021-01-01", periods=300)
    table = pd.DataFrame({"date": days.repeat(2), "shop": ["a", "b"] * len(days)})
    table["sales"] = (200 + rng.normal(0, 1, len(days)).cumsum().repeat(2) + rng.normal(0, 5, len(table))).round()
    table["warmth"] = np.where(np.arange(len(table)) % 41 == 2, np.nan, rng.normal(15, 3, len(table)))
    files = {"sales.csv": table, "newest_first.csv": pd.DataFrame({"sales": 200 + 50 * np.sin(np.arange(300) / 9)})}

    def run(*cells):
        found = audit_cells(*cells, files={name: own.to_csv(index=False).encode() for name, own in files.items()})
        return [leak.kind for leak in found.findings] or found.verdict

    return run


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        ([["week_ago"], ["week_ago", "recent"]], "clean"),
        ([["week_ago", "with_today"]], ["target-in-features"]),
        ([["week_ago"], ["week_ago", "of_all_days"]], ["full-sample-statistic"]),
    ],
)
def test_each_set_of_features_in_a_loop_is_examined(audit, sets, expected):
    assert audit(LOAD, EACH_SET.format(sets)) == expected


@pytest.mark.parametrize(("shuffle", "expected"), [(True, ["shuffled-split"]), (False, "clean")])
def test_rows_keep_the_dates_that_they_were_read_with(audit, shuffle, expected):
    dateless = (
        f"df = df[df.shop == 'a'].drop(columns='date')\ndel A, B, sales\nA, B = train_test_split(df, shuffle={shuffle})"
    )
    assert audit(LOAD, dateless, EACH_SET.format([["weekday"], ["week_ago"]])) == expected


def test_a_blank_does_not_make_a_test_row_older(audit):
    arrays = (
        "df = df[df.shop == 'a'].fillna(15)\nX, y = df[['week_ago', 'warmth']].values / 9, df.sales.values / 9\n"
        "print(Ridge().fit(X[:198], y[:198]).score(X[198:], y[198:]))"
    )
    assert audit(LOAD, arrays) == "clean"


def test_a_chain_of_models_cuts_no_folds(audit):
    chain = (
        "from sklearn.multioutput import RegressorChain\nX, Y = ['recent'], ['sales', 'with_today']\n"
        "print(RegressorChain(Ridge()).fit(A[X], A[Y]).score(B[X], B[Y]))"
    )
    assert audit(LOAD, chain) == "clean"


def test_a_series_without_dates_may_be_newest_first(audit):
    turned = "v = pd.read_csv('newest_first.csv').to_numpy()[::-1]\nX, y = v[:-1], v[1:]"
    assert (
        audit(LOAD.partition("df =")[0], turned, "Ridge().fit(X[:220], y[:220]).score(X[220:], y[220:])") == "undecided"
    )


def test_long_lags_keep_their_dates_when_only_the_labels_have_an_index(audit):
    scaled = (
        "from sklearn.preprocessing import StandardScaler\n"
        "A, B = (rows[rows.shop == 'a'].set_index('date') for rows in (A, B))\n"
        "scale = StandardScaler().fit(A[['week_ago']]).transform\n"
        "model = Ridge().fit(scale(A[['week_ago']]), A.sales)\n"
        "print((model.predict(scale(B[['week_ago']])) - B.sales).abs().mean())"
    )
    assert audit(LOAD, scaled) == "clean"


@pytest.mark.parametrize(("shuffle", "expected"), [(True, ["shuffled-split"]), (False, [])])
def test_a_series_may_list_some_of_its_days_again(audit_cells, shuffle, expected):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"date": pd.date_range("2021", periods=300), "sales": 200 + rng.normal(size=300).cumsum()})
    table["warmth"] = (15 + rng.normal(size=300).cumsum()).round(1)
    table = table.loc[table.index.repeat(1 + (table.index % 7 == 0))]
    source = LOAD.partition("df = ")[0] + (
        f"A, B = train_test_split(pd.read_csv('sales.csv'), shuffle={shuffle})\n{EACH_SET.format([['warmth']])}"
    )
    found = audit_cells(source, files={"sales.csv": table.to_csv(index=False).encode()})
    assert ([leak.kind for leak in found.findings], found.doubts) == (expected, [])
