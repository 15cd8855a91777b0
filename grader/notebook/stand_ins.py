"""Stand-ins for what a notebook had at home: Colab, the self-check, a keyboard and other cores."""

import builtins
import concurrent.futures
import getpass
import multiprocessing.context
import multiprocessing.pool
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn


def install_stand_ins(note: Callable[[str], None]) -> None:
    _stub_colab(note)
    _module("check", check=lambda *args, **kwargs: None)
    builtins.input = getpass.getpass = no_input
    _run_pools_in_one_thread()


def no_input(*args: Any, **kwargs: Any) -> NoReturn:
    raise EOFError("nobody can type an answer while a notebook is graded")


def _module(name: str, **members: Any) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members)
    return module


def _stub_colab(note: Callable[[str], None]) -> None:
    def skip(*args: Any, **kwargs: Any) -> dict[str, bytes]:
        note("A call to google.colab was skipped.")
        return {}

    def any_function(name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return skip

    parts = ("drive", "files", "output", "auth", "userdata", "data_table", "patches")
    modules = {part: _module(f"google.colab.{part}", __getattr__=any_function) for part in parts}
    try:
        google = __import__("google")  # a namespace that real packages may share
    except ImportError:
        google = _module("google", __path__=[])
    vars(google)["colab"] = _module("google.colab", __path__=[], **modules)


def _run_pools_in_one_thread() -> None:
    # Process pools need shared memory, which the sandbox withholds.
    def pool(processes: int | None = None, initializer: Any = None, initargs: Any = (), **ignored: Any) -> Any:
        return multiprocessing.pool.ThreadPool(1, initializer, initargs)

    def executor(*ignored: Any, initializer: Any = None, initargs: Any = (), **also_ignored: Any) -> Any:
        return concurrent.futures.ThreadPoolExecutor(1, initializer=initializer, initargs=initargs)

    for owner, name, stand_in in [
        (multiprocessing.context.BaseContext, "Lock", staticmethod(threading.Lock)),
        (multiprocessing.context.BaseContext, "Pool", staticmethod(pool)),
        (multiprocessing, "Pool", pool),
        (concurrent.futures, "ProcessPoolExecutor", executor),
    ]:
        setattr(owner, name, stand_in)
