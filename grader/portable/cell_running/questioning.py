"""Asking a notebook's kernel questions, and running tests on it. Grading and the self-check both do it this way."""

import contextlib
import copy
import dataclasses
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from ..wire.calls import Outcome, Request, read_reply, read_script_reply
from ..wire.scripts import Script, ScriptOutcome
from .actions import CHANGED, COPY_ENDED, FOR_THE_KERNEL, OUTCOME, UNCHANGED, order
from .replaying import Kernel, Replayer

_IMPORT_SECONDS = 120.0  # for the instructor's own imports, which are not charged to the student


class Questioner(Replayer):
    """Adds calls and tests to `Replayer`. A test runs in a second process, the *tester*, whose messages pass here."""

    can_fork = sys.platform == "linux"
    tests_have_own_folder = True

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._outcomes: dict[Script, ScriptOutcome] = {}
        self._lost_a_kernel: set[Script] = set()  # these tests are not repeated in a replay
        self._tester: Kernel | None = None
        self._tested: Kernel | None = None  # the kernel whose names the tester knows
        self._copy: Kernel | None = None  # inside `fork`: the kernel whose copy is answering, unless that is lost
        self._in_fork = False

    def close(self) -> None:
        try:
            self._drop_kernel()
        finally:
            self._drop_tester()

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        return [self._call(request, None, apart=False) for request in requests]

    def experiment(self, function: str, args: tuple[Any, ...], watch: Any = None) -> Outcome:
        return self._call(Request.of(function, [args]), watch, apart=True)[0]

    def apply(self, function: Callable[..., Any], *args: Any, seconds: float | None = None) -> Outcome:
        """Run `function(namespace, *args)`, a top-level function of the engine, beside the student's names.

        The arguments and the result are plain data. It leaves no state behind, except within a `fork` block.
        """
        request = order("apply", function.__module__, function.__name__, Request.of("", [args]).arguments)
        reply = self._request(request, None, not self._in_fork, seconds=seconds)
        return reply if isinstance(reply, Outcome) else read_reply(reply, 1)[0]

    @contextlib.contextmanager
    def fork(self) -> Iterator[Self]:
        """In the block a copy of the kernel answers, at no cost to the budget. Once it is lost, every call crashes."""
        budget = copy.copy(self._budget)
        kernel = self._kernel_at(self._end)
        try:
            with contextlib.suppress(self.Lost):
                if kernel:
                    request = order("fork") if self.can_fork else order("watched", "", order("serve"))
                    kernel.request(budget.timeout, request, inspect=False)
                self._copy = kernel
            self._in_fork = True
            yield self
        finally:
            self._in_fork = False
            if not self._end_copy():
                self._drop_kernel()
                budget.replays_are_free = True
            self._budget = budget

    def run_scripts(self, scripts: Sequence[Script]) -> list[ScriptOutcome]:
        """One outcome for each test. Ask for hidden ones only after everything that the student may see."""
        self._scripts += [script for script in scripts if script not in self._scripts]
        self.run_notebook()
        for hidden in (False, True):
            waiting = [script for script in self._scripts if script.hidden == hidden and script not in self._outcomes]
            if any(script in waiting for script in scripts):
                self._run_in_place(waiting, hidden)
        unasked = ScriptOutcome("unasked", self._out_of_time())
        return [self._outcomes.get(script, unasked).as_shown(script) for script in scripts]

    def _start_tester(self) -> Kernel:
        raise NotImplementedError

    def _drop_tester(self) -> None:
        tester, self._tester = self._tester, None
        if tester:
            tester.close()

    def _out_of_time(self) -> str:
        return f"The submission's {self._budget.total:g} seconds ran out before this question had its turn."

    def _call(self, request: Request, watch: Any, apart: bool) -> list[Outcome]:
        call = order("call", request.function, request.arguments, request.through, watch)
        reply = self._request(call, request.after, apart, request.function)
        if isinstance(reply, Outcome):
            cell = self._cell_of.get(request.function)
            return [dataclasses.replace(reply, cell=cell, defined_in=cell)] * request.count
        outcomes = read_reply(reply, request.count)
        # A variable is missing if its cell was never run whole.
        if request.through and self._first_cut_short <= self._place_of(request.after):
            return [Outcome("unasked", error=self._out_of_time()) if o.status == "missing" else o for o in outcomes]
        return outcomes

    def _request(
        self, request: bytes, after: int | None, apart: bool, function: str = "", seconds: float | None = None
    ) -> bytes | Outcome:
        """The reply, or the outcome that stands for it if the kernel is lost. `apart` leaves no state behind."""
        if apart:
            request = order("forked", request) if self.can_fork else order("watched", function, request)
        step = object()  # stands for this request among the steps that were excused
        full = seconds or self._budget.timeout
        while kernel := (self._copy if self._in_fork else self._kernel_at(self._place_of(after))):
            allowance = full if self._in_fork else min(full, self._budget.question_allowance())
            try:
                reply = kernel.request(allowance, request, inspect=not self._in_fork)
                if reply == COPY_ENDED:
                    raise self.Lost("death")
            except self.Lost as lost:
                self._copy = None
                if not self._drop_and_excuse(step, lost):
                    status, what = self._question_lost(lost, allowance, full)
                    return Outcome(status, error=what if status == "unasked" else f"The function {what}.")
                continue
            finally:
                self._budget.left -= kernel.seconds
            if not apart or self.can_fork:
                return reply
            if not self._in_fork and reply.startswith(CHANGED):
                self._drop_kernel()  # the next question must not see what this one left
                self._budget.replays_are_free = True
            return reply[1:]  # without the byte that says whether anything changed
        if self._in_fork:
            return Outcome("crashed", error="The copy of the kernel was lost.")
        return Outcome("unasked", error=self._out_of_time())

    def _question_lost(self, lost: Any, allowance: float, full: float) -> tuple[Any, str]:
        """An answer that was stopped before its full time might yet have been right."""
        if lost.cause == "time":
            self._budget.has_hung = True
        if lost.cause == "time" and allowance < full:
            return "unasked", f"It was stopped after {allowance:.2g} seconds, as the submission's time was running out."
        return self._describe(lost, allowance)

    def _end_copy(self) -> bool:
        """Whether the kernel is as it was before `fork`."""
        kernel, self._copy = self._copy, None
        with contextlib.suppress(self.Lost):
            return bool(kernel and kernel.request(self._budget.timeout, b"").removeprefix(UNCHANGED) == COPY_ENDED)
        return False

    def _run_in_place(self, scripts: list[Script], hidden: bool) -> None:
        """A kernel that has gone past one of these tests is replaced, and the notebook runs again."""
        steps = self._steps()
        first = min(map(steps.index, scripts))
        gone_past = [step for step in steps[first:] if step in self._done and step != self._end]
        if any(step.is_cell if isinstance(step, Script) else self._is_code(step) for step in gone_past):
            self._drop_kernel()
            self._budget.replays_are_free = True
        self._kernel_at(max(self._place_of(script.after) for script in scripts), hidden)
        if hidden:
            self.close()  # both processes have seen what the student must not

    def _is_due(self, script: Script, with_hidden: bool) -> bool:
        """A test runs once, unless it is a cell of the notebook, which every replay repeats."""
        if script.hidden and not with_hidden:
            return False
        if script not in self._outcomes:
            return True
        return script.is_cell and script not in self._lost_a_kernel

    def _run_script(self, kernel: Kernel, script: Script) -> bool:
        allowance, full = self._budget.question_allowance(), self._budget.timeout
        try:
            outcome = read_script_reply(self._exchange_for(script, kernel, allowance))
            if outcome.status == "crashed":
                self._drop_kernel()
        except self.Lost as lost:
            self._drop_tester()
            if self._drop_and_excuse(script, lost):
                return False
            status, what = self._question_lost(lost, allowance, full)
            outcome = ScriptOutcome(status, what if status == "unasked" else f"The test {what}.")
        if not outcome.passed and self._first_cut_short <= self._place_of(script.after):
            outcome = ScriptOutcome("unasked", self._out_of_time())
        if not self._kernel:
            self._lost_a_kernel.add(script)
        self._outcomes.setdefault(script, outcome)
        return self._kernel is not None

    def _exchange_for(self, script: Script, kernel: Kernel, allowance: float) -> bytes:
        """The test's encoded outcome. The allowance is for the two processes together."""
        deadline = self._budget.left - allowance

        def send(process: Kernel, message: bytes) -> bytes:
            if self._budget.left <= deadline:
                raise self.Lost("time")
            try:
                return process.request(self._budget.left - deadline, message, inspect=False)
            finally:
                self._budget.charge_message(process.seconds)

        if script.inside:
            return send(kernel, order("test_inside", vars(script)))
        if self._tester is None:
            self._tester, self._tested = self._start_tester(), None
            setups = list(dict.fromkeys(other.setup for other in self._scripts if not other.inside))
            self._tester.request(_IMPORT_SECONDS, order("import_libraries", setups))
        is_new_kernel = self._tested is not kernel
        self._tested = kernel
        start = order("test", vars(script), is_new_kernel, self.tests_have_own_folder)
        message = send(self._tester, start)
        is_first = True
        while message.startswith(FOR_THE_KERNEL):
            # After the first order the kernel is inside `be_tested`, and reads the test's messages as they are.
            answer = send(kernel, order("be_tested", message[1:]) if is_first else message[1:])
            message = send(self._tester, answer)
            is_first = False
        return message[len(OUTCOME) :]
