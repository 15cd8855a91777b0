"""What passes between the coordinator and its workers. Nothing here imports a numeric library."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from grader.portable.results import Result
from grader.stages.course.folder import Course
from grader.stages.execution.settings import LaunchSettings
from grader.stages.intake import Bundle

if TYPE_CHECKING:
    from grader.stages.scoring.key import Key


@dataclass(frozen=True)
class Job:
    """All that a mark depends on, besides the submission."""

    course: Course
    assignment: str
    secret: str
    data_file: Path | None
    launch: LaunchSettings
    timeout: float
    budget: float
    repair: bool = True  # search wrong answers for their faulty line


@dataclass(frozen=True)
class Task:
    """One submission, with its files in memory, on its way to a worker."""

    student: str
    bundle: Bundle


@dataclass(frozen=True)
class Graded:
    """What a worker sends back: the marks, and the notebook as the feedback shows it."""

    result: Result
    notebook_html: str = ""


class Pool(Protocol):
    """A group of workers, on this machine or on a cluster."""

    def grade(self, key: "Key", tasks: Iterable[Task]) -> Iterator[Graded]:
        """Exactly one result for each task, in the order in which they finish."""

    def close(self) -> None: ...


def our_failure(job: Job, task: Task, cause: str) -> Graded:
    """The result of a submission that the grader itself failed on. The coordinator fills in its maximum later."""
    return Graded(Result(task.student, job.assignment, "error", 0.0, message=cause))
