"""`grade gradescope`."""

import argparse
from pathlib import Path

from grader.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: NAME-autograder.zip")
    options.add_course(parser)
    options.add_data(parser)
    options.add_timeout(parser)
    parser.add_argument(
        "--minutes",
        type=options.positive_integer,
        default=10,
        metavar="N",
        help="Gradescope's time limit (default: 10)",
    )


def run(arguments: argparse.Namespace) -> int:
    from grader.course.folder import Course
    from grader.gradescope.building import build_autograder

    out, name = arguments.out or Path(), arguments.name
    out = out if out.suffix == ".zip" else out / f"{name}-autograder.zip"
    build_autograder(Course.find(arguments.course), name, arguments.data, arguments.timeout, arguments.minutes, out)
    print(f"Wrote {out}. Upload it under Configure Autograder.")
    print("It holds the solutions and the secret seed, so keep it from students.")
    return 0
