"""Markdown with formulas, as sanitised HTML."""

import re
from functools import lru_cache
from html import escape
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.reports.sanitising import clean_html
from grader.reports.text import preformatted, printable

MAX_MARKDOWN_CHARACTERS = 20_000
MAX_FORMULA_CHARACTERS = 2_000
# A few macros that call one another expand without bound.
_DEFINES_MACRO = re.compile(r"\\(?:(?:re)?new|provide|[gex]?def|let|Declare)")
_ALIGNED = re.compile(r"\\(begin|end)\{(?:aligned|align|eqnarray\*?|gather\*?|gathered)\}")
_EQUATION = re.compile(r"\\(?:begin|end)\{equation\*?\}")


@lru_cache(maxsize=2048)
def _formula(latex: str, block: bool) -> str:
    if len(latex) <= MAX_FORMULA_CHARACTERS and not _DEFINES_MACRO.search(latex):
        try:
            mathml = convert(
                _ALIGNED.sub(r"\\\1{align*}", _EQUATION.sub("", latex)), display="block" if block else "inline"
            )
        except Exception:  # the converter has no one error for bad LaTeX
            mathml = ""
        # The converter passes HTML through from \text{...}.
        if cleaned := clean_html(mathml):
            return cleaned
    return f"<code>{escape(latex)}</code>"


def _math_rule(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    return _formula(tokens[index].content.strip(), tokens[index].type != "math_inline")


def _link_end(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Links do not survive sanitising, so a link's address is written after its words."""
    start = next(tokens[i] for i in range(index, -1, -1) if tokens[i].type == "link_open")
    address = start.attrs["href"]
    is_useful = start.markup != "autolink" and address.startswith("http")
    return f"</a> <small>({escape(address[:200])})</small>" if is_useful else "</a>"


def _with_formulas(parser: MarkdownIt, **options: bool) -> MarkdownIt:
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True, **options).use(amsmath_plugin)
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(rule, _math_rule)
    return parser


_DOCUMENT = _with_formulas(MarkdownIt("commonmark").enable(["table", "strikethrough"]))
_DOCUMENT.add_render_rule("link_close", _link_end)
_SENTENCE = _with_formulas(MarkdownIt("zero").enable("backticks"), allow_space=False, allow_digits=False)


def markdown(source: str) -> str:
    return _markdown(source) if len(source) <= MAX_MARKDOWN_CHARACTERS else preformatted(source)


@lru_cache(maxsize=256)
def _markdown(source: str) -> str:
    html = _DOCUMENT.render(printable(source))
    # A reference to one image, used over and over, makes a short text long.
    cleaned = clean_html(html) if len(html) <= 20 * MAX_MARKDOWN_CHARACTERS else None
    return preformatted(source) if cleaned is None else cleaned


@lru_cache(maxsize=512)
def sentence(source: str) -> str:
    """An author's or instructor's words. Only `code` and $formulas$ are markup, so `a * b * c` stays as typed."""
    return str(_SENTENCE.renderInline(printable(source)))
