"""Tests in the style of doctest: `>>>` examples, each with the output that it must give."""

import contextlib
import doctest
import io
import re
import sys
import traceback
from collections.abc import Callable
from typing import Any

from IPython.lib.pretty import pretty

from .handle import is_handle

# NumPy 2 prints `np.True_` and `np.float64(0.5)` where NumPy 1, and Python, print `True` and `0.5`.
_NUMPY_SCALAR = re.compile(r"""np\.(?:(True|False)_|(?:float|u?int)\d+\(([^()]*)\)|str_\(('[^']*'|"[^"]*")\))""")
# Before version 1.14 it printed 17 digits: 0.17000000000000001 for 0.17.
_LONG_NUMBER = re.compile(r"(?<![\w.])(?=[\d.]{18})\d+\.\d+(?![\w.])")


class WrongOutput(AssertionError):
    def __init__(self, example: doctest.Example, got: str) -> None:
        wanted, got = example.want.strip() or "nothing", got.strip()[:500] or "nothing"
        super().__init__(f"`{example.source.strip()}` should give {wanted}, but gave {got}")
        self.line = example.lineno + 1


def examples_in(source: str) -> list[doctest.Example]:
    return [e for e in doctest.DocTestParser().get_examples(source) if not e.options.get(doctest.SKIP)]


def check_example(example: doctest.Example, run: Callable[[], object], notebook_printed: list[str]) -> None:
    """Raises `WrongOutput`. What the student's code prints counts only where the example expects it."""
    flags = sum(flag for flag, on in example.options.items() if on)
    output, values = io.StringIO(), []

    def show(value: Any) -> None:
        if value is not None:
            values.append(value)
            print(repr(value))

    notebook_printed.clear()
    displayhook, sys.displayhook = sys.displayhook, show
    try:
        with contextlib.redirect_stdout(output):
            run()
    except Exception as error:
        if example.exc_msg is None:
            raise
        got = traceback.format_exception_only(error)[-1]
        if not _matches(example.exc_msg, got, flags):
            raise WrongOutput(example, got) from None
        return
    finally:
        sys.displayhook = displayhook
    whole = quiet = output.getvalue()
    for text in notebook_printed:
        quiet = quiet.replace(text, "", 1)
    if _matches(example.want, whole, flags) or _matches(example.want, quiet, flags):
        return
    # The wanted text may have been saved from a notebook, which prints values in its own way.
    in_a_notebook = "".join(f"{_as_in_a_notebook(value)}\n" for value in values)
    if not (values and _matches(_unwrapped(example.want), _unwrapped(in_a_notebook), flags)):
        raise WrongOutput(example, whole)


def _as_in_a_notebook(value: Any) -> str:
    if is_handle(value):
        return value._named.removeprefix("builtins:").replace(":", ".") or repr(value)
    return pretty(value)


def _unwrapped(text: str) -> str:
    """A notebook wraps a list by its length, which differs between NumPy's numbers and Python's."""
    return re.sub(r",\n +", ", ", text)


def _as_python_prints_it(text: str) -> str:
    def shortened(number: re.Match[str]) -> str:
        value = float(number[0])
        return repr(value) if f"{value:.17g}" == number[0] else number[0]

    return _LONG_NUMBER.sub(shortened, _NUMPY_SCALAR.sub(lambda match: match[match.lastindex or 0], text))


def _matches(wanted: str, got: str, flags: int) -> bool:
    wanted, got = _as_python_prints_it(wanted), _as_python_prints_it(got)
    if got and not got.endswith("\n"):
        got += "\n"
    return doctest.OutputChecker().check_output(wanted, got, flags)
