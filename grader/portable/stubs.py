"""Telling a definition that a student has written from one that still waits for its answer."""

import ast
import textwrap
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from .code_reading import LONGEST_PARSED, bound_by, plainly_defined, run_at_once, statements
from .results import Cell

_PARSED_IN_ALL = 2_000_000  # characters of one notebook; past these, cells are only searched as text


class Binding(NamedTuple):
    cell: int  # counted from 1
    statement: ast.stmt | None  # None if the cell does not parse


def defined_names(cells: Iterable[Cell]) -> set[str]:
    """The names that the code cells bind at top level, whatever magics and syntax errors they hold."""
    return {name for _, names, _ in _bindings(cells) for name in names}


def answered_names(cells: Iterable[Cell], starter: Iterable[Cell]) -> set[str]:
    """The defined names, less those that are only ever stubs, or only ever as the starter gave them."""
    given = {ast.dump(statement) for _, _, statement in _bindings(starter) if statement}
    return {
        name
        for name, bindings in written_bindings(cells).items()
        if any(statement is None or not _is_given(statement, given) for _, statement in bindings)
    }


def written_bindings(cells: Iterable[Cell]) -> dict[str, list[Binding]]:
    """For each name, the statements that give it more than a placeholder, from the top down."""
    found = defaultdict(list)
    for number, names, statement in _bindings(cells):
        for name in names - _left_as_stubs(statement) if statement and names else names:
            found[name].append(Binding(number, statement))
    return dict(found)


def _left_as_stubs(statement: ast.stmt) -> set[str]:
    """The names that it binds only to placeholders. A None in one branch of an `if` may be part of an answer."""
    parts = [node for node in run_at_once(statement) if isinstance(node, ast.Assign | ast.FunctionDef | ast.ClassDef)]
    stubs = {name for part in parts if is_stub(part) for name in bound_by(part)}
    return stubs and stubs.difference(*(bound_by(part) for part in parts if not is_stub(part)))


def is_stub(statement: ast.stmt) -> bool:
    """Whether a function, a class or an assignment such as `answer = ...` holds no more than placeholders."""
    match statement:
        case ast.FunctionDef():
            return _does_nothing(statement) or raised_at_once(statement) == "NotImplementedError"
        case ast.ClassDef(body=body):
            methods = [member for member in body if isinstance(member, ast.FunctionDef)]
            return bool(methods) and all(map(is_stub, methods))
        case ast.Assign(value=value):
            return _is_blank(value)
    return False


def raised_at_once(function: ast.FunctionDef) -> str:
    """The name of the error that the function raises before it can return anything, or an empty string."""
    for statement in function.body:
        match statement:
            case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
                return name
        if any(isinstance(node, ast.Return) and not _is_blank(node.value) for node in ast.walk(statement)):
            break
    return ""


def _bindings(cells: Iterable[Cell]) -> Iterator[tuple[int, set[str], ast.stmt | None]]:
    """The cell of each top-level statement, and the names that it binds. A cell that is not parsed counts as one."""
    room = _PARSED_IN_ALL
    for number, source in ((number, cell.source) for number, cell in enumerate(cells, 1) if cell.kind == "code"):
        body = []
        if len(source) <= min(LONGEST_PARSED, room):
            room -= len(source)
            body = statements(source) or statements(textwrap.dedent(source))
        if not body:
            yield number, plainly_defined(source), None
        for statement in body:
            yield number, bound_by(statement) - {"*"}, statement


def _is_given(statement: ast.stmt, given: set[str]) -> bool:
    try:
        return ast.dump(statement) in given
    except RecursionError:  # no starter is nested so deeply
        return False


def _does_nothing(function: ast.FunctionDef) -> bool:
    """Whether the body holds only placeholders, such as `pass`, or `K = None` and `return K`."""
    placeholders: set[str] = set()
    for statement in function.body:
        match statement:
            case ast.Assign(value=value) if _is_blank(value, placeholders):
                placeholders |= bound_by(statement)
            case ast.Return(value) if _is_blank(value, placeholders):
                return True
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                return False
    return True


def _is_blank(value: ast.expr | None, placeholders: Container[str] = ()) -> bool:
    match value:
        case ast.Name(name):
            return name in placeholders
        case ast.Tuple([_, *_] as parts):
            return all(_is_blank(part, placeholders) for part in parts)
        case ast.Constant(constant):
            return constant is None or constant is ...
    return value is None
