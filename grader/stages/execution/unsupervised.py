"""Starting a kernel as a plain child process: on Windows and macOS, and on Linux with no sandbox and fresh kernels."""

import contextlib
import os
import pickle
import secrets
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from grader.stages.execution.environment import clean_environment, python_command
from grader.stages.execution.kernel.start import PID_BYTES, Start, Unsupervised
from grader.stages.execution.limits import START_SECONDS, STOP_SECONDS
from grader.stages.execution.processes import LaunchFailure, descendants, kill, last_words, threads_of

_OUT_OF_REACH_OF_CTRL_C = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


class UnsupervisedKernel:
    """A `KernelProcess` that is our own child. It calls back on a local port, with a password and its process id."""

    def __init__(self, root: Path, folder: Path, data_names: list[str], packages: Sequence[Path]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener, open(root / "log", "wb") as log:
            how = Unsupervised(os.getpid(), listener.getsockname()[1], secrets.token_bytes(16))
            self._child = subprocess.Popen(
                python_command("grader.stages.execution.kernel.start"),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=clean_environment(folder / "tmp", packages),
                cwd=folder,
                start_new_session=True,
                creationflags=_OUT_OF_REACH_OF_CTRL_C,
            )
            with contextlib.suppress(OSError), self._child.stdin as orders:  # type: ignore[union-attr]
                pickle.dump(Start(folder, data_names, how), orders)
            if not self._accept_call(listener, how.password):
                self.ask_to_stop()
                raise LaunchFailure(f"a kernel did not start: {last_words(root)}")

    def _accept_call(self, listener: socket.socket, password: bytes) -> bool:
        """Any program on this machine may call the port, so the kernel proves itself with the password."""
        listener.settimeout(1)
        deadline = time.monotonic() + START_SECONDS
        while self._child.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError), contextlib.ExitStack() as unless_proven:
                self.connection = unless_proven.enter_context(listener.accept()[0])
                self.connection.settimeout(STOP_SECONDS)
                greeting = self.connection.recv(len(password) + PID_BYTES)
                if secrets.compare_digest(greeting[:-PID_BYTES], password):
                    self.pid = int.from_bytes(greeting[-PID_BYTES:])
                    unless_proven.pop_all()
                    return True
        return False

    def family(self) -> dict[int, list[int]]:
        return {self.pid: threads_of(self.pid), **descendants(self.pid)}

    def has_ended(self, wait: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(wait)
        return self._child.returncode is not None

    def ask_to_stop(self) -> None:
        if self._child.poll() is None:
            below = []
            for pid in descendants(self._child.pid):
                with contextlib.suppress(psutil.Error):
                    below.append(psutil.Process(pid))
                kill(pid)
            if os.name == "nt":  # a folder cannot be removed there until the processes in it are gone
                psutil.wait_procs(below, STOP_SECONDS)
            self._child.kill()
