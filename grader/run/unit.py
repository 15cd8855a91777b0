"""The unit of work, the same on a laptop, a cluster and Gradescope: one submission in, one result out."""

from grader.course.loading import load_assignment, load_data
from grader.errors import AssignmentFault
from grader.execution.launcher import Launcher
from grader.execution.session import Session
from grader.intake import Work, defined_names, open_bundle
from grader.reports import render_notebook
from grader.results import Result
from grader.run.job import Graded, Job, Task, our_failure
from grader.scoring.key import Key
from grader.scoring.marking import mark_functions
from grader.scoring.written import written_results
from grader.wire.invoke import describe_error


def answer_key(job: Job) -> Key:
    assignment = load_assignment(job.course, job.assignment)
    key = Key(job.course, assignment, job.secret, load_data(job.course, assignment, job.data_file))
    key.compute()
    return key


def grade_submission(job: Job, key: Key, launcher: Launcher, task: Task) -> Graded:
    try:
        return _grade(job, key, launcher, task)
    except AssignmentFault as fault:
        return our_failure(job, task, str(fault))
    except Exception as error:  # a student's faults arrive as outcomes, so this one is ours
        return our_failure(job, task, describe_error(error))


def _grade(job: Job, key: Key, launcher: Launcher, task: Task) -> Graded:
    work = open_bundle(task.bundle, key.questions)
    result = Result(task.student, job.assignment, "graded", key.outline.max_score, notes=work.notes)
    result.protection = launcher.protection
    if work.unreadable:
        result.status, result.message = "unreadable", work.unreadable
        return Graded(result)
    experiments = any(question.experiment for question in key.assignment.questions)
    inputs = (work.cells, work.files, key.data.files)
    with Session(launcher, *inputs, job.timeout, job.budget, experiments=experiments) as session:
        session.run_notebook()
        functions, result.findings = mark_functions(key, session)
    by_id = {q.id: q for q in [*functions, *written_results(key.assignment, key.data.note, work.cells)]}
    result.questions = [by_id[question.id] for question in key.outline.questions]
    result.notes += session.notes
    if all(question.status == "missing" for question in functions):
        result.notes += _other_assignments(job, work)
    return Graded(result, render_notebook(session.cells))


def _other_assignments(job: Job, work: Work) -> list[str]:
    defined = defined_names(work.cells)
    others = (name for name in job.course.names if name != job.assignment)
    return [f"This looks like a notebook for {name}." for name in others if defined & job.course.function_names(name)]
