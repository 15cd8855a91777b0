import csv
import subprocess
import sys

import pytest

from grader.commands.cli import COMMANDS, main
from grader.stages.execution.settings import CannotConfine
from grader.stages.run import coordinator
from tests.support import code, grade, notebook, results_in, solved, write_files


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent", "does not exist"),
        ("empty", "no notebooks"),
        ("class --assignment nope", "unknown assignment 'nope'"),
        ("class --course empty", "is not a course"),
        ("class --jobs 0", "not a positive"),
        ("class --timeout nan", "not a positive"),
        ("class --data absent.h5", "no such data file"),
        ("class --data notes.txt", "--data does not apply"),
        ("class --out notes.txt", "must be a folder"),
        ("class --out class", "never changed"),
        ("class --student b", "no submission of b"),
        ("other.ipynb", "name it with --assignment"),
        ("notes.txt", "neither a folder nor a notebook"),
        ("review class", "holds no gradebook"),
        ("export canvas class --out x", "holds no gradebook"),
        ("audit class --data absent.csv", "no such data file"),
        ("release nope --out x", "unknown assignment"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(tmp_path, monkeypatch, capfd, arguments, cause):
    files = {"class/a.ipynb": notebook(solved()), "other.ipynb": notebook(code("x = 1")), "notes.txt": "text"}
    monkeypatch.chdir(write_files(tmp_path, files))
    (tmp_path / "empty").mkdir()
    assert main(arguments.split()) == 2
    [line] = capfd.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "graded").exists()


def test_help_imports_no_numeric_library():
    script = f"""
import contextlib, sys
from grader.commands.cli import main
for command in {[[], *([name] for name in COMMANDS)]}:
    with contextlib.suppress(SystemExit):
        main([*command, "--help"])
print(sorted({{"numpy", "pandas", "scipy", "sklearn", "tables", "matplotlib"}} & set(sys.modules)))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.count("usage:") == len(COMMANDS) + 1
    assert printed.endswith("[]\n")


def test_the_demo_writes_the_contracts_files(tmp_path):
    grade("demo", tmp_path, "--assignment", "svm")
    out = tmp_path / "graded"
    results = results_in(out)
    with open(out / "grades.csv", newline="") as table:
        header, *rows = csv.reader(table)
    right = results["sample-right"]
    assert header == ["student", "status", "score", "max_score", *(q["id"] for q in right["questions"])]
    assert [row[0] for row in rows] == sorted(results) == sorted(path.stem for path in out.glob("feedback/*.html"))
    assert (right["score"], right["max_score"], right["notes"]) == (32, 37, [])
    assert results["sample-right-another-way"]["score"] == 32
    assert results["sample-cut-off-file"]["status"] == "unreadable"
    assert (out / "feedback" / "sample-right.html").read_text().count("<img") == 2


def test_the_demo_says_so_and_runs_where_there_is_no_sandbox(tmp_path, monkeypatch, capsys):
    runs = []

    def grade_class(options):
        runs.append(options)
        if options.sandbox:
            raise CannotConfine("the sandbox needs Linux")
        return coordinator.Summary("qda", tmp_path)

    monkeypatch.setattr(coordinator, "grade_class", grade_class)
    assert main(["demo", str(tmp_path), "--assignment", "qda"]) == 0
    assert "no sandbox (the sandbox needs Linux)" in capsys.readouterr().out
    assert [run.sandbox for run in runs] == [True, False]
    assert sorted(runs[1].students) == sorted(path.stem for path in (tmp_path / "submissions").iterdir())
