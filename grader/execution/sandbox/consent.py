"""The supervisor's answers when a notebook wants to start a process or a thread, or to send a signal.

RLIMIT_NPROC cannot do this: it does not bind root, and it counts a user's other kernels too.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct

from grader.execution.limits import MAX_PROCESSES, MAX_THREADS
from grader.execution.processes import descendants
from grader.execution.sandbox.syscalls import SIGNALLING

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_RESPONSE = struct.Struct("=QqiI")
_CONTINUE = 1
_CLONE_FILES, _CLONE_THREAD, _NEW_NAMESPACES = 0x400, 0x10000, 0x7E020000


def answer_request(listener: int, group: int, names: dict[int, str]) -> None:
    with contextlib.suppress(FileNotFoundError, InterruptedError):  # the asker died, or gave up
        request = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
        identifier, _, _, call, _, _, first_argument, *_ = _NOTIFICATION.unpack(request)
        name = names[call]
        if name in SIGNALLING:
            refusal = _refuse_signal(ctypes.c_int32(first_argument).value, group)
        else:
            refusal = _refuse_spawn(first_argument if name == "clone" else 0)
        fcntl.ioctl(listener, _SEND, _RESPONSE.pack(identifier, 0, -refusal, 0 if refusal else _CONTINUE))


def _refuse_signal(target: int, group: int) -> int:
    try:
        return 0 if target in (0, -group) or (target > 0 and os.getpgid(target) == group) else errno.EPERM
    except ProcessLookupError:
        return errno.ESRCH


def _refuse_spawn(flags: int) -> int:
    # A thread with its own table of files could hide them from the count of disk in use.
    if flags & _NEW_NAMESPACES or flags & (_CLONE_THREAD | _CLONE_FILES) == _CLONE_THREAD:
        return errno.EPERM
    family = descendants(os.getpid())
    too_many = not flags & _CLONE_THREAD and len(family) >= MAX_PROCESSES
    return errno.EAGAIN if too_many or sum(map(len, family.values())) >= MAX_THREADS else 0
