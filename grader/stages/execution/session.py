"""Runs one submission in sandboxed kernels.

The rules for running a notebook and asking it questions are those of `Questioner`, which the self-check uses too.
This file supplies the kernels.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from grader.portable.cell_running.budget import DEFAULT_BUDGET, DEFAULT_TIMEOUT, Budget
from grader.portable.cell_running.hosts import SYSTEM_CAN_FORK, Cause
from grader.portable.cell_running.notes import Notes
from grader.portable.cell_running.questioning import Questioner
from grader.portable.results import Cell
from grader.portable.wire.scripts import Script
from grader.stages.execution.client import Kernel
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.limits import MAX_NOTEBOOK_OUTPUT_BYTES, MB
from grader.stages.execution.outputs import Outputs


class Session(Questioner):
    """A `Questioner` whose kernels come from a launcher. It adds nothing but this way to make one."""

    def __init__(
        self,
        launcher: Launcher,
        cells: Sequence[Cell],
        files: Mapping[str, bytes] | None = None,
        data: Mapping[str, bytes] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        budget: float = DEFAULT_BUDGET,
        experiments: bool = False,
        scripts: Iterable[Script] = (),
        functions: Iterable[str] = (),
    ) -> None:
        """`files` are the student's and `data` the assignment's; the process that runs `scripts` gets only `data`."""
        host = _GradingHost(launcher, files or {}, data or {})
        super().__init__(host, cells, Budget(timeout, budget), scripts, functions, experiments)


class _GradingHost:
    """The `Host` of grading. Its processes are confined and limited, and it keeps the cells' outputs for feedback."""

    shares_copies = True  # see `kernel/sharing.py`
    tests_have_own_folder = True

    def __init__(self, launcher: Launcher, files: Mapping[str, bytes], data: Mapping[str, bytes]) -> None:
        self.can_fork = SYSTEM_CAN_FORK and not launcher.settings.fresh
        self._launcher, self._files, self._data = launcher, files, data
        self._output_room = MAX_NOTEBOOK_OUTPUT_BYTES

    def start_kernel(self) -> Kernel:
        return Kernel(self._launcher, self._files, self._data)

    def start_tester(self) -> Kernel:
        return Kernel(self._launcher.for_tests(), {}, self._data)

    def run_cell(self, kernel: Kernel, number: int, cell: Cell, allowance: float, notes: Notes | None) -> Any:
        if notes is None:  # a replay, of which nothing is shown
            return kernel.run_cell(number, cell.source, Outputs(room=0), allowance)
        outputs = Outputs(self._output_room)
        report = kernel.run_cell(number, cell.source, outputs, allowance)
        cell.outputs, self._output_room = outputs.items, outputs.room
        was_cut_in_kernel = isinstance(report, dict) and report.get("cut") is True
        if outputs.cut or was_cut_in_kernel:
            cell.note = "This cell's output was too long, and is cut."
            notes.add(f"The output of cell {number} was too long, and is cut.")
        return report

    def describe_limit(self, cause: Cause) -> str:
        limits = self._launcher.settings.limits
        return {
            "memory": f"used more than {limits.memory // MB} MB of memory",
            "disk": f"wrote more than {limits.disk // MB} MB, or too many files",
            "processes": "started too many processes",
            "output": "sent the grader something that it cannot read",
            "death": "crashed the kernel",
        }[cause]
