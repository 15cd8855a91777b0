"""Lining up a student's notebook with the source, whatever happened to its cells."""

import dataclasses
import random

import pytest

from grader.portable.marking.restoring.slots import Slot, digest
from grader.results import Cell
from grader.stages.source_notebooks.assignment import NotebookAssignment
from grader.stages.source_notebooks.import_record import ImportRecord
from tests.importing.sources import (
    NBGRADER,
    OTTER,
    answer,
    cell,
    cells_of,
    changed,
    checks,
    ipynb,
    marked,
    question,
    shown,
)
from tests.support import write_files

FUNCTION, TOTAL, PROSE = (
    "def to_mm(cm):\n    return 10 * cm",
    "total = to_mm(rain).sum()\nwettest = 3",
    "Wind lifts drops.",
)
GIVEN, REUSE = NBGRADER[1]["source"], NBGRADER[10]["source"]
IN_ORDER = [GIVEN, FUNCTION, "test-to-mm", TOTAL, "test-total", REUSE]


def load(folder, cells, record=None):
    return NotebookAssignment(write_files(folder / "hw", {"a.ipynb": ipynb(cells)}), record)


@pytest.fixture
def assignment(tmp_path):
    return load(tmp_path, NBGRADER)


@pytest.fixture
def blank(assignment):
    return cells_of(assignment.starters()["hw.ipynb"])[1:]


@pytest.fixture
def work(blank):
    answers = {"to-mm": FUNCTION, "total": TOTAL, "wind": PROSE}
    return [dataclasses.replace(cell, source=answers.get(cell.grade_id, cell.source)) for cell in blank]


def arranged(assignment, cells):
    [arrangement] = assignment.arrange({"mine.ipynb": cells})
    return arrangement


def steps(assignment, cells):
    """The code that runs, with each question's id where its tests do."""
    arrangement, found = arranged(assignment, cells), []
    for number, run in enumerate(arrangement.cells, 1):
        found += [run.source] * (run.kind == "code")
        found += [id for id, place in arrangement.places.items() if place == number]
    return found


def bare(cells):
    return [Cell(cell.kind, cell.source) for cell in cells]


@pytest.mark.parametrize("forget", [list, bare])
def test_no_order_of_the_cells_matters(assignment, work, forget):
    for seed in range(30):
        cells = forget(random.Random(seed).sample(work, len(work)) if seed else work)
        assert steps(assignment, cells) == IN_ORDER
        assert not arranged(assignment, cells).answers["wind"].blank


@pytest.mark.parametrize("forget", [list, bare])
def test_every_cell_but_the_answers_may_be_deleted(assignment, work, forget):
    assert steps(assignment, forget([cell for cell in work if cell.source in (FUNCTION, TOTAL)])) == IN_ORDER


@pytest.mark.parametrize("forget", [list, bare])
@pytest.mark.parametrize("place", [0, 3, 4, 5, 12])
def test_a_pasted_stub_or_test_changes_nothing(assignment, blank, work, place, forget):
    assert steps(assignment, forget([*work[:place], blank[3], blank[4], *work[place:]])) == IN_ORDER


def test_an_answer_written_at_the_end_runs_before_its_test(assignment, blank, work):
    cells = [*work[:3], blank[3], *work[4:], Cell("code", FUNCTION)]
    assert steps(assignment, cells)[1:4] == [blank[3].source, FUNCTION, "test-to-mm"]


def test_a_copy_of_one_answer_cell_may_hold_another_answer(assignment, work):
    work[6] = dataclasses.replace(work[3], source=TOTAL)
    assert steps(assignment, work) == IN_ORDER


def test_a_cell_that_was_moved_up_to_be_used_stays_above_its_use(assignment, work):
    work[6].source, work[3].source = "def ten(): return 10", "k = ten()"
    work.insert(3, work.pop(6))
    assert steps(assignment, work)[1:4] == ["def ten(): return 10", "k = ten()", "test-to-mm"]


def test_a_helper_below_its_use_runs_first(assignment, work):
    work[3].source = "def to_mm(cm):\n    return TEN * cm"
    assert steps(assignment, [*work, Cell("code", "TEN = 10")])[1:4] == ["TEN = 10", work[3].source, "test-to-mm"]


def test_an_answer_typed_into_otters_scaffolding_is_kept(tmp_path):
    cells = question("name: q", "x = 5 # SOLUTION NO PROMPT", shown("x", "5"))
    assignment = load(tmp_path, [*cells[:2], cell("code", "x = None"), *cells[2:]])
    work = cells_of(assignment.starters()["hw.ipynb"].replace("x = None", "x = 2 + 3"))
    assert "x = 2 + 3" in steps(assignment, work)


