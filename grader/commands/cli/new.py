"""`grade new`: write a small working assignment to start from."""

import argparse
import shlex
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the new assignment's name")
    parser.add_argument(
        "--course", type=Path, metavar="DIR", help="your course, or a new folder for one (default: the working folder)"
    )


def run(arguments: argparse.Namespace) -> int:
    from grader.commands.release.scaffolding import start_assignment

    name = arguments.name
    written = start_assignment(name, arguments.course)
    option = f"--course {shlex.quote(str(arguments.course or '.'))}"
    print("Wrote a working assignment to edit:", *written, sep="\n  ")
    print(
        "Commands use the bundled course unless you name yours:\n"
        f"  grade validate {name} {option}\n"
        f"  grade release {name} {option} --out release/{name}\n"
        f"  grade SUBMISSIONS --assignment {name} {option}"
    )
    return 0
