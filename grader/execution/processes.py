"""Looking at a kernel's family of processes."""

import contextlib
import os

import psutil

# psutil reads every process on the machine to find one's children, which is too slow to do after each cell.
_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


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
