"""Edits to calls, attributes and indexing."""

import ast
import itertools
from collections.abc import Iterator
from typing import Any

from grader.stages.repair import costs
from grader.stages.repair.editing import Code, Edit
from grader.stages.repair.expressions import SYMBOLS
from grader.stages.repair.library import MODULES, SETTINGS, similar_functions
from grader.stages.repair.slips import Slip

# Calls that take another form when they are mended. {0} and {1} are their first arguments.
_REWRITTEN = {
    "ones": ["np.eye(*{0})"],
    "ones_like": ["np.eye(len({0}))"],
    "eye": ["np.ones(({0}, {0}))"],
    "dot": ["{0} * {1}"],
    "solve": ["{0} @ {1}"],
    "det": ["np.linalg.slogdet({0})[1]"],
    "norm": ["np.sum({0} ** 2)", "np.linalg.det({0})"],
    "sum": ["np.diag({0})", "np.linalg.norm({0})"],
    "svd": ["np.linalg.eigvalsh({0})"],
    "round": ["{0} >= 0.5"],
    "range": ["range({1})"],
    "max": ["np.maximum({0}, {1})"],
    "expm": ["np.exp({0})"],
    "log": ["{0} - 1"],
    "abs": ["{0} ** 2", "np.maximum({0}, 0)"],
}
# The pairs to swap grow with the square of the items, so longer lists are left alone or cut.
_MAX_ITEMS, _MAX_ARGUMENTS, _MAX_KEYWORDS = 6, 5, 4
# Options that change how a result is computed or stored, and seldom its value.
_IRRELEVANT = {"copy", "inplace", "verbose", "n_jobs", "cache_size", "check_finite", "validate", "warm_start", "out"}


