import json
import re

import pandas as pd
import pytest

from benchmarks.leakage.corpus import lecture_cells, read_pipelines, write_prices
from grader.audit.notebooks import audit_notebook
from grader.audit.pricefile import Columns, PriceFile
from grader.errors import UsageError
from grader.execution.launcher import Launcher
from grader.execution.settings import LaunchSettings
from grader.intake import Work
from grader.leakage.market import Change
from tests.support import code, grade, notebook, write_files

PIPELINES = {
    pipeline.name: pipeline for file in ("pipelines.txt", "coursework.txt") for pipeline in read_pipelines(file)
}


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    write_prices(folder := tmp_path_factory.mktemp("prices"), 11)
    return folder


@pytest.fixture(scope="module")
def audit(prices):
    with Launcher(LaunchSettings()) as launcher:
        yield lambda cells, data="prices.csv": audit_notebook(
            launcher, "", Work(cells), PriceFile(prices / data, Columns()), 30
        )


@pytest.mark.parametrize("name", [name for name, pipeline in PIPELINES.items() if pipeline.quick])
def test_labelled_pipelines(audit, name):
    found = audit(PIPELINES[name].cells, PIPELINES[name].data_name)
    assert (tuple(sorted(finding.kind for finding in found.findings)), found.doubts) == (PIPELINES[name].kinds, [])
    assert all(finding.cell and finding.line and finding.fix for finding in found.findings)


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        ("print(roc", "1 / 0; print(roc", "ZeroDivisionError"),
        ('pd.read_csv("/content/drive/MyDrive/prices.csv"', 'pd.read_csv("other.csv"', "never reads"),
        ("F = [", "import time; df['r'] += time.time() % 1; F = [", "two runs"),
        ("model = ", "model = None; #", "fits no scikit-learn model"),
        ("df.iloc[: k - 1], df.iloc[k:]", "df, df", "no model is judged"),
        ('df["r"] =', 'df["close"] = np.random.rand(len(df)) + 1; df["r"] =', "do not follow the prices"),
    ],
)
def test_what_cannot_be_judged_is_never_clean(audit, old, new, doubt):
    found = audit(code(*(cell.source.replace(old, new) for cell in PIPELINES["plain"].cells)))
    assert found.verdict == "undecided"
    assert doubt in " ".join(found.doubts)


def test_the_command_takes_a_folder_and_other_column_names(prices, tmp_path):
    pd.read_csv(prices / "prices.csv").set_axis(["Day", "Last"], axis=1).to_csv(tmp_path / "prices.csv", index=False)
    for name in ("plain", "no-purge"):
        renamed = 'names=["date", "close"], header=0, parse_dates'
        cells = code(*(cell.source.replace("parse_dates", renamed) for cell in PIPELINES[name].cells))
        write_files(tmp_path, {f"all/{name}.ipynb": notebook(cells)})
    options = ["--data", "prices.csv", "--date-column", "day", "--close-column", "Last"]
    assert "--date-column" in grade("audit", "all", *options[:2], expect=2, cwd=tmp_path).stderr
    assert "no leak found" in grade("audit", "all/plain.ipynb", *options, cwd=tmp_path).stdout
    [finding] = json.loads(grade("audit", "all", *options, "--json", expect=1, cwd=tmp_path).stdout)["findings"]
    assert (finding["notebook"], finding["kind"]) == ("no-purge.ipynb", "label-crosses-boundary")


def test_a_change_leaves_earlier_text_and_blanks_as_they_are(prices, tmp_path):
    table = pd.read_csv(prices / "prices.csv", parse_dates=["date"])
    text = "Sample prices\n" + table.to_csv(sep=";", decimal=",", index=False, date_format="%d.%m.%Y")
    file = PriceFile(write_files(tmp_path, {"p.csv": text}) / "p.csv", Columns())
    before, after = text.splitlines(), file.altered(file.market.factors(Change("rewrite", 50))).decode().splitlines()
    assert file.market.date(50) == str(table["date"][50].date())
    assert before[:52] == after[:52]
    assert all((old == new) == old.endswith(";") for old, new in zip(before[52:], after[52:], strict=True))


@pytest.mark.parametrize(
    ("close", "cause"),
    [("5", "two ways"), ('"1,234.5"', "unlike '1,234.5'"), ("inf", "infinite"), ("-2", "non-positive"), ("", "empty")],
)
def test_an_unusable_price_file_is_refused_with_its_cause(tmp_path, close, cause):
    rows = "".join(f"{month:02}/01/{year},{close}\n" for year in range(2000, 2009) for month in range(1, 13))
    with pytest.raises(UsageError, match=cause):
        PriceFile(write_files(tmp_path, {"p.csv": f"date,close\n{rows}"}) / "p.csv", Columns())


def test_the_lectures_pipelines_are_clean_until_their_purge_is_removed(real_prices, audit):
    cells = lecture_cells(real_prices.parents[1] / "lectures" / "nonlinear-models.txt")
    assert audit(cells, real_prices).verdict == "clean"
    unpurged = (re.sub(r" & \(\w+\['target_date_t1'\] < [^)]+\)|\nassert .*", "", cell.source) for cell in cells)
    assert [finding.kind for finding in audit(code(*unpurged), real_prices).findings] == ["label-crosses-boundary"] * 2
