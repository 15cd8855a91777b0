"""Where in a student's own code a call comes from. This runs in the student's process."""

import ast
import functools
import linecache
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ...code_reading import parsed
from ...wire.calls import cell_of

_FRAMES = 6  # of the student's own, which is enough to tell one use of a helper from another
_LONGEST_LINE = 200  # characters of code that a finding quotes
_OUR_PACKAGE = __name__.partition(".")[0]
_CALLS_ANSWERS = __name__.replace("leakage.watching.places", "wire.invoke")  # in this copy of the engine
# Their tests, plots and explanations fit models too, as `adfuller`, `regplot` and `ndiffs` do.
_FIT_FOR_THEMSELVES = ("statsmodels", "seaborn", "plotly", "pmdarima", "lime", "shap")


def is_a_librarys_own(call: FrameType) -> bool:
    """Whether the code in this frame uses a model for its own ends, so that the call is not the notebook's."""
    return str(call.f_globals.get("__name__")).partition(".")[0] in _FIT_FOR_THEMSELVES


def is_students(frame: FrameType) -> bool:
    """Whether this is a notebook's own code: in a numbered cell, or in the live notebook that checks itself."""
    return cell_of(frame.f_code.co_filename) is not None or frame.f_globals.get("__name__") == "__main__"


def student_frames() -> Iterator[FrameType]:
    """The notebook's own frames that led here, innermost first."""
    return filter(is_students, _frames())


def call_site() -> tuple[str, int | None, int | None, bool]:
    """The lines that led here, the innermost cell and line, and whether cross-validation made the call."""
    places: list[tuple[int | None, int | None]] = []
    in_tuner = False
    for frame in _frames():
        module = str(frame.f_globals.get("__name__"))
        in_tuner |= module.startswith("sklearn.model_selection")
        # A tuner's own frames may be many, and must not crowd out the student's line.
        has_room = len(places) < _FRAMES or (is_students(frame) and len(places) < 2 * _FRAMES)
        if has_room and module.partition(".")[0] not in ("sklearn", "joblib", _OUR_PACKAGE):
            places.append((cell_of(frame.f_code.co_filename), frame.f_lineno))
    cell, line = next((place for place in places if place[0]), (None, None))
    return " ".join(f"{cell}:{line}" for cell, line in places), cell, line, in_tuner


def here() -> dict[str, Any] | None:
    """The innermost line of the student's own that led here."""
    return next((describe(frame, frame.f_lineno) for frame in student_frames()), None)


def describe(frame: FrameType, line: int, column: str | int = "", width: int = 0) -> dict[str, Any]:
    """A line of the student's, as plain data. In a table written over several lines, it is that of `column`.

    `helper` is the top-level function through which the function under test reached it, if there is one.
    """
    file = frame.f_code.co_filename
    line = _column_lines(file).get((line, column if isinstance(column, str) else (column, width)), line)
    *inner, outermost = (own.f_code.co_qualname for own in _frames(frame) if is_students(own))
    helpers = [name for name in inner if name.isidentifier() and outermost != "<module>"]
    code = linecache.getline(file, line).strip()[:_LONGEST_LINE]
    return {"cell": cell_of(file), "line": line, "code": code, "helper": "".join(helpers[-1:])}


def _column_lines(file: str) -> dict[tuple[int, Any], int]:
    return _parsed_column_lines("".join(linecache.getlines(file)))


@functools.lru_cache(64)
def _parsed_column_lines(source: str) -> dict[tuple[int, Any], int]:
    """From a statement's first line, and a column's name or its position and the width, to that column's line."""
    if (tree := parsed(source)) is None:  # a cell with IPython's magics
        return {}
    lines: dict[tuple[int, Any], int] = {}
    for statement in (node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.Return)):
        for node in ast.walk(statement):
            parts: list[tuple[Any, Any]] = []
            if isinstance(node, ast.Dict):
                parts = [(key.value, key) for key in node.keys if isinstance(key, ast.Constant)]
            elif isinstance(node, ast.keyword):
                parts = [(node.arg, node)]
            elif isinstance(node, ast.List | ast.Tuple):
                parts = [((at, len(node.elts)), item) for at, item in enumerate(node.elts)]
            for column, part in parts:
                lines.setdefault((statement.lineno, column), part.lineno)
    return lines


def _frames(innermost: FrameType | None = None) -> Iterator[FrameType]:
    """The stack, up to whatever runs the notebook or calls its function."""
    frame: FrameType | None = innermost or sys._getframe(1)
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] == "IPython" or module == _CALLS_ANSWERS:
            return
        yield frame
        if frame.f_code.co_name == "<module>" and is_students(frame):
            return
        frame = frame.f_back
