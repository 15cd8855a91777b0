"""Running a test's source in a given namespace, and putting what happened into words."""

import ast
import contextlib
import functools
import io
import re
import reprlib
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from ..wire.calls import MAX_ERROR_CHARACTERS, MAX_PRINTED_CHARACTERS, innermost_cell_line
from ..wire.decoding import decode
from ..wire.encoding import encode
from ..wire.invoke import describe_error
from ..wire.scripts import Script, ScriptOutcome
from .errors import Broken
from .examples import WrongOutput, check_example, examples_in
from .figures import closing_new_figures
from .rewriting import parse

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 200
_BRIEF.maxlist = _BRIEF.maxtuple = _BRIEF.maxdict = _BRIEF.maxset = 12


def tree_of_test(script: Script) -> ast.Module:
    """All of a test's code. Raises `SyntaxError`."""
    if not script.doctest:
        return parse(script.source)
    return ast.Module([line for example in examples_in(script.source) for line in parse(example.source).body], [])


class Execution:
    """One run of one test. As it stands, it runs among the student's names; `running.py` adapts it to handles."""

    interruptible = False  # whether KeyboardInterrupt is a person's wish to stop, and not a student's trick

    def __init__(self, script: Script, names: dict[str, Any]) -> None:
        self.script, self.names = script, names
        self.filename = f"<test {id(script):x}>"
        self.notebook_printed: list[str] = []
        self.left_side: tuple[int, Any] | None = None  # the line and value, for the latest bare comparison

    def run(self) -> ScriptOutcome:
        printed, complaints = io.StringIO(), io.StringIO()
        with contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.redirect_stdout(printed))
            stack.enter_context(contextlib.redirect_stderr(complaints))
            stack.enter_context(warnings.catch_warnings(record=True, action="always"))
            try:
                self.set_up()
                outcome = ScriptOutcome("passed", value=self._plain_value(self._run_source()))
                if self.is_complaint(complaint := complaints.getvalue().strip()):
                    outcome = ScriptOutcome("failed", complaint[:MAX_ERROR_CHARACTERS])
            except BaseException as error:  # SystemExit too
                if isinstance(error, KeyboardInterrupt) and self.interruptible:
                    raise
                outcome = self._failure(error)
        outcome.printed = printed.getvalue()[:MAX_PRINTED_CHARACTERS]
        return outcome

    def set_up(self) -> None:
        """Run the script's `setup`, and bind its `given` values."""
        earlier = dict(dict.items(self.names))
        for statement in parse(self.script.setup).body:
            with contextlib.suppress(ImportError):  # the test may not need it, and says so if it does
                exec(self.compile(ast.Module([statement], []), "<set-up>", "exec"), self.names)
        # `from library import *` must not replace what an earlier test, or the student, has defined since.
        named = set(re.findall(r"\w+", self.script.setup))
        self.names.update({name: value for name, value in earlier.items() if name not in named})
        self.names.update(decode(encode(self.script.given, sys.maxsize), sys.maxsize))  # fresh copies

    def compile(self, tree: Any, filename: str, mode: str) -> Any:
        return compile(tree, filename, mode, dont_inherit=True, optimize=0)

    def as_data(self, value: Any) -> Any:
        return value

    def is_complaint(self, text: str) -> bool:
        """Whether this text on standard error fails the test. Here it may be the student's, so it does not."""
        return False

    def where_raised(self, error: BaseException) -> tuple[Any, Any, bool]:
        """The cell and line at which the student's code raised, and whether that is because an answer is missing."""
        frames = list(traceback.walk_tb(error.__traceback__))
        raiser, _ = frames[-1]
        if raiser.f_code.co_filename == self.filename:
            is_missing = type(error) is NameError
        else:
            is_missing = type(error) is NotImplementedError and raiser.f_globals.get("__name__") == "__main__"
        return (*innermost_cell_line(reversed(frames)), is_missing)

    def _run_source(self) -> Any:
        """Run the test, and return the value of its last expression."""
        if self.script.doctest:
            for example in examples_in(self.script.source):
                tree = ast.increment_lineno(parse(example.source), example.lineno)
                code = self.compile(ast.Interactive(tree.body), self.filename, "single")
                run: Callable[[], object] = functools.partial(exec, code, self.names)
                check_example(example, run, self.notebook_printed)
            return None
        tree = parse(self.script.source)
        last: Any = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(self.compile(tree, self.filename, "exec"), self.names)
        value = last and eval(self.compile(ast.Expression(last.value), self.filename, "eval"), self.names)
        return None if self.script.source.rstrip().endswith(";") else value  # as in a notebook

    def _plain_value(self, value: Any) -> Any:
        try:
            return decode(encode(self.as_data(value)))
        except Exception:  # too large, or no data at all
            return None

    def _failure(self, error: BaseException) -> ScriptOutcome:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.filename]
        script_line = lines[-1] if lines else None
        if isinstance(error, WrongOutput):
            script_line = error.line
        cell, line, is_missing = self.where_raised(error)
        if is_missing:
            name = error.name if isinstance(error, NameError) else None
            message = f"The notebook does not define {name}." if name else "The answer is not written yet."
            return ScriptOutcome("missing", message, script_line=script_line, cell=cell, line=line)
        message = describe_error(error)
        if isinstance(error, AssertionError | Broken) and cell is None:
            message = message.partition(": ")[2].strip() or self._failed_assertion(script_line)
        return ScriptOutcome("failed", message, script_line=script_line, cell=cell, line=line)

    def _failed_assertion(self, line: int | None) -> str:
        if line is None:
            return "An assertion failed."
        message = f"This does not hold: `{self.script.source.splitlines()[line - 1].strip().removeprefix('>>> ')}`."
        # A value worked out from the given ones could give them away.
        if self.left_side and self.left_side[0] == line and not self.script.given:
            with contextlib.suppress(Exception, Broken):
                message += f" Its left side is {_BRIEF.repr(self.left_side[1])}."
        return message


def run_inside(script: Script, namespace: dict[str, Any], interruptible: bool = False) -> ScriptOutcome:
    """Run a test among the student's own names, as nbgrader does. The student's code can forge this outcome."""
    execution = Execution(script, namespace if script.is_cell else dict(namespace))
    execution.interruptible = interruptible
    with closing_new_figures():
        return execution.run()
