"""The students' folder. Set STUDENT_PYTHON to try it in an environment with other library versions, and
AGREEMENT_ON to the assignments on whose samples the self-check is compared with grading.
"""

import ast
import functools
import hashlib
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from grader.authoring.starter import starter_cells
from grader.commands.demo import mixed_answers, solved_cells
from grader.commands.release.publishing import release
from grader.portable.errors import UsageError
from grader.portable.student.handout import Handout
from grader.stages.course.folder import Course
from grader.stages.scoring.key import Key
from tests.support import assignment, code, data_of, grade, mistake, notebook, results_in, solved, write_files

NAMES = Course.bundled().names
PYTHON = os.environ.get("STUDENT_PYTHON", sys.executable)


class Releases:
    """`releases / name` is the unzipped release of a bundled assignment, made when it is first needed."""

    def __init__(self, top):
        self.top = top

    def __truediv__(self, name):
        if not (self.top / name).exists():
            made = release(Course.bundled(), name, self.top / "made" / name, timeout=4 if name == "qda" else 30)
            with zipfile.ZipFile(made.archive) as archive:
                archive.extractall(self.top)
        return self.top / name


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    # Whatever is installed, a student's Python cannot import the instructor's packages.
    blocked = {f"blocked/{package}.py": "raise ImportError" for package in ("grader", "reference", "assignments")}
    return Releases(write_files(tmp_path_factory.mktemp("released"), blocked))


def student_runs(released, name, *arguments):
    environment = os.environ | {"PYTHONPATH": str(released / "blocked")}
    return subprocess.run([PYTHON, *arguments], cwd=released / name, env=environment, capture_output=True, text=True)


def last_statement(function):
    return ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].body[-1]


@functools.cache  # most of the files are the same in every release
def statements_in(source):
    return {ast.dump(node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)}


@pytest.mark.parametrize("name", NAMES)
def test_it_holds_no_solution_mistake_hidden_case_or_secret(released, name):
    files = [path for path in (released / name).rglob("*") if path.is_file()]
    everything = b"".join(path.read_bytes() for path in files)
    statements = set().union(*(statements_in(path.read_bytes()) for path in files if path.suffix == ".py"))
    secret = os.environ["GRADER_SECRET"]
    assert secret.encode() not in everything
    for key in Key(Course.bundled(), assignment(name), secret, data_of(name)).questions.values():
        question = key.question
        for function in [question.reference, *question.alternatives, *(m.function for m in question.mistakes)]:
            if callable(function) and len(text := ast.unparse(last_statement(function))) > 30:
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
def test_right_answers_in_another_style_pass(released, tmp_path, name):
    other_style = {q.id: q.alternatives[0] for q in assignment(name).questions if q.alternatives}
    write_files(tmp_path, {"mine.ipynb": notebook(solved_cells(assignment(name), other_style))})
    done = student_runs(released, name, "check.py", tmp_path / "mine.ipynb")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "hidden cases" in done.stdout
    assert "failed" not in done.stdout


@pytest.mark.parametrize("name", os.environ.get("AGREEMENT_ON", "qda").split())
def test_the_self_check_and_grading_agree_on_every_sample(released, tmp_path, name):
    grade("demo", tmp_path, "--assignment", name)
    handout = Handout.read(released / name)
    for student, graded in results_in(tmp_path / "graded").items():
        path = tmp_path / "submissions" / f"{student}.ipynb"
        done = student_runs(released, name, "check.py", path)
        labels = {id: label for label, id in re.findall(r"^(pass|FAIL|TODO|note|ERROR) +(\w+):", done.stdout, re.M)}
        if graded["status"] == "unreadable":
            assert done.returncode == 2
            continue
        assert list(labels) == handout.questions
        leaking = {finding["question"] for finding in graded["findings"] if "hidden one did" not in finding["message"]}
        for q in graded["questions"]:
            passes = q["public_passed"] == q["public_total"] and q["id"] not in leaking
            wanted = {"missing": "TODO", "pending": "note"}.get(q["status"], "pass" if passes else "FAIL")
            assert labels[q["id"]] == wanted, (student, done.stdout)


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


