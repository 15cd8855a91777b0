"""The start of the `grade` command, which is also `python -m grader`."""

import os
import signal
import subprocess
import sys

from grader.stages.execution.limits import ONE_ORDER_OF_SETS


def start() -> int:
    """Run `main` in a Python that orders sets as the kernels do. That can be chosen only before Python starts."""
    if ONE_ORDER_OF_SETS.items() <= os.environ.items():
        from grader.commands.cli import main  # late, or a Python that is about to be replaced would load it too

        return main()
    command, environment = [sys.executable, *sys.orig_argv[1:]], os.environ | ONE_ORDER_OF_SETS
    if os.name == "posix":
        os.execve(sys.executable, command, environment)
    with subprocess.Popen(command, env=environment) as again:  # Windows cannot replace a process
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the new one too
        return again.wait()


if __name__ == "__main__":
    raise SystemExit(start())
