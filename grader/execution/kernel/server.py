"""An ipykernel with two sockets and one thread, which also answers the grader's calls."""

import contextlib
import functools
import logging
import os
import sys
from typing import Any, ClassVar

import zmq
from ipykernel.ipkernel import IPythonKernel
from ipykernel.zmqshell import ZMQInteractiveShell

from grader.execution.kernel.output import Publisher, TextStream
from grader.execution.messages import UndatedSession
from grader.leakage import recorder
from grader.notebook.shell import NotebookShell
from grader.notebook.stand_ins import no_input
from grader.wire import invoke
from grader.wire.calls import MAX_REQUEST_BYTES
from grader.wire.decoding import decode
from grader.wire.encoding import encode


class _Shell(NotebookShell, ZMQInteractiveShell):
    def ask_exit(self) -> None:
        raise SystemExit


class GradingKernel(IPythonKernel):
    shell: Any
    shell_stream: Any = None  # a bare socket: queueing a reply costs as much as running a short cell
    msg_types: ClassVar[list[str]] = ["execute_request", "grader_request"]  # type: ignore[misc]
    publisher: Publisher
    pid = 0

    async def do_execute(self, code: str, *args: Any, cell_id: Any = None, **kwargs: Any) -> dict[str, Any]:
        self.publisher.begin_cell()
        failure = self.shell.run_numbered(int(cell_id), code)
        self._end_stray_copy()
        self.publisher.send_text()
        return {
            "status": "ok",
            "failure": failure,
            "notes": self.shell.take_notes(),
            "opened": sorted(self.shell.data_paths.opened),
            "cut": self.publisher.cut,
        }

    def grader_request(self, stream: Any, ident: Any, parent: dict[str, Any]) -> None:
        payload = bytes(parent["buffers"][0]) if parent["buffers"] else b""
        try:
            reply = self._perform(payload, **parent["content"])
        except BaseException:  # the notebook broke our code; an empty reply costs this step and no waiting
            reply = b""
        self._end_stray_copy()
        self.session.send(stream, "grader_reply", {}, parent, ident, [reply])  # type: ignore[union-attr]

    def _perform(self, payload: bytes, action: str, function: str = "", number: int = 0) -> bytes:
        namespace = self.shell.user_ns
        match action:
            case "call":
                return invoke.answer(namespace, function, payload)
            case "experiment" | "experiment in a fork":
                arguments, watch = decode(payload, MAX_REQUEST_BYTES)
                watcher = None if watch is None else recorder
                call = functools.partial(invoke.answer, namespace, function, arguments, watcher, watch)
                return call() if action == "experiment" else _in_a_fork(call)
            case "definitions":
                self.shell.run_definitions(number, payload.decode())
            case "prepare recording":
                recorder.install()
            case "start recording":
                recorder.start(decode(payload, MAX_REQUEST_BYTES))
            case "stop recording":
                return encode(recorder.stop(namespace))
        return b"done"

    def _end_stray_copy(self) -> None:
        if os.getpid() != self.pid:  # the notebook forked, and the child has come back here
            os._exit(0)

    def _publish_status(self, status: str, channel: str, parent: Any = None) -> None:
        # nbclient waits for `idle` after a cell, and the grader for `starting`. Nobody reads the rest.
        after_cell = status == "idle" and self.get_parent("shell")["header"]["msg_type"] == "execute_request"
        if after_cell or status == "starting":
            super()._publish_status(status, channel, parent)

    def _publish_execute_input(self, *args: Any) -> None:
        """The grader knows what it sent."""


def _in_a_fork(call: Any) -> bytes:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:  # the dead still count against the limit on processes
            pass
    reading, writing = os.pipe()
    if os.fork() == 0:
        try:
            itself, reply = os.getpid(), call()
            if os.getpid() == itself:
                with open(writing, "wb") as pipe:
                    pipe.write(len(reply).to_bytes(4) + reply)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        return pipe.read(int.from_bytes(pipe.read(4)))  # without waiting for the copy's slow exit


@functools.cache
def the_kernel() -> GradingKernel:
    """Everything that needs no socket and no thread, so that a warm parent can build it once."""
    GradingKernel._execute_sleep.default_value = 0
    log = logging.getLogger("kernel")
    log.disabled = True
    kernel = GradingKernel.instance(session=UndatedSession(key=b"", check_pid=False), shell_class=_Shell, log=log)
    kernel.raw_input = kernel.getpass = no_input  # type: ignore[method-assign]
    return kernel


def serve(kernel: GradingKernel, listeners: list[int], key: bytes) -> None:
    context = zmq.Context()
    shell_socket, iopub_socket = context.socket(zmq.ROUTER), context.socket(zmq.XPUB)
    iopub_socket.sndhwm = 0  # a publisher with a limit drops messages when the grader is slow
    if listeners:
        for number, (socket, listener) in enumerate(zip((shell_socket, iopub_socket), listeners, strict=True)):
            os.set_blocking(listener, False)
            socket.setsockopt(zmq.USE_FD, listener)
            socket.bind(f"ipc://{number}")
    else:
        ports = [socket.bind_to_random_port("tcp://127.0.0.1") for socket in (shell_socket, iopub_socket)]
        print(*ports, flush=True)
    with open(os.devnull, "r+b") as nothing:
        for descriptor in (0, 1, 2):
            os.dup2(nothing.fileno(), descriptor)

    kernel.pid = os.getpid()
    kernel.session.key = key  # type: ignore[union-attr]
    kernel.publisher = kernel.iopub_socket = publisher = Publisher(kernel, iopub_socket)
    kernel.shell.displayhook.pub_socket = kernel.shell.display_pub.pub_socket = publisher
    sys.stdout, sys.stderr = TextStream("stdout", publisher), TextStream("stderr", publisher)
    iopub_socket.recv()  # the grader's subscription: what is published before it is lost

    kernel.start()
    kernel.shell_stream = shell_socket
    while True:
        # No handler ever waits, so none needs an event loop. That leaves it free for a cell that awaits.
        with contextlib.suppress(StopIteration):
            kernel.dispatch_shell(shell_socket.recv_multipart(copy=False)).send(None)
            raise RuntimeError("this version of ipykernel needs an event loop")
