"""`grade validate` proves each assignment's own variants. These tests add what it cannot see."""

import pandas as pd
import pytest

from assignments.stocks import pricefile
from grader.commands.cli import main
from tests.support import assignment, code, data_of, grade, mistake, notebook, results_in, solved, write_files


@pytest.fixture
def synthetic_file(tmp_path):
    return write_files(tmp_path, data_of("stocks").files) / pricefile.NAME


def test_the_lectures_query_reads_the_synthetic_file(synthetic_file):
    terms = ['order_book_id=="600660.XSHG"', 'date>=Timestamp("2018-01-01")', 'date<=Timestamp("2024-12-31")']
    closes = pd.read_hdf(synthetic_file, key="data", where=terms, columns=["close"])["close"]
    assert len(closes) > 1600
    assert (closes.diff() == 0).any()
    assert "synthetic" in data_of("stocks").note


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.loc[[pricefile.TICKERS[0]]], "lacks the ticker 600276.XSHG"),
        (lambda rows: rows - 40, "non-positive"),
        (lambda rows: rows.rename(columns={"close": "last"}), "needs a table `data`"),
    ],
)
def test_an_unusable_price_file_is_refused_in_one_line(synthetic_file, tmp_path, monkeypatch, capfd, change, cause):
    change(pd.read_hdf(synthetic_file)).to_hdf(tmp_path / "bad.h5", key="data", format="table")
    monkeypatch.chdir(write_files(tmp_path, {"a.ipynb": notebook(solved("stocks"))}))
    assert main(["a.ipynb", "--data", "bad.h5"]) == 2
    [line] = capfd.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "graded").exists()


@pytest.mark.parametrize("real", [False, True], ids=["synthetic", "real"])
def test_another_style_earns_full_marks_and_the_boundary_leak_is_named(request, tmp_path, real):
    data = ["--data", request.getfixturevalue("real_prices")] if real else []
    other_style = {question.id: question.alternatives[-1] for question in assignment("stocks").questions}
    own_path = code(rf"assert len(pd.read_hdf(r'C:\Users\sample\{pricefile.NAME}')) > 3000")
    leaks = {
        "split_chronologically": mistake("stocks", "split_chronologically", "split_without_purge").function,
        "forecast": mistake("stocks", "forecast", "forecast_without_purge").function,
        "tune_models": "",
    }
    files = {"right.ipynb": solved("stocks", **other_style) + own_path, "leaky.ipynb": solved("stocks", **leaks)}
    write_files(tmp_path / "class", {name: notebook(cells) for name, cells in files.items()})
    grade(tmp_path / "class", "--out", tmp_path / "out", *data)
    right, leaky = (results_in(tmp_path / "out")[student] for student in ("right", "leaky"))
    assert (right["score"], right["findings"]) == (42, [])
    assert right["notes"] == [f"Your own path to {pricefile.NAME} was read as the assignment's copy of that file."]
    assert leaky["score"] == 42 - 7 - 3 - 7
    assert [(f["kind"], f["question"]) for f in leaky["findings"]] == [
        ("label-crosses-boundary", q) for q in list(leaks)[:2]
    ]
    for finding in leaky["findings"]:
        offending = next(span for span in finding["timeline"] if span["role"] == "offending")
        first_test_day = next(span for span in finding["timeline"] if span["role"] == "test")["start"]
        assert offending["start"] < first_test_day
        assert f"row of {offending['start']} is realized on {first_test_day}" in finding["message"]
        assert finding["cell"] and finding["line"] and finding["fix"]
    assert '<rect class="offending"' in (tmp_path / "out" / "feedback" / "leaky.html").read_text()
