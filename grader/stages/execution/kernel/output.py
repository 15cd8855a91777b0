"""The kernel's output, cut at the source so that a flood costs little. The grader enforces the same limits."""

import io
import json
import os
import threading
from typing import Any

from jupyter_client.jsonutil import json_default

from grader.stages.execution.channel import Channel
from grader.stages.execution.limits import MAX_CELL_CHARACTERS, MAX_CELL_OUTPUTS, MAX_OUTPUT_BYTES

_SHOWN = ("error", "display_data", "update_display_data", "execute_result", "clear_output")
_SHARE_OF_ONE_TEXT = 0.45  # of the characters that a cell has left, so that both streams fit, and something after them
_MOST_HELD_CHARACTERS = 5 * MAX_CELL_CHARACTERS  # between two cuts, which would slow every `print` down


def message_head(kind: str, content: dict[str, Any]) -> bytes:
    return json.dumps({"msg_type": kind, "content": content}, default=json_default).encode()


class _Printed:
    """What a stream has printed. Of a flood it keeps the start and the end, since a long cell's result comes last."""

    def __init__(self, limit: int) -> None:
        self._half = max(limit // 2, 1)
        self._pieces: list[str] = []
        self._held = self.left_out = 0

    def add(self, text: str) -> None:
        self._pieces.append(text)
        self._held += len(text)
        if self._held > _MOST_HELD_CHARACTERS:
            self._drop_the_middle()

    def text(self) -> str:
        self._drop_the_middle()
        kept = "".join(self._pieces)
        gap = f"\n[… {self.left_out:,} characters left out …]\n" if self.left_out else ""
        return kept[: self._half] + gap + kept[self._half :]

    def _drop_the_middle(self) -> None:
        if (excess := self._held - 2 * self._half) > 0:
            whole = "".join(self._pieces)
            self._pieces = [whole[: self._half], whole[-self._half :]]
            self._held -= excess
            self.left_out += excess


class Publisher:
    """Gathers what a cell prints and shows, and sends it. Between cells, and in a forked copy, it sends nothing."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._lock = threading.RLock()
        self._pending: dict[str, _Printed] = {}  # by stream, so that a progress bar does not cut the text into pieces
        self._process_in_a_cell: int | None = None
        self._renew_limits()

    def begin_cell(self) -> None:
        self._renew_limits()
        self._process_in_a_cell = os.getpid()

    def end_cell(self) -> None:
        with self._lock:
            self._send_text()
            self._process_in_a_cell = None

    def write(self, stream: str, text: str) -> None:
        if text and self._process_in_a_cell == os.getpid():
            with self._lock:
                if stream not in self._pending:
                    self._pending[stream] = _Printed(int(_SHARE_OF_ONE_TEXT * self._characters_left))
                self._pending[stream].add(text)

    def show(self, kind: str, content: dict[str, Any]) -> None:
        if kind in _SHOWN and self._process_in_a_cell == os.getpid():
            with self._lock:
                if kind != "update_display_data":
                    self._send_text()  # text printed before a plot comes before it
                if kind == "clear_output":
                    self._renew_limits()
                self._send(kind, content)

    def _renew_limits(self) -> None:
        self.cut = False
        self._characters_left, self._outputs_left = MAX_CELL_CHARACTERS, MAX_CELL_OUTPUTS

    def _send_text(self) -> None:
        pending, self._pending = self._pending, {}
        for stream, printed in pending.items():
            self._characters_left -= len(text := printed.text())
            self.cut |= bool(printed.left_out)
            self._send("stream", {"name": stream, "text": text})

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        self._outputs_left -= kind not in ("clear_output", "update_display_data")
        if self._outputs_left < 0 or len(head := message_head(kind, content)) > MAX_OUTPUT_BYTES:
            self.cut = True
        elif self._process_in_a_cell:
            self._channel.send(head)


class TextStream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, publisher: Publisher) -> None:
        self.name = name
        self.publisher = publisher

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.publisher.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later cells still need it."""
