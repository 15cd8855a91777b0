"""Working out, from the instructor's notebook, whose each name in a test is: the instructor's or the student's."""

import ast
import builtins
import dataclasses
import re
import symtable
from collections.abc import Collection, Iterator, Sequence

from ..wire.scripts import Script
from .execution import tree_of_test
from .given_checks import only_calls, part_of_the_tests, predicates_in
from .handle import COMPARING_METHODS
from .operations import ARITHMETIC, COMPARISONS
from .rewriting import parse

_GUARDED_METHODS = {*ARITHMETIC, *COMPARISONS, *COMPARING_METHODS, "__contains__"}
_WRITTEN_MODULE = re.compile(r"\s*%%(?:write)?file\s+(?:-a\s+)?(\w+\.py)")
_COMPREHENSIONS = ("listcomp", "setcomp", "dictcomp", "genexpr")


def prepare(steps: Sequence[str | Script], given_cells: Collection[str] = ()) -> list[Script]:
    """The tests among `steps`, each with its `setup`, `student_names`, `shared_names` and `methods` filled in.

    `steps` is the instructor's notebook in order, with each cell of code as text. `given_cells` are those that students
    do not write. Only imports, and given functions that check, are copied into a test, so no solution is. A test
    that leaves its checking to a given object is decided in the kernel wherever it runs, so it is marked `inside`.

        [test] = prepare(["import numpy as np", "def mean(x): return sum(x) / len(x)", Script("assert mean(...)")])
    """
    trees = [_tree(step) for step in steps]
    cells = [tree for step, tree in zip(steps, trees, strict=True) if isinstance(step, str)]
    methods = tuple(sorted({name for tree in cells for name in _methods_in(tree)} & _GUARDED_METHODS))
    used_by_functions = {name for tree in cells for name in _Names(tree).used_by_functions}
    # A module that the notebook writes is the student's, though the instructor's own may lie beside the notebook.
    written = {found[1] for step in steps if isinstance(step, str) and (found := _WRITTEN_MODULE.match(step))}
    tests = [(step, tree) for step, tree in zip(steps, trees, strict=True) if isinstance(step, Script)]
    notebook, prepared = _Notebook(predicates_in(tests)), []
    for place, (step, tree) in enumerate(zip(steps, trees, strict=True)):
        if isinstance(step, str):
            notebook.add_cell(tree, step in given_cells)
            continue
        names = _Names(tree)
        answers = notebook.imports_under_test(names)
        inside = step.inside or (not step.doctest and only_calls(tree, notebook.given_objects - names.bound))
        setup, needed = notebook.setup_for(names.used - answers, inside and step.hidden)
        shared = set(used_by_functions) if step.is_cell else set()
        if step.is_cell and step.hidden:  # a public cell shares all of its names when it ends
            shared |= _read_later(steps[place + 1 :], trees[place + 1 :])
        prepared.append(
            dataclasses.replace(
                step,
                inside=inside,
                setup="\n".join([*setup, step.setup]).strip(),
                student_names=tuple(sorted((needed & notebook.students) | {*answers, *written, *step.student_names})),
                shared_names=tuple(sorted(((names.bound - names.imported) & shared) | set(step.shared_names))),
                methods=tuple(dict.fromkeys([*methods, *step.methods])),
            )
        )
        if step.is_cell:
            notebook.add_test(tree, names, prepared[-1])
    return prepared


class _Names:
    """The global names in some code."""

    def __init__(self, tree: ast.Module) -> None:
        try:
            top = symtable.symtable(ast.unparse(tree), "<cell>", "exec")
        except SyntaxError:
            top = symtable.symtable("", "<cell>", "exec")
        inner = [symbol for table in _tables_in(top) for symbol in table.get_symbols() if symbol.is_global()]
        symbols = [*top.get_symbols(), *inner]
        self.imported = {symbol.get_name() for symbol in symbols if symbol.is_imported()}
        self.bound = {symbol.get_name() for symbol in symbols if symbol.is_assigned()} | self.imported
        self.used = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
        self.used |= {node.target.id for node in ast.walk(tree) if _is_update(node)}  # type: ignore[attr-defined]
        functions = [table for table in _tables_in(top) if table.get_name() not in _COMPREHENSIONS]
        self.used_by_functions = {s.get_name() for table in functions for s in table.get_symbols() if s.is_global()}


