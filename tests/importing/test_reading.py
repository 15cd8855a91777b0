"""What is read from a source notebook, and what students get of it. Nothing here starts a kernel."""

import json

import nbformat
import pytest

from grader.commands.cli import main
from grader.stages.source_notebooks.assignment import NotebookAssignment
from tests.importing.sources import (
    FILES,
    NBGRADER,
    OTTER,
    answer,
    block,
    cell,
    cells_of,
    changed,
    checks,
    ipynb,
    question,
    shown,
)
from tests.support import write_files


@pytest.fixture
def load(tmp_path):
    return lambda cells, **files: NotebookAssignment(write_files(tmp_path / "hw", {"a.ipynb": ipynb(cells), **files}))


def starter(assignment):
    return [cell.source for cell in cells_of(assignment.starters()["hw.ipynb"])]


@pytest.mark.parametrize(
    ("cells", "points"),
    [(NBGRADER, {"test-to-mm": 2, "test-total": 3, "wind": 1, "drawing": 4}), (OTTER, {"q1": 3, "q2": 1, "q3": 2})],
)
def test_a_starter_is_a_valid_notebook_with_nothing_secret(load, cells, points):
    assignment = load(cells)
    assert {question.id: question.points for question in assignment.all_questions} == points
    nbformat.validate(nbformat.reads(text := assignment.starters()["hw.ipynb"], 4))
    assert "SECRET" not in text + repr(assignment.layouts)
    assert "SECRET" in assignment.all_questions[-1].guidance


def test_outputs_pictures_and_widget_state_of_a_solution_stay_out(tmp_path):
    pictures = {name: {"image/png": name.upper()} for name in ("map.png", "key.png")}
    text = "![](attachment:map.png)\n=== BEGIN SOLUTION ===\n![](attachment:key.png)\n=== END SOLUTION ==="
    cells = [
        answer(text, "a", "markdown", grade=True, points=1) | {"attachments": pictures},
        shown("x", "SECRET") | {"metadata": {"colab": {"output": "SECRET"}}},
    ]
    folder = write_files(tmp_path / "hw", {"a.ipynb": ipynb(cells, widgets={"state": "SECRET"})})
    released = NotebookAssignment(folder).starters()["hw.ipynb"]
    assert ("MAP.PNG" in released, "KEY.PNG" in released, "SECRET" in released) == (True, False, False)


@pytest.mark.parametrize(
    ("source", "released"),
    [
        ("x = f(1) # SOLUTION", "x = ..."),
        ("a, b = 1, 2 #SOLUTION", "a, b = ..."),
        ("t['a'] = t[t['b'] == 1] # SOLUTION", "t['a'] = ..."),
        ("x == 3 # SOLUTION", "..."),
        ("def f():\n    return g(a=1) # SOLUTION", "def f():\n    ..."),
        ("x = 1 # SOLUTION NO PROMPT\nx", "x"),
        ("if a:\n    # BEGIN SOLUTION\n    x = 1\n    # END SOLUTION", "if a:\n    ..."),
        ('# BEGIN SOLUTION NO PROMPT\nx = 1\n# END SOLUTION\n""" # BEGIN PROMPT\nx = 0\n"""; # END PROMPT', "x = 0"),
        ("seed(1) # SEED\nprint(1) # IGNORE\n# BEGIN IGNORE\ny\n# END IGNORE\nx", "x"),
    ],
)
def test_otter_line_markers(load, source, released):
    assert starter(load(question("name: q", source, shown("assert x"))))[-2] == released


def with_points(points):
    return shown(f'""" # BEGIN TEST CONFIG\npoints: {points}\n""" # END TEST CONFIG\nassert x')


@pytest.mark.parametrize(
    ("total", "stated", "shares"),
    [
        ("null", ["null", "null"], [0.5, 0.5]),
        ("null", [2, "null"], [2, 0]),
        ("null", [0, "null"], [0, 1]),
        (6, [2, "null", "null"], [2, 2, 2]),
        ("[1, 3]", ["null", "null"], [1, 3]),
        ("{each: 2}", ["null", "null"], [2, 2]),
        (0.3, [0.1, 0.2], [0.1, 0.2]),
    ],
)
def test_otter_shares_points_among_tests(load, total, stated, shares):
    [read] = load(question(f"name: q\npoints: {total}", "x = 1 # SOLUTION", *map(with_points, stated))).all_questions
    assert [test.points for test in read.tests] == shares


def test_fenced_markers_and_the_old_format_read_as_raw_cells_do(load):
    def read(cells):
        assignment = load(cells)
        return starter(assignment), [(t.script.source, t.script.hidden) for t in assignment.all_questions[0].tests]

    raw = question("name: q", "x = 1 # SOLUTION", shown("x", "1"), shown("# HIDDEN\nx + 1", "2"))
    fenced = [cell("markdown", f"```otter\n{c['source']}\n```") if c["cell_type"] == "raw" else c for c in raw]
    old = [cell("markdown", "Answer this.\n\n```\nBEGIN QUESTION\nname: q\n```"), cell("code", "x = 1 # SOLUTION")]
    old += [shown("# TEST\nx", "1"), shown("## Hidden Test ##\nx + 1", "2")]
    assert read(raw) == read(fenced) == read(old)


def test_students_get_their_own_seed(load):
    config = cell("raw", "# ASSIGNMENT CONFIG\nseed: {variable: s, autograder_value: 4242, student_value: 7}")
    assignment = load([config, cell("code", "s = 4242"), *question("name: q", "x = s # SOLUTION", shown("assert x"))])
    public = [test.script for test in assignment.all_questions[0].tests]
    assert "s = 7" in starter(assignment)
    assert "4242" not in repr([starter(assignment), assignment.layouts, public])


