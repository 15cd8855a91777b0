"""One submission's time with kernels. A step that hangs or crashes costs only itself: a new kernel replays the rest."""

import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from grader.execution.client import Kernel, KernelLost
from grader.execution.launcher import Launcher
from grader.execution.limits import DEFAULT_BUDGET, DEFAULT_TIMEOUT, MAX_NOTEBOOK_OUTPUT_BYTES, MB
from grader.execution.outputs import Outputs, clean_text
from grader.results import Cell
from grader.wire.calls import MAX_ERROR_CHARACTERS, MAX_REQUEST_BYTES, Outcome, Request, read_reply
from grader.wire.decoding import decode
from grader.wire.encoding import encode
from grader.wire.values import Refused

_ONLY_SELF_CHECK = re.compile(r"""\s*check\((["']\w+["'])?\)\s*""")
_CAN_FORK = sys.platform == "linux"
_RESTART_SECONDS = 1.0  # charged for each lost kernel, so that crashing cannot go on for ever
_REPLAY_SHARE = 0.25  # of a replayed cell's time is charged
_MAX_NOTES = 40


@dataclass(frozen=True)
class CellFailure:
    cell: int
    line: int | None
    status: Literal["raised", "timeout", "crashed"]
    error: str


class Session:
    def __init__(
        self,
        launcher: Launcher,
        cells: Sequence[Cell],
        files: Mapping[str, bytes] | None = None,
        data: Mapping[str, bytes] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        budget: float = DEFAULT_BUDGET,
        watch: Any = None,
        experiments: bool = False,
    ) -> None:
        """Unless `watch` is None, the whole notebook is recorded. `experiments` says that calls will be."""
        self._experiments = experiments
        self.cells = [Cell(cell.kind, cell.source) for cell in cells]
        self.notes: list[str] = []
        self.failures: list[CellFailure] = []
        self._launcher, self._files, self._data = launcher, files or {}, data or {}
        self._timeout, self._budget, self._watch = timeout, budget, watch
        self._left = budget
        self._kernel: Kernel | None = None
        self._reached = 0  # cells up to this number have run once; only that run is shown
        self._losses: Counter[int] = Counter()  # once: only the cell's definitions run; twice: nothing of it
        self._excused: set[object] = set()
        self._output_room = MAX_NOTEBOOK_OUTPUT_BYTES
        self._opened: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        kernel, self._kernel = self._kernel, None
        if kernel:
            kernel.close()

    def run_notebook(self) -> None:
        self._ready_kernel()
        self._reached = len(self.cells)

    def data_opened(self) -> set[str]:
        return set(self._opened)

    def records(self) -> Any:
        """What the recorder saw while the notebook ran, or None if the kernel cannot say."""
        reply = self._request(object(), action="stop recording")
        try:
            return decode(reply) if isinstance(reply, bytes) else None
        except Refused:
            return None

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        return [self._outcomes(r, r.count, r.arguments, action="call", function=r.function) for r in requests]

    def experiment(self, function: str, args: tuple[Any, ...], watch: Any = None) -> Outcome:
        payload = encode((Request.of(function, [args]).arguments, watch), MAX_REQUEST_BYTES)
        if not _CAN_FORK:
            self.close()  # the same state each time, at the price of a replay
        action = "experiment in a fork" if _CAN_FORK else "experiment"
        return self._outcomes(object(), 1, payload, action=action, function=function)[0]

    def _outcomes(self, step: object, count: int, payload: bytes, **content: Any) -> list[Outcome]:
        reply = self._request(step, payload, **content)
        return read_reply(reply, count) if isinstance(reply, bytes) else [reply] * count

    def _request(self, step: object, payload: bytes = b"", **content: Any) -> bytes | Outcome:
        while kernel := self._ready_kernel():
            allowance = min(self._timeout, self._left)
            try:
                return kernel.request(allowance, payload, **content)
            except KernelLost as lost:
                if not self._excuse(step, lost):
                    status, what = self._describe(lost, allowance)
                    return Outcome(status, error=f"The function {what}.")
            finally:
                self._left -= kernel.seconds
        return Outcome("timeout", error=f"The submission had used its {self._budget:g} seconds before this question.")

    def _ready_kernel(self) -> Kernel | None:
        """A kernel in which the notebook has run, or None when the budget is spent."""
        while self._kernel is None and self._left > 0:
            self._kernel = kernel = Kernel(self._launcher, self._files, self._data)
            if self._experiments:
                kernel.request(DEFAULT_TIMEOUT, action="prepare recording")
            if self._watch is not None:
                kernel.request(DEFAULT_TIMEOUT, encode(self._watch, MAX_REQUEST_BYTES), action="start recording")
            for number, cell in enumerate(self.cells, 1):
                if self._left <= 0 or not self._run_cell(kernel, number, cell):
                    break
        return self._kernel if self._left > 0 else None

    def _run_cell(self, kernel: Kernel, number: int, cell: Cell) -> bool:
        """Whether the kernel survived."""
        idle = cell.kind != "code" or not cell.source.strip() or _ONLY_SELF_CHECK.fullmatch(cell.source)
        if idle or self._losses[number] > 1:
            return True
        first_run = number > self._reached
        # Half of the budget is kept for the questions.
        for_cells = self._left - self._budget / 2
        if first_run and for_cells <= 0 and not self._losses[number]:
            self._losses[number] = 1
            cell.note = "Only this cell's definitions were run."
            self._note(f"The cells used their {self._budget / 2:g} seconds, so later ones gave only their definitions.")
        whole = not self._losses[number]
        allowance = min(self._timeout, max(for_cells, 1.0) if first_run else self._left)
        try:
            if whole:
                outputs = Outputs(self._output_room if first_run else 0)
                reply = kernel.run_cell(number, cell.source, outputs, allowance)
                if first_run:
                    self._record(number, cell, outputs, reply)
            else:
                kernel.request(allowance, cell.source.encode(errors="replace"), action="definitions", number=number)
        except KernelLost as lost:
            if not self._excuse((number, whole), lost):
                self._lose_cell(number, cell, *self._describe(lost, allowance))
            return False
        finally:
            self._left -= kernel.seconds * (1 if first_run else _REPLAY_SHARE)
        self._reached = max(self._reached, number)
        return True

    def _excuse(self, step: object, lost: KernelLost) -> bool:
        """Drop the kernel. A death is charged only if it repeats, as the machine may have caused the first."""
        self.close()
        self._left -= _RESTART_SECONDS
        excused = lost.cause == "death" and step not in self._excused
        self._excused.add(step)
        return excused

    def _describe(self, lost: KernelLost, allowance: float) -> tuple[Literal["timeout", "crashed"], str]:
        limits = self._launcher.settings.limits
        return "timeout" if lost.cause == "time" else "crashed", {
            "time": f"did not finish within {allowance:.3g} seconds",
            "memory": f"used more than {limits.memory // MB} MB of memory",
            "disk": f"wrote more than {limits.disk // MB} MB, or too many files",
            "output": "sent the grader something that it cannot read",
            "death": "crashed the kernel",
        }[lost.cause]

    def _lose_cell(self, number: int, cell: Cell, status: Literal["timeout", "crashed"], what: str) -> None:
        self._losses[number] += 1
        kept = "Only its definitions count." if self._losses[number] == 1 else "It was left out."
        cell.note = f"This cell {what}. {kept}"
        self.failures.append(CellFailure(number, None, status, f"It {what}."))
        self._note(f"Cell {number} {what}. {kept}")

    def _record(self, number: int, cell: Cell, outputs: Outputs, reply: Any) -> None:
        cell.outputs, self._output_room = outputs.items, outputs.room
        match reply:
            case {"notes": list(notes), "opened": list(opened), "cut": cut, "failure": failure}:
                outputs.cut |= cut is True
                self._opened.update(name for name in self._data if name in opened)
                for note in notes[:_MAX_NOTES]:
                    self._note(clean_text(note, 300))
                match failure:
                    case [str(error), int() | None as line] if abs(line or 0) < 10**9:
                        error = clean_text(error, MAX_ERROR_CHARACTERS)
                        self.failures.append(CellFailure(number, line, "raised", error))
                        # The starter's own plots fail until their functions are written, which says nothing new.
                        if error != "NotImplementedError":
                            self._note(f"Cell {number}{f', line {line}' if line else ''} failed: {error[:300]}")
        if outputs.cut:
            cell.note = "This cell's output was too long, and is cut."
            self._note(f"The output of cell {number} was too long, and is cut.")

    def _note(self, text: str) -> None:
        if text and text not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(text)
