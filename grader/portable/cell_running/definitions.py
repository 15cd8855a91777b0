"""Remembering a student's last real definition of each name, so that a later accident does not cost the answer."""

import ast
import contextlib
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from types import CodeType
from typing import Any

import numpy as np

from ..code_reading import first_line
from ..stubs import is_stub, raised_at_once


class _Substance(IntEnum):
    """A definition is never replaced by one that has less."""

    STUB = 0
    UNPARSED = 1
    WRITTEN = 2


class Definitions:
    """Let it `read` each cell's statements, and run each of them inside `watching`."""

    def __init__(self, namespace: dict[str, Any], note: Callable[[str], None]) -> None:
        self._namespace = namespace
        self._note = note
        self._last: dict[str, tuple[Any, _Substance]] = {}
        self._substance_at: dict[tuple[str, int], _Substance] = {}  # of each function, by file name and first line

    def read(self, statements: Iterable[ast.stmt], filename: str) -> None:
        """Note which of these functions and methods are stubs, which only their source can tell."""
        for statement in statements:
            if isinstance(statement, ast.ClassDef):
                self.read(statement.body, filename)
            elif isinstance(statement, ast.FunctionDef):
                self._substance_at[filename, first_line(statement)] = _substance_of_source(statement)

    @contextlib.contextmanager
    def watching(self, code: CodeType, cell: int) -> Iterator[None]:
        """Record what one statement defines, and put back any definition that it replaces with a stub."""
        self._look(code, cell)  # `from helpers import *` defines names without spelling them
        try:
            yield
        finally:
            self._look(code, cell)

    def _look(self, code: CodeType, cell: int) -> None:
        for name in code.co_names:
            value = self._namespace.get(name)
            earlier, earlier_substance = self._last.get(name, (None, _Substance.STUB))
            if value is earlier or not callable(value) or _is_library_namesake(value, name):
                continue
            substance = self._substance(value)
            if substance >= earlier_substance:
                self._last[name] = value, substance
                continue
            self._namespace[name] = earlier
            fault = "is an unwritten stub" if substance is _Substance.STUB else "does not parse"
            self._note(f"The {name} in cell {cell} {fault}, so the earlier definition was graded.")

    def restore(self, names: Iterable[str]) -> None:
        """Put back each of these functions where its name has since been given to something else, or deleted."""
        for name in names:
            last, substance = self._last.get(name, (None, _Substance.STUB))
            if substance is not _Substance.STUB and self._namespace.get(name) is not last:
                self._namespace[name] = last
                self._note(f"The name {name} was reused after its definition, so that definition was graded.")

    def is_written(self, name: str) -> bool:
        """Whether a name holds anything more than a stub."""
        _, substance = self._last.get(name, (None, _Substance.WRITTEN))
        return name in self._namespace and substance is _Substance.WRITTEN

    def _substance(self, value: Any) -> _Substance:
        members = vars(value).values() if inspect.isclass(value) else [value]
        codes = [member.__code__ for member in members if inspect.isfunction(member)]
        known = (self._substance_at.get((code.co_filename, code.co_firstlineno), _Substance.WRITTEN) for code in codes)
        return max(known, default=_Substance.WRITTEN)


def _is_library_namesake(value: Any, name: str) -> bool:
    """True for scikit-learn's `rbf_kernel` or NumPy's `median`, which a student imports for comparison."""
    is_compiled = inspect.isbuiltin(value) or type(value).__module__ == "numpy"
    if not (is_compiled or inspect.isfunction(value) or inspect.isclass(value)) or isinstance(value, np.vectorize):
        return False
    module = sys.modules.get(str(getattr(value, "__module__", "")))
    file = str(getattr(module, "__file__", ""))
    is_a_librarys = is_compiled or "-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
    return is_a_librarys and getattr(value, "__name__", "") == name


def _substance_of_source(function: ast.FunctionDef) -> _Substance:
    if is_stub(function):
        return _Substance.STUB
    return _Substance.UNPARSED if raised_at_once(function) == "SyntaxError" else _Substance.WRITTEN
