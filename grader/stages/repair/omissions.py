"""Edits that put in what a formula has left out: a step around a value, or a variable beside it.

The number that opens each row of a table is that edit's cost, on the scale that `costs.py` explains.
"""

import ast
import functools
from collections.abc import Iterator
from typing import Any

from grader.stages.repair import costs
from grader.stages.repair.editing import Code, Edit, Value
from grader.stages.repair.slips import Slip

Step = tuple[float, Slip, str]  # a cost, a kind of slip and a template

# Steps that may be missing around a value, by the kind of value. Those that scale it are apart, because scaling
# one factor of a product is the same as scaling the product.
_SCALINGS = [(1.9, Slip.SIGN, "-{0}"), (1.6, Slip.FACTOR, "0.5 * {0}"), (1.9, Slip.FACTOR, "2 * {0}")]
_SQUARE_ROOT = (1.7, Slip.POWER, "np.sqrt({0})")  # the only step that is tried around a constant
_ON_NUMBERS = [
    _SQUARE_ROOT,
    (1.8, Slip.POWER, "{0} ** 2"),
    (1.9, Slip.MISSING_STEP, "np.log({0})"),
    (2.2, Slip.MISSING_STEP, "np.abs({0})"),
    (2.4, Slip.MISSING_STEP, "np.maximum({0}, 0)"),
    (2.9, Slip.MISSING_STEP, "np.exp({0})"),
    (2.8, Slip.MISSING_TERM, "1 - {0}"),
    (3.0, Slip.MISSING_TERM, "1 / {0}"),
    (3.0, Slip.MISSING_TERM, "{0} - 1"),
    (3.0, Slip.MISSING_TERM, "{0} + 1"),
    (3.3, Slip.MISSING_STEP, "np.sign({0})"),
    (3.5, Slip.MISSING_STEP, "np.tanh({0})"),
]
_ON_COUNTS = [(1.6, Slip.OFF_BY_ONE, "{0} + 1"), (1.6, Slip.OFF_BY_ONE, "{0} - 1"), (2.4, Slip.POWER, "{0} ** 2")]
_ON_ONE_NUMBER = [(3.2, Slip.MISSING_STEP, "int({0})")]
_ON_ONE_COUNT = [(2.4, Slip.FACTOR, "{0} // 2")]
_ON_ONE_TRUTH = [(1.8, Slip.CONDITION, "not {0}")]
_ON_MASKS = [(1.8, Slip.CONDITION, "~{0}")]
_ON_TRUTHS = [
    (2.5, Slip.MISSING_STEP, "{0} * 1"),
    (2.4, Slip.MISSING_STEP, "np.all({0})"),
    (2.4, Slip.MISSING_STEP, "np.any({0})"),
    (2.4, Slip.MISSING_STEP, "np.sum({0})"),
    (2.4, Slip.MISSING_STEP, "np.mean({0})"),
]
_ON_ARRAYS = [
    (2.4, Slip.MISSING_STEP, "{0}.sum()"),
    (2.4, Slip.ORDER, "{0}[::-1]"),
    (2.9, Slip.MISSING_STEP, "{0}.mean()"),
    (2.9, Slip.SELECTION, "{0}[0]"),
    (3.0, Slip.FACTOR, "{0} / {0}.sum()"),
    (3.0, Slip.MISSING_STEP, "{0} - {0}.mean(axis=0)"),
    (3.2, Slip.MISSING_STEP, "{0}.copy()"),
    (3.2, Slip.MISSING_STEP, "{0}.max()"),
    (3.3, Slip.SELECTION, "{0}[:-1]"),
    (3.3, Slip.SELECTION, "{0}[1:]"),
    (3.3, Slip.CONDITION, "{0} > 0"),
]
_ON_VECTORS = [
    (1.7, Slip.SHAPE, "{0}[:, None]"),
    (2.8, Slip.SHAPE, "np.diag({0})"),
    (2.8, Slip.MISSING_TERM, "np.outer({0}, {0})"),
    (3.2, Slip.ORDER, "np.sort({0})"),
]
_ON_MATRICES = [
    (1.5, Slip.TRANSPOSE, "{0}.T"),
    (2.2, Slip.MISSING_STEP, "{0}.sum(axis=-1)"),
    (2.5, Slip.ORDER, "{0}[:, ::-1]"),
    (2.6, Slip.SHAPE, "{0}.ravel()"),
    (2.6, Slip.MISSING_STEP, "{0}.argmax(axis=1)"),
    (2.7, Slip.SELECTION, "{0}[:, 1]"),
    (3.0, Slip.MISSING_STEP, "{0}.sum(axis=0)"),
    (3.0, Slip.SHAPE, "{0}[:, None]"),
    (3.0, Slip.MISSING_STEP, "{0} - {0}.mean(axis=1, keepdims=True)"),
]
_ON_SQUARES = [
    (1.6, Slip.MISSING_STEP, "np.linalg.inv({0})"),
    (2.2, Slip.SELECTION, "np.diag({0})"),
    (3.0, Slip.MISSING_STEP, "np.linalg.det({0})"),
]
_ON_SERIES = [
    (2.0, Slip.OFF_BY_ONE, "{0}.shift(-1)"),
    (2.3, Slip.OFF_BY_ONE, "{0}.shift(1)"),
    (2.6, Slip.ORDER, "{0}.sort_index()"),
    (2.8, Slip.MISSING_STEP, "{0}.to_numpy()"),
    (3.0, Slip.MISSING_STEP, "{0}.pct_change()"),
    (3.0, Slip.MISSING_STEP, "{0}.fillna(0)"),
]
_ON_TABLES = [
    (1.6, Slip.MISSING_STEP, "{0}.dropna()"),
    (2.0, Slip.ORDER, "{0}.sort_index()"),
    (2.2, Slip.MISSING_STEP, "{0}.reset_index()"),
    (2.4, Slip.SELECTION, "{0}.iloc[:-1]"),
    (2.8, Slip.SELECTION, "{0}.iloc[1:]"),
    (3.0, Slip.MISSING_STEP, "{0}.reset_index(drop=True)"),
    (3.2, Slip.TRANSPOSE, "{0}.T"),
]
_ON_LISTS = [
    (2.2, Slip.MISSING_STEP, "np.array({0})"),
    (2.5, Slip.ORDER, "{0}[::-1]"),
    (3, Slip.ORDER, "sorted({0})"),
    (2.6, Slip.SELECTION, "{0}[0]"),
    (2.6, Slip.SELECTION, "{0}[1]"),
    (3.0, Slip.MISSING_STEP, "sum({0})"),
    (2.8, Slip.TRANSPOSE, "np.transpose({0})"),
    (3.2, Slip.MISSING_STEP, "len({0})"),
]
_ON_TEXT = [(2.0, Slip.MISSING_STEP, "{0}.lower()"), (2.5, Slip.MISSING_STEP, "{0}.strip()")]
# Ways to bring in a variable {1}, at the cost for one that the code never reads.
_WITH_VARIABLE = [
    (0.8, "{1} * {0}"),
    (0.9, "{0} + {1}"),
    (1.2, "{0} - {1}"),
    (1.6, "{0} / {1}"),
    (1.6, "{0} + np.log({1})"),
    (2.0, "{0} * np.sqrt({1})"),
    (2.2, "{0} / np.sqrt({1})"),
    (2.0, "{0} ** {1}"),
    (2.3, "{0} * (1 - {1})"),
    (2.5, "np.minimum({0}, {1})"),
]
_WITH_ARRAY = [
    (1.5, "{0} / len({1})"),
    (2.2, "{0} * len({1})"),
    (2.0, "{0} + {1}.mean()"),
    (2.3, "{0} + {1}.sum()"),
    (2.0, "{0} * np.outer({1}, {1})"),
    (2.3, "{0} - {1}.mean(axis=0)"),
    (2.4, "{0} * np.abs({1}).max()"),
]


