"""The cells of code that an author gives as text."""

import ast
import inspect
import random
import re
import textwrap

import numpy as np

from grader.portable.code_reading import mentioned_names, names_in, parsed, run_at_once, statements, without_magics

_DRAWING = {*dir(np.random.Generator), *dir(np.random.RandomState), *dir(random.Random), "pop", "popleft", "popitem"}


def tree_of(source: str) -> ast.Module:
    """The syntax tree of a cell, with magics as `pass`. Raises `SyntaxError` if it has none."""
    return parsed(source) or ast.parse(without_magics(source))


def parses(source: str) -> bool:
    try:
        tree_of(source)
    except SyntaxError:
        return False
    return True


def dedented(source: str) -> str:
    """Code without the margin that it has in the author's file.

    The string may start on the line of its quotes or on the next, so there are several ways to read its margin.
    The first of them that parses is taken.
    """
    text = source.rstrip().lstrip("\n")
    first, _, rest = text.partition("\n")
    # After a first line such as `def f():`, the rest is indented by the author's own margin and one level more.
    margin = max(len(rest) - len(rest.lstrip(" ")) - 4, 0)
    without_margin = re.sub(rf"(?m)^ {{0,{margin}}}", "", rest)
    as_one_block = textwrap.indent(textwrap.dedent(rest), "    ")
    readings = [
        textwrap.dedent(text),
        inspect.cleandoc(text),
        f"{first.strip()}\n{without_margin}",
        f"{first.strip()}\n{as_one_block}",
    ]
    return next(filter(parses, readings), readings[0])


def names_changed(source: str) -> set[str]:
    """The names that a cell binds, and those that it may change in place, as in `X[0] = 1` or `model.fit(X)`."""
    names = set(names_in(source).binds)
    for statement in statements(source):
        for node in run_at_once(statement):
            changes_a_part = isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
            is_bare_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
            if changes_a_part or is_bare_call:
                names |= mentioned_names(node)
            elif isinstance(node, ast.Call):
                names |= _used_up_by(node)
    return names


def _used_up_by(call: ast.Call) -> set[str]:
    """The generator that a call draws from, or the list that it takes from. Later cells then get other values."""
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    sources = [word.value for word in call.keywords if word.arg in ("random_state", "rng", "seed")]
    sources += [call.func] if method in _DRAWING else []
    return set().union(*map(mentioned_names, sources))
