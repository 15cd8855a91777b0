"""The programs that a notebook starts. One that installs or downloads is skipped, and counts as having worked."""

import functools
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..patching import when_imported
from .temporary import OwnTemporaryFolder

_INSTALLS_OR_DOWNLOADS = re.compile(
    r"""(?: ^ | [;&|(\n] )\s* (?: sudo\s+ | yes\s+ | \w+=\S*\s+ )*   # where a command begins
        (?: .*?\s-m\s* | "[^"]*[/\\] | \S*[/\\] )?                   # `python -m`, or the program's folder
        (?P<program> pip[\d.]* | ensurepip | conda | mamba | micromamba | uv | apt | apt-get | brew
                   | wget | curl | gdown | kaggle | git(?=\s+(?:clone|pull)) )
        (?: \.exe )? "? (?: \s | $ )""",
    re.VERBOSE,
)


def skip_note(program: str) -> str:
    return f"A {program} command was skipped: nothing is installed, fetched or self-checked here."


def intercept_commands(note: Callable[[str], None]) -> None:
    """From now on, skip installs and downloads in this process, and give other commands the notebook's own `/tmp`."""
    start, temporary = subprocess.Popen.__init__, OwnTemporaryFolder(Path.cwd())

    def skip(program: str) -> int:
        note(skip_note(program))
        return 0

    def own_paths(word: Any) -> str:
        return temporary.resolve_in_command(os.fsdecode(word))

    @functools.wraps(start)
    def start_or_skip(self: Any, args: Any, *more: Any, **options: Any) -> None:
        args = own_paths(args) if isinstance(args, str | bytes | os.PathLike) else list(map(own_paths, args))
        if skipped := _INSTALLS_OR_DOWNLOADS.search(args if isinstance(args, str) else _command_line(args)):
            skip(skipped["program"])
            args, options = "exit 0", options | {"shell": True, "executable": None}
        if options.get("cwd"):
            options["cwd"] = own_paths(options["cwd"])
        start(self, args, *more, **options)

    def system(command: str) -> int:
        code = subprocess.call(command, shell=True)
        return code << 8 if os.name == "posix" and code > 0 else abs(code)  # as the system's own function gives it

    subprocess.Popen.__init__ = start_or_skip  # type: ignore[method-assign]
    os.system = system  # type: ignore[assignment]
    for module in ("pip", "pip._internal", "pip._internal.cli.main"):
        when_imported(module, lambda pip: setattr(pip, "main", lambda *args, **kwargs: skip("pip")))


def _command_line(words: list[str]) -> str:
    """The text in which to look for a program: a shell's script, or else the words without the code after `-c`."""
    if words and Path(words[0]).name in ("sh", "bash"):
        return words[-1]
    return subprocess.list2cmdline(words[: words.index("-c")] if "-c" in words else words)
