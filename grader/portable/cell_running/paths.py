"""Makes the paths that worked on a student's own machine work here: to a data file, to `/tmp`, and to their folder."""

import builtins
import functools
import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from importlib.machinery import PathFinder
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

from ..patching import when_imported
from .temporary import OwnTemporaryFolder, exists

# "open" has its mode in the next argument, which makes it a "read" or a "change".
Use = Literal["open", "read", "change", "mkdir", "figure"]

# Each function that takes a path to the operating system without Python's `open`: its module and name, the position
# and name of that parameter, and what it does with the file.
_TAKES_A_PATH: list[tuple[str, str, int, str, Use]] = [
    ("io", "open", 0, "file", "open"),
    *(("os", name, 0, "path", "read") for name in ("stat", "lstat", "access")),
    *(("os", f"path.{name}", 0, "path", "read") for name in ("exists", "isfile", "isdir")),
    *(("os", name, 0, "path", "change") for name in ("open", "listdir", "scandir", "remove", "unlink", "rmdir")),
    *(("os", name, 0, "path", "change") for name in ("chmod", "utime", "readlink")),
    *(("os", name, 0, "src", "change") for name in ("rename", "replace", "link", "symlink")),
    *(("os", name, 1, "dst", "change") for name in ("rename", "replace", "link", "symlink")),
    ("os", "mkdir", 0, "path", "mkdir"),
    ("cv2", "imread", 0, "filename", "read"),
    ("cv2", "imwrite", 0, "filename", "change"),
    ("h5py", "File.__init__", 1, "name", "open"),
    ("lightgbm", "Booster.save_model", 1, "filename", "change"),
    ("matplotlib.figure", "Figure.savefig", 1, "fname", "figure"),
    ("numpy.lib.npyio", "DataSource.open", 1, "path", "open"),
    ("pyarrow.parquet", "read_table", 0, "source", "read"),
    ("pyarrow.parquet", "write_table", 1, "where", "change"),
    ("sqlite3", "connect", 0, "database", "read"),
    ("tables", "open_file", 0, "filename", "open"),
    ("torch", "save", 1, "f", "change"),
    ("xgboost", "Booster.load_model", 1, "fname", "read"),
    ("xgboost", "Booster.save_model", 1, "fname", "change"),
]
_KEEP_THEIR_OWN_OPEN = ("bz2", "tarfile", "tokenize")
# Libraries read these to learn about their process. The sandbox lets a fork read the kernel's, but not its own.
_ABOUT_THE_PROCESS = {f"/proc/self/{name}" for name in ("maps", "statm", "status", "cgroup", "mountinfo")}


class DataPaths:
    """Any path that ends in a data file's name means that file, unless it is the notebook's or a library's own."""

    def __init__(self, folder: Path, names: Iterable[str], note: Callable[[str], None]) -> None:
        self.targets = {Path(name).name: os.path.abspath(folder / name) for name in names}
        self.names = {name.casefold(): name for name in self.targets}  # Windows and macOS ignore the case of a name
        self.endings = tuple(self.names)
        self.own_folders = tuple(os.path.join(os.path.abspath(own), "") for own in (folder, tempfile.gettempdir()))
        self.temporary = OwnTemporaryFolder(folder)
        self.note = note
        self.kernel_pid = os.getpid()

    def install(self) -> None:
        """Redirect, for good, each function of this process that takes a path."""
        real_open = io.open
        for module, name, position, parameter, use in _TAKES_A_PATH:
            when_imported(module, functools.partial(self._redirect, name, position, parameter, use))
        builtins.open = io.open
        for module in _KEEP_THEIR_OWN_OPEN:
            if module in sys.modules:
                names = vars(sys.modules[module])
                names.update({name: io.open for name, value in names.items() if value is real_open})
        os.chdir = functools.partial(self._change_folder, os.chdir)
        sys.path_hooks.insert(0, self._find_modules_in)

    def _redirect(self, name: str, position: int, parameter: str, use: Use, owner: Any) -> None:
        *within, name = name.split(".")
        for part in within:
            owner = getattr(owner, part, None)
        if (function := getattr(owner, name, None)) is None:  # the student's own module of that name
            return

        @functools.wraps(function)
        def redirected(*args: Any, **kwargs: Any) -> Any:
            here = use
            if use == "open":
                mode = str(args[position + 1] if len(args) > position + 1 else kwargs.get("mode", "r"))
                here = "change" if "w" in mode or "x" in mode else "read"
            if kwargs.get("dir_fd") is None:
                if len(args) > position:
                    args = (*args[:position], self._resolve(args[position], here), *args[position + 1 :])
                elif parameter in kwargs:
                    kwargs[parameter] = self._resolve(kwargs[parameter], here)
            return function(*args, **kwargs)

        setattr(owner, name, redirected)
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if function in supported:
                supported.add(redirected)

    def _resolve(self, path: Any, use: Use) -> Any:
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if not isinstance(text, str):
            return path
        if text in _ABOUT_THE_PROCESS and os.getpid() != self.kernel_pid:
            return text.replace("self", str(self.kernel_pid))
        resolved = self.temporary.resolve(text, makes_folder=use == "mkdir")
        if use == "read" and text.casefold().endswith(self.endings):
            resolved = self._data_file(resolved)
        if use == "figure" and (folder := os.path.dirname(os.path.abspath(resolved))).startswith(self.own_folders[0]):
            os.makedirs(folder, exist_ok=True)  # at home, a folder such as `figures/` was there
        return path if resolved == text else resolved

    def _data_file(self, path: str) -> str:
        name = path.replace("\\", "/").rpartition("/")[2]
        if name not in self.targets:
            name = self.names.get(name.casefold(), "")
        if not name:
            return path
        target, absolute = self.targets[name], os.path.abspath(path)
        if absolute != target:
            is_a_librarys = "site-packages" in absolute or "dist-packages" in absolute  # as scikit-learn's iris.csv
            if (is_a_librarys or absolute.startswith(self.own_folders)) and exists(absolute):
                return path
            self.note(f"Your own path to {name} was read as the assignment's copy of that file.")
        return target

    def _change_folder(self, chdir: Callable[[Any], None], path: Any) -> None:
        try:
            os.scandir(path).close()  # the sandbox lets a notebook enter a folder in which it can do nothing
            chdir(self._resolve(path, "change"))
        except (FileNotFoundError, PermissionError):
            self.note("A folder of your own machine is not on this one, so the notebook stayed in its folder.")

    def _find_modules_in(self, entry: str) -> Any:
        """Python's imports go past the functions of `os`, so `/tmp` on `sys.path` needs this hook."""
        if (resolved := self.temporary.resolve(entry)) == entry:
            raise ImportError
        return SimpleNamespace(find_spec=lambda name, target=None: PathFinder.find_spec(name, [resolved]))
