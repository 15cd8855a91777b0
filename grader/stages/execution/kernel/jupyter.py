"""All that we use of ipykernel: its shell, so that a notebook finds what it found in Jupyter, but not its sockets.

Only public names are used here. `tests/execution/test_libraries.py` says plainly when an upgrade changes one.
"""

import fnmatch
import functools
import logging
from pathlib import Path
from typing import Any

from ipykernel.ipkernel import IPythonKernel
from ipykernel.zmqshell import ZMQInteractiveShell
from jupyter_client.session import Session

from grader.portable.cell_running.shell import NotebookShell
from grader.portable.cell_running.stand_ins import no_input
from grader.portable.patching import when_imported
from grader.stages.execution.kernel.figures import draw_figures_once
from grader.stages.execution.kernel.output import Publisher


class KernelShell(NotebookShell, ZMQInteractiveShell):
    def ask_exit(self) -> None:
        raise SystemExit

    def move_home(self, home: Path) -> None:
        """The shell may have been built in the warm parent. `%cd` and `%store` must not look in that one's home."""
        self.home_dir = self.starting_dir = str(home)
        self.user_ns["_dh"][:] = [home]
        self.db = _Store()


class _Store(dict[str, Any]):
    """IPython's store of visited folders and of `%store`d values, kept in memory."""

    def keys(self, pattern: str = "*") -> list[str]:  # type: ignore[override]
        return fnmatch.filter(self, pattern)


class _Session(Session):
    """Everything that ipykernel would send to a browser passes through here."""

    publisher: Publisher | None = None

    def send(self, stream: Any, msg_or_type: Any, content: Any = None, *args: Any, **kwargs: Any) -> None:
        if self.publisher and isinstance(msg_or_type, str):
            self.publisher.show(msg_or_type, content)
        elif self.publisher:
            self.publisher.show(msg_or_type["msg_type"], msg_or_type["content"])


@functools.cache
def the_shell() -> KernelShell:
    """It needs no socket and no thread, so a warm parent can build it once for all kernels."""
    log = logging.getLogger("kernel")
    log.disabled = True
    kernel = IPythonKernel.instance(session=_Session(key=b""), shell_class=KernelShell, log=log)
    kernel.raw_input = kernel.getpass = no_input  # type: ignore[method-assign]
    shell: Any = kernel.shell
    shell.extension_manager.load_extension("storemagic")  # as Jupyter does
    # We show our own tracebacks. IPython would still render each for its history, at the cost of a hundred cells.
    shell.InteractiveTB.structured_traceback = lambda *args, **kwargs: []
    when_imported("matplotlib.backends.backend_agg", draw_figures_once)
    return shell


def send_outputs_to(publisher: Publisher) -> None:
    _Session.publisher = publisher
