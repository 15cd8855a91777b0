"""Choosing what still runs of a cell that raised or hung."""

import ast
from collections.abc import Callable, Iterator

# These come from a missing package, file or keyboard. On the student's own machine, the rest of the cell ran.
ERRORS_OF_THIS_MACHINE = (ImportError, OSError, EOFError)


def statements_after(statements: list[ast.stmt], line: int) -> Iterator[ast.stmt]:
    """The statements that start below the line that raised. An import on that line is tried again, module by module."""
    for statement in statements:
        if statement.lineno > line:
            yield statement
        elif isinstance(statement, ast.Import) and statement.lineno == line:  # import absent, numpy as np
            yield from (ast.copy_location(ast.Import([alias]), statement) for alias in statement.names)


def is_definition(statement: ast.stmt) -> bool:
    """Whether a statement only gives something a name, and so is unlikely to be what hung or crashed."""
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return statement.value is not None and not _does_work(statement.value)
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


def _does_work(node: ast.AST) -> bool:
    if isinstance(node, ast.Lambda):
        return False
    working = (ast.Call, ast.comprehension, ast.Mult, ast.Pow)
    return isinstance(node, working) or any(map(_does_work, ast.iter_child_nodes(node)))


def only_adds_names(statement: ast.stmt, is_taken: Callable[[str], bool]) -> bool:
    """Whether a definition leaves every name that is taken as it is."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return not is_taken(statement.name)
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return all(alias.name != "*" and not is_taken(alias.asname or alias.name) for alias in statement.names)
    stored = [node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)]
    return all(isinstance(node, ast.Tuple) or (isinstance(node, ast.Name) and not is_taken(node.id)) for node in stored)
