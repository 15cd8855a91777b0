"""Edits to operators, constants, names and brackets."""

import ast
import difflib
import itertools
from collections.abc import Iterator
from typing import Any

from grader.stages.repair import costs
from grader.stages.repair.editing import Code, Edit
from grader.stages.repair.library import MODULES, OPTION_GROUPS, others_in_group
from grader.stages.repair.slips import Slip

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.MatMult: "@",
    ast.Pow: "**",
    ast.Mod: "%",
    ast.BitXor: "^",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.And: "and",
    ast.Or: "or",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}
_MAX_INDEX = 1000  # a larger number is a setting or a year, and no position or axis
_SPELLINGS = 3  # this many of the closest names or words are tried for a misspelt one
_LIKE_SPELLING = 0.5  # below difflib's usual 0.6, as one wrong letter is half of a short name

# Pairs of operators that are taken for one another in either direction, with the cost and the kind of that slip.
_CONFUSED = [
    (1.0, Slip.SIGN, "+,-"),
    (0.7, Slip.BOUNDARY, "<,<= >,>="),
    (1.0, Slip.CONDITION, "<,> <=,>= ==,!= &,| and,or is,is_not in,not_in"),  # an underscore stands for a space
    (1.8, Slip.CONDITION, "<,>= >,<= and,& or,|"),
    (2.5, Slip.CONDITION, "==,<= ==,>= !=,< !=,> ==,< ==,> ==,is"),
    (1.2, Slip.PRODUCT, "*,@"),
    (1.5, Slip.OPERATOR, "*,/ /,//"),
    (2.2, Slip.OPERATOR, "*,** +,* -,/ %,//"),
    (3.2, Slip.OPERATOR, "-,* +,/ +,@"),
]
# The same by each operator: those to try in its place.
_INSTEAD: dict[str, list[tuple[float, Slip, str]]] = {"^": [(costs.CARET_FOR_POWER, Slip.OPERATOR, "**")]}
for _cost, _slip, _pairs in _CONFUSED:
    for _pair in _pairs.split():
        for _old, _new in itertools.permutations(_pair.replace("_", " ").split(",")):
            _INSTEAD.setdefault(_old, []).append((_cost, _slip, _new))


def operator_edits(code: Code, symbol: str, left: Any, right: Any, suffix: str = "") -> Iterator[Edit]:
    """Other operators in the place of `symbol`."""
    place = code.between(left, right, symbol + suffix)
    if place.start < 0:  # it is spelt in another way, as `is  not` may be
        return
    scalar = "number" in (code.value(left).kind, code.value(right).kind)
    for cost, slip, other in _INSTEAD.get(symbol, []):
        if not (other == "@" and scalar):
            yield Edit(cost, slip, place, other + suffix)


def expression_edits(code: Code, node: Any) -> Iterator[Edit]:
    """Edits that change what the student wrote."""
    match node:
        case ast.BinOp(left, op, right):
            symbol = SYMBOLS.get(type(op), "<<")
            yield from _arithmetic(code, node, left, symbol, right)
            yield from _brackets(code, node, left, symbol, right)
        case ast.Compare(left, ops, others):
            for first, comparison, second in zip([left, *others], ops, others, strict=False):
                yield from operator_edits(code, SYMBOLS[type(comparison)], first, second)
            if len(ops) == 1:
                yield Edit(costs.EXTRA_COMPARISON, Slip.EXTRA, node, "{0}", (left,))
        case ast.BoolOp(connective, [first, second, *_] as conditions):
            yield from operator_edits(code, SYMBOLS[type(connective)], first, second)
            for condition in conditions:
                yield Edit(costs.EXTRA_CONDITION, Slip.CONDITION, node, "{0}", (condition,))
        case ast.UnaryOp(sign, operand):
            slip = Slip.SIGN if isinstance(sign, ast.USub) else Slip.CONDITION
            yield Edit(costs.EXTRA_NEGATION, slip, node, "{0}", (operand,))
            if isinstance(sign, ast.USub) and isinstance(operand, ast.BinOp) and type(operand.op) in SYMBOLS:
                template = f"(-{{0}}) {SYMBOLS[type(operand.op)]} {{1}}"
                yield Edit(costs.MINUS_TOO_WIDE, Slip.BRACKETS, node, template, (operand.left, operand.right))
        case ast.IfExp(test, body, orelse):
            yield Edit(costs.BRANCHES_SWAPPED, Slip.ORDER, node, "{0} if {1} else {2}", (orelse, test, body))
        case ast.Constant(constant) if not isinstance(code.parents[node], ast.Expr):
            yield from _constant(code, node, constant)
        case ast.Name(name, ast.Load()):
            yield from _name(code, node, name)
    if isinstance(node, ast.BinOp | ast.Call | ast.Subscript) and (own := code.value(node)).is_numeric:
        for name, value, unread in code.terms_at(node):
            if value.is_numeric and value.shape == own.shape:
                cost = costs.FORMULA_FOR_UNREAD if unread else costs.FORMULA_FOR_VARIABLE
                yield Edit(cost, Slip.VARIABLE, node, "{0}", (name,))


