"""Marking one notebook for a grade: the self-check's procedure with the hidden part, repairs and partial credit."""

from collections.abc import Collection

from grader.portable.marking.cases import CaseAttempt
from grader.portable.marking.examiner import Arrangement, Notebook
from grader.portable.marking.procedure import Marking
from grader.portable.results import Finding, QuestionResult
from grader.stages.scoring.credit import give_credit
from grader.stages.scoring.diagnosis import diagnose
from grader.stages.scoring.key import Key
from grader.stages.scoring.repairs import find_repairs, is_failing


def mark(key: Key, marking: Marking, notebook: Notebook) -> None:
    """Mark a notebook. Afterwards `marking.attempts` holds the result of each question."""
    marking.ask_public(notebook)
    for attempt in marking.attempts.values():
        attempt.note_public_report()
    repairs = {}
    if key.assignment.find_repairs and marking.arrangement.cells:
        repairs = find_repairs(key, marking, notebook)
    marking.ask_hidden(notebook)
    marking.conclude()
    for id, attempt in marking.attempts.items():
        if isinstance(attempt, CaseAttempt) and is_failing(attempt):
            mistake = diagnose(key.questions[id], attempt.shown + attempt.hidden)
            give_credit(key.assignment, attempt, mistake, repairs.get(id))


def mark_functions(
    key: Key, notebook: Notebook, only: Collection[str] | None = None
) -> tuple[list[QuestionResult], list[Finding]]:
    """Mark the automatic questions, or `only` these, of a notebook that has already run."""
    ids = [question.id for question in key.assignment.questions if only is None or question.id in only]
    marking = Marking(key, Arrangement([], ids), key.blame)
    mark(key, marking, notebook)
    attempts = marking.attempts.values()
    return [attempt.result for attempt in attempts], [finding for attempt in attempts for finding in attempt.findings]
