"""Keeping an edited program from running away with time or memory, in the process that runs it."""

import contextlib
import functools
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np

_SPARE_MEMORY = 384 * 2**20  # room for a library to be imported, and for BLAS to make its buffers
# LAPACK's SVD can loop for ever on a matrix that an edit has made infinite, and no alarm interrupts it.
_HANG_ON_INFINITY = ("svd", "pinv", "lstsq", "matrix_rank", "cond")
_LARGEST_FACTORIAL = 5_000  # a moved bracket easily asks for the factorial of a factorial


class Overrun(BaseException):
    """A run has used its CPU time. It is not an `Exception`, so that the student's `except` lets it through."""


@contextlib.contextmanager
def bounded(scope: dict[str, Any]) -> Iterator[Callable[[float], object]]:
    """In the block nothing sleeps, and memory is short. Gives a function that sets a limit on CPU time; 0 lifts it."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_replaced(time, "sleep", lambda seconds: None, scope))
        for name in _HANG_ON_INFINITY:
            stack.enter_context(_replaced(np.linalg, name, _only_if_finite(getattr(np.linalg, name)), scope))
        stack.enter_context(_replaced(math, "factorial", functools.partial(_small_factorial, math.factorial), scope))
        stack.enter_context(_little_memory())
        yield stack.enter_context(_alarm())


def _replaced(module: ModuleType, name: str, replacement: Any, scope: dict[str, Any]) -> AbstractContextManager[Any]:
    """Replace a function in its module for the length of a block, and in `scope` wherever it was imported by name."""
    original = getattr(module, name)
    scope.update({alias: replacement for alias, value in scope.items() if value is original})
    return mock.patch.object(module, name, replacement)


def _only_if_finite(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        if args and np.isinf(np.asarray(args[0], dtype=complex)).any():
            raise np.linalg.LinAlgError("the matrix holds an infinity")
        return function(*args, **kwargs)

    return checking


def _small_factorial(factorial: Callable[[int], int], number: int) -> int:
    if number > _LARGEST_FACTORIAL:
        raise OverflowError("the factorial is too large")
    return factorial(number)


@contextlib.contextmanager
def _alarm() -> Iterator[Callable[[float], object]]:
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield lambda seconds: None  # the limit on the whole request remains
        return

    def stop(*ignored: Any) -> None:
        raise Overrun

    previous = signal.signal(signal.SIGPROF, stop)
    try:
        yield lambda seconds: signal.setitimer(signal.ITIMER_PROF, seconds)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@contextlib.contextmanager
def _little_memory() -> Iterator[None]:
    """An edit that asks for a huge array then fails at once, and the copy of the kernel survives it."""
    if sys.platform != "linux":
        yield
        return
    import resource

    limits = resource.getrlimit(resource.RLIMIT_AS)
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + _SPARE_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (limit, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
