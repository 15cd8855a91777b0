"""Every rule, over several seeds."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.authoring import Assignment, Data
from grader.authoring.kinds.function import FunctionQuestion
from grader.commands.validation.answers import try_answers
from grader.commands.validation.non_answers import paid_non_answers
from grader.commands.validation.notebooks import check_notebooks, check_starter_parses
from grader.commands.validation.places import place_of_question
from grader.commands.validation.report import EXAMPLES_LISTED, Report
from grader.commands.validation.structure import check_declarations, has_repeatable_cases
from grader.portable.errors import UsageError
from grader.portable.marking.packages import absent_packages
from grader.stages.course.folder import Course
from grader.stages.course.loading import load_assignment, load_data
from grader.stages.course.secret import course_secret
from grader.stages.course.shipping import shipped_modules
from grader.stages.scoring.key import Key


def validate_course(course: Course, names: Sequence[str], seeds: int, data_file: Path | None) -> Iterator[Report]:
    """A report on each named assignment, as soon as it is ready.

    The first of the `seeds` is the one that grades the class. `data_file` goes to each assignment that has data.
    """
    secrets = [course_secret(course), *(f"validation {number}" for number in range(1, seeds))]
    loaded = []
    for name in names:
        report = Report(name)
        with report.collecting():
            assignment = load_assignment(course, name)
            loaded.append((assignment, load_data(course, assignment, data_file if assignment.data else None)))
        if report.faults:
            yield report
    if data_file and len(loaded) == len(names) and not any(assignment.data for assignment, _ in loaded):
        raise UsageError(f"--data does not apply: there is no data file in {' or '.join(names)}")
    for assignment, data in loaded:
        yield validate(course, assignment, data, secrets)


def validate(course: Course, assignment: Assignment, data: Data, secrets: Sequence[str]) -> Report:
    """Apply every rule to one assignment, with the hidden cases that each of the `secrets` gives."""
    questions = assignment.questions
    report = Report(assignment.name, len(questions), sum(1 + len(q.alternatives) for q in questions))
    if absent := absent_packages(assignment.packages):
        report.add(f"assignments/{assignment.name}", f"it needs {' and '.join(absent)}, which this Python lacks")
        return report
    with report.collecting():
        shipped_modules(course, assignment)
    keys = [Key(course, assignment, secret, data) for secret in secrets]
    first = keys[0]
    check_starter_parses(first, report)
    for question_key in first.questions.values():
        check_declarations(first, question_key.question, report)
        with report.collecting():
            _try_on_cases(keys, question_key.question, report)
    with report.collecting():
        first.compute()
        check_notebooks(keys, report)
    for question in questions:
        for mistake in question.mistakes:
            report.caught.setdefault(mistake, False)
    return report


def _try_on_cases(keys: Sequence[Key], question: FunctionQuestion, report: Report) -> None:
    """Mark right and wrong answers under each key. A costly question gets only the first half of the keys."""
    first = keys[0]
    if not has_repeatable_cases(first, question, report):
        return
    if question.costly:
        keys = keys[: math.ceil(len(keys) / 2)]
    for key in keys:
        try_answers(key, key.questions[question.id], report, thorough=key is first)
    if paid := list(paid_non_answers(first, first.questions[question.id])):
        cause = f"{question.id} gives partial credit for no solution"
        report.add(place_of_question(first, question), cause, "; ".join(paid[:EXAMPLES_LISTED]))
