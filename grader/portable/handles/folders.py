"""Keeping the test's folder and the notebook's alike, for a test that passes a file or looks for one."""

import contextlib
import os
import zlib
from collections.abc import Mapping
from pathlib import Path

from ..wire.values import MAX_BYTES

Changes = list[tuple[str, bytes | bool]]  # a path, with its content; or True for a folder, or False if it is gone


class Folder:
    """One side's folder. Its `changes` go to the other side, which gives them to its own folder's `apply`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._known = self._scan()

    def checksums(self) -> dict[str, int]:
        return {name: zlib.crc32((self.root / name).read_bytes()) for name, state in self._known.items() if state}

    def compare_with(self, checksums: Mapping[str, int]) -> None:
        """Count as changed whatever the other folder lacks, or holds with other content."""
        ours = self.checksums()
        self._known = {name: self._known.get(name) if ours.get(name) == checksums[name] else None for name in checksums}

    def changes(self) -> Changes:
        """What has changed since the last call, as far as it fits into a message."""
        before, self._known = self._known, self._scan()
        changes: Changes = [(name, False) for name in sorted(before.keys() - self._known.keys(), reverse=True)]
        room = MAX_BYTES
        for name, state in sorted(self._known.items()):
            if name in before and before[name] == state:
                continue
            if state is None:
                changes.append((name, True))
                continue
            size, _ = state
            if size <= room:
                room -= size
                with contextlib.suppress(OSError):
                    changes.append((name, (self.root / name).read_bytes()))
        return changes

    def apply(self, changes: Changes) -> None:
        for name, content in changes:
            path = (self.root / name).resolve()
            if self.root.resolve() not in path.parents:
                raise ValueError("a path outside the folder")
            with contextlib.suppress(OSError):
                if content is False and path.is_dir():
                    path.rmdir()
                elif content is False:
                    path.unlink()
                elif content is True:
                    path.mkdir(parents=True, exist_ok=True)
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
        if changes:
            self._known = self._scan()

    def _scan(self) -> dict[str, tuple[int, int] | None]:
        """Each file's size and time, and None for each folder."""
        found: dict[str, tuple[int, int] | None] = {}
        for parent, folders, files in os.walk(self.root):
            for name in [*folders, *files]:
                with contextlib.suppress(OSError):
                    status = (path := Path(parent, name)).stat()
                    state = (status.st_size, status.st_mtime_ns) if name in files else None
                    found[path.relative_to(self.root).as_posix()] = state
        return found
