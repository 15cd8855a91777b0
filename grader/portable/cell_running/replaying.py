"""Runs a notebook up to a given place, through kernels that may hang or crash.

A *step* is a cell, given by its number, or a test. A *place* is the number of the last cell that has run. A step that
loses its kernel costs only itself: a new kernel replays the steps before it, and goes on.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Protocol, Self

from ..results import Cell
from ..wire.calls import clean_text
from ..wire.decoding import decode
from ..wire.scripts import Script
from ..wire.values import Refused
from .actions import order
from .budget import Budget

LossStatus = Literal["timeout", "crashed"]

_ONLY_SELF_CHECK = re.compile(r"""\s*check\((["']\w+["'])?\)\s*""")
_MAX_NOTES = 40
_MAX_NOTE_CHARACTERS = 300
_MAX_LINE_NUMBER = 10**9  # a larger one is forged, and could fill the page with digits
_PREPARE_SECONDS = 120.0  # for importing libraries, which is no fault of the notebook's


class Kernel(Protocol):
    """A process that performs the orders of `actions.py`."""

    seconds: float  # charged for the latest step

    def request(self, allowance: float, payload: bytes, inspect: bool = True) -> bytes:
        """Raises the replayer's `Lost` unless the kernel survives. `inspect` ends the processes that it started."""

    @property
    def close(self) -> Any: ...


class Replayer:
    """A subclass says how kernels start and run a cell, and how a test runs."""

    Lost: ClassVar[Any]  # the exception for a kernel that is gone; it has a `cause`, such as "time" or "death"

    def __init__(
        self,
        cells: Sequence[Cell],
        budget: Budget,
        scripts: Iterable[Script],
        functions: Iterable[str],
        experiments: bool,
    ) -> None:
        self.cells = [replace(cell, outputs=[]) for cell in cells]
        self.notes: list[str] = []
        self._budget, self._scripts, self._functions = budget, list(scripts), sorted(functions)
        self._experiments = experiments
        self._end = len(self.cells) + 1  # the place after the last cell, where the definitions are put right
        self._kernel: Kernel | None = None
        self._done: set[int | Script] = set()  # the cells and tests that the present kernel has been through
        self._reached = 0  # cells up to this number have run once; only that run is shown
        # How often each cell has lost its kernel. After once, only its definitions run. After twice, nothing does.
        self._losses: Counter[int] = Counter()
        self._excused: set[object] = set()  # the steps that have lost a kernel before
        self._first_cut_short = self._end + 1  # the first cell that was not run whole for want of time
        self._cell_of: dict[str, int] = {}  # where each function and class is defined

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._drop_kernel()

    def run_notebook(self) -> None:
        """Run the cells and public tests that have not run yet. Nothing that happens after this is noted."""
        if self._reached < self._end:
            self._kernel_at(self._end)
            self._reached = self._end

    def _start_kernel(self) -> Kernel:
        raise NotImplementedError

    def _run_whole_cell(self, kernel: Any, number: int, allowance: float, first_run: bool) -> Any:
        """Returns the kernel's report, with its `notes` and `failure`."""
        raise NotImplementedError

    def _describe_limit(self, cause: str) -> str:
        """What the notebook did to lose its kernel, when the cause is not time."""
        raise NotImplementedError

    def _run_script(self, kernel: Kernel, script: Script) -> bool:
        """Whether the kernel survived."""
        raise NotImplementedError

    def _is_due(self, script: Script, with_hidden: bool) -> bool:
        """Whether a kernel that comes to this test's place must run it."""
        raise NotImplementedError

    def _place_of(self, after: int | None) -> int:
        return self._end if after is None else min(after, self._end - 1)

    def _place_of_step(self, step: int | Script) -> int:
        return step if isinstance(step, int) else self._place_of(step.after)

    def _steps(self) -> list[int | Script]:
        """Every cell and test, in the order in which they run."""
        steps: list[int | Script] = [*range(1, self._end + 1), *self._scripts]
        return sorted(steps, key=self._place_of_step)

    def _kernel_at(self, place: int, with_hidden: bool = False) -> Kernel | None:
        """A kernel that has been through all the steps up to a place and none after it. None when time is up."""
        has_gone_past = any(number in self._done and self._is_code(number) for number in range(place + 1, self._end))
        if self._kernel and has_gone_past:
            self.run_notebook()  # first, as the next kernel may be shown hidden inputs
            self._drop_kernel()
        while self._budget.left > 0:
            kernel = self._kernel or self._new_kernel()
            if all(self._take_step(kernel, step) for step in self._steps_to(place, with_hidden)):
                return kernel if self._budget.left > 0 else None
        return None

    def _steps_to(self, place: int, with_hidden: bool) -> Iterable[int | Script]:
        """The steps that the present kernel has yet to take to get to this place."""
        if len(self._done) >= self._end + len(self._scripts):
            return  # the usual case for a question, which so needs no sorting
        for step in self._steps():
            if self._place_of_step(step) > place:
                return
            if step not in self._done and (isinstance(step, int) or self._is_due(step, with_hidden)):
                yield step

    def _new_kernel(self) -> Kernel:
        self._kernel = kernel = self._start_kernel()
        for_figures = any("pyplot" in script.setup + script.source for script in self._scripts)
        is_shown = self._reached < self._end
        if self._experiments or for_figures or not is_shown:
            kernel.request(_PREPARE_SECONDS, order("prepare", self._experiments, for_figures, is_shown))
        return kernel

    def _drop_kernel(self) -> None:
        kernel, self._kernel, self._done = self._kernel, None, set()
        if kernel:
            kernel.close()

    def _is_code(self, number: int) -> bool:
        cell = self.cells[number - 1]
        return cell.kind == "code" and bool(cell.source.strip()) and not _ONLY_SELF_CHECK.fullmatch(cell.source)

    def _take_step(self, kernel: Kernel, step: int | Script) -> bool:
        """Whether the kernel can go on to the next step."""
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
        if first_run and budget.for_cells <= 0 and not self._losses[number]:
            self._losses[number] = 1
            self._first_cut_short = min(number, self._first_cut_short)
            cell.note = "Only this cell's definitions were run."
            self._note(f"The cells used their {budget.total / 2:g} seconds, so later ones gave only their definitions.")
        whole = not self._losses[number]
        allowance = budget.cell_allowance(first_run)
        try:
            if whole:
                report = self._run_whole_cell(kernel, number, allowance, first_run)
                if first_run:
                    self._record(number, report)
            else:
                kernel.request(allowance, order("definitions", number, cell.source))
        except self.Lost as lost:
            if not self._drop_and_excuse((number, whole), lost):
                if lost.cause == "time" and allowance < budget.timeout:
                    self._first_cut_short = min(number, self._first_cut_short)
                _, what = self._describe(lost, allowance)
                self._lose_cell(number, what)
            return False
        finally:
            budget.charge_cell(kernel.seconds, first_run)
        return True

    def _finish(self, kernel: Kernel) -> bool:
        """The last step, which puts back overwritten definitions. Returns whether the kernel survived."""
        if self._losses[self._end] or (self._reached == self._end and not self._functions):
            return True
        try:
            match decode(kernel.request(self._budget.timeout, order("finish", self._functions))):
                case (list(notes), dict(cells)) if self._reached < self._end:
                    self._cell_of = {
                        name: cell for name, cell in cells.items() if type(cell) is int and 0 < cell < self._end
                    }
                    self._record(self._end, {"notes": notes, "failure": None})
        except Refused:
            pass
        except self.Lost as lost:
            if not self._drop_and_excuse(self._end, lost):
                self._losses[self._end] += 1
            return False
        return True

    def _drop_and_excuse(self, step: object, lost: Any) -> bool:
        """Drop a lost kernel, and return whether the step is excused and may be tried again.

        Only a step's first death is excused, since the machine may have caused it.
        """
        self._drop_kernel()
        self._budget.charge_restart()
        excused = lost.cause == "death" and step not in self._excused
        self._excused.add(step)
        return bool(excused)

    def _describe(self, lost: Any, allowance: float) -> tuple[LossStatus, str]:
        if lost.cause == "time":
            return "timeout", f"did not finish within {allowance:.3g} seconds"
        return "crashed", self._describe_limit(lost.cause)

    def _lose_cell(self, number: int, what: str) -> None:
        self._losses[number] += 1
        if self._reached < self._end:
            kept = "Only its definitions count." if self._losses[number] == 1 else "It was left out."
            self.cells[number - 1].note = f"This cell {what}. {kept}"
            self._note(f"Cell {number} {what}. {kept}")

    def _record(self, number: int, report: Any) -> None:
        """Keep the notes and the error of a kernel's report, which the student's code may have garbled."""
        match report:
            case {"notes": list(notes), "failure": failure}:
                for note in notes[:_MAX_NOTES]:
                    self._note(clean_text(note, _MAX_NOTE_CHARACTERS))
                self._note_failure(number, failure)

    def _note_failure(self, number: int, failure: Any) -> None:
        match failure:
            case ["NotImplementedError", _]:
                pass  # the starter's own plots fail until their functions are written, which says nothing new
            case [str(error), int() | None as line] if abs(line or 0) < _MAX_LINE_NUMBER:
                where = f"Cell {number}, line {line}" if line else f"Cell {number}"
                self._note(f"{where} failed: {clean_text(error, _MAX_NOTE_CHARACTERS)}")

    def _note(self, text: str) -> None:
        if text and text not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(text)
