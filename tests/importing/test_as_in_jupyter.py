"""Imported tests give each answer the result that it gets when the notebook is run from top to bottom."""

import json

import pytest

from grader.commands.cli import main
from grader.stages.source_notebooks.assignment import NotebookAssignment
from tests.importing.sources import answer, cell, checks, ipynb, marked, question, shown
from tests.support import grade, results_in, write_files


def function(heading, body):
    return f"def {heading}:\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"


NODE = "class Node:\n    def __init__(self, value):\n        self.value = value\n"
NBGRADER = [
    cell("code", "import copy, sys\nimport numpy as np\np, q = 12, 18"),
    cell("code", "def norm(v):\n    return sum(k * k for k in v) ** 0.5"),
    answer(function("norm(v)", "return np.linalg.norm(v)"), "a-anew"),
    checks("assert norm([3, 4]) == 5\nnumbers = [1, 2, 3]\nsquare = lambda x: x * x", "anew", 1),
    answer("total = sum(numbers)", "a-later"),
    checks("assert total == 6", "later", 1),
    answer("from math import gcd", "a-import"),
    checks("assert gcd(p, q) == 6", "import", 1),
    answer(function("same(node)", "return node"), "a-copy"),
    checks(f"{NODE}assert same(Node(1)).value == 1", "copy", 1),
    answer(function("added(v)", "return v[0] + v[1]"), "a-ban"),
    checks("sum = None\ntry:\n    assert added([1, 2]) == 3\nfinally:\n    del sum", "ban", 1),
    answer(function("share(a, b)", "return a / b if b else 0"), "a-errors"),
    checks("with np.errstate(all='raise'):\n    share(np.float64(1), np.float64(0))", "errors", 1),
    answer(function("depth(n)", "return n"), "a-depth"),
    checks("sys.setrecursionlimit(20_000)\nassert depth(5000) == 5000", "depth", 1),
    cell("markdown", "Explain this number."),
    cell("code", "print(total)"),
    marked("markdown", "It is a sum.", "why", solution=True, grade=True, points=1),
]
RIGHT = {
    "a-anew": "def norm(v):\n    return np.hypot(*v)",
    "a-later": "total = sum(numbers) * square(1)",
    "a-import": "from math import gcd",
    "a-copy": "def same(node):\n    return copy.deepcopy(copy.copy(node))",
    "a-ban": "def added(v):\n    return v[1] + v[0]",
    "a-errors": "def share(a, b):\n    return a / b if b else 0",
    "a-depth": "def depth(n):\n    return n and 1 + depth(n - 1)",
}
WRONG = {
    "a-import": "def gcd(a, b):\n    return 1",
    "a-ban": "def added(v):\n    return sum(v)",
    "a-errors": "def share(a, b):\n    return a / b",
}


def graded(folder, source, edits):
    """The questions of each student's result. `edits` has, by student, a function that changes the starter's cells."""
    write_files(folder, {"hw/hw.ipynb": ipynb(source)})
    assert main(["import", str(folder / "hw" / "hw.ipynb"), "--course", str(folder / "course")]) == 0
    [starter] = NotebookAssignment(folder / "course" / "assignments" / "hw").starters().values()
    for student, edit in edits.items():
        document = json.loads(starter)
        edit(document["cells"])
        write_files(folder, {f"class/{student}.ipynb": json.dumps(document)})
    grade("class", "--course", "course", "--assignment", "hw", "--out", "out", "--no-repair", cwd=folder)
    return {student: {q["id"]: q for q in own["questions"]} for student, own in results_in(folder / "out").items()}


def fill(cells, answers):
    for stored in cells:
        stored["source"] = answers.get(stored["metadata"].get("nbgrader", {}).get("grade_id"), stored["source"])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    def right(cells):
        fill(cells, RIGHT)
        cells[-3]["source"] = "Explain this number. It is a sum."
        cells.append(cell("code", "numbers = [10, 20]"))

    return graded(tmp_path_factory.mktemp("jupyter"), NBGRADER, {"right": right, "wrong": lambda own: fill(own, WRONG)})


@pytest.mark.parametrize("id", ["anew", "later", "import", "copy", "ban", "errors", "depth"])
def test_the_right_answer_passes_and_a_wrong_or_blank_one_fails(results, id):
    assert [results[student][id]["score"] for student in ("right", "wrong")] == [1, 0]


def test_an_answer_in_the_first_cell_of_its_prompt_goes_to_a_marker(results):
    assert [results[student]["why"]["status"] for student in ("right", "wrong")] == ["pending", "missing"]


def test_otters_tests_build_on_each_other_and_an_emptied_cell_undoes_nothing(tmp_path):
    source = [
        *question("name: first", "x = 3 # SOLUTION", shown("x == 3", "True")),
        *question("name: second", "x = x * 2 # SOLUTION", shown("x == 6", "True")),
        *question(
            "name: stack",
            "stack = [1] # SOLUTION",
            shown("stack.append(2)\nlen(stack) == 2", "True"),
            shown("# HIDDEN\nstack.pop() == 2", "True"),
        ),
    ]

    def right(cells):
        stubs = [stored for stored in cells if "".join(stored["source"]).endswith("= ...")]
        for stored, written in zip(stubs, ["", "x = x * 2", "stack = [1]"], strict=True):
            stored["source"] = written
        cells.insert(cells.index(stubs[0]), cell("code", "x = 3"))
        cells.append(cell("code", "print(stack)"))

    questions = graded(tmp_path, source, {"right": right})["right"]
    assert [own["status"] for own in questions.values()] == ["passed"] * 3
