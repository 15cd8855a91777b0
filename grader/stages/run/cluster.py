"""Workers on a Dask cluster. The course travels with the job, so no file system is shared."""

import contextlib
import dataclasses
import hashlib
import itertools
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from packaging.requirements import Requirement

from grader.portable.errors import UsageError
from grader.portable.marking.packages import distributions_of
from grader.stages.course.folder import Course
from grader.stages.run.fingerprint import versions
from grader.stages.run.job import Graded, Job, Task, our_failure
from grader.stages.run.worker import Worker

try:
    import distributed
except ImportError as error:
    raise UsageError("--scheduler needs Dask: install the grader with its `cluster` extra") from error

if TYPE_CHECKING:
    from grader.stages.scoring.key import Key

_CONNECT_SECONDS = 15
_TASKS_PER_THREAD = 3  # sent ahead, so that no thread of the cluster waits for the network
_RECOUNT_EVERY = 20  # the threads are counted again after this many results, since workers come and go


class _Grading(distributed.WorkerPlugin):
    """Reaches every Dask worker, also one that joins later. Only those with our versions offer to take tasks."""

    def __init__(self, name: str, job: Job, packages: list[str]) -> None:
        self.name, self.job, self.packages, self.versions = name, job, packages, versions(packages)
        self.files = job.course.contents(job.assignment)
        self.data = job.data_file.read_bytes() if job.data_file else None

    def differences(self) -> str:
        """The versions on this worker that are not the coordinator's, in words. Empty if there are none."""
        here = versions(self.packages)
        return ", ".join(
            f"{name} {here[name]}, not {ours}" for name, ours in self.versions.items() if here[name] != ours
        )

    async def setup(self, worker: Any) -> None:
        self.cleanup, self.of_thread = contextlib.ExitStack(), threading.local()
        if self.differences():
            return
        folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir=worker.local_directory)))
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        data_file = None
        if self.job.data_file and self.data is not None:
            data_file = folder / self.job.data_file.name
            data_file.write_bytes(self.data)
        launch = dataclasses.replace(self.job.launch, private=[folder])
        self.job = dataclasses.replace(self.job, course=Course(folder), data_file=data_file, launch=launch)
        await worker.set_resources(**{self.name: worker.state.nthreads})

    def teardown(self, worker: Any) -> None:
        self.cleanup.close()

    def grade(self, task: Task) -> Graded:
        if not hasattr(self.of_thread, "worker"):
            self.of_thread.worker = self.cleanup.enter_context(contextlib.closing(Worker(self.job)))
        return self.of_thread.worker.grade(task)


def _grade(plugin: str, task: Task) -> Graded:
    grading: Any = distributed.get_worker().plugins[plugin]
    return grading.grade(task)


def _differences(plugin: str, dask_worker: Any) -> str:
    return dask_worker.plugins[plugin].differences()


class _Client(distributed.Client):
    def start(self, **options: Any) -> None:
        try:
            super().start(**options)
        except BaseException:
            self.close()  # Dask leaves most failed starts open, and closing one at exit hangs
            raise


class ClusterPool:
    """A `Pool` of the workers of the Dask scheduler at `address`. `warn` is told of each worker that is refused."""

    def __init__(self, job: Job, address: str, out: Path, warn: Callable[[str], None]) -> None:
        self._job, self._warn = job, warn
        # The same for a resumed run, which so replaces what a killed one left on the workers.
        identity = ascii((socket.gethostname(), out.resolve()))
        self._name = "grader-" + hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._registered = False
        try:
            self._client = _Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error

    def grade(self, key: "Key", tasks: Iterable[Task]) -> Iterator[Graded]:
        """Dask reruns the tasks of a worker that dies, and each future still gives exactly one result."""
        self._check_scheduler()
        self._enlist_workers([Requirement(package).name for package in distributions_of(key.assignment.packages)])
        waiting = iter(tasks)
        sent: dict[Any, Task] = {}
        finished = distributed.as_completed(loop=self._client.loop)
        for number in itertools.count():
            if number % _RECOUNT_EVERY == 0:
                room = _TASKS_PER_THREAD * max(sum(self._client.nthreads().values()), 1)
            for task in itertools.islice(waiting, max(room - len(sent), 0)):
                future = self._client.submit(_grade, self._name, task, pure=False, resources={self._name: 1})
                sent[future] = task
                finished.add(future)
            if not sent:
                return
            future = next(finished)
            yield self._result(future, sent.pop(future))
            future.release()

    def close(self) -> None:
        with contextlib.suppress(OSError), contextlib.closing(self._client):
            if self._registered and self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)

    def _check_scheduler(self) -> None:
        """Dask's scheduler unpacks each task, so it must be able to import this module too."""
        try:
            self._client.run_on_scheduler(exec, f"import {__name__}", {})
        except ImportError as error:
            needed = "install the grader with its `cluster` extra there too, and restart the scheduler"
            raise UsageError(f"the Dask scheduler cannot load the grader ({error}): {needed}") from error

    def _enlist_workers(self, packages: list[str]) -> None:
        try:
            self._registered = True
            self._client.register_plugin(_Grading(self._name, self._job, packages), name=self._name)
        except ImportError as error:
            raise UsageError(f"a worker lacks the grader or one of its libraries: {error}") from error
        if not self._client.nthreads():
            print("Waiting for the cluster's first worker.", file=sys.stderr)
            self._client.wait_for_workers(1)
        answers = self._client.run(_differences, self._name, on_error="ignore")
        refusals = [f"the worker {address} is refused, as it has {how}" for address, how in answers.items() if how]
        if refusals and len(refusals) == len(answers):
            raise UsageError(f"no worker has this machine's versions: {refusals[0]}")
        for refusal in refusals:
            self._warn(refusal)

    def _result(self, future: Any, task: Task) -> Graded:
        if future.cancelled():
            raise UsageError("the scheduler is gone: run the same command again, and it will go on")
        try:
            return future.result()
        except distributed.KilledWorker:
            return our_failure(self._job, task, "every cluster worker that took this submission died")