def missing_steps(code: Code, node: Any, ceiling: float) -> Iterator[Edit]:
    """Edits that keep an expression, and do something more with it. Those that cost over `ceiling` may be left out."""
    value, parent = code.value(node), code.parents[node]
    if isinstance(parent, ast.Expr) or getattr(parent, "attr", "") == "shape" or _is_setting(node, parent):
        return
    if getattr(getattr(parent, "func", None), "id", "") == "range":  # anything more could make a loop far longer
        for template in ("{0} + 1", "{0} - 1"):
            yield Edit(costs.RANGE_OFF_BY_ONE, Slip.OFF_BY_ONE, node, template, (node,))
        return
    is_factor = isinstance(getattr(parent, "op", None), ast.Mult | ast.MatMult | ast.Div | ast.USub)
    is_factor &= not isinstance(parent, ast.AugAssign)
    is_added = isinstance(getattr(parent, "op", None), ast.Add | ast.Sub)
    is_term = is_added or isinstance(parent, ast.Assign | ast.AugAssign | ast.Return)
    is_inner = not is_term and getattr(node, "id", None) not in code.parameters
    extra = _cost_of_place(code, node, is_inner)
    for cost, slip, template in _steps_for(value, is_factor, isinstance(node, ast.Constant)):
        if isinstance(node, ast.Name) or template.count("{0}") == 1:
            yield Edit(cost + extra, slip, node, template, (node,))
    if isinstance(parent, ast.If | ast.While | ast.IfExp) and node is parent.test:
        yield Edit(costs.NEGATION_MISSING, Slip.CONDITION, node, "not {0}", (node,))
    if value.kind == "table":
        for at, column in enumerate(value.labels):
            cost = costs.SORTING_MISSING + extra + costs.EACH_LATER_COLUMN * at
            yield Edit(cost, Slip.ORDER, node, "{0}.sort_values({1})", (node, f'"{column}"'))
    if value.kind in ("array", "table", "series"):
        for function, count in code.vocabulary.functions.items():
            if count == 1 and function != code.definition.name:
                yield Edit(costs.OWN_FUNCTION_MISSING + extra, Slip.MISSING_STEP, node, "{1}({0})", (node, function))
    if value.is_numeric and not isinstance(node, ast.Constant):
        for function in code.applied_to(value):
            yield Edit(costs.REPEATED_FUNCTION_MISSING + extra, Slip.MISSING_STEP, node, "{1}({0})", (node, function))
    if value.is_numeric or value.kind == "table":
        for name, other, unread in code.terms_at(node):
            base = extra + (0 if unread else costs.WITH_READ_VARIABLE)
            for cost, slip, template in _cheapest_combinations(value, other, is_factor, unread or is_inner):
                if base + cost > ceiling:
                    break
                yield Edit(base + cost, slip, node, template, (node, name))


