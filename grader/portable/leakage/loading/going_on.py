"""Going on past what fails, so that the models after it are still seen. Each failure is reported all the same."""

import ast
import traceback
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

import numpy as np

from ...wire.calls import cell_of
from ..adapters.lookalikes import watch_class

FAILED_TURN = "_grader_failed_turn"  # the name of the function that hears of a failure in one turn of a loop
Spot = tuple[int, int, int]  # a cell, a line and a column


class UnbuiltModel:
    """Takes the place of a model that could not be made, so that what it is given is recorded. It learns nothing."""

    def fit(self, X: Any, y: Any, **ignored: Any) -> Self:
        self.labels = np.asarray(y)
        return self

    def predict(self, X: Any, **ignored: Any) -> np.ndarray:
        return np.resize(self.labels, (np.shape(X)[0], *self.labels.shape[1:]))


def model_names(trees: Iterable[ast.AST]) -> set[str]:
    """The variables that are both fitted and asked to predict."""
    methods = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    uses = {(method.value.id, method.attr) for method in methods if isinstance(method.value, ast.Name)}
    return {name for name, method in uses if method == "fit" and (name, "predict") in uses}


def stand_in_for_models(failed: ast.stmt, models: Collection[str], namespace: dict[str, Any]) -> None:
    """Give a stand-in to each of these variables that the statement failed to set."""
    for target in failed.targets if isinstance(failed, ast.Assign) else ():
        if isinstance(target, ast.Name) and target.id in models:
            watch_class(UnbuiltModel)
            namespace[target.id] = UnbuiltModel()


def failing_call(error: BaseException) -> Spot | None:
    """Where the innermost of the notebook's own expressions ends, of those that the error passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if (cell := cell_of(frame.filename)) is not None:
            return cell, frame.end_lineno or 0, frame.end_colno or 0
    return None


class WorkingAround(ast.NodeTransformer):
    """Changes a cell at the spots of its failures, each of which has its new code, if any.

    A keyword argument that starts at one is left out, and a loop that does outlives a failed turn. An expression or a
    statement that ends at one gives way to the new code. For a plain name, that is the dotted path of what it means.
    """

    def __init__(self, cell: int, spots: Mapping[Spot, str]) -> None:
        self._spots = {(line, column): code for (own, line, column), code in spots.items() if own == cell}

    def visit_keyword(self, word: ast.keyword) -> ast.AST | None:
        return None if (word.lineno, word.col_offset) in self._spots else self.generic_visit(word)

    def visit_For(self, loop: ast.For) -> ast.AST:
        self.generic_visit(loop)
        if (loop.lineno, loop.col_offset) in self._spots:
            report = ast.Expr(ast.Call(ast.Name(FAILED_TURN, ast.Load()), [], []))
            handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [report])
            loop.body = [ast.Try(loop.body, [handler], [], [])]
        return loop

    def visit_Expr(self, statement: ast.Expr) -> ast.AST:
        code = self._new_code(statement) if isinstance(statement.value, ast.Call) else ""
        return _in_place_of(statement, ast.parse(code).body[0]) if code else self.generic_visit(statement)

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant):
            return super().visit(node)
        if not (code := self._new_code(node)):
            return self.generic_visit(node)
        if isinstance(node, ast.Name):
            code = f"__import__('pkgutil').resolve_name({code!r})"
        match ast.parse(code).body:
            case [ast.Expr(value=new)]:
                if isinstance(new, ast.Subscript) and isinstance(node, ast.Subscript):
                    new.ctx = node.ctx  # it may be assigned to
                return _in_place_of(node, new)
        return self.generic_visit(node)

    def _new_code(self, old: ast.expr | ast.Expr) -> str:
        return self._spots.get((old.end_lineno or 0, old.end_col_offset or 0), "")


def _in_place_of(old: ast.AST, new: ast.AST) -> ast.AST:
    for node in ast.walk(new):
        ast.copy_location(node, old)
    return new
