"""A kernel's process, and its family: all the processes that it started."""

import contextlib
import os
import socket
from pathlib import Path
from typing import Protocol

import psutil

# psutil reads every process on the machine to find one's children, which is too slow to do after each cell.
_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


class LaunchFailure(RuntimeError):
    """A kernel did not start, or its supervisor died. That is our failure, never the student's."""


class KernelProcess(Protocol):
    """A running kernel as the watchdog sees it, whether or not a supervisor started it."""

    pid: int
    connection: socket.socket

    def family(self) -> dict[int, list[int]]:
        """The kernel and all that it started, each with its threads."""

    def has_ended(self, wait: float) -> bool:
        """Waits up to `wait` seconds for that."""

    def ask_to_stop(self) -> None:
        """Have the whole family killed. `has_ended` tells when that is done."""


def last_words(root: Path) -> str:
    """The last line that a launcher's newest kernel wrote before it was ready."""
    with contextlib.suppress(OSError, IndexError):
        return (root / "log").read_text(encoding="utf-8", errors="replace").strip().splitlines()[-1]
    return "it gave no reason"


def descendants(pid: int) -> dict[int, list[int]]:
    """The processes below `pid`, each with the ids of its threads where Linux tells them."""
    if not _LISTS_CHILDREN:
        try:
            return {child.pid: threads_of(child.pid) for child in psutil.Process(pid).children(recursive=True)}
        except psutil.Error:
            return {}
    family: dict[int, list[int]] = {}
    waiting = [pid]
    while waiting:
        parent = waiting.pop()
        family[parent] = threads_of(parent)
        for thread in family[parent]:
            with contextlib.suppress(OSError), open(f"/proc/{parent}/task/{thread}/children", "rb", 0) as children:
                waiting += [child for child in map(int, children.readall().split()) if child not in family]
    del family[pid]
    return family


def threads_of(pid: int) -> list[int]:
    try:
        return [int(thread) for thread in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return [pid]


def kill(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(pid).kill()
