"""Reading a notebook's cells, leniently and without a schema: only their kinds and sources matter."""

import json
import re
from typing import Any

from grader.intake import limits
from grader.intake.limits import Unreadable, megabytes
from grader.results import Cell

PARSED_WHOLE_BYTES = 4 * limits.MB
_OTHER_FORMATS = {
    "%pdf": "a PDF",
    "<": "an HTML page",
    "pk\x03\x04": "a zip or an office document",
    "{\\rtf": "an RTF document",
    "version https://git-lfs": "a Git LFS pointer",
}
# Everything up to the next bracket that is outside a string. Possessive, so that it is linear on any bytes.
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+[\[\]{}]', re.DOTALL)
_UNUSED_KEY = re.compile(rb'"(?:outputs|metadata|attachments)"\s*:\s*[\[{]\Z')


def read_notebook(data: bytes) -> list[Cell]:
    """The cells of a notebook of nbformat 2 to 4, without their stored outputs."""
    try:
        document = _parse(data if len(data) <= PARSED_WHOLE_BYTES else without_outputs(data))
    except RecursionError:
        try:
            document = _parse(without_outputs(data))
        except RecursionError:
            raise Unreadable("its JSON is nested too deeply") from None
    match document:
        case {"cells": list(stored)}:
            old = False
        case {"worksheets": list(sheets)}:
            old = True
            lists = (sheet.get("cells") for sheet in sheets if isinstance(sheet, dict))
            stored = [cell for cells in lists if isinstance(cells, list) for cell in cells]
        case _:
            raise Unreadable("it is JSON but not a notebook, as it has no list of cells")
    if len(stored) > limits.CELLS:
        raise Unreadable(f"it has more than {limits.CELLS:,} cells")
    return [_cell(cell if isinstance(cell, dict) else {}, old) for cell in stored]


def without_outputs(data: bytes) -> bytes:
    """The JSON with its outputs and metadata cut out unparsed, so that their size and depth cost no memory."""
    kept = bytearray()
    start = position = depth = 0  # `depth` counts the open brackets of the value that is being cut out
    for _ in range(limits.JSON_VALUES):
        if not (match := _TO_BRACKET.match(data, position)):
            break
        position = match.end()
        if depth:
            depth += 1 if data[position - 1] in b"[{" else -1
            start = position
        elif _UNUSED_KEY.search(data, max(match.start(), position - 40), position):
            kept += data[start : min(position - 1, start + limits.SOURCE_BYTES)] + b"null"
            start, depth = position, 1
            if len(kept) > limits.SOURCE_BYTES:
                break
    else:
        raise Unreadable(f"its JSON has more than {limits.JSON_VALUES:,} parts")
    if depth and len(kept) <= limits.SOURCE_BYTES:
        raise Unreadable("its JSON is cut off inside a stored output")
    kept += data[start : start + limits.SOURCE_BYTES + 1]
    if len(kept) > limits.SOURCE_BYTES:
        raise Unreadable(f"it is larger than {megabytes(limits.SOURCE_BYTES)} without its outputs")
    if kept.count(b",") > limits.JSON_VALUES:
        raise Unreadable(f"its JSON has more than {limits.JSON_VALUES:,} parts")
    return bytes(kept)


def _parse(data: bytes) -> Any:
    text = data.decode(json.detect_encoding(data), errors="replace").strip("\0 \t\r\n")
    try:
        # Python refuses very long integers, and no number matters here.
        return json.loads(text, strict=False, parse_int=float)
    except json.JSONDecodeError as error:
        raise Unreadable(_diagnosis(text, error)) from None


def _diagnosis(text: str, error: json.JSONDecodeError) -> str:
    if not text:
        return "the file is empty"
    if "\n<<<<<<< " in text:
        return "it holds the markers of an unfinished Git merge"
    for opening, kind in _OTHER_FORMATS.items():
        if text[:40].lower().startswith(opening):
            return f"it is {kind}, not a notebook"
    if not text.startswith("{"):
        return "it is not a notebook, as it is not JSON"
    if error.pos >= len(text) or error.msg.startswith("Unterminated") or not text.endswith("}"):
        return f"its JSON is cut off at line {error.lineno}"
    return f"its JSON is damaged at line {error.lineno}, column {error.colno}"


def _cell(stored: dict[str, Any], old: bool) -> Cell:
    source = stored.get("source", stored.get("input"))
    if isinstance(source, list):
        lines = [line for line in source if isinstance(line, str)]
        # Early versions of the format stored lines without their ends.
        source = ("\n" if old and not any(line.endswith("\n") for line in lines) else "").join(lines)
    # A lone surrogate is valid in JSON, but could be neither compiled nor stored.
    text = source.encode(errors="replace").decode().replace("\r\n", "\n") if isinstance(source, str) else ""
    match stored.get("cell_type"):
        case "code":
            return Cell("code", text)
        case "markdown" | "html":
            return Cell("markdown", text)
        case "heading":
            level = stored.get("level", 1)
            return Cell("markdown", f"{'#' * (int(level) if level in range(1, 7) else 1)} {text}")
        case None if "outputs" in stored or "execution_count" in stored:
            return Cell("code", text)
        case _:
            return Cell("raw", text)
