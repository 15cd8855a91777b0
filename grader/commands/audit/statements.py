"""A notebook's statements and the names that flow between them.

This decides what a rerun can leave out, and whether a failure matters. No finding rests on it.
"""

import ast
import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from grader.portable.cell_running.syntax import magics_as_calls, without_syntax_errors
from grader.portable.leakage.loading.going_on import Spot
from grader.portable.leakage.loading.running import parse_cell
from grader.portable.leakage.loading.stand_ins import DRAWING_PACKAGES
from grader.portable.results import Cell

_WRAPPING_MAGIC = re.compile(r"\A\s*%%(time|timeit|prun|capture)\b.*")
_RANDOM_SPLIT = re.compile(r"train_test_split\((?!.*(shuffle=(?!True)|\*\*))")
_DRAWING_CALLS = {"plot", "hist", "boxplot", "scatter_matrix", "plot_tree", "plot_acf", "plot_pacf", "iplot"}
_CHANGING_CALLS = {
    *("append", "extend", "insert", "pop", "remove", "update", "sort", "reverse", "shuffle"),
    *("add", "compile", "fit", "fit_transform"),
}
_CUTTING_CALLS = {"head", "tail", "last", "query", "truncate", "isin", "between", "split", "train_test_split", "sample"}
_HIDDEN_EFFECT = re.compile(
    r"(to|set|run)_.*|save.*|write.*|dump|extract.*|.*dirs?|system|exec|filterwarnings|.*seed|sample|rand.*"
)
_MODEL_CALLS = {"add", "compile", "fit", "predict"}
_GRADIENT_STEP = "a gradient step"  # stands among the calls for `weights -= rate * gradient`
_SOLVERS = {"polyfit", "lstsq", "solve", "inv", "pinv", "curve_fit", "minimize", _GRADIENT_STEP}
_BREAK = "a break"  # stands among the calls as well
_KEEPING_THE_BEST = {"state_dict", "save", "deepcopy", "ReduceLROnPlateau", _BREAK}
SCORING = "_score$|_error$|_loss$|_report$|^mean$"
_LIKE_A_SCORE = re.compile(r"(?i)score|err|loss|mse|mae|mape|accura|eval|metric|valid|corr|^(sub|subtract|mean)$")
_MOST_DATE_FORMATS = 10  # each is tried on every column of text
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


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
    models: set[str] = field(default_factory=set)  # the names that it uses as models, among those that it reads
    draws: bool = False
    subtracts: bool = False  # one variable from another, as an error that is worked out by hand does

    @property
    def writes(self) -> set[str]:
        return self.binds | self.changes

    def shuffles(self) -> bool:
        """Whether it splits rows at random, in whatever order they come."""
        return "train_test_split" in self.calls and bool(_RANDOM_SPLIT.search(ast.unparse(self.node)))

    def has_hidden_effects(self) -> bool:
        """Whether it may reach later statements by other means than a name: a file, a setting or the random state."""
        return isinstance(self.node, ast.Import | ast.ImportFrom) or any(map(_HIDDEN_EFFECT.fullmatch, self.calls))

    def holds(self, cell: int | None, line: int | None) -> bool:
        return cell == self.cell and self.node.lineno <= (line or 0) <= (self.node.end_lineno or 0)


@dataclass(frozen=True)
class Unreadable:
    """A code cell that is not Python. Without `has_code`, it is a remark that was typed in the wrong kind of cell."""

    number: int
    place: str
    error: str
    has_code: bool


