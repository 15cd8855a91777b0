"""Model-written notebooks whose own `try` hides an error."""

import textwrap

import pytest

LOAD = """\
import numpy as np, pandas as pd, matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
X, y = load_diabetes(return_X_y=True, as_frame=True)
"""
TEST = "A, B, a, b = train_test_split(X, y)\nprint(Ridge().fit(A, a).score(B, b))"
LEAKING_TEST = "A, B, a, b = train_test_split(X - X.mean(), y)\nprint(Ridge({}).fit(A, a).score(B, b))"


def tried(body, handler="print('error', error)", caught="Exception as error"):
    return f"try:\n{textwrap.indent(body, '    ')}\nexcept {caught}:\n    {handler}"


def in_main(*statements):
    return "def main(X):\n" + textwrap.indent("\n".join(statements), "    ") + "\nmain(X)"


def test_a_drop_that_fails_unseen_makes_no_finding(audit_cells):
    found = audit_cells(LOAD, "X['answer'] = y", tried("X = X.drop('answer', 1)"), TEST)
    assert found.verdict == "undecided"
    assert found.doubts[0].startswith("cell 3, line 2 fails: TypeError")
    assert found.may_need_other_packages


@pytest.mark.parametrize("handler", ["pass", "print('error', error)", "result = None"])
def test_a_model_that_fails_unseen_is_not_cleared_by_its_baseline(audit_cells, handler):
    found = audit_cells(LOAD, TEST, tried(LEAKING_TEST.format("normalize=False"), handler))
    assert [leak.kind for leak in found.findings] == ["full-sample-statistic"]


def test_a_missing_file_is_named(audit_cells):
    found = audit_cells(LOAD, tried("X = pd.read_csv('gone.csv')", "X = None", "FileNotFoundError"), TEST)
    assert "no file named gone.csv" in found.doubts[0]


MEANT = {
    "another-way": tried("X = X.drop('sex', 1)", "X = X.drop(columns='sex')"),
    "a-named-error": tried("X = X.drop('sex', 1)", "pass", "TypeError"),
    "a-column-that-may-be-there": tried("X = X.drop(columns='id')"),
    "an-optional-package": tried("import not_installed"),
    "some-turns": "for kind in ['no such type', float]:\n" + textwrap.indent(tried("X = X.astype(kind)"), "    "),
    "a-plot": tried("plt.hist(X.gone)"),
}


@pytest.mark.parametrize("attempt", MEANT.values(), ids=MEANT)
def test_a_try_that_does_what_was_meant_is_no_failure(audit_cells, attempt):
    assert audit_cells(LOAD, in_main(attempt, TEST)).verdict == "clean"
