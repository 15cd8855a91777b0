"""`grade gradescope`: build the zip that makes an assignment a Gradescope autograder."""

import argparse
import sys
from pathlib import Path

from grader.commands.cli import options
from grader.commands.gradescope.container import LEAST_MEMORY, Container
from grader.portable.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the zip to write (default: NAME-autograder.zip)")
    options.add_course(parser)
    options.add_data(parser)
    options.add_timeout(parser)
    parser.add_argument(
        "--minutes",
        type=options.positive_integer,
        default=10,
        metavar="N",
        help="the time limit that you set on Gradescope (default: 10)",
    )
    parser.add_argument(
        "--memory",
        type=options.positive_integer,
        default=LEAST_MEMORY,
        metavar="MB",
        help="the container's memory that you set on Gradescope (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.gradescope.building import build_autograder
    from grader.stages.course.folder import Course

    if arguments.memory < LEAST_MEMORY:
        raise UsageError(f"--memory is too small: the autograder needs a container of at least {LEAST_MEMORY} MB")
    out, name = arguments.out or Path(), arguments.name
    if out.suffix != ".zip":  # then it names a folder
        out /= f"{name}-autograder.zip"
    course = Course.find(arguments.course)
    container = Container(arguments.minutes, arguments.memory)
    for warning in build_autograder(course, name, arguments.data, arguments.timeout, container, out):
        print(f"Warning: {options.one_line(warning)}", file=sys.stderr)
    print(f"Wrote {out}. Upload it under Configure Autograder, with the base image Ubuntu 22.04.")
    print("It holds the solutions and the secret seed, so keep it from students.")
    return 0
