"""Runs a notebook up to a given place, through kernels that may hang or crash.

A *step* is a cell, given by its number, or a test. A *place* is the number of the last cell that has run. A step that
loses its kernel costs only itself: a new kernel replays the steps before it, and goes on.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from ..results import Cell
from ..wire.decoding import decode
from ..wire.scripts import Script, ScriptOutcome
from ..wire.values import Refused
from .actions import order
from .budget import Budget
from .hosts import Host, Kernel, KernelLost
from .notes import Notes
from .testing import Tests

Step = int | Script
LossStatus = Literal["timeout", "crashed", "unasked"]

_ONLY_SELF_CHECK = re.compile(r"""\s*check\((["']\w+["'])?\)\s*""")  # such a cell does nothing here, so is not run
_PREPARE_SECONDS = 120.0  # for importing libraries, which is no fault of the notebook's


class Replayer:
    """Keeps one kernel at a time, and takes it through the steps. Start reading at `kernel_at`."""

    def __init__(
        self,
        host: Host,
        cells: Sequence[Cell],
        budget: Budget,
        scripts: Iterable[Script],
        functions: Iterable[str],
        experiments: bool,
    ) -> None:
        self.cells = [replace(cell, outputs=[]) for cell in cells]
        self.notes = Notes()
        self.cell_of: dict[str, int] = {}  # where each function and class is defined
        self._host, self._budget, self._tests = host, budget, Tests(host, scripts, budget)
        self._functions, self._experiments = sorted(functions), experiments
        self._end = len(self.cells) + 1  # the place after the last cell, where the definitions are put right
        self._kernel: Kernel | None = None
        self._done: set[Step] = set()  # the steps that the present kernel has been through
        self._reached = 0  # cells up to this number have run once; only that run is shown
        # How often each cell has lost its kernel. After once, only its definitions run. After twice, nothing does.
        self._losses: Counter[int] = Counter()
        self._excused: set[object] = set()  # the steps and questions that have lost a kernel before
        self._first_cut_short = self._end + 1  # the first cell that was not run whole for want of time

    def kernel_at(self, after: int | None = None, with_hidden: bool = False) -> Kernel | None:
        """A kernel that has been through the steps up to a cell, or up to the end, and no more. None if time is up."""
        place = self._place_after(after)
        has_gone_past = any(number in self._done and self._is_code(number) for number in range(place + 1, self._end))
        if self._kernel and has_gone_past:
            self.run_notebook()  # first, as the next kernel may be shown hidden inputs
            self._drop_kernel()
        while self._budget.left > 0:
            kernel = self._kernel or self._new_kernel()
            if all(self._take_step(kernel, step) for step in self._steps_to(place, with_hidden)):
                return kernel if self._budget.left > 0 else None
        return None

    def run_notebook(self) -> None:
        """Run the cells and public tests that have not run yet. Nothing that happens after this is noted."""
        if self._reached < self._end:
            self.kernel_at()
            self._reached = self._end

    def run_scripts(self, scripts: Sequence[Script]) -> list[ScriptOutcome]:
        """The outcome of each test. Those that have not run yet do so now, each at its place."""
        self._tests.add(scripts)
        self.run_notebook()
        for hidden in (False, True):
            waiting = self._tests.waiting(hidden)
            if any(script in waiting for script in scripts):
                self._run_in_place(waiting, hidden)
        unasked = ScriptOutcome("unasked", self._budget.why_unasked)
        return [self._tests.outcomes.get(script, unasked) for script in scripts]

    def was_cut_short(self, after: int | None) -> bool:
        """Whether some cell up to this one, or up to the end, was not run whole for want of time."""
        return self._first_cut_short <= self._place_after(after)

    def start_afresh(self) -> None:
        """Drop a kernel that the grader itself has spoilt. The replay then costs the submission nothing."""
        self._drop_kernel()
        self._budget.replays_are_free = True

    def drop_and_excuse(self, step: object, lost: KernelLost) -> bool:
        """Drop a lost kernel, and return whether the step or question is excused and may be tried again.

        Only its first death is excused, since the machine may have caused it.
        """
        self._drop_kernel()
        self._budget.charge_restart()
        excused = lost.cause == "death" and step not in self._excused
        self._excused.add(step)
        return excused

    def give_up_on(self, subject: str, lost: KernelLost, allowance: float, full: float) -> tuple[LossStatus, str]:
        """The status and the message for a function or a test that lost its kernel. If it hung, later ones get less.

        It was allowed `allowance` seconds, and would have had `full` if the submission had not been short of time.
        """
        if lost.cause == "time":
            self._budget.has_hung = True
            if allowance < full:  # it might yet have been right
                why = f"It was stopped after {allowance:.2g} seconds, as the submission's time was running out."
                return "unasked", why
        status: LossStatus = "timeout" if lost.cause == "time" else "crashed"
        return status, f"{subject} {self._describe(lost, allowance)}."

    def close(self) -> None:
        try:
            self._drop_kernel()
        finally:
            self._tests.drop_tester()

    # The order of the steps

    def _place_after(self, cell: int | None) -> int:
        return self._end if cell is None else min(cell, self._end - 1)

    def _place_of(self, step: Step) -> int:
        return step if isinstance(step, int) else self._place_after(step.after)

    def _steps(self) -> list[Step]:
        """Every cell and test, in the order in which they run."""
        steps: list[Step] = [*range(1, self._end + 1), *self._tests.scripts]
        return sorted(steps, key=self._place_of)

    def _steps_to(self, place: int, with_hidden: bool) -> Iterable[Step]:
        """The steps that the present kernel has yet to take to get to this place."""
        if len(self._done) >= self._end + len(self._tests.scripts):
            return  # the usual case for a question, which so needs no sorting
        for step in self._steps():
            if self._place_of(step) > place:
                return
            if step not in self._done and (isinstance(step, int) or self._tests.is_due(step, with_hidden)):
                yield step

    def _run_in_place(self, scripts: list[Script], hidden: bool) -> None:
        """A kernel that has gone past one of these tests is replaced, and the notebook runs again."""
        steps = self._steps()
        first = min(map(steps.index, scripts))
        gone_past = [step for step in steps[first:] if step in self._done and step != self._end]
        if any(step.is_cell if isinstance(step, Script) else self._is_code(step) for step in gone_past):
            self.start_afresh()
        last = max(scripts, key=self._place_of)
        self.kernel_at(last.after, hidden)
        if hidden:
            self.close()  # both processes have seen what the student must not

    def _is_code(self, number: int) -> bool:
        cell = self.cells[number - 1]
        return cell.kind == "code" and bool(cell.source.strip()) and not _ONLY_SELF_CHECK.fullmatch(cell.source)

    # Taking one step. Each of these returns whether the kernel can go on to the next.

    def _take_step(self, kernel: Kernel, step: Step) -> bool:
        if self._budget.left <= 0:
            return False
        self._done.add(step)
        if isinstance(step, Script):
            return self._run_script(kernel, step)
        survived = self._finish(kernel) if step == self._end else self._run_cell(kernel, step)
        if survived:
            self._reached = max(self._reached, step)
        return survived

    def _run_cell(self, kernel: Kernel, number: int) -> bool:
        if not self._is_code(number) or self._losses[number] > 1:
            return True
        cell, budget, first_run = self.cells[number - 1], self._budget, number > self._reached
        if first_run and budget.left_for_cells <= 0 and not self._losses[number]:
            self._keep_only_definitions(number)
        whole = not self._losses[number]
        allowance = budget.cell_allowance(first_run)
        try:
            if not whole:
                kernel.request(allowance, order("definitions", number, cell.source))
            elif first_run:
                report = self._host.run_cell(kernel, number, cell, allowance, self.notes)
                self.notes.add_report(number, report)
            else:
                self._host.run_cell(kernel, number, cell, allowance, notes=None)
        except KernelLost as lost:
            if not self.drop_and_excuse((number, whole), lost):
                self._lose_cell(number, lost, allowance)
            return False
        finally:
            budget.charge_cell(kernel.seconds, first_run)
        return True

    def _run_script(self, kernel: Kernel, script: Script) -> bool:
        allowance = self._budget.question_allowance()
        try:
            outcome = self._tests.run(script, kernel, allowance)
            if outcome.status == "crashed":
                self._drop_kernel()
        except KernelLost as lost:
            self._tests.drop_tester()
            if self.drop_and_excuse(script, lost):
                return False
            status, message = self.give_up_on("The test", lost, allowance, self._budget.timeout)
            outcome = ScriptOutcome(status, message)
        if not outcome.passed and self.was_cut_short(script.after):
            outcome = ScriptOutcome("unasked", self._budget.why_unasked)
        survived = self._kernel is not None
        self._tests.record(script, outcome, survived)
        return survived

    def _finish(self, kernel: Kernel) -> bool:
        """The last step, which puts back overwritten definitions."""
        if self._losses[self._end] or (self._reached == self._end and not self._functions):
            return True
        try:
            match decode(kernel.request(self._budget.timeout, order("finish", self._functions))):
                case (list(notes), dict(cells)) if self._reached < self._end:
                    self.cell_of = {
                        name: cell for name, cell in cells.items() if type(cell) is int and 0 < cell < self._end
                    }
                    self.notes.add_from_kernel(notes)
        except Refused:
            pass
        except KernelLost as lost:
            if not self.drop_and_excuse(self._end, lost):
                self._losses[self._end] += 1
            return False
        return True

    # Starting and losing kernels

    def _new_kernel(self) -> Kernel:
        self._kernel = kernel = self._host.start_kernel()
        for_figures = any("pyplot" in script.setup + script.source for script in self._tests.scripts)
        is_shown = self._reached < self._end
        if self._experiments or for_figures or not is_shown:
            kernel.request(_PREPARE_SECONDS, order("prepare", self._experiments, for_figures, is_shown))
        return kernel

    def _drop_kernel(self) -> None:
        kernel, self._kernel, self._done = self._kernel, None, set()
        if kernel:
            kernel.close()

    def _keep_only_definitions(self, number: int) -> None:
        """The cells' time is used up before this one's turn, so it is treated as if it had lost a kernel."""
        self._losses[number] = 1
        self._first_cut_short = min(number, self._first_cut_short)
        self.cells[number - 1].note = "Only this cell's definitions were run."
        seconds = self._budget.total_for_cells
        self.notes.add(f"The cells used their {seconds:g} seconds, so later ones gave only their definitions.")

    def _lose_cell(self, number: int, lost: KernelLost, allowance: float) -> None:
        if lost.cause == "time" and allowance < self._budget.timeout:
            self._first_cut_short = min(number, self._first_cut_short)
        self._losses[number] += 1
        if self._reached < self._end:
            what = self._describe(lost, allowance)
            kept = "Only its definitions count." if self._losses[number] == 1 else "It was left out."
            self.cells[number - 1].note = f"This cell {what}. {kept}"
            self.notes.add(f"Cell {number} {what}. {kept}")

    def _describe(self, lost: KernelLost, allowance: float) -> str:
        if lost.cause == "time":
            return f"did not finish within {allowance:.3g} seconds"
        return self._host.describe_limit(lost.cause)
