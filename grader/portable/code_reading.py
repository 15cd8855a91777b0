"""What a cell's code binds, reads and imports, judged without running it."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

LONGEST_PARSED = 200_000  # characters; a syntax tree takes hundreds of times the memory of its text
_MAGIC = re.compile(r"^([ \t]*+)(?:(?:\w+ *= *)?(?:%(?![= ])|!(?!=)).*|[\w.]+\?\??[ \t]*)$", re.MULTILINE)
_NOT_PYTHON = re.compile(r"%%(?!time|prun|capture)")  # a cell such as `%%bash`
_DEFINITION = re.compile(r"^(?:(?:def|async +def|class) +(\w+)|(\w+) *=(?!=))", re.MULTILINE)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass(frozen=True)
class Names:
    """The global names of a cell."""

    binds: frozenset[str]
    needs: frozenset[str]  # read as soon as the cell runs, before it binds them itself
    reads: frozenset[str]  # read anywhere, which includes the bodies of its functions


def parsed(source: str) -> ast.Module | None:
    """The syntax tree of plain Python, or None if it does not parse."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def without_magics(source: str) -> str:
    """A cell as plain Python, in which each of IPython's magics and commands has become `pass`."""
    return "" if _NOT_PYTHON.match(source) else _MAGIC.sub(r"\1pass", source)


@functools.lru_cache(maxsize=4096)
def statements(source: str) -> list[ast.stmt]:
    """A cell's top-level statements, with magics as `pass`. There are none if it is too long or does not parse."""
    tree = (parsed(source) or parsed(without_magics(source))) if len(source) <= LONGEST_PARSED else None
    return tree.body if tree else []


def first_line(statement: ast.stmt) -> int:
    """The line on which a statement starts, which is that of its first decorator if it has any."""
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])


def mentioned_names(tree: ast.AST) -> set[str]:
    """Every name in a piece of code, whether it is read or bound, and in whichever scope."""
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def text_of(statement: ast.stmt, source: str) -> str:
    """A statement as it is written in its cell, with its decorators."""
    if hasattr(statement, "decorator_list"):
        return "\n".join(source.split("\n")[first_line(statement) - 1 : statement.end_lineno])
    return ast.get_source_segment(source, statement) or ""


@functools.lru_cache(maxsize=4096)
def names_in(source: str) -> Names:
    """What a cell binds and reads."""
    binds: set[str] = set()
    needs: set[str] = set()
    reads: set[str] = set()
    for statement in statements(source):
        read_at_once = {_name_read_by(node) for node in run_at_once(statement)} - {""}
        needs |= read_at_once - binds
        binds |= bound_by(statement)
        reads |= globals_read(statement)
    if not statements(source):
        binds = plainly_defined(source)
    return Names(frozenset(binds), frozenset(needs), frozenset(reads))


def globals_read(statement: ast.stmt) -> set[str]:
    """The names that a statement or the functions in it read, without those functions' own variables."""
    names = set()
    waiting: list[tuple[ast.AST, set[str]]] = [(statement, set())]
    while waiting:
        node, local = waiting.pop()
        names |= {_name_read_by(node)} - local
        if isinstance(node, _FUNCTIONS):  # its defaults and decorators are read outside it
            body = node.body if isinstance(node.body, list) else [node.body]
            local_in_body = local | _variables_of(node)
            waiting += [(child, local_in_body if child in body else local) for child in ast.iter_child_nodes(node)]
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            own = {name.id for loop in node.generators for name in ast.walk(loop.target) if isinstance(name, ast.Name)}
            first = node.generators[0]
            inside = [child for child in ast.iter_child_nodes(node) if child is not first]
            waiting += [(child, local | own) for child in (*inside, first.target, *first.ifs)]
            waiting.append((first.iter, local))  # the first list is read outside it
        else:
            waiting += [(child, local) for child in ast.iter_child_nodes(node)]
    return names - {""}


def _variables_of(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    body = function.body if isinstance(function.body, list) else []
    shared = {name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names}
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return parameters.union(*map(bound_by, body)) - shared


def plainly_defined(source: str) -> set[str]:
    """The names that start a line as a definition or an assignment, which can be told without parsing."""
    return {match[1] or match[2] for match in _DEFINITION.finditer(source)}


def bound_by(statement: ast.stmt) -> set[str]:
    """The global names that a top-level statement binds."""
    names = set()
    local: set[ast.AST] = set()  # the variables of comprehensions, each of which comes before its parts
    for node in run_at_once(statement):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.Name(id=name, ctx=ast.Store()) if node not in local:
                names.add(name)
            case ast.alias(name=name, asname=alias):
                names.add(alias or name.partition(".")[0])
            case ast.comprehension(target=target):
                local.update(ast.walk(target))
    return names


def run_at_once(statement: ast.stmt) -> Iterator[ast.AST]:
    """The nodes of a statement that run with it, and so not the bodies of functions and classes."""
    waiting: list[ast.AST] = [statement]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.ClassDef):
            waiting += node.bases
        elif not isinstance(node, _FUNCTIONS):
            waiting += ast.iter_child_nodes(node)


def _name_read_by(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name, ctx=ast.Load()) | ast.AugAssign(target=ast.Name(id=name)):
            return name
    return ""
