"""Keeping every statement that parses in a cell that has a syntax error."""

import ast
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator

from IPython.core.inputtransformer2 import TransformerManager

from ..code_reading import LONGEST_PARSED, parsed

# A line that can start a top-level statement.
_STATEMENT_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINITION = re.compile(r"^ *(?:async +def|def|class) +([^\W\d]\w*)", re.MULTILINE)
_MAGIC_LINE = re.compile(r"^[ \t]*+[%!]", re.MULTILINE)
_CONTINUED_COMMAND = re.compile(r"^[ \t]*+(?:!|%pip|%conda)(?>.*\\\n)++.*", re.MULTILINE)
# The search tries many runs of lines, so it stops after this much text, and the rest of the cell is lost.
_SEARCHED_CHARACTERS = 4_000_000
_COST_OF_A_TRY = 500  # in characters, so that very many short tries are bounded too

_translate_magics: Callable[[str], str] = TransformerManager().transform_cell


def syntax_error_in(source: str) -> SyntaxError | None:
    """The first syntax error in a cell, which may use IPython's magics."""
    return _compile_error(source) and _compile_error(magics_as_calls(source))


def is_pasted_data(source: str) -> bool:
    """Whether a cell is very long and has no magics. IPython's search for them would take minutes and gigabytes."""
    return len(source) > LONGEST_PARSED and not _MAGIC_LINE.search(source)


def magics_as_calls(source: str) -> str:
    """The cell as plain Python, or as it is if IPython cannot read it."""
    try:
        return source if is_pasted_data(source) else _translate_magics(source)
    except (SyntaxError, ValueError, RuntimeError):  # IPython's own tokeniser gave up
        return source


def _compile_error(source: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "the code is nested too deeply")
    return None


def without_syntax_errors(source: str, cell: int) -> tuple[str, list[tuple[int, str]]]:
    """The cell with each statement that does not parse blanked out, and the line and text of each such error.

    Lines keep their numbers. A function that does not parse becomes one that raises its own syntax error, so that
    whoever calls it is told the cause.
    """
    lines = textwrap.dedent(source).split("\n")
    errors = []
    for start, end, error in _broken_statements(lines.copy()):
        line = min(start + (error.lineno or 1), end)
        errors.append((line, f"{type(error).__name__}: {error.msg}"))
        definition = _DEFINITION.search("\n".join(lines[start:end]))
        if definition and _is_whole_function(lines[start : line - 1], lines[line - 1]):
            start, definition = line - 1, None
        lines[start:end] = [""] * (end - start)
        if definition:
            # Python's own line numbers in the message count from the start of the statement.
            cause = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
            message = f"{cause}, in line {line} of cell {cell}"
            lines[line - 1] = f"def {definition[1]}(*args, **kwargs): raise SyntaxError({message!r})"
    return "\n".join(lines), errors


def _broken_statements(lines: list[str]) -> Iterator[tuple[int, int, SyntaxError]]:
    """Each run of lines that makes no statement, as the start and end of its slice of `lines`, with its error."""
    starts = [0, *(n for n in range(1, len(lines)) if _starts_statement(lines[n], lines[n - 1])), len(lines)]
    room, at = _SEARCHED_CHARACTERS, 0
    while at < len(starts) - 1:
        first_error = None
        # A string or a bracket may hold lines that only look like the start of a statement.
        for stop in range(at + 1, len(starts)):
            text = "\n".join(lines[starts[at] : starts[stop]])
            room -= len(text) + _COST_OF_A_TRY
            error = syntax_error_in(text)
            first_error = first_error or error
            if not error or room < 0 or not _may_go_on(error, lines[starts[stop] : starts[stop] + 1]):
                break
        if error and first_error:
            stop = at + 1 if room >= 0 else len(starts) - 1
            yield starts[at], starts[stop], first_error
        at = stop


def _starts_statement(line: str, previous: str) -> bool:
    return bool(_STATEMENT_START.match(line)) and not previous.startswith("@") and not previous.endswith("\\")


def _may_go_on(error: SyntaxError, next_lines: list[str]) -> bool:
    in_bracket = "never closed" in error.msg and not any(map(_DEFINITION.match, next_lines))
    return in_bracket or "unterminated triple-quoted" in error.msg


def _is_whole_function(lines: list[str], broken_line: str) -> bool:
    """Whether a function has already returned where a broken line follows it, as a trial call often does."""
    match parsed("\n".join(lines)):
        case ast.Module([ast.FunctionDef(body=[*_, ast.Return() as last])]):
            return len(broken_line) - len(broken_line.lstrip()) <= last.col_offset
    return False


def statements_of(source: str, cell: int = 0) -> list[ast.stmt]:
    """The top-level statements of a cell that parse, with their true line numbers and with magics translated."""
    source = keeping_line_numbers(source)
    tree = parsed(source)
    if not tree:
        if syntax_error_in(source):
            source, _ = without_syntax_errors(source, cell)
        tree = parsed(source) or parsed(magics_as_calls(source))
    return tree.body if tree else []


def keeping_line_numbers(source: str) -> str:
    """IPython drops leading blank lines, joins the lines of a command, and runs a wrapped cell under another name."""
    if _CONTINUED_COMMAND.search(source) and not parsed(source):  # in plain Python it is part of a string
        source = _CONTINUED_COMMAND.sub(lambda own: own[0].replace("\\\n", " ") + "\n" * own[0].count("\n"), source)
    source = re.sub(r"\A(\s*)%%(?:(?:time|prun)\b.*|capture(?:[ \t]+--[\w-]+)*[ \t]*(?=\n))", r"\1", source)
    return re.sub(r"\A(?:[ \t]*\n)+(?=\S)(?!%%)", lambda blank: "#\n" * blank[0].count("\n"), source)
