"""One question, with its known mistakes and its other right solutions."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from grader.checks.judging import Check, Experiment

Function = Callable[..., Any]
Cases = Callable[..., Iterable[tuple[Any, ...]]]  # cases(rng), or cases(rng, files) for the public data
F = TypeVar("F", bound=Function)


def no_expected_value(*args: Any) -> None:
    """As `expect`, for a check that needs none. Otherwise students would get the reference's own public answers."""


@dataclass(frozen=True)
class Mistake:
    function: Function
    message: str
    credit: float
    leak: str | None


@dataclass(eq=False)
class Question:
    """Made by `Assignment.question`, which describes the fields."""

    reference: Function
    points: float
    title: str
    prompt: str
    shapes: str
    cases: Cases
    check: Check
    expect: Function | None
    behaviour: Function | None
    experiment: Experiment | None
    experiment_cases: Cases | None
    leak_points: float
    costly: bool
    constant_is_right: bool
    hints: dict[str, str]
    mistakes: list[Mistake] = field(default_factory=list)
    alternatives: list[Function] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.reference.__name__

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.reference).parameters)

    def mistake(self, message: str, credit: float = 0.0, leak: str | None = None) -> Callable[[F], F]:
        """Declare a wrong variant. An answer that behaves like it is told `message`.

        It earns the share `credit` of the points that are not leakage points. `leak` is the kind of finding
        that the variant must produce.
        """
        if not 0 <= credit <= 1 or (credit == 1 and not leak):
            raise ValueError("a mistake's credit is a share from 0 to below 1; only a leak may have 1")

        def declare(function: F) -> F:
            self.mistakes.append(Mistake(function, message, credit, leak))
            return function

        return declare

    def alternative(self, function: F) -> F:
        """Declare a right solution in another style. `grade validate` proves that it earns full marks."""
        self.alternatives.append(function)
        return function


@dataclass(frozen=True)
class Written:
    id: str
    points: float
    title: str
    prompt: str
    rubric: list[tuple[str, float]]

    @property
    def marker(self) -> str:
        """Starts the answer's cell. It is text, so it survives copying and the loss of metadata."""
        return f"**Answer ({self.id}):**"


PLACEHOLDER = "*Replace this sentence with your answer.*"