def _arithmetic(code: Code, node: Any, left: Any, symbol: str, right: Any) -> Iterator[Edit]:
    yield from operator_edits(code, symbol, left, right)
    if symbol in ("-", "/", "@", "**", "//"):
        yield Edit(costs.OPERANDS_SWAPPED, Slip.ORDER, node, f"{{1}} {symbol} {{0}}", (left, right))
    extra = {"**": Slip.POWER, "*": Slip.FACTOR, "/": Slip.FACTOR}.get(symbol, Slip.EXTRA)
    yield Edit(costs.EXTRA_RIGHT_OPERAND, extra, node, "{0}", (left,))
    cost = costs.EXTRA_LEFT_OPERAND if symbol in "+*@&|" else costs.EXTRA_LEADING_OPERAND
    yield Edit(cost, extra, node, "{0}", (right,))
    if symbol in "*@" and code.value(left).kind == code.value(right).kind == "array":
        yield Edit(costs.PRODUCT_FOR_OUTER, Slip.PRODUCT, node, "np.outer({0}, {1})", (left, right))
    if symbol == "/" and isinstance(left, ast.Constant) and len(code.value(right).shape) > 1:
        yield Edit(costs.RECIPROCAL_FOR_INVERSE, Slip.PRODUCT, node, "np.linalg.inv({0})", (right,))
    if symbol == "**" and len(code.value(left).shape) > 1 and code.text(right).startswith("-1"):
        yield Edit(costs.RECIPROCAL_FOR_INVERSE, Slip.PRODUCT, node, "np.linalg.inv({0})", (left,))
    if symbol == "*" and code.value(right).number == "f":
        yield Edit(costs.PRODUCT_FOR_SUM_OF_LOGS, Slip.OPERATOR, node, "{0} + np.log({1})", (left, right))
    if symbol in ("*", "@") and isinstance(left, ast.BinOp) and type(left.op) is type(node.op):
        other = "*" if symbol == "@" else "@"
        template = f"{{0}} {other} {{1}} {other} {{2}}"
        yield Edit(costs.CHAIN_OF_WRONG_PRODUCTS, Slip.PRODUCT, node, template, (left.left, left.right, right))


