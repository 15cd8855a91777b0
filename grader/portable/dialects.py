"""Cells that ran on a student's machine, but that this Python or this IPython would refuse."""

import re

from .code_reading import LONGEST_PARSED, statements

# A group that is repeated with `*+` or `++` must be atomic, `(?>`, or Python before 3.11.5 matches it wrongly.
_FIRST_INDENT = re.compile(r"\A(?>[ \t]*+\n)*+([ \t]*+)")
_BARE_INSTALL = re.compile(r"^(pip|conda) install\b", re.MULTILINE)
_FIELD = r"\{(?>[^{}\n]|\{[^{}\n]*+\})*+\}"  # of an f-string, such as {row["a"]:.{digits}f}
_F_STRING = re.compile(rf"""(?i)\b(r?fr?)(["'])((?>\\.|\{{\{{|{_FIELD}|(?!\2)[^{{\\\n])++)\2""")


def in_this_dialect(source: str) -> str:
    """The cell with the same meaning and the same lines, rewritten only if that is what makes it parse."""
    if len(source) > LONGEST_PARSED:
        return source
    rewritten = _with_triple_quotes(_with_installs_as_commands(_without_first_indent(source)))
    return rewritten if rewritten != source and not statements(source) and statements(rewritten) else source


def _without_first_indent(source: str) -> str:
    """IPython before version 9, as on Colab, takes the first line's indent from every line that has it."""
    indent = _FIRST_INDENT.findall(source)[0]
    return "\n".join(line.removeprefix(indent) for line in source.split("\n"))


def _with_installs_as_commands(source: str) -> str:
    """IPython takes `pip install x` for a command, even without its `!`."""
    return _BARE_INSTALL.sub(r"!\g<0>", source)


def _with_triple_quotes(source: str) -> str:
    """Since Python 3.12 an f-string may hold its own kind of quote, as `f"{row["a"]}"` does."""

    def tripled(match: re.Match[str]) -> str:
        prefix, quote, text = match.groups()
        return f"{prefix}{3 * quote}{text}{3 * quote}" if quote in text else match[0]

    return _F_STRING.sub(tripled, source)
