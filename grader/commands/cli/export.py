"""`grade export`: fill in an LMS's grade file and package the feedback."""

import argparse
from pathlib import Path

from grader.commands.cli.options import add_auto_only, add_graded_folder, positive_number
from grader.stages.lms import SYSTEMS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lms", type=str.lower, choices=sorted(SYSTEMS), help="the system that the grades go to")
    add_graded_folder(parser)
    add_auto_only(parser)
    parser.add_argument("--roster", type=Path, metavar="FILE", help="the grade file that you exported from the LMS")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="where the upload files go")
    parser.add_argument("--column", metavar="NAME", help="the roster's column to fill in: its title, id or header")
    parser.add_argument("--comment-column", metavar="NAME", help="the column for feedback, if it is not recognised")
    parser.add_argument("--points", type=positive_number, metavar="N", help="points possible (default: the roster's)")


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.export.upload_files import export
    from grader.stages.gradebook import Gradebook
    from grader.stages.lms.sheet import Choices

    choices = Choices(arguments.column, arguments.comment_column, arguments.points)
    with Gradebook.open(arguments.folder, create=False) as book:
        report = export(SYSTEMS[arguments.lms], book, arguments.roster, choices, arguments.auto_only, arguments.out)
    print(report.text(), end="")
    return 0
