"""What the test's end and the kernel's end have in common: taking turns, and putting objects into messages.

A message is a request, or the answer to the latest one. Requests nest, as when the test calls a student's function,
which calls back a function of the test's. Each message also carries what has changed in place since the last one
(see `links.py`), and *news*: a dict of whatever else has happened, such as printed text or rebound names.
"""

import importlib
import itertools
import os
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from ..wire.calls import MAX_REPLY_BYTES
from ..wire.decoding import Decoder
from ..wire.values import Refused
from .copies import ExactDecoder, ExactEncoder
from .errors import Broken, name_of, parts_of, twin_class, twin_error
from .links import Links, can_change

Transport = Callable[[bytes], bytes]  # sends a message, and returns the other side's next one

_MAX_MESSAGE_BYTES = MAX_REPLY_BYTES - 2**20  # leaves room for the order or reply that carries the message
_MAX_NEW_LINKS = 20_000  # in one message; every link is looked at before each later message


class End:
    """One side of the conversation. A subclass says what it does for the other, and how other objects cross."""

    transport: Transport
    is_kernel = False
    libraries: Container[str] = ("torch",)  # the optional ones whose values the other side takes as copies

    def __init__(self, apart: bool) -> None:
        """`apart` says that the other side is another process."""
        sign = -1 if self.is_kernel else 1  # so that the two sides never use the same number
        self.apart = apart
        self.counter = itertools.count(sign, sign)
        self.links = Links()
        self.own: dict[int, Any] = {}  # what the other side may refer to
        self.own_numbers: dict[int, int] = {}  # by the object's id
        self.theirs: dict[int, Any] = {}  # what stands here for an object of the other side
        self.their_numbers: dict[int, int] = {}
        self.folder = ""  # while files are kept alike, paths in this folder become paths in the other side's

    def ask(self, request: str, *args: Any) -> Any:
        """Send a request, and answer the other side's own requests until the answer comes. An error is raised here."""
        message = self._compose(request, args)
        while True:
            kind, body = self._receive(self.transport(message))
            if kind == "returned":
                return body
            if kind == "raised":
                raise body
            message = self._answer(kind, body)

    def respond(self, message: bytes) -> bytes:
        """The answer to one request of the other side."""
        return self._answer(*self._receive(message))

    def perform(self, request: str, *args: Any) -> Any:
        """Do what the other side has requested, and return the result."""
        raise NotImplementedError

    def news(self) -> dict[str, Any]:
        """What else the other side must know before it reads the next message."""
        raise NotImplementedError

    def take_news(self, news: dict[str, Any]) -> None:
        """Act on what the other side's `news` gave."""
        raise NotImplementedError

    def describe(self, value: Any, writer: "Writer") -> Any:
        """The tree for an object that is not copied."""
        raise NotImplementedError

    def stand_in(self, node: list[Any], reader: "Reader") -> Any:
        """What stands here for the object that the other side's `describe` wrote."""
        raise NotImplementedError

    def copies(self, value: Any) -> bool:
        """Whether to copy this array, table or container, which is plain data."""
        return not isinstance(value, np.ndarray) or (value.dtype.kind != "V" and not np.ma.is_masked(value))

    def number_of(self, value: Any) -> int:
        """The number by which the other side may, from now on, refer to this object of ours."""
        if id(value) not in self.own_numbers:
            number = self.own_numbers[id(value)] = next(self.counter)
            self.own[number] = value
        return self.own_numbers[id(value)]

    def keep_theirs(self, number: int, stand_in: Any) -> Any:
        """Remember what stands here for the other side's object of this number, and return it."""
        self.their_numbers.pop(id(self.theirs.get(number)), None)
        self.theirs[number], self.their_numbers[id(stand_in)] = stand_in, number
        return stand_in

    def _answer(self, request: str, args: Any) -> bytes:
        try:
            kind, body = "returned", self.perform(request, *args)
        except BaseException as error:  # SystemExit too
            if isinstance(error, Broken) or (isinstance(error, KeyboardInterrupt) and not self.apart):
                raise
            kind, body = "raised", error.with_traceback(None)
        return self._compose(kind, body, answering=True)

    def _compose(self, kind: str, body: Any, answering: bool = False) -> bytes:
        """A message of five parts: the changes in place, the news, `kind`, `body`, and the links that were dropped."""
        news, changed = tuple(self.news().items()), self.links.changed()
        dropped: list[int] = []
        for by_handle in (False, True):
            writer = Writer(self)
            try:
                changes = [["changed", number, writer.copy(link.value, 0)] for number, link in changed]
                tree = [["list", changes], writer.node(news, 0), kind]
                tree.append(self.describe(body, writer) if by_handle else writer.node(body, 0))
                for _, link in changed:
                    link.remember()
                dropped += self.links.drop_unheld(keep_views=self.is_kernel)
                return writer.finish(["tuple", [*tree, ["list", dropped]]])
            except Exception as refusal:  # a result that is too large or too odd to copy is given as a handle
                for number in writer.new_links:
                    self.links.drop(number)
                if by_handle or not answering or kind != "returned":
                    raise Broken(f"A value could not be passed between the test and the notebook: {refusal}.") from None
        raise AssertionError("unreachable")

    def _receive(self, message: bytes) -> tuple[str, Any]:
        """The kind and the body of a message. Reading it also applies its changes and its news."""
        try:
            _, news, kind, body, dropped = Reader(self).read(message, MAX_REPLY_BYTES)
            if type(kind) is not str or (kind == "raised" and not issubclass(type(body), BaseException)):
                raise Refused("it is no message")
            for number in dropped:
                self.links.drop(number)
            self.take_news(dict(news))
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise Broken("The notebook sent the test something that it cannot read.") from error
        return kind, body


