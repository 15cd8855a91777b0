"""Starting kernels. On Linux a *supervisor* process does it for us; `parent.py` is its side of this conversation."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from multiprocessing import reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

from grader.portable.errors import UsageError
from grader.stages.execution import scratch
from grader.stages.execution.environment import clean_environment, font_cache, python_command
from grader.stages.execution.limits import START_SECONDS, Limits
from grader.stages.execution.processes import KernelProcess, LaunchFailure, descendants
from grader.stages.execution.sandbox.visibility import installed_courses, readable_paths
from grader.stages.execution.settings import UNCONFINED, CannotConfine, LaunchSettings
from grader.stages.execution.unsupervised import UnsupervisedKernel


class Launcher:
    """Starts one kernel at a time. `protection` describes, for the instructor, how they are confined.

    `supervisor` comes from `start_supervisors`, for launchers that share one warm parent. That parent imports the
    modules named in `preload` once, so that no kernel has to.
    """

    _for_tests: "Launcher | None"

    def __init__(
        self, settings: LaunchSettings, supervisor: Connection | None = None, preload: Sequence[str] = ()
    ) -> None:
        supervisor = supervisor or start_supervisor(settings)
        self._second_supervisor = None
        if supervisor:
            with _supervisor_alive():
                supervisor.send(list(preload))
                _await_answer(supervisor)
                self._second_supervisor = Connection(reduction.recv_handle(supervisor))
        self._open(settings, supervisor)

    def for_tests(self) -> "Launcher":
        """A second launcher, for the kernel that runs an instructor's tests. Neither kernel can reach the other."""
        if self._for_tests is None:
            self._for_tests = _SecondLauncher(self.settings, self._second_supervisor)
        return self._for_tests

    def start(self, folder: Path, data_names: list[str]) -> KernelProcess:
        """Start a kernel in a folder from `scratch.make_scratch`. `data_names` are the assignment's files in it."""
        if self._supervisor:
            return _SupervisedKernel(self._supervisor, folder, data_names)
        return UnsupervisedKernel(self.root, folder, data_names, self.settings.packages)

    def close(self) -> None:
        for resource in (self._for_tests, self._second_supervisor, self._supervisor):
            if resource:
                resource.close()
        scratch.remove(self.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self, settings: LaunchSettings, supervisor: Connection | None) -> None:
        self.settings, self._supervisor = settings, supervisor
        self._for_tests = None
        self.root = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
        try:
            self.protection = self._ask_for_confinement(supervisor) if supervisor else UNCONFINED
        except BaseException:
            self.close()
            raise

    def _ask_for_confinement(self, supervisor: Connection) -> str:
        from grader.stages.execution.sandbox.planning import Wanted

        settings = self.settings
        hidden = [*settings.private, self.root]
        readable, listable = readable_paths(hidden, settings.packages) if settings.sandbox else ([], [])
        if font_cache().is_dir():
            readable.append(str(font_cache()))
        private = [str(path.resolve()) for path in [*settings.private, *installed_courses()] if settings.user]
        if settings.user:
            self.root.chmod(0o711)
        with _supervisor_alive():
            wanted = Wanted(settings.limits, settings.sandbox, settings.user, readable, listable, private)
            supervisor.send((self.root, wanted))
            answer = _answer(supervisor)
        if isinstance(answer, UsageError):
            raise answer
        return str(answer)


class _SecondLauncher(Launcher):
    def __init__(self, settings: LaunchSettings, supervisor: Connection | None) -> None:
        """Its supervisor was made along with the first one's, so there is nothing to preload."""
        self._second_supervisor = None
        self._open(settings, supervisor)


def start_supervisor(settings: LaunchSettings) -> Connection | None:
    """As `start_supervisors`, for a launcher that has a warm parent to itself."""
    return next(iter(start_supervisors(settings, 1)), None)


def start_supervisors(settings: LaunchSettings, count: int) -> list[Connection]:
    """Start a warm parent in the background, and return one connection for each of `count` launchers.

    The list is empty where kernels start without a supervisor.
    """
    _refuse_impossible(settings)
    if sys.platform != "linux" or (settings.fresh and not settings.sandbox and not settings.user):
        return []
    pairs = [socket.socketpair() for _ in range(count)]
    descriptors = [theirs.fileno() for _, theirs in pairs]
    home = font_cache().parent
    try:
        font_cache().mkdir(parents=True, exist_ok=True)
    except OSError:  # no home to keep it in: each run finds the fonts again
        home = Path(tempfile.gettempdir())
    parent = subprocess.Popen(
        python_command("grader.stages.execution.parent", "cold" if settings.fresh else "warm", *descriptors),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=clean_environment(home, settings.packages),
        cwd="/",
        pass_fds=descriptors,
        start_new_session=True,  # out of reach of Ctrl-C, so that it can clean up after us
    )
    threading.Thread(target=parent.wait, daemon=True).start()
    for _, theirs in pairs:
        theirs.close()
    return [Connection(ours.detach()) for ours, _ in pairs]


def _refuse_impossible(settings: LaunchSettings) -> None:
    if sys.platform != "linux":
        if settings.sandbox or settings.user:
            raise CannotConfine("the sandbox needs Linux")
    elif settings.user:
        import pwd

        if os.geteuid() != 0:
            raise UsageError("only root can use --run-as")
        if not any(account.pw_name == settings.user and account.pw_uid for account in pwd.getpwall()):
            raise UsageError(f"--run-as needs an unprivileged user, and there is none named {settings.user}")


@contextlib.contextmanager
def _supervisor_alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError) as error:
        raise LaunchFailure("the process that starts kernels has died") from error


def _await_answer(supervisor: Connection) -> None:
    if not supervisor.poll(START_SECONDS):
        raise LaunchFailure("the process that starts kernels does not answer")


def _answer(supervisor: Connection) -> Any:
    _await_answer(supervisor)
    return supervisor.recv()


class _SupervisedKernel:
    """A `KernelProcess` that a supervisor starts and ends."""

    def __init__(self, supervisor: Connection, folder: Path, data_names: list[str]) -> None:
        self._supervisor = supervisor
        self._ended = False
        self.connection, theirs = socket.socketpair()
        with theirs, _supervisor_alive():
            supervisor.send((folder, data_names))
            reduction.send_handle(supervisor, theirs.fileno(), None)  # type: ignore[arg-type]
            self._supervisor_pid, self.pid = _answer(supervisor)

    def family(self) -> dict[int, list[int]]:
        return descendants(self._supervisor_pid)

    def has_ended(self, wait: float) -> bool:
        with _supervisor_alive():
            if not self._ended and self._supervisor.poll(wait):
                self._ended = self._supervisor.recv() == "ended"
        return self._ended

    def ask_to_stop(self) -> None:
        with _supervisor_alive():
            self._supervisor.send("stop")


def authors_launcher(limits: Limits) -> Launcher:
    """For the author's own notebooks: in the sandbox, as grading will be, or without one where there is none."""
    try:
        return Launcher(LaunchSettings(limits=limits))
    except CannotConfine:
        return Launcher(LaunchSettings(sandbox=False, limits=limits))
