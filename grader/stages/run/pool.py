"""Workers on this machine."""

import contextlib
import gc
import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from typing import TYPE_CHECKING

from grader.stages.execution.launcher import start_supervisors
from grader.stages.execution.worker_threads import submitting_to
from grader.stages.run.job import Graded, Job, Task
from grader.stages.run.worker import Worker

if TYPE_CHECKING:
    from grader.stages.scoring.key import Key

_TASKS_A_WORKER = 2  # one to grade and one ready, so that no worker waits for files to be read


class LocalPool:
    """A `Pool` of worker processes. A thread for each hands it a task, and waits for the result."""

    def __init__(self, job: Job, size: int) -> None:
        """The warm parent starts here, so that it imports its libraries while the answer key is computed."""
        self._supervisors = start_supervisors(job.launch, size)
        self._workers = [Worker(job) for _ in range(size)]

    def grade(self, key: "Key", tasks: Iterable[Task]) -> Iterator[Graded]:
        """Results in the order in which they finish. Only a few tasks are in memory at once."""
        self._fork_workers(key)
        with submitting_to(self._workers, Worker.grade) as submit:
            futures = map(submit, tasks)
            running = set(itertools.islice(futures, _TASKS_A_WORKER * len(self._workers)))
            while running:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                running.update(itertools.islice(futures, len(finished)))
                yield from (future.result() for future in finished)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for resource in [*self._supervisors, *self._workers]:
                stack.callback(resource.close)  # type: ignore[attr-defined]

    def _fork_workers(self, key: "Key") -> None:
        """Each takes one supervisor. Where there are none, a worker starts as a new Python with its first task."""
        gc.freeze()  # or the collector would copy the shared pages into every worker
        for worker in self._workers:
            if self._supervisors:
                supervisor = self._supervisors.pop()
                worker.fork(key, supervisor, others=self._supervisors)
        gc.unfreeze()
