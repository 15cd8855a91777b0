"""Python source as highlighted lines of HTML."""

from functools import cache, lru_cache
from html import escape
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

MAX_CODE_CHARACTERS = 10_000  # the lexer is quadratic on some inputs

_LEXER = PythonLexer()
_CLASSES = [
    (Comment, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "f"),
    (Name.Builtin, "b"),
]


@cache
def _class_of(token: Any) -> str:
    return next((name for parent, name in _CLASSES if token in parent), "")


@lru_cache(maxsize=512)
def highlighted_lines(source: str) -> tuple[str, ...]:
    """The HTML of each line. No span crosses a line's end, so a page can wrap each in one of its own."""
    pieces = []
    for _, token, text in _LEXER.get_tokens_unprocessed(source):
        text = escape(text, quote=False)
        if name := _class_of(token):
            text = "\n".join(f'<span class="{name}">{part}</span>' for part in text.split("\n"))
        pieces.append(text)
    return tuple("".join(pieces).split("\n"))
