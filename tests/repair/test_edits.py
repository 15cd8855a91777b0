import inspect
import textwrap

import numpy as np
import pytest

from grader.portable.code_reading import parsed
from grader.stages.repair.bounds import bounded
from grader.stages.repair.editing import Code, Vocabulary
from grader.stages.repair.observing import Observation
from grader.stages.repair.program import Definition, Source
from grader.stages.repair.statements import all_edits
from grader.stages.repair.substance import operations
from tests.support import code

ODD_SYNTAX = '''
@decorated(1)
def f(a, /, *rest, b: int = -2, **more) -> "x":
    """Text."""
    global g
    é = {k: [*v, ()] for k, v in more.items() if (n := len(k)) > 1 << a}; y = lambda z=1: z ** -a
    try:
        with open(f"{a!r:>{b}}") as h, h as (p, q):
            del p[1:2, ::3], q.r
    except* ValueError:
        pass
    finally:
        a = b = sum(x for x in rest) if a < b <= 3 else not a
    match a:
        case [1, {"k": u}] | (2, u) if u:
            yield from np.ones(())
    while a:
\t\tbreak
    print(a +
          b)
'''.replace("\t", "    ")


class AnyMatrix(dict):
    def __contains__(self, place):
        return True

    def __missing__(self, place):
        return "array\tf\t3,3"


def edited_sources(source):
    lines = {(1, line) for line in range(1, source.count("\n") + 2)}
    observed = Observation(AnyMatrix(), {(1, 2, "a"): "number\ti\t"}, lines, steps=1)
    edited = Code(Definition("f", 1, 1, source), observed, Vocabulary({"g": 1}, [0.5], ["word"]))
    return [edited.edited(edit) for _, edit in all_edits(edited, 2.2)]


@pytest.mark.parametrize(
    "source", [ODD_SYNTAX.strip(), inspect.getsource(textwrap.dedent).strip()], ids=["odd", "real"]
)
def test_nearly_every_edit_of_any_code_parses(source):
    sources = edited_sources(source)
    assert len(sources) > 100
    assert sum(parsed(each) is None for each in sources) < len(sources) / 20


def test_an_edit_gets_the_brackets_that_it_needs():
    bodies = {source.split("return ")[-1] for source in edited_sources("def f(a):\n    return b / (c - d) ** e")}
    assert {"b / (-c - d) ** e", "b / (c - d)", "b / np.sqrt((c - d) ** e)", "(b / (c - d) ** e).T"} <= bodies


def test_a_program_holds_the_last_real_definitions_that_the_answer_uses():
    cells = code(
        "EPS = 1\nunused = 2\ndef helper(x):\n    return x",
        "%time 1\ndef helper(x):\n    return x + EPS\nprint((",
        "data = load()\ndef f(unused):\n    return helper(unused) + data",
        "def helper(x):\n    raise NotImplementedError",
    )
    program = Source(cells).program_of("f", 3)
    assert [definition[:3] for definition in program] == [("EPS", 1, 1), ("helper", 2, 2), ("f", 3, 2)]


@pytest.mark.parametrize(("later", "cell"), [("K = None\n    return K", 1), ("a.sort()", 2)])
def test_a_later_definition_replaces_a_helper_unless_it_is_a_stub(later, cell):
    cells = code("def helper(a):\n    return 2 * a", f"def helper(a):\n    {later}", "def f(a):\n    return helper(a)")
    assert [definition[:2] for definition in Source(cells).program_of("f", 3)] == [("helper", cell), ("f", 3)]


def test_code_that_deletes_files_is_not_edited():
    assert not Source(code("def f(a, b):\n    shutil.rmtree(a)")).program_of("f", 1)


def test_an_edit_cannot_give_lapack_an_infinity_to_loop_on():
    scope, original = {"inverse": np.linalg.pinv}, np.linalg.pinv
    with bounded(scope):
        assert scope["inverse"]([[2.0]]) == 0.5
        with pytest.raises(np.linalg.LinAlgError, match="infinity"):
            scope["inverse"]([[np.inf]])
    assert np.linalg.pinv is original


@pytest.mark.parametrize(
    "head",
    [
        "def f(x: np.ndarray) -> np.float64:",
        "def f(x):\n    assert x.size - 1 > 0",
        "def f(x):\n    if x.size < 1:\n        raise ValueError(x.T)",
        "def f(x):\n    print(x[:3] - 1)",
    ],
)
def test_hints_guards_and_prints_are_no_part_of_an_answer(head):
    assert operations([Definition("f", 1, 1, f"{head}\n    return x - 1")]) == {"Sub": 1}


@pytest.mark.parametrize(
    ("body", "is_searched"),
    [(" + ".join(["x"] * 400), True), ("x.eval()", True), ("eval(x)", False), ("os.remove(x)", False)],
    ids=range(4),
)
def test_only_code_that_could_do_harm_is_left_unsearched(body, is_searched):
    assert bool(Source(code(f"def f(x):\n    return {body}")).program_of("f", 1)) == is_searched
