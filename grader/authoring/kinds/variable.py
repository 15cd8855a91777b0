"""Questions whose answer is a value in the notebook: a variable, a choice, or a fitted model."""

import ast
import contextlib
import copy
import inspect
import io
import pickle
import string
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring.cells import names_changed, tree_of
from grader.authoring.kinds.function import FunctionQuestion
from grader.authoring.question import Function, Materials, Question, Solution
from grader.authoring.source import draw_off_screen, standalone_source
from grader.portable.cell_running.stand_ins import no_input
from grader.portable.checks.judging import Case, CaseSet, request_for
from grader.portable.code_reading import names_in
from grader.portable.marking.cases import CaseExaminer
from grader.portable.marking.examiner import NOT_WRITTEN
from grader.portable.marking.forms import is_choice
from grader.portable.marking.models import ModelExaminer
from grader.portable.results import Cell
from grader.portable.wire.invoke import generator_states, seed_generators

_SOLVED_NOTEBOOK = "<the solved notebook>"
# The source through which a variable is read in the kernel. The field is the expression to return.
_READ = f"""
def use(value, *args):
    if value is ...:
        raise NotImplementedError("The answer {NOT_WRITTEN}")
    return {{}}
"""


def _no_input(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    return [()]


def _value_cells(question: Question, solution: Solution | None, hint: str) -> list[Cell]:
    """The answer's cell, which assigns to the question's name, and the cell that checks it."""
    if callable(solution):
        finder = f"_find_{question.id}"
        arguments = ", ".join(inspect.signature(solution).parameters)
        solution = f"{standalone_source(solution, finder)}\n\n\n{question.id} = {finder}({arguments})"
    return question.with_check(solution or f"{question.id} = ...  # {hint}")


@dataclass(eq=False, kw_only=True)
class VariableQuestion(FunctionQuestion):
    """The reference is a function that returns the value. Its parameters are names of the notebook."""

    cases: Any = _no_input
    constant_is_right: bool = True
    is_value = True

    @property
    def parameters(self) -> list[str]:
        return []

    def answer_cells(self, solution: Solution | None = None) -> list[Cell]:
        return _value_cells(self, solution, self.shapes or "Replace the dots with your answer.")

    def answer_of(self, solution: Solution, materials: Materials) -> Any:
        if isinstance(solution, str):
            return super().answer_of(solution, materials)
        with materials.blame(solution), _beside_the_data(materials):
            wanted = list(inspect.signature(solution).parameters)
            known = _names_before(self, materials) if wanted else {}
            if unknown := [name for name in wanted if name not in known]:
                raise NameError(f"the notebook does not define {unknown[0]} above the question {self.id}")

            def value_from(names: dict[str, Any]) -> Any:
                return solution(*(copy.deepcopy(names[name]) for name in wanted))

            value, is_random = _with_its_randomness(lambda: value_from(known))
            if not is_random:
                return value
            # Its draws go on from those of all the cells above. One that cannot run here costs only itself.
            namespace = _new_namespace(above := [materials.setup, *materials.code_above(self)])
            for statement in (statement for source in above for statement in tree_of(source).body):
                with contextlib.suppress(Exception):
                    exec(compile(ast.Module([statement], []), _SOLVED_NOTEBOOK, "exec"), namespace)
            return value_from(namespace)

    def examiner(self, materials: Materials) -> CaseExaminer:
        examiner = super().examiner(materials)
        examiner.in_place = True
        return examiner

    def _through(self, drawn: Sequence[tuple[Any, ...]]) -> str:
        return _READ.format("value")


@dataclass(eq=False, kw_only=True)
class ChoiceQuestion(VariableQuestion):
    """Made by `Assignment.choice`. The answer is a variable that holds a letter, or a list of them."""

    letters: str  # of all options
    several: bool  # whether more than one may be chosen

    def _forms(self, public: list[Case], through: str) -> CaseSet:
        return CaseSet(self.id, [Case((), (self.letters, self.several))], is_choice, through)


def lettered(options: Sequence[str]) -> dict[str, str]:
    """The options by their letters, from "a" on."""
    if isinstance(options, str) or not 2 <= len(options) <= len(string.ascii_lowercase):
        raise ValueError("options must be a list of 2 to 26 texts")
    return dict(zip(string.ascii_lowercase, options, strict=False))


@dataclass(eq=False, kw_only=True)
class ModelQuestion(Question):
    """The reference returns a fitted model. Its parameters are names of the notebook."""

    reference: Function
    rows: Callable[[np.random.Generator], tuple[Any, Any]]
    public_rows: Callable[[np.random.Generator], tuple[Any, Any]] | None
    metric: Function | str
    tiers: list[tuple[float, float]]  # a value of the metric and its points, the best first
    higher_is_better: bool
    method: str
    is_value = depends_on_secret = True

    @property
    def solution(self) -> Function:
        return self.reference

    @property
    def checks(self) -> list[Function]:
        if isinstance(self.metric, str) or self.metric.__module__.startswith("sklearn."):
            return []  # students have scikit-learn, where it is found by its name
        return [self.metric]

    def answer_cells(self, solution: Solution | None = None) -> list[Cell]:
        return _value_cells(self, solution, "Replace the dots with your fitted model.")

    def examiner(self, materials: Materials) -> ModelExaminer:
        through = _READ.format(f"value.{self.method}(*args)")

        def drawn(generator: Any, round_name: str) -> Case:
            with materials.blame(generator):
                X, y = generator(materials.rng(self.id, round_name))
                return Case((X,), np.asarray(y))

        public = drawn(self.public_rows or self.rows, "public")
        with materials.blame(self.rows):
            again = drawn(self.rows, "public again")
            if request_for(self.id, [again.args]) == request_for(self.id, [public.args]):
                raise ValueError("students would get the hidden rows: draw them with `rng`, or give `public_rows` too")
        rounds = [public] if materials.secret is None else [public, drawn(self.rows, "hidden")]
        name = self.metric if isinstance(self.metric, str) else self.metric.__name__
        return ModelExaminer(
            self.id,
            self.points,
            rows=rounds,
            through=through,
            metric_name=name,
            metric=self.checks[0] if self.checks else None,
            tiers=self.tiers,
            higher_is_better=self.higher_is_better,
        )


@contextlib.contextmanager
def _beside_the_data(materials: Materials) -> Iterator[None]:
    """A reference reads the data files by their names, as the notebook does."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, content in materials.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            yield


def _names_before(question: Question, materials: Materials) -> dict[str, Any]:
    """What the solved notebook holds above a question. Only the cells that bear on its parameters are run."""
    above = [materials.setup, *materials.code_above(question)]
    solutions = [question.solution, *question.alternatives, *(mistake.function for mistake in question.mistakes)]
    needed = {name for solution in filter(callable, solutions) for name in inspect.signature(solution).parameters}
    chosen: list[str] = []
    for source in reversed(above):
        if source is materials.setup or needed & names_changed(source):
            chosen.insert(0, source)
            needed |= names_in(source).reads
    script = tuple(chosen)
    if script not in materials.namespaces:
        namespace = materials.namespaces[script] = _new_namespace(script)
        for source in script:
            exec(compile(tree_of(source), _SOLVED_NOTEBOOK, "exec"), namespace)
    return materials.namespaces[script]


def _new_namespace(cells: Sequence[str]) -> dict[str, Any]:
    """One in which to run these cells, which start from the same seed as a kernel does."""
    if any("matplotlib" in source for source in cells):
        draw_off_screen()
    seed_generators()
    return {"__name__": "__main__", "display": lambda *_, **__: None, "input": no_input}


def _with_its_randomness(compute: Callable[[], Any]) -> tuple[Any, bool]:
    """A value, and whether it draws from a global generator that it has not seeded itself."""

    def states() -> list[bytes]:
        return list(map(pickle.dumps, generator_states()))

    seed_generators()
    before, value, after = states(), compute(), states()
    if before == after:
        return value, False
    seed_generators(1)
    compute()
    return value, any(own not in (unused, again) for unused, own, again in zip(before, after, states(), strict=True))
