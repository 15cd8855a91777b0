"""Starting kernels: under a supervisor on Linux, and the ordinary way elsewhere."""

import contextlib
import os
import pickle
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol, Self

from grader.errors import UsageError
from grader.execution import scratch
from grader.execution.environment import clean_environment, font_cache, python_command
from grader.execution.kernel.start import Start
from grader.execution.processes import descendants, kill
from grader.execution.sandbox.visibility import installed_courses, readable_paths
from grader.execution.settings import UNCONFINED, LaunchSettings, cannot_confine


class LaunchFailure(RuntimeError):
    """A kernel did not start, or its supervisor died. That is our failure, never the student's."""


class KernelProcess(Protocol):
    pid: int
    connection_info: dict[str, Any]

    def family(self) -> dict[int, list[int]]:
        """The kernel and all that it started."""

    def has_ended(self, wait: float) -> bool: ...

    def ask_to_stop(self) -> None: ...


class Launcher:
    """Starts one kernel at a time."""

    def __init__(self, settings: LaunchSettings, supervisor: Connection | None = None) -> None:
        """`supervisor` comes from `start_supervisors`, for launchers that share one warm parent."""
        self.settings = settings
        self._supervisor = supervisor or next(iter(start_supervisors(settings, 1)), None)
        # A socket's path must fit in about a hundred bytes.
        short = None if len(tempfile.gettempdir()) < 60 or not self._supervisor else "/tmp"
        self.root = Path(tempfile.mkdtemp(prefix="grader-", dir=short)).resolve()
        self.protection = UNCONFINED
        try:
            if self._supervisor:
                self._introduce(self._supervisor)
        except BaseException:
            self.close()
            raise

    def _introduce(self, supervisor: Connection) -> None:
        from grader.execution.sandbox.planning import Wanted

        settings = self.settings
        readable, listable = readable_paths([*settings.private, self.root]) if settings.sandbox else ([], [])
        if font_cache().is_dir():
            readable.append(str(font_cache()))
        private = [str(path.resolve()) for path in [*settings.private, *installed_courses()] if settings.user]
        if settings.user:
            self.root.chmod(0o711)
        with _supervisor_alive():
            wanted = Wanted(settings.limits, settings.sandbox, settings.user, readable, listable, private)
            supervisor.send((self.root, wanted))
            answer = supervisor.recv()
        if isinstance(answer, UsageError):
            raise answer
        self.protection = answer

    def start(self, folder: Path, data_names: list[str]) -> KernelProcess:
        if self._supervisor:
            return _Supervised(self._supervisor, self.root, folder, data_names)
        return _Ordinary(self.root, Start(folder, data_names, key=secrets.token_hex(16).encode()))

    def close(self) -> None:
        if self._supervisor:
            self._supervisor.close()
        scratch.remove(self.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def start_supervisors(settings: LaunchSettings, count: int) -> list[Connection]:
    """Start a parent, which warms up in the background. There is none where kernels start the ordinary way."""
    _check(settings)
    if sys.platform != "linux" or (settings.fresh and not settings.sandbox and not settings.user):
        return []
    pairs = [socket.socketpair() for _ in range(count)]
    theirs = [pair[1].fileno() for pair in pairs]
    home = font_cache().parent
    try:
        font_cache().mkdir(parents=True, exist_ok=True)
    except OSError:  # no home to keep it in: each run finds the fonts again
        home = Path(tempfile.gettempdir())
    parent = subprocess.Popen(
        python_command("grader.execution.parent", "cold" if settings.fresh else "warm", *theirs),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=clean_environment(home),
        cwd="/",
        pass_fds=theirs,
        start_new_session=True,  # out of reach of Ctrl-C, so that it can clean up after us
    )
    threading.Thread(target=parent.wait, daemon=True).start()
    for pair in pairs:
        pair[1].close()
    return [Connection(pair[0].detach()) for pair in pairs]


def last_words(root: Path) -> str:
    """The last line that a launcher's newest kernel wrote before it was ready."""
    with contextlib.suppress(OSError, IndexError):
        return (root / "log").read_text(errors="replace").strip().splitlines()[-1]
    return "it gave no reason"


def _check(settings: LaunchSettings) -> None:
    if sys.platform != "linux":
        if settings.sandbox or settings.user:
            raise UsageError(cannot_confine("the sandbox needs Linux"))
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


class _Supervised:
    def __init__(self, supervisor: Connection, root: Path, folder: Path, data_names: list[str]) -> None:
        self._supervisor = supervisor
        self._ended = False
        with _supervisor_alive():
            supervisor.send((folder, data_names))
            self._supervisor_pid, self.pid = supervisor.recv()
        address = str(root / "socket")
        self.connection_info = {"transport": "ipc", "ip": address, "shell_port": 1, "iopub_port": 2, "key": b""}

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


class _Ordinary:
    def __init__(self, root: Path, start: Start) -> None:
        with open(root / "log", "wb") as log:
            self._process = subprocess.Popen(
                python_command("grader.execution.kernel.start"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=clean_environment(start.folder / "tmp"),
                cwd=start.folder,
                start_new_session=True,
            )
        self.pid = self._process.pid
        with self._process.stdin as orders, self._process.stdout as answers:  # type: ignore[union-attr]
            pickle.dump(start, orders)
            orders.close()
            ports = [int(port) for port in answers.readline().split()]
        if not ports:
            self._process.wait()
            raise LaunchFailure(f"a kernel did not start: {last_words(root)}")
        self.connection_info = {
            "transport": "tcp",
            "ip": "127.0.0.1",
            "shell_port": ports[0],
            "iopub_port": ports[1],
            "key": start.key,
        }

    def family(self) -> dict[int, list[int]]:
        return {self.pid: [self.pid], **descendants(self.pid)}

    def has_ended(self, wait: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(wait)
        return self._process.returncode is not None

    def ask_to_stop(self) -> None:
        if self._process.poll() is None:
            for member in self.family():
                kill(member)
