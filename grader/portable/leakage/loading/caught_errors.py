"""Errors that a notebook's own `try` hides.

If a `try` never gets through, and its handler does nothing in its place, the notebook has failed there all the same: a
sort or a whole model is missing. One that fails only at times, as for some orders of an ARIMA, does what was meant.
"""

import ast
import re
import sys
from collections import Counter
from typing import Any

_ENTERED, _CAUGHT = "_grader_try_entered", "_grader_try_caught"
# Other versions of a library, or another machine, raise these. A missing key or package is often expected.
_UNEXPECTED = (TypeError, AttributeError, ValueError, NotImplementedError, FileNotFoundError, Warning)
_CATCHES_BLINDLY = ("Exception", "BaseException", "FileNotFoundError")
_REPORTS = re.compile(r"(.*\.)?(print|print_exc|display|error|exception|warn|warning|info|exit)")
_DRAWS, _USES_A_MODEL = re.compile(r"\b(plt|sns|px|go)\.|plot"), re.compile(r"\b(fit|predict|forecast)")


class CaughtErrors:
    """`watch` changes a cell so that it tells this object, through `namespace`, how each such `try` goes."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._tries: list[ast.Try] = []
        self._unfailed: Counter[int] = Counter()  # how often each was entered without an error being caught
        self._first_errors: dict[int, BaseException] = {}
        namespace |= {_ENTERED: self._entered, _CAUGHT: self._caught}

    def watch(self, cell: ast.Module) -> None:
        for attempt in [node for node in ast.walk(cell) if isinstance(node, ast.Try)]:
            if handlers := [handler for handler in attempt.handlers if _hides_the_error(handler)]:
                attempt.body.insert(0, _call(_ENTERED, len(self._tries), attempt))
                for handler in handlers:
                    handler.body.insert(0, _call(_CAUGHT, len(self._tries), handler))
                self._tries.append(attempt)

    def take_first(self) -> BaseException | None:
        """The first error of a `try` that has failed every time since this was last asked."""
        errors = [error for number, error in self._first_errors.items() if not self._unfailed[number]]
        self._unfailed, self._first_errors = Counter(), {}
        return errors[0] if errors else None

    def _entered(self, number: int) -> None:
        self._unfailed[number] += 1

    def _caught(self, number: int) -> None:
        self._unfailed[number] -= 1
        error = sys.exception()
        if number in self._first_errors or not isinstance(error, _UNEXPECTED) or not error.__traceback__:
            return
        if not _only_a_plot_is_lost(self._tries[number], error.__traceback__.tb_lineno):
            self._first_errors[number] = error


def _hides_the_error(handler: ast.ExceptHandler) -> bool:
    is_blind = handler.type is None or ast.unparse(handler.type) in _CATCHES_BLINDLY
    return is_blind and all(map(_does_no_work, handler.body))


def _does_no_work(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=function)):
            return bool(_REPORTS.fullmatch(ast.unparse(function)))
        case ast.Return(value=value) | ast.Assign(value=value) if value:
            return all(ast.unparse(item) == "None" for item in getattr(value, "elts", [value]))
    return isinstance(statement, ast.Pass | ast.Continue | ast.Break | ast.Return)


def _only_a_plot_is_lost(attempt: ast.Try, failing_line: int) -> bool:
    lost = "\n".join(ast.unparse(own) for own in attempt.body if (own.end_lineno or 0) >= failing_line)
    return bool(_DRAWS.search(lost)) and not _USES_A_MODEL.search(lost)


def _call(name: str, number: int, place: ast.AST) -> ast.Expr:
    return ast.copy_location(ast.Expr(ast.Call(ast.Name(name, ast.Load()), [ast.Constant(number)], [])), place)
