"""The processes in which `check.py` runs a saved notebook and its tests. There is no sandbox here."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any

from ..cell_running.actions import Actions
from ..cell_running.budget import Budget, default_budget
from ..cell_running.hosts import SYSTEM_CAN_FORK, Cause, KernelLost
from ..cell_running.notes import Notes
from ..cell_running.questioning import Questioner
from ..cell_running.shell import NotebookShell
from ..errors import UsageError
from ..marking.procedure import Marking
from ..results import Cell
from .handout import Handout

_START_SECONDS = 300  # the first import of the libraries can take minutes on a slow disk


def start_notebook(handout: Handout, home: Path, marking: Marking) -> Questioner:
    """The notebook of this marking, which runs in `home` by the same rules as in grading."""
    host = _StudentsHost(home, [str(handout.folder / name) for name in handout.data], marking.arrangement.opening)
    budget = Budget(handout.timeout, default_budget(handout.timeout))
    return Questioner(host, marking.arrangement.cells, budget, marking.scripts, marking.functions, handout.watches_fits)


class _StudentsHost:
    """The `Host` of the self-check. It sets no limit but time, and keeps no outputs."""

    can_fork = SYSTEM_CAN_FORK
    shares_copies = False
    tests_have_own_folder = False

    def __init__(self, home: Path, data: list[str], opening: str) -> None:
        self._home, self._data, self._opening = home, data, opening

    def start_kernel(self) -> "_Process":
        kernel = _Process(self._home, self._data)
        if self._opening:
            kernel.request(_START_SECONDS, (0, self._opening))
        return kernel

    def start_tester(self) -> "_Process":
        return _Process(self._home, self._data)

    def run_cell(self, kernel: "_Process", number: int, cell: Cell, allowance: float, notes: Notes | None) -> Any:
        return kernel.request(allowance, (number, cell.source))

    def describe_limit(self, cause: Cause) -> str:
        return "crashed Python"


class _Process:
    """A Python that runs `serve`. Both ends are the student's own, so they exchange pickles."""

    def __init__(self, home: Path, data: list[str]) -> None:
        self.seconds = 0.0
        root = Path(__file__).parents[__name__.count(".")]  # the folder from which this module can be imported
        code = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"
        settings = {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "OMP_NUM_THREADS": "1"}
        command, pipe = [sys.executable, "-P", "-c", code, str(root)], subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=os.environ | settings, start_new_session=True
        )
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_read_all, args=(self._process.stdout, self._answers), daemon=True).start()
        try:
            self.request(_START_SECONDS, (home, data))
        except KernelLost:
            self.close()
            raise UsageError("Python did not start for the notebook. Its own message, if any, is above") from None

    def request(self, allowance: float, payload: Any, inspect: bool = True) -> Any:
        assert self._process.stdin
        began = time.monotonic()
        try:
            _send(payload, self._process.stdin)
            answer = self._answers.get(timeout=allowance)
        except queue.Empty:
            raise KernelLost("time") from None
        except OSError:
            answer = None
        finally:
            self.seconds = time.monotonic() - began
        if not answer:
            raise KernelLost("death")
        return answer

    def close(self) -> None:
        """Also ends what the notebook started, such as joblib's workers."""
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True)
        else:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._process.stdin.close()  # type: ignore[union-attr]


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _read_all(pipe: IO[bytes], answers: "queue.SimpleQueue[Any]") -> None:
    with pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            answers.put(pickle.load(pipe))
    answers.put(None)


def serve() -> None:
    """The main loop of a `_Process`. A request is an order for `Actions` as bytes, or a cell's number and source."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    shell = NotebookShell.instance()
    shell.settle_in(*pickle.load(orders))
    actions, itself = Actions(shell), os.getpid()
    with open(os.devnull, "r+b") as nothing:  # so that the notebook neither reads the orders nor prints among replies
        for descriptor in (0, 1, 2):
            os.dup2(nothing.fileno(), descriptor)

    def converse(answer: Any) -> Any:
        _send(answer, answers)
        return pickle.load(orders)

    answer: Any = "ready"
    try:
        while os.getpid() == itself:  # and not a copy that the notebook has made
            request = converse(answer)
            if isinstance(request, bytes):
                answer = actions.perform(request, converse)
            else:
                answer = {"failure": shell.run_numbered(*request), "notes": shell.take_notes()}
    finally:
        os._exit(0)  # without waiting for the notebook's threads
