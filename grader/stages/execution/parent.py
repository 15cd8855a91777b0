"""The warm parent. It imports the libraries once, then forks, confines and ends one kernel after another.

It never holds a course, a submission or an output, so a kernel inherits none. Linux only.
"""

import contextlib
import gc
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import traceback
from multiprocessing import reduction
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any

from grader.portable.errors import UsageError
from grader.stages.execution import scratch
from grader.stages.execution.environment import python_command
from grader.stages.execution.kernel.start import Start, Supervised, start_kernel
from grader.stages.execution.processes import descendants, kill
from grader.stages.execution.sandbox.confinement import adopt_orphans
from grader.stages.execution.sandbox.consent import answer_request
from grader.stages.execution.sandbox.planning import plan

_POLL_MILLISECONDS = 20  # the longest that a kernel's death goes unnoticed


def main(mode: str, *descriptors: str) -> None:
    """Become two supervisors for each launcher that connects. They share the pages of everything imported here."""
    waiting = [Connection(int(descriptor)) for descriptor in descriptors]
    warm = mode == "warm"
    gc.disable()
    if warm:
        from grader.stages.execution.kernel.warmup import preload, warm_up

        warm_up()
    while waiting:
        connection: Any = wait(waiting)[0]
        waiting.remove(connection)
        with connection, contextlib.suppress(EOFError, ConnectionError):
            packages = connection.recv()
            if warm:
                preload(packages)
            gc.freeze()  # or the collector would touch, and so copy, every page in every kernel
            second, theirs = Pipe()
            with second:
                with theirs:
                    reduction.send_handle(connection, theirs.fileno(), None)  # type: ignore[arg-type]
                _fork_supervisor(connection, [second, *waiting], warm)
                _fork_supervisor(second, [connection, *waiting], warm)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _fork_supervisor(connection: Connection, others: list[Connection], warm: bool) -> None:
    # Supervisors are siblings, since each takes all of its own descendants for its kernel's family.
    if os.fork() == 0:
        try:
            gc.enable()
            for other in others:
                other.close()
            _Supervisor(connection, warm).serve()
        finally:
            os._exit(0)


class _Supervisor:
    def __init__(self, connection: Connection, warm: bool) -> None:
        self.connection = connection
        self.warm = warm

    def serve(self) -> None:
        """Runs until the grader closes the connection or dies."""
        adopt_orphans()
        self.root, wanted = self.connection.recv()
        try:
            try:
                self.confinement, protection = plan(wanted)
            except UsageError as error:
                self.connection.send(error)
                return
            self.connection.send(protection)
            while True:
                self.run_kernel(*self.connection.recv())
        finally:
            scratch.remove(self.root)

    def run_kernel(self, folder: Path, data_names: list[str]) -> None:
        with contextlib.ExitStack() as stack:
            ours, theirs = (stack.enter_context(end) for end in socket.socketpair())
            grader = reduction.recv_handle(self.connection)
            start = Start(folder, data_names, Supervised(self.confinement, grader, theirs.fileno()))
            pid = self.spawn(start, [grader, theirs.fileno()], ours)
            try:
                os.close(grader)
                theirs.close()
                self.connection.send((os.getpid(), pid))
                _, consent, _, _ = socket.recv_fds(ours, 1, 1)  # empty if no filter asks for the supervisor's consent
                self.watch(pid, stack, consent)
            finally:
                _end_family(pid)
        self.connection.send("ended")
        self.connection.recv()  # each kernel is asked to stop exactly once, even one that has died

    def spawn(self, start: Start, inherited: list[int], handshake: socket.socket) -> int:
        with open(self.root / "log", "wb") as log:
            if not self.warm:
                command = python_command("grader.stages.execution.kernel.start")
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, pass_fds=inherited)
                with process.stdin as pipe:  # type: ignore[union-attr]
                    pickle.dump(start, pipe)
                process.returncode = 0  # it is reaped with its family
                return process.pid
            if pid := os.fork():
                return pid
            try:
                os.dup2(log.fileno(), 2)
                for ours in (log, self.connection, handshake):
                    ours.close()
                start_kernel(start)
            except BaseException:
                traceback.print_exc(file=sys.__stderr__)
            finally:
                os._exit(1)

    def watch(self, pid: int, stack: contextlib.ExitStack, consent: list[int]) -> None:
        """Answer the kernel's requests until it dies or the grader has something to say."""
        for descriptor in consent:
            stack.callback(os.close, descriptor)
        names = self.confinement.filters.names if self.confinement.filters else {}
        poll = select.poll()
        for descriptor in (self.connection.fileno(), *consent):
            poll.register(descriptor, select.POLLIN)
        while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            for descriptor, event in poll.poll(_POLL_MILLISECONDS):
                if descriptor not in consent or not event & select.POLLIN:
                    return
                answer_request(descriptor, pid, names)


def _end_family(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    # Without seccomp a process can leave the group, but as an orphan it is still our child.
    with contextlib.suppress(ChildProcessError):
        while True:
            for member in descendants(os.getpid()):
                kill(member)
            os.wait()
