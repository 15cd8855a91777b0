"""What the grader could not judge is held: it is neither a zero nor full marks."""

import nbformat
import pytest

from grader.authoring import Assignment, Data
from grader.checks import Wrong
from grader.leakage import Undecided
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.marking.packages import absent_packages, distributions_of, imported_modules, modules_of
from grader.portable.wire.calls import Outcome
from grader.results import Finding
from grader.stages.course.folder import Course
from grader.stages.execution.sandbox.visibility import beyond_a_kernel
from grader.stages.scoring.key import Key
from grader.stages.scoring.marking import mark_functions
from tests.support import code, grade, notebook, results_in, write_files


def double(x):
    return 2 * x


def numbers(rng):
    yield (rng.normal(size=3),)


def marked(experiment, caller):
    assignment = Assignment("Held")
    leakage = {"experiment": experiment, "experiment_cases": numbers, "leak_points": 6}
    question = assignment.question(double, points=10, prompt="", cases=numbers, **leakage)
    question.mistake("You triple it.", credit=0.5)(lambda x: 3 * x)
    [result], _ = mark_functions(Key(Course.bundled(), assignment, "s", Data()), caller)
    return result.status, result.score


def clears(run, x):
    run(x)
    return []


def leaks(run, x):
    return [Finding("look-ahead-feature", "It leaks.")]


def raising(error):
    def experiment(run, x):
        raise error

    return experiment


@pytest.mark.parametrize(
    ("experiment", "factor", "marks"),
    [
        (clears, 2, ("passed", 10)),
        (clears, 3, ("partial", 8)),
        (leaks, 2, ("partial", 4)),
        (raising(Undecided("It cannot be told.")), 2, ("held", 4)),
        (raising(Undecided("It cannot be told.")), 3, ("held", 2)),
        (raising(Undecided("It cannot be told.")), 50, ("failed", 0)),
        (raising(Wrong("No real answer.")), 2, ("failed", 0)),
        (raising(Wrong("No real answer.")), 3, ("partial", 2)),
    ],
)
def test_leakage_marks_come_only_from_an_experiment_that_ran_to_its_end(experiment, factor, marks):
    assert marked(experiment, LocalCaller({"double": lambda x: factor * x})) == marks


@pytest.mark.parametrize("status", ["timeout", "crashed", "unasked"])
def test_an_experiment_that_does_not_finish_is_held(status):
    class Stopping(LocalCaller):
        def experiment(self, function, args, watch=None):
            return Outcome(status)

    assert marked(clears, Stopping({"double": double})) == ("held", 4)


@pytest.mark.parametrize("answered", [0, 1])
def test_a_question_that_was_never_asked_is_held(answered):
    class OutOfTime(LocalCaller):
        left = answered

        def ask(self, requests):
            self.left -= 1
            return super().ask(requests) if self.left >= 0 else [[Outcome("unasked")] * r.count for r in requests]

    assert marked(clears, OutOfTime({"double": double})) == ("held", 0)


@pytest.mark.parametrize(
    ("source", "modules"),
    [
        ("import os, statsmodels.api as sm\nfrom check import check", {"statsmodels"}),
        ("def f():\n    from xgboost import XGBClassifier", {"xgboost"}),
        ("%matplotlib inline\nimport seaborn as sns\nprint('import this one')", {"seaborn"}),
        ("try:\n    import numba\nexcept ImportError:\n    numba = None", set()),
        ("try:\n    import ta\nexcept ImportError:\n    install('ta')\n    import ta", {"ta"}),
        ("from numpy import array; from ta.trend import ema\nx = 1; import os, lark", {"ta", "lark"}),
        ("import helpers", {"cvxpy"}),
        ("# import torch\ntext = 'import keras'", set()),
    ],
)
def test_imports_are_found(source, modules):
    assert imported_modules([source], {"helpers.py": b"import cvxpy", "unused.py": b"import jax"}) == modules


def test_a_package_may_be_named_as_pip_or_as_python_names_it():
    assert modules_of("scikit-learn>=1.0") == modules_of("sklearn") == {"sklearn"}
    assert absent_packages(["numpy>=1", "numpy<1"]) == ["numpy<1"]
    assert absent_packages(["PyYAML", "no-such-package", "no_such_module"]) == ["no-such-package", "no_such_module"]


def test_a_missing_package_stops_the_run_if_declared_and_otherwise_holds_only_what_needs_it(tmp_path):
    source = """
from grader.authoring import Assignment
assignment = Assignment("Packages", packages=PACKAGES)
def double(x): return 2 * x
def triple(x): return 3 * x
def halve(x): return x / 2
for function in (double, triple, halve):
    assignment.question(function, points=1, prompt="", cases=lambda rng: [(rng.normal(),)])
"""
    cells = code("import absent_here as ah", "def double(x): return ah.double(x)", "triple = halve = lambda x: 3 * x")
    write_files(tmp_path, {"a.ipynb": notebook(cells)})
    command = (tmp_path / "a.ipynb", "--course", tmp_path / "course", "--out", tmp_path / "out")
    write_files(tmp_path, {"course/assignments/one/__init__.py": source.replace("PACKAGES", "['absent-here']")})
    assert "pip install absent-here" in grade(*command, expect=2).stderr
    assert not (tmp_path / "out").exists()

    write_files(tmp_path, {"course/assignments/one/__init__.py": source.replace("PACKAGES", "[]")})
    grade(*command)
    result = results_in(tmp_path / "out")["a"]
    assert result["missing_packages"] == ["absent_here"]
    assert [question["status"] for question in result["questions"]] == ["held", "passed", "failed"]


def test_answers_that_may_be_in_a_damaged_notebook_are_held(tmp_path):
    def source(name):
        cells = [nbformat.v4.new_code_cell(f"### BEGIN SOLUTION\n{name} = 1\n### END SOLUTION")]
        cells.append(nbformat.v4.new_code_cell(f"assert {name} == 1"))
        cells[0].metadata.nbgrader = {"grade_id": f"{name}_answer", "solution": True, "grade": False, "locked": False}
        cells[1].metadata.nbgrader = {"grade_id": name, "solution": False, "grade": True, "locked": True, "points": 1}
        return nbformat.writes(nbformat.v4.new_notebook(cells=cells))

    write_files(tmp_path / "ps", {f"{name}.ipynb": source(name) for name in ("first", "second")})
    grade("import", tmp_path / "ps", "--course", tmp_path / "course")
    files = {"damaged/first.ipynb": source("first")[:90], "damaged/second.ipynb": source("second")}
    write_files(tmp_path / "in", files | {"absent/second.ipynb": source("second")})
    grade(tmp_path / "in", "--course", tmp_path / "course", "--out", tmp_path / "out", "--jobs", "1")
    statuses = {student: [q["status"] for q in r["questions"]] for student, r in results_in(tmp_path / "out").items()}
    assert statuses == {"damaged": ["held", "passed"], "absent": ["missing", "passed"]}


def test_a_module_that_only_the_graders_own_path_has_is_beyond_a_kernel(tmp_path, monkeypatch):
    write_files(tmp_path, {"department_tools.py": ""})
    monkeypatch.syspath_prepend(tmp_path)
    assert beyond_a_kernel(["department_tools", "pytest", "reference", "no_such"]) == ["department_tools", "no_such"]


def test_packages_are_named_as_pip_names_them():
    assert distributions_of(["yaml", "numpy>=1"]) == ["PyYAML", "numpy>=1"]
