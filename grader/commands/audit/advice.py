"""Following a library's own advice, where its error says what a name or a word is called today."""

import ast
import re

from grader.commands.audit.reruns import Failure
from grader.commands.audit.statements import Program
from grader.portable.leakage.loading.going_on import Spot

# As in "Please use 'ME' instead", "Did you mean h?" and "use `int` by itself".
_ADVICE = re.compile(r"(?:[Uu]se|Did you mean) [`']?([A-Za-z][\w.-]*)[`']?(?: instead| by itself|\?)")


def advised_changes(program: Program, failure: Failure) -> dict[Spot, str]:
    """The code to put in the place of the expressions that end at these spots."""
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


def _is_named(old: str, complaint: str) -> bool:
    return bool(old and re.search(rf"(?<![\w-]){re.escape(old)}(?![\w-])", complaint))
