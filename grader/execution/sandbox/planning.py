"""Finding out which layers of confinement this system has."""

import os
import pwd
import subprocess
from dataclasses import dataclass

import psutil
from py_landlock import LandlockError

from grader.errors import UsageError
from grader.execution.limits import Limits
from grader.execution.sandbox.confinement import Confinement, load_filter, system_rules
from grader.execution.sandbox.syscalls import Filters, compile_filters
from grader.execution.settings import UNCONFINED, cannot_confine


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
    """The confinement to apply, and its description for the instructor."""
    layers, rules, filters = [], None, None
    if wanted.sandbox:
        lacking = []
        try:
            rules = system_rules(wanted.readable, wanted.listable)
            layers.append(f"Landlock ABI {rules.abi_version}")
        except LandlockError:
            lacking.append("Landlock is missing or turned off (it needs Linux 5.13)")
        try:
            filters = _working_filters()
            layers.append("seccomp")
        except (RuntimeError, OSError) as error:
            lacking.append(f"seccomp cannot be used ({error})")
        if lacking and not wanted.user:
            raise UsageError(cannot_confine(" and ".join(lacking)))
    if wanted.user:
        _check_rights(wanted.user, [] if rules else wanted.private)
        layers.append(f"the unprivileged user {wanted.user}")
    confinement = Confinement(wanted.limits, rules, filters, wanted.user)
    if not layers:
        return confinement, UNCONFINED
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


def _working_filters() -> Filters:
    filters = compile_filters()
    if (child := os.fork()) == 0:
        try:
            load_filter(filters, filters.consent, listen=True)
        except OSError as error:
            os._exit(error.errno or 1)
        os._exit(0)
    if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise OSError(code, os.strerror(code))
    return filters
