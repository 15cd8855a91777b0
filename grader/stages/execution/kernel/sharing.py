"""One copy of the kernel for many runs of an experiment. A new copy costs twice as much as a usual run."""

import contextlib
import inspect
import os
import sys
import threading
from multiprocessing.connection import Connection, Pipe

from grader.portable.cell_running.actions import CHANGED, COPY_ENDED, UNCHANGED, Actions
from grader.portable.handles.conversation import Transport
from grader.portable.wire.calls import MAX_REQUEST_BYTES
from grader.portable.wire.decoding import decode

# The warm parent adds the usual libraries. Others may keep what we neither reset nor see, like torch's generator.
known_packages = {*sys.stdlib_module_names, "pyseccomp"}


class SharingActions(Actions):
    """Adds the action `shared`. `copy` is the id of the process that is waiting for the next one, if there is one."""

    copy: int | None = None

    def perform(self, request: bytes, converse: Transport) -> bytes:
        if self.copy and decode(request, MAX_REQUEST_BYTES)[0] != "shared":
            self.end_copy()
        return super().perform(request, converse)

    def shared(self, function: str, request: bytes) -> bytes:
        """Like `forked`, but a copy in which the function left everything as it found it takes the next run too."""
        if not self.copy:
            if unknown_packages():
                return self.forked(request)
            self._start_copy()
        try:
            self._link.send_bytes(function.encode())
            self._link.send_bytes(request)
            reply = self._link.recv_bytes()
        except (EOFError, OSError):
            reply = CHANGED + COPY_ENDED
        if not reply.startswith(UNCHANGED):
            self.end_copy()
        return reply[1:]

    def end_copy(self) -> None:
        """Call this before anything that may change the kernel, which the copy would not follow."""
        copy, self.copy = self.copy, None
        if copy:
            self._link.close()
            with contextlib.suppress(ChildProcessError):
                os.waitpid(copy, 0)

    def _start_copy(self) -> None:
        self._link, theirs = Pipe()
        with theirs:
            if copy := os.fork():
                self.copy = copy
                return
            try:
                self._link.close()
                self._answer_as_copy(theirs)
            finally:
                os._exit(0)

    def _answer_as_copy(self, link: Connection) -> None:
        itself = os.getpid()
        while True:
            modules = len(sys.modules)
            reply = self.watched(link.recv_bytes().decode(), link.recv_bytes())
            if os.getpid() != itself:  # a further copy, which the student's code has made
                return
            is_spent = _has_threads_or_children() or (len(sys.modules) != modules and unknown_packages())
            link.send_bytes(CHANGED + reply[1:] if is_spent else reply)


def unknown_packages() -> set[str]:
    """The loaded packages that are not in `known_packages`. Our stand-ins, which come from no file, do not count."""
    unknown = set()
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        if package not in known_packages and inspect.getattr_static(module, "__file__", None):
            unknown.add(package)
    return unknown


def _has_threads_or_children() -> bool:
    """Threads and processes that each run left would add up to their limits."""
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        return True
    return threading.active_count() > 1
