"""Copies of SymPy's formulas, so that a test can simplify or compare them with its own SymPy."""

import sys
from typing import Any

# Only these are rebuilt, as the kernel must not choose what the test's process calls.
_OPERATIONS = frozenset(
    """Add Mul Pow exp log sin cos tan cot asin acos atan atan2 sinh cosh tanh Abs sign re im conjugate floor ceiling
    factorial gamma erf Min Max Derivative Integral Sum Tuple Equality Unequality StrictLessThan LessThan
    StrictGreaterThan GreaterThan sec csc acot asec acsc coth sech csch asinh acosh atanh arg binomial Mod erfc
    Heaviside DiracDelta Piecewise And Or Not FiniteSet Interval Union""".split()  # noqa: SIM905
)
_CONSTANTS = ("pi", "E", "I", "oo", "zoo", "nan", "true", "false")


def formula_tree(formula: Any) -> list[Any] | None:
    """None unless this is a formula or a matrix with only well-known parts."""
    sympy = sys.modules["sympy"]
    if not issubclass(type(formula), sympy.Basic | sympy.MatrixBase):
        return None
    try:
        return _tree(formula, sympy)
    except TypeError:
        return None


def _tree(part: Any, sympy: Any) -> list[Any]:
    kind = type(part)
    if isinstance(part, sympy.MatrixBase):
        return ["Matrix", *part.shape, [_tree(entry, sympy) for entry in part]]
    if kind is sympy.Symbol:
        return ["Symbol", part.name, list(part.assumptions0.items())]
    if isinstance(part, sympy.Rational):
        return ["Rational", hex(part.p), hex(part.q)]
    if kind is sympy.Float:
        return ["Float", [hex(number) for number in part._mpf_], part._prec]
    if part is sympy.S.NegativeInfinity:
        return ["Mul", [_tree(sympy.S.NegativeOne, sympy), ["oo"]]]
    if names := [name for name in _CONSTANTS if part is getattr(sympy, name)]:
        return names[:1]
    arguments = [_tree(argument, sympy) for argument in part.args]
    if kind.__name__ == "ExprCondPair":  # one case of a Piecewise
        return ["Tuple", arguments]
    if isinstance(part, sympy.core.function.AppliedUndef):
        return ["Function", kind.__name__, arguments]
    if kind.__name__ in _OPERATIONS and kind is getattr(sympy, kind.__name__):
        return [kind.__name__, arguments]
    raise TypeError


def build_formula(tree: Any) -> Any:
    """No text ever reaches `sympify`, which would evaluate it."""
    sympy = sys.modules["sympy"]
    match tree:
        case ["Matrix", int(rows), int(columns), list(entries)]:
            return sympy.Matrix(rows, columns, list(map(build_formula, entries)))
        case ["Symbol", str(name), list(assumptions)]:
            return sympy.Symbol(name, **{fact: holds is True for fact, holds in assumptions})
        case ["Rational", str(above), str(below)]:
            return sympy.Rational(int(above, 16), int(below, 16))
        case ["Float", list(parts), int(precision)]:
            return sympy.Float(tuple(int(part, 16) for part in parts), precision=precision)
        case ["Function", str(name), list(arguments)]:
            return sympy.Function(name)(*map(build_formula, arguments))
        case [str(name)] if name in _CONSTANTS:
            return getattr(sympy, name)
        case ["Mul", [["Rational", *_], ["Add", _]] as arguments]:  # or 2*(x + 1) would be multiplied out
            return sympy.Mul(*map(build_formula, arguments), evaluate=False)
        case [str(name), list(arguments)] if name in _OPERATIONS:
            return getattr(sympy, name)(*map(build_formula, arguments))
    raise ValueError("not a formula")
