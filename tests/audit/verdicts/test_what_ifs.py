"""Model-written notebooks that test a model, and then explain it with altered copies of the test rows."""

import numpy as np
import pandas as pd
import pytest

FIT = """\
import numpy as np, pandas as pd
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Ridge
df = pd.read_csv("data.csv")
X = df[["age", "size", "weight"]].astype(float)
A, B, a, b = X[:200], X[200:], df.y[:200], df.y[200:]
m = Ridge().fit(A, a)
"""
TEST = "print(m.score(B, b))"
SHUFFLING = "for c in B:\n    print(m.score(B.assign(**{c: np.random.permutation(B[c])}), b))"


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(20, 60, 300), "size": rng.random(300), "weight": rng.random(300)})
    table["y"] = table.age / 40 + table["size"] + rng.random(300)
    series = (table - table.mean()).cumsum().add(900).assign(day=pd.date_range("2020", periods=300))
    files = {"table": table, "series": series}

    def run(shape, *cells):
        found = audit_cells(FIT, *cells, files={"data.csv": files[shape].to_csv(index=False).encode()})
        return [leak.kind for leak in found.findings] or found.verdict

    return run


@pytest.mark.parametrize(
    "cells",
    [
        [TEST, "partial_dependence(m, B, ['age'], grid_resolution=4)"],
        [TEST, "print(m.score(B + B.std().values * np.random.randn(*B.shape), b))"],
        [SHUFFLING, TEST],
    ],
)
def test_altered_test_rows_are_no_statistic_of_the_test(audit, cells):
    assert audit("table", *cells) == "clean"


def test_the_test_rows_of_a_series_may_be_shuffled_to_rank_its_features(audit):
    assert audit("series", TEST, SHUFFLING) == "clean"


def test_a_test_that_is_centred_on_itself_is_found_beside_its_altered_copies(audit):
    assert audit("table", "B = B - B.mean()", TEST, SHUFFLING) == ["full-sample-statistic"]