class _Notebook:
    """Who bound each name last, at some place in the instructor's notebook."""

    def __init__(self, predicates: set[str]) -> None:
        self.students: set[str] = set()
        self._predicates = predicates
        self._given: set[str] = set()  # the names that a given cell bound last
        self._instructors: dict[str, list[ast.stmt]] = {}  # the statements that a test can repeat to bind each name
        self._given_imports: set[str] = set()  # the names that given cells and tests import
        self._helpers: set[str] = set()
        self._star_imports: list[ast.stmt] = []
        self._test_data: set[str] = set()  # bound by an earlier test, which keeps it until a student's cell uses it
        self._test_functions: dict[str, set[str]] = {}  # with the names that each uses
        self._kept_outside: dict[str, ast.stmt] = {}  # those of hidden tests, which the kernel is not told of

    @property
    def given_objects(self) -> set[str]:
        """The names that a given cell bound, and whose values a test can only reach in the kernel."""
        return self._given & self.students

    def add_cell(self, tree: ast.Module, is_given: bool) -> None:
        for statement in tree.body:
            names = _Names(ast.Module([statement], []))
            self.students |= names.used & self._test_data
            if is_given:
                self._given |= names.bound
            else:
                self._given -= names.bound
            if is_given and (name := part_of_the_tests(statement, self._predicates, self._helpers)):
                self._instructors[name] = [statement]
                self._helpers.add(name)
                self.students.discard(name)
                continue
            for name in names.bound - names.imported:
                self.students.add(name)
                self._instructors.pop(name, None)
            self._add_imports(statement)
            if is_given:
                self._given_imports |= names.imported

    def imports_under_test(self, test: _Names) -> set[str]:
        """A test that uses nothing but what an answer imports is a test of that import."""
        used = test.used - test.bound
        known = {*self._instructors, *vars(builtins)} - self.students
        if not used <= known or used & self._helpers:
            return set()
        return (used & self._instructors.keys()) - self._given_imports

    def add_test(self, tree: ast.Module, names: _Names, script: Script) -> None:
        defined = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        self._test_functions |= {node.name: _Names(ast.Module([node], [])).used for node in defined}
        self._kept_outside = {name: node for name, node in self._kept_outside.items() if name not in names.bound}
        if script.hidden and not script.inside:
            self._kept_outside |= {node.name: node for node in defined}
        self._test_data |= names.bound - names.imported - {node.name for node in defined}
        self._given_imports |= names.imported
        self._given -= names.bound
        self.students = (self.students - names.bound) | set(script.shared_names)
        for name in names.bound - names.imported:
            self._instructors.pop(name, None)
        for statement in tree.body:
            self._add_imports(statement)

    def setup_for(self, used: set[str], is_hidden_inside: bool) -> tuple[list[str], set[str]]:
        """The statements that a test needs, and all the names that it uses, through helpers too."""
        needed: set[str] = set()
        waiting = list(used)
        while waiting:
            if (name := waiting.pop()) not in needed:
                needed.add(name)
                waiting += self._test_functions.get(name, ())
                waiting += _Names(ast.Module(self._instructors.get(name, []), [])).used
        statements = [s for name, found in self._instructors.items() if name in needed for s in found]
        if is_hidden_inside:
            statements += [node for name, node in self._kept_outside.items() if name in needed - self.students]
        unknown = needed - self.students - self._instructors.keys() - self._test_data - vars(builtins).keys()
        if unknown:  # these can only have come from an `import *`
            statements = self._star_imports + statements
        return list(dict.fromkeys(map(ast.unparse, statements))), needed

    def _add_imports(self, statement: ast.stmt) -> None:
        for single in _imports_in(statement):
            alias = single.names[0]
            name = alias.asname or alias.name.partition(".")[0]
            if name == "*":
                self._star_imports.append(single)
            else:
                earlier = self._instructors.get(name, []) if "." in alias.name and not alias.asname else []
                self._instructors[name] = [*earlier, single]
                self.students.discard(name)


def _tree(step: str | Script) -> ast.Module:
    try:
        return parse(step) if isinstance(step, str) else tree_of_test(step)
    except (SyntaxError, ValueError):  # it fails when it runs, and says why
        return ast.Module([], [])


def _tables_in(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    for child in table.get_children():
        yield child
        yield from _tables_in(child)


def _imports_in(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """One statement for each name imported at the top level, within `try` and `if` too."""
    if isinstance(node, ast.Import):
        yield from (ast.Import([alias]) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module != "__future__":
        yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
    elif isinstance(node, ast.If | ast.Try | ast.With):
        for child in node.body:
            yield from _imports_in(child)


def _is_update(node: ast.AST) -> bool:
    return isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name)


def _methods_in(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            yield from (child.name for child in node.body if isinstance(child, ast.FunctionDef))
            assignments = [child for child in node.body if isinstance(child, ast.Assign)]
            yield from (ast.unparse(target) for child in assignments for target in child.targets)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):  # Tensor.__add__ = add
            yield node.attr


def _read_later(steps: Sequence[str | Script], trees: Sequence[ast.Module]) -> set[str]:
    """The names that later cells use without first binding them."""
    used: set[str] = set()
    bound: set[str] = set()
    for step, tree in zip(steps, trees, strict=True):
        for statement in tree.body:
            names = _Names(ast.Module([statement], []))
            if isinstance(step, str):
                # A loop or a `with` may read what it has just bound. Only `x = x + 1` needs the earlier value.
                own = set() if isinstance(statement, ast.Assign) else names.bound
                used |= names.used - bound - own
            if isinstance(step, str) or (step.is_cell and not step.hidden):
                bound |= names.bound
    return used
