"""One grading run. Each result is committed as it arrives, so the same call resumes an interrupted run.

Start at `grade_class`. Whatever loads a numeric library is imported only once there is something to grade, so that a
run with nothing to do is quick.
"""

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from grader.portable.cell_running.budget import DEFAULT_TIMEOUT, default_budget
from grader.portable.errors import UsageError
from grader.portable.results import Result
from grader.stages.course.folder import COURSE_PACKAGES, Course
from grader.stages.course.secret import VARIABLE, course_secret, given_secret, secret_path
from grader.stages.execution.limits import ONE_THREAD, Limits
from grader.stages.execution.sandbox.visibility import beyond_a_kernel
from grader.stages.execution.settings import LaunchSettings
from grader.stages.execution.worker_threads import usable_cores
from grader.stages.files import GRADEBOOK_FILE
from grader.stages.gradebook import Gradebook
from grader.stages.intake import Submission, find_submissions, read_notebook
from grader.stages.reports import write_class, write_student
from grader.stages.run.earlier import leave_out, still_counting, warnings_on_kept
from grader.stages.run.fingerprint import job_fingerprint, secret_fingerprint
from grader.stages.run.job import Job, Pool, Task
from grader.stages.run.people import People
from grader.stages.run.recognition import recognise_assignment

if TYPE_CHECKING:
    from grader.stages.scoring.key import Key

# Seconds between two updates of the progress bar. In a log each is a new line, so they are rarer there.
_BAR_SECONDS, _LOG_SECONDS = 0.1, 10


@dataclass(frozen=True)
class Options:
    """The options of `grade`, which `docs/grading.md` describes."""

    submissions: Path
    assignment: str | None = None
    course: Path | None = None
    out: Path | None = None
    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    budget: float | None = None
    limits: Limits = field(default_factory=Limits)
    data: Path | None = None
    roster: Path | None = None
    policy: Path | None = None
    students: Sequence[str] = ()
    sandbox: bool = True
    run_as: str | None = None
    fresh_kernels: bool = False
    scheduler: str | None = None
    groups: Path | None = None
    repair: bool = True
    leave_out: Sequence[str] = ()


@dataclass
class Summary:
    """What a run did."""

    assignment: str
    out: Path
    unchanged: int = 0  # how many submissions did not need grading again
    statuses: Counter[str] = field(default_factory=Counter)  # of those that did
    errors: dict[str, str] = field(default_factory=dict)  # by student: why the grader failed
    protections: set[str] = field(default_factory=set)  # how the kernels were confined, in words
    warnings: list[str] = field(default_factory=list)
    # The automatic score before and after, of each student who had been graded before.
    regraded: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    held: list[str] = field(default_factory=list)  # those with an answer that the grader could not judge
    absent: list[str] = field(default_factory=list)  # those on the roster who handed in nothing

    def count(self, result: Result) -> None:
        self.statuses[result.status] += 1
        if result.protection:
            self.protections.add(result.protection)
        if any(question.status == "held" for question in result.questions):
            self.held.append(result.student)
        if result.status == "error":
            self.errors[result.student] = result.message


def grade_class(options: Options) -> Summary:
    """Grade what is new or changed, and bring the output folder up to date."""
    os.environ.update(ONE_THREAD)  # before NumPy loads: expected values are computed as kernels compute answers
    course = Course.find(options.course)
    if options.assignment is not None:
        course.require(options.assignment)
    _refuse_unfit_output(options)
    intake = find_submissions(options.submissions, options.roster, exclude=_not_submissions(options, course))
    name = options.assignment or recognise_assignment(course, intake.submissions)
    summary = Summary(name, options.out or Path("graded", name), warnings=intake.warnings)
    summary.warnings += course.warnings(name)
    submissions = intake.for_assignment(name)
    people = People(submissions, options.roster, options.groups, summary.warnings)
    with contextlib.ExitStack() as stack:
        run = _Run(options, _job(options, course, summary), summary, stack)
        run.perform(_chosen(submissions, options), people, intake.unused)
    return summary


def _refuse_unfit_output(options: Options) -> None:
    if options.out and options.out.exists() and not options.out.is_dir():
        raise UsageError(f"{options.out} is a file, but --out must be a folder")
    if options.out and options.out.resolve() == options.submissions.resolve():
        raise UsageError("--out cannot be the folder of submissions, which is never changed")


def _not_submissions(options: Options, course: Course) -> list[Path]:
    """The instructor's own files, which may lie in the folder of submissions."""
    outputs = [options.out] if options.out else [Path("graded", name) for name in course.names]
    return [*outputs, options.groups] if options.groups else outputs


def _chosen(submissions: list[Submission], options: Options) -> list[Submission]:
    """The submissions that `--student` names, or else all of them."""
    by_id = {submission.origin.student: submission for submission in submissions}
    if unknown := [student for student in options.students if student not in by_id]:
        raise UsageError(f"{options.submissions} holds no submission of {unknown[0]}")
    return [by_id[student] for student in dict.fromkeys(options.students)] or submissions


def _job(options: Options, course: Course, summary: Summary) -> Job:
    private = [*(course.root / package for package in COURSE_PACKAGES), secret_path(course)]
    private += [options.submissions, summary.out]
    launch = LaunchSettings(
        sandbox=options.sandbox,
        private=[path.resolve() for path in private],
        fresh=options.fresh_kernels,
        user=options.run_as,
        limits=options.limits,
    )
    budget = options.budget or default_budget(options.timeout)
    secret = course_secret(course)
    return Job(course, summary.assignment, secret, options.data, launch, options.timeout, budget, options.repair)


