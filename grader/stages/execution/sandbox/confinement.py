"""Confining the calling process. It must have one thread, and there is no way back."""

import ctypes
import errno
import os
import pwd
import resource
import signal
import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from py_landlock import AccessFs, Landlock

from grader.stages.execution.limits import DISK_HEADROOM, MAX_OPEN_FILES, Limits
from grader.stages.execution.sandbox.syscalls import Filters

_libc = ctypes.CDLL(None, use_errno=True)
# These numbers are Linux's own, from prctl.h, capability.h and seccomp.h.
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVILEGES = 1, 36, 38
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2
_NEW_LISTENER = 1 << 3
_CREATE_LANDLOCK_RULESET = 444  # the same system call on every architecture

_READ = AccessFs.READ_FILE | AccessFs.EXECUTE
_OWN_FOLDER = (_READ | AccessFs.READ_DIR | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.REFER) | (
    AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.MAKE_SYM | AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR
)


@dataclass(frozen=True)
class Confinement:
    """Each layer is absent where it is None."""

    limits: Limits
    file_rules: Landlock | None = None
    filters: Filters | None = None
    user: str | None = None
    most_tasks: int | None = None  # the threads and processes of the whole user, where the supervisor cannot be asked


def system_rules(readable: Sequence[str], listable: Sequence[str]) -> Landlock:
    """The rules that all kernels share. Raises LandlockError where Linux has no Landlock."""
    rules = Landlock(strict=False)
    rules.add_path_rule(*listable, access=AccessFs.READ_DIR)
    for path in readable:
        rules.add_path_rule(path, access=_READ | AccessFs.READ_DIR if os.path.isdir(path) else _READ)
    return rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE)


def why_no_landlock() -> str:
    """The cause, as Linux itself gives it when asked for Landlock's version."""
    _libc.syscall(*map(ctypes.c_long, (_CREATE_LANDLOCK_RULESET, 0, 0, 1)))
    if (cause := ctypes.get_errno()) == errno.EOPNOTSUPP:
        return "Landlock is turned off on this machine (an administrator can add it to the boot option lsm=)"
    if cause == errno.EPERM:
        return "Landlock is blocked here, probably by a container's seccomp profile"
    return (
        f"Landlock is missing from this Linux ({os.uname().release}), or a container hides it; "
        "it needs Linux 5.13 or later built with Landlock, which for Red Hat and its kin means 9.6 or later"
    )


def confine(confinement: Confinement, folder: Path, supervisor: socket.socket) -> None:
    """Apply every layer, and send the supervisor the descriptor on which it is asked for consent."""
    os.setsid()
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
    _lower(resource.RLIMIT_FSIZE, confinement.limits.disk + DISK_HEADROOM)
    Path("/proc/self/oom_score_adj").write_text("1000")  # if the machine runs short, a notebook goes first
    account = pwd.getpwnam(confinement.user) if confinement.user else None  # while the list of users can be read
    if rules := confinement.file_rules:
        rules.add_path_rule(folder, access=_OWN_FOLDER).allow_read("/proc/self").apply()
    if account:
        _become(account)
    elif confinement.file_rules:
        _drop_capabilities()
    if confinement.most_tasks:
        _lower(resource.RLIMIT_NPROC, confinement.most_tasks)
    die_with_parent()
    if filters := confinement.filters:
        if filters.consent:
            listener = load_filter(filters, filters.consent, listen=True)
            socket.send_fds(supervisor, [b"+"], [listener])
            os.close(listener)
        load_filter(filters, filters.allow_list)
    supervisor.close()


def limit_address_space(size: int) -> None:
    _lower(resource.RLIMIT_AS, size)


def die_with_parent(by: int = signal.SIGKILL) -> None:
    """Have Linux send this process the signal `by` when its parent ends."""
    _prctl(_SET_PARENT_DEATH_SIGNAL, by)


def adopt_orphans() -> None:
    _prctl(_SET_CHILD_SUBREAPER, 1)


def load_filter(filters: Filters, program: bytes, listen: bool = False) -> int:
    _prctl(_SET_NO_NEW_PRIVILEGES, 1)
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    flags = _NEW_LISTENER if listen else 0
    return _checked(_libc.syscall(ctypes.c_long(filters.seccomp_call), ctypes.c_long(1), ctypes.c_long(flags), header))


def _become(account: pwd.struct_passwd) -> None:
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    _prctl(_SET_NO_NEW_PRIVILEGES, 1)


def _drop_capabilities() -> None:
    header, sets = struct.pack("Ii", _CAPABILITY_VERSION_3, 0), ctypes.create_string_buffer(24)
    _checked(_libc.capget(header, sets))
    # Root may need this one to reach a Python in another user's home. Landlock still decides what is read.
    kept = struct.unpack_from("I", sets, 4)[0] & _CAP_DAC_READ_SEARCH
    _checked(_libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)))


def _lower(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _prctl(option: int, value: int) -> None:
    _checked(_libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
