"""What the student is told about the run of their notebook, such as which cells failed."""

from typing import Any

from ..wire.calls import MAX_LINE_NUMBER, clean_text

# A notebook may fail in every cell, and with any message. More than this would bury the marks.
_MAX_NOTES = 40
_MAX_NOTE_CHARACTERS = 300


class Notes:
    """`sentences` holds each note once, in the order in which they came."""

    def __init__(self) -> None:
        self.sentences: list[str] = []

    def add(self, text: str) -> None:
        if text and text not in self.sentences and len(self.sentences) < _MAX_NOTES:
            self.sentences.append(text)

    def add_report(self, number: int, report: Any) -> None:
        """Keep the notes and the error in a kernel's report on a cell. The student's code may have garbled it."""
        match report:
            case {"notes": list(notes), "failure": failure}:
                self.add_from_kernel(notes)
                self._add_failure(number, failure)

    def add_from_kernel(self, notes: list[Any]) -> None:
        for note in notes[:_MAX_NOTES]:
            self.add(clean_text(note, _MAX_NOTE_CHARACTERS))

    def _add_failure(self, number: int, failure: Any) -> None:
        match failure:
            case ["NotImplementedError", _]:
                pass  # the starter's own plots fail until their functions are written, which says nothing new
            case [str(error), int() | None as line] if abs(line or 0) < MAX_LINE_NUMBER:
                where = f"Cell {number}, line {line}" if line else f"Cell {number}"
                self.add(f"{where} failed: {clean_text(error, _MAX_NOTE_CHARACTERS)}")
