"""Collecting a notebook's outputs, within limits and in known shapes, from a kernel that may send anything."""

from typing import Any

from grader.portable.wire.calls import MAX_ERROR_CHARACTERS, clean_text
from grader.stages.execution.limits import (
    MAX_CELL_CHARACTERS,
    MAX_CELL_OUTPUTS,
    MAX_NOTEBOOK_OUTPUT_BYTES,
    MAX_OUTPUT_BYTES,
)

_RICH_TYPES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml", "text/html", "text/markdown", "text/latex")
# An error is shown in short, like the kernel's own rendering of it.
_TRACEBACK_LINES = 20
_NAME_CHARACTERS = 100


class Outputs:
    """One cell's outputs. `room` is what is left of the whole notebook's allowance."""

    def __init__(self, room: int = MAX_NOTEBOOK_OUTPUT_BYTES) -> None:
        self._whole_room = room
        self._clear()

    def add(self, kind: str, content: dict[str, Any]) -> None:
        """Take in one of Jupyter's messages."""
        if kind != "clear_output":
            self._add_output(kind, content)
        elif content.get("wait"):
            self._clears_before_next = True
        else:
            self._clear()

    def _add_output(self, kind: str, content: dict[str, Any]) -> None:
        if self._clears_before_next:
            self._clear()
        display_id = str((content.get("transient") or {}).get("display_id", ""))[:_NAME_CHARACTERS]
        if kind == "update_display_data":
            if display := self._displays.get(display_id):
                self.room += sum(map(len, display["data"].values()))
                self._characters += len(display["data"]["text/plain"])
                display["data"] = self._data(content["data"])
        elif len(self.items) >= MAX_CELL_OUTPUTS or self.room <= 0:
            self.cut = True
        elif kind == "stream":
            name = "stderr" if content["name"] == "stderr" else "stdout"
            self.items.append({"output_type": kind, "name": name, "text": self._text(content["text"])})
        elif kind == "error":
            lines = [clean_text(line, MAX_ERROR_CHARACTERS) for line in content["traceback"][:_TRACEBACK_LINES]]
            name = clean_text(content["ename"], _NAME_CHARACTERS)
            value = clean_text(content["evalue"], MAX_ERROR_CHARACTERS)
            self.room -= sum(map(len, lines))
            self.items.append({"output_type": kind, "ename": name, "evalue": value, "traceback": lines})
        else:
            self.items.append({"output_type": "display_data", "data": self._data(content["data"]), "metadata": {}})
            self._displays[display_id] = self.items[-1]

    def _clear(self) -> None:
        self.items: list[dict[str, Any]] = []
        self.room, self._characters = self._whole_room, MAX_CELL_CHARACTERS
        self.cut = self._clears_before_next = False
        self._displays: dict[str, dict[str, Any]] = {}  # the items that a later message may replace

    def _data(self, given: dict[str, Any]) -> dict[str, str]:
        data = {"text/plain": self._text(given.get("text/plain", ""))}
        for mime in _RICH_TYPES:
            if self.room > 0 and (value := clean_text(given.get(mime), MAX_OUTPUT_BYTES)):
                data[mime] = value
                self.room -= len(value)
        return data

    def _text(self, value: Any) -> str:
        text = clean_text(value, self._characters)
        self.cut |= len(text) < len(value)
        self._characters -= len(text)
        self.room -= len(text)
        return text
