"""The unit of work, the same on a laptop, a cluster and Gradescope: one submission in, one result out."""

import copy
import dataclasses
import shlex

from grader.portable.errors import AssignmentFault, UsageError
from grader.portable.marking.examiner import Arrangement, Attempt
from grader.portable.marking.packages import absent_modules, absent_packages, imported_modules
from grader.portable.marking.procedure import Marking
from grader.portable.results import Cell, Outline, QuestionResult, Result
from grader.portable.wire.invoke import describe_error
from grader.stages.course.loading import load_assignment, load_data
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.sandbox.visibility import beyond_a_kernel
from grader.stages.execution.session import Session
from grader.stages.intake import open_bundle
from grader.stages.reports import render_notebook
from grader.stages.run.job import Graded, Job, Task, our_failure
from grader.stages.run.recognition import resembled_assignment
from grader.stages.scoring.key import Key
from grader.stages.scoring.marking import mark


def answer_key(job: Job) -> Key:
    """Load the assignment and compute its expected values. A fault in it shows here, before anyone is graded."""
    assignment = load_assignment(job.course, job.assignment)
    if absent := absent_packages(assignment.packages):
        needs = f"{job.assignment} needs {' and '.join(absent)}, which this Python lacks"
        raise UsageError(f"{needs}: run `pip install {shlex.join(absent)}`, and try again")
    if not job.repair:
        assignment = copy.copy(assignment)
        assignment.find_repairs = False
    key = Key(job.course, assignment, job.secret, load_data(job.course, assignment, job.data_file))
    key.compute()
    return key


def grade_submission(job: Job, key: Key, launcher: Launcher, task: Task) -> Graded:
    """Never raises. If the grader or the assignment fails, the result has the status `error`, and no score."""
    try:
        return _grade(job, key, launcher, task)
    except AssignmentFault as fault:
        return our_failure(job, task, str(fault))
    except Exception as error:  # a student's faults arrive as outcomes, so this one is ours
        return our_failure(job, task, describe_error(error))


def _grade(job: Job, key: Key, launcher: Launcher, task: Task) -> Graded:
    assignment = key.assignment
    work = open_bundle(task.bundle, assignment.names, assignment.choose, starter=assignment.given(key.data.note))
    result = Result(task.student, job.assignment, "graded", key.outline.max_score, notes=work.notes)
    result.protection = launcher.protection
    if work.unreadable:
        result.status, result.message = "unreadable", work.unreadable
        return Graded(result)

    marked = mark_notebooks(key, launcher, work.notebooks, work.files, job.timeout, job.budget)
    result.notes += marked.notes
    result.findings = [finding for attempt in marked.attempts.values() for finding in attempt.findings]
    result.missing_packages = _missing_packages(marked, {**key.data.files, **work.files})
    for attempt in marked.attempts.values():
        _hold_for_packages(attempt, result.missing_packages)
    result.questions = _question_results(key.outline, marked.attempts)

    answers_nothing = all(question.status == "missing" for question in result.questions if not question.written)
    if answers_nothing:  # the student may have handed in another week's work
        resembled = resembled_assignment(job.course, work.cells)
        if resembled and resembled != job.assignment:
            result.notes.append(f"This looks like a notebook for {resembled}.")
    if work.damaged:
        # A damaged file may be the notebook that is absent, or the real one beside a blank starter.
        for question in result.questions:
            if question.id not in marked.attempts or (answers_nothing and question.status == "missing"):
                question.status = "held"
                question.message = f"{work.damaged[0]} It may hold the answer, so the instructor will decide."
    return Graded(result, render_notebook(marked.cells))


def _question_results(outline: Outline, attempts: dict[str, Attempt]) -> list[QuestionResult]:
    """One for every question, in the assignment's order."""
    results = []
    for asked in outline.questions:
        if asked.id in attempts:
            results.append(attempts[asked.id].result)
        else:
            absent = "The notebook that answers this question was not handed in."
            results.append(QuestionResult(asked.id, "missing", 0, asked.points, absent, written=asked.written))
    return results


@dataclasses.dataclass
class Marked:
    """The cells of all notebooks with their outputs, numbered as one notebook, and what came of each question."""

    cells: list[Cell] = dataclasses.field(default_factory=list)
    attempts: dict[str, Attempt] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)


def mark_notebooks(
    key: Key,
    launcher: Launcher,
    notebooks: dict[str, list[Cell]],
    files: dict[str, bytes],
    timeout: float,
    budget: float,
) -> Marked:
    """Run and mark a submission's notebooks, each in a kernel of its own, with the student's `files` beside them."""
    marked = Marked()
    for arrangement in key.assignment.arrange(notebooks, key.data.note):
        before = len(marked.cells)
        arrangement = _numbered_after(before, arrangement)
        marking = Marking(key, arrangement, key.blame)
        with Session(
            launcher,
            arrangement.cells,
            files,
            key.data.files,
            timeout,
            budget,
            experiments=any(key[id].watches_fits for id in arrangement.questions),
            scripts=marking.scripts,
            functions=marking.functions,
        ) as session:
            mark(key, marking, session)
        marked.cells += session.cells[before:]
        marked.attempts |= marking.attempts
        marked.notes += [*arrangement.notes, *session.notes]
    return marked


def _numbered_after(count: int, notebook: Arrangement) -> Arrangement:
    """Empty cells in front give a second notebook's cells the numbers that they have on the feedback page."""
    answers = {
        id: dataclasses.replace(answer, cells=[count + cell for cell in answer.cells])
        for id, answer in notebook.answers.items()
    }
    places = {id: count + cell for id, cell in notebook.places.items()}
    cells = [Cell("raw", "")] * count + notebook.cells
    return dataclasses.replace(notebook, cells=cells, places=places, answers=answers)


def _missing_packages(marked: Marked, files: dict[str, bytes]) -> list[str]:
    """The modules that the notebooks import, and that neither a kernel nor `files` has."""
    code = (cell.source for cell in marked.cells if cell.kind == "code")
    errors = [*marked.notes, *(attempt.result.message for attempt in marked.attempts.values())]
    # The grader may have a module that a kernel cannot reach. Whether it could is seen from the errors.
    unreached = beyond_a_kernel(imported_modules((), files, errors))
    return sorted({*absent_modules(imported_modules(code, files, errors)), *unreached})


def _hold_for_packages(attempt: Attempt, missing: list[str]) -> None:
    """An answer that may have failed only for want of a package is no zero."""
    result = attempt.result
    if missing and result.status in ("failed", "partial", "missing") and attempt.may_lack_a_package:
        result.status = "held"
        cause = f"The notebook imports {' and '.join(missing)}, which the grader lacks, so the instructor will decide."
        result.message = f"{cause} {result.message}".strip()
