"""What every kind of question provides. The kinds themselves are in `kinds/`."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np

from grader.portable.marking.examiner import Examiner
from grader.portable.results import Cell, QuestionOutline

Function = Callable[..., Any]
Solution = Function | str  # a function or class, or the text of the answer's cell
S = TypeVar("S", bound=Solution)


@dataclass(frozen=True)
class Mistake:
    """A wrong answer that the author foresaw, with what to tell a student who gives it and the share that it earns."""

    function: Any  # a `Solution`
    message: str
    credit: float
    leak: str | None  # the kind of leak that it must be found to have


@dataclass(frozen=True)
class Materials:
    """What a question needs to know of its assignment and its course, in order to make its examiner."""

    assignment: str  # its name
    secret: str | None  # None in a release, which must get nothing hidden
    files: Mapping[str, bytes]  # the data files
    blame: Callable[[Any], AbstractContextManager[None]]  # reports an exception at the author's line or function
    parts: Sequence["Question | Cell"]  # the whole assignment, for a value that depends on what comes before it
    setup: str  # the starter's first code cell
    # The names that a run of solved cells has left, by those cells, so that each run is made only once.
    namespaces: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)

    def code_above(self, question: "Question") -> list[str]:
        """The ready-made cells and the solutions between the setup and a question."""
        return _code_of(self.parts[: list(self.parts).index(question)])

    def code_below(self, question: "Question") -> list[str]:
        """The ready-made cells and the solutions after a question."""
        return _code_of(self.parts[list(self.parts).index(question) + 1 :])

    def rng(self, question: str, round_name: str) -> np.random.Generator:
        """The generator for one round of a question's cases. All rounds but the public ones depend on the secret."""
        secret = "" if round_name.startswith("public") else self.secret
        seed = hashlib.sha256(f"{secret}/{self.assignment}/{question}/{round_name}".encode())
        return np.random.default_rng(int.from_bytes(seed.digest()))


@dataclass(eq=False, kw_only=True)
class Question(ABC):
    """One row of the grades. The methods of `Assignment` make these, and return them."""

    id: str
    points: float
    title: str = ""
    prompt: str = ""
    mistakes: list[Mistake] = field(default_factory=list)
    alternatives: list[Any] = field(default_factory=list)
    written_at: tuple[str, int] | None = None  # the author's file and line

    has_stub: ClassVar[bool] = True  # the starter defines the answer's names
    is_value: ClassVar[bool] = False  # the starter has `name = ...`, and not a stub that raises
    depends_on_secret: ClassVar[bool] = False  # so validation marks the solved notebook under several secrets

    @abstractmethod
    def answer_cells(self, solution: Solution | None = None) -> list[Cell]:
        """What the starter shows under the prompt. With a `solution`, the same as a student would fill it in."""

    @abstractmethod
    def examiner(self, materials: Materials) -> Examiner:
        """How the question is asked and judged."""

    @property
    @abstractmethod
    def solution(self) -> Solution:
        """An answer that earns full marks."""

    @property
    def names(self) -> set[str]:
        """The names that an answer defines, by which a submission is recognised."""
        return {self.id}

    @property
    def checks(self) -> list[Function]:
        """The functions that its examiner calls, whose code students therefore get."""
        return []

    def outline(self) -> QuestionOutline:
        """The question as the pages show it."""
        return QuestionOutline(self.id, self.title or self.id, self.prompt, self.points)

    def mistake(self, message: str, credit: float = 0.0, leak: str | None = None) -> Callable[[S], S]:
        """Declare a wrong variant. An answer that behaves like it is told `message`.

            @question.mistake("Your mean ignores the weights.", credit=0.5)
            def unweighted(x, weights):
                return x.mean()

        It earns the share `credit` of the points that are not leakage points. `leak` is the kind of finding
        that the variant must produce.
        """
        if not 0 <= credit <= 1 or (credit == 1 and not leak):
            raise ValueError("a mistake's credit is a share from 0 to below 1; only a leak may have 1")

        def declare(function: S) -> S:
            self.mistakes.append(Mistake(function, message, credit, leak))
            return function

        return declare

    def alternative(self, function: S) -> S:
        """Declare a right solution in another style.

            @question.alternative
            def with_average(x, weights):
                return np.average(x, weights=weights)

        `grade validate` proves that it earns full marks.
        """
        self.alternatives.append(function)
        return function

    def with_check(self, source: str) -> list[Cell]:
        """The answer's cell, and under it the cell in which a student checks it."""
        return [Cell("code", source), Cell("code", f'check("{self.id}")')]


def _code_of(parts: Sequence[Question | Cell]) -> list[str]:
    cells = (part if isinstance(part, Cell) else part.answer_cells(part.solution)[0] for part in parts)
    return [cell.source for cell in cells if cell.kind == "code"]
