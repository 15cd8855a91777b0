"""Makes the student's own path to a data file lead to the assignment's copy."""

import builtins
import functools
import io
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

_real_stat = os.stat


class DataPaths:
    """Any path that ends in a data file's name means that file, unless it names a file of the notebook's own."""

    def __init__(self, folder: Path, names: Iterable[str], note: Callable[[str], None]) -> None:
        self.targets = {Path(name).name: os.path.abspath(folder / name) for name in names}
        self.endings = tuple(self.targets)
        self.own_folders = tuple(os.path.join(os.path.abspath(own), "") for own in (folder, tempfile.gettempdir()))
        self.note = note
        self.opened: set[str] = set()

    def install(self) -> None:
        if not self.targets:
            return
        import tables

        builtins.open = io.open = self._wrap(io.open, "file", opens=True)
        tables.open_file = self._wrap(tables.open_file, "filename", opens=True)
        for module, name in [(os, "stat"), (os, "access"), (os.path, "exists"), (os.path, "isfile")]:
            original = getattr(module, name)
            setattr(module, name, wrapper := self._wrap(original, "path", opens=False))
            for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if original in supported:
                    supported.add(wrapper)

    def _wrap(self, function: Callable[..., Any], parameter: str, opens: bool) -> Callable[..., Any]:
        @functools.wraps(function)
        def redirected(*args: Any, **kwargs: Any) -> Any:
            mode = str(args[1] if len(args) > 1 else kwargs.get("mode", "r")) if opens else ""
            if "w" not in mode and "x" not in mode and kwargs.get("dir_fd") is None:
                if args:
                    args = (self._resolve(args[0], opens), *args[1:])
                elif parameter in kwargs:
                    kwargs[parameter] = self._resolve(kwargs[parameter], opens)
            return function(*args, **kwargs)

        return redirected

    def _resolve(self, path: Any, opens: bool) -> Any:
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if not isinstance(text, str) or not text.endswith(self.endings):
            return path
        name = text.replace("\\", "/").rpartition("/")[2]
        if name not in self.targets:
            return path
        target, absolute = self.targets[name], os.path.abspath(text)
        if absolute != target:
            if absolute.startswith(self.own_folders) and _exists(absolute):
                return path
            self.note(f"Your own path to {name} was read as the assignment's copy of that file.")
        if opens:
            self.opened.add(name)
        return target


def _exists(path: str) -> bool:
    try:
        _real_stat(path)
    except (OSError, ValueError):
        return False
    return True
