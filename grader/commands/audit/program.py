"""A notebook's statements and the names that flow between them.

This decides what a rerun can leave out, whether a failure matters, and which rows the code calls its test.
"""

import ast
import builtins
import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from grader.commands.audit.spots import Spots
from grader.commands.audit.statements import BREAK, GRADIENT_STEP, Definition, Statement, StatementReader, root_name
from grader.portable.cell_running.syntax import magics_as_calls, without_syntax_errors
from grader.portable.leakage.loading.running import parse_cell
from grader.portable.results import Cell

_WRAPPING_MAGIC = re.compile(r"\A\s*%%(time|timeit|prun|capture)\b.*")
_CUTTING_CALLS = {"head", "tail", "last", "query", "truncate", "isin", "between", "split", "train_test_split", "sample"}
_SOLVERS = {"polyfit", "lstsq", "solve", "inv", "pinv", "curve_fit", "minimize", GRADIENT_STEP}
_KEEPING_THE_BEST = {"state_dict", "save", "deepcopy", "ReduceLROnPlateau", BREAK}
SCORING = "_score$|_error$|_loss$|_report$|^mean$"
CALLED_A_TEST = re.compile("(?i)(?<!la)test|hold_?out")
_LIKE_A_SCORE = re.compile(r"(?i)score|err|loss|mse|mae|mape|accura|eval|metric|valid|corr|^(sub|subtract|mean)$")
# An assignment, a call or a keyword that changes what runs. Prose has a space before its brackets, and a
# lost import shows where its name is used.
_DOES_SOMETHING = re.compile(r"[^=]=[^=]|[^=]=$|[\w\]]\(|\.\w+ +\(|^\s*(del|def|class) ")
_MOST_DATE_FORMATS = 10  # each is tried on every column of text
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Unreadable:
    """A code cell that is not Python. Without `has_code`, the lines that do not parse are only remarks or rules."""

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
        self.spots = Spots(self.statements)
        self._reader = StatementReader()
        self._in_modules: list[ast.stmt] = []
        for module in modules:
            with contextlib.suppress(*_NOT_PYTHON):
                self._in_modules += ast.parse(module).body
        definitions = [node for node in self._in_modules if isinstance(node, Definition)]
        for node in definitions * 2:  # twice, since a function may use one that is defined later
            with contextlib.suppress(*_NOT_PYTHON):
                self._reader.read(Statement(0, 0, node))
        for number, cell in enumerate(cells, 1):
            if cell.kind != "code":
                continue
            try:
                self._add(number, cell.source)
            except _NOT_PYTHON as error:
                self._add_what_parses(number, cell.source, error)

    def statements_at(self, sites: Iterable[str]) -> list[Statement]:
        """The statements that hold any line of these sites of recorded events."""
        places = {(int(cell), int(line)) for site in sites for cell, line in re.findall(r"(\d+):(\d+)", site)}
        return [statement for statement in self.statements if any(statement.holds(*place) for place in places)]

    def dependents(
        self, statement: Statement, through_models: bool = True, names: Collection[str] | None = None
    ) -> Iterator[Statement]:
        """The later statements that use what this one writes, or only these `names` of it, directly or not."""
        tainted = statement.writes if names is None else set(names)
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
        return [user for user in users if user.subtracts or any(map(_may_be_a_score, user.calls))]

    def takes_for_a_test(self, statements: Collection[Statement]) -> bool:
        """Whether the rows in these statements come from a split, or from anything that is called a test."""
        needed = self._with_what_they_need(statements)
        return any(CALLED_A_TEST.search(name) for own in needed if not own.imports for name in own.reads | own.binds)

    def cuts_rows_for(self, statements: Collection[Statement]) -> bool:
        """Whether these statements, or any that feed them, may take only some of a table's rows."""
        needed = self._with_what_they_need(statements)
        return any(map(_may_cut_rows, needed))

    def cuts_a_test(self) -> bool:
        """Whether it takes some of a table's rows, and calls them a test."""
        assignments = (own for own in self.statements if isinstance(own.node, ast.Assign))
        named = (own for own in assignments if any(map(CALLED_A_TEST.search, own.binds)))
        return any(map(_may_cut_rows, named))

    def imported_modules(self) -> list[str]:
        """Those of the notebook, and those of the project's own modules."""
        nodes = [*self._nodes(), *(node for top in self._in_modules for node in ast.walk(top))]
        plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        return list(dict.fromkeys(plain + [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module]))

    def date_formats(self) -> list[str]:
        """The texts in its code that say how a date is written, such as "%d-%m-%Y %H.%M"."""
        texts = (node.value for node in self._nodes() if isinstance(node, ast.Constant) and isinstance(node.value, str))
        return list(dict.fromkeys(text for text in texts if re.search("%[Yy]", text)))[:_MOST_DATE_FORMATS]

    def keywords(self) -> set[str | None]:
        """The names of the keyword arguments in all its calls."""
        return {node.arg for node in self._nodes() if isinstance(node, ast.keyword)}

    def loop_targets(self) -> set[str]:
        """The `c` of each `for c in columns`."""
        return {name for node in self._nodes() if isinstance(node, ast.For) for name in root_name(node.target)}

    def loop_variables(self) -> set[str]:
        """Names that a loop overwrites on every turn. They hold its last item, so they show no choice of a model."""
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
        self.statements += [self._reader.read(Statement(cell, position, node)) for position, node in enumerate(body)]
        self.sources[cell] = source

    def _add_what_parses(self, cell: int, text: str, error: Exception) -> None:
        lost = text.split("\n")
        with contextlib.suppress(*_NOT_PYTHON):
            self._add(cell, kept := without_syntax_errors(text, cell)[0])
            lost = [line for line, left in zip(lost, kept.split("\n"), strict=True) if line.strip() != left.strip()]
        line = getattr(error, "lineno", None)
        place = f"cell {cell}, line {line}" if line else f"cell {cell}"
        cause = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        self.unreadable.append(Unreadable(cell, place, cause, has_code=any(map(_DOES_SOMETHING.search, lost))))


def _as_python(source: str) -> str:
    """Magics and shell lines become calls. Lines keep their numbers."""
    source = _WRAPPING_MAGIC.sub(lambda match: "\n" * match[0].count("\n"), source)
    blank = len(re.match(r"(?:[ \t]*\n)*", source)[0].splitlines())  # type: ignore[index]
    return "\n" * blank + magics_as_calls(source)


def _may_be_a_score(function: str) -> bool:
    return bool(_LIKE_A_SCORE.search(function)) and not hasattr(builtins, function)  # as `ValueError` is


def _may_cut_rows(statement: Statement) -> bool:
    return bool(statement.calls & _CUTTING_CALLS) or _has_a_cut(statement.node)


def _has_a_cut(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="apply" | "map", value=column), args=[ast.Lambda()]) if root_name(column):
            return _has_a_cut(column)  # what the `lambda` cuts is one cell's text, such as a date
        case ast.Subscript(slice=index) if _may_cut(index):
            return True
    return any(map(_has_a_cut, ast.iter_child_nodes(node)))


def _may_cut(index: ast.expr) -> bool:
    """Anything but names of columns, a whole `:`, and the `1:` or `:-1` that follows a difference or a shift."""
    if isinstance(index, ast.Tuple) and index.elts:
        return _may_cut(index.elts[0])  # the others pick columns
    if isinstance(index, ast.List):
        return any(map(_may_cut, index.elts))
    return not isinstance(index, ast.Constant) and ast.unparse(index) not in (":", "1:", ":-1")