class Writer(ExactEncoder):
    """Writes one message. Plain data is copied, and linked if it can change. The end describes any other object."""

    def __init__(self, end: End) -> None:
        super().__init__(_MAX_MESSAGE_BYTES)
        self.end, self.libraries = end, end.libraries
        self.new_links: list[int] = []
        self.classes: dict[type, int] = {}  # those that this message has described
        self.in_keys = False

    def keys(self, values: Any, depth: int) -> list[Any]:
        before, self.in_keys = self.in_keys, True
        nodes = self.nodes(values, depth)
        self.in_keys = before
        return nodes

    def tagged(self, value: Any, depth: int) -> Any:
        end, kind = self.end, type(value)
        if kind is str and end.folder and (value + os.sep).startswith(end.folder + os.sep):
            return ["in folder", value.removeprefix(end.folder)]
        if kind in (str, int, tuple):  # the commonest, so that they skip the rest
            return self.copy(value, depth)
        if id(value) in end.their_numbers:
            return ["yours", end.their_numbers[id(value)]]
        if id(value) in end.links.numbers:
            return ["link", end.links.numbers[id(value)]]
        if can_change(value):
            if not end.copies(value):
                return end.describe(value, self)
            if len(self.new_links) < _MAX_NEW_LINKS:
                number = next(end.counter)
                self.new_links.append(number)
                end.links.add(number, value)  # first, since it may hold itself
                return ["linked", number, self._as_view(value, depth) or self.copy(value, depth)]
        if issubclass(kind, BaseException):
            return ["error", self.nodes(parts_of(value), depth)]
        if _is_error_class(value):
            bases = [] if value.__module__ == "builtins" else value.__bases__
            bases = [base for base in bases if issubclass(base, BaseException)]
            return ["error class", end.number_of(value), name_of(value), self.nodes(bases, depth)]
        tree = self.copy(value, depth)
        return end.describe(value, self) if tree is None else tree

    def _as_view(self, array: Any, depth: int) -> Any:
        """A view of an array that the other side holds is a view there too, as tests of copying expect."""
        base = array.base if type(array) is np.ndarray else None
        if not isinstance(base, np.ndarray) or id(base) not in self.end.links.numbers or not base.flags.c_contiguous:
            return None
        offset = array.ctypes.data - base.ctypes.data
        return ["view", self.end.links.numbers[id(base)], offset, list(array.strides), self.copy(array, depth)]


class Reader(ExactDecoder):
    """Reads one message that the other side's `Writer` wrote."""

    def __init__(self, end: End) -> None:
        self.end = end
        self.classes: list[type] = []

    def torch(self) -> Any:
        """A test may make the kernel import it, but never the other way round."""
        return importlib.import_module("torch") if self.end.is_kernel else super().torch()

    def tagged(self, node: list[Any], depth: int) -> Any:
        end = self.end
        match node:
            case ["tuple" | "list" | "dict" | "array", *_]:  # the commonest, so that they skip the rest
                return Decoder.tagged(self, node, depth)
            case ["yours", int(number)]:
                return end.own[number]
            case ["link", int(number)]:
                return end.links.by_number[number].value
            case ["linked", int(number), ["list" | "dict" as tag, *_] as contents]:
                link = end.links.add(number, [] if tag == "list" else {})
                link.overwrite(self.value(contents, depth))
                return link.value
            case ["linked", int(number), contents]:
                if not can_change(value := self.value(contents, depth + 1)):
                    raise ValueError("not plain data")
                return end.links.add(number, value).value
            case ["view", int(number), int(offset), list(strides), contents]:
                base, array = end.links.by_number[number].value, self.value(contents, depth + 1)
                if not base.flags.c_contiguous or base.dtype != array.dtype or base.dtype.hasobject:
                    return array
                return np.ndarray(array.shape, base.dtype, base, offset, strides)
            case ["changed", int(number), contents]:
                return end.links.by_number[number].overwrite(self.value(contents, depth + 1))
            case ["in folder", str(rest)]:
                return end.folder + rest
            case ["error", parts]:
                kind, *details = self.values(parts, depth)
                if not _is_error_class(kind):
                    raise ValueError("not an exception")
                return twin_error(kind, *details)
            case ["error class", int(number), str(name), base_nodes]:
                bases = self.values(base_nodes, depth)
                if not all(map(_is_error_class, bases)):
                    raise ValueError("not an exception")
                if number in end.theirs and name.startswith("__main__:"):  # a library may have been imported since
                    return end.theirs[number]
                twin = twin_class(name, bases)
                return twin if twin.__module__ == "builtins" else end.keep_theirs(number, twin)
            case ["object", *_]:
                return end.stand_in(node, self)
        return super().tagged(node, depth)


def _is_error_class(value: Any) -> bool:
    # Unlike `isinstance`, this never reads `value.__class__`, which a handle or a student's object may forge.
    return issubclass(type(value), type) and issubclass(value, BaseException)
