"""The students' folder. Set STUDENT_PYTHON to try it in an environment with other library versions."""

import ast
import inspect
import os
import re
import subprocess
import sys
import textwrap
import zipfile

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from grader.course.folder import Course
from grader.demo import mixed_answers, solved_cells
from grader.errors import UsageError
from grader.release.publishing import release
from grader.scoring.key import Key
from tests.support import assignment, code, data_of, grade, mistake, notebook, results_in, solved, write_files

NAMES = Course.bundled().names
PYTHON = os.environ.get("STUDENT_PYTHON", sys.executable)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    top = tmp_path_factory.mktemp("released")
    for name in NAMES:
        with zipfile.ZipFile(
            release(Course.bundled(), name, top / "made" / name, timeout=4 if name == "qda" else 30).archive
        ) as archive:
            archive.extractall(top)
    # Whatever is installed, a student's Python cannot import the instructor's packages.
    write_files(
        top, {f"blocked/{package}.py": "raise ImportError" for package in ("grader", "reference", "assignments")}
    )
    return top


def student_runs(released, name, *arguments):
    environment = os.environ | {"PYTHONPATH": str(released / "blocked")}
    return subprocess.run([PYTHON, *arguments], cwd=released / name, env=environment, capture_output=True, text=True)


def last_statement(function):
    return ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].body[-1]


@pytest.mark.parametrize("name", NAMES)
def test_it_holds_no_solution_mistake_hidden_case_or_secret(released, name):
    files = [path for path in (released / name).rglob("*") if path.is_file()]
    everything = b"".join(path.read_bytes() for path in files)
    statements = {
        ast.dump(node) for path in files if path.suffix == ".py" for node in ast.walk(ast.parse(path.read_bytes()))
    }
    secret = os.environ["GRADER_SECRET"]
    assert secret.encode() not in everything
    for key in Key(Course.bundled(), assignment(name), secret, data_of(name)).questions.values():
        question = key.question
        for function in [question.reference, *question.alternatives, *(m.function for m in question.mistakes)]:
            if len(text := ast.unparse(last_statement(function))) > 30:
                assert ast.dump(last_statement(function)) not in statements
                assert text.encode() not in everything
        assert not [m.message for m in question.mistakes if m.message.encode() in everything]
        assert not any(telling in everything for case in key.hidden.cases for telling in drawn_values(case.args))
        assert all(telling in everything for case in key.public for telling in drawn_values(case.args))


def drawn_values(args):
    """The bytes of arguments that only the same random draw could repeat."""
    columns = (arg["close"].to_numpy() if "close" in getattr(arg, "columns", ()) else arg for arg in args)
    arrays = (column for column in columns if isinstance(column, np.ndarray))
    return [array.tobytes() for array in arrays if len(np.unique(array)) > 20]


@pytest.mark.parametrize("name", NAMES)
def test_right_answers_pass_and_the_starter_does_not(released, tmp_path, name):
    done = student_runs(released, name, "check.py")
    assert (done.returncode, done.stdout.count("TODO")) == (1, len(assignment(name).questions)), done.stderr
    other_style = {question.id: question.alternatives[0] for question in assignment(name).questions}
    for answers in ({}, other_style):
        write_files(tmp_path, {"mine.ipynb": notebook(solved_cells(assignment(name), answers))})
        done = student_runs(released, name, "check.py", tmp_path / "mine.ipynb")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "hidden cases" in done.stdout
        assert "failed" not in done.stdout


def test_the_public_subset_shows_a_leak(released, tmp_path):
    leaky = mistake("stocks", "forecast", "forecast_without_purge").function
    write_files(tmp_path, {"mine.ipynb": notebook(solved("stocks", forecast=leaky, tune_models=""))})
    assert (
        "Leak (label-crosses-boundary, cell"
        in student_runs(released, "stocks", "check.py", tmp_path / "mine.ipynb").stdout
    )


def test_the_shell_pytest_and_grading_agree_on_every_public_case(released, tmp_path):
    answers = mixed_answers(assignment("qda"), 3, 0.5) | {
        "shrink_covariance": "def shrink_covariance(cov, r):\n    return (1 - r) * cov + r * deleted_since",
        "qda_parameter_count": "def qda_parameter_count(d):\n    import time; time.sleep(60)",
    }
    mine = released / "qda" / "qda.ipynb"
    starter = mine.read_bytes()
    try:
        mine.write_bytes(notebook(code("import os; os._exit(1)") + solved("qda", **answers)))
        shell = student_runs(released, "qda", "check.py").stdout
        tests = student_runs(released, "qda", "-m", "pytest", "-q", "-p", "no:cacheprovider").stdout
        grade(mine, "--out", tmp_path, "--timeout", "4")
    finally:
        mine.write_bytes(starter)
    graded = [q for q in results_in(tmp_path)["qda"]["questions"] if not q["written"]]
    counts = {id: int(passed) for id, passed in re.findall(r"(\w+): (\d+) of \d+ public", shell)}
    assert counts | {"qda_parameter_count": 0} == {q["id"]: q["public_passed"] for q in graded}
    assert set(re.findall(r"FAILED \S+\[(\w+)\]", tests)) == {
        q["id"] for q in graded if q["public_passed"] < q["public_total"]
    }
    assert "deleted_since" in shell
    assert "ran out of time" in shell


def test_check_works_in_a_kernel_with_no_notebook_file(released):
    cells = [
        cell
        for cell in solved_cells(assignment("qda"), {"qda_scores": "qda_scores = lambda *a: 0"})
        if cell.kind == "code"
    ]
    document = nbformat.reads(notebook(cells).decode(), 4)
    NotebookClient(document, allow_errors=True, resources={"metadata": {"path": released / "qda"}}).execute()
    shown = {cell.source: cell.outputs[0].data for cell in document.cells if cell.source.startswith("check(")}
    assert "✓" in shown['check("lda_scores")']["text/html"]
    assert "shape" in shown['check("qda_scores")']["text/plain"]


def test_releasing_again_loses_nothing(tmp_path):
    first = release(Course.bundled(), "qda", tmp_path / "qda").archive.read_bytes()
    assert release(Course.bundled(), "qda", tmp_path / "qda").archive.read_bytes() == first
    (tmp_path / "qda" / "qda.ipynb").write_text("my own work")
    with pytest.raises(UsageError, match="would be lost"):
        release(Course.bundled(), "qda", tmp_path / "qda")
