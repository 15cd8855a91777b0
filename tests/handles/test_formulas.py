import pytest

from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.handles.formulas import build_formula, formula_tree
from grader.portable.wire.calls import Request
from grader.portable.wire.scripts import Script

sympy = pytest.importorskip("sympy")
x, p = sympy.Symbol("x"), sympy.Symbol("p", positive=True)


@pytest.mark.parametrize(
    "formula",
    [
        sympy.sqrt(p) / 3 - 0.1 * sympy.sin(sympy.pi * x) + sympy.Float("1e-30", 40),
        sympy.Eq(sympy.Function("f")(x).diff(x, 2), sympy.Integral(sympy.exp(-x), (x, -sympy.oo, p))),
        sympy.Matrix([[1, x], [sympy.I, 0]]),
        sympy.Piecewise((sympy.sec(x) ** 2, (x > 0) & (x < 1)), (0, True)),
        sympy.Union(sympy.Interval.open(0, 1), sympy.FiniteSet(3)),
        sympy.factor(2 * x + 2),
    ],
    ids=range(6),
)
def test_a_formula_comes_back_the_same(formula):
    assert build_formula(formula_tree(formula)) == formula


@pytest.mark.parametrize("tree", [["sympify", []], ["sin", ["1 + 1"]], ["Add", [["lambdify"]]]], ids=range(3))
def test_the_kernel_cannot_have_text_evaluated(tree):
    with pytest.raises(ValueError, match="not a formula"):
        build_formula(tree)


def test_a_students_formula_is_compared_by_the_tests_own_sympy():
    notebook = LocalCaller({"answer": (x + 1) ** 2, "unusual": sympy.besselj(1, x)})
    sources = [f"assert simplify(answer - (x**2 + 2*x + {n})) == 0" for n in (1, 2)]
    scripts = [Script(source, "from sympy import *\nx = Symbol('x')") for source in [*sources, "assert unusual != 0"]]
    assert [outcome.status for outcome in notebook.run_scripts(scripts)] == ["passed", "failed", "passed"]


def test_an_exact_number_is_an_answer():
    [[outcome]] = LocalCaller({"root": sympy.sqrt}).ask([Request.of("root", [(2,)])])
    assert outcome.value == pytest.approx(2**0.5)