def call_edits(code: Code, node: Any) -> Iterator[Edit]:
    """Edits to one call, attribute, index or tuple."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name != "print":
            yield from _other_functions(code, node, name)
            yield from _without_call(code, node)
            yield from _other_arguments(code, node, name)
        case ast.Attribute(owner, name, ast.Load()):
            yield from _other_attributes(code, node, owner, name)
        case ast.Subscript(owner, index, context):
            if isinstance(context, ast.Load):
                yield Edit(costs.EXTRA_INDEX, Slip.SELECTION, node, "{0}", (owner,))
            if isinstance(owner, ast.Call) and code.text(owner.func).endswith("argsort"):
                sorted_values = (owner.args or [getattr(owner.func, "value", owner)])[0]
                yield Edit(costs.ARGSORT_FOR_ARGMAX, Slip.FUNCTION, node, "np.argmax({0}, axis=-1)", (sorted_values,))
            if not isinstance(index, ast.Tuple) and code.value(owner).kind == "array":
                yield Edit(costs.ROWS_FOR_COLUMNS, Slip.AXIS, code.span(index), f":, {code.text(index)}")
        case ast.Slice():
            yield from _other_slices(code, node)
        case ast.Tuple(items) | ast.List(items) if 1 < len(items) <= _MAX_ITEMS:
            is_index = isinstance(code.parents[node], ast.Subscript)
            yield from _swaps(code, items, costs.ITEMS_SWAPPED, Slip.AXIS if is_index else Slip.ORDER)
            yield from _removals(code, items, costs.EXTRA_ITEM, Slip.AXIS if is_index else Slip.EXTRA)


def _other_attributes(code: Code, node: Any, owner: Any, name: str) -> Iterator[Edit]:
    end = code.span(node).stop
    after_dot = range(end - len(name), end)
    for cost, other in similar_functions(name):
        yield Edit(cost, Slip.FUNCTION, after_dot, other)
    is_called = getattr(code.parents[node], "func", None) is node
    if name == "T":
        yield Edit(costs.EXTRA_TRANSPOSE, Slip.TRANSPOSE, node, "{0}", (owner,))
    elif code.value(node).kind == "function" and not is_called:
        yield Edit(costs.CALL_MISSING, Slip.MISSING_STEP, node, "{0}()", (node,))
    elif name in code.value(owner).labels:
        for column in code.value(owner).labels:
            yield Edit(costs.OTHER_COLUMN_ATTRIBUTE, Slip.LABEL, after_dot, column)
    elif not is_called and code.value(owner).kind != "module":
        yield Edit(costs.EXTRA_ATTRIBUTE, Slip.EXTRA, node, "{0}", (owner,))


def _other_functions(code: Code, node: Any, name: str) -> Iterator[Edit]:
    if isinstance(node.func, ast.Name):
        start, span = code.span(code.statement_of(node)).start, code.span(node.func)
        for cost, other in similar_functions(name):
            yield Edit(cost, Slip.FUNCTION, span, other)
            if other in MODULES:  # the student had no reason to import it
                text = f"{MODULES[other]}; {code.source[start : span.start]}{other}"
                yield Edit(cost + costs.IF_IMPORTED_TOO, Slip.FUNCTION, range(start, span.stop), text)
            else:
                yield Edit(cost + costs.IF_FROM_NUMPY, Slip.FUNCTION, span, f"np.{other}")
        if name in code.vocabulary.functions:
            for other, count in code.vocabulary.functions.items():
                if count == len(node.args) and other not in (name, code.definition.name):
                    yield Edit(costs.OTHER_OWN_FUNCTION, Slip.FUNCTION, span, other)
    owner = _owner(code, node)
    arguments = [owner, *node.args] if owner else node.args
    for at, template in enumerate(_REWRITTEN.get(name, [])):
        count = 2 if "{1}" in template else 1
        if name == "ones" and node.args and getattr(node.args[0], "elts", None):
            yield Edit(costs.ONES_FOR_IDENTITY, Slip.FUNCTION, node, "np.eye({0})", (node.args[0].elts[0],))
        elif len(arguments) >= count:
            cost = costs.CALL_REWRITTEN + costs.EACH_LATER_REWRITING * at
            yield Edit(cost, Slip.FUNCTION, node, template, tuple(arguments[:count]))


def _owner(code: Code, call: Any) -> Any:
    """The object whose method is called. None for a function."""
    owner = getattr(call.func, "value", None)
    return None if owner is None or code.value(owner).kind == "module" else owner


def _without_call(code: Code, node: Any) -> Iterator[Edit]:
    """The call is a step too many, or part of its argument belongs outside it."""
    slip = Slip.POWER if code.text(node.func).endswith(("sqrt", "square")) else Slip.EXTRA
    owner = _owner(code, node)
    for kept in [owner] if owner else node.args[:2]:
        if not isinstance(kept, ast.Constant | ast.Starred):
            keeps_shape = code.value(kept).shape == code.value(node).shape
            yield Edit(costs.EXTRA_CALL if keeps_shape else costs.EXTRA_RESHAPING_CALL, slip, node, "{0}", (kept,))
        if isinstance(kept, ast.BinOp) and (symbol := SYMBOLS.get(type(kept.op))):
            whole, inner = code.span(node), code.span(kept)
            before, after = code.source[whole.start : inner.start], code.source[inner.stop : whole.stop]
            on_left, on_right = before + code.text(kept.left) + after, before + code.text(kept.right) + after
            for holes in ((on_left, kept.right), (kept.left, on_right)):
                yield Edit(costs.OPERAND_INSIDE_CALL, Slip.BRACKETS, node, f"{{0}} {symbol} {{1}}", holes)


def _other_arguments(code: Code, node: Any, name: str) -> Iterator[Edit]:
    arguments = sorted(node.args + node.keywords, key=lambda argument: code.span(argument).start)
    yield from _swaps(code, node.args[:_MAX_ARGUMENTS], costs.ITEMS_SWAPPED, Slip.ORDER)
    keyword_values = [keyword.value for keyword in node.keywords[:_MAX_KEYWORDS]]
    yield from _swaps(code, keyword_values, costs.KEYWORD_VALUES_SWAPPED, Slip.ORDER)
    yield from _removals(code, arguments, costs.EXTRA_ARGUMENT, Slip.OPTION)
    given = {keyword.arg for keyword in node.keywords}
    end = code.span(node).stop - 1
    comma = ", " if arguments and not code.source[:end].rstrip().endswith(",") else ""
    for setting, cost in _missing_arguments(code, node, name).items():
        if setting.partition("=")[0] not in given:
            yield Edit(cost, _slip_of_leaving_out(setting), range(end, end), comma + setting)


def _slip_of_leaving_out(setting: str) -> Slip:
    if setting.startswith("axis"):
        return Slip.AXIS
    return Slip.SHAPE if "keepdims" in setting else Slip.OPTION


def _missing_arguments(code: Code, node: Any, name: str) -> dict[str, float]:
    """The text of each argument that the call may lack, with its cost."""
    usual = [setting for names, settings in SETTINGS if name in names.split() for setting in settings]
    added = {text: costs.DTYPE_MISSING if text.startswith("dtype") else costs.USUAL_SETTING_MISSING for text in usual}
    options = code.value(node.func).labels
    for place, option in enumerate(options):
        if option.partition("=")[0] in _IRRELEVANT:
            continue
        if "=" in option:
            added.setdefault(option, costs.SWITCH_MISSING)
            continue
        for variable, value, unread in code.variables_at(node):
            if variable == option:
                added[f"{option}={variable}"] = costs.NAMESAKE_NOT_PASSED
            elif unread and value.kind == "number":
                added[f"{option}={variable}"] = costs.UNREAD_NOT_PASSED + costs.EACH_LATER_OPTION * place
        if option in code.vocabulary.words:
            added |= {f"{option}={number}": costs.OPTION_FROM_PROMPT for number in code.vocabulary.numbers}
    if node.keywords:
        return added  # a positional argument cannot follow them
    is_own = name in code.vocabulary.functions
    for variable, value, unread in code.variables_at(node):
        if unread or (value.kind == "number" and not node.args):
            added[variable] = costs.UNREAD_NOT_PASSED if unread and is_own else costs.VARIABLE_NOT_PASSED
    if options and not node.args:
        added |= {str(number): costs.NUMBER_NOT_PASSED for number in code.vocabulary.numbers if isinstance(number, int)}
    return added


def _other_slices(code: Code, node: Any) -> Iterator[Edit]:
    low, high, step = (code.text(bound) if bound else "" for bound in (node.lower, node.upper, node.step))
    if step:
        others = [f"{low}:{high}"]
    elif low and high:
        others = [f":{high}", f"{low}:", f"{low} + 1:{high} + 1", f"{low} - 1:{high} - 1"]
    elif bound := low or high:
        size = bound.removeprefix("-")
        others = [f":{size}", f"{size}:", f"-{size}:", f":-{size}", f":-{size} - 1:-1", ":", bound]
    else:
        others = ["::-1", "1:", ":-1"]
    cost = costs.OTHER_SLICE if low or high or step else costs.WHOLE_SLICE
    for other in others:
        yield Edit(cost, Slip.SELECTION, code.span(node), other)


def _swaps(code: Code, items: list[Any], cost: float, slip: Slip) -> Iterator[Edit]:
    for first, second in itertools.combinations(items, 2):
        a, b = code.span(first), code.span(second)
        text = code.text(second) + code.source[a.stop : b.start] + code.text(first)
        alike = code.value(first).kind == code.value(second).kind or slip is Slip.AXIS
        total = cost + costs.IF_UNLIKE_KINDS * (not alike) + costs.EACH_FURTHER_ITEM * (len(items) - 2)
        yield Edit(total, slip, range(a.start, b.stop), text)


def _removals(code: Code, items: list[Any], cost: float, slip: Slip) -> Iterator[Edit]:
    spans = [code.span(item) for item in items]
    for at, (item, span) in enumerate(zip(items, spans, strict=True)):
        # An item takes the comma before it along, and the first the one after it.
        start = spans[at - 1].stop if at else span.start
        stop = spans[1].start if not at and len(spans) > 1 else span.stop
        is_optional = isinstance(item, ast.keyword | ast.Constant)
        kind = Slip.AXIS if getattr(item, "arg", "") == "axis" else slip
        line_ends = "\n" * code.source.count("\n", start, stop)  # later lines keep their numbers
        yield Edit(cost if is_optional else cost + costs.IF_SEEMS_REQUIRED, kind, range(start, stop), line_ends)
