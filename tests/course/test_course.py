import pytest

from grader.results import Cell
from grader.stages.course.folder import Course
from grader.stages.course.secret import VARIABLE, course_secret, secret_path
from grader.stages.run.recognition import resembled_assignment
from tests.importing.sources import NBGRADER, OTTER, ipynb
from tests.support import write_files

OTHERS = {"assignments/w1/__init__.py": "", "assignments/w1/rows.csv": "", "assignments/w10/__init__.py": ""}


@pytest.mark.parametrize(
    ("source", "uses_w1"),
    [
        ("from assignments import w1", True),
        ("from assignments import (\n    shared,\n)", True),
        ("from .. import w1 as first", True),
        ("def f():\n    import assignments.w1.cases", True),
        ("from ..w1 import *", True),
        ("import importlib\nimportlib.import_module('assignments.w1')", True),
        ("from pathlib import Path\nPath(__file__).parents[1] / 'w1/rows.csv'", True),
        ("# as in assignments.w1\ntitle = 'w1'", False),
        ("from . import w1", False),
    ],
)
def test_an_assignments_files_follow_its_imports(tmp_path, source, uses_w1):
    own = {"assignments/w2/__init__.py": source, "assignments/shared.py": "from assignments import w1"}
    files = Course(write_files(tmp_path, OTHERS | own)).files("w2")
    assert {path.parent.name for path in files} == {"assignments", "w2", *["w1"] * uses_w1}


def test_a_folder_of_ordinary_notebooks_is_no_assignment(tmp_path):
    files = {"assignments/drafts/a.ipynb": ipynb([]), "assignments/rain/a.ipynb": ipynb(OTTER)}
    assert Course(write_files(tmp_path, OTHERS | files)).names == ["rain", "w1", "w10"]


def test_assignments_are_told_apart_however_their_questions_are_made(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    in_a_loop = (
        "from grader.authoring import Assignment\nassignment = Assignment('Loop')\ndef median(x): return x\n"
        "for f in [median]:\n    assignment.question(f, points=1, prompt='', cases=lambda rng: [(1,)])"
    )
    files = {"loop/__init__.py": in_a_loop, "mm/a.ipynb": ipynb(NBGRADER), "mean/a.ipynb": ipynb(OTTER)}
    course = Course(write_files(tmp_path / "assignments", files | {"broken/__init__.py": "1 / 0"}).parent)
    for source, name in [("def median(x): ...", "loop"), ("def to_mm(x): ...", "mm"), ("import numpy", None)]:
        assert resembled_assignment(course, [Cell("code", source)]) == name
    assert resembled_assignment(course, [Cell("markdown", "Why so low?")]) == "mean"


def test_a_blank_variable_is_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, " \r")
    course = Course(tmp_path)
    assert course_secret(course) == secret_path(course).read_text().strip() != ""
