"""Model-written notebooks that drop outliers from an ordinary table, before the split or after it."""

import numpy as np
import pandas as pd
import pytest

from tests.support import outcome

IMPORTS = """\
import pandas as pd
from sklearn.datasets import make_regression
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler
F = ['a', 'b', 'c']
"""
LOAD = (
    IMPORTS + "X, y = make_regression(900, 3, noise=9, random_state=0)\nrows = pd.DataFrame(X, columns=F).assign(y=y)"
)
SPLIT = "train, test = train_test_split(rows, random_state=0)"
FIT = "print(Ridge().fit(train[F], train.y).score(test[F], test.y))"
FILTERS = [
    "{0} = {0}[{0}.a < {0}.a.quantile(0.98)]",
    "{0} = {0}[{0}.y.between(*{0}.y.quantile([0.01, 0.99]))]",
    "{0} = {0}.drop({0}.nlargest(12, 'b').index)",
    "{0} = {0}[IsolationForest(contamination=0.03, random_state=0).fit({0}[F]).predict({0}[F]) == 1]",
    "{0} = {0}[LocalOutlierFactor(contamination=0.03).fit_predict({0}[F]) == 1]",
]


@pytest.mark.parametrize("code", FILTERS)
def test_a_fixed_share_of_all_rows_is_a_statistic(audit_cells, code):
    assert outcome(audit_cells(LOAD, code.format("rows"), SPLIT, FIT)) == ["full-sample-statistic"]


@pytest.mark.parametrize("before", ["", "rows = rows[rows.c < 2]"])
@pytest.mark.parametrize("code", FILTERS)
def test_a_fixed_share_of_the_training_rows_is_honest(audit_cells, before, code):
    assert outcome(audit_cells(LOAD, before, SPLIT, code.format("train"), FIT)) == "clean"


@pytest.mark.parametrize("code", FILTERS)
def test_a_sorted_table_is_not_taken_for_a_filtered_one(audit_cells, code):
    assert not audit_cells(LOAD, "rows = rows.sort_values('c')", SPLIT, code.format("train"), FIT).findings


def test_the_column_that_a_table_is_sorted_by_is_left_alone(audit_cells):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcy"))
    read = "rows = pd.read_csv('rows.csv').sort_values('c')"
    found = audit_cells(IMPORTS, read, SPLIT, FIT, files={"rows.csv": table.to_csv(index=False).encode()})
    assert outcome(found) == "clean"


@pytest.mark.parametrize("before", ["rows = rows[rows.c < 2]", "rows = rows.sort_values('c')"])
def test_the_limits_of_the_training_rows_may_filter_the_test_too(audit_cells, before):
    both = "limit = train.a.quantile(0.98)\ntrain, test = train[train.a < limit], test[test.a < limit]"
    assert not audit_cells(LOAD, before, SPLIT, both, FIT).findings


@pytest.mark.parametrize(("limit", "expected"), [("2", "clean"), ("rows[c].std() * 2", ["full-sample-statistic"])])
def test_rows_are_found_after_they_are_filtered_and_renumbered_again_and_again(audit_cells, limit, expected):
    filters = f"for c in F:\n    rows = rows[rows[c] < {limit}].reset_index(drop=True)"
    fit = (
        "scale = StandardScaler().fit(train[F]).transform\n"
        "print(Ridge().fit(scale(train[F])[:, :2], train.y).score(scale(test[F])[:, :2], test.y))"
    )
    assert outcome(audit_cells(LOAD, filters, SPLIT, fit)) == expected
