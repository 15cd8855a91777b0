"""Calls a student's function, and notes what it did besides returning.

This file's text runs in the student's kernel, so it imports nothing of the grader. It only observes:
`grader.portable.marking.conduct` compares what it saw with what the reference did.
"""

import contextlib
import copy
import io
import itertools
from typing import Any

FUNCTION_MARK = "# The function `passed`:\n"  # starts the text that stands for a function among a case's arguments
MOST_YIELDED = 200  # a generator may be endless


def watch(function: Any, args: Any, raises: list[str], prints: bool, keeps_input: bool, yields: bool) -> dict[str, Any]:
    """Call `function(*args)`, and return a record of what it did, with these keys:

    returned: its value, or what it yielded, or the text of its error.
    raised: those of the names in `raises` that its error is an instance of. Any other error passes on.
    printed: what it printed, if `prints`.
    changed: the positions, counted from 1, of the arguments that it changed, if `keeps_input`.
    lazy: false if it should be a generator, as `yields` says, and is none.
    """
    args = [_function_in(arg) if is_function_text(arg) else arg for arg in args]
    before = copy.deepcopy(args) if keeps_input else args
    seen: dict[str, Any] = {"returned": None, "raised": [], "printed": "", "changed": [], "lazy": True}
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed) if prints else contextlib.nullcontext():
        try:
            result = function(*args)
            if yields:
                seen["lazy"] = hasattr(result, "__next__")
                result = _yielded_by(result) if seen["lazy"] else None
            seen["returned"] = result
        except Exception as error:
            seen["raised"] = [kind.__name__ for kind in type(error).__mro__ if kind.__name__ in raises]
            if not seen["raised"] or type(error) is NotImplementedError:
                raise
            seen["returned"] = f"{type(error).__name__}: {error}"[:200]
    seen["printed"] = printed.getvalue()
    seen["changed"] = [n for n, pair in enumerate(zip(before, args, strict=True), 1) if not _unchanged(*pair)]
    return seen


def is_function_text(argument: Any) -> bool:
    return isinstance(argument, str) and argument.startswith(FUNCTION_MARK)


def _yielded_by(generator: Any) -> list[Any]:
    """Each item is copied, since a generator may change it before yielding it again."""
    return [copy.deepcopy(item) for item in itertools.islice(generator, MOST_YIELDED)]


def _function_in(source: str) -> Any:
    names: dict[str, Any] = {}
    exec(source, names)
    return names["passed"]


def _unchanged(before: Any, after: Any) -> bool:
    if before is after or callable(before):
        return True
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(_unchanged(before[key], after[key]) for key in before)
    if isinstance(before, list | tuple):
        return type(before) is type(after) and len(before) == len(after) and all(map(_unchanged, before, after))
    if hasattr(before, "equals"):  # pandas
        return bool(before.equals(after))
    if hasattr(before, "tolist"):  # NumPy, where NaN must equal NaN
        return before.dtype == after.dtype and repr(before.tolist()) == repr(after.tolist())
    return bool(before == after)
