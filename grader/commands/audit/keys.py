"""The names of the columns by which a notebook groups, joins, pivots or sorts its rows. Experiments keep those."""

import ast
from collections.abc import Iterable, Iterator

from grader.commands.audit.statements import Statement, called_name

_KEY_WORDS = {"by", "on", "left_on", "right_on", "index", "columns", "keys"}
_KEY_COMES_FIRST = {"groupby", "set_index"}
_TAKES_KEYS = {*_KEY_COMES_FIRST, "merge", "merge_asof", "join", "pivot", "pivot_table"}
_COUNTING = {"count", "size"}


def key_names(statements: Iterable[Statement]) -> set[str]:
    """A column whose values are counted is left out: only changing it shows that test rows are counted too."""
    keys, counted = set(), set()
    for node in (node for statement in statements for node in ast.walk(statement.node)):
        if isinstance(node, ast.Call) and called_name(node) in _TAKES_KEYS:
            keys |= set(_keys_of(node))
        elif isinstance(node, ast.Call) and _counts(node):
            calls = (call for call in ast.walk(node.func) if isinstance(call, ast.Call))
            counted |= {key for call in calls for key in _keys_of(call)}
    return keys - counted


def sort_names(statements: Iterable[Statement]) -> set[str]:
    """With other values in these columns, other rows would fall into the test."""
    nodes = (node for statement in statements for node in ast.walk(statement.node))
    sorts = (node for node in nodes if isinstance(node, ast.Call) and called_name(node) == "sort_values")
    return {key for call in sorts for key in _keys_of(call)}


def _counts(call: ast.Call) -> bool:
    """As `size()` and `transform("count")` do."""
    given = {argument.value for argument in call.args if isinstance(argument, ast.Constant)}
    return bool({called_name(call), *given} & _COUNTING)


def _keys_of(call: ast.Call) -> Iterator[str]:
    first = call.args[:1] if called_name(call) in (*_KEY_COMES_FIRST, "sort_values") else []
    for argument in [*first, *(word.value for word in call.keywords if word.arg in _KEY_WORDS)]:
        for node in ast.walk(argument):
            if isinstance(name := getattr(node, "attr", getattr(node, "value", None)), str):
                yield name
