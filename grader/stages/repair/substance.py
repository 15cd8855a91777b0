"""Whether a repair mends the student's answer, or writes it for them."""

import ast
from collections import Counter
from collections.abc import Iterable, Sequence

from grader.portable.checks import Wrong, exactly
from grader.portable.checks.judging import Judgement
from grader.stages.repair.program import Definition

# These convert, measure or make room for a value, which is no step towards an answer.
_IDLE = {
    *("array", "asarray", "atleast_1d", "atleast_2d", "copy", "astype", "dtype", "float", "int", "bool", "list"),
    *("shape", "ndim", "len", "zeros", "zeros_like", "empty", "linalg", "print", "isinstance", "NotImplementedError"),
}


def operations(definitions: Iterable[Definition]) -> Counter[str]:
    """How often the code uses each operator, function and optional argument, and how often it indexes."""
    found: Counter[str] = Counter()
    for node in (node for definition in definitions for node in _working_nodes(definition)):
        match node:
            case ast.operator() | ast.cmpop() | ast.unaryop() | ast.boolop():
                found[type(node).__name__] += 1
            case ast.Attribute(attr=name) | ast.Call(ast.Name(name)) | ast.keyword(str(name)) if name not in _IDLE:
                found[name] += 1
            case ast.Subscript(owner) if getattr(owner, "attr", "") != "shape":
                found["[]"] += 1
    return found


def _working_nodes(definition: Definition) -> list[ast.AST]:
    """All but its annotations, its checks of the input, and what it prints before it returns its answer."""
    nodes = list(definition.nodes())
    last_return = max((node.lineno for node in nodes if isinstance(node, ast.Return) and node.value), default=0)
    asides: list[ast.AST] = []
    for node in nodes:
        match node:
            case ast.Assert() | ast.Raise() | ast.If(body=[ast.Raise()], orelse=[]):
                asides.append(node)
            case ast.Expr(ast.Call(ast.Name("print"))) if node.lineno < last_return:
                asides.append(node)
            case ast.arg(annotation=hint) | ast.AnnAssign(annotation=hint) | ast.FunctionDef(returns=hint) if hint:
                asides.append(hint)
    # Counted, since all the nodes of one operator are the same object.
    return list((Counter(nodes) - Counter(node for aside in asides for node in ast.walk(aside))).elements())


def is_too_little(own: Counter[str], judgements: Sequence[Judgement]) -> bool:
    """Whether there is too little of an answer to search."""
    return not own or (own.total() == 1 and _does_nothing(judgements))


def supplies_substance(own: Counter[str], repaired: Counter[str], edits: int, judgements: Sequence[Judgement]) -> bool:
    """True if the edits outweigh the operations that remain of the student's, or add to code that did nothing."""
    supplied, kept = (repaired - own).total(), (repaired & own).total()
    return kept < max(supplied, edits) or (repaired.total() > own.total() and _does_nothing(judgements))


def _does_nothing(judgements: Sequence[Judgement]) -> bool:
    """Whether the answer always returns the same value, or always one of its arguments."""
    if any(judgement.outcome.status != "returned" for judgement in judgements):
        return False
    first = judgements[0].outcome.value
    is_constant = not isinstance(first, bool) and all(_same(j.outcome.value, first) for j in judgements)
    return is_constant or all(any(_same(j.outcome.value, arg) for arg in j.case.args) for j in judgements)


def _same(value: object, other: object) -> bool:
    try:
        return exactly(value, other)
    except (Wrong, TypeError, ValueError, LookupError):  # a student's value need not be fit to be an expected one
        return False
