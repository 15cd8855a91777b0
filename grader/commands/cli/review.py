"""`grade review`: serve the local site on which written answers are marked."""

import argparse
import contextlib
import signal
import socket
import sys

from grader.commands.cli.options import add_graded_folder
from grader.portable.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graded_folder(parser)
    parser.add_argument(
        "--port",
        type=int,
        default=0,
        metavar="N",
        help="the port to listen on (default: the last one used, or a free one)",
    )
    parser.add_argument("--no-browser", action="store_true", help="print the address without opening a browser")


def run(arguments: argparse.Namespace) -> int:
    import webbrowser

    from grader.commands.review.server import HOST, start, stop

    try:
        socket.create_server((HOST, arguments.port)).close()
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot use port {arguments.port}: {error}") from error
    server, address = start(arguments.folder, arguments.port)
    print(f"{address}\nOnly this machine can reach it, and only by that whole address. Ctrl-C stops it.", flush=True)
    if sys.stdout.isatty() and not arguments.no_browser:
        webbrowser.open(address)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()
    if problem := stop(server):
        print(f"Your marks are stored, but the grader {problem}.", file=sys.stderr)
    return 0
