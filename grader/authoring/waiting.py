"""Ready-made cells that use the student's answers. Until those are written, such a cell must not stop the notebook."""

import ast
import textwrap
from typing import Any

from grader.authoring.cells import parses, tree_of
from grader.authoring.question import Question
from grader.portable.code_reading import names_in


class Waiting:
    """Follows a starter from the top, and knows which answers each name depends on."""

    def __init__(self) -> None:
        self._answers: dict[str, set[str]] = {}  # by name: the answers that its value depends on
        self._values: set[str] = set()  # answers that start as `name = ...`
        self._may_be_undefined: set[str] = set()  # names that stay undefined while their cell waits

    def add(self, question: Question) -> None:
        """Note the answer that comes next in the starter."""
        self._answers |= {name: {name} for name in question.names}
        if question.is_value:
            self._values |= question.names
        if not question.has_stub:
            self._may_be_undefined |= question.names

    def guarded(self, source: str) -> str:
        """The next ready-made cell, inside a `try` if it uses an answer as soon as it runs."""
        names = names_in(source)
        needed = {answer for name in names.reads for answer in self._answers.get(name, ())}
        at_once = self._answers.keys() & names.needs
        if needed:
            self._answers |= dict.fromkeys(names.binds - self._values, needed)
        if not at_once or source.startswith("%%") or not _survives_indenting(source):
            return source
        errors = "(NotImplementedError, NameError)" if at_once & self._may_be_undefined else "NotImplementedError"
        self._may_be_undefined |= names.binds
        stops = [
            f'if {name} is ...:\n    raise NotImplementedError("{name}")' for name in sorted(needed & self._values)
        ]
        body = textwrap.indent("\n".join([*stops, _displaying_last_value(source)]), "    ")
        return (
            f"# This cell uses your {', '.join(sorted(needed))}.\ntry:\n{body}\n"
            f"except {errors} as unwritten:\n    check(unwritten)  # says which answer it is waiting for"
        )


def _survives_indenting(source: str) -> bool:
    """Indenting would change a string that spans lines."""
    indented = "if 1:\n" + textwrap.indent(source, "    ")
    if not parses(indented):
        return False
    block: Any = tree_of(indented).body[0]
    return list(map(ast.dump, block.body)) == list(map(ast.dump, tree_of(source).body))


def _displaying_last_value(source: str) -> str:
    """Jupyter shows a cell's last value by itself, but not from inside a `try`."""
    last = tree_of(source).body[-1]
    text = ast.get_source_segment(source, last) or ""
    if not isinstance(last, ast.Expr) or text.startswith(("print(", "display(", "plt.")) or not source.endswith(text):
        return source
    return f"{source.removesuffix(text)}display({text})"
