"""Collecting a notebook's outputs, within limits and in known shapes, from a kernel that may send anything."""

from typing import Any

from grader.portable.wire.calls import MAX_ERROR_CHARACTERS, clean_text
from grader.stages.execution.limits import (
    MAX_CELL_CHARACTERS,
    MAX_CELL_OUTPUTS,
    MAX_NOTEBOOK_OUTPUT_BYTES,
    MAX_OUTPUT_BYTES,
)

_RICH_TYPES = ("image/png", "image/jpeg", "image/svg+xml", "text/html", "text/markdown", "text/latex")
# An error is shown in short, like the kernel's own rendering of it.
_TRACEBACK_LINES = 20
_ERROR_NAME_CHARACTERS = 100


class Outputs:
    """One cell's outputs. `room` is what is left of the whole notebook's allowance."""

    def __init__(self, room: int = MAX_NOTEBOOK_OUTPUT_BYTES) -> None:
        self.items: list[dict[str, Any]] = []
        self.room = room
        self.cut = False
        self._characters = MAX_CELL_CHARACTERS

    def add(self, kind: str, content: dict[str, Any]) -> None:
        if kind == "clear_output":
            self.items.clear()
        elif len(self.items) >= MAX_CELL_OUTPUTS or self.room <= 0:
            self.cut = True
        elif kind == "stream":
            name = "stderr" if content["name"] == "stderr" else "stdout"
            self.items.append({"output_type": kind, "name": name, "text": self._text(content["text"])})
        elif kind == "error":
            lines = [clean_text(line, MAX_ERROR_CHARACTERS) for line in content["traceback"][:_TRACEBACK_LINES]]
            name = clean_text(content["ename"], _ERROR_NAME_CHARACTERS)
            value = clean_text(content["evalue"], MAX_ERROR_CHARACTERS)
            self.room -= sum(map(len, lines))
            self.items.append({"output_type": kind, "ename": name, "evalue": value, "traceback": lines})
        else:
            data = {"text/plain": self._text(content["data"].get("text/plain", ""))}
            for mime in _RICH_TYPES:
                if value := clean_text(content["data"].get(mime), MAX_OUTPUT_BYTES):
                    data[mime] = value
                    self.room -= len(value)
            self.items.append({"output_type": "display_data", "data": data, "metadata": {}})

    def _text(self, value: Any) -> str:
        text = clean_text(value, self._characters)
        self.cut |= len(text) < len(value)
        self._characters -= len(text)
        self.room -= len(text)
        return text
