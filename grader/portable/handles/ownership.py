"""Whose each name is, at some place in the instructor's notebook. A name belongs to whoever bound it last.

- A *student's* name is bound by a cell. A test must fetch its value from the kernel.
- An *instructor's* name is bound by an import, or is a given function or tolerance that checks answers. A test repeats
  the statement in its own process, so that the student cannot replace it.
- A *test's* name is bound by an earlier test, and is still there in the process that runs the tests.
"""

import ast
import builtins
from collections.abc import Iterable

from ..wire.scripts import Script
from .given_checks import part_of_the_tests
from .scopes import GlobalNames, single_imports

_BUILTINS = vars(builtins).keys()


class Ownership:
    """Add the notebook's cells and tests from the top. The other methods answer for the place that is reached."""

    def __init__(self, predicates: set[str]) -> None:
        """`predicates` are the functions whose word some test takes."""
        self._predicates = predicates

        self.students: set[str] = set()
        self._given: set[str] = set()  # bound last by a cell that students are given, and do not write

        self._instructors: dict[str, list[ast.stmt]] = {}  # with the statements that bind each
        self._checkers: set[str] = set()  # the given functions and tolerances that check answers
        self._given_imports: set[str] = set()  # imported by a given cell or a test, and not only by an answer
        self._star_imports: list[ast.stmt] = []

        self._test_data: set[str] = set()  # a test's variables, which become the student's once a cell uses them
        self._test_functions: dict[str, set[str]] = {}  # a test's functions and classes, with the names that each uses
        self._hidden_functions: dict[str, ast.stmt] = {}  # those of hidden tests, which the kernel is not told of

    def add_cell(self, tree: ast.Module, is_given: bool) -> None:
        for statement in tree.body:
            names = GlobalNames(statement)
            self.students |= names.used & self._test_data
            if is_given:
                self._add_given_statement(statement, names)
            else:
                self._given -= names.bound
                self._add_students_statement(statement, names)

    def add_test(self, tree: ast.Module, script: Script) -> None:
        """Add a test that is a cell of the notebook, once it is prepared."""
        names = GlobalNames(*tree.body)
        functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}

        # What the test binds is no longer anybody else's, unless the test shares it with the kernel.
        self.students -= names.bound
        self.students |= set(script.shared_names)
        self._given -= names.bound
        for name in names.assigned:
            self._instructors.pop(name, None)
        for name in names.bound:
            self._hidden_functions.pop(name, None)

        self._test_data |= names.assigned - functions.keys()
        self._test_functions |= {name: GlobalNames(node).used for name, node in functions.items()}
        if script.hidden and not script.inside:
            self._hidden_functions |= functions
        self._given_imports |= names.imported
        for statement in tree.body:
            self._add_imports(statement)

    @property
    def given_objects(self) -> set[str]:
        """The names that a given cell bound, and whose values a test can only reach in the kernel."""
        return self._given & self.students

    def imports_under_test(self, test: GlobalNames) -> set[str]:
        """A test that uses nothing but what an answer imports is a test of that import, so must not repeat it.

        It may also try an imported function on given data. A whole module beside such data is only the test's tool.
        """
        used = test.used - test.bound
        not_students = (self._instructors.keys() | _BUILTINS) - self.students
        if not used <= not_students | self.given_objects or used & self._checkers:
            return set()
        imported = (used & self._instructors.keys()) - self._given_imports
        if used <= not_students:
            return imported
        return {name for name in imported if isinstance(self._instructors[name][-1], ast.ImportFrom)}

    def needed_by(self, used: Iterable[str]) -> set[str]:
        """These names, and all that they use in turn if they are functions of the instructor's or of a test."""
        needed: set[str] = set()
        waiting = list(used)
        while waiting:
            name = waiting.pop()
            if name not in needed:
                needed.add(name)
                waiting += self._test_functions.get(name, ())
                waiting += GlobalNames(*self._instructors.get(name, [])).used
        return needed

    def setup_for(self, needed: set[str], is_hidden_inside: bool) -> list[str]:
        """The statements that give a test the instructor's names among those that it needs.

        A hidden test that runs inside the kernel must also bring along the functions of earlier hidden tests.
        """
        statements: list[ast.stmt] = []
        unknown = needed - self.students - self._instructors.keys() - self._test_data - _BUILTINS
        if unknown:  # these can only have come from an `import *`
            statements += self._star_imports
        for name, binding in self._instructors.items():
            if name in needed:
                statements += binding
        if is_hidden_inside:
            statements += [node for name, node in self._hidden_functions.items() if name in needed - self.students]
        return list(dict.fromkeys(map(ast.unparse, statements)))

    def _add_given_statement(self, statement: ast.stmt, names: GlobalNames) -> None:
        self._given |= names.bound
        if checker := part_of_the_tests(statement, self._predicates, self._checkers):
            self._checkers.add(checker)
            self._give_to_instructor(checker, [statement])
        else:  # data, or a function that checks nothing, which lives in the kernel as an answer does
            self._given_imports |= names.imported
            self._add_students_statement(statement, names)

    def _add_students_statement(self, statement: ast.stmt, names: GlobalNames) -> None:
        for name in names.assigned:
            self.students.add(name)
            self._instructors.pop(name, None)
        self._add_imports(statement)

    def _add_imports(self, statement: ast.stmt) -> None:
        for single in single_imports(statement):
            [alias] = single.names
            if alias.name == "*":
                self._star_imports.append(single)
            elif "." in alias.name and not alias.asname:
                # `import scipy.stats` adds to what `import scipy.linalg` has put under the same name.
                package = alias.name.partition(".")[0]
                self._give_to_instructor(package, [*self._instructors.get(package, []), single])
            else:
                self._give_to_instructor(alias.asname or alias.name, [single])

    def _give_to_instructor(self, name: str, statements: list[ast.stmt]) -> None:
        self._instructors[name] = statements
        self.students.discard(name)
