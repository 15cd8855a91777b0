"""Markdown as sanitised HTML. Whatever cannot be drawn is shown as it was typed, so no word is ever dropped."""

import re
from collections import Counter
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from grader.stages.reports.formulas import with_formulas, with_formulas_whole
from grader.stages.reports.sanitising import PICTURE_SLOT, clean_html, picture_url
from grader.stages.reports.text import preformatted, printable, shortened

MAX_MARKDOWN_CHARACTERS = 20_000  # longer text is shown as typed, since parsing is quadratic on some inputs

_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")
_SLOTTED_IMAGE = re.compile(rf'<img [^<>]*?src="({PICTURE_SLOT.pattern})"[^<>]*>')
_WORD = re.compile(r"[^\W\d_]{2,}|\d+")
# Only these tags are taken as HTML, and only with attributes that say how they look. So `a<b and c>d` is text.
_TAG = re.compile(
    r"""<(?P<end>/?)(?P<name>a|b|blockquote|br|center|code|div|em|font|h[1-6]|hr|i|img|kbd|li|mark|ol|p|pre|small|span
        |strong|su[bp]|table|t[dhr]|tbody|thead|u|ul)
        (?:\s+(?:align|alt|border|class|color|colspan|face|height|id|name|rowspan|size|src|style|width)
            \s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>""",
    re.IGNORECASE | re.VERBOSE,
)
_NEEDS_NO_END = {"br", "hr", "img", "li", "td", "th", "tr"}


def markdown(source: str, limit: int | None = None) -> str:
    """Pictures may be embedded as data: URLs, and do not count towards the `limit` of characters."""
    pictures: dict[str, str] = {}

    def to_slot(found: re.Match[str]) -> str:
        slot = f"picture:{len(pictures)}"
        pictures[slot] = found[0]
        return slot

    def image(slot: str) -> str:
        url = picture_url(pictures.pop(slot, ""))
        return f'<img src="{url}" alt="A picture">' if url else "<small>[a picture that cannot be shown]</small>"

    text = _PICTURE.sub(to_slot, source)
    text = shortened(text, limit) if limit else text
    html = _markdown(text) if len(text) <= MAX_MARKDOWN_CHARACTERS else preformatted(text)
    html = _SLOTTED_IMAGE.sub(lambda found: image(found[1]), html)
    return html + "".join(map(image, list(pictures)))  # those that stood in text which is shown as typed


def as_typed(source: str) -> str:
    """Markdown's own text, without the bytes of its pictures."""
    return printable(_PICTURE.sub("picture", source))


@lru_cache(maxsize=512)
def sentence(source: str) -> str:
    """An author's or instructor's words. Only `code` and formulas are markup, so `a * b * c` stays as typed."""
    return str(_SENTENCE.renderInline(printable(source)))


@lru_cache(maxsize=256)
def _markdown(source: str) -> str:
    source = printable(source)
    blocks = _DOCUMENT.parse(with_formulas_whole(source))
    _keep_stray_tags_as_text([token for block in blocks for token in block.children or ()])
    html = clean_html(_DOCUMENT.renderer.render(blocks, _DOCUMENT.options, {}))
    # Markdown itself drops a few things, such as the cells of a table's row beyond those of its heading.
    parsed = " ".join(f"{block.content} {block.info.strip().partition(' ')[0]}" for block in blocks)
    is_whole = Counter(_WORD.findall(source)) <= Counter(_WORD.findall(parsed))
    return html if html is not None and is_whole else preformatted(source)


def _keep_stray_tags_as_text(tokens: list[Token]) -> None:
    tags = [(token, _TAG.fullmatch(token.content)) for token in tokens if token.type == "html_inline"]
    count = Counter((tag["name"].lower(), tag["end"]) for _, tag in tags if tag)
    for token, tag in tags:
        name = tag["name"].lower() if tag else ""
        is_closed = name in _NEEDS_NO_END or count[name, ""] == count[name, "/"]
        if not tag or not is_closed or (name == "img" and not PICTURE_SLOT.search(token.content)):
            token.type = "text"


def _link_start(renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    return "" if str(tokens[index].attrs["href"]).startswith(("http", "#")) else "["


def _link_end(renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    """A page has no links that lead out of it, so the address is written out. `f[i](x)` stays as it was typed."""
    start = next(tokens[i] for i in range(index, -1, -1) if tokens[i].type == "link_open")
    address = escape(f"{_DOCUMENT.normalizeLinkText(str(start.attrs['href']))} {start.attrs.get('title', '')}".strip())
    if address.startswith("#"):
        return ""
    return f" <small>({address})</small>" if address.startswith("http") else f"]({address})"


def _image(renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    image = tokens[index]
    address, caption = str(image.attrs["src"]), escape(f"{image.content} {image.attrs.get('title', '')}".strip())
    if PICTURE_SLOT.fullmatch(address):
        return f'<img src="{address}"> <small>{caption}</small>'
    return f"<small>[{caption or 'picture'}: {escape(_DOCUMENT.normalizeLinkText(address))} was not handed in]</small>"


# The rules that are turned off would hide what they match.
_DOCUMENT = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["html_block", "reference", "autolink"])
with_formulas(_DOCUMENT)
for _name, _rule in {"link_open": _link_start, "link_close": _link_end, "image": _image}.items():
    _DOCUMENT.add_render_rule(_name, _rule)
_SENTENCE = with_formulas(MarkdownIt("zero").enable("backticks"), allow_space=False, allow_digits=False)
