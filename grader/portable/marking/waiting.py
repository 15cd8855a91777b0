"""Whether a question's tests must wait for the end of the notebook, because the answer is not ready at its place."""

import ast
import builtins
from collections.abc import Collection

from ..code_reading import globals_read
from .examiner import Arrangement


def must_wait(
    notebook: Arrangement, place: int, answer: Collection[str], functions: Collection[str], used: set[str]
) -> bool:
    """`answer` has the names that the student is to define, `functions` those that are functions or classes.

    Tests that can run in place do so if any other name that they have `used` would have changed by the end.
    """
    if any(notebook.is_written_below(name, place) for name in answer):
        return True
    others = (binding for name in used.difference(answer) for binding in notebook.bindings.get(name, ()))
    if any(cell > place and not isinstance(statement, ast.Import | ast.ImportFrom) for cell, statement in others):
        return False
    return any(_is_unfinished(notebook, name, place) for name in functions)


def _is_unfinished(notebook: Arrangement, name: str, place: int) -> bool:
    """Whether a function's name is reused, as in `f = f(x)`, or it is mended or gets a helper further down."""
    bindings = notebook.bindings.get(name, [])
    above = [statement for cell, statement in bindings if cell <= place]
    if not (definitions := [own for own in above if isinstance(own, ast.FunctionDef | ast.ClassDef)]):
        return False
    last = definitions[-1]
    is_mended = any(cell > place and _is_a_version_of(last, statement) for cell, statement in bindings)
    helpers = globals_read(last).difference(vars(builtins))
    return above[-1] is not last or is_mended or any(notebook.is_written_below(own, place) for own in helpers)


def _is_a_version_of(old: ast.stmt, new: ast.stmt | None) -> bool:
    """A function with other parameters is one for another purpose."""
    if isinstance(old, ast.FunctionDef) and isinstance(new, ast.FunctionDef):
        return len(old.args.args) == len(new.args.args)
    return type(old) is type(new)
