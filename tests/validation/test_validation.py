"""An author's path, and proof that each rule of `grade validate` can fail."""

import os
import shutil

import pytest

from tests.support import ROOT, code, grade, notebook, results_in, write_files

FILE = "assignments/similarity/__init__.py"


@pytest.fixture
def course(tmp_path):
    return shutil.copytree(ROOT / "docs" / "example-course", tmp_path / "course")


def edit(path, old, new):
    """Returns the number of the line that was changed."""
    text = path.read_text()
    path.write_text(text.replace(old, new, 1))
    return text[: text.index(old)].count("\n") + 1


def test_the_example_on_another_subject_is_sound(course):
    assert "sound; 6 of 6 known mistakes" in grade("validate", "--course", course).stdout


def test_a_new_assignment_works_as_it_is(tmp_path):
    grade("init", tmp_path)
    assert "already exists" in grade("init", tmp_path, expect=2).stderr
    grade("new", "week1", cwd=tmp_path)
    assert "week1: sound" in grade("validate", "week1", "--course", tmp_path).stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        (FILE, "read_text().split())", "read_text().lower().split())", "keeps_case earns full marks"),
        (FILE, "return rest(0, 0)", "return rest(0, 0) + 1", "by_recursion loses marks"),
        (FILE, 'lower().split(" ")', "split()", "splits_at_spaces is taken for keeps_case"),
        ("reference/text.py", "def word_counts(path", "def word_counts(path=float('inf')", "does not run"),
        (FILE, "data=sample_text", "format=2", "course format 2"),
        (FILE, "@common.alternative\n", "assignment.code('def f(:')\n@common.alternative\n", "does not parse"),
        (FILE, "rng.choice(list", "__import__('numpy').random.choice(list", "same seed gives different cases"),
        ("assignments/similarity/checks.py", "len(answer) < longest", "False", "gives marks for no solution"),
        ("assignments/similarity/checks.py", "from grader", "from reference import text\nfrom grader", "cannot import"),
    ],
)
def test_a_fault_is_reported(course, file, old, new, fault):
    edit(course / file, old, new)
    assert fault in grade("validate", "--seeds", "1", "--course", course, expect=1).stdout


def test_a_question_without_an_alternative_gets_advice_and_no_fault(course):
    edit(course / FILE, "@common.alternative\n", "")
    assert "an alternative solution" in grade("validate", "--course", course, "--seeds", "1").stdout


def test_the_solution_must_pass_its_tests_and_the_starter_must_not(tmp_path):
    source = """from grader.authoring import Assignment, Test
assignment = Assignment("Tests")
assignment.tested("a", prompt="", solution="a = 1", tests=[Test("assert a == 2, 'not two'", hidden=True)])
assignment.tested("b", prompt="", solution="b = 1", starter="b = 0", tests=[Test("assert b >= 0")])
c = assignment.tested("c", prompt="", solution="c = 1", tests=[Test("assert c > 0")])
c.mistake("Too large.")("c = 2")
"""
    write_files(tmp_path, {"assignments/one/__init__.py": source})
    said = grade("validate", "--course", tmp_path, expect=1).stdout
    assert "__init__.py:3: a right solution of a loses marks" in said
    assert "not two" in said
    assert "__init__.py:4: the untouched starter earns 1 of the 1 points of b" in said
    assert "__init__.py:5: the mistake 'c = 2' earns full marks" in said


def test_a_fault_is_laid_at_the_authors_line_and_never_charged_to_a_student(course, tmp_path):
    line = edit(course / "assignments/similarity/checks.py", "as_mapping(answer)", "dict(answer)")
    write_files(tmp_path, {"a.ipynb": notebook(code("def word_counts(path): return 3"))})
    done = grade(tmp_path / "a.ipynb", "--course", course, "--out", tmp_path / "out", expect=1)
    assert f"assignments/similarity/checks.py:{line}" in done.stderr
    assert [(result["status"], result["score"]) for result in results_in(tmp_path / "out").values()] == [
        ("error", None)
    ]

    line = edit(course / FILE, "size=n)", "size=m)")
    assert f"{FILE}:{line}" in grade(tmp_path / "a.ipynb", "--course", course, expect=2, cwd=tmp_path).stderr


ODD_ANSWERS = """import numpy as np
from grader.authoring import Assignment
assignment = Assignment("Odd answers", credit_by_parts=True, setup="import numpy as np")
def halves(x, y):
    return (x[:2], y[:2]), (x[2:], y[2:])
def best(scores, **options):
    return f"model {np.argmax(scores)}", np.max(scores)
def letters(words):
    return "".join(words)
WORDS = list({"kernel", "margin", "prior", "fold", "leak", "label", "score", "split"})
assignment.question(halves, points=1, prompt="", cases=lambda rng: [(rng.random((7, 3)), rng.random(7))])
assignment.question(best, points=1, prompt="", cases=lambda rng: [(rng.random(n),) for n in (50, 70)])
assignment.question(letters, points=1, prompt="", cases=lambda rng: [(rng.choice(WORDS, n).tolist(),) for n in (5, 8)])
"""


def test_nested_and_named_answers_are_sound_and_a_failing_setup_is_named(tmp_path):
    write_files(tmp_path, {"assignments/one/__init__.py": ODD_ANSWERS})
    edit(tmp_path / "assignments/one/__init__.py", 'setup="import numpy', 'setup="import nunpy')
    said = grade("validate", "--seeds", "1", "--course", tmp_path).stdout
    assert "one: sound" in said
    assert "No module named 'nunpy'" in said


def test_cases_that_are_drawn_from_a_set_are_the_same_in_every_run(tmp_path):
    write_files(tmp_path, {"assignments/one/__init__.py": ODD_ANSWERS + "print(WORDS)"})
    commands = (["release", "one", "--course", tmp_path, "--out", tmp_path / seed] for seed in "12")
    said = [grade(*command, env=os.environ | {"PYTHONHASHSEED": command[-1].name}).stdout for command in commands]
    assert "'kernel'" in said[0].splitlines()[0]
    assert said[0].splitlines()[0] == said[1].splitlines()[0]
