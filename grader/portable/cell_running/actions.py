"""What a kernel can be asked to do, besides running a cell. The process outside it sends each as an `order`."""

import contextlib
import functools
import importlib
import os
import types
from collections.abc import Callable
from typing import Any

from ..handles.conversation import Transport
from ..handles.execution import run_inside
from ..handles.figures import remember_figures
from ..handles.kernel_end import KernelEnd
from ..handles.running import Tester
from ..leakage import recorder
from ..wire import invoke
from ..wire.calls import MAX_REPLY_BYTES, MAX_REQUEST_BYTES
from ..wire.decoding import decode
from ..wire.encoding import encode
from ..wire.scripts import Script, ScriptOutcome
from .peer_modules import install_peer_modules
from .shell import NotebookShell
from .state import names_kept, state_digest

# The first byte of a reply.
FOR_THE_KERNEL, OUTCOME = b"k", b"o"  # from the process that runs tests
UNCHANGED, CHANGED = b"=", b"!"  # after `watched`
DONE, COPY_ENDED = b"done", b"the copy has ended"


def order(action: str, *args: Any) -> bytes:
    """The request for the method of `Actions` that has this name."""
    return encode((action, *args), MAX_REQUEST_BYTES)


class Actions:
    """What a kernel does on request, besides running cells. `perform` calls the method that a request names."""

    def __init__(self, shell: NotebookShell) -> None:
        self._shell, self._namespace = shell, shell.user_ns
        self._kernel_end = KernelEnd(self._namespace, apart=True)
        self._tester: Tester | None = None

    def perform(self, request: bytes, converse: Transport) -> bytes:
        """Carry out an `order`. In the middle of it, `converse` sends a reply and returns the next request."""
        self._converse = converse
        action, *args = decode(request, MAX_REQUEST_BYTES)
        return getattr(self, action)(*args) or DONE  # an empty reply would mean that the kernel has failed

    def prepare(self, for_experiments: bool, for_figures: bool, is_shown: bool) -> None:
        """Set the kernel up. This must come before the first cell, which may import what the recorder wraps."""
        if not is_shown:  # drawing a figure costs more than most cells
            self._shell.display_formatter.active_types = ["text/plain"]  # type: ignore[union-attr]
        if for_experiments:
            recorder.install()
        if for_figures:
            remember_figures()

    def definitions(self, number: int, source: str) -> None:
        """Run only the imports and definitions of a cell."""
        self._shell.run_definitions(number, source)

    def finish(self, functions: list[str]) -> bytes:
        """After the last cell, put back these functions. Replies with the notes, and the cell of each definition."""
        self._shell.definitions.restore(functions)
        kinds = (types.FunctionType, type)
        defined = {name: value for name, value in self._namespace.items() if name in functions or type(value) in kinds}
        return encode((self._shell.take_notes(), {name: invoke.place_of(value)[0] for name, value in defined.items()}))

    def call(self, function: str, arguments: bytes, through: str, watch: Any) -> bytes:
        """Call a student's function on each tuple of `arguments`. Unless `watch` is None, its fits are recorded."""
        return invoke.answer(self._namespace, function, arguments, None if watch is None else recorder, watch, through)

    def apply(self, module: str, name: str, arguments: bytes) -> bytes:
        """Call a function of the engine, with the notebook's names as its first argument."""
        function = getattr(importlib.import_module(module), name)
        return invoke.answer({name: functools.partial(function, self._namespace)}, name, arguments)

    def forked(self, request: bytes) -> bytes:
        """Perform a request in a copy of this process."""
        reading, writing = os.pipe()

        def answer() -> None:
            itself, reply = os.getpid(), self.perform(request, self._converse)
            if os.getpid() == itself:  # and not a further copy that the student's code has made
                with open(writing, "wb") as pipe:
                    pipe.write(len(reply).to_bytes(4) + reply)

        _in_a_copy(answer)
        os.close(writing)
        with open(reading, "rb") as pipe:
            return pipe.read(int.from_bytes(pipe.read(4))) or COPY_ENDED  # without waiting for the copy's slow exit

    def watched(self, function: str, request: bytes) -> bytes:
        """Perform a request here, and say whether the function left everything as it found it."""
        before = state_digest(self._namespace, function)
        with names_kept(self._namespace):
            reply = self.perform(request, self._converse)
        return (UNCHANGED if before and before == state_digest(self._namespace, function) else CHANGED) + reply

    def fork(self) -> bytes:
        """Let a copy of this process answer the next requests."""
        os.waitpid(_in_a_copy(self.serve), 0)
        return COPY_ENDED

    def serve(self) -> bytes:
        """Answer the next requests, until one is empty."""
        itself, reply = os.getpid(), DONE
        while os.getpid() == itself and (request := self._converse(reply)):
            reply = self.perform(request, self._converse)
        return COPY_ENDED

    def test_inside(self, fields: dict[str, Any]) -> bytes:
        """Run a test here, among the student's names."""
        return _encoded(run_inside(Script(**fields), self._namespace))

    def be_tested(self, message: bytes) -> bytes:
        """Answer the requests of a test that runs in another process, until that test ends."""
        return self._kernel_end.serve(message, self._converse)

    def import_libraries(self, setups: list[str]) -> None:
        """Import what the tests' setups do, so that no test is charged for it. It is a tester's first order."""
        install_peer_modules()
        for setup in setups:
            for line in setup.splitlines():
                if line.startswith(("import ", "from ")) and "pyplot" not in line:
                    with contextlib.suppress(Exception):  # the test that needs it will say so
                        exec(line, {})

    def test(self, fields: dict[str, Any], is_new_kernel: bool, own_folder: bool) -> bytes:
        """Run a test on another kernel's names. A process that gets this order never runs a notebook."""
        if is_new_kernel or self._tester is None:
            if self._tester:
                self._tester.close()
            invoke.seed_generators()
            self._tester = Tester(apart=True, own_folder=own_folder)
        outcome = self._tester.run(Script(**fields), lambda message: self._converse(FOR_THE_KERNEL + message))
        return OUTCOME + _encoded(outcome)


def _encoded(outcome: ScriptOutcome) -> bytes:
    return encode(list(vars(outcome).values()), MAX_REPLY_BYTES)


def _in_a_copy(work: Callable[[], object]) -> int:
    """Do the work in a fork of this process, and return the fork's id without waiting for it."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:  # the dead still count against the limit on processes
            pass
    if copy := os.fork():
        return copy
    try:
        work()
    finally:
        os._exit(0)
