"""Substitutes for what a notebook had at home: Colab, the self-check, a keyboard, a user, pip and other cores."""

import builtins
import getpass
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from ..patching import when_imported
from ..stand_in_modules import install_module
from .commands import intercept_commands
from .parallel import keep_parallel_code_working
from .peer_modules import install_peer_modules


def install_stand_ins(note: Callable[[str], None], data_files: Mapping[str, str]) -> None:
    """Put them all into this process, for good. `note` is given a sentence for the student when one skips a call.

    `data_files` has the path of each of the assignment's files, by its name.
    """
    _stub_colab(note, data_files)
    when_imported("tqdm", _without_widgets)
    install_peer_modules()
    install_module("check", check=lambda *args, **kwargs: None)
    builtins.input = getpass.getpass = no_input
    _name_the_user()
    intercept_commands(note)
    keep_parallel_code_working()


def no_input(*args: Any, **kwargs: Any) -> NoReturn:
    """Takes the place of `input`, which would wait for ever."""
    raise EOFError("nobody can type an answer while a notebook is graded")


def _without_widgets(tqdm: Any) -> None:
    """tqdm's bars for notebooks need ipywidgets, which the grader may lack, and which no page could show."""
    plain = {"tqdm": tqdm.tqdm, "tqdm_notebook": tqdm.tqdm, "trange": tqdm.trange, "tnrange": tqdm.trange}
    tqdm.notebook = install_module("tqdm.notebook", **plain)


def _stub_colab(note: Callable[[str], None], data_files: Mapping[str, str]) -> None:
    def skip(*args: Any, **kwargs: Any) -> dict[str, bytes]:
        note("A call to google.colab was skipped.")
        return {}

    def upload(*args: Any, **kwargs: Any) -> dict[str, bytes]:
        note("The assignment's data files took the place of what Colab would upload.")
        return {name: Path(path).read_bytes() for name, path in data_files.items()}

    def any_function(name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return upload if name == "upload" and data_files else skip

    parts = ("drive", "files", "output", "auth", "userdata", "data_table", "patches")
    modules = {part: install_module(f"google.colab.{part}", __getattr__=any_function) for part in parts}
    try:
        google = __import__("google")  # a namespace that real packages may share
    except ImportError:
        google = install_module("google")
    vars(google)["colab"] = install_module("google.colab", **modules)


def _name_the_user() -> None:
    """The sandbox hides the machine's list of users, and a kernel has no terminal that anyone logged in at."""
    name = os.environ.setdefault("LOGNAME", os.environ.get("USERNAME", "student"))
    os.environ.setdefault("USER", name)
    os.environ.setdefault("USERNAME", name)
    os.getlogin = lambda: name
    if sys.platform != "win32":
        import pwd

        account = pwd.struct_passwd((name, "x", os.getuid(), os.getgid(), name, os.path.expanduser("~"), "/bin/sh"))
        pwd.getpwuid = lambda uid: account