class Program:
    """`sources` has each code cell as plain Python. Of those in `unreadable`, it has the statements that parse.

    `modules` are the project's own Python files, whose functions count as the notebook's.
    """

    def __init__(self, cells: Sequence[Cell], modules: Sequence[bytes] = ()) -> None:
        self.sources: dict[int, str] = {}
        self.unreadable: list[Unreadable] = []
        self.statements: list[Statement] = []
        self._functions: dict[str, Statement] = {}
        self._drawing: set[str] = set()
        self._aliases: dict[str, set[str]] = {}
        self._in_modules: list[ast.stmt] = []
        for module in modules:
            with contextlib.suppress(*_NOT_PYTHON):
                self._in_modules += ast.parse(module).body
        definitions = [node for node in self._in_modules if isinstance(node, _Definition)]
        for node in definitions * 2:  # twice, since a function may use one that is defined later
            with contextlib.suppress(*_NOT_PYTHON):
                self._read(Statement(0, 0, node))
        for number, cell in enumerate(cells, 1):
            if cell.kind != "code":
                continue
            try:
                self._add(number, cell.source)
            except _NOT_PYTHON as error:
                cause = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
                line, has_code = getattr(error, "lineno", None), bool(re.search(r"[=(]", cell.source))
                place = f"cell {number}{f', line {line}' if line else ''}"
                self.unreadable.append(Unreadable(number, place, cause, has_code))
                with contextlib.suppress(*_NOT_PYTHON):
                    self._add(number, without_syntax_errors(cell.source, number)[0])

    def statements_at(self, sites: Iterable[str]) -> list[Statement]:
        """The statements that hold any line of these sites of recorded events."""
        places = {(int(cell), int(line)) for site in sites for cell, line in re.findall(r"(\d+):(\d+)", site)}
        return [statement for statement in self.statements if any(statement.holds(*place) for place in places)]

    def call_ending_at(self, spot: Spot | None) -> ast.Call | None:
        found = self.expression_ending_at(spot)
        return found if isinstance(found, ast.Call) else None

    def expression_ending_at(self, spot: Spot | None) -> ast.expr | None:
        return next((node for end, node in _expressions(self.statements) if end == spot), None)

    def calls_of(self, name: str) -> list[tuple[Spot, ast.Call]]:
        calls = ((end, node) for end, node in _expressions(self.statements) if isinstance(node, ast.Call))
        return [(end, call) for end, call in calls if called_name(call) == name]

    def last_call_given(self, name: str, keyword: str, last_cell: int) -> Spot | None:
        """Where the last call of this name with this keyword argument ends, up to that cell."""
        given = (end for end, call in self.calls_of(name) if any(word.arg == keyword for word in call.keywords))
        return max((end for end in given if end[0] <= last_cell), default=None)

    def ends_of_all_like(self, attribute: ast.Attribute) -> list[Spot]:
        written = ast.unparse(attribute)
        attributes = ((end, node) for end, node in _expressions(self.statements) if isinstance(node, ast.Attribute))
        return [end for end, node in attributes if ast.unparse(node) == written]

    def uses_until_rebound(self, name: str, statement: Statement) -> list[Spot]:
        """Where the name is read while it means what it does in this statement."""
        at = self.statements.index(statement)
        binding = [position for position, own in enumerate(self.statements) if name in own.binds]
        first = max((position + 1 for position in binding if position < at), default=0)
        end = min((position for position in binding if position >= at), default=None)
        names = ((spot, node) for spot, node in _expressions(self.statements[first:end]) if isinstance(node, ast.Name))
        return [spot for spot, node in names if node.id == name and isinstance(node.ctx, ast.Load)]

    def dependents(self, statement: Statement, through_models: bool = True) -> Iterator[Statement]:
        """The later statements that use what this one writes, directly or not."""
        tainted = statement.writes
        for later in self.statements[self.statements.index(statement) + 1 :]:
            if (later.reads if through_models else later.reads - later.models) & tainted:
                tainted |= later.writes
                yield later
            else:
                tainted -= later.binds

    def without_drawing(self, kept: Collection[Statement]) -> list[Statement]:
        """All but the statements that only draw. Those in `kept` stay in any case."""
        return self._with_what_they_need({*kept, *(statement for statement in self.statements if not statement.draws)})

    def bearing_on(self, recorded: Collection[Statement]) -> list[Statement]:
        """These statements, those that feed them, and those that keep their results, as a choice of model does."""
        keeping = {later for statement in recorded for later in self.dependents(statement) if later.writes}
        with_effects = {statement for statement in self.statements if statement.has_hidden_effects()}
        return self._with_what_they_need({*recorded, *(own for own in keeping | with_effects if not own.draws)})

    def fits_by_hand(self) -> Iterator[Statement]:
        """Statements that solve for a model's weights with NumPy or SciPy, which are then scored."""
        for statement in (statement for statement in self.statements if statement.calls & _SOLVERS):
            calls = (call for s in [statement, *self.dependents(statement)] if not s.draws for call in s.calls)
            if any(re.search(SCORING, call) for call in calls):
                yield statement

    def may_keep_the_best(self, training: Statement) -> bool:
        """Whether the loop in this statement could stop, slow down or keep weights by a score."""
        return any(own.calls & _KEEPING_THE_BEST for own in self._with_what_they_need({training}))

    def scoring_from(self, statement: Statement) -> list[Statement]:
        """Of this statement and those that use its result, the ones that could be working out an error."""
        users = [statement, *self.dependents(statement)]
        return [user for user in users if user.subtracts or any(map(_LIKE_A_SCORE.search, user.calls))]

    def cuts_rows_for(self, statements: Collection[Statement]) -> bool:
        """Whether these statements, or any that feed them, may take only some of a table's rows."""
        needed = self._with_what_they_need(statements)
        nodes = (node for own in needed for node in ast.walk(own.node) if isinstance(node, ast.Subscript))
        return any(own.calls & _CUTTING_CALLS for own in needed) or any(_may_cut(node.slice) for node in nodes)

    def imported_modules(self) -> list[str]:
        """Those of the notebook, and those of the project's own modules."""
        nodes = [*self._nodes(), *(node for top in self._in_modules for node in ast.walk(top))]
        plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        return list(dict.fromkeys(plain + [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module]))

    def date_formats(self) -> list[str]:
        """The texts in its code that say how a date is written, such as "%d-%m-%Y %H.%M"."""
        texts = (node.value for node in self._nodes() if isinstance(node, ast.Constant) and isinstance(node.value, str))
        return list(dict.fromkeys(text for text in texts if re.search("%[Yy]", text)))[:_MOST_DATE_FORMATS]

    def loop_targets(self) -> set[str]:
        """The `c` of each `for c in columns`."""
        return {name for node in self._nodes() if isinstance(node, ast.For) for name in _root(node.target)}

    def loop_variables(self) -> set[str]:
        """Names that a loop sets on every turn. After a loop over a sorted table, they hold no choice."""
        names = set()
        for loop in (node for node in self._nodes() if isinstance(node, ast.For)):
            # `best = max(best, new)` reads what it sets, and is a choice.
            for part in [loop.target, *(statement for statement in loop.body if isinstance(statement, ast.Assign))]:
                used = [node for node in ast.walk(part) if isinstance(node, ast.Name)]
                names |= {node.id for node in used} - {node.id for node in used if isinstance(node.ctx, ast.Load)}
        return names

    def _nodes(self) -> Iterator[ast.AST]:
        return (node for statement in self.statements for node in ast.walk(statement.node))

    def _with_what_they_need(self, wanted: Collection[Statement]) -> list[Statement]:
        needed: set[str] = set()
        statements = []
        for statement in reversed(self.statements):
            if statement in wanted or statement.writes & needed:
                needed = (needed - statement.binds) | statement.reads
                statements.append(statement)
        return statements[::-1]

    def _add(self, cell: int, text: str) -> None:
        body = parse_cell(source := _as_python(text)).body
        self.statements += [self._read(Statement(cell, position, node)) for position, node in enumerate(body)]
        self.sources[cell] = source

    def _read(self, statement: Statement) -> Statement:
        node = statement.node
        if isinstance(node, _Definition):  # nothing in it runs until it is used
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
                self._aliases |= dict.fromkeys(_root(node.target), self._held_by(node.iter))
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._aliases[node.targets[0].id] = self._held_by(node.value)
        statement.changes |= {held for name in statement.changes for held in self._aliases.get(name, ())}

    def _held_by(self, value: ast.expr) -> set[str]:
        names = {item.id for item in getattr(value, "elts", [value]) if isinstance(item, ast.Name)}
        return names.union(*(self._aliases.get(name, ()) for name in names))

    def _with_names(self, statement: Statement) -> Statement:
        for node in _in_running_order(statement.node):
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
                statement.changes |= _root(node)
            elif isinstance(node, ast.AugAssign):
                statement.reads |= _root(node.target)
                statement.calls |= {_GRADIENT_STEP} if _is_gradient_step(node) else set()
            elif isinstance(node, ast.Break):
                statement.calls.add(_BREAK)
            elif isinstance(node, ast.BinOp):
                statement.subtracts |= isinstance(node.op, ast.Sub) and not isinstance(node.right, ast.Constant)
            elif isinstance(node, ast.Call):
                self._note_call(statement, node)
        return statement

    def _note_call(self, statement: Statement, call: ast.Call) -> None:
        name = called_name(call)
        statement.calls.add(name)
        if name in _CHANGING_CALLS or any(keyword.arg == "inplace" for keyword in call.keywords):
            statement.changes |= _root(call.func) - {"np", "pd"}
        if name in _MODEL_CALLS and isinstance(getattr(call.func, "value", None), ast.Name):
            statement.models |= _root(call.func)
        function = self._functions.get(name)
        statement.calls |= function.calls if function else set()  # as in `module.function()`
        if name == "shuffle" or (function and function.changes & function.binds):
            statement.changes |= {argument.id for argument in call.args if isinstance(argument, ast.Name)}


