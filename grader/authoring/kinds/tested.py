"""A question that is made of tests."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from grader.authoring.cells import dedented, tree_of
from grader.authoring.question import Materials, Question, Solution
from grader.authoring.source import standalone_source
from grader.portable.code_reading import names_in, statements
from grader.portable.handles.preparing import prepare
from grader.portable.marking.tests import ScoredTest, TestExaminer
from grader.portable.results import Cell
from grader.portable.wire.scripts import Script


@dataclass(frozen=True)
class Test:
    """Python source that passes unless it raises, such as `Test("assert total > 0", points=2, hidden=True)`.

    It runs outside the student's kernel, where the student cannot have changed the libraries that it imports.
    """

    __test__ = False  # pytest would try to collect it

    source: str
    points: float = 1.0
    hidden: bool = False
    message: str = ""  # told when it fails, even if it is hidden
    in_kernel: bool = False  # for a test that cannot work from outside; a student can forge its result
    given: Mapping[str, Any] = field(default_factory=dict)  # plain values by name, which the student cannot alter


def scored_tests(tests: Sequence[Test]) -> list[ScoredTest]:
    """An author's tests, in the form in which marking runs them."""
    scored = []
    for test in tests:
        script = Script(dedented(test.source), given=dict(test.given), hidden=test.hidden, inside=test.in_kernel)
        tree_of(script.source)  # a test that does not parse is the author's fault, and would fail every student
        scored.append(ScoredTest(script, float(test.points), test.message))
    return scored


@dataclass(eq=False, kw_only=True)
class TestedQuestion(Question):
    """Made by `Assignment.tested`, and from the tests of an nbgrader or otter notebook."""

    __test__ = False  # pytest would try to collect it
    has_stub = False

    tests: list[ScoredTest]
    reference: Solution = ""
    stub: str = ""  # the starter's cell
    all_or_nothing: bool = False
    is_authored: bool = False  # in Python, and not imported: its tests have yet to be given the imports above them
    defines: set[str] = field(default_factory=set)

    @property
    def solution(self) -> Solution:
        return self.reference

    @property
    def names(self) -> set[str]:
        return self.defines

    def answer_cells(self, solution: Solution | None = None) -> list[Cell]:
        if callable(solution):
            solution = standalone_source(solution, getattr(self.reference, "__name__", self.id))
        return self.with_check(solution or self.stub)

    def examiner(self, materials: Materials) -> TestExaminer:
        tests, names, are_functions = self.tests, [], False
        if self.is_authored:
            with materials.blame(self.reference):
                above = [materials.setup, *materials.code_above(self)]
                solution = self.answer_cells(self.reference)[0].source
                elsewhere = [*above, *materials.code_below(self)]
            used = {name for test in tests for name in names_in(test.script.source).reads}
            names = sorted((self.defines & used).difference(*(names_in(source).binds for source in elsewhere)))
            defined = {part.name for part in statements(solution) if isinstance(part, ast.FunctionDef | ast.ClassDef)}
            are_functions = defined.issuperset(names)
            scripts = prepare([*above, solution, *(test.script for test in tests)])
            tests = [replace(test, script=script) for test, script in zip(tests, scripts, strict=True)]
        tests = [test for test in tests if materials.secret is not None or not test.script.hidden]
        return TestExaminer(self.id, self.points, tests, self.all_or_nothing, names, are_functions)
