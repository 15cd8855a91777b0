"""Running the solution against every test, to find the tests that fail and those that work only in the kernel."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.portable.cell_running.budget import default_budget
from grader.portable.marking.packages import absent_modules
from grader.portable.marking.tests import ScoredTest, TestAttempt
from grader.portable.results import Cell
from grader.portable.wire.scripts import ScriptOutcome
from grader.stages.course.folder import Course
from grader.stages.course.loading import load_data
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.limits import ONE_THREAD
from grader.stages.execution.settings import LaunchSettings
from grader.stages.run.unit import mark_notebooks
from grader.stages.scoring.key import Key
from grader.stages.source_notebooks.assignment import NotebookAssignment
from grader.stages.source_notebooks.import_record import ImportRecord

_MOST_ROUNDS = 4  # moving a test into the kernel can take with it a later one that uses its names

TestId = tuple[str, int]  # the question, and the test's number in it


@dataclass
class Trial:
    """One run of the solution against every test."""

    assignment: NotebookAssignment
    outcomes: dict[TestId, tuple[ScoredTest, ScriptOutcome]]
    cells: list[Cell]  # the solution, with its outputs

    @property
    def failing(self) -> set[TestId]:
        return {id for id, (test, outcome) in self.outcomes.items() if not test.passes(outcome)}


def try_solution(folder: Path, record: ImportRecord, timeout: float, sandbox: bool, private: Sequence[Path]) -> Trial:
    """Run the assignment in this folder as a submission is run, and note in `record` what grading must know.

    Every test first runs outside the kernel. One that fails there is moved inside, and stays if it then passes.
    """
    os.environ.update(ONE_THREAD)
    with Launcher(LaunchSettings(sandbox, [folder, *private])) as launcher:

        def run(inside: set[TestId]) -> Trial:
            record.in_kernel = _by_question(sorted(inside))
            return _run(NotebookAssignment(folder, record), Course(folder.parents[1]), launcher, timeout)

        inside: set[TestId] = set()
        trial = best = run(inside)
        for _ in range(_MOST_ROUNDS):
            if not trial.failing - inside:
                break
            inside |= trial.failing
            trial = run(inside)
        # A test that fails in the kernel too gains nothing by being there.
        if len(trial.failing) < len(best.failing):
            best = run(inside - trial.failing) if trial.failing else trial
    # The cause that the instructor would see in Jupyter is the one to report.
    for id in best.failing & trial.failing:
        test, _ = best.outcomes[id]
        _, outcome_in_kernel = trial.outcomes[id]
        best.outcomes[id] = test, outcome_in_kernel
    kept = [id for id, (test, _) in best.outcomes.items() if test.script.inside and id in inside]
    record.in_kernel = _by_question(kept)
    record.done_without = [] if best.failing else absent_modules(best.assignment.modules)
    return best


def _by_question(tests: list[TestId]) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for question, number in tests:
        numbers.setdefault(question, []).append(number)
    return numbers


def _run(assignment: NotebookAssignment, course: Course, launcher: Launcher, timeout: float) -> Trial:
    key = Key(course, assignment, "no test draws on the secret", load_data(course, assignment, None))
    budget = default_budget(timeout)
    marked = mark_notebooks(key, launcher, assignment.solved(), assignment.solution_files, timeout, budget)
    outcomes: dict[TestId, tuple[ScoredTest, ScriptOutcome]] = {}
    for question, attempt in marked.attempts.items():
        if isinstance(attempt, TestAttempt):
            outcomes |= {(question, number): pair for number, pair in enumerate(attempt.outcomes, 1)}
    return Trial(assignment, outcomes, marked.cells)
