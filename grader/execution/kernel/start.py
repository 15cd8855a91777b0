"""Turning a new process, forked or fresh, into a kernel."""

import os
import pickle
import socket
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from grader.execution.limits import MEMORY_HEADROOM

if TYPE_CHECKING:
    from grader.execution.sandbox.confinement import Confinement


@dataclass(frozen=True)
class Start:
    folder: Path
    data_names: list[str]
    confinement: "Confinement | None" = None  # None under the ordinary launcher, which has no supervisor
    supervisor: int = -1
    listeners: list[int] = field(default_factory=list)  # shell and iopub; with none, the kernel picks TCP ports
    key: bytes = b""


def main() -> None:
    start_kernel(pickle.load(sys.stdin.buffer))  # written by the grader


def start_kernel(start: Start) -> None:
    os.environ.update(dict.fromkeys(["HOME", "USERPROFILE"], str(start.folder / "work")))
    os.environ.update(dict.fromkeys(["TMPDIR", "IPYTHONDIR"], str(start.folder / "tmp")))
    tempfile.tempdir = str(start.folder / "tmp")
    sys.dont_write_bytecode = True
    if start.confinement:
        from grader.execution.sandbox.confinement import confine, limit_address_space

        confine(start.confinement, start.folder, socket.socket(fileno=start.supervisor))
    # In a fresh process, only now: a library may start threads, and those must be born confined.
    from grader.execution.kernel.server import serve, the_kernel

    kernel = the_kernel()
    if start.confinement:
        in_use = psutil.Process().memory_info().vms
        limit_address_space(in_use + start.confinement.limits.memory + MEMORY_HEADROOM)
    kernel.shell.settle_in(start.folder / "work", start.data_names)
    serve(kernel, start.listeners, start.key)
