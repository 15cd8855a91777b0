"""An IPython shell that runs a student's cells as well as they can be run on another machine than their own."""

import ast
import contextlib
import functools
import linecache
import os
import re
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.pylabtools import import_pylab
from IPython.utils.text import LSString, SList

from ..wire.calls import cell_filename, cell_of
from ..wire.invoke import describe_error, seed_generators
from .commands import skip_note
from .definitions import Definitions
from .paths import DataPaths
from .salvage import ERRORS_OF_THIS_MACHINE, is_definition, only_adds_names, statements_after
from .stand_ins import install_stand_ins
from .syntax import is_pasted_data, keeping_line_numbers, statements_of, syntax_error_in, without_syntax_errors

_SKIPPED_COMMAND = re.compile(
    r"(^|[\s;&|/])(pip[\d.]*|conda|mamba|uv|apt|apt-get|brew|wget|curl|gdown|git|jupyter|pytest|check\.py)(\s|$)"
)
_TIMEIT_OPTIONS = re.compile(r"\A((?:\s*-(?:[nrp]\s*\d+|[qoct]+)\b)*)")
# These keep an error short enough to read on the feedback page.
_ERRORS_SHOWN = 5
_FRAMES_SHOWN = 8
_LINE_CHARACTERS = 200


class NotebookShell(InteractiveShell):
    """Call `settle_in` once, and then `run_numbered` for each cell. Cell N has the file name `<cell N>`."""

    cell_number = 0
    compile: Any
    extension_manager: Any

    def init_history(self) -> None:
        self.config.HistoryManager.enabled = False  # no database, and no thread to write it
        super().init_history()

    def init_virtualenv(self) -> None:
        """The environment is already the right one."""

    def init_magics(self) -> None:
        super().init_magics()
        for name in ("pip", "conda", "mamba", "uv"):
            self.register_magic_function(lambda line, name=name: self.system(f"{name} {line}"), "line", name)
        for name in ("matplotlib", "autoreload", "aimport", "autosave", "debug", "pdb"):
            self.register_magic_function(lambda line: None, "line", name)
        self.register_magic_function(lambda line: import_pylab(self.user_ns), "line", "pylab")
        self.register_magic_function(_timing_once(self.find_line_magic("timeit")), "line_cell", "timeit")

    def settle_in(self, folder: Path, data_names: Iterable[str]) -> None:
        """Make `folder`, which holds the data files and the student's helpers, the notebook's home."""
        self.notes: dict[str, None] = {}
        self.definitions = Definitions(self.user_ns, self.note)
        os.chdir(folder)
        sys.path.insert(0, str(folder))
        (paths := DataPaths(folder, data_names, self.note)).install()
        self.user_ns.pop("open", None)  # IPython's own would bypass the data paths
        install_stand_ins(self.note, paths.targets)
        self.user_ns.update(exit=sys.exit, quit=sys.exit)
        self.user_ns_hidden.update(exit=sys.exit, quit=sys.exit)
        self.compile.get_code_name = self._code_name
        # Reloading has nothing to do in one run from the top, and it looks at every module before every cell.
        self.extension_manager.loaded.add("autoreload")
        seed_generators()

    def note(self, text: str) -> None:
        self.notes[text] = None

    def take_notes(self) -> list[str]:
        """What was repaired or skipped since the last call."""
        notes, self.notes = list(self.notes), {}
        return notes

    def run_numbered(self, number: int, source: str) -> tuple[str, int | None] | None:
        """Run a cell. If it failed, return the error and its line in that cell."""
        self.cell_number = number
        source, syntax_errors = self._parsable(source)
        result = super().run_cell(source, store_history=True)
        error = result.error_before_exec or result.error_in_exec
        line = self._line_of(error) if error else None
        if result.error_in_exec and line:
            self._run_rest(source, line, result.error_in_exec)
        if syntax_errors:
            line, text = syntax_errors[0]
            return text, line
        return (describe_error(error), line) if error else None

    def run_definitions(self, number: int, source: str) -> None:
        """Run only the imports and definitions of a cell that cannot be run whole."""
        self.cell_number = number
        self._run_quietly(filter(is_definition, statements_of(source, number)))

    def run_cell(self, raw_cell: str, *args: Any, **kwargs: Any) -> Any:
        """Only magics such as %%capture come here, with the body of the current cell."""
        return super().run_cell(self._parsable(f"\n{raw_cell}")[0], *args, **kwargs)

    def transform_cell(self, raw_cell: str) -> str:
        return raw_cell if is_pasted_data(raw_cell) else super().transform_cell(raw_cell)

    def transform_ast(self, node: Any) -> Any:
        self.definitions.read(getattr(node, "body", ()), cell_filename(self.cell_number))
        return super().transform_ast(node)

    async def run_code(self, code_obj: Any, *args: Any, **kwargs: Any) -> Any:
        """IPython comes here once for each top-level statement."""
        with self.definitions.watching(code_obj, self.cell_number):
            return await super().run_code(code_obj, *args, **kwargs)

    def system(self, cmd: str) -> None:
        print(*self.getoutput(cmd, depth=1), sep="\n")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        output = ""
        if skipped := _SKIPPED_COMMAND.search(cmd):
            self.note(skip_note(skipped[2]))
        else:
            command = self.var_expand(cmd, depth=depth + 1)
            output = subprocess.run(
                command, shell=True, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, errors="replace"
            ).stdout
        return SList(output.splitlines()) if split else LSString(output)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        """The student's own lines and the error. IPython's rendering of every library frame is slow."""
        error: Any = (exc_tuple or sys.exc_info())[1]
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 0))
        lines = [
            f"Cell {cell_of(file)}, line {line}: {linecache.getline(file, line).strip()[:_LINE_CHARACTERS]}"
            for file, line in places
            if cell_of(file)
        ]
        text = describe_error(error)
        self._showtraceback(type(error), text.partition(": ")[2], [*lines[-_FRAMES_SHOWN:], text])

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def _code_name(self, *args: Any, **kwargs: Any) -> str:
        return cell_filename(self.cell_number)

    def _line_of(self, error: BaseException) -> int | None:
        if isinstance(error, SyntaxError) and error.filename in (cell_filename(self.cell_number), "<tokenize>"):
            return error.lineno
        frames = traceback.walk_tb(error.__traceback__)
        return next((line for frame, line in frames if cell_of(frame.f_code.co_filename) == self.cell_number), None)

    def _parsable(self, source: str) -> tuple[str, list[tuple[int, str]]]:
        """The part of a cell that parses, and the line and text of each syntax error, which is shown."""
        source = keeping_line_numbers(source)
        if not syntax_error_in(source):
            return source, []
        kept, errors = without_syntax_errors(source, self.cell_number)
        lines = source.split("\n")
        for line, text in errors[:_ERRORS_SHOWN]:
            place = f"Cell {self.cell_number}, line {line}: {lines[line - 1].strip()[:_LINE_CHARACTERS]}"
            self._showtraceback(SyntaxError, text.partition(": ")[2], [place, text])
        if kept.strip():
            self.note(f"Cell {self.cell_number} has a syntax error, so only its other statements were run.")
        return keeping_line_numbers(kept), errors

    def _run_rest(self, source: str, line: int, error: BaseException) -> None:
        """Run what can still count of a cell after the line at which it raised."""
        statements = statements_of(source, self.cell_number)
        rest = list(statements_after(statements, line))
        is_a_stub = any(isinstance(own, ast.Raise) and own.lineno == line for own in statements)
        if is_a_stub and type(error) is NotImplementedError and not all(map(is_definition, rest)):
            self.note(f"Line {line} of cell {self.cell_number} raises NotImplementedError, which stops that cell.")
        if isinstance(error, ERRORS_OF_THIS_MACHINE):
            note = f"Line {line} of cell {self.cell_number} cannot run here, so the cell went on without it."
        else:
            rest = [s for s in rest if is_definition(s) and only_adds_names(s, self.definitions.is_written)]
            note = f"The new definitions after the error in cell {self.cell_number} still count."
        if rest:
            self.note(note)
            self._run_quietly(rest)

    def _run_quietly(self, statements: Iterable[ast.stmt]) -> None:
        filename = cell_filename(self.cell_number)
        for statement in statements:
            self.definitions.read([statement], filename)
            with contextlib.suppress(Exception, SystemExit), self.builtin_trap:
                code = compile(ast.Module([statement], []), filename, "exec")
                with self.definitions.watching(code, self.cell_number):
                    exec(code, self.user_ns)


def _timing_once(timeit: Any) -> Callable[..., Any]:
    """Timing a line is thousands of runs, of which grading needs one."""

    @functools.wraps(timeit)  # which tells IPython to give it the caller's variables
    def once(line: str = "", cell: str | None = None, local_ns: Any = None) -> Any:
        _, options, statement = _TIMEIT_OPTIONS.split(line)
        return timeit(f"-n1 -r1 {'-o' if 'o' in options else ''} {statement}", cell, local_ns)  # -o returns the result

    return once