def _cost_of_place(code: Code, node: Any, is_inner: bool) -> float:
    """What is added to the cost of any step around this expression."""
    cost = 0.0
    if isinstance(node, ast.Name) and node.id in code.assigned and code.reads.count(node.id) == 1:
        cost += costs.AROUND_ONLY_READ
    if isinstance(node, ast.Constant):
        cost += costs.AROUND_CONSTANT
    if is_inner:
        cost += costs.AROUND_INNER_PART
    if isinstance(code.parents[node], ast.Attribute | ast.Subscript):
        cost += costs.BEFORE_ATTRIBUTE_OR_INDEX
    return cost


def _is_setting(node: Any, parent: Any) -> bool:
    return isinstance(node, ast.Constant) and not isinstance(parent, ast.BinOp | ast.Assign | ast.Compare)


def _steps_for(value: Value, is_factor: bool, is_constant: bool) -> list[Step]:
    steps = {"table": _ON_TABLES, "list": _ON_LISTS, "text": _ON_TEXT, "series": _ON_SERIES}.get(value.kind, [])
    if value.number == "b":
        return (_ON_MASKS if value.shape else _ON_ONE_TRUTH) + _ON_TRUTHS
    if is_constant:
        return [_SQUARE_ROOT] if value.is_numeric else []
    if value.is_numeric:
        is_whole = value.number != "f"
        later = costs.AROUND_WHOLE_NUMBER if is_whole else 0.0
        general = _ON_NUMBERS if is_factor else _ON_NUMBERS + _SCALINGS
        steps = steps + [(cost + later, slip, template) for cost, slip, template in general]
        if is_whole:
            steps += _ON_COUNTS
        if not value.shape:
            steps += _ON_ONE_NUMBER
        if is_whole and value.kind == "number":
            steps += _ON_ONE_COUNT
        if value.shape:
            steps += _ON_ARRAYS
    if value.kind == "array":
        steps = steps + (_ON_MATRICES if len(value.shape) > 1 else _ON_VECTORS)
        if len(value.shape) > 1 and value.shape[-1] == value.shape[-2]:
            steps += _ON_SQUARES
    return steps


