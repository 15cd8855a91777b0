"""Spreading tasks over a few workers, each of which can do one at a time."""

import contextlib
import os
import queue
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Worker = TypeVar("Worker")
Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores() -> int:
    """A cluster's job, or a container, may be allowed fewer cores than its machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextlib.contextmanager
def submitting_to(
    workers: Sequence[Worker], do: Callable[[Worker, Task], Result]
) -> Iterator[Callable[[Task], Future[Result]]]:
    """Gives a function that submits a task, which a thread then does with an idle worker.

    Tasks that have not begun are dropped when the block ends.
    """
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def with_an_idle_worker(task: Task) -> Result:
        worker = idle.get()
        try:
            return do(worker, task)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        yield lambda task: threads.submit(with_an_idle_worker, task)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
