"""The running notebook from which `check()` was called."""

import contextlib
import io
import traceback
from collections.abc import Sequence
from types import FrameType
from typing import Any

from ..cell_running.local_caller import LocalCaller
from ..checks.judging import request_for, smallest_failure
from ..marking.cases import CaseAttempt
from ..marking.examiner import Attempt
from ..wire.calls import Outcome, Request

_PRINTED_CHARACTERS = 3_000  # about a screenful: a function that prints in a loop must not bury the verdict


class LiveNotebook(LocalCaller):
    """Shows what the answers print on the public cases, though not in the many calls of an experiment."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        super().__init__(namespace)
        self._loud = LocalCaller(namespace, quiet=False)

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            outcomes = self._loud.ask(requests)
        if text := printed.getvalue().rstrip():
            cut = "\n[The rest is left out.]" if len(text) > _PRINTED_CHARACTERS else ""
            print(f"{requests[0].function} printed this while it was checked:\n{text[:_PRINTED_CHARACTERS]}{cut}")
        return outcomes

    def quote_line(self, attempt: Attempt) -> None:
        """Add the student's line that raised. A live notebook has no cell numbers, so this repeats the call."""
        if not isinstance(attempt, CaseAttempt) or attempt.examiner.shown.through:
            return
        failure = smallest_failure(attempt.shown)
        if failure is None or failure.outcome.status != "raised":
            return
        lines: list[traceback.FrameSummary] = []

        def traced(*args: Any) -> None:
            try:
                self.namespace[attempt.result.id](*args)
            except Exception as error:
                lines.extend(traceback.StackSummary.extract(iter(_students_frames(error, self.namespace)[-1:])))

        LocalCaller({"": traced}).ask([request_for("", [failure.case.args])])
        if lines and lines[0].line:
            attempt.result.message += f" (In {lines[0].name}, at: {lines[0].line})"


def waiting_sentence(error: Exception, namespace: dict[str, Any]) -> str:
    """Why a ready-made cell could not run yet."""
    if isinstance(error, NameError):
        return f"This cell is waiting for `{error.name}`, which an earlier cell defines once its answers are written."
    functions = [frame.f_code.co_qualname for frame, _ in _students_frames(error, namespace)]
    # A stub raises in its own function. For a variable, the cell itself raises, and gives the name as the message.
    name = functions[-1] if functions and functions[-1] != "<module>" else str(error)
    return f"This cell is waiting for `{name}`. Write that answer, and then run this cell again."


def _students_frames(error: Exception, namespace: dict[str, Any]) -> list[tuple[FrameType, int]]:
    return [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is namespace]
