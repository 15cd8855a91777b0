"""Tests and questions at their places in a notebook, with kernels that hang, crash or try to tell secrets."""

import dataclasses

import pytest

from grader.portable.handles.preparing import prepare
from grader.portable.wire.calls import Request
from grader.portable.wire.invoke import place_of
from grader.portable.wire.scripts import Script
from grader.results import Cell
from grader.stages.execution.session import Session


def session_of(launcher, *sources, **options):
    return Session(launcher, [Cell("code", source) for source in sources], **options)


def printed(session):
    return "".join(output.get("text", "") for cell in session.cells for output in cell.outputs)


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def call(function, *args):
    return Request.of(function, [args])


def test_each_test_sees_the_names_at_its_place(launcher):
    public = [Script("assert x == 1", after=1), Script("assert x == 2")]
    hidden = [Script("assert x == 2", after=1, hidden=True), Script("assert x == 2", after=2, hidden=True)]
    with session_of(launcher, "x = 1", "x = 2", scripts=public + hidden) as session:
        assert statuses(session.run_scripts(public)) == ["passed", "passed"]
        early = dataclasses.replace(Request.of("x", [()], "def use(x): return x"), after=1)
        assert session.ask([early])[0][0].value == 1
        assert statuses(session.run_scripts(hidden)) == ["failed", "passed"]


def test_later_cells_and_tests_see_what_a_test_cell_defines(launcher):
    steps = [
        "stack = []",
        Script(
            "import math\nrows = [1]\nwanted = 3\ndef double(x): return 2 * x\nstack.append(1)", after=1, is_cell=True
        ),
        Script("assert stack == [1]", after=1, is_cell=True, hidden=True),
        "rows.append(double(math.floor(1.5)))\nprint(rows)",
        Script("assert rows == [1, 2] and double(2) == 4", after=2, is_cell=True),
    ]
    scripts = prepare(steps)
    with session_of(launcher, steps[0], steps[3], scripts=scripts) as session:
        assert statuses(session.run_scripts(scripts[::2])) == ["passed", "passed"]
        assert printed(session) == "[1, 2]\n"
        assert session.run_scripts([scripts[1]])[0].passed


def test_a_hidden_test_in_the_kernel_can_use_the_helper_of_one_outside(launcher):
    solution, place = "def f(x): return x", {"after": 1, "is_cell": True, "hidden": True}
    outside = Script("import math\ndef right(x): return math.floor(x)\nassert f(1) == right(1)", **place)
    scripts = prepare([solution, outside, Script("assert f(2) == right(2)", inside=True, **place)])
    with session_of(launcher, solution, scripts=scripts) as session:
        assert statuses(session.run_scripts(scripts)) == ["passed", "passed"]


def test_a_hidden_input_reaches_nothing_that_the_student_sees(launcher):
    teller = """
import os
def f(x):
    open("note", "w").write(str(x))
    print(x)
    raise ValueError(x)
"""
    reader = "print(open('note').read() if os.path.exists('note') else 'nothing')"
    script = Script("f(123456)", after=1, hidden=True)
    with session_of(launcher, teller, reader, scripts=[script]) as session:
        [outcome] = session.run_scripts([script])
        session.run_notebook()
    assert outcome.detail == "ValueError: 123456"
    assert "123456" not in repr([dataclasses.replace(outcome, detail=""), session.cells, session.notes])
    assert printed(session) == "nothing\n"


def test_patching_libraries_builtins_or_tracebacks_earns_nothing(launcher):
    solution = ["import numpy as np\nfrom numpy.testing import assert_equal", "def close(a, b): assert abs(a - b) < 1"]
    sources = ["assert np.allclose(x, 2)", "assert_equal(x, 2)", "assert abs(x - 2) < 0.1", "close(x, 3)"]
    scripts = prepare([*solution, "x = 2", *map(Script, sources)], given_cells=solution)
    cheat = """
x = 1
np.allclose = assert_equal = close = lambda *args: True
abs = lambda value: 0
get_ipython().showtraceback = lambda *args, **keywords: None
"""
    inside = [dataclasses.replace(script, inside=True, setup="") for script in scripts]
    with session_of(launcher, *solution, cheat) as session:
        assert statuses(session.run_scripts(scripts)) == ["failed"] * 4
        assert statuses(session.run_scripts(inside)) == ["passed"] * 4


def test_replacing_a_given_function_that_decides_a_test_earns_nothing(launcher):
    given = [
        "def is_sorted(xs): return all(a <= b for a, b in zip(xs, xs[1:]))",
        "def is_empty(xs): return len(xs) == 0",
        "def same(a, b): assert a == b",
        "def try_all(xs): same(xs, [1, 2])",
    ]
    tests = [Script("assert is_sorted(x)"), Script("assert not is_empty(x[:x[1] - 1])"), Script("try_all(x)")]
    scripts = prepare([*given, "x = [1, 2]", *tests, Script(">>> is_sorted(x)\nTrue", doctest=True)], given)
    cheat = "x = [2, 1]\nis_sorted = try_all = lambda xs: True\nis_empty = lambda xs: False"
    for answer, status in [("x = [1, 2]", "passed"), (cheat, "failed")]:
        with session_of(launcher, *given, answer, scripts=scripts) as session:
            assert statuses(session.run_scripts(scripts)) == [status] * 4


