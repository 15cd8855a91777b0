"""`grade demo`: write a sample class, and grade it."""

import argparse
import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING

from grader.commands.cli import options
from grader.commands.cli.grade import report
from grader.stages.execution.limits import ONE_THREAD
from grader.stages.execution.settings import CannotConfine

if TYPE_CHECKING:
    from grader.authoring import Assignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    default = Path("grader-demo")
    parser.add_argument(
        "folder", nargs="?", type=Path, default=default, metavar="DIR", help="where to write it (default: %(default)s)"
    )
    parser.add_argument(
        "--assignment",
        metavar="NAME",
        help="the assignment to show (default: the one that best shows data leakage)",
    )
    options.add_course(parser)
    options.add_no_sandbox(parser)


def run(arguments: argparse.Namespace) -> int:
    os.environ.update(ONE_THREAD)
    from grader.commands.demo import write_sample_class
    from grader.portable.errors import UsageError
    from grader.stages.course.folder import Course
    from grader.stages.course.loading import load_assignment
    from grader.stages.run.coordinator import Options, grade_class

    course = Course.find(arguments.course)
    names = [arguments.assignment] if arguments.assignment else course.names
    if not names:
        raise UsageError(f"{course.root} has no assignments: start one with `grade new`")
    assignments = [load_assignment(course, name) for name in names]
    assignment = max(assignments, key=_leakage_points)
    submissions, out = arguments.folder / "submissions", arguments.folder / "graded"
    samples = write_sample_class(assignment, submissions)
    print(f"Wrote a sample class to {submissions}.", flush=True)
    chosen = Options(submissions, assignment.name, arguments.course, out, sandbox=not arguments.no_sandbox)
    try:
        return report(grade_class(chosen))
    except CannotConfine as error:
        if not chosen.sandbox:
            raise
        [cause] = error.args
    print(
        f"This computer has no sandbox ({cause}). The samples are the course's own code, so the demo runs them "
        "without one. Students' notebooks would run with all of your rights here, and need --no-sandbox.",
        flush=True,
    )
    return report(grade_class(dataclasses.replace(chosen, sandbox=False, students=samples)))


def _leakage_points(assignment: "Assignment") -> float:
    return sum(getattr(question, "leak_points", 0) for question in assignment.questions)
