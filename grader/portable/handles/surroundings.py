"""What a test would share with the student's code if both ran in one process, and must now pass on to the kernel."""

import contextlib
import os
import pickle
import pkgutil
import shutil
import sys
import tempfile
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..wire.invoke import generator_states
from .copies import OPTIONAL_LIBRARIES
from .folders import Folder

_ABSENT = object()


class Generators:
    """Once a test has seeded the global random generators, the kernel's follow them. It is never the other way."""

    def __init__(self) -> None:
        self._sent: set[bytes] | None = None

    def seeded(self, result: Any) -> Any:
        self._sent = set()
        return result

    def report(self, news: dict[str, Any]) -> None:
        """Only a generator that has moved is sent. Sending another would make the kernel repeat its draws."""
        if self._sent is None:
            return
        states = generator_states()
        pickled = list(map(pickle.dumps, states))
        moved = [None if own in self._sent else state for own, state in zip(pickled, states, strict=True)]
        if any(moved):
            news["random"] = pickle.dumps(moved)
        self._sent = set(pickled)


class Libraries:
    """The optional libraries that the test has imported, and whether it is inside `torch.no_grad()`."""

    def __init__(self) -> None:
        self._loaded: tuple[str, ...] | None = None
        self._gradients = True

    def report(self, news: dict[str, Any]) -> None:
        if (loaded := tuple(name for name in OPTIONAL_LIBRARIES if name in sys.modules)) != self._loaded:
            news["libraries"] = self._loaded = loaded
        torch = sys.modules.get("torch")
        if torch and torch.is_grad_enabled() != self._gradients:
            news["gradients"] = self._gradients = torch.is_grad_enabled()


class Settings:
    """Python's limit on recursion and NumPy's handling of errors, whenever the test changes them."""

    def __init__(self) -> None:
        self._told = self._now()

    def report(self, news: dict[str, Any]) -> None:
        changed = {name: value for name, value in self._now().items() if value != self._told[name]}
        self._told |= changed
        news |= changed

    @staticmethod
    def _now() -> dict[str, Any]:
        return {"recursion limit": sys.getrecursionlimit(), "NumPy's errors": tuple(np.geterr().items())}


class Patches:
    """A test that replaces something in a library, such as `input` or `np.linalg.inv`, does so in the kernel too."""

    def __init__(self) -> None:
        self._owners: dict[str, Any] = {}  # modules and classes, by their dotted names
        self._told: dict[tuple[str, str], Any] = {}  # by owner and name: the value that the kernel was last told of
        self._originals: dict[tuple[str, str], Any] = {}

    def watch(self, owner: str, name: str, imported: Mapping[str, str]) -> None:
        """`imported` has the dotted name behind each name that the test imports."""
        first, *rest = owner.split(".")
        owner = ".".join([imported.get(first, first), *rest])
        library = owner.partition(".")[0]
        if (owner, name) in self._told or library in ("__main__", "sys"):
            return
        if library not in sys.modules and first not in imported:
            return
        with contextlib.suppress(ImportError, AttributeError, ValueError):
            if isinstance(found := pkgutil.resolve_name(owner), types.ModuleType | type):
                self._owners[owner] = found
                self._told[owner, name] = self._originals[owner, name] = vars(found).get(name, _ABSENT)

    def through(self, patch: Callable[..., Any]) -> Callable[..., Any]:
        """`mock.patch`, `patch.object` or `setattr`, which now first watches what it is asked to replace."""

        def watching(*args: Any, **keywords: Any) -> Any:
            match args:
                case [str(target), *_]:
                    owner_name, _, name = target.rpartition(".")
                    self.watch(owner_name, name, {})
                case [types.ModuleType() as module, str(name), *_]:
                    self.watch(module.__name__, name, {})
                case [type() as kind, str(name), *_]:
                    self.watch(f"{kind.__module__}.{kind.__qualname__}", name, {})
            return patch(*args, **keywords)

        return watching

    def report(self, news: dict[str, Any]) -> None:
        for (owner, name), told in self._told.items():
            if (value := vars(self._owners[owner]).get(name, _ABSENT)) is not told:
                self._told[owner, name] = value
                change: tuple[Any, ...] | None = None  # puts the original back; see `KernelEnd._patch`
                if value is not self._originals[owner, name]:
                    change = () if value is _ABSENT else (value,)
                news["patched"] = (*news.get("patched", ()), (owner, name, change))

    def undo(self) -> None:
        for (owner, name), value in self._originals.items():
            if value is not _ABSENT and vars(self._owners[owner]).get(name) is not value:
                setattr(self._owners[owner], name, value)


class Files:
    """Moves this process to a copy of its folder that follows the notebook's. Imports still use the untouched one."""

    def __init__(self) -> None:
        self._home, self._temporary = Path.cwd(), tempfile.tempdir
        self.root = Path(tempfile.mkdtemp()).resolve()
        shutil.copytree(self._home, self.root, dirs_exist_ok=True, copy_function=_copy_file)
        self._folder = Folder(self.root)
        self._checksums: dict[str, int] | None = self._folder.checksums()
        os.chdir(self.root)
        tempfile.tempdir = str(self.root)

    def report(self, news: dict[str, Any]) -> None:
        if self._checksums is not None:
            news["checksums"], self._checksums = self._checksums, None
        if changes := self._folder.changes():
            news["files"] = tuple(changes)

    def listen(self, news: dict[str, Any]) -> None:
        self._folder.apply(news.get("files", []))

    def close(self) -> None:
        os.chdir(self._home)
        tempfile.tempdir = self._temporary
        shutil.rmtree(self.root, ignore_errors=True)


def _copy_file(source: str, target: str) -> None:
    """`shutil` would find the two to be the same file, since any path to a data file is read as that file."""
    with open(source, "rb") as original, open(target, "wb") as copy:
        shutil.copyfileobj(original, copy)
