"""Following a library's own advice, where its error says how a name, a word or a change is written today."""

import ast
import re

from grader.commands.audit.reruns import Failure
from grader.commands.audit.statements import Program
from grader.portable.leakage.loading.going_on import Spot

# As in "Please use 'ME' instead", "Did you mean h?" and "use `int` by itself".
_ADVICE = re.compile(r"(?:[Uu]se|Did you mean) [`']?([A-Za-z][\w.-]*)[`']?(?: instead| by itself|\?)")
_KEEPING_THE_ROWS = ("fillna", "replace", "interpolate", "ffill", "bfill", "clip", "where", "mask")


def advised_changes(program: Program, failure: Failure) -> dict[Spot, str]:
    """The code to put in the place of the expressions that end at these spots."""
    if failure.error.startswith("ChainedAssignmentError") and failure.call:
        assignment = _as_an_assignment(program, program.call_ending_at(failure.call))
        return {failure.call: assignment} if assignment else {}
    advice = _ADVICE.search(failure.error)
    if advice is None or failure.call is None:
        return {}
    new, complaint = advice[1], failure.error[: advice.start()]
    failed = program.expression_ending_at(failure.call)
    if isinstance(failed, ast.Attribute) and _is_named(ast.unparse(failed), complaint):
        return dict.fromkeys(program.ends_of_all_like(failed), new) if "-" not in new else {}
    arguments = [*failed.args, *(word.value for word in failed.keywords)] if isinstance(failed, ast.Call) else []
    for argument in arguments:
        if isinstance(argument, ast.Constant) and isinstance(old := argument.value, str) and _is_named(old, complaint):
            count = old.removesuffix(old.lstrip("0123456789"))  # the 4 of "4H"
            return {(failure.call[0], argument.end_lineno or 0, argument.end_col_offset or 0): repr(count + new)}
    return {}


def _as_an_assignment(program: Program, call: ast.Call | None) -> str | None:
    """`df[c] = df[c].fillna(0)` for `df[c].fillna(0, inplace=True)`.

    It must be one column, since no pandas ever changed a table through a list of columns or a mask.
    """
    if call is None or not isinstance(call.func, ast.Attribute) or call.func.attr not in _KEEPING_THE_ROWS:
        return None
    match column := call.func.value:
        case ast.Attribute(value=ast.Name()) | ast.Subscript(value=ast.Name(), slice=ast.Constant()):
            pass
        case ast.Subscript(value=ast.Name(), slice=ast.Name(id=key)) if key in program.loop_targets():
            pass
        case _:
            return None
    result = ast.Call(call.func, call.args, [word for word in call.keywords if word.arg != "inplace"])
    return f"{ast.unparse(column)} = {ast.unparse(result)}"


def _is_named(old: str, complaint: str) -> bool:
    return bool(old and re.search(rf"(?<![\w-]){re.escape(old)}(?![\w-])", complaint))
