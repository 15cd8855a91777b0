"""`grade canvas`: post grades and feedback through the Canvas API."""

import argparse
import contextlib
import os

from grader.commands.cli.options import add_auto_only, add_graded_folder, one_line, positive_integer
from grader.portable.errors import UsageError

TOKEN_VARIABLE = "CANVAS_TOKEN"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graded_folder(parser)
    add_auto_only(parser)
    parser.add_argument("--url", required=True, help="the site, such as https://canvas.example.edu")
    parser.add_argument(
        "--course-id",
        type=positive_integer,
        required=True,
        metavar="N",
        help="the number after /courses/ in its address",
    )
    parser.add_argument(
        "--assignment-id", type=positive_integer, required=True, metavar="N", help="the number after /assignments/"
    )
    parser.add_argument("--dry-run", action="store_true", help="list what would be posted, and change nothing")
    parser.add_argument("--overwrite", action="store_true", help="also replace grades that were edited in Canvas")
    parser.epilog = f"The access token is read from the environment variable {TOKEN_VARIABLE}."


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.export.canvas_client import CanvasClient
    from grader.commands.export.canvas_posting import Posting
    from grader.stages.gradebook import Gradebook

    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    # `requests` would quote a token that is no valid header in its error.
    if not (token and token.isascii() and token.isprintable()):
        raise UsageError(f"set the environment variable {TOKEN_VARIABLE} to a Canvas access token")
    with Gradebook.open(arguments.folder, create=False) as book:
        client = CanvasClient(arguments.url, token, arguments.course_id, arguments.assignment_id)
        with contextlib.closing(client):
            posting = Posting(client, arguments.dry_run, arguments.overwrite)
            report = posting.post_all(book, arguments.auto_only, lambda line: print(one_line(line)))
    print(report.text(), end="")
    return 1 if report.failed else 0
