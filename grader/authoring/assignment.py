"""An assignment: questions and explanations, in the order of the starter notebook."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.authoring.question import Cases, Function, Question, Written
from grader.checks import close
from grader.checks.judging import Check, Experiment
from grader.results import Cell, Outline, QuestionOutline

FORMAT = 1
_GRADE_COLUMNS = ("student", "status", "score", "max_score")


@dataclass(frozen=True)
class Data:
    """The files that students have beside their notebook. `note` is shown wherever they are described."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    note: str = ""


class Assignment:
    """Assign one to the name `assignment` in `assignments/<name>/__init__.py`.

    `data(path)` makes the public files; `path` is the instructor's `--data` file, or None. It raises
    ValueError for a file that cannot be used.
    """

    def __init__(
        self,
        title: str,
        intro: str = "",
        setup: str = "import numpy as np",
        data: Callable[[Path | None], Data] | None = None,
        format: int = 1,
    ) -> None:
        if format > FORMAT:
            raise ValueError(f"it has course format {format}, and this grader reads up to {FORMAT}: upgrade it")
        self.name = ""  # the folder's name, set on loading
        self.title = title
        self.intro = inspect.cleandoc(intro)
        self.setup = inspect.cleandoc(setup)
        self.data = data
        self.parts: list[Question | Written | Cell] = []

    @property
    def questions(self) -> list[Question]:
        return [part for part in self.parts if isinstance(part, Question)]

    @property
    def marked_parts(self) -> list[Question | Written]:
        return [part for part in self.parts if not isinstance(part, Cell)]

    def text(self, markdown: str) -> None:
        """Add an explanation to the starter notebook."""
        self.parts.append(Cell("markdown", inspect.cleandoc(markdown)))

    def code(self, source: str) -> None:
        """Add a ready-made cell, such as a plot made with the student's functions."""
        self.parts.append(Cell("code", inspect.cleandoc(source)))

    def question(
        self,
        reference: Function,
        *,
        points: float,
        prompt: str,
        cases: Cases,
        check: Check = close,
        title: str = "",
        shapes: str = "",
        expect: Function | None = None,
        behaviour: Function | None = None,
        experiment: Experiment | None = None,
        experiment_cases: Cases | None = None,
        leak_points: float = 0.0,
        costly: bool = False,
        constant_is_right: bool = False,
        hints: Mapping[str, str] | None = None,
    ) -> Question:
        """Ask for a function with the name and parameters of `reference`.

        cases: `cases(rng)` yields tuples of arguments. Written `cases(rng, files)`, it also gets the public
            files when it makes the public cases, and an empty mapping otherwise.
        check: `check(answer, expected, args)`. Students get its module, so that must hold no solution.
        shapes: the docstring of the starter's stub.
        expect: `expect(*args)` computes `expected`, where that is not the reference's own answer.
        behaviour: `behaviour(answer, args)` reduces an answer to numbers that are the same for all answers
            with the same mistake, where the answers themselves are not.
        experiment: `experiment(run, *args)` returns the leaks that it can show, for each of `experiment_cases`.
            It is in the same module as the check. A leak costs `leak_points` of the `points`.
        costly: draw one round of hidden cases and no further examples, for slow answers.
        constant_is_right: exempts the question from the rule that constant answers earn nothing.
        hints: advice to add when the answer raises an exception whose text contains the key.
        """
        if not 0 <= leak_points <= points:
            raise ValueError("leak_points must lie between 0 and points")
        if len({experiment is None, experiment_cases is None, leak_points == 0}) > 1:
            raise ValueError("experiment, experiment_cases and leak_points go together")
        question = Question(
            reference=reference,
            points=float(points),
            title=title or reference.__name__,
            prompt=inspect.cleandoc(prompt),
            shapes=inspect.cleandoc(shapes),
            cases=cases,
            check=check,
            expect=expect,
            behaviour=behaviour,
            experiment=experiment,
            experiment_cases=experiment_cases,
            leak_points=float(leak_points),
            costly=costly,
            constant_is_right=constant_is_right,
            hints=dict(hints or {}),
        )
        self._add(question)
        return question

    def written(
        self,
        id: str,
        *,
        points: float,
        prompt: str,
        title: str = "",
        rubric: Sequence[tuple[str, float]] = (),
    ) -> None:
        """Ask for prose, marked with `grade review`. Each rubric item is a description and its points."""
        self._add(Written(id, float(points), title or id, inspect.cleandoc(prompt), list(rubric)))

    def _add(self, part: Question | Written) -> None:
        if not part.id.isidentifier() or part.id in _GRADE_COLUMNS:
            raise ValueError(f"{part.id!r} cannot be a question's id")
        if any(part.id == other.id for other in self.marked_parts):
            raise ValueError(f"there are two questions named {part.id}")
        if not part.points > 0:
            raise ValueError("a question's points must be positive")
        self.parts.append(part)

    def outline(self, data_note: str = "") -> Outline:
        questions = [
            QuestionOutline(part.id, part.title, part.prompt, part.points, True, part.rubric)
            if isinstance(part, Written)
            else QuestionOutline(part.id, part.title, part.prompt, part.points)
            for part in self.marked_parts
        ]
        return Outline(self.name, self.title, questions, data_note)
