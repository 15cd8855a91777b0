"""Plain text and numbers, made fit for a page."""

import re
from html import escape

_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_COLUMN_GAP = re.compile(r"\S(?:  |\t)|^ *\[.*\d")  # a table's padding, or the row of an array
_CODE = re.compile(r"`([^`\n]+)`")
# In characters across an A4 page: at the usual size, and at the smallest that can be read. Anything wider is wrapped.
_COLUMNS_THAT_FIT = 80
_MOST_COLUMNS = 300


def number(value: float, places: int = 2) -> str:
    """A number without trailing zeros, such as `2.5` or `3`."""
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def printable(text: str) -> str:
    """The text without a terminal's colour codes, control characters, and what cannot be written as UTF-8."""
    return _UNPRINTABLE.sub("", _TERMINAL_CODES.sub("", text))


def shortened(text: str, limit: int) -> str:
    """The start and the end, since the end of a long output is often what matters."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def preformatted(text: str, style: str = "plain") -> str:
    """HTML that shows the text exactly as it is. `style` is its CSS class."""
    text = printable(text)
    return f'<pre class="{style}"{fitted(_aligned_width(text))}>{escape(text, quote=False)}</pre>'


def _aligned_width(text: str) -> int:
    """The length of the longest line that is laid out in columns, and so must not be wrapped."""
    widths = (len(line.expandtabs(4)) for line in text.split("\n") if _COLUMN_GAP.search(line))
    return max((width for width in widths if width <= _MOST_COLUMNS), default=0)


def fitted(width: int) -> str:
    """An attribute with which something this many characters wide is printed small enough to fit the paper."""
    return f' style="--columns: {width}"' if _COLUMNS_THAT_FIT < width <= _MOST_COLUMNS else ""


def with_code(text: str) -> str:
    """HTML for words that may quote a student: only `code` is markup."""
    return _CODE.sub(r"<code>\1</code>", escape(printable(text)))


def remark(text: str) -> str:
    """The grader's own words inside a notebook."""
    return f'<p class="remark">{with_code(text)}</p>'
