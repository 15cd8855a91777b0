"""What the lists of edits work with: one definition's syntax tree, the values that it had, and its edited text."""

import ast
import functools
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from grader.portable.code_reading import mentioned_names, parsed
from grader.stages.repair.observing import Observation
from grader.stages.repair.program import Definition
from grader.stages.repair.slips import Slip

_ATOM = 13  # the precedence of a name or a call, which never needs brackets
# Python's own order of operators. A higher number binds more tightly.
_PRECEDENCE: dict[type, int] = {
    ast.Lambda: 0,
    ast.NamedExpr: 0,
    ast.IfExp: 1,
    ast.Or: 2,
    ast.And: 3,
    ast.Not: 4,
    ast.Compare: 5,
    ast.BitOr: 6,
    ast.BitXor: 7,
    ast.BitAnd: 8,
    ast.LShift: 8,
    ast.RShift: 8,
    ast.Add: 9,
    ast.Sub: 9,
    **dict.fromkeys([ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod], 10),
    ast.USub: 11,
    ast.UAdd: 11,
    ast.Invert: 11,
    ast.Pow: 12,
}


@dataclass(frozen=True)
class Value:
    """What an expression held when the failing case ran. The kind is "unknown" if it was never computed."""

    kind: str = "unknown"
    number: str = ""  # NumPy's letter for the type of number
    shape: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()  # a table's columns, or a function's optional parameters

    @staticmethod
    @functools.lru_cache(maxsize=4096)
    def read(text: str) -> "Value":
        kind, number, shape, *labels = text.split("\t")
        return Value(kind, number, tuple(map(int, filter(None, shape.split(",")))), tuple(labels))

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "array", "series") and self.number in "iuf"


@dataclass(frozen=True)
class Vocabulary:
    """What an edit may bring in: the student's own functions, and numbers and words from their code or the prompt."""

    functions: Mapping[str, int]  # each one's number of parameters
    numbers: Sequence[float]
    words: Sequence[str]


class Term(NamedTuple):
    """A variable, or an entry of one, that an edit may bring into a formula."""

    text: str
    value: Value
    unread: bool  # the code never uses it, which is a strong sign that it was meant to stand somewhere


class Edit(NamedTuple):
    """`cost` says how unusual the slip is, on the scale of `costs.py`: cheaper edits are tried first.

    `template` replaces `target`, which is a node or a range of the text. Its {0}, {1}, ... stand for `holes`.
    """

    cost: float
    slip: Slip
    target: Any
    template: str
    holes: tuple[Any, ...] = ()