class _Run:
    """The steps of a run. `stack` closes the gradebook and the workers when it ends."""

    def __init__(self, options: Options, job: Job, summary: Summary, stack: contextlib.ExitStack) -> None:
        self.options, self.job, self.summary, self.stack = options, job, summary, stack
        self.fingerprint = job_fingerprint(job)

    def perform(self, submissions: list[Submission], people: People, unused: dict[str, str]) -> None:
        """`unused` are the files that belong to no submission, each with the reason, for the class page."""
        workers = None
        if not (self.summary.out / GRADEBOOK_FILE).exists():
            # A fault in the assignment shows as they start, and must leave no output folder behind.
            workers = self._start_workers(len(submissions))
        book = self.stack.enter_context(Gradebook.open(self.summary.out))
        book.require_assignment(self.job.assignment)
        if self.options.policy:
            book.set_policy(self.options.policy)
        self._check_secret(book)

        present = [submission.origin.student for submission in submissions]
        leave_out(book, self.options.leave_out, self.options.students, present)
        if not self.options.students:
            submissions = still_counting(book, submissions, self.summary.warnings)
        changed = self._changed(book, submissions)
        self.summary.unchanged = len(submissions) - len(changed)
        if changed:
            pool, key = workers or self._start_workers(len(changed))
            self._grade(book, changed, pool, key)

        self.summary.absent = people.record(book)
        book.set_setting("unused", unused)
        write_class(book)
        self._complete_summary(book, submissions)

    def _complete_summary(self, book: Gradebook, submissions: list[Submission]) -> None:
        summary = self.summary
        summary.warnings += book.warnings()
        # A run that started no kernel reports the protection under which the marks were made.
        summary.protections = summary.protections or set(book.setting("protections") or ())
        book.set_setting("protections", sorted(summary.protections))
        if not self.options.students:
            summary.warnings += warnings_on_kept(book, submissions, self.fingerprint)

    def _check_secret(self, book: Gradebook) -> None:
        """Warn if the earlier grades had other hidden cases, which are drawn from the secret."""
        now = secret_fingerprint(self.job)
        if book.setting("secret") not in (None, now):
            where = VARIABLE if given_secret() else f"{secret_path(self.job.course)}, as {VARIABLE} is not set"
            self.summary.warnings.append(
                f"These grades were made with another secret, so the hidden cases differ and marks may change."
                f" The secret now comes from {where}. To keep the earlier cases, set {VARIABLE} to the earlier one."
            )
        book.set_setting("secret", now)

    def _changed(self, book: Gradebook, submissions: list[Submission]) -> list[Submission]:
        """The submissions to grade. Of the others, only what the LMS says, such as the time, is brought up to date."""
        fingerprints = {} if self.options.students else book.fingerprints()
        changed = []
        for submission in submissions:
            if self._is_up_to_date(book, submission, fingerprints.get(submission.origin.student, "")):
                book.update_origin(submission.origin)
            else:
                changed.append(submission)
        return changed

    def _is_up_to_date(self, book: Gradebook, submission: Submission, stored: str) -> bool:
        """A stored fingerprint is the job's, followed by the digest of the student's files."""
        if not stored.startswith(self.fingerprint):
            return False  # the job itself has changed, so there is no need to read the files
        if stored != self.fingerprint + submission.read().digest:
            return False
        # A package that was missing can also arrive without pip, as a file that is copied into site-packages.
        were_missing = book.grade(submission.origin.student).missing_packages
        return beyond_a_kernel(were_missing) == were_missing

    def _start_workers(self, count: int) -> tuple[Pool, "Key"]:
        """Workers for `count` submissions, and the answer key, which is computed while they start."""
        pool: Pool
        if self.options.scheduler:
            from grader.stages.run.cluster import ClusterPool

            pool = ClusterPool(self.job, self.options.scheduler, self.summary.out, self.summary.warnings.append)
        else:
            from grader.stages.run.pool import LocalPool

            pool = LocalPool(self.job, min(count, self.options.jobs or usable_cores()))
        self.stack.callback(pool.close)
        from grader.stages.run.unit import answer_key

        return pool, answer_key(self.job)

    def _grade(self, book: Gradebook, changed: list[Submission], pool: Pool, key: "Key") -> None:
        """Have the workers grade these, and record each result and write its page as it arrives."""
        from tqdm import tqdm

        book.set_outline(key.outline)
        book.set_setting("starter", _starter_code(key))  # which `grade similar` leaves out
        graded_before = set(book.students())
        sent = {}  # by student: the origin and the digest of what a worker now has

        def tasks() -> Iterator[Task]:
            for submission in changed:
                bundle = submission.read()
                sent[submission.origin.student] = submission.origin, bundle.digest
                yield Task(submission.origin.student, bundle)

        tqdm.monitor_interval = 0  # its thread would be alive when the workers are forked
        results = tqdm(
            pool.grade(key, tasks()),
            desc=self.job.assignment,
            total=len(changed),
            unit="notebook",
            mininterval=_BAR_SECONDS if sys.stderr.isatty() else _LOG_SECONDS,
            delay=_BAR_SECONDS,
        )
        for graded in results:
            result = graded.result
            result.max_score = key.outline.max_score
            origin, digest = sent.pop(result.student)
            if result.student in graded_before:
                self.summary.regraded[result.student] = book.grade(result.student).automatic_score, result.score
            book.record(origin, result, self.fingerprint + digest, graded.notebook_html, digest)
            write_student(book, result.student)
            self.summary.count(result)


def _starter_code(key: "Key") -> list[str]:
    notebooks = (read_notebook(text.encode()) for text in key.assignment.starters().values())
    return [cell.source for cells in notebooks for cell in cells if cell.kind == "code"]
