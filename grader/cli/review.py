"""`grade review`."""

import argparse
import contextlib
import socket
import sys
from pathlib import Path

from grader.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the output folder of a grading run")
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> int:
    import webbrowser

    from grader.review.server import HOST, start

    try:
        socket.create_server((HOST, arguments.port)).close()
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot use port {arguments.port}: {error}") from error
    server, address = start(arguments.folder, arguments.port)
    print(f"{address}\nOnly this machine can reach it, and only by that whole address. Ctrl-C stops it.", flush=True)
    if sys.stdout.isatty() and not arguments.no_browser:
        webbrowser.open(address)
    with contextlib.closing(server.socket), contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()
    return 0
