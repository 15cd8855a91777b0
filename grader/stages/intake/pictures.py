"""Gathering the pictures that a Markdown cell shows, so that pages can show them with no file beside them."""

import base64
import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from grader.portable.results import Cell
from grader.stages.intake import limits

_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
# The link in ![text](link "title"), or in <img src="link">.
_LINK = re.compile(
    r"""!\[[^\]\n]{0,500}\]\( *(<[^>\n]{1,500}>|(?:[^()"\n]|\([^()\n]{0,50}\)){1,500}?)(?: +"[^"\n]{0,500}")? *\)"""
    r"""|<img\b[^>]{0,500}?\bsrc *= *(?:"([^"]{1,500})"|'([^']{1,500})'|([^\s>]{1,500}))""",
    re.IGNORECASE,
)


def _picture_links(markdown: str) -> list[str]:
    return [match[match.lastindex or 0] for match in _LINK.finditer(markdown)]  # the one group that took part


def pasted_pictures(markdown: str, attachments: Any) -> dict[str, str]:
    """The `data:` URL of each picture that was pasted into the cell, by the link that shows it."""
    if not isinstance(attachments, dict):
        return {}
    pictures = {}
    for link in _picture_links(markdown):
        name = link.strip("<>").removeprefix("attachment:")
        forms = attachments.get(name) or attachments.get(unquote(name))
        if not isinstance(forms, dict):
            continue
        for kind, encoded in forms.items():
            text = "".join(map(str, encoded)) if isinstance(encoded, list) else str(encoded)
            text = "".join(text.split())
            if kind in _TYPES.values() and re.fullmatch(r"[A-Za-z0-9+/=]+", text):
                pictures[link] = f"data:{kind};base64,{text}"
    return pictures


def add_picture_files(cells: Iterable[Cell], files: Mapping[str, bytes]) -> None:
    """Give each Markdown cell the pictures that it links to among the student's files."""
    by_name = {posixpath.basename(path).casefold(): data for path, data in files.items()}
    room = limits.PICTURES_BYTES
    for cell in cells:
        if cell.kind != "markdown":
            continue
        for link in _picture_links(cell.source):
            path = posixpath.normpath(unquote(link.strip("<>")).replace("\\", "/"))
            kind = _TYPES.get(posixpath.splitext(path)[1].lower())
            # An LMS flattens folders, and a link may be a path on the student's own computer.
            data = files.get(path) or by_name.get(posixpath.basename(path).casefold())
            if kind and data and link not in cell.pictures and len(data) <= room:
                room -= len(data)
                cell.pictures[link] = f"data:{kind};base64,{base64.b64encode(data).decode()}"