@functools.lru_cache(maxsize=4096)
def _cheapest_combinations(value: Value, other: Value, is_factor: bool, may_grow: bool) -> list[Step]:
    return sorted(_combinations(value, other, is_factor, may_grow), key=lambda step: step[0])


def _combinations(value: Value, other: Value, is_factor: bool, may_grow: bool) -> Iterator[Step]:
    """`may_grow` says that the result may have more axes than the value."""
    if other.is_numeric and value.is_numeric:
        fits = all(a == b or 1 in (a, b) for a, b in zip(value.shape[::-1], other.shape[::-1], strict=False))
        fits &= len(other.shape) <= len(value.shape) or may_grow
        for cost, template in (_WITH_VARIABLE if fits else []) + (_WITH_ARRAY if other.shape else []):
            scales = any(symbol in template for symbol in (" * ", " / "))
            yield cost + costs.SCALING_A_FACTOR * (scales and is_factor), Slip.MISSING_TERM, template
        if len(other.shape) == 2 and other.shape[0] == other.shape[1] and other.shape[0] in value.shape:
            yield costs.SQUARE_MATRIX_MISSING, Slip.MISSING_TERM, "{0} @ {1}"
            yield costs.SQUARE_MATRIX_MISSING, Slip.MISSING_TERM, "{1} @ {0}"
        elif other.shape and value.shape[-1:] == other.shape[:1]:
            yield costs.RIGHT_PRODUCT_MISSING, Slip.MISSING_TERM, "{0} @ {1}"
        elif other.shape and other.shape[-1:] == value.shape[:1]:
            yield costs.LEFT_PRODUCT_MISSING, Slip.MISSING_TERM, "{1} @ {0}"
        if len(other.shape) == 1 and value.shape[:1] == other.shape and len(value.shape) == 2:
            yield costs.ROWS_NOT_WEIGHTED, Slip.MISSING_TERM, "{1}[:, None] * {0}"
        if value.kind == "number" and len(other.shape) == 2 and other.shape[0] == other.shape[1]:
            yield costs.NUMBER_FOR_DIAGONAL, Slip.MISSING_TERM, "{0} * np.eye(len({1}))"
    if other.shape and value.number == "i" and len(value.shape) < 2:
        yield costs.COUNT_FOR_SHARE, Slip.FACTOR, "{0} / len({1})"
    if other.shape and value.number in ("i", "u"):
        yield costs.POSITION_FOR_ENTRY, Slip.MISSING_STEP, "{1}[{0}]"
    if value.shape and other.number in ("i", "u", "b"):
        yield costs.ROWS_NOT_SELECTED, Slip.SELECTION, "{0}[{1}]"
        if len(value.shape) > 1:
            yield costs.COLUMNS_NOT_SELECTED, Slip.SELECTION, "{0}[:, {1}]"
        if not other.shape:
            yield costs.NOT_CUT_TO_LENGTH, Slip.SELECTION, "{0}[..., :{1}]"
