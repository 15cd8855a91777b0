"""Turning a new process, forked or fresh, into a kernel."""

import os
import pickle
import socket
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from grader.stages.execution.channel import Channel
from grader.stages.execution.limits import MEMORY_HEADROOM
from grader.stages.execution.processes import descendants, kill

if TYPE_CHECKING:
    from grader.stages.execution.sandbox.confinement import Confinement

PID_BYTES = 4  # of the process id with which an unsupervised kernel ends its greeting


@dataclass(frozen=True)
class Supervised:
    """How a kernel starts under a supervisor. The numbers are those of sockets that it inherits."""

    confinement: "Confinement"
    grader: int
    supervisor: int


@dataclass(frozen=True)
class Unsupervised:
    """How a kernel starts where there is no supervisor: it calls the grader back on a local port."""

    grader_pid: int
    port: int
    password: bytes


@dataclass(frozen=True)
class Start:
    """All that a new process is told."""

    folder: Path
    data_names: list[str]
    how: Supervised | Unsupervised


def main() -> None:
    start_kernel(pickle.load(sys.stdin.buffer))  # written by the grader


def start_kernel(start: Start) -> None:
    """Confine this process, and answer the grader until it hangs up. Never returns."""
    work, temporary = start.folder / "work", start.folder / "tmp"
    os.environ.update(dict.fromkeys(["HOME", "USERPROFILE"], str(work)))
    os.environ.update(dict.fromkeys(["TMPDIR", "TEMP", "TMP", "IPYTHONDIR"], str(temporary)))
    tempfile.tempdir = str(temporary)
    if isinstance(start.how, Supervised):
        from grader.stages.execution.sandbox.confinement import confine, limit_address_space

        sys.dont_write_bytecode = True  # the libraries' folders are closed to it
        connection = socket.socket(fileno=start.how.grader)
        connection.set_inheritable(False)
        confine(start.how.confinement, start.folder, socket.socket(fileno=start.how.supervisor))
    else:
        connection = _call_back(start.how)
    # In a fresh process, only now: a library may start threads, and those must be born confined.
    from grader.stages.execution.kernel.jupyter import the_shell
    from grader.stages.execution.kernel.server import Server

    shell = the_shell()
    if isinstance(start.how, Supervised):
        in_use = psutil.Process().memory_info().vms
        limit_address_space(in_use + start.how.confinement.limits.memory + MEMORY_HEADROOM)
    shell.move_home(work)
    shell.settle_in(work, start.data_names)
    Server(shell, Channel(connection)).serve()


def _call_back(how: Unsupervised) -> socket.socket:
    threading.Thread(target=_end_with, args=[psutil.Process(how.grader_pid)], daemon=True).start()
    connection = socket.create_connection(("127.0.0.1", how.port))
    # In a virtual environment on Windows, the process that the grader started is only a launcher of this one.
    connection.sendall(how.password + os.getpid().to_bytes(PID_BYTES))
    return connection


def _end_with(grader: psutil.Process) -> None:
    """Nobody else would end an endless cell after the grader has been killed."""
    grader.wait()
    for pid in descendants(os.getpid()):
        kill(pid)
    os._exit(1)
