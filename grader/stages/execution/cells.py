"""Running cells with nbclient over our own channel. This is all that we use of nbclient, and all of it is public."""

import asyncio
import logging
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionComplete
from nbformat import NotebookNode

from grader.stages.execution.channel import BadMessage
from grader.stages.execution.outputs import Outputs

_REQUEST = {"msg_id": "cell"}  # one cell runs at a time, so every message belongs to it
# What an output of the wrong shape raises when it is read.
_WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError)

_log = logging.getLogger("grader.kernel")
_log.disabled = True


class CellRunner:
    """Plays the part of jupyter_client's kernel client, whose ZeroMQ sockets cost more than most cells take to run."""

    def __init__(self, send: Callable[..., None], receive: Callable[[], tuple[dict[str, Any], bytes]]) -> None:
        self._send, self._receive = send, receive
        self._runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        # After an interrupt, nbclient calls the cancelled cell a dead kernel, and asyncio would print that.
        self._runner.get_loop().set_exception_handler(lambda loop, context: None)
        self._driver: _Driver | None = None
        self.iopub_channel = SimpleNamespace(get_msg=self._next_output)
        self.shell_channel = SimpleNamespace(get_msg=self._acknowledgement)

    def run(self, number: int, source: str, outputs: Outputs) -> dict[str, Any]:
        """Run one cell, add what it shows to `outputs`, and return the content of the kernel's reply."""
        if self._driver is None:
            # The watchdog keeps the time, so nbclient's own limit is put out of reach.
            self._driver = _Driver(NotebookNode(cells=[None]), record_timing=False, iopub_timeout=10**6, log=_log)
        driver = self._driver
        driver.kc = self  # type: ignore[assignment]
        driver.outputs, self._number = outputs, number
        cell = NotebookNode(cell_type="code", source=source, metadata=NotebookNode())
        self._runner.get_loop().run_until_complete(driver.async_execute_cell(cell, 0))
        return driver.reply

    def close(self) -> None:
        self._runner.close()

    def execute(self, code: str, **ignored: Any) -> str:
        self._send("execute_request", {"code": code, "number": self._number})
        return _REQUEST["msg_id"]

    def is_alive(self) -> bool:
        return True  # the channel says when it is not

    def _next_output(self, timeout: object = None) -> dict[str, Any]:
        return {**self._receive()[0], "parent_header": _REQUEST}

    def _acknowledgement(self, timeout: object = None) -> dict[str, Any]:
        """The kernel's own reply comes behind the outputs, and a cell that fails never stops a run."""
        return {"parent_header": _REQUEST, "content": {"status": "ok"}}


class _Driver(NotebookClient):
    outputs: Outputs
    reply: dict[str, Any]

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> None:
        try:
            if msg["msg_type"] == "execute_reply":
                self.reply = dict(msg["content"])
                raise CellExecutionComplete
            self.outputs.add(msg["msg_type"], msg["content"])
        except _WRONG_SHAPE as error:
            raise BadMessage from error
