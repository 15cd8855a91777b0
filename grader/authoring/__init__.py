"""What an assignment is written with. `docs/authoring.md` is the guide."""

from grader.authoring.assignment import Assignment, Data
from grader.authoring.question import Question, no_expected_value
from grader.wire.calls import Calls
from grader.wire.values import DataFile

__all__ = ["Assignment", "Calls", "Data", "DataFile", "Question", "no_expected_value"]
