"""`grade import`: make an assignment from an nbgrader or otter notebook."""

import argparse
from pathlib import Path

from grader.commands.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, metavar="SOURCE", help="an nbgrader source notebook or folder, or an otter master notebook"
    )
    parser.add_argument(
        "--course", type=Path, metavar="DIR", required=True, help="your course, or a new folder for one"
    )
    parser.add_argument("--name", help="the assignment's name (default: the name of the notebook or folder)")
    options.add_timeout(parser, "how long one cell or test of the solution may take")
    options.add_no_sandbox(parser)


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.importing import import_assignment

    sandbox = not arguments.no_sandbox
    report = import_assignment(arguments.source, arguments.course, arguments.name, arguments.timeout, sandbox)
    print(report)
    return 1 if report.failures else 0
