"""Edits to whole statements, and the list of all edits to a definition."""

import ast
import itertools
from collections.abc import Iterator
from typing import Any

from grader.stages.repair import costs
from grader.stages.repair.calls import call_edits
from grader.stages.repair.editing import Code, Edit
from grader.stages.repair.expressions import SYMBOLS, expression_edits, operator_edits
from grader.stages.repair.omissions import missing_steps
from grader.stages.repair.slips import Slip

_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Break, ast.Continue, ast.Return)
_UPDATES = {"+=": costs.SET_FOR_ADDED, "-=": costs.SET_FOR_OTHER_UPDATE, "*=": costs.SET_FOR_OTHER_UPDATE}


def all_edits(code: Code, ceiling: float) -> Iterator[tuple[int, Edit]]:
    """Every edit that costs no more than `ceiling`, each with the line of the definition that it is on."""
    for node in code.nodes:
        if not isinstance(node, ast.stmt | ast.expr) or not code.has_run(node):
            continue
        if isinstance(node, ast.stmt):
            edits = _statement_edits(code, node)
        else:
            edits = itertools.chain(expression_edits(code, node), call_edits(code, node))
            if isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                edits = itertools.chain(edits, missing_steps(code, node, ceiling))
        yield from ((node.lineno, edit) for edit in edits if edit.cost <= ceiling)


def _statement_edits(code: Code, node: Any) -> Iterator[Edit]:
    parent, span = code.parents[node], code.span(node)
    if isinstance(parent, ast.Module):
        return
    block = next(block for _, block in ast.iter_fields(parent) if isinstance(block, list) and node in block)
    at, start = block.index(node), range(span.start, span.start)
    match node:
        case ast.Expr(ast.Constant()):
            return
        case ast.AugAssign(target, op, value) if symbol := SYMBOLS.get(type(op)):
            yield from operator_edits(code, symbol, target, value, "=")
            yield Edit(costs.UPDATED_FOR_SET, Slip.OPERATOR, code.between(target, value, f"{symbol}="), "=")
        case ast.Assign([target], value):
            is_new = isinstance(target, ast.Name) and min(code.assigned[target.id]) == node.lineno
            if not is_new:
                for symbol, cost in _UPDATES.items():
                    yield Edit(cost, Slip.RESULT_LOST, code.between(target, value, "="), symbol)
            if isinstance(target, ast.Name) and target.id not in code.reads:
                for variable in code.variables_at(node):
                    yield Edit(costs.STORED_UNDER_UNREAD_NAME, Slip.RESULT_LOST, code.span(target), variable.text)
        case ast.Expr(value):
            names = [name for name in ast.walk(value) if isinstance(name, ast.Name) and name.id in code.variables]
            if names and code.value(value).kind != "other":
                first = min(names, key=lambda name: name.col_offset)
                yield Edit(costs.RESULT_DISCARDED, Slip.RESULT_LOST, start, f"{first.id} = ")
        case ast.Break() | ast.Continue():
            yield Edit(costs.BREAK_OR_CONTINUE, Slip.FLOW, span, "continue" if isinstance(node, ast.Break) else "break")
    if isinstance(parent, ast.FunctionDef) and node is block[-1] and not isinstance(node, ast.Return):
        yield from _missing_return(code, node)
    if isinstance(node, _SIMPLE):
        if not isinstance(node, ast.Return) or not isinstance(parent, ast.FunctionDef):
            removed = "pass" + "\n" * code.text(node).count("\n")  # later lines keep their numbers
            cost = costs.EXTRA_ASSIGNMENT if isinstance(node, ast.Assign) else costs.EXTRA_STATEMENT
            yield Edit(cost, Slip.EXTRA, span, removed)
        yield from _moves(code, node, parent, block, at)
    elif isinstance(node, ast.If):
        yield Edit(costs.EXTRA_BRANCH, Slip.CONDITION, node.test, "False")
        yield Edit(costs.EXTRA_GUARD, Slip.CONDITION, node.test, "True")
    if isinstance(node, ast.If) and node is block[-1]:
        yield from _moves(code, node, parent, block, at)


def _missing_return(code: Code, last: Any) -> Iterator[Edit]:
    span = code.span(last)
    match last:
        case ast.Expr(ast.Call(ast.Name("print"), [printed])):
            yield Edit(costs.PRINTED_NOT_RETURNED, Slip.RESULT_LOST, span, f"return {code.text(printed)}")
        case ast.Expr():
            yield Edit(costs.PRINTED_NOT_RETURNED, Slip.RESULT_LOST, range(span.start, span.start), "return ")
    for name in reversed(code.assigned):
        separator = "; " if isinstance(last, _SIMPLE) else "\n" + " " * last.col_offset
        yield Edit(costs.NOTHING_RETURNED, Slip.RESULT_LOST, range(span.stop, span.stop), f"{separator}return {name}")


def _moves(code: Code, node: Any, parent: Any, block: list[Any], at: int) -> Iterator[Edit]:
    """Into the block above, out of its own block, or past the next statement."""
    span = code.span(node)
    lines = range(span.start - node.col_offset, span.stop)
    text, indents = code.source[lines.start : lines.stop], []
    if at and at == len(block) - 1 and not isinstance(parent, ast.FunctionDef):
        cost = costs.RETURN_INSIDE_BLOCK if isinstance(node, ast.Return) else costs.STATEMENT_INSIDE_BLOCK
        indents.append((cost, parent.col_offset))
    if at and isinstance(above := block[at - 1], ast.For | ast.While | ast.If):
        cost = costs.RETURN_BELOW_BLOCK if isinstance(node, ast.Return) else costs.STATEMENT_BELOW_BLOCK
        indents.append((cost, (above.orelse or above.body)[-1].col_offset))
    for cost, indent in indents:
        space_or_tab = text[:1]
        moved = [space_or_tab * indent + line[node.col_offset :] for line in text.split("\n")]
        yield Edit(cost, Slip.FLOW, lines, "\n".join(moved))
    if at + 1 < len(block) and isinstance(block[at + 1], ast.Assign | ast.AugAssign | ast.Expr):
        below = code.span(block[at + 1])
        swapped = code.text(block[at + 1]) + code.source[span.stop : below.start] + code.text(node)
        yield Edit(costs.STATEMENTS_SWAPPED, Slip.FLOW, range(span.start, below.stop), swapped)
