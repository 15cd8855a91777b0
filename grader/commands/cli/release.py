"""`grade release`: write the folder that students get."""

import argparse
import shlex
import sys
from pathlib import Path

from grader.commands.cli.options import add_course, add_data, add_timeout
from grader.portable.cell_running.budget import DEFAULT_TIMEOUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="where to write the students' folder; DIR.zip is written beside it",
    )
    add_course(parser)
    add_data(parser)
    add_timeout(parser, "the limit for a cell or question in the self-check; give the one that you grade with")


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.release.publishing import release
    from grader.stages.course.folder import Course
    from grader.stages.intake.bundle import listed

    course = Course.find(arguments.course)
    made = release(course, arguments.name, arguments.out, arguments.data, arguments.timeout)
    for warning in course.warnings(arguments.name):
        print("Warning:", warning, file=sys.stderr)
    print(f"Wrote {made.folder}\nand   {made.archive}, which is what to give to students.")
    if made.data_note:
        print(made.data_note)
    if made.other_files:
        print(f"The folder also holds {listed(made.other_files)}; the zip does not.")
    command = ["grade", "SUBMISSIONS", "--assignment", arguments.name]
    for option in ("course", "data"):
        if value := getattr(arguments, option):
            command += [f"--{option}", str(value)]
    if arguments.timeout != DEFAULT_TIMEOUT:
        command += ["--timeout", f"{arguments.timeout:g}"]
    print(f"When the work is in:\n  {shlex.join(command)}")
    return 0
