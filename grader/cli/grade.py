"""`grade SUBMISSIONS`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli import options
from grader.execution.limits import MB, Limits

if TYPE_CHECKING:
    from grader.run.coordinator import Summary

_ERRORS_LISTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count, add = options.positive_integer, parser.add_argument
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder, an LMS zip or one notebook")
    add("--assignment", metavar="NAME", help="default: recognised from the notebooks")
    options.add_course(parser)
    add("--out", type=Path, metavar="DIR", help="default: graded/<assignment>")
    add("--jobs", type=count, metavar="N", help="notebooks graded at once (default: one a core)")
    options.add_timeout(parser)
    options.add_data(parser)
    add("--student", action="append", default=[], metavar="ID", help="grade only this student, changed or not")
    add("--roster", type=Path, metavar="FILE", help="the LMS's grade file, to settle ambiguous file names")
    add("--policy", type=Path, metavar="FILE", help="due date, late penalty and extensions")
    add("--budget", type=options.positive_number, metavar="SECONDS", help="for a whole submission (default: 600)")
    add("--memory", type=count, default=Limits.memory // MB, metavar="MB", help="a notebook's (default: %(default)s)")
    add("--disk", type=count, default=Limits.disk // MB, metavar="MB", help="a notebook's (default: %(default)s)")
    options.add_no_sandbox(parser)
    add("--run-as", metavar="USER", help="as root, also run notebooks as this unprivileged user")
    add("--fresh-kernels", action="store_true", help="start each kernel from nothing: slower, with the same marks")
    add("--scheduler", metavar="ADDRESS", help="grade on the Dask cluster that has this scheduler")


def run(arguments: argparse.Namespace) -> int:
    from grader.run.coordinator import Options, grade_class

    given = dict(vars(arguments))
    limits = Limits(given.pop("memory") * MB, given.pop("disk") * MB)
    students, sandbox = given.pop("student"), not given.pop("no_sandbox")
    return report(grade_class(Options(**given, limits=limits, students=students, sandbox=sandbox)))


def report(summary: "Summary") -> int:
    """Print what a run did, and return its exit status."""
    for warning in summary.warnings:
        print("Warning:", options.one_line(warning), file=sys.stderr)
    for student, cause in list(summary.errors.items())[:_ERRORS_LISTED]:
        print("No score for", options.one_line(f"{student}: {cause}"), file=sys.stderr)
    counts = {"graded": 0, **summary.statuses, "unchanged": summary.unchanged}
    shown = [f"{count} {status}" for status, count in counts.items() if count or status == "graded"]
    print(f"{summary.assignment}: {', '.join(shown)}.")
    for protection in sorted(summary.protections):
        print(f"Protection: {protection}.")
    print(f"Open {summary.out / 'index.html'}; marks are in {summary.out / 'grades.csv'}.")
    if summary.errors:
        print("An error is the grader's or the assignment's, and is no zero. The same command tries those again.")
    return 1 if summary.errors else 0
