"""Runs one submission in sandboxed kernels. Most of the logic is in `Questioner`, which the self-check uses too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from grader.portable.cell_running.actions import order
from grader.portable.cell_running.budget import Budget
from grader.portable.cell_running.questioning import Questioner
from grader.portable.results import Cell
from grader.portable.wire.calls import Outcome
from grader.portable.wire.scripts import Script
from grader.stages.execution.client import Kernel, KernelLost
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.limits import DEFAULT_BUDGET, DEFAULT_TIMEOUT, MAX_NOTEBOOK_OUTPUT_BYTES, MB
from grader.stages.execution.outputs import Outputs


class Session(Questioner):
    """Runs a notebook and answers questions about it. `cells` gains the outputs, and `notes` says what went wrong."""

    Lost = KernelLost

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
        """`files` are the student's and `data` the assignment's; the process that runs `scripts` gets only `data`.

        `experiments` says that some calls will be watched for leaks. `functions` are the names whose last real
        definition counts, whatever the notebook did to them afterwards.
        """
        super().__init__(cells, Budget(timeout, budget), scripts, functions, experiments)
        self._launcher, self._files, self._data = launcher, files or {}, data or {}
        self._output_room = MAX_NOTEBOOK_OUTPUT_BYTES
        self.can_fork = self.can_fork and not launcher.settings.fresh

    def _request(
        self, request: bytes, after: int | None, apart: bool, function: str = "", seconds: float | None = None
    ) -> bytes | Outcome:
        if apart and function and self.can_fork and not self._in_fork:
            # The runs of an experiment share one copy of the kernel: see `kernel/sharing.py`.
            request, apart = order("shared", function, request), False
        return super()._request(request, after, apart, function, seconds)

    def _start_kernel(self) -> Kernel:
        return Kernel(self._launcher, self._files, self._data)

    def _start_tester(self) -> Kernel:
        return Kernel(self._launcher.for_tests(), {}, self._data)

    def _run_whole_cell(self, kernel: Kernel, number: int, allowance: float, first_run: bool) -> Any:
        cell, outputs = self.cells[number - 1], Outputs(self._output_room if first_run else 0)
        report = kernel.run_cell(number, cell.source, outputs, allowance)
        if first_run:
            cell.outputs, self._output_room = outputs.items, outputs.room
            outputs.cut |= isinstance(report, dict) and report.get("cut") is True
            if outputs.cut:
                cell.note = "This cell's output was too long, and is cut."
                self._note(f"The output of cell {number} was too long, and is cut.")
        return report

    def _describe_limit(self, cause: str) -> str:
        limits = self._launcher.settings.limits
        return {
            "memory": f"used more than {limits.memory // MB} MB of memory",
            "disk": f"wrote more than {limits.disk // MB} MB, or too many files",
            "processes": "started too many processes",
            "output": "sent the grader something that it cannot read",
            "death": "crashed the kernel",
        }[cause]
