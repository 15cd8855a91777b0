"""Auditing with other package versions. Set OLD_PACKAGES to a folder with pandas 1, as `.ci/lowest` does."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from grader.commands.audit.auditor import auditors
from grader.commands.audit.options import Options
from grader.commands.cli import main
from grader.stages.intake import Work
from tests.support import code, grade, notebook, write_files

IRIS = """\
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
X, y = load_iris(return_X_y=True)
{}
A, B, a, b = train_test_split(X, y)
SVC().fit(A, a).score(B, b)"""


def package(name, version, source=""):
    return {f"{name}-{version}.dist-info/METADATA": f"Name: {name}\nVersion: {version}\n", f"{name}.py": source}


def test_only_a_notebook_that_fails_is_audited_with_the_other_packages(tmp_path):
    # This takes the place of an installed package, and has a function that the installed one lacks.
    older = package("yaml", "1.0", "def centre(X):\n    return X - X.mean(0)")
    others = {"grader/bundled/reference/qda.py": "SOLUTION = 1", "examples/tour.ipynb": notebook(code("1"))}
    write_files(tmp_path / "older", older | others)
    steps = {
        "runs": "import yaml\nX = X * yaml.safe_load('2')",
        "needs-older": "import yaml\nX = yaml.centre(X)",
        "too-slow": "while True:\n    X = X + 0",
        "never-runs": "X = absent(X)",
        "reads-solutions": f"X = X * len(open({str(tmp_path / 'older/grader/bundled/reference/qda.py')!r}).read())",
    }
    write_files(tmp_path, {f"{name}.ipynb": notebook(code(IRIS.format(s))) for name, s in steps.items()})
    options = ["--fallback-packages", "older", "--timeout", "2", "--json"]
    said = grade("audit", ".", *options, expect=1, cwd=tmp_path).stdout
    found = {entry["notebook"].removesuffix(".ipynb"): entry for entry in json.loads(said)["notebooks"]}
    assert found.keys() == steps.keys()
    assert (found["runs"]["verdict"], found["runs"]["notes"]) == ("clean", [])
    assert found["needs-older"]["verdict"] == "leaking"
    assert found["needs-older"]["notes"][0].startswith(
        "It was audited with the packages in `older`. With the installed ones, cell 1, line 6 fails: AttributeError"
    )
    assert (found["too-slow"]["verdict"], found["too-slow"]["notes"]) == ("undecided", [])
    assert found["never-runs"]["verdict"] == found["reads-solutions"]["verdict"] == "undecided"
    assert "with the packages in `older` either, because cell 1, line 5 fails" in found["never-runs"]["notes"][-1]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no packages"),
        (package("pandas", "0.25.3"), "has pandas 0.25.3, and the audit needs at least 1.5"),
        (package("numpy", "2.0", "raise ImportError('built for another Python')"), "built for another Python"),
    ],
)
def test_packages_that_cannot_be_used_are_refused_in_one_line(tmp_path, monkeypatch, capfd, files, cause):
    write_files(tmp_path / "older", files)
    monkeypatch.chdir(write_files(tmp_path, {"a.ipynb": notebook(code(IRIS.format("")))}))
    assert main(["audit", "a.ipynb", "--fallback-packages", "older"]) == 2
    [line] = capfd.readouterr().err.splitlines()
    assert cause in line


@pytest.fixture(scope="module")
def old_auditor():
    if not (folder := os.environ.get("OLD_PACKAGES")):
        pytest.skip("OLD_PACKAGES is not set")
    with auditors(Options(fallback_packages=[Path(folder)]), sandbox=True, count=1) as [auditor]:
        yield auditor


@pytest.mark.parametrize("dates", ["%Y-%m-%d", "%d-%m-%Y"])  # pandas 1 reads only some of the latter day first
@pytest.mark.parametrize(("end", "kinds"), [(299, []), (300, ["label-crosses-boundary"])])
def test_a_notebook_for_pandas_1_is_judged(old_auditor, dates, end, kinds):
    days, closes = pd.bdate_range("2021", periods=400), 90 + np.random.default_rng(0).normal(size=400).cumsum()
    prices = pd.DataFrame({"Date": days.strftime(dates), "Close": closes}).to_csv(index=False)
    cells = code(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge\ndf = pd.read_csv('prices.csv')",
        "df['Date'] = pd.to_datetime(df['Date'])\ndf['next'] = df['Close'].shift(-1)",
        "X, y = df.drop(['Date', 'next'], 1)[:-1], df['next'][:-1]",
        f"Ridge().fit(X[:{end}], y[:{end}]).score(X[300:], y[300:])",
    )
    audit = old_auditor.audit("", Work(cells, {"prices.csv": prices.encode()}))
    assert ([leak.kind for leak in audit.findings], audit.doubts) == (kinds, [])
    assert "pandas 1.5" in audit.notes[0]
