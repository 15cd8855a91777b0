"""Options that several commands share, and the means to print a student's text safely."""

import argparse
import math
from pathlib import Path

from grader.portable.cell_running.budget import DEFAULT_TIMEOUT


def positive_number(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return number


def positive_integer(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return number


def add_course(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--course", type=Path, metavar="DIR", help="your course (default: the bundled one)")


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, metavar="FILE", help="a real data file to use in place of the synthetic one"
    )


def add_graded_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the output folder of a grading run")


def add_auto_only(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--auto-only", action="store_true", help="leave written questions out of score and maximum")


def add_no_sandbox(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-sandbox", action="store_true", help="run notebooks unconfined, with all of your own rights"
    )


def add_timeout(
    parser: argparse.ArgumentParser,
    meaning: str = "how long one cell or question may take",
    default: float = DEFAULT_TIMEOUT,
) -> None:
    parser.add_argument(
        "--timeout",
        type=positive_number,
        default=default,
        metavar="SECONDS",
        help=f"{meaning} (default: %(default)g)",
    )


def one_line(text: str) -> str:
    """The text on one line and without control characters, since a student's text could drive the terminal."""
    return "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))
