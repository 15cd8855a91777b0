"""`grade init`: copy the bundled course out for editing."""

import argparse
import shlex
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the copy goes")


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.release.scaffolding import copy_course

    names = copy_course(arguments.folder).names
    option = f"--course {shlex.quote(str(arguments.folder))}"
    print(
        f"Copied {', '.join(names)} to {arguments.folder}. It holds the solutions, so keep it from students.\n"
        "Commands use the bundled course unless you name yours:\n"
        f"  grade validate {option}\n"
        f"  grade release {names[0]} {option} --out release/{names[0]}\n"
        f"  grade SUBMISSIONS {option}\n"
        f"  grade new NAME {option}"
    )
    return 0
