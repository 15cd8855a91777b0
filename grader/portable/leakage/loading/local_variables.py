"""The variables of the notebook's own functions. A search by hand may keep its winner in one, and only print it."""

import ast
from typing import Any

KEEP = "_grader_keep_locals"  # the name under which the notebook finds `LocalVariables.keep`


class LocalVariables:
    """Those of the functions that are called once. After several calls they would merely be the last call's."""

    def __init__(self) -> None:
        self._by_function: dict[str, dict[str, Any]] = {}

    def keep(self, function: str, variables: dict[str, Any]) -> None:
        self._by_function[function] = {} if function in self._by_function else dict(variables)

    def all(self) -> dict[str, Any]:
        return {name: value for variables in self._by_function.values() for name, value in variables.items()}


def keep_locals_of_loops(cell: ast.Module) -> None:
    """Make each function with a loop hand over its variables as it ends. A decorator might compile it, and fail."""
    for function in (node for node in cell.body if isinstance(node, ast.FunctionDef) and not node.decorator_list):
        if any(isinstance(node, ast.For) for node in ast.walk(function)):
            handing_over = ast.parse(f"{KEEP}({function.name!r}, locals())").body
            for node in ast.walk(handing_over[0]):
                ast.copy_location(node, function)
            function.body = [ast.Try(function.body, [], [], handing_over)]
