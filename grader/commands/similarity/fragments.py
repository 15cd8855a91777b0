"""Cutting code and prose into short overlapping pieces, by which submissions are compared.

A piece of code is a run of nodes in one statement's syntax tree. So comments, layout and the order of statements and
cells play no part. Names are replaced by the order in which they first appear in the piece, so renaming plays none.
"""

import ast
import builtins
import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.portable.cell_running.syntax import statements_of
from grader.portable.code_reading import LONGEST_PARSED

# Shorter runs are shared by chance, and longer ones are broken by any small edit.
_NODES_IN_A_PIECE = 6
_WORDS_IN_A_PIECE = 8
_SHORTEST_STATEMENT = 4  # nodes; `return x` says nothing about who wrote it
_NAME = "$"
_BUILT_IN = frozenset(vars(builtins))


@functools.lru_cache(maxsize=4096)  # much of a class has the same cell
def code_fragments(source: str) -> dict[int, set[int]]:
    """The hash of each piece of a cell's code, with the lines of the statements that hold it."""
    lines: dict[int, set[int]] = defaultdict(set)
    waiting = statements_of(source) if len(source) <= LONGEST_PARSED else []
    while waiting:
        nodes = _own_nodes(statement := waiting.pop(), nested=waiting)
        if isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
            continue
        labels = [label for node in nodes if (label := _label(node))]
        last_line = max(getattr(node, "lineno", 0) for node in nodes)
        if len(labels) >= _SHORTEST_STATEMENT:
            for piece in _runs(labels, _NODES_IN_A_PIECE):
                lines[hash(_without_names(piece))].update(range(statement.lineno, last_line + 1))
    return dict(lines)


def prose_fragments(text: str) -> set[int]:
    """The hash of each run of words, whatever their case and punctuation."""
    words = re.findall(r"\w+", re.sub(r"data:[\w/+]+;base64,[\w+/=]+", "", text).casefold())
    return set(map(hash, _runs(words, _WORDS_IN_A_PIECE))) if len(words) >= _WORDS_IN_A_PIECE else set()


def _runs(items: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return (tuple(items[start : start + length]) for start in range(max(1, len(items) - length + 1)))


def _own_nodes(statement: ast.stmt, nested: list[ast.stmt]) -> list[ast.AST]:
    """A statement's nodes from left to right. The statements inside it are added to `nested` instead."""
    nodes: list[ast.AST] = []
    waiting: list[ast.AST] = [statement]
    while waiting:
        nodes.append(waiting.pop())
        for child in reversed(list(ast.iter_child_nodes(nodes[-1]))):
            if isinstance(child, ast.stmt):
                nested.append(child)
            elif not isinstance(child, ast.expr_context):
                waiting.append(child)
    return nodes


def _label(node: ast.AST) -> str:
    """What stands for a node in a piece. It is empty for one that says nothing about who wrote the code."""
    match node:
        case ast.Name(name) | ast.arg(name):
            return name if name in _BUILT_IN else _NAME + name
        case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
            return f".{name}"
        case ast.Constant(str() | bytes()):
            return "text"
        case ast.Constant(value):
            return str(hash(value)) if isinstance(value, int | float) else repr(value)  # 2 and 2.0 are alike
        # An operation is known by its operator. An assignment and a return differ only in how the value is passed on.
        case ast.BinOp() | ast.UnaryOp() | ast.BoolOp() | ast.Compare():
            return ""
        case ast.Assign() | ast.AnnAssign() | ast.Return() | ast.Expr():
            return ""
    return type(node).__name__


def _without_names(piece: tuple[str, ...]) -> tuple[str | int, ...]:
    numbers: dict[str, int] = {}
    return tuple(numbers.setdefault(label, len(numbers)) if label.startswith(_NAME) else label for label in piece)
