"""A caller for functions that live in this process."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..wire import invoke
from ..wire.calls import Outcome, Request, read_reply
from . import recorder


class LocalCaller:
    """Calls without isolation: for an author's own code, and for a student checking their own.

    Values still pass through the wire format, so that checks see what they would see from a kernel.
    """

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self.namespace = namespace

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        return [read_reply(invoke.answer(self.namespace, r.function, r.arguments), r.count) for r in requests]

    def experiment(self, function: str, args: tuple[Any, ...], watch: Any = None) -> Outcome:
        if watch is not None:
            recorder.install()
        arguments = Request.of(function, [args]).arguments
        reply = invoke.answer(self.namespace, function, arguments, None if watch is None else recorder, watch)
        return read_reply(reply, 1)[0]
