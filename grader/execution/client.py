"""One running kernel, driven through nbclient."""

import asyncio
import contextlib
import functools
import json
import logging
import os
from collections.abc import Coroutine, Mapping
from typing import Any

import zmq
from jupyter_client.client import KernelClient
from nbclient import NotebookClient
from nbformat import NotebookNode

from grader.execution import scratch
from grader.execution.channel import Channel
from grader.execution.launcher import Launcher, LaunchFailure, last_words
from grader.execution.limits import MAX_OUTPUT_BYTES, MB
from grader.execution.messages import UndatedSession
from grader.execution.outputs import OUTPUT_TYPES, Outputs
from grader.execution.watchdog import Cause, Watchdog
from grader.wire.calls import MAX_REPLY_BYTES

_START_SECONDS = 600
# What nonsense on a socket raises on its way through jupyter_client, nbclient and our own reading.
_NONSENSE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, AssertionError, OverflowError)

_log = logging.getLogger("grader.kernel")
_log.disabled = True


class KernelLost(Exception):
    """The kernel is gone, or must not be used again."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


@functools.cache
def _context(pid: int) -> zmq.Context[zmq.Socket[bytes]]:
    """One for each process, since a context does not survive a fork."""
    context = zmq.Context()
    context.setsockopt(zmq.MAXMSGSIZE, MAX_REPLY_BYTES + MB)
    context.setsockopt(zmq.RCVHWM, 4)
    context.setsockopt(zmq.RECONNECT_IVL, -1)
    return context


def _unpack(data: bytes) -> Any:
    if len(data) > MAX_OUTPUT_BYTES:
        raise ValueError("too long to parse")
    return json.loads(data)


class _Client(KernelClient):
    shell_channel_class = iopub_channel_class = Channel  # type: ignore[assignment]
    cell_number = 0

    def execute(self, code: str, *args: Any, **kwargs: Any) -> str:
        message = self.session.msg("execute_request", {"code": code}, metadata={"cellId": str(self.cell_number)})
        self.shell_channel.send(message)
        return str(message["header"]["msg_id"])

    async def is_alive(self) -> bool:
        return True  # the watchdog says when it is not


class _Driver(NotebookClient):
    outputs: Outputs
    reply: Any

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> NotebookNode | None:
        if msg["msg_type"] in OUTPUT_TYPES:
            self.outputs.add(msg["msg_type"], msg["content"])
        elif msg["msg_type"] == "clear_output":
            self.outputs.items.clear()
        elif msg["msg_type"] == "status":
            super().process_message({"msg_type": "status", "content": {**msg["content"], "transient": None}}, cell, 0)
        return None

    async def _check_raise_for_error(self, cell: NotebookNode, cell_index: int, exec_reply: Any) -> None:
        self.reply = exec_reply["content"]


class Kernel:
    """Every step has an allowance in seconds, and raises `KernelLost` if the kernel does not survive it."""

    def __init__(self, launcher: Launcher, files: Mapping[str, bytes], data: Mapping[str, bytes]) -> None:
        self.seconds = 0.0  # charged for the latest step
        with contextlib.ExitStack() as stack:
            folder = scratch.make_scratch(launcher.root, {**files, **data}, launcher.settings.user)
            stack.callback(scratch.remove, folder)
            process = launcher.start(folder, list(data))
            self._loop = asyncio.SelectorEventLoop()
            stack.callback(self._close_loop)
            self._ended = self._loop.create_future()
            self._watchdog = Watchdog(process, folder, launcher.settings.limits, self._note_end)
            stack.callback(self._check_disk)
            stack.callback(self._watchdog.close)
            self._connect(process.connection_info, stack)
            try:
                self._wait_for(asyncio.wait_for(self._client.iopub_channel.get_msg(), _START_SECONDS))
            except KernelLost:
                raise LaunchFailure(f"a kernel did not start: {last_words(launcher.root)}") from None
            self._watchdog.take_baseline()
            self.close = stack.pop_all().close

    def run_cell(self, number: int, source: str, outputs: Outputs, allowance: float) -> Any:
        """Returns the content of the kernel's reply, which may be anything."""
        self._client.cell_number, self._driver.outputs = number, outputs
        cell = NotebookNode(cell_type="code", source=source, metadata=NotebookNode())
        self._step(self._driver.async_execute_cell(cell, 0), allowance)
        return self._driver.reply

    def request(self, allowance: float, payload: bytes = b"", **content: Any) -> bytes:
        if reply := self._step(self._exchange(payload, content), allowance):
            return bytes(reply)
        raise KernelLost("death")

    async def _exchange(self, payload: bytes, content: dict[str, Any]) -> Any:
        channel = self._client.shell_channel
        sent = self._client.session.send(channel.socket, "grader_request", content, buffers=[payload])
        while True:
            reply = await channel.get_msg()
            if sent and reply["parent_header"].get("msg_id") == sent["header"]["msg_id"]:
                return reply["buffers"][0]

    def _connect(self, info: Any, stack: contextlib.ExitStack) -> None:
        session = UndatedSession(key=info["key"])
        session.unpack = _unpack
        self._client = _Client(context=_context(os.getpid()), session=session, log=_log)
        self._client.load_connection_info(info)
        for channel in (self._client.shell_channel, self._client.iopub_channel):
            stack.callback(channel.close)
        self._driver = _Driver(NotebookNode(cells=[None]), record_timing=False, iopub_timeout=10**6, log=_log)
        self._driver.kc = self._client

    def _step(self, work: Coroutine[Any, Any, Any], allowance: float) -> Any:
        self._watchdog.begin_step(allowance)
        try:
            result = self._wait_for(work)
        finally:
            self.seconds = self._watchdog.end_step()
        if not self._watchdog.passes_inspection():
            raise KernelLost(self._watchdog.cause)
        return result

    def _wait_for(self, work: Coroutine[Any, Any, Any]) -> Any:
        task = self._loop.create_task(work)
        self._loop.run_until_complete(asyncio.wait([task, self._ended], return_when=asyncio.FIRST_COMPLETED))
        if not task.done():
            raise KernelLost(self._watchdog.cause)
        try:
            return task.result()
        except _NONSENSE as error:
            raise KernelLost("output") from error

    def _note_end(self) -> None:
        self._loop.call_soon_threadsafe(self._ended.set_result, None)

    def _check_disk(self) -> None:
        if self._watchdog.cause != "disk":
            scratch.require_free_space(self._watchdog.folder.parent)

    def _close_loop(self) -> None:
        self._loop.set_exception_handler(lambda loop, context: None)
        while tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self._loop.run_until_complete(asyncio.wait(tasks))
        self._loop.close()
