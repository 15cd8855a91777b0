"""Finding a notebook's expressions by the spots at which they end, which is how a traceback names them."""

import ast
from collections.abc import Iterable, Iterator

from grader.commands.audit.statements import Statement, called_name
from grader.portable.leakage.loading.going_on import Spot


class Spots:
    """Those of the calls, attributes, names and subscripts in these statements."""

    def __init__(self, statements: list[Statement]) -> None:
        self._statements = statements

    def call_ending_at(self, spot: Spot | None) -> ast.Call | None:
        found = self.expression_ending_at(spot)
        return found if isinstance(found, ast.Call) else None

    def expression_ending_at(self, spot: Spot | None) -> ast.expr | None:
        return next((node for end, node in _expressions(self._statements) if end == spot), None)

    def calls_of(self, name: str) -> list[tuple[Spot, ast.Call]]:
        calls = ((end, node) for end, node in _expressions(self._statements) if isinstance(node, ast.Call))
        return [(end, call) for end, call in calls if called_name(call) == name]

    def last_call_given(self, name: str, keyword: str, last_cell: int) -> Spot | None:
        """Where the last call of this name with this keyword argument ends, up to that cell."""
        given = (end for end, call in self.calls_of(name) if any(word.arg == keyword for word in call.keywords))
        return max((end for end in given if end[0] <= last_cell), default=None)

    def ends_of_all_like(self, attribute: ast.Attribute) -> list[Spot]:
        written = ast.unparse(attribute)
        attributes = ((end, node) for end, node in _expressions(self._statements) if isinstance(node, ast.Attribute))
        return [end for end, node in attributes if ast.unparse(node) == written]

    def uses_until_rebound(self, name: str, statement: Statement) -> list[Spot]:
        """Where the name is read while it means what it does in this statement."""
        at = self._statements.index(statement)
        binding = [position for position, own in enumerate(self._statements) if name in own.binds]
        first = max((position + 1 for position in binding if position < at), default=0)
        end = min((position for position in binding if position >= at), default=None)
        names = ((spot, node) for spot, node in _expressions(self._statements[first:end]) if isinstance(node, ast.Name))
        return [spot for spot, node in names if node.id == name and isinstance(node.ctx, ast.Load)]


def _expressions(statements: Iterable[Statement]) -> Iterator[tuple[Spot, ast.expr]]:
    """Each with the spot at which it ends."""
    for statement in statements:
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Call | ast.Attribute | ast.Name | ast.Subscript):
                yield (statement.cell, node.end_lineno or 0, node.end_col_offset or 0), node
