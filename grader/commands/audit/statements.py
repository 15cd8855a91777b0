"""One statement of a notebook, and what its syntax says about the names and functions that it uses."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.portable.code_reading import mentioned_names
from grader.portable.leakage.loading.stand_ins import DRAWING_PACKAGES

_RANDOM_SPLIT = re.compile(r"train_test_split\((?!.*(shuffle=(?!True)|\*\*))")
_DRAWING_CALLS = {"plot", "hist", "boxplot", "scatter_matrix", "plot_tree", "plot_acf", "plot_pacf", "iplot"}
_CHANGING_CALLS = {
    *("append", "extend", "insert", "pop", "remove", "update", "sort", "reverse", "shuffle"),
    *("add", "compile", "fit", "fit_transform", "set_params"),
}
_HIDDEN_EFFECT = re.compile(
    r"(to|set|run)_.*|save.*|write.*|dump|extract.*|.*dirs?|system|exec|filterwarnings|.*seed|sample|rand.*"
)
_MODEL_CALLS = {"add", "compile", "fit", "predict"}
_ROWS = {"X", "x", "y", "df"}  # the keywords by which a fit is given its rows
_LEARNING_RATE = re.compile(r"(?i)\b(lr|l_?rate|learn\w*rate|alpha|eta|step_size)\b *[*/]")
GRADIENT_STEP = "a gradient step"  # stands among the calls for `weights -= rate * gradient`
BREAK = "a break"  # stands among the calls as well
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(eq=False)
class Statement:
    """A top-level statement. What it reads, changes and calls includes the notebook's functions that it uses."""

    cell: int
    position: int
    node: ast.stmt
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # in place
    calls: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)  # of the names that it reads, the models that hold no rows
    draws: bool = False
    subtracts: bool = False  # one variable from another, as an error that is worked out by hand does

    @property
    def writes(self) -> set[str]:
        return self.binds | self.changes

    @property
    def imports(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    def shuffles(self) -> bool:
        """Whether it splits rows at random, in whatever order they come."""
        return "train_test_split" in self.calls and bool(_RANDOM_SPLIT.search(ast.unparse(self.node)))

    def has_hidden_effects(self) -> bool:
        """Whether it may reach later statements by other means than a name: a file, a setting or the random state."""
        return self.imports or any(map(_HIDDEN_EFFECT.fullmatch, self.calls))

    def holds(self, cell: int | None, line: int | None) -> bool:
        return cell == self.cell and self.node.lineno <= (line or 0) <= (self.node.end_lineno or 0)


class StatementReader:
    """Is given the statements in their order, and remembers the functions, figures and aliases that they make."""

    def __init__(self) -> None:
        self._functions: dict[str, Statement] = {}
        self._drawing: set[str] = set()
        self._aliases: dict[str, set[str]] = {}

    def read(self, statement: Statement) -> Statement:
        """Fill in what the statement reads, binds, changes and calls."""
        node = statement.node
        if isinstance(node, Definition):  # nothing in it runs until it is used
            self._functions[node.name] = self._with_names(Statement(statement.cell, statement.position, node))
            statement.binds = {node.name}
        elif isinstance(node, ast.Import | ast.ImportFrom):
            statement.binds = {_imported_name(node.names[0])}
            if (getattr(node, "module", None) or node.names[0].name).partition(".")[0] in DRAWING_PACKAGES:
                self._drawing |= statement.binds
        else:
            self._with_names(statement)
            self._follow_aliases(statement)
            statement.draws = bool(statement.reads & self._drawing or statement.calls & _DRAWING_CALLS)
            is_figure = statement.draws and isinstance(node, ast.Assign)
            self._drawing = self._drawing | statement.binds if is_figure else self._drawing - statement.binds
        return statement

    def _follow_aliases(self, statement: Statement) -> None:
        """`for part in both: part["a"] = 0` changes the tables of `both = [train, test]`."""
        for node in ast.walk(statement.node):
            if isinstance(node, ast.For):
                self._aliases |= dict.fromkeys(root_name(node.target), self._held_by(node.iter))
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._aliases[node.targets[0].id] = self._held_by(node.value)
        statement.changes |= {held for name in statement.changes for held in self._aliases.get(name, ())}

    def _held_by(self, value: ast.expr) -> set[str]:
        names = {item.id for item in getattr(value, "elts", [value]) if isinstance(item, ast.Name)}
        return names.union(*(self._aliases.get(name, ()) for name in names))

    def _with_names(self, statement: Statement) -> Statement:
        for node in _in_running_order(statement.node):
            if _is_gradient_step(node):
                statement.calls.add(GRADIENT_STEP)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                statement.reads |= {node.id} - statement.binds
                if used := self._functions.get(node.id):
                    statement.reads |= used.reads
                    statement.calls |= used.calls
                    statement.changes |= used.changes - used.binds
                    statement.subtracts |= used.subtracts
            elif isinstance(node, ast.Name | ast.arg):
                statement.binds.add(node.id if isinstance(node, ast.Name) else node.arg)
            elif isinstance(node, ast.alias):  # an import inside a `try` or a function
                statement.binds.add(_imported_name(node))
            elif isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
                statement.changes |= root_name(node)
            elif isinstance(node, ast.AugAssign):
                statement.reads |= root_name(node.target)
            elif isinstance(node, ast.Break):
                statement.calls.add(BREAK)
            elif isinstance(node, ast.BinOp):
                statement.subtracts |= isinstance(node.op, ast.Sub) and not isinstance(node.right, ast.Constant)
            elif isinstance(node, ast.Call):
                self._note_call(statement, node)
        return statement

    def _note_call(self, statement: Statement, call: ast.Call) -> None:
        name = called_name(call)
        statement.calls.add(name)
        if name in _CHANGING_CALLS or any(keyword.arg == "inplace" for keyword in call.keywords):
            statement.changes |= root_name(call.func) - {"np", "pd"}
        if _uses_a_model_without_rows(call):
            statement.models |= root_name(call.func)
        function = self._functions.get(name)
        statement.calls |= function.calls if function else set()  # as in `module.function()`
        if name == "shuffle" or (function and function.changes & _given_names(function.node)):
            statement.changes |= {argument.id for argument in call.args if isinstance(argument, ast.Name)}


def _given_names(definition: ast.AST) -> set[str]:
    """A function's parameters, and the names that may be the same objects or parts of them. Others are its own."""
    names = set()
    for node in _in_running_order(definition):
        match node:
            case ast.arg(arg=name):
                names.add(name)
            case ast.Assign(targets=[target], value=source) if root_name(source) & names:
                names |= {target.id} if isinstance(target, ast.Name) else set()
            case ast.For(target=target, iter=source) if mentioned_names(source) & names:
                names |= mentioned_names(target)
    return names


def _uses_a_model_without_rows(call: ast.Call) -> bool:
    """As in `model.fit(X, y)`. A model whose `fit()` is given no rows holds them itself, as `ARIMA(train)` does."""
    name = called_name(call)
    holds_its_rows = name == "fit" and not call.args and not any(word.arg in _ROWS for word in call.keywords)
    return name in _MODEL_CALLS and isinstance(getattr(call.func, "value", None), ast.Name) and not holds_its_rows


def called_name(call: ast.Call) -> str:
    """The `fit` of `model.fit(X)`, or the `len` of `len(X)`."""
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _in_running_order(node: ast.AST) -> Iterator[ast.AST]:
    """Values come before the names that they are given, and a comprehension's loops before its item."""
    yield node
    children = list(ast.iter_child_nodes(node))
    first = getattr(node, "generators", None) or [getattr(node, part, None) for part in ("value", "iter")]
    for child in sorted(children, key=lambda child: child not in first):
        yield from _in_running_order(child)


def _is_gradient_step(node: ast.AST) -> bool:
    """Columns are also corrected as in `df["a"] = df["a"] - 2 * b`, so all but `w -= a * b` must name a rate."""
    match node:
        case ast.AugAssign(target=ast.Name(), op=ast.Sub(), value=ast.BinOp(op=ast.Mult() | ast.MatMult() | ast.Div())):
            return True
        case ast.AugAssign(op=ast.Sub(), value=step):
            return bool(_LEARNING_RATE.search(ast.unparse(step)))
        case ast.Assign(targets=[target], value=ast.BinOp(left=old, op=ast.Sub(), right=step)):
            return ast.unparse(target) == ast.unparse(old) and bool(_LEARNING_RATE.search(ast.unparse(step)))
    return False


def root_name(node: ast.AST) -> set[str]:
    """The `df` of `df.loc[rows, "a"].fillna`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()