def _brackets(code: Code, node: Any, left: Any, symbol: str, right: Any) -> Iterator[Edit]:
    """Other ways to group `left symbol right` with what its two sides hold."""
    for side in (left, right):
        if isinstance(side, ast.BinOp) and (inner := SYMBOLS.get(type(side.op))):
            if side is left:
                holes = (side.left, side.right, right)
                regrouped = f"{{0}} {inner} ({{1}} {symbol} {{2}})"
                reordered = f"({{0}} {symbol} {{2}}) {inner} {{1}}"
            else:
                holes = (left, side.left, side.right)
                regrouped = f"({{0}} {symbol} {{1}}) {inner} {{2}}"
                reordered = f"{{1}} {inner} ({{0}} {symbol} {{2}})"
            yield Edit(costs.BRACKETS_MOVED, Slip.BRACKETS, node, regrouped, holes)
            yield Edit(costs.OPERAND_MOVED, Slip.BRACKETS, node, reordered, holes)
    if isinstance(left, ast.UnaryOp) and isinstance(left.op, ast.USub) and symbol in "+-":
        yield Edit(costs.MINUS_TOO_NARROW, Slip.BRACKETS, node, f"-({{0}} {symbol} {{1}})", (left.operand, right))
    for call, other, text in ((left, right, f"{{1}} {symbol} {{2}}"), (right, left, f"{{2}} {symbol} {{1}}")):
        if isinstance(call, ast.Call) and call.args and code.value(call).is_numeric:
            # The other side joins the first argument, or the second as in `max(0, x)`. Holes 3 and up are the rest.
            at = 1 if len(call.args) > 1 and isinstance(call.args[0], ast.Constant) else 0
            arguments = [text if i == at else f"{{{i + 3}}}" for i in range(len(call.args) + len(call.keywords))]
            parts = (call.func, call.args[at], other, *map(code.text, call.args + call.keywords))
            yield Edit(costs.OPERAND_OUTSIDE_CALL, Slip.BRACKETS, node, f"{{0}}({', '.join(arguments)})", parts)
    if isinstance(right, ast.Call) and isinstance(right.func, ast.Attribute) and code.value(right.func.value).shape:
        method = code.source[code.span(right.func).stop - len(right.func.attr) : code.span(right).stop]
        template = f"({{0}} {symbol} {{1}}).{{2}}"
        yield Edit(costs.OPERAND_OUTSIDE_METHOD, Slip.BRACKETS, node, template, (left, right.func.value, method))


def _constant(code: Code, node: Any, constant: Any) -> Iterator[Edit]:
    parent = code.parents[node]
    setting = parent.arg if isinstance(parent, ast.keyword) else ""
    others: dict[Any, float] = {}  # each with its cost
    slip = Slip.OPTION if setting else Slip.NUMBER
    if setting == "axis":
        slip = Slip.AXIS
    if isinstance(constant, bool):
        others = {not constant: costs.TRUE_OR_FALSE}
        slip = Slip.OPTION if setting else Slip.CONDITION
    elif isinstance(constant, int | float):
        others = _other_numbers(code, constant, parent)
        if isinstance(parent, ast.Subscript | ast.Tuple | ast.Slice) or setting == "axis":
            others = {n: cost for n, cost in others.items() if isinstance(n, int) and abs(n) < _MAX_INDEX}
            slip = Slip.SELECTION if slip is Slip.NUMBER else slip
    elif isinstance(constant, str) and "->" in constant:
        others, slip = _other_einsum_subscripts(constant), Slip.AXIS
    elif isinstance(constant, str):
        others, slip = _other_words(code, constant, parent), Slip.LABEL
    for other, cost in others.items():
        if other != constant:
            text = f'"{other}"' if isinstance(other, str) and '"' not in other else repr(other)
            yield Edit(cost, slip, node, "-{0}" if text[0] == "-" else "{0}", (text.removeprefix("-"),))
    if constant in (0, -1) and isinstance(code.statement_of(node), ast.Assign) and slip is Slip.NUMBER:
        yield Edit(costs.START_OF_A_MAXIMUM, slip, node, "-np.inf")
    if constant == 0 and isinstance(parent, ast.List | ast.Tuple | ast.Dict | ast.IfExp | ast.Assign | ast.Return):
        yield Edit(costs.ZERO_FOR_NAN, Slip.NUMBER, node, "np.nan")
    for name, value, unread in code.terms_at(node):
        if constant is None or value.kind == code.value(node).kind:
            cost = costs.CONSTANT_FOR_UNREAD if unread else costs.CONSTANT_FOR_VARIABLE
            yield Edit(cost, Slip.VARIABLE, node, "{0}", (name,))
        elif value.kind == "array" and code.value(node).kind == "number":
            yield Edit(costs.CONSTANT_FOR_LENGTH, Slip.VARIABLE, node, "len({0})", (name,))


