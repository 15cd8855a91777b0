"""Telling a definition that a student has written from one that still waits for its answer."""

import ast
import textwrap
from collections.abc import Container, Iterable, Iterator

from .code_reading import LONGEST_PARSED, bound_by, names_in, plainly_defined, run_at_once, statements
from .results import Cell

_PARSED_IN_ALL = 2_000_000  # characters of one notebook; past these, cells are only searched as text


def defined_names(cells: Iterable[Cell]) -> set[str]:
    """The names that the code cells bind at top level, whatever magics and syntax errors they hold."""
    return {name for names, _ in _bindings(cells) for name in names}


def bound_in(cells: Iterable[Cell]) -> set[str]:
    """The names that these cells bind. Unlike `defined_names` it is cached, and so quick to ask again."""
    return {name for cell in cells if cell.kind == "code" for name in names_in(cell.source).binds}


def answered_names(cells: Iterable[Cell], starter: Iterable[Cell]) -> set[str]:
    """The defined names, less those that are only ever stubs, or only ever as the starter gave them."""
    given = {ast.dump(statement) for _, statement in _bindings(starter) if statement}
    answered: set[str] = set()
    for names, statement in _bindings(cells):
        if statement is None:
            answered |= names
        elif names and not _is_given(statement, given):
            stubs = (node for node in run_at_once(statement) if isinstance(node, ast.stmt) and is_stub(node))
            answered |= names.difference(*map(bound_by, stubs))
    return answered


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


def _bindings(cells: Iterable[Cell]) -> Iterator[tuple[set[str], ast.stmt | None]]:
    """The names that each top-level statement binds. A cell that is not parsed counts as one, with no statement."""
    room = _PARSED_IN_ALL
    for source in (cell.source for cell in cells if cell.kind == "code"):
        body = []
        if len(source) <= min(LONGEST_PARSED, room):
            room -= len(source)
            body = statements(source) or statements(textwrap.dedent(source))
        if not body:
            yield plainly_defined(source), None
        for statement in body:
            yield bound_by(statement) - {"*"}, statement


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
