"""Asking a notebook about its answers. Grading and the self-check both do it this way, each with a host of its own."""

import contextlib
import copy
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from ..results import Cell
from ..wire.calls import Outcome, Request, read_reply
from ..wire.scripts import Script, ScriptOutcome
from .actions import CHANGED, COPY_ENDED, UNCHANGED, order
from .budget import Budget
from .hosts import Host, Kernel, KernelLost
from .replaying import Replayer


class Questioner:
    """A running notebook, as marking sees it. For each question, a `Replayer` supplies a kernel at the right cell.

    `cells` gains the outputs, and `notes` says what went wrong. Close it after use.
    """

    def __init__(
        self,
        host: Host,
        cells: Sequence[Cell],
        budget: Budget,
        scripts: Iterable[Script],
        functions: Iterable[str],
        experiments: bool,
    ) -> None:
        """`scripts` are the tests, each to be run at its place among the cells.

        `functions` are the names whose last real definition counts, whatever the notebook did to them afterwards.
        `experiments` says that some calls will be watched for leaks.
        """
        self._replayer = Replayer(host, cells, budget, scripts, functions, experiments)
        self.cells, self.notes = self._replayer.cells, self._replayer.notes.sentences
        self.can_fork, self._shares_copies = host.can_fork, host.shares_copies
        self._budget = budget
        self._in_fork = False
        self._copy: Kernel | None = None  # inside `fork`: the kernel whose copy is answering, unless that is lost

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._replayer.close()

    def run_notebook(self) -> None:
        """Run the cells and public tests that have not run yet. Nothing that happens after this is noted."""
        self._replayer.run_notebook()

    def run_scripts(self, scripts: Sequence[Script]) -> list[ScriptOutcome]:
        """One outcome for each test. Ask for hidden ones only after everything that the student may see."""
        outcomes = self._replayer.run_scripts(scripts)
        return [outcome.as_shown(script) for script, outcome in zip(scripts, outcomes, strict=True)]

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        """One outcome for each call of each request."""
        return [self._call(request, None, apart=False) for request in requests]

    def experiment(self, function: str, args: tuple[Any, ...], watch: Any = None) -> Outcome:
        """One call that leaves no state behind. Unless `watch` is None, the recorder starts with it."""
        return self._call(Request.of(function, [args]), watch, apart=True)[0]

    def apply(self, function: Callable[..., Any], *args: Any, seconds: float | None = None) -> Outcome:
        """Run `function(namespace, *args)`, a top-level function of the engine, beside the student's names.

        The arguments and the result are plain data. It leaves no state behind, except within a `fork` block.
        """
        request = order("apply", function.__module__, function.__name__, Request.of("", [args]).arguments)
        send = self._send if self._in_fork else self._send_apart
        reply = send(request, seconds=seconds)
        return reply if isinstance(reply, Outcome) else read_reply(reply, 1)[0]

    @contextlib.contextmanager
    def fork(self) -> Iterator[Self]:
        """In the block a copy of the kernel answers, at no cost to the budget. Once it is lost, every call crashes."""
        budget_before = copy.copy(self._budget)
        kernel = self._replayer.kernel_at()
        try:
            self._start_copy(kernel)
            self._in_fork = True
            yield self
        finally:
            self._in_fork = False
            is_unchanged = self._end_copy()
            self._budget.restore(budget_before)
            if not is_unchanged:
                self._replayer.start_afresh()

    def _call(self, request: Request, watch: Any, apart: bool) -> list[Outcome]:
        call = order("call", request.function, request.arguments, request.through, watch)
        reply = self._send_apart(call, request.function) if apart else self._send(call, request.after)
        if isinstance(reply, Outcome):
            cell = self._replayer.cell_of.get(request.function)
            return [dataclasses.replace(reply, cell=cell, defined_in=cell)] * request.count
        outcomes = read_reply(reply, request.count)
        # A variable is missing if its cell was never run whole.
        if request.through and self._replayer.was_cut_short(request.after):
            return [self._unasked() if outcome.status == "missing" else outcome for outcome in outcomes]
        return outcomes

    def _send(self, request: bytes, after: int | None = None, seconds: float | None = None) -> bytes | Outcome:
        """The reply of a kernel that has run up to the cell `after`, or else an outcome that says why there is none."""
        question = object()  # stands for this request among those that were excused
        full = seconds or self._budget.timeout
        while kernel := (self._copy if self._in_fork else self._replayer.kernel_at(after)):
            allowance = full if self._in_fork else min(full, self._budget.question_allowance())
            try:
                reply = kernel.request(allowance, request, inspect=not self._in_fork)
                if reply == COPY_ENDED:
                    raise KernelLost("death")
                return reply
            except KernelLost as lost:
                self._copy = None
                if not self._replayer.drop_and_excuse(question, lost):
                    status, message = self._replayer.give_up_on("The function", lost, allowance, full)
                    return Outcome(status, error=message)
            finally:
                self._budget.left -= kernel.seconds
        if self._in_fork:
            return Outcome("crashed", error="The copy of the kernel was lost.")
        return self._unasked()

    def _send_apart(self, request: bytes, function: str = "", seconds: float | None = None) -> bytes | Outcome:
        """As `_send`, but no later question sees what this one leaves. `function` is the student's that it calls."""
        if self.can_fork and self._shares_copies and function and not self._in_fork:
            return self._send(order("shared", function, request), seconds=seconds)
        if self.can_fork:
            return self._send(order("forked", request), seconds=seconds)
        # The kernel itself must answer. Its first byte says whether that changed anything.
        reply = self._send(order("watched", function, request), seconds=seconds)
        if isinstance(reply, Outcome):
            return reply
        if reply.startswith(CHANGED) and not self._in_fork:
            self._replayer.start_afresh()
        return reply[1:]

    def _unasked(self) -> Outcome:
        return Outcome("unasked", error=self._budget.why_unasked)

    def _start_copy(self, kernel: Kernel | None) -> None:
        """A kernel that cannot fork stands in for its own copy, and is watched for changes."""
        request = order("fork") if self.can_fork else order("watched", "", order("serve"))
        with contextlib.suppress(KernelLost):
            if kernel:
                kernel.request(self._budget.timeout, request, inspect=False)
            self._copy = kernel

    def _end_copy(self) -> bool:
        """Whether the kernel is as it was before `fork`."""
        kernel, self._copy = self._copy, None
        if kernel is None:
            return False
        try:
            reply = kernel.request(self._budget.timeout, b"")  # an empty request ends the copy
        except KernelLost:
            return False
        return reply.removeprefix(UNCHANGED) == COPY_ENDED
