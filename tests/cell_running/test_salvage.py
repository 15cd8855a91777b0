"""Right answers survive syntax errors, stubs and reused names around them."""

import sys
import tracemalloc

import pytest

from grader.portable.cell_running.definitions import Definitions
from grader.portable.cell_running.shell import NotebookShell
from grader.portable.cell_running.syntax import syntax_error_in, without_syntax_errors

F = "def f(x):\n    return x + 1\n"
G = 'def g(x):\n    """Twice\n\nthe number.\n"""\n    return sum([\nx,\nx,\n])\n'
STUB = 'def f(x):\n    """Add one."""\n    raise NotImplementedError\n'


@pytest.fixture
def run():
    def run(*sources, answers=("f", "g")):
        shell = NotebookShell()
        shell.notes = {}
        shell.definitions = Definitions(shell.user_ns, shell.note)
        shell.compile.get_code_name = shell._code_name
        failures = [shell.run_numbered(number, source) for number, source in enumerate(sources, 1)]
        shell.definitions.restore(answers)
        return shell.user_ns, failures, " ".join(shell.take_notes())

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # a shell puts its own there
        yield run


@pytest.mark.parametrize(
    "broken",
    [
        "print(f(1)",
        "print(f(1)))",
        "    print(f(1)",
        "  print(f(1))",
        "x = [1, 2,\n3",
        'print("one)',
        '"""never closed',
        "Here is my second function:",
        "for i in range(3)\n    print(i)",
        "if f(1):\n    pass\nelse\n    pass",
        "return 3",
        "print 'old'\n%matplotlib inline",
        "x = “quoted”",
        "@decorated(\n",
    ],
)
def test_every_statement_that_parses_is_kept(run, broken):
    names, [(error, line)], notes = run(f"{F}{broken}\n\n{G}\ntotal = f(1) + g(2)")
    assert (names["total"], names["g"].__code__.co_firstlineno) == (6, 5 + broken.count("\n"))
    assert "Error" in error
    assert 3 <= line <= 3 + broken.count("\n") + 1
    assert "syntax error" in notes


@pytest.mark.parametrize("header", ["", "%%time\n", "%%capture\n"])
def test_a_function_that_does_not_parse_names_its_own_line(run, header):
    names, _, _ = run(STUB, f"{header}{G}\ndef f(x):\n    y = (x + 1\n    return y\n", STUB)
    assert names["g"](2) == 4
    with pytest.raises(SyntaxError, match=f"never closed, in line {12 + bool(header)} of cell 2"):
        names["f"](1)


@pytest.mark.parametrize(
    "accident",
    [
        STUB,
        "def f(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()",
        "def f(x):\n    ...",
        "def f(x):\n    pass",
        "def f(x):\n    K = None\n    # YOUR CODE HERE\n    return K",
        "def f(x):\n    w, b = ..., ...\n    return w, b",
        "def f(x):\n    return (",
        "f = f(1)",
        "f, other = f(1), 2",
        "for f in range(3): pass",
        "del f",
    ],
)
@pytest.mark.parametrize("same_cell", [True, False])
def test_the_last_real_definition_is_graded(run, accident, same_cell):
    cells = ["def f(x): return 0", *([F + accident] if same_cell else [F, accident])]
    names, _, notes = run(*cells)
    assert names["f"](1) == 2
    assert "definition was graded" in notes


def test_a_library_function_of_the_same_name_does_not_replace_the_students(run):
    names, _, _ = run("def scale(x): return 7", "from sklearn.preprocessing import scale")
    Definitions.restore(names["get_ipython"]().definitions, ["scale"])
    assert names["scale"]([1]) == 7


@pytest.mark.parametrize(
    "later",
    [
        "def f(x):\n    return 5\n    raise NotImplementedError",
        "def f(x):\n    K = None\n    K = 5 * x\n    return K",
        "def f(x, y=5):\n    x, y = y, x\n    return x",
        "f = lambda x: 5",
        "h = f\nf = lambda x: h(x) + 3",
    ],
)
def test_a_later_real_definition_wins(run, later):
    names, _, notes = run(F, later)
    assert (names["f"](1), notes) == (5, "")


def test_an_answer_after_an_error_replaces_a_stub(run):
    names, _, _ = run(STUB, f"undefined\n{F}")
    assert names["f"](1) == 2


def test_the_search_is_bounded():
    kept, errors = without_syntax_errors(F + "1 2 (\n" * 200_000, 1)
    assert (kept.strip(), errors[0][0]) == (F.strip(), 3)


def test_the_error_in_a_pasted_table_is_found_in_little_memory():
    table = "2020-01-02,1.25,3.5,7.75,11\n" * 20_000
    tracemalloc.start()
    error = syntax_error_in(table)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert error.lineno == 1
    assert peak < 10 * len(table)


@pytest.mark.parametrize("library", ["numpy", "statistics"])
def test_a_librarys_namesake_does_not_answer_for_the_student(run, library):
    namespace, _, _ = run("def median(x):\n    return 0", f"from {library} import median", answers=["median"])
    assert namespace["median"]([5]) == 0


def test_a_timing_runs_once_and_keeps_its_names_to_itself(run):
    in_a_function = "def f(x):\n    %timeit -n 100 calls.append(x)\nf(2)"
    namespace, failures, _ = run("x, calls = 1, []", "%%timeit\nx = 5", in_a_function, "t = %timeit -o -r 3 x")
    assert (namespace["x"], namespace["calls"], namespace["t"].loops, any(failures)) == (1, [2], 1, False)


def test_a_captured_cell_goes_on_after_a_missing_import(run):
    namespace, [failure], _ = run("%%capture\nimport an_absent_package\nanswer = len('ab')")
    assert (namespace["answer"], "an_absent_package" in failure[0], failure[1]) == (2, True, 2)


def test_an_answer_under_its_stub_is_told_why_it_did_not_run(run):
    assert "Line 1 of cell 1 raises" in run("raise NotImplementedError()\nanswer = len('ab')")[2]