def run_all(folder, cells):
    """The outputs of each code cell by its source, in a real kernel that stops at the first error."""
    document = nbformat.reads(notebook(cells).decode(), 4)
    NotebookClient(document, resources={"metadata": {"path": folder}}).execute()
    return {cell.source: cell.outputs for cell in document.cells if cell.cell_type == "code"}


@pytest.mark.parametrize("name", NAMES)
def test_a_half_done_starter_runs_to_its_end_and_says_what_it_waits_for(released, name):
    questions = assignment(name).questions
    done = {question.id: question.solution for question in questions[: len(questions) // 4]}
    outputs = run_all(released / name, starter_cells(assignment(name), answers=done))
    waiting = [
        shown[-1].text for source, shown in outputs.items() if "check(unwritten)" in source and "text" in shown[-1]
    ]
    awaited = {re.search("waiting for `(.*?)`", text)[1] for text in waiting}
    assert awaited
    assert awaited <= {question.id for question in questions} - set(done)
    last = outputs["check()"][-1].data["text/plain"]
    assert list(outputs)[-1] == "check()"
    assert f"{len(done)} of {len(questions)} answers pass" in last
    assert all(f"TODO  {part.id}" in last for part in assignment(name).all_questions if part.id not in done)


def test_check_in_a_kernel_shows_prints_the_failing_line_and_imports_but_no_figures(released):
    answers = {
        "mahalanobis_sq": "def mahalanobis_sq(X, m, c):\n    print('seen')\n    plt.plot(X)\n    plt.show()",
        "fit_gaussians": "def fit_gaussians(X, y):\n    plt.figure()\n    return X.no_such_thing",
        "shrink_covariance": "import yaml",
    }
    cells = code("from check import check\nimport matplotlib.pyplot as plt", *answers.values())
    outputs = run_all(released / "qda", cells + code(*(f'check("{id}")' for id in answers)))
    printed, verdict = outputs['check("mahalanobis_sq")']
    assert "seen" in printed.text
    assert "✗" in verdict.data["text/html"]
    [verdict] = outputs['check("fit_gaussians")']
    assert "X.no_such_thing" in verdict.data["text/plain"]
    assert "you import yaml" in verdict.data["text/plain"]


def test_a_copy_with_the_answers_is_checked_and_not_the_blank_starter_beside_it(released, tmp_path):
    shutil.copytree(released / "qda", tmp_path / "qda")
    cells = starter_cells(assignment("qda"), answers={q.id: q.solution for q in assignment("qda").questions})
    write_files(tmp_path / "qda", {"qda-Copy1.ipynb": notebook(cells), "Untitled.ipynb": notebook(code("1 + 1"))})
    (tmp_path / "qda" / "qda.ipynb").touch()
    done = student_runs(tmp_path, "qda", "check.py")
    assert (done.returncode, "Ran qda-Copy1.ipynb" in done.stdout) == (0, True), done.stdout
    assert "TODO  equal_means" in done.stdout
    assert "equal_means is still blank" in student_runs(tmp_path, "qda", "-m", "pytest", "-q").stdout


def test_a_folder_in_format_1_is_replaced_by_a_new_release(tmp_path):
    files = {"qda.ipynb": b"the old starter", "selfcheck/student/verdicts.py": b"old code"}
    manifest = {"format": 1, "assignment": "qda", "questions": [], "written": {}, "placeholder": "", "data": []}
    manifest["files"] = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    write_files(tmp_path / "qda", files | {"selfcheck/release.json": json.dumps(manifest)})
    folder = release(Course.bundled(), "qda", tmp_path / "qda").folder
    assert not (folder / "selfcheck/student/verdicts.py").exists()
    assert nbformat.read(folder / "qda.ipynb", 4).cells[-1].source == "check()"


def test_releasing_again_loses_nothing(tmp_path):
    first = release(Course.bundled(), "qda", tmp_path / "qda").archive.read_bytes()
    assert release(Course.bundled(), "qda", tmp_path / "qda").archive.read_bytes() == first
    (tmp_path / "qda" / "qda.ipynb").write_text("my own work")
    with pytest.raises(UsageError, match="would be lost"):
        release(Course.bundled(), "qda", tmp_path / "qda")
