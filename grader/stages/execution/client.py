"""The grader's handle on one running kernel."""

import contextlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from grader.portable.cell_running.hosts import KernelLost
from grader.portable.wire.calls import MAX_REPLY_BYTES
from grader.stages.execution import scratch
from grader.stages.execution.cells import CellRunner
from grader.stages.execution.channel import BadMessage, Channel
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.limits import MAX_OUTPUT_BYTES, START_SECONDS
from grader.stages.execution.outputs import Outputs
from grader.stages.execution.processes import LaunchFailure, last_words
from grader.stages.execution.watchdog import Watchdog

T = TypeVar("T")


class Kernel:
    """A new kernel in a folder that holds the student's `files` and the assignment's `data`. Close it after use.

    Every step has an allowance in seconds, and raises `KernelLost` if the kernel does not survive it.
    """

    def __init__(self, launcher: Launcher, files: Mapping[str, bytes], data: Mapping[str, bytes]) -> None:
        self.seconds = 0.0  # charged for the latest step
        try:
            self._start(launcher, files, data)
        except LaunchFailure:  # the machine may have killed it, and trying again costs less than a new worker
            self._start(launcher, files, data)

    def _start(self, launcher: Launcher, files: Mapping[str, bytes], data: Mapping[str, bytes]) -> None:
        with contextlib.ExitStack() as stack:
            folder = scratch.make_scratch(launcher.root, {**files, **data}, launcher.settings.user)
            stack.callback(scratch.remove, folder)
            process = launcher.start(folder, list(data))
            stack.callback(process.connection.close)
            self._watchdog = Watchdog(process, folder, launcher.settings.limits)
            stack.callback(self._check_disk)
            stack.callback(self._watchdog.close)
            self._channel = Channel(process.connection, self._watchdog.has_ended)
            self._cells = stack.enter_context(contextlib.closing(CellRunner(self._send, self._receive)))
            try:
                self._step(self._receive, START_SECONDS)  # its first message says that it is ready
            except KernelLost:
                raise LaunchFailure(f"a kernel did not start: {last_words(launcher.root)}") from None
            self._watchdog.take_baseline()
            self.close = stack.pop_all().close

    def run_cell(self, number: int, source: str, outputs: Outputs, allowance: float) -> Any:
        """Run a cell, and add what it shows to `outputs`. Returns the kernel's report, which may hold anything."""
        reply = self._step(lambda: self._cells.run(number, source, outputs), allowance)
        self._inspect(spared=reply.get("processes"))
        return reply

    def request(self, allowance: float, payload: bytes = b"", inspect: bool = True) -> bytes:
        """Have the kernel perform an action. `inspect` then ends its other processes and checks what it has in use."""
        copy, reply = self._step(lambda: self._exchange(payload), allowance)
        if inspect:
            self._inspect(copy=copy)
        if not reply:
            raise KernelLost("death")
        return reply

    def _exchange(self, payload: bytes) -> tuple[Any, bytes]:
        """Send an order. Returns the id of the copy that experiments share, if there is one, and the reply."""
        self._send("grader_request", {}, payload)
        while True:
            head, body = self._receive()
            if head.get("msg_type") == "grader_reply":
                return head.get("copy"), body

    def _send(self, kind: str, content: dict[str, Any], payload: bytes = b"") -> None:
        self._channel.send(json.dumps({"msg_type": kind, "content": content}).encode(), payload)

    def _receive(self) -> tuple[dict[str, Any], bytes]:
        return self._channel.receive(MAX_OUTPUT_BYTES, MAX_REPLY_BYTES)

    def _step(self, work: Callable[[], T], allowance: float) -> T:
        self._watchdog.begin_step(allowance)
        try:
            return work()
        except EOFError:
            raise KernelLost(self._watchdog.cause) from None
        except BadMessage:
            raise KernelLost("output") from None
        finally:
            self.seconds = self._watchdog.end_step()

    def _inspect(self, spared: Any = None, copy: Any = None) -> None:
        if not self._watchdog.passes_inspection(spared if isinstance(spared, list) else [], copy):
            raise KernelLost(self._watchdog.cause)

    def _check_disk(self) -> None:
        if self._watchdog.cause != "disk":
            scratch.require_free_space(self._watchdog.folder.parent)