def test_the_courses_own_markers_stub_and_header_apply(load):
    settings = (
        "c = get_config()\nc.ClearSolutions.begin_solution_delimeter = 'DEBUT'\n"
        "c.ClearSolutions.end_solution_delimeter = 'FIN'\nc.ClearSolutions.code_stub = dict(python='pass')\n"
        "c.IncludeHeaderFooter.header = '_top.ipynb'"
    )
    files = {"nbgrader_config.py": settings, "_top.ipynb": ipynb([cell("code", "NAME = ''")])}
    assignment = load([answer("# DEBUT\nx = 1\n# FIN\nx", "a"), checks("assert x", "t", 1)], **files)
    assert starter(assignment)[1:] == ["NAME = ''", "pass\nx", "assert x"]
    assert not assignment.data(None).files


def test_files_that_hold_solutions_or_hidden_data_are_not_released(load):
    cells = changed(NBGRADER, "int(total == 100)", "int(total == float(open('key.txt').read()))")
    cells = changed(cells, "wettest = int", "np.savetxt('mm.txt', to_mm(rain))\nwettest = int")
    data = load(
        cells, **FILES, **{"key.txt": "100", "mm.txt": "10", "a.py": "x = 1", "old.txt": "### BEGIN SOLUTION"}
    ).data(None)
    assert (sorted(data.files), data.withheld) == (["key.txt", "rain.txt"], ["key.txt"])


def test_slips_that_nbgrader_lets_pass_are_read_as_they_were_meant(load):
    cells = [
        answer("### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n### END SOLUTION", "a"),
        checks(" assert x\n### Begin hidden test\nassert x == 1\n### End hidden test", "t", 1),
    ]
    assignment = load(cells, **{"java.ipynb": ipynb([cell("code", "int x;")], kernelspec={"language": "java"})})
    public, hidden = (test.script for test in assignment.questions[0].tests)
    assert (public.source, hidden.hidden) == ("assert x", True)
    assert "x == 1" not in assignment.starters()["a.ipynb"]


def test_a_test_of_speed_stays_in_the_kernel(load):
    clock = "import time\nstart = time.time()\nf()\n"
    cells = [checks(f"{clock}assert time.time() - start < 1", "a", 1), checks(f"{clock}assert f(), 'time'", "b", 1)]
    assert [question.tests[0].script.inside for question in load(cells).questions] == [True, False]


def test_an_id_that_two_notebooks_share_gets_the_notebooks_name(load):
    assignment = load(NBGRADER, **{"b.ipynb": ipynb(NBGRADER[2:5])})
    assert [question.id for question in assignment.questions] == ["a.test-to-mm", "test-total", "b.test-to-mm"]
    assert list(assignment.starters()) == ["a.ipynb", "b.ipynb"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ipynb([cell("code", "x = 1")]), "neither an nbgrader source notebook nor an otter master"),
        (ipynb([cell("code", ""), cell("code", "### BEGIN SOLUTION")]), "cell 2: it has the marker BEGIN SOLUTION"),
        (ipynb(changed(NBGRADER, "    ### END SOLUTION", "")), "cell 4: line 2 has BEGIN SOLUTION with no END"),
        (ipynb(changed(NBGRADER, "### BEGIN HIDDEN TESTS\nint", "int")), "cell 8: line 2 has END HIDDEN TESTS with no"),
        (
            ipynb(changed(NBGRADER, "scale = 10", "# BEGIN SOLUTION\n# END SOLUTION")),
            "cell 2: it has a solution region",
        ),
        (ipynb([*NBGRADER, NBGRADER[4]]), "cell 13: an earlier graded cell has the same id"),
        (ipynb([checks("", "t", "many")]), "cell 1: points must be a number"),
        (ipynb([checks("### AUTOTEST x", "t", 1)]), "cell 1: its AUTOTEST lines need autotests.yml"),
        (ipynb([answer("# YOUR CODE HERE", "a", checksum="0"), checks("", "t", 1)]), "nbgrader released this notebook"),
        (ipynb(OTTER[:-1]), "BEGIN QUESTION has no END QUESTION"),
        (ipynb(OTTER[:6] + OTTER[7:]), "cell 7: BEGIN TESTS cannot come here, where the SOLUTION block from cell 5"),
        (ipynb(block("QUESTION", config="name: [")), "cell 1: its configuration is not valid YAML"),
        (ipynb(block("QUESTION", config="points: 1")), "cell 1: the question has no name"),
        (ipynb([cell("code", "# BEGIN QUESTION\nname: q")]), "cell 1: BEGIN QUESTION must be in a raw cell"),
        (ipynb(changed(OTTER, "mean > 0", "mean >")), "cell 9: the test is not valid Python"),
        (ipynb(changed(OTTER, "points: 3", "points: 1")), "cell 3: the question has 1 points, but its tests have 2"),
        (ipynb(OTTER, kernelspec={"language": "R"}), "written in R"),
        (json.dumps([1]), "cannot be read as a notebook"),
        (ipynb(OTTER)[:99], "cannot be read as a notebook"),
    ],
    ids=lambda value: value[:40],
)
def test_a_broken_source_gets_its_cell_and_cause_and_nothing_is_written(tmp_path, capsys, text, message):
    source = write_files(tmp_path, {"a.ipynb": text}) / "a.ipynb"
    assert main(["import", str(source), "--course", str(tmp_path / "course")]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]