def _other_numbers(code: Code, number: float, parent: Any) -> dict[Any, float]:
    """The cost of each. A number that comes up twice has the later cost."""
    others: dict[Any, float] = dict.fromkeys(code.vocabulary.numbers, costs.NUMBER_FROM_VOCABULARY)
    others |= costs.USUAL_NUMBERS
    others[-number] = costs.NUMBER_NEGATED
    if isinstance(number, int):
        others[number + 1] = costs.ONE_TOO_FEW
        others[number - 1] = costs.ONE_TOO_MANY
    if isinstance(number, float) or isinstance(parent, ast.BinOp):
        others[0.5] = costs.A_HALF
        others[number * 2] = costs.NUMBER_DOUBLED
        others[number / 2] = costs.NUMBER_HALVED
        others[number * 10] = others[number / 10] = costs.DECIMAL_POINT_MOVED
    return others


def _other_words(code: Code, word: str, parent: Any) -> dict[str, float]:
    if isinstance(parent, ast.Subscript) and word in (columns := code.value(parent.value).labels):
        is_read = isinstance(parent.ctx, ast.Load)
        others = dict.fromkeys(columns, costs.OTHER_COLUMN_READ if is_read else costs.OTHER_COLUMN_WRITTEN)
    else:
        others = dict.fromkeys(code.vocabulary.words, costs.WORD_FROM_VOCABULARY)
        others |= dict.fromkeys(difflib.get_close_matches(word, list(others), _SPELLINGS), costs.MISSPELT_WORD)
    return others | dict.fromkeys(others_in_group(word, OPTION_GROUPS), costs.OTHER_OPTION)


def _other_einsum_subscripts(text: str) -> dict[str, float]:
    letters = sorted(set(filter(str.isalpha, text)))
    places = [at for at, letter in enumerate(text) if letter in letters]
    replaced = [text[:at] + new + text[at + 1 :] for at in places for new in letters]
    swapped = [text[:at] + text[at : at + 2][::-1] + text[at + 2 :] for at in places]
    return dict.fromkeys(replaced, costs.EINSUM_LETTER) | dict.fromkeys(swapped, costs.EINSUM_LETTERS_SWAPPED)


def _name(code: Code, node: Any, name: str) -> Iterator[Edit]:
    own = code.value(node)
    if own.kind == "unknown":
        known = [*code.variables, *code.vocabulary.functions, "np", "pd"]
        for other in difflib.get_close_matches(name, known, _SPELLINGS, _LIKE_SPELLING):
            yield Edit(costs.MISSPELT_NAME, Slip.UNDEFINED, node, "{0}", (other,))
        for module in ("np", "np.linalg"):
            yield Edit(costs.MODULE_MISSING, Slip.UNDEFINED, node, f"{module}.{{0}}", (name,))
        if name in MODULES:
            start = code.span(code.statement_of(node)).start
            yield Edit(costs.IMPORT_MISSING, Slip.UNDEFINED, range(start, start), f"{MODULES[name]}; ")
    if own.kind == "module":
        return
    for other, value, unread in code.variables_at(node):
        if other != name and (own.kind == "function") == (value.kind == "function"):
            alike = own.kind == "unknown" or (value.kind == own.kind and len(value.shape) == len(own.shape))
            related = value.shape == own.shape or name.lower() in other.lower() or other in name
            cost = costs.UNLIKE_VARIABLE
            if alike:
                cost = costs.RELATED_VARIABLE if related else costs.SIMILAR_VARIABLE
            yield Edit(cost + costs.IF_UNREAD * unread, Slip.VARIABLE, node, "{0}", (other,))
            if value.shape and own.kind == "number" and own.number == "i" and name not in code.parameters:
                cost = costs.COUNT_FOR_LENGTH + costs.IF_LENGTH_OF_PARAMETER * (other in code.parameters)
                yield Edit(cost, Slip.VARIABLE, node, "len({0})", (other,))
