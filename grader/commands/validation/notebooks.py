"""Rules that need whole notebooks: the starter's cells parse, the solution passes, and the starter does not."""

from collections.abc import Mapping, Sequence

from grader.authoring import Question
from grader.authoring.cells import tree_of
from grader.commands.validation.places import name_of, place_of_cell, place_of_question, place_of_variant
from grader.commands.validation.report import Report
from grader.portable.cell_running.budget import DEFAULT_BUDGET, DEFAULT_TIMEOUT
from grader.portable.marking.examiner import Attempt
from grader.portable.results import Cell
from grader.portable.student.saved import cells_in
from grader.stages.execution.launcher import authors_launcher
from grader.stages.execution.limits import Limits
from grader.stages.run.unit import Marked, mark_notebooks
from grader.stages.scoring.key import Key


def check_starter_parses(key: Key, report: Report) -> None:
    """Report each cell of the starter that does not parse."""
    # A starter that comes from the instructor's own notebook may have blanks to fill in, so there it is only advice.
    tell = report.advise if key.assignment.layouts else report.add
    for name, cells in _starters(key).items():
        for number, cell in enumerate(cells, 1):
            try:
                tree_of(cell.source if cell.kind == "code" else "")
            except SyntaxError as error:
                place = place_of_cell(key.course, key.assignment.name, (error.text or "").strip())
                cause = f"cell {number} of {name} does not parse: {error.msg}, in its line {error.lineno}"
                tell(place, cause)


def check_notebooks(keys: Sequence[Key], report: Report) -> None:
    """Mark the solution under each key, and the starter and the variants of tested questions under the first."""
    first, assignment = keys[0], keys[0].assignment
    with authors_launcher(Limits()) as launcher:

        def marked(key: Key, notebooks: Mapping[str, list[Cell]], solved: bool = True) -> Marked:
            files = assignment.solution_files if solved else {}
            return mark_notebooks(key, launcher, dict(notebooks), files, DEFAULT_TIMEOUT, DEFAULT_BUDGET)

        depends_on_secret = any(question.depends_on_secret for question in assignment.questions)
        for key in keys if depends_on_secret else [first]:
            solution = marked(key, assignment.solved())
            for note in solution.notes if key is first else ():
                report.advise(f"assignments/{assignment.name}", f"the solved notebook gets this note: {note}")
            for question in assignment.questions:
                # One that is tried on cases, and fails, has been reported with more detail.
                if not (question.id in key.questions and report.faults):
                    _require_full_marks(key, question, question.solution, solution.attempts[question.id], report)
        _check_starter(first, marked(first, _starters(first), solved=False).attempts, report)

        for question in assignment.questions:
            if question.id in first.questions:
                continue  # it is tried on cases, and `answers.py` has marked its variants
            for variant in question.alternatives:
                attempt = marked(first, assignment.solved({question.id: variant})).attempts[question.id]
                _require_full_marks(first, question, variant, attempt, report)
            for mistake in question.mistakes:
                result = marked(first, assignment.solved({question.id: mistake.function})).attempts[question.id].result
                report.caught[mistake] = result.status != "passed"
                if result.status == "passed":
                    place = place_of_variant(first, question, mistake.function)
                    report.add(place, f"the mistake {name_of(mistake.function)} earns full marks")


def _require_full_marks(key: Key, question: Question, solution: object, attempt: Attempt, report: Report) -> None:
    if attempt.result.status != "passed":
        # The author may see what a student may not: why a hidden test failed.
        details = [outcome.detail for outcome in attempt.script_outcomes.values() if not outcome.passed]
        detail = " ".join([attempt.result.message, *details]).strip()
        report.add(place_of_variant(key, question, solution), f"a right solution of {question.id} loses marks", detail)


def _check_starter(key: Key, attempts: dict[str, Attempt], report: Report) -> None:
    """Report the questions on which the untouched starter earns marks."""
    asked = [question for question in key.assignment.questions if question.points]
    paid = [question for question in asked if attempts[question.id].result.score]
    passed = [question for question in paid if attempts[question.id].result.status == "passed"]
    for question in paid:
        result = attempts[question.id].result
        # An imported test may only confirm what the starter is given, which is no fault while others remain.
        is_fault = len(passed) == len(asked) if key.assignment.layouts else question in passed
        cause = f"the untouched starter earns {result.score:g} of the {result.max_score:g} points of {question.id}"
        tell = report.add if is_fault else report.advise
        tell(place_of_question(key, question), cause)


def _starters(key: Key) -> dict[str, list[Cell]]:
    return {name: cells_in(text) for name, text in key.assignment.starters(key.data.note).items()}
