"""The kernel's output, cut at the source so that a flood costs little. The grader enforces the same limits."""

import io
import threading
from typing import Any

from grader.execution.limits import MAX_CELL_CHARACTERS, MAX_CELL_OUTPUTS, MAX_OUTPUT_BYTES


class Publisher:
    """Stands in for ipykernel's iopub thread: it gathers printed text, and sends from the caller's thread."""

    def __init__(self, kernel: Any, socket: Any) -> None:
        self.kernel = kernel
        self.socket = socket
        self.lock = threading.RLock()
        self.pending: list[str] = []
        self.stream = "stdout"
        self.begin_cell()

    def begin_cell(self) -> None:
        self.characters = self.outputs = 0
        self.cut = False

    def write(self, stream: str, text: str) -> None:
        room = MAX_CELL_CHARACTERS - self.characters
        self.cut |= len(text) > room
        if room > 0 and text:
            with self.lock:
                if stream != self.stream:
                    self.send_text()
                self.stream = stream
                self.characters += min(len(text), room)
                self.pending.append(text[:room])

    def send_text(self) -> None:
        with self.lock:
            if self.pending:
                text, self.pending = "".join(self.pending).encode(errors="replace").decode(), []
                content = {"name": self.stream, "text": text}
                self.kernel.session.send(self, "stream", content, self.kernel.get_parent("shell"))

    def send_multipart(self, frames: list[Any], *args: Any, **kwargs: Any) -> None:
        with self.lock:
            self.send_text()  # text printed before a plot comes before it
            if not bytes(frames[0]).endswith(b".status"):
                self.outputs += 1
                if self.outputs > MAX_CELL_OUTPUTS or sum(map(len, frames)) > MAX_OUTPUT_BYTES:
                    self.cut = True
                    return
            self.socket.send_multipart(frames)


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
