"""Asking about functions and names that live in this process."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from ..handles.execution import run_inside
from ..handles.kernel_end import KernelEnd
from ..handles.running import Tester
from ..leakage import recorder
from ..wire import invoke
from ..wire.calls import Outcome, Request, read_reply
from ..wire.scripts import Script, ScriptOutcome
from .state import names_kept


class LocalCaller:
    """Answers as `Questioner` does, without isolation: for an author's own code, and a student's live notebook.

    Values still pass through the wire format, and tests through handles, so both see what they would of a kernel.
    """

    def __init__(self, namespace: Mapping[str, Any], quiet: bool = True) -> None:
        """Unless `quiet`, what the functions print is shown."""
        self.namespace: Any = namespace
        self._quiet = quiet

    def run_notebook(self) -> None:
        """The names are there already."""

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        """One outcome for each call of each request."""
        return [self._outcomes(request) for request in requests]

    def experiment(self, function: str, args: tuple[Any, ...], watch: Any = None) -> Outcome:
        if watch is not None:
            recorder.install()
        arguments = Request.of(function, [args]).arguments
        with names_kept(self.namespace):  # as a kernel's fork would
            reply = invoke.answer(self.namespace, function, arguments, None if watch is None else recorder, watch)
        return read_reply(reply, 1)[0]

    def apply(self, function: Callable[..., Any], *args: Any, seconds: float | None = None) -> Outcome:
        """Run `function(namespace, *args)`. Nothing can stop it in this process, so `seconds` is not enforced."""
        return LocalCaller({"": functools.partial(function, self.namespace)}).experiment("", args)

    @contextlib.contextmanager
    def fork(self) -> Iterator[Self]:
        """Names are bound afterwards as they were before. What was changed in place stays changed."""
        with names_kept(self.namespace):
            yield self

    def run_scripts(self, scripts: Sequence[Script]) -> list[ScriptOutcome]:
        return [self._run_script(script).as_shown(script) for script in scripts]

    def _outcomes(self, request: Request) -> list[Outcome]:
        reply = invoke.answer(
            self.namespace, request.function, request.arguments, through=request.through, quiet=self._quiet
        )
        return read_reply(reply, request.count)

    @functools.cached_property
    def _ends(self) -> tuple[Tester, KernelEnd]:
        tester, kernel_end = Tester(apart=False), KernelEnd(self.namespace, apart=False)
        kernel_end.transport = tester.respond
        return tester, kernel_end

    def _run_script(self, script: Script) -> ScriptOutcome:
        if script.inside:
            outcome = run_inside(script, self.namespace, interruptible=True)
        else:
            tester, kernel_end = self._ends
            outcome = tester.run(script, kernel_end.respond)
        if outcome.status == "crashed":
            del self._ends
        if not self._quiet and not script.hidden:
            print(outcome.printed, end="")
        return outcome
