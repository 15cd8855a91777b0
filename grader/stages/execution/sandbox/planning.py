"""Finding out which layers of confinement this system has."""

import os
import pwd
import subprocess
from dataclasses import dataclass

import psutil
from py_landlock import LandlockError

from grader.portable.errors import UsageError
from grader.stages.execution.limits import Limits
from grader.stages.execution.sandbox.confinement import Confinement, load_filter, system_rules, why_no_landlock
from grader.stages.execution.sandbox.consent import check_consent_can_be_given
from grader.stages.execution.sandbox.syscalls import Filters, compile_filters
from grader.stages.execution.settings import UNCONFINED, CannotConfine

_LANDLOCK_GUARDS_SIGNALS = 6  # from this version of Landlock, which came with Linux 6.12
_SPARE_TASKS = 512  # bounds what runaway forking achieves before the watchdog's next look


@dataclass(frozen=True)
class Wanted:
    """What the grader asks of a supervisor. It names no private path unless a user's rights must be checked."""

    limits: Limits
    sandbox: bool
    user: str | None
    readable: list[str]
    listable: list[str]
    private: list[str]


def plan(wanted: Wanted) -> tuple[Confinement, str]:
    """Every layer that works here, and their description for the instructor."""
    layers, rules, filters = [], None, None
    if wanted.sandbox:
        lacking = []
        try:
            rules = system_rules(wanted.readable, wanted.listable)
            layers.append(f"Landlock ABI {rules.abi_version}")
        except (LandlockError, OSError):
            lacking.append(why_no_landlock())
        try:
            signals_are_guarded = bool(wanted.user or (rules and rules.abi_version >= _LANDLOCK_GUARDS_SIGNALS))
            filters = _best_filters(signals_are_guarded)
            layers.append("seccomp" if filters.consent else "seccomp without a listener")
        except (RuntimeError, OSError) as error:
            lacking.append(f"seccomp cannot be used ({error})")
        if lacking and not wanted.user:
            other_way = ". As root, you can pass --run-as USER for partial protection" if os.geteuid() == 0 else ""
            raise CannotConfine(" and ".join(lacking) + other_way)
    if wanted.user:
        _check_rights(wanted.user, [] if rules else wanted.private)
        layers.append(f"the unprivileged user {wanted.user}")
    if not layers:
        return Confinement(wanted.limits), UNCONFINED
    most_tasks = None if filters and filters.consent else _tasks_of(wanted.user) + _SPARE_TASKS
    confinement = Confinement(wanted.limits, rules, filters, wanted.user, most_tasks)
    return confinement, f"{'sandbox' if rules and filters else 'partial'}: {', '.join(layers)}, resource limits"


def _check_rights(user: str, private: list[str]) -> None:
    account = pwd.getpwnam(user)

    def reaches(path: str) -> bool:
        command = ["test", "-x" if os.path.isdir(path) else "-r", path]
        return not subprocess.run(command, user=account.pw_uid, group=account.pw_gid, extra_groups=[]).returncode

    # Otherwise imports would fail inside the notebook, and look like the student's fault.
    for path in (os.__file__, psutil.__file__, __file__):
        if not reaches(path):
            raise UsageError(f"--run-as {user}: that user cannot read {path}; install Python where all users can")
    if exposed := next(filter(reaches, private), None):
        raise UsageError(f"--run-as {user}: that user can read {exposed}; close it with `chmod go-rwx`")


def _tasks_of(user: str | None) -> int:
    uid = pwd.getpwnam(user).pw_uid if user else os.getuid()
    running = (process.info for process in psutil.process_iter(["uids", "num_threads"]))
    return sum(info["num_threads"] or 1 for info in running if info["uids"] and info["uids"].real == uid)


def _best_filters(signals_are_guarded: bool) -> Filters:
    """Old kernels have no listener, and WSL2 may have taken the only one. The list of allowed calls needs none."""
    try:
        return _tried(compile_filters(listener=True))
    except (OSError, AttributeError):  # the second, where libseccomp is too old to know of listeners
        return _tried(compile_filters(listener=False, signals=signals_are_guarded))


def _tried(filters: Filters) -> Filters:
    """Load them in a copy of this process, and raise what that raises."""
    if (child := os.fork()) == 0:
        try:
            if filters.consent:
                check_consent_can_be_given(load_filter(filters, filters.consent, listen=True))
            load_filter(filters, filters.allow_list)
        except OSError as error:
            os._exit(error.errno or 1)
        os._exit(0)
    if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise OSError(code, os.strerror(code))
    return filters
