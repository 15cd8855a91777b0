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
    return Marking(handout.examiners(arrangement.questions), arrangement, _holding_if_check_fails)


def try_public(marking: Marking, notebook: Notebook) -> list[Attempt]:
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
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if PACKAGE in Path(frame.filename).parts] or frames
        frame = ([frame for frame in ours if Path(frame.filename).name == "checks.py"] or ours)[-1]
        place = f"{Path(frame.filename).as_posix().rpartition(f'{PACKAGE}/')[2]}:{frame.lineno}"
        cause = f"The check itself failed, at {place} ({type(error).__name__}: {error})."
        attempt.settle("held", f"{cause} That says nothing about your answer: tell your instructor.")
