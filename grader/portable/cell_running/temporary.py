"""Gives each notebook a `/tmp` of its own. The real one is shared, so the sandbox keeps it closed."""

import os
import posixpath
import re
import sys
import tempfile
from pathlib import Path, PurePosixPath

_SHARED_FOLDER = r"(/tmp|/var/tmp|/dev/shm)"
_PATH = re.compile(rf"{_SHARED_FOLDER}(?:/(.*))?")
_PATH_IN_A_COMMAND = re.compile(rf"(?<![\w./~-]){_SHARED_FOLDER}(/[^\s'\";|&<>)]*)?(?![\w.-])")
_real_stat, _real_mkdir = os.stat, os.mkdir


class OwnTemporaryFolder:
    """Turns paths in `/tmp` and its like into paths in this process's temporary folder. `home` is the notebook's."""

    def __init__(self, home: Path) -> None:
        self._folder = tempfile.gettempdir()
        # Python itself, or the notebook's folder, may lie under /tmp.
        needed = (_PATH.fullmatch(str(path)) for path in [home, self._folder, __file__, sys.executable, *sys.path])
        self._left_alone = {(found[1], found[2].partition("/")[0]) for found in needed if found and found[2]}

    def resolve(self, path: str, makes_folder: bool = False) -> str:
        """The path in our own folder, if it is one in a shared temporary folder. Otherwise the path as it is."""
        if not (found := _PATH.fullmatch(path.replace("\\", "/"))):
            return path
        shared, rest = found[1], posixpath.normpath(found[2] or ".").lstrip("/")
        first, _, below = rest.partition("/")
        if first == ".." or (shared, first) in self._left_alone:
            return path
        if makes_folder:
            self._copy_parents(shared, rest)
        elif below and exists(f"{shared}/{first}") and not exists(os.path.join(self._folder, first)):
            return path  # inside somebody else's folder, which the sandbox allows or refuses as it does any other
        if rest == ".":
            return os.path.join(self._folder, "")
        return os.path.join(self._folder, rest) + ("/" if path.endswith("/") else "")

    def resolve_in_command(self, command: str) -> str:
        return _PATH_IN_A_COMMAND.sub(lambda found: self.resolve(found[0]), command)

    def _copy_parents(self, shared: str, rest: str) -> None:
        """The machine may happen to have folders of the same names, so `makedirs` would think them made."""
        for parent in reversed(PurePosixPath(rest).parents):
            if exists(f"{shared}/{parent}") and not exists(own := os.path.join(self._folder, parent)):
                _real_mkdir(own)


def exists(path: str) -> bool:
    """Whether this very path exists. The functions of `os` may have been made to look elsewhere."""
    try:
        _real_stat(path)
    except (OSError, ValueError):
        return False
    return True
