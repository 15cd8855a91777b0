"""`check()` inside a running notebook. It looks only at the functions in memory, so it needs no notebook file."""

import contextlib
import random
import sys
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from IPython import get_ipython
from IPython.display import display

from ..checks.judging import request_for
from ..errors import UsageError
from ..leakage import recorder
from ..leakage.local import LocalCaller
from .handout import Handout
from .verdicts import Verdict, try_questions
from .wording import notebook_html, notebook_text


class NotebookCheck:
    """`check("name")` tries one of your functions on the public cases, and `check()` tries them all."""

    def __init__(self, folder: Path) -> None:
        self._handout = Handout.read(folder)
        if self._handout.watches_fits:
            recorder.install()  # now, before the notebook imports the functions that it wraps

    def __call__(self, *questions: Any) -> None:
        namespace = sys._getframe(1).f_globals
        ids = [getattr(question, "__name__", question) for question in questions]
        try:
            public = [self._handout.question(id) for id in self._functions_among(ids or self._handout.questions)]
        except UsageError as error:
            print(error, file=sys.stderr)
            return
        with _random_state_kept(namespace):
            verdicts = try_questions(public, LocalCaller(namespace))
            for verdict in verdicts:
                verdict.message += _failing_line(verdict, namespace)
        if get_ipython() is None:
            print(notebook_text(verdicts))
        else:
            display({"text/html": notebook_html(verdicts), "text/plain": notebook_text(verdicts)}, raw=True)

    def _functions_among(self, ids: list[Any]) -> list[str]:
        for id in ids:
            if not isinstance(id, str) or id not in (*self._handout.questions, *self._handout.written):
                raise UsageError(f"There is no question {id!r:.60}. Choose from: {', '.join(self._handout.questions)}.")
            if id in self._handout.written:
                raise UsageError(f"{id} is a written question: a person marks it, so there is nothing to check.")
        return ids


@contextlib.contextmanager
def _random_state_kept(namespace: Mapping[str, Any]) -> Iterator[None]:
    """Calls are seeded as in grading. What the notebook draws next must not depend on having been checked."""
    own = [value for value in namespace.values() if type(value) in (np.random.Generator, np.random.RandomState)]
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        for generator in [np.random, *own]:
            if isinstance(generator, np.random.Generator):
                stack.callback(setattr, generator.bit_generator, "state", generator.bit_generator.state)
            else:
                stack.callback(generator.set_state, generator.get_state(legacy=False))
        yield


def _failing_line(verdict: Verdict, namespace: Mapping[str, Any]) -> str:
    """Quote the student's line that raised. A live notebook has no cell numbers, so this repeats the call."""
    if verdict.failure is None or verdict.failure.outcome.status != "raised":
        return ""
    lines: list[traceback.FrameSummary] = []

    def traced(*args: Any) -> None:
        try:
            namespace[verdict.question.id](*args)
        except Exception as error:
            frames = [place for place in traceback.walk_tb(error.__traceback__) if place[0].f_globals is namespace]
            lines.extend(traceback.StackSummary.extract(iter(frames[-1:])))

    LocalCaller({"": traced}).ask([request_for("", [verdict.failure.case.args])])
    return f" (In {lines[0].name}, at: {lines[0].line})" if lines and lines[0].line else ""
