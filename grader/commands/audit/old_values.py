"""What a failed statement leaves behind.

If it was to replace a variable, later statements get the old value, which may be a draft that was made from all rows.
A leak of that value is the audit's own doing.
"""

import ast
from collections.abc import Collection, Iterator

from grader.commands.audit.program import Program
from grader.commands.audit.statements import Statement, called_name, root_name


def users_of_old_values(program: Program, statement: Statement, failed: Collection[Statement]) -> Iterator[Statement]:
    """The statements that get an old value in the place of one that this statement failed to make."""
    position = program.statements.index(statement)
    earlier = [own for own in program.statements[:position] if own not in failed and not own.imports]
    # `df = df.drop("id", 1)` only tidies its table, and the same rows go on.
    replaced = statement.binds if _may_remove_the_test(statement) else statement.binds - statement.reads
    old = {name for name in replaced if any(name in own.binds for own in earlier)}
    drafted = {column for own in earlier for _, column in _assigned_columns(own)} - _columns_read(statement)
    old |= {table for table, column in _assigned_columns(statement) if column in drafted}
    # A model that is fitted afterwards keeps nothing old.
    old -= {name for later in program.dependents(statement) if "fit" in later.calls for name in later.models}
    return program.dependents(statement, names=old)


def _may_remove_the_test(statement: Statement) -> bool:
    """Whether it takes a slice, or drops the rows of another table. A filter of outliers leaves the split as it is."""
    nodes = list(ast.walk(statement.node))
    drops = (node for node in nodes if isinstance(node, ast.Call) and called_name(node) == "drop")
    is_sliced = any(isinstance(node, ast.Slice) and (node.lower or node.upper) for node in nodes)
    return is_sliced or any(".index" in ast.unparse(call) for call in drops)


def _assigned_columns(statement: Statement) -> Iterator[tuple[str, object]]:
    """Each table and column of `table["column"] = ...`."""
    for node in ast.walk(statement.node):
        match node:
            case ast.Subscript(slice=ast.Constant(value=column), ctx=ast.Store()):
                yield from ((table, column) for table in root_name(node))


def _columns_read(statement: Statement) -> set[object]:
    cells = (node for node in ast.walk(statement.node) if isinstance(node, ast.Subscript))
    return {own.slice.value for own in cells if isinstance(own.ctx, ast.Load) and isinstance(own.slice, ast.Constant)}