class Code:
    """One definition, with what `observing.observe` saw of it."""

    def __init__(self, definition: Definition, observed: Observation, vocabulary: Vocabulary) -> None:
        self.definition, self.source, self.vocabulary = definition, definition.source, vocabulary
        self._values = observed.values
        self._lines = self.source.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        self.parents: dict[ast.AST, Any] = {}
        self.nodes = list(self._walk(parsed(self.source) or ast.Module([], [])))
        cell, first = definition.cell, definition.line
        self._ran = {line - first + 1 for at, line in observed.lines if at == cell}
        self.variables = {
            name: Value.read(text)
            for (at, line, name), text in observed.variables.items()
            if at == cell and first <= line < first + len(self._lines) and name.isidentifier()
        }
        names = [node for node in self.nodes if isinstance(node, ast.Name)]
        self.assigned: dict[str, list[int]] = {}  # the lines at which each variable is given a value
        for name in names:
            if isinstance(name.ctx, ast.Store):
                self.assigned.setdefault(name.id, []).append(name.lineno)
        self.parameters = {node.arg for node in self.nodes if isinstance(node, ast.arg)}
        self.reads = [name.id for name in names if isinstance(name.ctx, ast.Load)]
        self._terms: dict[int, list[Term]] = {}  # by line

    def _walk(self, node: ast.AST) -> Iterator[Any]:
        """The nodes that are worth editing, so none within an annotation, an f-string, a `raise` or an `assert`."""
        for field, child in ast.iter_fields(node):
            for item in child if isinstance(child, list) else [child]:
                if isinstance(item, ast.AST) and item._fields and field not in ("annotation", "returns"):
                    self.parents[item] = node
                    yield item
                    if not isinstance(item, ast.JoinedStr | ast.Raise | ast.Assert):
                        yield from self._walk(item)

    def statement_of(self, node: Any) -> Any:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def has_run(self, node: Any) -> bool:
        """An edit to a statement that the failing case never reached cannot mend that case."""
        statement = self.statement_of(node)
        at_top = isinstance(self.parents[statement], ast.Module)
        return at_top or not self._ran.isdisjoint(range(statement.lineno, statement.end_lineno + 1))

    def value(self, node: Any) -> Value:
        """What this expression held when it was first computed."""
        match node:
            case ast.Constant(bool() | None):
                return Value("other")
            case ast.Constant(constant):
                number = {int: "i", float: "f"}.get(type(constant))
                return Value("number", number) if number else Value("text")
        cell, lines_above = self.definition.cell, self.definition.line - 1
        place = (cell, lines_above + node.lineno, node.col_offset, lines_above + node.end_lineno, node.end_col_offset)
        return Value.read(self._values[place]) if place in self._values else Value()

    def variables_at(self, node: Any) -> Iterator[Term]:
        """The variables that have a value by this line."""
        line = self.statement_of(node).lineno
        in_comprehension = {name for name, lines in self.assigned.items() if node.lineno in lines} - {"_"}
        for name, value in self.variables.items():
            if name in self.parameters or min(self.assigned.get(name, [math.inf])) < line or name in in_comprehension:
                yield Term(name, value, unread=name not in self.reads and name != "_")

    def terms_at(self, node: Any) -> list[Term]:
        """As `variables_at`, and also the entries that the code takes elsewhere, or could take of an unread array."""
        if node.lineno not in self._terms:
            self._terms[node.lineno] = self._with_entries(list(self.variables_at(node)))
        return self._terms[node.lineno]

    def _with_entries(self, variables: list[Term]) -> list[Term]:
        terms = {variable.text: variable for variable in variables}
        known = set(terms)
        for entry in self.nodes:
            is_numeric_entry = isinstance(entry, ast.Subscript) and self.value(entry).is_numeric
            if is_numeric_entry and mentioned_names(entry) <= known:
                terms.setdefault(self.text(entry), Term(self.text(entry), self.value(entry), unread=False))
        counters = [name for name, value, _ in variables if value == Value("number", "i") and name in self.assigned]
        for (name, value, unread), counter in itertools.product(variables, counters):
            if unread and value.kind == "array":
                text, shape = f"{name}[{counter}]", value.shape[1:]
                terms[text] = Term(text, Value("array" if shape else "number", value.number, shape), unread=True)
        return list(terms.values())

    def applied_to(self, value: Value) -> list[str]:
        """The functions that the code applies to one value of this kind, and that give another."""
        return [name for name, kind in self._applied if kind == (value.kind, value.number)]

    @functools.cached_property
    def _applied(self) -> list[tuple[str, tuple[str, str]]]:
        found = []
        for call in self.nodes:
            if isinstance(call, ast.Call) and len(call.args) == 1 and not call.keywords:
                given, got = self.value(call.args[0]), self.value(call)
                if got.is_numeric and got.shape == given.shape:
                    found.append((self.text(call.func), (given.kind, given.number)))
        return list(dict.fromkeys(found))

    def span(self, node: Any) -> range:
        """The positions of a node's characters in `source`."""
        return range(self._at(node.lineno, node.col_offset), self._at(node.end_lineno, node.end_col_offset))

    def _at(self, line: int, column: int) -> int:
        text = self._lines[line - 1]  # columns count bytes
        return self._starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))

    def text(self, node: Any) -> str:
        span = self.span(node)
        return self.source[span.start : span.stop]

    def between(self, left: Any, right: Any, symbol: str) -> range:
        """Where an operator stands between two nodes."""
        start = self.source.find(symbol, self.span(left).stop, self.span(right).start)
        return range(start, start + len(symbol))

    def edited(self, edit: Edit) -> str:
        """The definition's text with the edit made. Brackets are added where needed, and no line changes its number."""
        if isinstance(edit.target, range):
            return self.source[: edit.target.start] + edit.template + self.source[edit.target.stop :]
        template, precedence, needs = _read_template(edit.template, len(edit.holes))
        holes = [
            hole if isinstance(hole, str) else _bracketed(self.text(hole), _precedence(hole) < needed)
            for hole, needed in zip(edit.holes, needs, strict=True)
        ]
        if edit.template == "{0}" and not isinstance(edit.holes[0], str):
            precedence = _precedence(edit.holes[0])
        span, text = self.span(edit.target), template.format(*holes)
        before, after = self.source[: span.start], self.source[span.stop :]
        parent = self.parents[edit.target]
        lost_lines = self.source.count("\n", span.start, span.stop) - text.count("\n")
        has_brackets = before.endswith("(") and after.startswith(")")
        too_loose = precedence < _precedence_needed(parent, edit.target) and not has_brackets
        return before + _bracketed(text + "\n" * lost_lines, too_loose or "\n" in text or lost_lines > 0) + after


def _bracketed(text: str, needed: bool) -> str:
    return f"({text})" if needed else text


def _precedence(node: Any) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return _ATOM - 1  # 2.sum() does not parse
    return _PRECEDENCE.get(type(getattr(node, "op", node)), _ATOM)


def _precedence_needed(parent: Any, child: Any) -> int:
    """The least precedence that may stand in the child's place without brackets."""
    match parent:
        case ast.BinOp(left, op):
            # `a - (b - c)` needs its brackets. Only `**` groups the other way, as in `(a ** b) ** c`.
            needs_more = child is left if isinstance(op, ast.Pow) else child is not left
            return _precedence(parent) + (1 if needs_more else 0)
        case ast.UnaryOp():
            return _precedence(parent)
        case ast.Compare() | ast.BoolOp() | ast.IfExp():
            return _precedence(parent) + 1
        case ast.Attribute(first) | ast.Subscript(first) | ast.Call(first) | ast.Starred(first) if child is first:
            return _ATOM
    return 0


@functools.lru_cache(maxsize=4096)
def _read_template(template: str, count: int) -> tuple[str, int, list[int]]:
    """The template without needless brackets, its own precedence, and the one that each of its holes needs."""
    needs = dict.fromkeys((f"_{at}" for at in range(count)), 0)
    tree = ast.parse(template.format(*needs), mode="eval")
    for parent in ast.walk(tree):
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.Name) and child.id in needs:
                needs[child.id] = max(needs[child.id], _precedence_needed(parent, child))
    return re.sub(r"\b_(\d+)", r"{\1}", ast.unparse(tree)), _precedence(tree.body), list(needs.values())