def called_name(call: ast.Call) -> str:
    """The `fit` of `model.fit(X)`, or the `len` of `len(X)`."""
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _expressions(statements: Iterable[Statement]) -> Iterator[tuple[Spot, ast.expr]]:
    """The calls, attributes, names and subscripts, each with the spot at which it ends."""
    for statement in statements:
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Call | ast.Attribute | ast.Name | ast.Subscript):
                yield (statement.cell, node.end_lineno or 0, node.end_col_offset or 0), node


def _imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _as_python(source: str) -> str:
    """Magics and shell lines become calls. Lines keep their numbers."""
    source = _WRAPPING_MAGIC.sub(lambda match: "\n" * match[0].count("\n"), source)
    blank = len(re.match(r"(?:[ \t]*\n)*", source)[0].splitlines())  # type: ignore[index]
    return "\n" * blank + magics_as_calls(source)


def _in_running_order(node: ast.AST) -> Iterator[ast.AST]:
    """Values come before the names that they are given, and a comprehension's loops before its item."""
    yield node
    children = list(ast.iter_child_nodes(node))
    first = getattr(node, "generators", None) or [getattr(node, part, None) for part in ("value", "iter")]
    for child in sorted(children, key=lambda child: child not in first):
        yield from _in_running_order(child)


def _may_cut(index: ast.expr) -> bool:
    """Anything but names of columns, a whole `:`, and the `1:` or `:-1` that follows a difference or a shift."""
    if isinstance(index, ast.Tuple | ast.List):
        return any(map(_may_cut, index.elts))
    return not isinstance(index, ast.Constant) and ast.unparse(index) not in (":", "1:", ":-1")


def _is_gradient_step(node: ast.AugAssign) -> bool:
    is_product = isinstance(getattr(node.value, "op", None), ast.Mult | ast.MatMult | ast.Div)
    return is_product and isinstance(node.op, ast.Sub) and isinstance(node.target, ast.Name)


def _root(node: ast.AST) -> set[str]:
    """The `df` of `df.loc[rows, "a"].fillna`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()
