"""Rules for how a question that is tried on cases is put together."""

import random
from typing import Any

import numpy as np

from grader.authoring.kinds.function import FunctionQuestion
from grader.commands.validation.places import place_of_question, place_of_variant
from grader.commands.validation.report import Report
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.wire.calls import MAX_REQUEST_BYTES
from grader.portable.wire.encoding import encode
from grader.portable.wire.values import DataFile
from grader.stages.course.loading import blame_author, place_of
from grader.stages.scoring.key import Key
from grader.stages.scoring.marking import mark_functions


def check_declarations(key: Key, question: FunctionQuestion, report: Report) -> None:
    """Check the question's stub and its mistakes' messages, and advise on variants that it lacks."""
    wanted = []
    if len(question.mistakes) < 2:
        wanted.append("two known mistakes, to show that its cases tell right from wrong")
    if not question.alternatives:
        wanted.append("an alternative solution, to show that its check is not too strict")
    if wanted and not question.is_value:
        report.advise(place_of_question(key, question), f"give {question.id} {', and '.join(wanted)}")
    _check_stub(key, question, report)
    messages = [mistake.message for mistake in question.mistakes]
    for number, mistake in enumerate(question.mistakes):
        if not mistake.message.strip() or mistake.message in messages[:number]:
            report.add(place_of_variant(key, question, mistake.function), "a mistake needs a message of its own")


def _check_stub(key: Key, question: FunctionQuestion, report: Report) -> None:
    """The stub must run and count as unanswered. A default such as `np.inf` is printed in a form that may not run."""
    namespace: dict[str, Any] = {"np": np}
    place = place_of_question(key, question)
    try:
        exec(question.answer_cells()[0].source, namespace)
    except Exception as error:
        report.add(place, f"the starter's {question.id} does not run", str(error))
        return
    with report.collecting():
        [result], _ = mark_functions(key, LocalCaller(namespace), only=[question.id])
        if result.status != "missing":
            report.add(place, f"the untouched starter should leave {question.id} unanswered", result.message)


def has_repeatable_cases(key: Key, question: FunctionQuestion, report: Report) -> bool:
    """Whether one seed always gives the same cases. If not, two students or two regrades would meet different ones."""
    repeatable = True
    for generator in filter(None, (question.cases, question.experiment_cases)):
        draws = []
        for attempt in range(2):
            # Calling a function reseeds the global generators, which would hide a generator that uses them.
            random.seed(attempt)
            np.random.seed(attempt)
            drawn = question.draw(generator, key.materials, "hidden 0")
            with blame_author(key.course, generator):
                draws.append(encode(_without_files(drawn), MAX_REQUEST_BYTES))
        if draws[0] != draws[1]:
            repeatable = False
            report.add(place_of(key.course, generator), "the same seed gives different cases: draw only from `rng`")
    return repeatable


def _without_files(value: Any) -> Any:
    """The cases with only the name of each data file. Many formats record when they were written, so bytes differ."""
    if isinstance(value, tuple | list):
        return [_without_files(item) for item in value]
    return value.name if isinstance(value, DataFile) else value
