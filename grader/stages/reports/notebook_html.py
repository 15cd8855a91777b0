"""A student's notebook, with the outputs of our run, as an HTML fragment.

Cell N has the id `cell-N`, and its line M `cell-N-M`.
"""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from grader.portable.results import Cell
from grader.stages.reports.text import fitted, preformatted, printable, remark, shortened

# A notebook may hold anything, and its page must still be quick to make and to open.
MAX_CELLS = 2_000
MAX_SOURCE_CHARACTERS = 50_000
MAX_OUTPUT_CHARACTERS = 10_000
MAX_OUTPUTS_A_CELL = 60
MAX_NOTE_CHARACTERS = 2_000
MAX_ALT_CHARACTERS = 200
MAX_PAGE_CHARACTERS = 8_000_000
# Sizes bound what one cell can cost. After this much CPU time the rest of a notebook is plain text.
MAX_SECONDS = 2.0

# A student's own HTML has lost its classes and ids, so only ours matches these.
_CELL_START = re.compile(r'(?=<div class="cell" id="cell-\d+">)')
_CELL_PADDING = 2  # characters, between the columns of a printed table


@dataclass(frozen=True)
class RenderedCell:
    number: int
    html: str

    @property
    def is_code(self) -> bool:
        return '<pre class="code">' in self.html


class _Budget:
    def __init__(self) -> None:
        self.characters = MAX_PAGE_CHARACTERS
        self._deadline = time.thread_time() + MAX_SECONDS

    @property
    def has_time(self) -> bool:
        return time.thread_time() < self._deadline

    def spend(self, html: str) -> str:
        self.characters -= len(html)
        return html


def render_notebook(cells: Sequence[Cell]) -> str:
    """The cells with their outputs, safe to put in a page. Whatever is left out for its size is announced."""
    budget, parts = _Budget(), []
    for number, cell in enumerate(cells, 1):
        # Outputs stop when the budget is spent; the student's own text has half as much again.
        if number > MAX_CELLS or budget.characters < -MAX_PAGE_CHARACTERS // 2:
            parts.append(remark(f"The notebook is too long to show from cell {number} on."))
            break
        note = remark(cell.note[:MAX_NOTE_CHARACTERS]) if cell.note else ""
        body = budget.spend(_source(cell, number, budget) + note)
        label = f'<a class="number" href="#cell-{number}" aria-label="Cell {number}">{number}</a>'
        parts.append(f'<div class="cell" id="cell-{number}">{label}<div>{body}{_outputs(cell, budget)}</div></div>')
    return "\n".join(parts)


def split_cells(notebook: str) -> list[RenderedCell]:
    """The cells of what `render_notebook` returned."""
    return [RenderedCell(number, html) for number, html in enumerate(filter(None, _CELL_START.split(notebook)), 1)]


def _source(cell: Cell, number: int, budget: _Budget) -> str:
    from grader.portable.marking.written import with_pictures
    from grader.stages.reports.highlighting import MAX_CODE_CHARACTERS, highlighted_lines
    from grader.stages.reports.prose import markdown

    source = shortened(cell.source, MAX_SOURCE_CHARACTERS).replace("\r\n", "\n").replace("\r", "\n")
    if cell.kind == "markdown" and budget.has_time:
        return _prose(markdown(with_pictures(cell), MAX_SOURCE_CHARACTERS))
    if cell.kind != "code" or len(cell.source) > MAX_SOURCE_CHARACTERS:
        return preformatted(source)
    source = printable(source).rstrip()
    is_affordable = len(source) <= MAX_CODE_CHARACTERS and budget.has_time
    lines = highlighted_lines(source) if is_affordable else escape(source, quote=False).split("\n")
    spans = "".join(f'<span id="cell-{number}-{row}">{line}\n</span>' for row, line in enumerate(lines, 1))
    return f'<pre class="code">{spans}</pre>'


def _outputs(cell: Cell, budget: _Budget) -> str:
    parts = []
    for index, output in enumerate(cell.outputs):
        if index == MAX_OUTPUTS_A_CELL or budget.characters <= 0:
            parts.append(remark(f"{len(cell.outputs) - index:,} more of this cell's outputs are left out."))
            break
        if html := _output(output, budget):
            parts.append(budget.spend(f'<div class="output">{html}</div>'))
    return "".join(parts)


def _output(output: dict[str, Any], budget: _Budget) -> str:
    """The kernel chose every value here, and its type too."""
    kind = output.get("output_type")
    if kind == "stream":
        return _terminal(_text(output.get("text")), "plain stderr" if output.get("name") == "stderr" else "plain")
    if kind == "error":
        summary = f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
        return _terminal(_text(output.get("traceback"), "\n") or summary, "plain traceback")
    if not isinstance(data := output.get("data"), dict):
        return ""
    if budget.has_time and (html := _rich(data)):
        return html
    plain = _terminal(_text(data.get("text/plain")), "plain")
    if any(str(kind).startswith("image/") for kind in data):
        return plain + remark("This picture is too large or damaged, so it is left out.")
    return plain or remark("This output, which may be an interactive chart, cannot be shown here.")


def _rich(data: dict[str, Any]) -> str | None:
    """An output as a picture, as HTML or as Markdown. None if it has no such form that can be shown."""
    from grader.stages.reports.prose import markdown
    from grader.stages.reports.sanitising import MAX_IMAGE_CHARACTERS, clean_html, image_url, svg_url

    for kind in ("image/png", "image/jpeg", "image/gif", "image/svg+xml"):
        image = _text(data.get(kind))
        to_url = svg_url if kind == "image/svg+xml" else image_url
        if 0 < len(image) <= MAX_IMAGE_CHARACTERS and (url := to_url(image)):
            description = printable(_text(data.get("text/plain"))[:MAX_ALT_CHARACTERS]) or "A picture"
            return f'<img src="{url}" alt="{escape(description)}">'
    html = _text(data.get("text/html"))
    # Widgets and estimator diagrams mean nothing without their scripts and controls; their plain text does.
    is_interactive = ("<script" in html or "<input" in html) and "<img" not in html
    if html and not (is_interactive and "text/plain" in data):
        cleaned = clean_html(html)
        if cleaned and cleaned.strip():
            return _prose(cleaned)
    if prose := _text(data.get("text/markdown") or data.get("text/latex")):
        return _prose(markdown(shortened(prose, MAX_OUTPUT_CHARACTERS)))
    return None


def _prose(html: str) -> str:
    return f'<div class="prose"{fitted(_table_width(html))}>{html}</div>'


def _table_width(html: str) -> int:
    """About how many characters wide the tables in sanitised HTML are, if only their spaces may be wrapped."""
    widths: dict[int, int] = {}
    for row in html.split("<tr>")[1:]:
        for column, cell in enumerate(re.split("<t[dh][ >]", row.partition("</tr>")[0])[1:]):
            longest = max(map(len, re.sub("<[^>]*>", " ", cell).split()), default=0)
            widths[column] = max(widths.get(column, 0), longest + _CELL_PADDING)
    return sum(widths.values())


def _terminal(text: str, style: str) -> str:
    # A progress bar redraws its line after a carriage return.
    lines = shortened(text, MAX_OUTPUT_CHARACTERS).split("\n")
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()
    return preformatted(shown, style) if shown else ""


def _text(value: Any, separator: str = "") -> str:
    """Jupyter gives a text as a string or as a list of lines. Anything else counts as no text."""
    if isinstance(value, list):
        return separator.join(part for part in value if isinstance(part, str))
    return value if isinstance(value, str) else ""
