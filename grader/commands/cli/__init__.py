"""The `grade` command. Start at `main`.

Each command has a module of its own name, with `add_arguments(parser)` and `run(arguments)`, which returns the exit
status. A module imports its work only when it runs, so that `--help` is instant.
"""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from grader import __version__
from grader.commands.cli.options import one_line
from grader.portable.errors import UsageError

COMMANDS = {
    "demo": "make a sample class and grade it",
    "audit": "find data leakage in any notebook, or in a class of projects",
    "import": "make an assignment from an nbgrader or otter notebook",
    "init": "copy the bundled course out for editing",
    "new": "start an assignment",
    "validate": "check that right answers pass an assignment and wrong ones do not",
    "release": "write the folder that students get",
    "review": "mark written answers and override scores in a local page",
    "similar": "rank the pairs of submissions that have unusually much in common",
    "export": "fill in an LMS grade file and package the feedback",
    "canvas": "post grades and feedback through the Canvas API",
    "gradescope": "build a Gradescope autograder",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a log file's encoding lacks many students' names
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        parser = _Parser(prog=f"grade {name}", description=COMMANDS[name])
    else:
        name = "grade"
        others = "\n".join(f"  grade {command:<12}{summary}" for command, summary in COMMANDS.items())
        parser = _Parser(
            prog="grade",
            description="Grade notebooks in a sandbox, and write marks and HTML feedback.",
            epilog=f"other commands:\n{others}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=__version__)
    command = importlib.import_module(f"grader.commands.cli.{name}")
    command.add_arguments(parser)
    try:
        return int(command.run(parser.parse_args(arguments)))
    except (UsageError, OSError) as error:
        print("grade:", one_line(str(error)), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("grade: interrupted; what was finished is kept", file=sys.stderr)
        return 130
