"""A run of questions and explanations, with one method for each kind of question."""

import functools
import inspect
import sys
from collections.abc import Mapping, Sequence
from typing import TypeVar

from grader.authoring.cells import dedented
from grader.authoring.kinds.function import Cases, FunctionQuestion
from grader.authoring.kinds.manual import ManualQuestion
from grader.authoring.kinds.plot import PlotQuestion
from grader.authoring.kinds.tested import Test, TestedQuestion, scored_tests
from grader.authoring.kinds.variable import ChoiceQuestion, ModelQuestion, VariableQuestion, lettered
from grader.authoring.question import Function, Mistake, Question, Solution
from grader.authoring.source import stub_source
from grader.portable.checks import Wrong, close
from grader.portable.checks.judging import Check, Experiment
from grader.portable.code_reading import names_in
from grader.portable.marking.forms import is_choice, same_choice
from grader.portable.marking.plots import ASPECTS, same_plot
from grader.portable.results import Cell
from grader.portable.results.marks import GRADE_COLUMNS

Q = TypeVar("Q", bound=Question)


class Section:
    """Part of an assignment, so that a long one can be spread over files: `Assignment(..., sections=[first])`."""

    def __init__(self) -> None:
        self.parts: list[Question | Cell] = []

    def add(self, question: Q) -> Q:
        """Add a question of any kind."""
        if not question.id.strip() or question.id in GRADE_COLUMNS:
            raise ValueError(f"{question.id!r} cannot be a question's id")
        if any(isinstance(part, Question) and part.id == question.id for part in self.parts):
            raise ValueError(f"there are two questions named {question.id}")
        if not question.points >= 0:
            raise ValueError("a question's points cannot be negative")
        self.parts.append(question)
        return question

    def _add_from_author(self, question: Q) -> Q:
        """Add a question under stricter rules than an imported one has, and note the author's line for messages."""
        if not question.id.isidentifier():
            raise ValueError(f"{question.id!r} cannot be a question's id: use letters, digits and _")
        if not question.points > 0:
            raise ValueError("a question's points must be positive")
        question.prompt = inspect.cleandoc(question.prompt)
        author = sys._getframe(2)  # whoever called `question`, `variable` or one of their siblings
        question.written_at = author.f_code.co_filename, author.f_lineno
        return self.add(question)

    def text(self, markdown: str) -> None:
        """Add an explanation to the starter notebook, as in `assignment.text("## Part 2: weights")`."""
        self.parts.append(Cell("markdown", inspect.cleandoc(markdown)))

    def code(self, source: str) -> None:
        """Add a ready-made cell, which may use the student's answers: `assignment.code("plt.plot(smooth(x))")`."""
        self.parts.append(Cell("code", dedented(source)))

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
        use: Function | None = None,
        raises: type[Exception] | tuple[type[Exception], ...] = (),
        prints: bool = False,
        keeps_input: bool = False,
        expect: Function | None = None,
        behaviour: Function | None = None,
        experiment: Experiment | None = None,
        experiment_cases: Cases | None = None,
        leak_points: float = 0.0,
        costly: bool = False,
        constant_is_right: bool = False,
        hints: Mapping[str, str] | None = None,
    ) -> FunctionQuestion:
        """Ask for a function or class with the name and parameters of `reference`.

            assignment.question(weighted_mean, points=2, prompt="Return the weighted mean.", cases=samples)

        cases: `cases(rng)` yields tuples of arguments. Written `cases(rng, files)`, it also gets the public
            files when it makes the public cases, and an empty mapping otherwise.
        check: `check(answer, expected, args)`. Students get its module, so that must hold no solution.
        shapes: the docstring of the starter's stub.
        use: `use(thing, *args)` does something with the student's function or class, and returns what it
            saw as plain data. Without it the function is simply called. Students get its source.
        raises: where the reference raises this exception, the answer must too.
        prints: the answer must print what the reference prints.
        keeps_input: the answer must not change its arguments.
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
        leak_options = [experiment is not None, experiment_cases is not None, leak_points != 0]
        if any(leak_options) and not all(leak_options):
            raise ValueError("experiment, experiment_cases and leak_points go together")
        if inspect.isclass(reference) and use is None:
            raise ValueError("a class needs `use`: a function that makes an instance, and returns what it gives")
        question = FunctionQuestion(
            id=reference.__name__,
            reference=reference,
            points=float(points),
            title=title or reference.__name__,
            prompt=prompt,
            shapes=inspect.cleandoc(shapes),
            cases=cases,
            check=check,
            use=use,
            raises=raises if isinstance(raises, tuple) else (raises,),
            prints=prints,
            keeps_input=keeps_input,
            expect=expect,
            behaviour=behaviour,
            experiment=experiment,
            experiment_cases=experiment_cases,
            leak_points=float(leak_points),
            costly=costly,
            constant_is_right=constant_is_right,
            hints=dict(hints or {}),
        )
        return self._add_from_author(question)

    def variable(
        self, reference: Function, *, points: float, prompt: str, check: Check = close, title: str = ""
    ) -> VariableQuestion:
        """Ask for a variable with the name of `reference`, and the value that it returns.

            def class_sizes(y):
                return np.bincount(y)

            assignment.variable(class_sizes, points=1, prompt="Count the rows of each class.")

        Each parameter of `reference` is a name that the notebook has defined above the question.
        """
        question = VariableQuestion(
            id=reference.__name__, points=float(points), title=title, prompt=prompt, reference=reference, check=check
        )
        return self._add_from_author(question)

    def choice(
        self,
        id: str,
        *,
        points: float,
        prompt: str,
        options: Sequence[str],
        answer: str | Sequence[str],
        title: str = "",
        feedback: Mapping[str, str] | None = None,
    ) -> ChoiceQuestion:
        """Ask for the letter of the right option, or, if `answer` is a list, for the letters of all right ones.

            assignment.choice("shape", points=1, prompt="LDA's boundary is", options=["flat", "curved"], answer="a")

        feedback: what to tell a student after grading, by the wrong letter or letters that they chose.
        """
        several = not isinstance(answer, str)
        listed = lettered(options)
        letters = "".join(listed)
        try:
            is_choice(answer, (letters, several))
        except Wrong:
            raise ValueError(f"the answer must be one of the letters a to {letters[-1]}, or a list of them") from None
        items = "\n".join(f"- **({letter})** {option}" for letter, option in listed.items())
        question = ChoiceQuestion(
            id=id,
            points=float(points),
            title=title,
            prompt=f"{inspect.cleandoc(prompt)}\n\n{items}",
            reference=f"{id} = {list(answer) if several else answer!r}",  # type: ignore[arg-type]
            check=same_choice,
            shapes="A list of the letters of all right options." if several else "The letter of one option, in quotes.",
            letters=letters,
            several=several,
        )
        for wrong, message in (feedback or {}).items():
            question.mistakes.append(Mistake(f"{id} = {wrong!r}", message, credit=0.0, leak=None))
        return self._add_from_author(question)

    def model(
        self,
        reference: Function,
        *,
        prompt: str,
        rows: Function,
        metric: Function | str,
        tiers: Mapping[float, float],
        title: str = "",
        method: str = "predict",
        public_rows: Function | None = None,
        higher_is_better: bool | None = None,
    ) -> ModelQuestion:
        """Ask for a fitted model with the name of `reference`, which returns one, as for `variable`.

            assignment.model(tuned, prompt="Fit a classifier.", rows=new_rows, metric=accuracy_score, tiers={0.9: 4})

        rows: `rows(rng)` returns `X, y`. It is drawn once for the self-check, and once in secret for the marks.
        metric: a function `(y, predicted)` of `sklearn.metrics` or of `checks.py`.
        tiers: the points for reaching each value of the metric.
        method: the model's method whose result the metric scores, such as "predict_proba".
        public_rows: the self-check's rows, where `rows` always gives the same ones.
        higher_is_better: by default true, unless the metric's name ends in error, loss or deviance.
        """
        if not method.isidentifier():
            raise ValueError(f'method must be the name of a method, such as "predict_proba", and not {method!r}')
        if higher_is_better is None:
            higher_is_better = not getattr(metric, "__name__", str(metric)).endswith(("error", "loss", "deviance"))
        ranked = sorted(((float(value), float(points)) for value, points in tiers.items()), reverse=higher_is_better)
        ranked_points = [points for _, points in ranked]
        if not ranked or ranked_points != sorted(ranked_points, reverse=True):
            raise ValueError("tiers must give more points for a better value of the metric: check higher_is_better")
        question = ModelQuestion(
            id=reference.__name__,
            points=ranked_points[0],
            title=title,
            prompt=prompt,
            reference=reference,
            rows=rows,
            public_rows=public_rows,
            metric=metric,
            method=method,
            tiers=ranked,
            higher_is_better=higher_is_better,
        )
        return self._add_from_author(question)

    def plot(
        self,
        reference: Function,
        *,
        points: float,
        prompt: str,
        cases: Cases,
        compare: Sequence[str] = ASPECTS,
        title: str = "",
        shapes: str = "",
    ) -> PlotQuestion:
        """Ask for a function that draws with matplotlib what `reference` draws.

            assignment.plot(plot_errors, points=2, prompt="Plot the error against k.", cases=curves)

        compare: which of "kind", "data", "labels" and "scales" must agree.
        """
        if isinstance(compare, str) or not compare or not set(compare) <= set(ASPECTS):
            raise ValueError(f"compare must be a list of some of {', '.join(ASPECTS)}")
        question = PlotQuestion(
            id=reference.__name__,
            points=float(points),
            title=title,
            prompt=prompt,
            reference=reference,
            cases=cases,
            shapes=inspect.cleandoc(shapes),
            check=functools.partial(same_plot, compare=tuple(compare)),
        )
        return self._add_from_author(question)

    def tested(
        self,
        id: str,
        *,
        prompt: str,
        solution: Solution,
        tests: Sequence[Test],
        starter: str = "",
        title: str = "",
        all_or_nothing: bool = False,
    ) -> TestedQuestion:
        """Ask for any code, and judge it by tests that each have their own points.

            assignment.tested("total", prompt="Add up `xs`.", solution="total = sum(xs)", tests=[
                Test("assert total > 0"),
                Test("assert total == 45", points=2, hidden=True, message="The total is wrong."),
            ])

        solution: the text of the answer's cell, or a function or class of the course.
        starter: the cell that students get. By default it is a stub of the solution.
        """
        if not tests or not all(isinstance(test, Test) and test.points >= 0 for test in tests):
            raise ValueError("tests must be a list of Test(...), and none can have negative points")
        solution = dedented(solution) if isinstance(solution, str) else solution
        stub = dedented(starter)
        if not stub:
            stub = "# Write your answer here." if isinstance(solution, str) else stub_source(solution)
        question = TestedQuestion(
            id=id,
            points=float(sum(test.points for test in tests)),
            title=title,
            prompt=prompt,
            reference=solution,
            stub=stub,
            tests=scored_tests(tests),
            all_or_nothing=all_or_nothing,
            is_authored=True,
            defines=set(names_in(solution).binds) if isinstance(solution, str) else {solution.__name__},
        )
        return self._add_from_author(question)

    def written(
        self,
        id: str,
        *,
        points: float,
        prompt: str,
        title: str = "",
        rubric: Sequence[tuple[str, float]] = (),
        guidance: str = "",
        code: str | None = None,
    ) -> None:
        """Ask for prose, which a person marks with `grade review`.

            assignment.written("why", points=2, prompt="Why is it curved?", rubric=[("Names the covariances", 2)])

        rubric: each item is a description and its points.
        guidance: Markdown that only the marker sees, such as a model answer.
        code: ask for code or a plot instead. This is the starter's cell, such as "# Draw your plot here."
        """
        question = ManualQuestion(
            id=id,
            points=float(points),
            title=title,
            prompt=prompt,
            rubric=list(rubric),
            guidance=inspect.cleandoc(guidance),
            code=code and dedented(code),
        )
        self._add_from_author(question)
