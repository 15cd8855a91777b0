"""The part of the search that runs in a copy of the student's kernel. It is given inputs, and never an answer.

A program arrives as a list of (cell, first line, source). It is run in a copy of the notebook's names.
"""

import ast
import contextlib
import copy
import functools
import itertools
import time
import traceback
from collections.abc import Sequence
from types import CodeType
from typing import Any

import numpy as np

from grader.portable.wire import invoke
from grader.portable.wire.calls import MAX_REQUEST_BYTES, Outcome, cell_filename, innermost_cell_line
from grader.portable.wire.decoding import decode
from grader.portable.wire.encoding import encode
from grader.portable.wire.values import Refused
from grader.stages.repair.bounds import Overrun, bounded

Sources = Sequence[tuple[int, int, str]]
Call = tuple[bytes, str]  # the `arguments` and `through` of a request
# For one run: turns of `while` loops, seconds of CPU and bytes of reply. Then the seconds of CPU for all runs.
Limits = tuple[int, float, int, float]

SEPARATOR = "\0"  # no Python source holds it
MAX_BATCH_BYTES = 8 * 2**20  # the replies of one batch, which must fit in one message from the kernel


def install(namespace: dict[str, Any], program: Sources, count_turns: bool = False) -> None:
    """Make the program the notebook's own."""
    namespace.setdefault("np", np)  # edits use it
    for definition in program:
        exec(_compiled(*definition, count_turns), namespace)


def run_all(
    namespace: dict[str, Any], program: Sources, variants: list[str], function: str, cases: list[Call], limits: Limits
) -> tuple[list[bytes], np.ndarray, float]:
    """Run variants of the program on every case. Returns the distinct replies, which each run gave, and the CPU time.

    A variant is the sources of the program's definitions, joined by `SEPARATOR`. `outcomes_in` reads a reply.
    """
    turns, seconds, size, seconds_in_all = limits
    replies: dict[bytes, int] = {b"": 0}  # each with its number. The empty one is that of a run that gave none
    chosen, room, began = np.zeros((len(variants), len(cases)), int), MAX_BATCH_BYTES, time.process_time()
    scope = dict(namespace)
    with contextlib.ExitStack() as files, bounded(scope) as set_alarm:
        runs = [_Run(function, case, files) for case in cases]
        for (row, joined), (column, run) in itertools.product(enumerate(variants), enumerate(runs)):
            if time.process_time() - began > seconds_in_all:
                break
            sources = joined.split(SEPARATOR)
            variant = [(cell, line, source) for (cell, line, _), source in zip(program, sources, strict=True)]
            scope["__turn__"] = iter(range(1, turns)).__next__  # raises once they are used up
            with contextlib.suppress(Exception, Overrun):  # an edit may not even compile
                set_alarm(seconds)
                try:
                    install(scope, variant, count_turns=True)
                    reply = run(scope, size)
                finally:
                    set_alarm(0)
                if reply not in replies and len(reply) <= room:
                    replies[reply], room = len(replies), room - len(reply)
                chosen[row, column] = replies.get(reply, 0)
    return list(replies), chosen, time.process_time() - began


class _Run:
    """One case's calls, read once and made many times. A grading request costs several times as much."""

    def __init__(self, function: str, case: Call, files: contextlib.ExitStack) -> None:
        arguments, through = case
        self._function, self._helpers = function, {"use": lambda function, *args: function(*args)}
        exec(through, self._helpers)
        self._calls = [invoke.with_paths(args, files) for args in decode(arguments, MAX_REQUEST_BYTES)]

    def __call__(self, scope: dict[str, Any], size: int) -> bytes:
        """The list of the calls' results, or else the cell and line at which one raised."""
        values = []
        try:
            for args in self._calls:
                invoke.seed_generators()
                values.append(self._helpers["use"](scope[self._function], *map(copy.deepcopy, args)))
        except (Exception, SystemExit) as error:
            return encode(innermost_cell_line(reversed(list(traceback.walk_tb(error.__traceback__)))))
        return encode(values, size)


def outcomes_in(reply: bytes, count: int) -> list[Outcome]:
    """The outcomes of a run's `count` calls."""
    with contextlib.suppress(Refused):
        match decode(reply):
            case list(values) if len(values) == count:
                return [Outcome("returned", value) for value in values]
            case (int(cell), int(line)):
                return [Outcome("raised", cell=cell, line=line)] * count
    return [Outcome("raised")] * count


@functools.lru_cache(maxsize=64)
def _compiled(cell: int, line: int, source: str, count_turns: bool) -> CodeType:
    code: Any = "\n" * (line - 1) + source
    if count_turns and "while" in source:
        code = ast.parse(code)
        for loop in ast.walk(code):
            if isinstance(loop, ast.While):
                loop.test = ast.BoolOp(ast.And(), [ast.Call(ast.Name("__turn__", ast.Load()), [], []), loop.test])
        ast.fix_missing_locations(code)
    return compile(code, cell_filename(cell), "exec")
