"""The supervisor's answers when a notebook wants to start a process or a thread, or to send a signal.

RLIMIT_NPROC cannot do this: it does not bind root, and it counts a user's other kernels too.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct

from grader.stages.execution.limits import MAX_PROCESSES, MAX_THREADS
from grader.stages.execution.processes import descendants
from grader.stages.execution.sandbox.syscalls import CLONE_THREAD, SIGNALLING

# From Linux's seccomp.h: SECCOMP_IOCTL_NOTIF_RECV and _SEND, and the two structures that they carry.
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_RESPONSE = struct.Struct("=QqiI")
_CONTINUE = 1


def answer_request(listener: int, group: int, names: dict[int, str]) -> None:
    """Allow or refuse one system call that is waiting. A refusal is an error's number, and 0 allows the call."""
    with contextlib.suppress(FileNotFoundError, InterruptedError):  # the asker died, or gave up
        request = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
        identifier, _, _, call, _, _, first_argument, *_ = _NOTIFICATION.unpack(request)
        name = names[call]
        if name in SIGNALLING:
            refusal = _error_for_signal(ctypes.c_int32(first_argument).value, group)
        else:
            refusal = _error_for_spawn(first_argument if name == "clone" else 0)
        fcntl.ioctl(listener, _SEND, _RESPONSE.pack(identifier, 0, -refusal, 0 if refusal else _CONTINUE))


def check_consent_can_be_given(listener: int) -> None:
    """Linux 5.0 to 5.4 can ask, but take only no for an answer. Raises `OSError` there."""
    with contextlib.suppress(FileNotFoundError):  # the yes was understood, though nobody had asked
        fcntl.ioctl(listener, _SEND, _RESPONSE.pack(0, 0, 0, _CONTINUE))


def _error_for_signal(target: int, group: int) -> int:
    try:
        return 0 if target in (0, -group) or (target > 0 and os.getpgid(target) == group) else errno.EPERM
    except ProcessLookupError:
        return errno.ESRCH


def _error_for_spawn(flags: int) -> int:
    family = descendants(os.getpid())
    too_many = not flags & CLONE_THREAD and len(family) >= MAX_PROCESSES
    return errno.EAGAIN if too_many or sum(map(len, family.values())) >= MAX_THREADS else 0
