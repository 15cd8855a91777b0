"""`grade similar`: rank the pairs of submissions that have unusually much in common."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from grader.commands.cli.options import add_graded_folder, one_line
from grader.portable.errors import UsageError

_PAIRS_PRINTED = 20  # about a screenful; the page lists all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graded_folder(parser)
    parser.add_argument(
        "--json", action="store_true", help="print all the suspicious pairs as JSON, not just the first 20 as text"
    )
    parser.add_argument(
        "--starter",
        type=Path,
        action="append",
        default=[],
        metavar="NOTEBOOK",
        help="also ignore the code of this notebook, such as an earlier release; may be given several times",
    )


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.similarity.report import PAGE, compare_class
    from grader.stages.gradebook import Gradebook
    from grader.stages.intake import Unreadable, read_notebook

    given = []
    for path in arguments.starter:
        try:
            given += read_notebook(path.read_bytes())
        except Unreadable as cause:
            raise UsageError(f"{path} cannot be read: {cause}") from None
    with Gradebook.open(arguments.folder, create=False) as book:
        pairs = compare_class(book, given)
    if arguments.json:
        print(json.dumps({"pairs": [asdict(pair) for pair in pairs]}, indent=1))
        return 0
    for pair in pairs[:_PAIRS_PRINTED]:
        print(f"{pair.score:.2f}  {one_line(' and '.join(pair.students))}")
    print(f"Pairs with unusually much in common: {len(pairs)}. This is evidence for you to weigh, and changes no mark.")
    print(f"Open {arguments.folder / PAGE} to see them side by side.")
    return 0
