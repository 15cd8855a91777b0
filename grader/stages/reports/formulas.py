"""LaTeX formulas as MathML, which browsers draw without a script."""

import re
from functools import lru_cache
from html import escape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.stages.reports.sanitising import clean_html

MAX_FORMULA_CHARACTERS = 2_000
# A few macros that call one another expand without bound.
_DEFINES_MACRO = re.compile(r"\\(?:(?:re)?new|provide|[gex]?def|let|Declare)")
# What the converter does not know, with the nearest thing that it does.
_REWRITES = [
    (re.compile(r"\\(begin|end)\{(?:aligned|align|eqnarray\*?|gather\*?|gathered)\}"), r"\\\1{align*}"),
    (re.compile(r"\\(?:begin|end)\{equation\*?\}|\\label\{[^{}]*\}|\\nonumber\b|\\notag\b"), ""),
    (re.compile(r"\\arg\s*(?:\\[,;!]\s*)?\\(max|min)(?![a-zA-Z])"), r"\\arg\1"),
    (re.compile(r"\\operatorname\*"), r"\\operatorname"),
    (re.compile(r"(?<!\\)%"), r"\\%"),  # it would start a comment, and hide the rest
]
# Two dollar signs of money, as in "$5 or $10", "5$ or 10$" and "cost ($) by price ($)". A command marks a formula.
_PRICES = re.compile(
    r"""\$\d[^\\$]*+\$\d
      | \$\d(?=[^$]*?[a-z]{2})[^\\$^_=]*+(?<=[\s(-])\$
      | (?:(?<=\d)\$|\$\))(?![\^_])[^\\$]++\$""",
    re.VERBOSE,
)
_CODE_OR_FORMULA = re.compile(
    r"""(?P<fence>```|~~~).*?(?:(?P=fence)|\Z) | `[^`\n]++` | \\.
      | (?P<display>\$\$.+?\$\$) | (?P<inline>\$(?=\S)[^$\n]++(?<=\S)\$)""",
    re.DOTALL | re.VERBOSE,
)
_PLAIN_BAR = re.compile(r"(?<!\\)\|")
_ESCAPED_SIGN = re.compile(r"\\([_%&$#])")
_UNKNOWN_COMMAND = re.compile(r"\\([a-zA-Z]+)")
_CHARACTER_CODE = re.compile(r"&#x([0-9A-Fa-f]{4,5});")
# \( \) and \[ \], with one backslash as in LaTeX or two as in Jupyter.
_LATEX = f".{{1,{MAX_FORMULA_CHARACTERS}}}?"
_BRACKETED = re.compile(rf"(\\\\?)(?:\((?P<inline>{_LATEX})\1\)|\[(?P<display>{_LATEX})\1\])", re.DOTALL)
_ESCAPED_WORDS = re.compile(r"\d+(?:, ?\d+)*|[a-zA-Z]{3,}[\w ]*")  # as in \[1\]: Markdown's way to type a bracket


def with_formulas(parser: MarkdownIt, **dollar_options: bool) -> MarkdownIt:
    """Teach a parser formulas between dollars, between LaTeX's brackets, and in environments such as `align`."""
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True, **dollar_options).use(amsmath_plugin)
    parser.disable("math_block")  # which takes `$$a$$ and $$b$$` for one formula
    parser.inline.ruler.before("escape", "bracketed_formula", _bracketed_formula)
    parser.inline.ruler.before("math_inline", "price", _price)
    for rule in ("math_inline", "math_inline_double", "amsmath"):
        parser.add_render_rule(rule, lambda _, tokens, at, *__: _formula(tokens[at].content, tokens[at].type))
    return parser


def with_formulas_whole(source: str) -> str:
    """Markdown finds its lists, headings and tables first, and would tear a formula at a new line or a bar."""

    def whole(found: re.Match[str]) -> str:
        text, line = found[0], source[source.rfind("\n", 0, found.start()) + 1 : found.start()].lstrip()
        if line.startswith("|") and "\n" in text:
            return text  # two rows of a table
        if found["display"] and (not line or "\n\n" not in text):
            text = text.replace("\n>" if line.startswith(">") else "\n", " ")
        is_formula = found["display"] or (found["inline"] and not _PRICES.match(source, found.start()))
        return _PLAIN_BAR.sub(r"\\vert ", text) if is_formula and line.startswith("|") else text

    return _CODE_OR_FORMULA.sub(whole, source)


def _price(state: StateInline, silent: bool) -> bool:
    if not _PRICES.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "$"
    state.pos += 1
    return True


def _bracketed_formula(state: StateInline, silent: bool) -> bool:
    found = _BRACKETED.match(state.src, state.pos, state.posMax)
    if not found or _ESCAPED_WORDS.fullmatch(found["display"] or ""):
        return False
    if not silent:
        token = state.push("math_inline" if found["inline"] else "math_inline_double", "math", 0)
        token.content = found["inline"] or found["display"]
    state.pos = found.end()
    return True


@lru_cache(maxsize=2048)
def _formula(latex: str, rule: str) -> str:
    """The formula, or its source if it cannot be drawn."""
    latex = latex.strip()
    source = f"<code>{escape(latex)}</code>"
    if len(latex) > MAX_FORMULA_CHARACTERS or _DEFINES_MACRO.search(latex):
        return source
    for pattern, replacement in _REWRITES:
        latex = pattern.sub(replacement, latex)
    try:
        math = convert_to_element(latex, display="inline" if rule == "math_inline" else "block")
    except Exception:  # the converter has no one error for bad LaTeX
        return source
    for element in math.iter():
        _tidy(element)
    return clean_html(tostring(math, encoding="unicode", short_empty_elements=False)) or source


def _tidy(element: Element) -> None:
    element.text = _CHARACTER_CODE.sub(lambda code: chr(int(code[1], 16)), element.text or "")
    if unknown := _UNKNOWN_COMMAND.fullmatch(element.text):  # most are operators, such as \arg or a course's \Var
        element.text = unknown[1]
    if element.tag == "mtext":
        element.text = _ESCAPED_SIGN.sub(r"\1", element.text)
