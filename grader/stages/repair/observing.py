"""Watching one run of the student's code in the copy of the kernel, to learn which edits would make sense."""

import ast
import contextlib
import functools
import inspect
import itertools
import json
import numbers
import sys
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from grader.portable.wire import invoke
from grader.portable.wire.calls import cell_filename, cell_of
from grader.stages.repair.bounds import Overrun, bounded
from grader.stages.repair.trials import Call, Sources

MAX_STEPS = 2**15  # lines and calls in one run. A slower answer could have too few runs to find anything
_MAX_LABELS = 24  # columns of a table, or options of a function. Each one adds edits to try


@dataclass(frozen=True)
class Observation:
    """What one run showed. Each value is described in a text that `Value.read` takes."""

    values: dict[tuple[int, ...], str]  # by an expression's cell, and the line and column of its start and of its end
    variables: dict[tuple[int, int, str], str]  # by the cell and line at which a function returned, and their name
    lines: set[tuple[int, int]]  # the cell and the number of each line that ran
    steps: int  # those lines and the calls beneath them: a measure of work that does not depend on the clock

    @classmethod
    def read(cls, reply: str) -> "Observation":
        values, variables, lines, steps = json.loads(reply)
        return cls(
            {tuple(place): text for *place, text in values},
            {(cell, line, name): text for cell, line, name, text in variables},
            {(cell, line) for cell, line in lines},
            steps,
        )


def observe(namespace: dict[str, Any], program: Sources, function: str, call: Call) -> str:
    """Run one case, and describe what the program's expressions and variables held, for `Observation.read`."""
    values: dict[tuple[int, ...], Any] = {}
    variables: dict[tuple[Any, ...], Any] = {}
    lines: set[tuple[int | None, int]] = set()
    steps = itertools.count()

    def count_step() -> None:
        if next(steps) > MAX_STEPS:
            raise Overrun  # which also ends the tracing

    def seen(place: tuple[int, ...], value: Any) -> Any:
        if place not in values:
            values[place] = value
        return value

    def on_line(frame: FrameType, event: str, arg: Any) -> Any:
        count_step()
        lines.add((cell_of(frame.f_code.co_filename), frame.f_lineno))
        if event == "return":
            for name, value in frame.f_locals.items():
                variables.setdefault((cell_of(frame.f_code.co_filename), frame.f_lineno, name), value)
        return on_line

    def on_call(frame: FrameType, event: str, arg: Any) -> Any:
        if frame.f_code is not seen.__code__:
            count_step()
        return on_line if frame.f_globals is scope else None

    scope = {"np": np, **namespace, "__seen__": seen}
    for cell, line, source in program:
        tree = _Reporting(cell).visit(ast.parse("\n" * (line - 1) + source))
        exec(compile(tree, cell_filename(cell), "exec"), scope)
    arguments, through = call
    tracer = sys.gettrace()
    with bounded(scope):
        sys.settrace(on_call)
        try:
            invoke.answer(scope, function, arguments, through=through)
        finally:
            sys.settrace(tracer)
    described_values = [(*place, _described(value)) for place, value in values.items()]
    described_variables = [(*place, _described(value)) for place, value in variables.items()]
    return json.dumps([described_values, described_variables, list(lines), next(steps)])


class _Reporting(ast.NodeTransformer):
    """Passes the value of every expression through `__seen__`."""

    def __init__(self, cell: int) -> None:
        self._cell = cell

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.JoinedStr | ast.pattern | ast.Constant):
            return node
        self.generic_visit(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not isinstance(node, ast.expr) or not is_read or isinstance(node, ast.Starred | ast.Slice | ast.Tuple):
            return node
        place: Any = (self._cell, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)
        name, key = ast.copy_location(ast.Name("__seen__", ast.Load()), node), ast.Constant(place)
        return ast.copy_location(ast.Call(name, [ast.copy_location(key, node), node], []), node)


def _described(value: Any) -> str:
    """Kind, type of number and shape, then a table's columns or a function's options. Text is quick to send."""
    kind, number, shape, labels = "other", "", (), []
    if isinstance(value, pd.DataFrame):
        kind, shape, labels = "table", value.shape, [name for name in value.columns if isinstance(name, str)]
    elif isinstance(value, pd.Series):
        kind, number, shape = "series", value.dtype.kind, value.shape
    elif isinstance(value, np.ndarray):
        kind = "array" if value.ndim else "number"
        number, shape = value.dtype.kind, value.shape
    elif isinstance(value, numbers.Number | np.bool_):
        kind, number = "number", "i" if type(value) is int else np.asarray(value).dtype.kind
    elif isinstance(value, list | tuple):
        kind = "list"
    elif isinstance(value, str):
        kind = "text"
    elif isinstance(value, ModuleType):
        kind = "module"
    elif callable(value):
        kind = "function"
        if not str(getattr(value, "__module__", None) or "builtins").startswith(("numpy", "builtins", "math")):
            with contextlib.suppress(TypeError, ValueError):
                labels = _options(getattr(value, "__func__", value))
    return "\t".join([kind, number, ",".join(map(str, shape)), *labels[:_MAX_LABELS]])


@functools.lru_cache(maxsize=256)
def _options(function: Any) -> list[str]:
    """The optional parameters. A switch comes with the value that it does not have by default."""
    optional = (p for p in inspect.signature(function).parameters.values() if p.default is not p.empty)
    return [f"{p.name}={not p.default}" if isinstance(p.default, bool) else p.name for p in optional]
