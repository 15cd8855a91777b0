"""An answer keeps its marks wherever the student has put it, and asking for one leaves the notebook as it was."""

import pytest

from grader.commands.demo import solved_cells
from grader.results import Cell
from grader.stages.course.folder import Course
from grader.stages.course.loading import load_assignment
from tests.support import code, grade, notebook, results_in, write_files

ASSIGNMENT = """
import numpy as np
from grader.authoring import Assignment, Test
assignment = Assignment("Places", setup="import numpy as np\\nnp.random.seed(42)\\nstart = 1")
def total():
    return 6
def sample():
    return np.random.normal(size=3)
def winner():
    return int(np.random.rand(3).argmax())
def inc(x):
    return x + 1
assignment.variable(total, points=1, prompt="Add up.")
assignment.tested("inc", prompt="Add 1.", solution=inc, tests=[Test("out = inc(start)\\nassert out == 2", hidden=True)])
assignment.tested("pair", prompt="Make two.", solution="a, b = 1, 2", tests=[Test("assert (a, b) == (1, 2)")])
assignment.variable(sample, points=1, prompt="Draw three.")
assignment.variable(winner, points=1, prompt="Draw three more.")
"""
INC, WRONG_INC = "def inc(x):\n    return x + 1\n", "def inc(x):\n    return x\n"
# Each sample student's answers in their own cells, a cell at the end, and the questions that then lose their marks.
SAMPLES = {
    "plain": ({"sample": "sample = np.random.normal(size=3)"}, "", []),
    "written below": ({"total": "total = ...\nprint(1)", "pair": "print(2)"}, "total, a, b = 6, 1, 2", []),
    "reused below": ({}, "total = a = inc = None", []),
    "reused at once": ({"inc": INC + "inc = inc(3)"}, "", []),
    "mended below": ({"inc": WRONG_INC}, INC, []),
    "mended and tried below": ({"inc": WRONG_INC}, INC + "out = inc(7)", []),
    "constant below": ({"inc": "def inc(x):\n    return x + ONE"}, "ONE = 1", []),
    "helper below": ({"inc": "def inc(x):\n    return x + one()"}, "def one():\n    return 1", []),
    "copied below other data": ({}, "start = 5\n" + INC, []),
    "another version below": ({}, "def inc(x, by):\n    return x + by", []),
    "comprehension": ({"inc": "def inc(x):\n    return sum(k for k in (x, k0))\nk0 = 1"}, "k = k0 = 7", []),
    "blank in a branch": ({"total": "try:\n    total = 6\nexcept ValueError:\n    total = None"}, "total = 9", []),
    "wrong in place": ({"total": "total = 5", "inc": WRONG_INC}, "total = 6", ["total", "inc"]),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    top = tmp_path_factory.mktemp("places")
    course = write_files(top / "course", {"assignments/places/__init__.py": ASSIGNMENT})
    assignment = load_assignment(Course(course), "places")
    for name, (answers, last, _) in SAMPLES.items():
        cells = [*solved_cells(assignment, answers), Cell("markdown", "# My notes"), *code(last)]
        write_files(top / "in", {f"{name}.ipynb": notebook(cells)})
    grade(top / "in", "--course", course, "--out", top / "out", "--no-repair")
    return results_in(top / "out")


@pytest.mark.parametrize("name", SAMPLES)
def test_just_the_wrong_answers_lose_their_marks(results, name):
    assert [question["id"] for question in results[name]["questions"] if not question["score"]] == SAMPLES[name][2]
