"""Cells that only another version of Python or IPython accepts."""

import pytest

from grader.portable.dialects import in_this_dialect
from grader.portable.student.saved import cells_in
from grader.stages.intake import read_notebook
from tests.support import code, grade, marks_in, notebook, results_in, solved, write_files


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (" def f():\n     return 1\nx = f()", 1),
        ("\n\t# a remark\n\tx = 1\nx += 1", 2),
        ('row = {"a": 0.5}\nx = f"{row["a"]:.{1 + 1}f} {{a}} it\'s {", ".join("bc")}"', "0.50 {a} it's b, c"),
        ("row = {'a': 1}\nx = rf'\\d{row['a']}' + f'{2}' + 'f'", "\\d12f"),
    ],
)
def test_a_cell_means_what_it_meant_at_home_for_grading_and_for_the_self_check(source, value):
    [graded], [checked] = (read(notebook(code(source))) for read in (read_notebook, cells_in))
    exec(graded.source, names := {})
    assert (names["x"], graded.source.count("\n"), checked.source) == (value, source.count("\n"), graded.source)


@pytest.mark.parametrize(
    "source",
    [
        " # a remark\nif True:\n x = 1",
        'x = f"a \\" b"',
        'x = """\npip install numpy\n"""',
        ' x = f"{row["a"]}"\ny = (',
        'f"' + "{" * 50_000,
        "",
    ],
    ids=range(6),
)
def test_a_cell_that_parses_or_would_not_anyway_stays_as_it_is(source):
    assert in_this_dialect(source) == source


def test_such_cells_cost_no_marks_and_are_not_called_errors(tmp_path):
    cells = solved()
    last = max(at for at, cell in enumerate(cells) if cell.source.startswith("def "))
    indented = "".join(f" {line}" for line in cells[last].source.splitlines(keepends=True))
    cells[last : last + 1] = code("pip install numpy", indented + "\ndone = 1", 'print(f"{"done"}")')
    write_files(tmp_path / "class", {"dialect.ipynb": notebook(cells), "plain.ipynb": notebook(solved())})
    grade(tmp_path / "class", "--assignment", "kernels", "--out", tmp_path / "out")
    marks = marks_in(tmp_path / "out")
    assert marks["dialect"] == marks["plain"]
    assert "yntax" not in str(results_in(tmp_path / "out"))
