"""Preparing the tests of an instructor's notebook to run in a process of their own.

A test was written to run among the notebook's names. Outside the kernel it must be told which statements to repeat,
which names to fetch from the kernel, and which of its own to hand over. `ownership.py` keeps track of whose each is.
"""

import ast
import builtins
import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..wire.scripts import Script
from .execution import tree_of_test
from .given_checks import only_calls, predicates_in
from .handle import COMPARING_METHODS
from .operations import ARITHMETIC, COMPARISONS
from .ownership import Ownership
from .rewriting import parse
from .scopes import GlobalNames

# A handle keeps these from the student's class, unless the instructor's solution defines them too.
_GUARDED_METHODS = {*ARITHMETIC, *COMPARISONS, *COMPARING_METHODS, "__contains__"}
_WRITTEN_MODULE = re.compile(r"\s*%%(?:write)?file\s+(?:-a\s+)?(\w+\.py)")


class _Cell(NamedTuple):
    source: str
    tree: ast.Module


class _Test(NamedTuple):
    script: Script
    tree: ast.Module


def prepare(steps: Sequence[str | Script], given_cells: Collection[str] = ()) -> list[Script]:
    """The tests among `steps`, each with its `setup`, `student_names`, `shared_names` and `methods` filled in.

    `steps` is the instructor's notebook in order, with each cell of code as text. `given_cells` are those that students
    do not write. Only imports, and given functions that check, are copied into a test, so no solution is. A test
    that leaves its checking to a given object is decided in the kernel wherever it runs, so it is marked `inside`.

        [test] = prepare(["import numpy as np", "def mean(x): return sum(x) / len(x)", Script("assert mean(...)")])
    """
    notebook = _Notebook(steps)
    owners = Ownership(predicates_in(notebook.tests))
    prepared = []
    for place, step in enumerate(notebook.steps):
        if isinstance(step, _Cell):
            owners.add_cell(step.tree, is_given=step.source in given_cells)
        else:
            script = _prepared(step, place, notebook, owners)
            prepared.append(script)
            if script.is_cell:
                owners.add_test(step.tree, script)
    return prepared


class _Notebook:
    """The parsed steps, and what is true of the notebook as a whole."""

    def __init__(self, steps: Sequence[str | Script]) -> None:
        self.steps = [_Cell(step, _tree(step)) if isinstance(step, str) else _Test(step, _tree(step)) for step in steps]
        self.tests = [step for step in self.steps if isinstance(step, _Test)]
        cells = [step for step in self.steps if isinstance(step, _Cell)]
        self.guarded_methods = sorted({name for cell in cells for name in _methods_in(cell.tree)} & _GUARDED_METHODS)
        self.used_by_functions = {name for cell in cells for name in GlobalNames(*cell.tree.body).used_by_functions}
        # A module that the notebook writes is the student's, though the instructor's own may lie beside the notebook.
        self.written_modules = {found[1] for cell in cells if (found := _WRITTEN_MODULE.match(cell.source))}

    def read_after(self, place: int) -> set[str]:
        """The names that the cells after this step use without first binding them."""
        read: set[str] = set()
        bound: set[str] = set()
        for step in self.steps[place + 1 :]:
            for statement in step.tree.body:
                names = GlobalNames(statement)
                if isinstance(step, _Cell):
                    # A loop or a `with` may read what it has just bound. Only `x = x + 1` needs the earlier value.
                    own = set() if isinstance(statement, ast.Assign) else names.bound
                    read |= names.used - bound - own
                    bound |= names.bound
                elif step.script.is_cell and not step.script.hidden:
                    bound |= names.bound
        return read


def _prepared(test: _Test, place: int, notebook: _Notebook, owners: Ownership) -> Script:
    script, names = test.script, GlobalNames(*test.tree.body)
    leaves_checking_to_kernel = not script.doctest and only_calls(test.tree, owners.given_objects - names.bound)
    inside = script.inside or leaves_checking_to_kernel

    imports_under_test = owners.imports_under_test(names)
    needed = owners.needed_by(names.used - imports_under_test)
    setup = owners.setup_for(needed, is_hidden_inside=inside and script.hidden)
    from_kernel = (needed & owners.students) | imports_under_test | notebook.written_modules
    to_kernel = names.assigned & (_awaited_by_notebook(script, place, notebook) | _banned_builtins(test))

    # Whatever the test's author has already filled in is kept.
    return dataclasses.replace(
        script,
        inside=inside,
        setup="\n".join([*setup, script.setup]).strip(),
        student_names=tuple(sorted(from_kernel.union(script.student_names))),
        shared_names=tuple(sorted(to_kernel.union(script.shared_names))),
        methods=tuple(dict.fromkeys([*notebook.guarded_methods, *script.methods])),
    )


def _awaited_by_notebook(script: Script, place: int, notebook: _Notebook) -> set[str]:
    """The names that the kernel must get as soon as this test assigns them, because the student's code reads them."""
    if not script.is_cell:
        return set()
    if script.hidden:
        return notebook.used_by_functions | notebook.read_after(place)
    return notebook.used_by_functions  # later cells need no more: a public test shares all of its names when it ends


def _banned_builtins(test: _Test) -> set[str]:
    """A cell forbids `sum`, say, by binding that name while it calls the answer, and deleting it afterwards."""
    names = (node for node in ast.walk(test.tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del))
    return {name.id for name in names if test.script.is_cell and hasattr(builtins, name.id)}


def _tree(step: str | Script) -> ast.Module:
    try:
        return parse(step) if isinstance(step, str) else tree_of_test(step)
    except (SyntaxError, ValueError):  # it fails when it runs, and says why
        return ast.Module([], [])


def _methods_in(tree: ast.Module) -> Iterator[str]:
    """The names that a cell gives to members of its classes."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                if isinstance(member, ast.FunctionDef):
                    yield member.name
                elif isinstance(member, ast.Assign):  # __radd__ = __add__
                    yield from map(ast.unparse, member.targets)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):  # Tensor.__add__ = add
            yield node.attr
