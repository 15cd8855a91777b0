"""The student's source for one answer: its function, and the helpers and constants that it uses."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.portable.cell_running.syntax import statements_of
from grader.portable.code_reading import (
    LONGEST_PARSED,
    bound_by,
    first_line,
    globals_read,
    mentioned_names,
    parsed,
    run_at_once,
)
from grader.portable.results import Cell
from grader.portable.stubs import is_stub

MAX_PROGRAM_CHARACTERS = 20_000  # beyond this, the few edits that can be tried would be a lottery
# A constant is computed again for every edit, so it may call only what is quick and changes nothing.
_CHEAP_CALLS = {"array", "linspace", "arange", "range", "list", "dict", "partial", "sqrt", "log", "Timestamp"}
# An edit could aim these at something else, and not every system has a sandbox.
_DANGEROUS = {"rmtree", "unlink", "rmdir", "subprocess", "shutil"}


class Definition(NamedTuple):
    """One top-level function, class or constant. `line` is where it starts in its cell."""

    name: str
    cell: int
    line: int
    source: str

    def nodes(self) -> Iterator[ast.AST]:
        """Every node of its syntax tree, or none if it does not parse."""
        if tree := parsed(self.source):
            yield from ast.walk(tree)


Program = tuple[Definition, ...]  # in the notebook's order


def with_source(program: Program, at: int, source: str) -> Program:
    """The program with another text for one of its definitions."""
    return (*program[:at], program[at]._replace(source=source), *program[at + 1 :])


class Source:
    """The definitions of a notebook, read without running it."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._all: list[Definition] = []
        self._uses: dict[Definition, set[str]] = {}
        self._last: dict[str, Definition] = {}
        self.functions: dict[str, int] = {}  # each function's number of parameters
        for number, cell in enumerate(cells, 1):
            if cell.kind == "code" and len(cell.source) <= LONGEST_PARSED:
                self._read(number, re.sub(r"\r\n?", "\n", cell.source))

    def program_of(self, name: str, cell: int | None) -> Program:
        """`cell` is where the kernel says the answer is. Empty if there is no source that can safely be edited."""
        named = [definition for definition in self._all if definition.name == name]
        if not named:
            return ()
        last = self._last.get(name, named[-1])
        if last.cell != cell:
            last = next((definition for definition in reversed(named) if definition.cell == cell), last)
        found, waiting = {name: last}, [last]
        while waiting:
            for used in sorted((self._uses[waiting.pop()] & self._last.keys()) - found.keys()):
                found[used] = self._last[used]
                waiting.append(found[used])
        is_long = sum(len(definition.source) for definition in found.values()) > MAX_PROGRAM_CHARACTERS
        if is_long or any(map(_is_dangerous, found.values())):
            return ()
        return tuple(sorted(found.values(), key=lambda definition: (definition.cell, definition.line)))

    def _read(self, cell: int, source: str) -> None:
        lines = source.split("\n")
        for statement in statements_of(source):
            match statement:
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    first = first_line(statement)
                    if name in self._last and is_stub(statement):
                        continue
                case ast.Assign([ast.Name(name)]) if statement.col_offset == 0 and _is_constant(statement.value):
                    first = statement.lineno
                case _:
                    for name in _changed_by(statement) - self.functions.keys():
                        self._last.pop(name, None)  # its value is no longer the one that was written out
                    continue
            definition = Definition(name, cell, first, "\n".join(lines[first - 1 : statement.end_lineno]))
            self._all.append(definition)
            self._last[name], self._uses[definition] = definition, globals_read(statement)
            if isinstance(statement, ast.FunctionDef):
                self.functions[name] = len(statement.args.args) - len(statement.args.defaults)


def _is_dangerous(definition: Definition) -> bool:
    """Only what it calls or uses counts, and so not a comment or a variable that is named `eval`."""
    for node in definition.nodes():
        match node:
            case ast.Call(ast.Name("eval" | "exec")):
                return True
            case ast.Attribute(ast.Name("os"), name) if name.startswith(("re", "system", "kill")):
                return True
            case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name) if name in _DANGEROUS:
                return True
    return False


def _changed_by(statement: ast.stmt) -> set[str]:
    """The names that a statement binds, and those that it may change in place, as `weights["a"] = 2` does."""
    names = bound_by(statement)
    for node in run_at_once(statement):
        match node:
            case ast.Subscript(owner, ctx=ast.Store()) | ast.Attribute(owner, ctx=ast.Store()):
                names |= mentioned_names(owner)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
                names.add(name)
    return names


def _is_constant(value: ast.expr) -> bool:
    called = (node.func for node in ast.walk(value) if isinstance(node, ast.Call))
    cheap = all(getattr(function, "attr", getattr(function, "id", "")) in _CHEAP_CALLS for function in called)
    return cheap or isinstance(value, ast.Lambda)
