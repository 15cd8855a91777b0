"""`grade validate`: check that right answers pass an assignment, and wrong ones do not."""

import argparse
import sys

from grader.commands.cli import options
from grader.portable.errors import UsageError
from grader.stages.course.folder import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="one assignment (default: all of the course)")
    options.add_course(parser)
    parser.add_argument(
        "--seeds",
        type=options.positive_integer,
        default=3,
        metavar="N",
        help="how many sets of hidden cases to try, starting with the course's own (default: 3)",
    )
    options.add_data(parser)


def run(arguments: argparse.Namespace) -> int:
    course = Course.find(arguments.course)
    if arguments.name is not None:
        course.require(arguments.name)
    names = [arguments.name] if arguments.name else course.names
    if not names:
        raise UsageError(f"{course.root} has no assignments: start one with `grade new`")

    for name in names:
        for warning in course.warnings(name):
            print("Warning:", warning, file=sys.stderr)

    from grader.commands.validation import validate_course

    reports = []
    for report in validate_course(course, names, arguments.seeds, arguments.data):
        reports.append(report)
        print(report, flush=True)
    if len(reports) > 1:
        caught = sum(report.mistakes_caught for report in reports)
        known = sum(len(report.caught) for report in reports)
        print(f"{caught} of {known} known mistakes caught in {len(reports)} assignments")
    return 1 if any(report.faults for report in reports) else 0
