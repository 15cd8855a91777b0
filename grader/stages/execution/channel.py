"""The connection between the grader and a kernel: messages of a JSON head and a body of bytes, on one socket."""

import contextlib
import json
import socket
import struct
from collections.abc import Callable
from typing import Any

_SIZES = struct.Struct("!II")
_PATIENCE = 0.1  # seconds between two looks at whether the other end is still there


class BadMessage(Exception):
    """The other end sent something that is not a message, or is too long."""


class Channel:
    """Raises `EOFError` once the other end has gone."""

    def __init__(self, connection: socket.socket, has_gone: Callable[[], bool] | None = None) -> None:
        """With `has_gone`, no send or wait outlasts it, even if some stray process keeps the socket open."""
        self._socket, self._has_gone = connection, has_gone
        connection.settimeout(_PATIENCE if has_gone else None)
        if connection.family == socket.AF_INET:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def send(self, head: bytes, body: bytes = b"") -> None:
        unsent = memoryview(b"".join([_SIZES.pack(len(head), len(body)), head, body]))
        while unsent:
            unsent = unsent[self._patiently(self._socket.send, unsent) :]

    def receive(self, longest_head: int = 2**32, longest_body: int = 2**32) -> tuple[dict[str, Any], bytes]:
        head_size, body_size = _SIZES.unpack(self._read(_SIZES.size))
        if head_size > longest_head or body_size > longest_body:
            raise BadMessage
        message = self._read(head_size + body_size)
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(head := json.loads(bytes(message[:head_size])), dict):
                return head, bytes(message[head_size:])
        raise BadMessage

    def _read(self, size: int) -> memoryview:
        # Never more than was asked for, so that a forked copy of a kernel can take a turn at the same socket.
        unread = whole = memoryview(bytearray(size))
        while unread:
            unread = unread[self._patiently(self._socket.recv_into, unread) :]
        return whole

    def _patiently(self, transfer: Callable[[memoryview], int], buffer: memoryview) -> int:
        while not (self._has_gone and self._has_gone()):
            try:
                if count := transfer(buffer):
                    return count
                break
            except TimeoutError:
                continue
            except ConnectionError:
                break
        raise EOFError
