"""Marking a student's own work on what is public."""

import contextlib
import traceback
from collections.abc import Iterator
from pathlib import Path

from ..errors import UsageError
from ..marking.examiner import Arrangement, Attempt, Notebook
from ..marking.procedure import Marking
from .handout import PACKAGE, Handout


def begin_marking(handout: Handout, arrangement: Arrangement) -> Marking:
    """A marking of these cells by the release's examiners, which know only the public cases."""
    return Marking(handout.examiners(arrangement.questions), arrangement, _holding_if_check_fails)


def try_public(marking: Marking, notebook: Notebook) -> list[Attempt]:
    """Mark the notebook as grading does, less the hidden part."""
    marking.ask_public(notebook)
    marking.conclude()
    return list(marking.attempts.values())


@contextlib.contextmanager
def _holding_if_check_fails(attempt: Attempt) -> Iterator[None]:
    """The student's own errors arrive as outcomes, so an exception here is the check's fault."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        cause = f"The check itself failed, at {_place_of(error)} ({type(error).__name__}: {error})."
        attempt.settle("held", f"{cause} That says nothing about your answer: tell your instructor.")


def _place_of(error: Exception) -> str:
    """The innermost line of the traceback that is in a `checks.py`, or else in the self-check, or else anywhere."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if PACKAGE in Path(frame.filename).parts] or frames
    authors = [frame for frame in ours if Path(frame.filename).name == "checks.py"] or ours
    frame = authors[-1]
    _, _, file = Path(frame.filename).as_posix().rpartition(f"{PACKAGE}/")
    return f"{file}:{frame.lineno}"