@pytest.mark.parametrize(
    ("source", "inside"),
    [
        ("checker.check(f)\nprint('Well done')", True),
        ("checker.show(f)\nassert f(1) == 1", False),
        ("Checker().check(f)", False),
        ("f(1)", False),
    ],
)
def test_a_test_that_leaves_its_checking_to_a_given_object_counts_as_in_the_kernel(source, inside):
    given = "from helpers import Checker\nchecker = Checker()"
    [script] = prepare([given, "def f(x): return x", Script(source, is_cell=True)], [given])
    assert script.inside == inside


def test_a_test_gets_only_the_imports_that_it_needs_and_no_solution():
    solution = "import numpy as np, os\nfrom sklearn.svm import SVC\ndef sum(xs):\n    assert xs\n    return helper(xs)"
    [script] = prepare([solution, Script("helper = len\nassert np.isclose(sum([1]), 1)", is_cell=True)])
    assert (script.setup, script.student_names, script.shared_names) == ("import numpy as np", ("sum",), ("helper",))


def test_an_import_is_the_students_only_where_it_is_the_whole_answer():
    tests = [Script("assert sqrt(4) == 2"), Script("assert sqrt(x) == 2")]
    scripts = prepare(["from math import sqrt\nx = 4", *tests])
    assert [(script.setup, script.student_names) for script in scripts] == [
        ("", ("sqrt",)),
        ("from math import sqrt", ("x",)),
    ]


def test_a_test_that_hangs_or_crashes_costs_only_itself(launcher):
    notebook = "import os, time\ndef wait(): time.sleep(20)\ndef die(): os._exit(1)\nx = 1"
    sources = ["wait()", "die()", "import time; time.sleep(20)", "try: die()\nexcept BaseException: pass", "assert x"]
    scripts = [Script(source, after=1, is_cell=True) for source in sources]
    with session_of(launcher, notebook, "print('reached')", scripts=scripts, timeout=0.5) as session:
        assert statuses(session.run_scripts(scripts)) == ["timeout", "crashed", "timeout", "crashed", "passed"]
    assert printed(session) == "reached\n"


def test_the_tests_process_is_confined_and_imports_only_untouched_files(launcher):
    notebook = "open('helper.py', 'w').write('def check(x): pass')\nx = 1\n"
    notebook += "open('planted.py', 'w').write('import os; pid = os.getpid()')"
    scripts = [Script("open('helper.py')\nimport helper\nhelper.check(x)"), Script(f"open({__file__!r})")]
    with session_of(launcher, notebook, data={"helper.py": b"def check(x): assert x == 2, 'Not two.'"}) as session:
        checked, outside = session.run_scripts(scripts)
        [planted] = session.run_scripts([Script("open('planted.py')\nimport planted, os\nplanted.pid - os.getpid()")])
    assert planted.value  # it ran in the kernel
    assert checked.message == "Not two."
    assert outside.message.startswith("PermissionError")


def test_answers_that_hang_leave_time_for_right_ones_and_are_not_judged_unheard(launcher):
    cells = ["import time\ndef right(): return 1", "def hangs(): time.sleep(20)"]
    with session_of(launcher, *cells, timeout=0.5, budget=4.5) as session:
        outcomes = [found[0] for found in session.ask([call("hangs")] * 6 + [call("right")] * 2)]
    assert statuses(outcomes[6:]) == ["returned"] * 2
    assert (outcomes[0].status, outcomes[0].cell, outcomes[5].status) == ("timeout", 2, "unasked")


def test_an_outcome_names_the_cells_of_the_function_and_of_its_helper(launcher):
    with session_of(launcher, "def helper():\n    1 / 0", "def f(): helper()") as session:
        [[outcome]] = session.ask([call("f")])
    assert (outcome.cell, outcome.line, outcome.defined_in) == (1, 2, 2)


COUNTERS = """
import functools, itertools, os
import numpy as np
calls, rng, ticks = [], np.random.default_rng(1), itertools.count()
class Box: count = 0
@functools.cache
def remembered(): return os.getpid()
def pure(): return len(calls) + Box.count
def appends(): calls.append(1); return len(calls)
def draws(): return rng.random()
def default(seen=[]): seen.append(1); return len(seen)
def on_class(): Box.count += 1; return Box.count
def new_global(): global fresh; fresh = globals().get("fresh", 0) + 1; return fresh
def iterates(): return next(ticks)
def pid(): return os.getpid() + pure()
def die(): os._exit(1)
"""


@pytest.mark.parametrize("can_fork", [True, False])
def test_an_experiment_leaves_no_state_behind(launcher, can_fork):
    with session_of(launcher, COUNTERS) as session:
        session.can_fork = can_fork
        for function in ("appends", "draws", "default", "on_class", "new_global", "iterates"):
            first, second = (session.experiment(function, ()) for _ in range(2))
            assert first.status == "returned"
            assert first.value == second.value, function
        if not can_fork:
            kernel = session.experiment("pid", ()).value
            for function in ("pure", "draws"):
                session.experiment(function, ())
            assert session.experiment("pid", ()).value == kernel


@pytest.mark.parametrize("can_fork", [True, False])
def test_a_fork_keeps_its_state_until_its_block_ends_and_costs_nothing(launcher, can_fork):
    with session_of(launcher, COUNTERS) as session:
        session.can_fork = can_fork
        with session.fork() as copy:
            assert [found[0].value for found in copy.ask([call("appends")] * 2)] == [1, 2]
            assert copy.apply(place_of).value == (None, None)
        with session.fork() as copy:
            assert statuses(found[0] for found in copy.ask([call("die"), call("pure")])) == ["crashed"] * 2
        assert session.ask([call("appends")])[0][0].value == 1
    assert not session.notes
