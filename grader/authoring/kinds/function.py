"""A function or class that is tried on generated cases, with expected values from the reference."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from grader.authoring.kinds import calling
from grader.authoring.question import Function, Materials, Question, Solution
from grader.authoring.source import definitions_in, passed_source, standalone_source, stub_source
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.checks import close, exactly
from grader.portable.checks.judging import Case, CaseSet, Check, Experiment, by_case, request_for
from grader.portable.marking.cases import CaseExaminer
from grader.portable.marking.conduct import ConductCaseSet
from grader.portable.marking.forms import form_of, has_form
from grader.portable.results import Cell
from grader.portable.wire.calls import MAX_REQUEST_BYTES, Calls
from grader.portable.wire.encoding import encode
from grader.portable.wire.invoke import defined_by
from grader.portable.wire.values import Opaque

Cases = Callable[..., Iterable[tuple[Any, ...]]]  # cases(rng), or cases(rng, files) for the public data

HIDDEN_ROUNDS = 2  # a slip that one round misses by luck seldom survives a second
_WATCHED = "  # watched"  # ends the source through which a call's conduct is observed


def no_expected_value(*args: Any) -> None:
    """Give this as `expect` where the check needs no expected value, so that students get none of the solution's.

    For example: `assignment.question(normal_to, ..., check=is_perpendicular, expect=no_expected_value)`.
    """


@dataclass(eq=False, kw_only=True)
class FunctionQuestion(Question):
    """Made by `Assignment.question`, which describes the fields."""

    reference: Function
    cases: Cases
    check: Check = close
    shapes: str = ""
    use: Function | None = None
    raises: tuple[type[Exception], ...] = ()
    prints: bool = False
    keeps_input: bool = False
    expect: Function | None = None
    behaviour: Function | None = None
    experiment: Experiment | None = None
    experiment_cases: Cases | None = None
    leak_points: float = 0.0
    costly: bool = False
    constant_is_right: bool = False
    hints: dict[str, str] = field(default_factory=dict)

    @property
    def solution(self) -> Function:
        return self.reference

    @property
    def checks(self) -> list[Function]:
        return [self.check, self.experiment] if self.experiment else [self.check]

    @property
    def parameters(self) -> list[str]:
        """The names of a case's arguments."""
        if self.use:
            return list(inspect.signature(self.use).parameters)[1:]
        return list(inspect.signature(self.reference).parameters)

    def answer_cells(self, solution: Solution | None = None) -> list[Cell]:
        if callable(solution):
            solution = standalone_source(solution, self.id)
        return self.with_check(solution or stub_source(self.reference, self.shapes))

    def answer_of(self, solution: Solution, materials: Materials) -> Any:
        """What a notebook with this solution holds under the question's name."""
        return defined_by(solution, self.id) if isinstance(solution, str) else solution

    def examiner(self, materials: Materials) -> CaseExaminer:
        """Draw the cases: public ones for the self-check, further examples that feedback may quote, and hidden ones."""
        public_args = self.draw(self.cases, materials, "public")
        example_args = [] if self.costly else self.draw(self.cases, materials, "example")
        hidden_args = []
        for number in range(1 if self.costly else HIDDEN_ROUNDS):
            hidden_args += self.draw(self.cases, materials, f"hidden {number}")
        all_args = public_args + example_args + hidden_args
        with materials.blame(self.use or self.cases):
            _refuse_giving_away([self.use], materials)
            through = self._through(all_args)
        has_input = any(all_args)
        if not has_input:  # every round would be the same
            example_args = []
            hidden_args = public_args if hidden_args else []

        answer = self.answer_of(self.reference, materials)
        public = self._with_expected(public_args, answer, through, materials)
        examples = self._with_expected(example_args, answer, through, materials)
        hidden = self._with_expected(hidden_args, answer, through, materials)
        case_set = ConductCaseSet if through.endswith(_WATCHED) else CaseSet
        shown = case_set(self.id, public + examples, self.check, through)
        form_only = self._is_one_value(public)
        if form_only:
            if hidden and has_input:
                hidden = shown.cases + hidden  # their values are still checked, but in secret
            shown = self._forms(public, through)
        return CaseExaminer(
            self.id,
            self.points,
            shown=shown,
            hidden=case_set(self.id, hidden, self.check, through),
            public_count=len(public),
            usage=standalone_source(self.use, "use") if self.use else "",
            parameters=self.parameters,
            shows_expected=self.expect is None,
            form_only=form_only,
            hints=self.hints,
            generated_series=not (materials.files and _wants_files(self.experiment_cases)),
            leak_points=self.leak_points,
            experiment=self.experiment,
            public_experiments=self.draw(self.experiment_cases, materials, "public/experiment"),
            hidden_experiments=self.draw(self.experiment_cases, materials, "hidden/experiment"),
        )

    def draw(self, generator: Cases | None, materials: Materials, round_name: str) -> list[tuple[Any, ...]]:
        """The arguments that a generator yields in this round. Without the secret, only public rounds have any."""
        public = round_name.startswith("public")
        if generator is None or (materials.secret is None and not public):
            return []
        rng = materials.rng(self.id, round_name)
        with materials.blame(generator):
            files = materials.files if public else {}
            drawn = list(generator(rng, files) if _wants_files(generator) else generator(rng))
            if not drawn or not all(isinstance(args, tuple) for args in drawn):
                raise TypeError("a case generator must yield at least one tuple of arguments")
            return [_with_functions_as_text(args, materials) for args in drawn]

    def _through(self, drawn: Sequence[tuple[Any, ...]]) -> str:
        """The source of a function `use(thing, *args)`, through which the kernel reaches the student's object.

        It is empty for a function that is simply called. Where more counts than the returned value, `use` goes by
        way of `calling.watch`.
        """
        yields = inspect.isgeneratorfunction(self.use or self.reference)
        takes_function = any(calling.is_function_text(arg) for args in drawn for arg in args)
        if not (self.raises or self.prints or self.keeps_input or yields or takes_function):
            return standalone_source(self.use, "use") if self.use else ""
        if any(isinstance(args, Calls) for args in drawn):
            raise TypeError("Calls cannot go with raises, prints, keeps_input, a generator or a function as argument")
        own = standalone_source(self.use, "own_use") if self.use else "own_use = lambda thing, *args: thing(*args)"
        options = [kind.__name__ for kind in self.raises], self.prints, self.keeps_input, yields
        use = f"use = lambda thing, *args: watch(lambda *given: own_use(thing, *given), args, *{options!r}){_WATCHED}"
        return "\n".join([inspect.getsource(calling), own, use])

    def _is_one_value(self, public: list[Case]) -> bool:
        """Whether the answer is always the same value, which a public case would therefore give away."""
        if self.expect is no_expected_value:
            return False
        if self.constant_is_right:
            return len({encode(case.expected, MAX_REQUEST_BYTES) for case in public}) == 1
        return not any(case.args for case in public) and not self.use

    def _forms(self, public: list[Case], through: str) -> CaseSet:
        """The public cases with only the form of each expected value, where the value would give the answer away."""
        # What `expect` gives is material for the check, and need not look like an answer.
        forms = [Case(case.args, form_of(None if self.expect else case.expected)) for case in public]
        return CaseSet(self.id, forms, has_form, through)

    def _with_expected(
        self, drawn: list[tuple[Any, ...]], answer: Any, through: str, materials: Materials
    ) -> list[Case]:
        """The cases for these arguments, each with the value that `expect`, or else the reference, gives for it."""
        reference = functools.partial(defined_by(through, "use"), answer) if through else answer
        if not self.expect:
            return list(map(Case, drawn, self._values(reference, self.reference, drawn, materials)))
        expected = self._values(self.expect, self.expect, drawn, materials)
        if through.endswith(_WATCHED):  # what it raises, prints and changes still comes from the reference
            conduct = self._values(reference, self.reference, drawn, materials)
            expected = [seen | {"returned": value} for seen, value in zip(conduct, expected, strict=True)]
        return list(map(Case, drawn, expected))

    def _values(
        self, function: Function, to_blame: Function, drawn: list[tuple[Any, ...]], materials: Materials
    ) -> list[Any]:
        """What `function` returns for each case. A fault is reported at the author's function `to_blame`."""
        faults: list[Exception] = []

        def blamed(*args: Any) -> Any:
            try:
                with materials.blame(to_blame):
                    return function(*args)
            except Exception as fault:
                faults.append(fault)
                raise

        # Through the wire format, so that the check gets the reference's answer as it would get a student's.
        with materials.blame(self.cases):
            [outcomes] = LocalCaller({"": blamed}).ask([request_for("", drawn)])
        if faults:
            raise faults[0]
        with materials.blame(to_blame):
            if failed := [outcome for outcome in outcomes if outcome.status != "returned"]:
                raise ValueError(failed[0].error)
            if self.check in (close, exactly) and (strange := _objects_in([outcome.value for outcome in outcomes])):
                raise TypeError(f"a {strange[0]} is not plain data, so it cannot be compared: return what it holds")
        return [outcome.value for outcome in by_case(drawn, outcomes)]


def _objects_in(value: Any) -> list[str]:
    """The types of the parts that reach the check only as their type's name."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [name for part in value for name in _objects_in(part)]
    return [value.type_name] if isinstance(value, Opaque) else []


def _wants_files(generator: Cases | None) -> bool:
    return generator is not None and "files" in inspect.signature(generator).parameters


def _with_functions_as_text(args: tuple[Any, ...], materials: Materials) -> tuple[Any, ...]:
    """Only plain data reaches a kernel, so a function among the arguments goes as its source."""
    if not any(map(callable, args)):
        return args
    texts = tuple(calling.FUNCTION_MARK + passed_source(arg) if callable(arg) else arg for arg in args)
    _refuse_giving_away(list(filter(callable, args)), materials)
    return texts


def _refuse_giving_away(shipped: Sequence[Function | None], materials: Materials) -> None:
    """Students get the code of these functions and of all that they call, so none may call a solution."""
    solutions = {id(part.solution): part.id for part in materials.parts if isinstance(part, Question)}
    for function in filter(None, shipped):
        if given := [solutions[id(used)] for used in definitions_in(function) if id(used) in solutions]:
            raise ValueError(f"students get this function's code, and with it the solution of {given[0]}")
