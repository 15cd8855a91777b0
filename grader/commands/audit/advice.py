"""Other code for what fails, where the library or the notebook itself says what was meant."""

import ast
import importlib
import re

from grader.commands.audit.program import Program
from grader.commands.audit.reruns import Failure
from grader.commands.audit.statements import called_name
from grader.portable.leakage.loading.going_on import Spot

Changes = dict[Spot, str]  # the code to put in the place of the expressions that end at these spots

# As in "Please use 'ME' instead", "Did you mean h?" and "use `int` by itself".
_ADVICE = re.compile(r"(?:[Uu]se|Did you mean) [`']?([A-Za-z][\w.-]*)[`']?(?: instead| by itself|\?)")
_SUCCESSOR = re.compile(r"removed in favor of\s+([\w.]+\w)")
_KEEPING_THE_ROWS = ("fillna", "replace", "interpolate", "ffill", "bfill", "clip", "where", "mask")
# statsmodels 0.15 refuses `Holt(y)`, though its manual says that the default is this.
_REFUSED_DEFAULT = ast.keyword("initialization_method", ast.Constant("estimated"))
_USUAL_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn", "sm": "statsmodels.api"}
_USUAL_NAMES |= {"yf": "yfinance", "tf": "tensorflow", "xgb": "xgboost", "lgb": "lightgbm", "math": "math", "os": "os"}
_SKLEARN_MODULES = (
    *("metrics", "model_selection", "preprocessing", "impute", "compose", "pipeline", "decomposition"),
    *("feature_selection", "linear_model", "tree", "ensemble", "neighbors", "svm", "naive_bayes"),
)


def advised_changes(program: Program, failure: Failure) -> Changes:
    """Empty unless it is plain how the failing expression is written today."""
    if failure.call is None:
        return {}
    ways = (_assigned_column, _renamed, _successor, _lost_import, _stated_default)
    return next(filter(None, (way(program, failure, failure.call) for way in ways)), {})


def _assigned_column(program: Program, failure: Failure, spot: Spot) -> Changes:
    """pandas 3 ignores a change that is made through `df[c]`."""
    if not failure.error.startswith("ChainedAssignmentError"):
        return {}
    match program.spots.expression_ending_at(spot):
        case ast.Call(func=ast.Attribute(value=column, attr=method)) as call if method in _KEEPING_THE_ROWS:
            result = ast.Call(call.func, call.args, [word for word in call.keywords if word.arg != "inplace"])
            new = f"{ast.unparse(column)} = {ast.unparse(result)}" if _one_column(program, column) else ""
        case ast.Subscript(ctx=ast.Store()) as cells:
            new = _through_the_table(program, cells)
        case _:
            new = ""
    return {spot: new} if new else {}


def _renamed(program: Program, failure: Failure, spot: Spot) -> Changes:
    """`np.nan` for `np.NaN`, and "4h" for "4H"."""
    if (advice := _ADVICE.search(failure.error)) is None:
        return {}
    new, complaint = advice[1], failure.error[: advice.start()]
    failed = program.spots.expression_ending_at(spot)
    if isinstance(failed, ast.Attribute) and _is_named(ast.unparse(failed), complaint):
        return dict.fromkeys(program.spots.ends_of_all_like(failed), new) if "-" not in new else {}
    arguments = [*failed.args, *(word.value for word in failed.keywords)] if isinstance(failed, ast.Call) else []
    for argument in arguments:
        if isinstance(argument, ast.Constant) and isinstance(old := argument.value, str) and _is_named(old, complaint):
            count = old.removesuffix(old.lstrip("0123456789"))  # the 4 of "4H"
            return {(spot[0], argument.end_lineno or 0, argument.end_col_offset or 0): repr(count + new)}
    return {}


def _successor(program: Program, failure: Failure, spot: Spot) -> Changes:
    """The class of the same name that an error says has taken over, as for statsmodels' `ARIMA`."""
    successor, call = _SUCCESSOR.search(failure.error), program.spots.call_ending_at(spot)
    if successor and call and isinstance(call.func, ast.Name) and successor[1].endswith(f".{call.func.id}"):
        return _imported_as(program, call.func.id, successor[1], failure)
    return {}


def _lost_import(program: Program, failure: Failure, spot: Spot) -> Changes:
    """A notebook whose cells were run out of order may import a name too late, or in a cell that is gone."""
    name = program.spots.expression_ending_at(spot)
    if not failure.error.startswith("NameError") or not isinstance(name, ast.Name):
        return {}
    binding = [statement for statement in program.statements if name.id in statement.binds]
    if not binding:
        path = _USUAL_NAMES.get(name.id) or _in_scikit_learn(name.id)
    else:
        comes_later = program.statements.index(binding[0]) > program.statements.index(failure.statement)
        path = _imported_by(binding[0].node) if comes_later else None
    return _imported_as(program, name.id, path, failure) if path else {}


def _stated_default(program: Program, failure: Failure, spot: Spot) -> Changes:
    call = program.spots.call_ending_at(spot)
    if call is None or failure.error != f"TypeError: {_REFUSED_DEFAULT.arg} must be a string":
        return {}
    return {
        end: ast.unparse(ast.Call(alike.func, alike.args, [*alike.keywords, _REFUSED_DEFAULT]))
        for end, alike in program.spots.calls_of(called_name(call))
        if len(alike.args) <= 1 and not any(word.arg == _REFUSED_DEFAULT.arg for word in alike.keywords)
    }


def _imported_as(program: Program, name: str, path: str, failure: Failure) -> Changes:
    return dict.fromkeys(program.spots.uses_until_rebound(name, failure.statement), path)


def _imported_by(node: ast.stmt) -> str | None:
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return f"{node.module}.{node.names[0].name}"
    if isinstance(node, ast.Import):
        module = node.names[0]
        return module.name if module.asname else module.name.partition(".")[0]
    return None


def _in_scikit_learn(name: str) -> str | None:
    """A plain word, such as `normalize`, may as well have been a function of the notebook's own."""
    if name.isalpha() and name.islower():
        return None
    modules = (importlib.import_module(f"sklearn.{module}") for module in _SKLEARN_MODULES)
    return next((f"{module.__name__}.{name}" for module in modules if name in module.__all__), None)


def _through_the_table(program: Program, cells: ast.Subscript) -> str:
    """`df.loc[rows, c]` for `df[c][rows]`."""
    column, indexer = cells.value, "iloc" if isinstance(cells.slice, ast.Slice) else "loc"
    if isinstance(column, ast.Attribute) and column.attr in ("loc", "iloc"):
        indexer, column = column.attr, column.value
    if (found := _one_column(program, column)) is None:
        return ""
    table, name = found
    where = name if indexer == "loc" else f"{table}.columns.get_loc({name})"
    return f"{table}.{indexer}[{ast.unparse(cells.slice)}, {where}]"


def _one_column(program: Program, node: ast.expr) -> tuple[str, str] | None:
    """The code of its table and of its name. No pandas ever changed a table through a list of columns or a mask."""
    match node:
        case ast.Attribute(value=ast.Name(id=table), attr=name):
            return table, repr(name)
        case ast.Subscript(value=ast.Name(id=table), slice=ast.Constant(value=label)):
            return table, repr(label)
        case ast.Subscript(value=ast.Name(id=table), slice=ast.Name(id=key)) if key in program.loop_targets():
            return table, key
    return None


def _is_named(old: str, complaint: str) -> bool:
    return bool(old and re.search(rf"(?<![\w-]){re.escape(old)}(?![\w-])", complaint))
