"""Reading a notebook's cells, leniently and without a schema: no stored output is ever used."""

import json
import re
from collections.abc import Iterator
from typing import Any

from grader.portable.dialects import in_this_dialect
from grader.portable.results import Cell
from grader.stages.intake import limits
from grader.stages.intake.limits import Unreadable, megabytes
from grader.stages.intake.pictures import pasted_pictures

PARSED_WHOLE_BYTES = 4 * limits.MB  # a larger notebook has its outputs cut out before it is parsed
_OTHER_FORMATS = {
    "%pdf": "a PDF",
    "<": "an HTML page",
    "pk\x03\x04": "a zip or an office document",
    "{\\rtf": "an RTF document",
    "version https://git-lfs": "a Git LFS pointer",
}
# Everything up to the next bracket that is outside a string. Possessive, so that it is linear on any bytes.
_TO_BRACKET = re.compile(rb'(?>[^"\[\]{}]++|"(?>[^"\\]++|\\.)*+")*+[\[\]{}]', re.DOTALL)
_BULKY_KEY = re.compile(rb'"(outputs|metadata|attachments)"\s*:\s*[\[{]\Z')
_KEY_BYTES = 40  # how far before a bracket such a key is looked for
# As many commas outside strings as a notebook may have values.
_TOO_MANY_VALUES = re.compile(rb'(?>(?>[^",]++|"(?>[^"\\]++|\\.)*+")*+,){%d}+' % limits.JSON_VALUES, re.DOTALL)
_KEPT_DEPTH = 8  # deeper metadata is a widget's state, or is meant to exhaust the parser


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
    """The JSON with its outputs cut out unparsed, so that their size and depth cost no memory.

    Metadata and pasted pictures stay for as long as they fit their own limits.
    """
    room = {b"outputs": 0, b"metadata": limits.METADATA_BYTES, b"attachments": limits.PICTURES_BYTES}
    pieces: list[bytes] = []
    source_bytes = position = 0
    the_end = (b"", len(data), len(data), 0)  # so that the text after the last value is taken too
    for key, start, end, depth in [*_bulky_values(data), the_end]:
        source_bytes += start - position
        if source_bytes > limits.SOURCE_BYTES:
            raise Unreadable(f"it is larger than {megabytes(limits.SOURCE_BYTES)} without its outputs")
        pieces.append(data[position:start])
        if key and depth <= _KEPT_DEPTH and end - start <= room[key]:
            room[key] -= end - start
            pieces.append(data[start:end])
        elif key:
            pieces.append(b"null")
        position = end
    kept = b"".join(pieces)
    if kept.count(b",") >= limits.JSON_VALUES and _TOO_MANY_VALUES.match(kept):
        raise Unreadable(f"its JSON has more than {limits.JSON_VALUES:,} parts")
    return kept


def _bulky_values(data: bytes) -> Iterator[tuple[bytes, int, int, int]]:
    """The key, start, end and depth of each list of outputs, set of attachments and piece of metadata."""
    key, start, position, depth, deepest = b"", 0, 0, 0, 0
    for _ in range(limits.JSON_VALUES):
        if not (match := _TO_BRACKET.match(data, position)):
            if depth:
                raise Unreadable("its JSON is cut off inside a stored output")
            return
        position = match.end()
        if depth:
            depth += 1 if data[position - 1] in b"[{" else -1
            deepest = max(deepest, depth)
            if not depth:
                yield key, start, position, deepest
        elif opening := _BULKY_KEY.search(data, max(match.start(), position - _KEY_BYTES), position):
            key, start, depth, deepest = opening[1], position - 1, 1, 1
    raise Unreadable(f"its JSON has more than {limits.JSON_VALUES:,} parts")


def decoded(data: bytes) -> str:
    """A notebook's or a script's text, whichever form of Unicode it was saved in."""
    return data.decode(json.detect_encoding(data), errors="replace")


def _parse(data: bytes) -> Any:
    text = decoded(data).strip("\0 \t\r\n")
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
    cell = _kind_and_source(stored, old)
    match stored:
        case {"id": str(id)} | {"metadata": {"id": str(id)}}:
            cell.id = id
    match stored:
        case {"metadata": {"nbgrader": {"grade_id": str(grade_id)}}}:
            cell.grade_id = grade_id
    match stored:
        case {"metadata": {"tags": list(tags)}}:
            cell.tags = [tag for tag in tags if isinstance(tag, str)]
    cell.pictures = pasted_pictures(cell.source, stored.get("attachments"))
    return cell


def _kind_and_source(stored: dict[str, Any], old: bool) -> Cell:
    source = stored.get("source", stored.get("input"))
    if isinstance(source, list):
        lines = [line for line in source if isinstance(line, str)]
        # Early versions of the format stored lines without their ends.
        lacks_ends = old and not any(line.endswith("\n") for line in lines)
        source = "\n".join(lines) if lacks_ends else "".join(lines)
    # A lone surrogate is valid in JSON, but could be neither compiled nor stored.
    text = source.encode(errors="replace").decode().replace("\r\n", "\n") if isinstance(source, str) else ""
    match stored.get("cell_type"):
        case "code":
            return Cell("code", in_this_dialect(text))
        case "markdown" | "html":
            return Cell("markdown", text)
        case "heading":
            level = stored.get("level", 1)
            hashes = "#" * int(level) if level in range(1, 7) else "#"
            return Cell("markdown", f"{hashes} {text}")
        case None if "outputs" in stored or "execution_count" in stored:
            return Cell("code", in_this_dialect(text))
        case _:
            return Cell("raw", text)
