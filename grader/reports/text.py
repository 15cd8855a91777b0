"""Plain text and numbers, made fit for a page."""

import re
from html import escape

_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def number(value: float, places: int = 2) -> str:
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", _TERMINAL_CODES.sub("", text))


def shortened(text: str, limit: int) -> str:
    """The start and the end, since the end of a long output is often what matters."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def preformatted(text: str, style: str = "plain") -> str:
    return f'<pre class="{style}">{escape(printable(text), quote=False)}</pre>'


def remark(text: str) -> str:
    """The grader's own words inside a notebook."""
    return f'<p class="remark">{escape(printable(text))}</p>'
