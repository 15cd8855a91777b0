"""What may remain of a student's HTML, MathML and SVG: no script, link, id, class or remote resource."""

import base64
import re

import nh3

MAX_TAGS = 8_000  # parsing is quadratic in the depth of nesting
MAX_WORDS = 60_000  # parsing is also quadratic in the number of one tag's attributes
MAX_IMAGE_CHARACTERS = 4_000_000  # of one output; a cell in a loop can draw very many
PICTURE_SLOT = re.compile(r"picture:\d+")  # holds the place of an embedded picture while Markdown is converted

_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
# HTML parsers reopen an unclosed formatting tag in every later paragraph, which can multiply a page's size by
# thousands. They reopen at most three that are alike, so these tags lose their attributes before parsing.
_FORMATTING = re.compile(r"<(a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/][^>]*>?", re.IGNORECASE)
_WORDS = re.compile(r"[^\s/>]+")
_DATA_URL = re.compile(r"data:image/[\w+]+;base64,")
_OUTSIDE_REFERENCE = re.compile(r"\\|image|url\((?!#)", re.IGNORECASE)


def _names(text: str) -> set[str]:
    return set(text.split())


_MATH_TAGS = _names("""math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace
    msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover""")
_MATH_ATTRIBUTES = _names("""accent accentunder columnalign display displaystyle fence form largeop linethickness lspace
    mathvariant maxsize minsize movablelimits rspace scriptlevel separator stretchy width""")
_HTML_TAGS = _names("""b blockquote br caption code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li mark ol p pre
    s small span strong sub sup table tbody td tfoot th thead tr u ul""")
_SVG_TAGS = _names("""circle clipPath defs ellipse g image line linearGradient marker path pattern polygon polyline
    radialGradient rect stop svg symbol text tspan use""")
_SVG_ATTRIBUTES = _names("""clip-path cx cy d dx dy fill fill-opacity font-family font-size font-weight height href id
    offset opacity patternUnits points preserveAspectRatio r rx ry stop-color stroke stroke-dasharray stroke-linecap
    stroke-opacity stroke-width style text-anchor transform viewBox width x x1 x2 y y1 y2""")
_UNSEEN = {"script", "style", "title", "metadata", "noscript", "template", "iframe"}


def image_url(encoded: str) -> str | None:
    """A data URL, if the text is the base64 of a PNG, JPEG, GIF or WebP. The type comes from the bytes."""
    encoded = "".join(encoded.split())
    try:
        data = base64.b64decode(encoded, validate=True)
    except ValueError:
        return None
    kind = next((kind for signature, kind in _SIGNATURES.items() if data.startswith(signature)), None)
    return f"data:image/{kind};base64,{encoded}" if kind else None


def _embedded_image(url: str) -> str | None:
    prefix = _DATA_URL.match(url)
    return image_url(url[prefix.end() :]) if prefix else None


def picture_url(url: str) -> str | None:
    """A safe data URL for one that a student embedded, which may be a drawing."""
    if not url.startswith("data:image/svg+xml;"):
        return _embedded_image(url)
    try:
        return svg_url(base64.b64decode(url.partition(",")[2]).decode(errors="replace"))
    except ValueError:
        return None


def _html_attribute(tag: str, name: str, value: str) -> str | None:
    return _embedded_image(value) if name == "src" and not PICTURE_SLOT.fullmatch(value) else value


def _svg_attribute(tag: str, name: str, value: str) -> str | None:
    if name == "href":
        return value if value.startswith("#") else _embedded_image(value)
    return None if name != "id" and _OUTSIDE_REFERENCE.search(value) else value


_SPANS = {"colspan", "rowspan"}
_HTML = nh3.Cleaner(
    tags=_HTML_TAGS | _MATH_TAGS,
    clean_content_tags=_UNSEEN,
    attributes={"*": set(), "img": {"src", "alt"}, "ol": {"start"}, "td": _SPANS, "th": _SPANS}
    | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES),
    attribute_filter=_html_attribute,
    url_schemes={"data", "picture"},
)
_SVG = nh3.Cleaner(
    tags=_SVG_TAGS,
    clean_content_tags=_UNSEEN,
    attributes={"*": _SVG_ATTRIBUTES},
    attribute_filter=_svg_attribute,
    url_schemes={"data"},
)


def _clean(cleaner: nh3.Cleaner, markup: str) -> str | None:
    if len(markup) > MAX_IMAGE_CHARACTERS or markup.count("<") > MAX_TAGS:
        return None
    if len(markup) > MAX_WORDS and len(_WORDS.findall(markup)) > MAX_WORDS:  # short markup needs no counting
        return None
    return cleaner.clean(_FORMATTING.sub(r"<\1>", markup.encode(errors="replace").decode()))


def clean_html(markup: str) -> str | None:
    """None if the markup is too large to clean quickly."""
    return _clean(_HTML, markup)


def svg_url(markup: str) -> str | None:
    """A data URL. As an image, a drawing cannot cover the page or clash with its ids."""
    cleaned = _clean(_SVG, markup) or ""
    start, end = cleaned.find("<svg"), cleaned.rfind("</svg>")
    if not 0 <= start < end:
        return None
    body = cleaned[start + len("<svg") : end].replace("&nbsp;", "&#160;").replace(" xlink:href=", " href=")
    document = f'<svg xmlns="http://www.w3.org/2000/svg"{body}</svg>'
    return f"data:image/svg+xml;base64,{base64.b64encode(document.encode()).decode()}"