def test_a_locked_cell_is_restored_but_keeps_the_students_import(assignment, work):
    work[1].source = GIVEN.replace("scale = 10", "scale = 1\nimport math\nnp.allclose = print")
    work[4].source = "pass"
    assert steps(assignment, work) == [GIVEN, "import math", *IN_ORDER[1:]]


def test_a_notebook_merged_into_one_cell_is_not_undone(assignment):
    merged = f"{GIVEN}\n{FUNCTION}\n{TOTAL}"
    assert steps(assignment, [Cell("code", merged)]) == [merged, "test-to-mm", "test-total", REUSE]


def test_a_fix_to_an_unlocked_cell_reaches_only_those_who_left_it_alone(tmp_path, work):
    fixed = load(tmp_path, changed(NBGRADER, "used again", "reused"), ImportRecord(earlier_cells=[digest(REUSE)]))
    assert "reused" in steps(fixed, work)[-1]
    work[10].source = "total = 'mine'"
    assert steps(fixed, work)[-1] == "total = 'mine'"


def test_otters_given_cells_are_restored_unless_the_student_only_added_to_them(tmp_path):
    assignment, given = load(tmp_path, OTTER), OTTER[1]["source"]
    cells = cells_of(assignment.starters()["hw.ipynb"])
    for own, run in [(f"{given}\nrain = rain[:2]",) * 2, (given.replace("rain.txt", "old.txt"), given)]:
        cells[2].source = own
        assert run in steps(assignment, cells)


@pytest.mark.parametrize("forget", [list, bare])
def test_only_an_answer_that_is_certainly_blank_is_blank(assignment, blank, forget):
    def wind(cells):
        return arranged(assignment, forget(cells)).answers["wind"]

    assert wind(blank).blank
    assert not arranged(assignment, forget(blank)).answers["drawing"].blank
    assert wind([*blank[:10], Cell("markdown", PROSE), *blank[10:]]).text == PROSE
    assert wind([*blank[:9], Cell("code", "# wind"), *blank[9:]]).cells == [10]
    assert not wind([*blank[:3], Cell("markdown", PROSE), *blank[3:]]).blank
    blank[8].source += f" {PROSE}"
    assert PROSE in wind(blank).text


def test_the_fuller_copy_is_graded_under_any_name(assignment, blank, work):
    notes = [Cell("code", f"note{number} = 1") for number in range(20)]
    assert assignment.choose({"hw.ipynb": blank, "notes.ipynb": notes, "Copy1.ipynb": work}) == ["Copy1.ipynb"]
    assert assignment.choose({"draft.ipynb": [*work, *notes], "hw.ipynb": work}) == ["hw.ipynb"]


def test_moved_answers_are_found_though_they_reuse_given_names_and_parameters(tmp_path):
    given, answers = "x = [1, 2]", ["x = x * 2", "def half(x, y):\n    return x / y", "y = half(x[0], 2)"]
    source = [cell("code", given)]
    for number, (written, name) in enumerate(zip(answers, ["x", "half", "y"], strict=True)):
        source.append(marked("code", written, f"a{number}", solution=True))
        source.append(marked("code", f"assert {name}", f"t{number}", grade=True, points=1))
    assignment = load(tmp_path, source)
    blank = cells_of(assignment.starters()["hw.ipynb"])[1:]
    written = {f"a{number}": answer for number, answer in enumerate(answers)}
    work = bare(dataclasses.replace(cell, source=written.get(cell.grade_id, cell.source)) for cell in blank)
    assert steps(assignment, work[::-1]) == [given, answers[0], "t0", answers[1], "t1", answers[2], "t2"]


@pytest.mark.parametrize(("margin", "is_untouched"), [("    ", False), ("        ", True)])
def test_an_answer_may_lie_in_its_indentation_alone(margin, is_untouched):
    given = "def total(xs):\n    for x in xs:\n        t = x\n{}return t"
    assert Slot("code", given.format(" " * 8), "answer").is_untouched(given.format(margin) + " \n") == is_untouched


@pytest.mark.parametrize(
    ("prompt", "is_released"),
    [("Start from the formula and write your solution below.", False), ("Run `from solution import f`.", True)],
)
def test_prose_releases_no_module_that_only_a_hidden_test_imports(tmp_path, prompt, is_released):
    hidden = checks("### BEGIN HIDDEN TESTS\nimport os, solution as s\nassert x\n### END HIDDEN TESTS", "t", 1)
    write_files(tmp_path / "hw", {"solution.py": "f = 1"})
    files = load(tmp_path, [cell("markdown", prompt), answer("x = 1", "a"), hidden]).files
    assert ("solution.py" in files.public, "solution.py" in files.grading) == (is_released, not is_released)
