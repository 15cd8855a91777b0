"""The kernel's main loop: run the cell or perform the action that the grader sends, and reply."""

import json
import multiprocessing
import os
import sys
from typing import NoReturn

from grader.stages.execution.channel import Channel
from grader.stages.execution.kernel.jupyter import KernelShell, send_outputs_to
from grader.stages.execution.kernel.output import Publisher, TextStream, message_head
from grader.stages.execution.kernel.sharing import SharingActions


class Server:
    def __init__(self, shell: KernelShell, channel: Channel) -> None:
        self._shell, self._channel = shell, channel
        self._publisher = Publisher(channel)
        self._actions = SharingActions(shell)
        self._pid = os.getpid()

    def serve(self) -> NoReturn:
        with open(os.devnull, "r+b") as nothing:
            for descriptor in (0, 1, 2):
                os.dup2(nothing.fileno(), descriptor)
        send_outputs_to(self._publisher)
        sys.stdout, sys.stderr = TextStream("stdout", self._publisher), TextStream("stderr", self._publisher)
        try:
            self._channel.send(message_head("ready", {}))
            while True:
                head, payload = self._channel.receive()
                if head["msg_type"] == "execute_request":
                    self._run_cell(**head["content"])
                else:
                    self._perform(payload)
        finally:
            os._exit(0)  # without waiting for the notebook's threads

    def _run_cell(self, code: str, number: int) -> None:
        self._actions.end_copy()
        self._publisher.begin_cell()
        failure = self._shell.run_numbered(number, code)
        self._end_stray_copy()
        self._publisher.end_cell()
        reply = {
            "failure": failure,
            "notes": self._shell.take_notes(),
            "cut": self._publisher.cut,
            "processes": [child.pid for child in multiprocessing.active_children()],  # a later cell may join them
        }
        self._channel.send(message_head("execute_reply", reply))

    def _perform(self, payload: bytes) -> None:
        try:
            reply = self._actions.perform(payload, self._converse)
        except BaseException:  # the notebook broke our code; an empty reply costs this step and no waiting
            reply = b""
        self._end_stray_copy()
        self._reply(reply)

    def _converse(self, reply: bytes) -> bytes:
        """Answer the pending request in the middle of an action, and return the payload of the next one."""
        self._reply(reply)
        return self._channel.receive()[1]

    def _reply(self, reply: bytes) -> None:
        self._channel.send(json.dumps({"msg_type": "grader_reply", "copy": self._actions.copy}).encode(), reply)

    def _end_stray_copy(self) -> None:
        if os.getpid() != self._pid:  # the notebook forked, and the child has come back here
            os._exit(0)
