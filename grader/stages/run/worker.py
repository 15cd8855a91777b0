"""A process that grades submissions, and the handle through which a coordinator uses it.

Both ends are ours, so they exchange pickles. Nothing from a kernel is ever unpickled.
"""

import _thread
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import IO, TYPE_CHECKING, Any, NoReturn

import psutil

from grader.portable.errors import UsageError
from grader.stages.execution.environment import python_command
from grader.stages.execution.limits import ONE_ORDER_OF_SETS, ONE_THREAD
from grader.stages.run.job import Graded, Job, Task, our_failure

if TYPE_CHECKING:
    from grader.stages.scoring.key import Key

TRIES = 2  # a failure of ours that repeats in a new process is not chance
_STOP_SECONDS = 10  # for a worker to end its kernel and remove its files, before it is killed


class Worker:
    """The handle on one worker process, to be used by one thread at a time.

    If the grader itself fails, the process is replaced and the submission is tried again.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._process: psutil.Process | None = None
        self._closed = False

    def fork(self, key: "Key", supervisor: Connection, others: Sequence[Connection]) -> None:
        """Start as a copy of this process, which spares a second set of imports and a second answer key.

        `supervisor` starts this worker's kernels. The copy closes the `others`, which are for later workers.
        """
        their_orders, orders = os.pipe()
        answers, their_answers = os.pipe()
        if (pid := os.fork()) == 0:
            for connection in others:
                connection.close()
            os.close(orders)
            _serve(self._job, os.fdopen(their_orders, "rb"), os.fdopen(their_answers, "wb"), key, supervisor)
        supervisor.close()
        os.close(their_orders)
        os.close(their_answers)
        self._orders: IO[bytes] = os.fdopen(orders, "wb")
        self._answers: IO[bytes] = os.fdopen(answers, "rb")
        self._process = psutil.Process(pid)

    def grade(self, task: Task) -> Graded:
        """Raises `UsageError` if no submission can be graded here, as when the system cannot confine."""
        graded = our_failure(self._job, task, "the process that graded this submission died")
        for _ in range(TRIES):
            with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                if self._process is None and not self._closed:
                    self._spawn()
                with contextlib.suppress(BrokenPipeError):  # a worker that cannot start has said why
                    _send(task, self._orders)
                answer = pickle.load(self._answers)
                if isinstance(answer, UsageError):
                    raise answer
                graded = answer
                if graded.result.status != "error":
                    break
            self._stop()
        return graded

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _spawn(self) -> None:
        command, pipe = python_command(__name__, os.getpid()), subprocess.PIPE
        environment = os.environ | ONE_THREAD | ONE_ORDER_OF_SETS
        self._process = process = psutil.Popen(command, stdin=pipe, stdout=pipe, env=environment)
        self._orders, self._answers = process.stdin, process.stdout
        _send(self._job, self._orders)

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        with contextlib.suppress(psutil.NoSuchProcess):
            if os.name == "posix":  # elsewhere this would leave no time to end the kernel
                process.terminate()
            with contextlib.suppress(OSError):
                self._orders.close()
            _, still_running = psutil.wait_procs([process], _STOP_SECONDS)
            if still_running:
                process.kill()
                process.wait()
        self._answers.close()


def main(coordinator: str) -> None:
    """The start of a worker that is a new Python, and not a fork. `coordinator` is that process's id."""
    if sys.platform != "linux":  # Linux itself sends a signal when the coordinator dies
        threading.Thread(target=_stop_after, args=[psutil.Process(int(coordinator))], daemon=True).start()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # an author's print must not land among the answers
    _serve(pickle.load(sys.stdin.buffer), sys.stdin.buffer, answers)


def _stop_after(coordinator: psutil.Process) -> None:
    """If the run is killed, its submission is dropped here too, and the kernel ended."""
    coordinator.wait()
    _thread.interrupt_main(signal.SIGTERM)


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve(
    job: Job, orders: IO[bytes], answers: IO[bytes], key: "Key | None" = None, supervisor: Connection | None = None
) -> NoReturn:
    """Grade one task after another, until the coordinator closes the pipe. A fork inherits `key` and `supervisor`."""
    try:
        _follow_coordinator()
        from grader.stages.execution.launcher import Launcher, start_supervisor

        supervisor = supervisor or start_supervisor(job.launch)  # it warms up during the slow imports below
        from grader.portable.marking.packages import modules_of
        from grader.stages.run.unit import answer_key, grade_submission

        key = key or answer_key(job)
        preload = sorted(module for package in key.assignment.packages for module in modules_of(package))
        with Launcher(job.launch, supervisor, preload) as launcher:
            while True:
                _send(grade_submission(job, key, launcher, pickle.load(orders)), answers)
    except UsageError as error:
        _send(error, answers)
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        print(f"grade: a worker failed: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # a forked copy must never return into the coordinator's code


def _follow_coordinator() -> None:
    """Leave Ctrl-C to the coordinator, and clean up when it says so or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "linux":
        from grader.stages.execution.sandbox.confinement import die_with_parent

        die_with_parent(signal.SIGTERM)
