"""A kernel's own folder. Once a kernel has started in it, nothing in it is opened from outside."""

import contextlib
import errno
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from grader.stages.execution.limits import MAX_FILES, MB

_LEAST_FREE = 16 * MB  # below this, the disk counts as full
# A zip can hold a file and a folder of one name, or a name that Windows forbids. The notebook then runs without it.
_UNUSABLE_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.EINVAL, errno.ENAMETOOLONG)


def make_scratch(root: Path, files: Mapping[str, bytes], owner: str | None) -> Path:
    """A new folder with `work`, which holds the files, and `tmp`."""
    require_free_space(root)
    folder = Path(tempfile.mkdtemp(dir=root))
    (folder / "tmp").mkdir()
    (folder / "work").mkdir()
    for name, content in files.items():
        path = folder / "work" / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            if error.errno not in _UNUSABLE_NAME:
                raise
    if owner:
        for path in [folder, *folder.rglob("*")]:
            shutil.chown(path, owner)
    return folder


def require_free_space(folder: Path) -> None:
    """On a full disk a right answer can fail, so no mark may be given."""
    if shutil.disk_usage(folder).free < _LEAST_FREE:
        raise OSError(errno.ENOSPC, f"the disk that holds {folder.parent} is full")


def bytes_used(folder: Path, pids: Iterable[int]) -> float:
    """The space in the folder and in deleted files that are still open. Infinite if it cannot be counted."""
    return _bytes_in_folder(folder) + _bytes_in_deleted_files(pids)


def _bytes_in_folder(folder: Path) -> float:
    total, count, waiting = 0, 0, [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if (count := count + 1) > MAX_FILES:
                        return float("inf")
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    with contextlib.suppress(FileNotFoundError):
                        total += entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            if sys.platform != "win32":  # there, a folder that is being deleted cannot be read either
                return float("inf")
    return total


def _bytes_in_deleted_files(pids: Iterable[int]) -> int:
    if sys.platform != "linux":
        return 0
    deleted = {}  # by inode, since several processes may have one file open
    for pid in pids:
        with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with contextlib.suppress(OSError):
                    if (status := descriptor.stat()).st_nlink == 0 and stat.S_ISREG(status.st_mode):
                        deleted[status.st_ino] = status.st_size
    return sum(deleted.values())


def remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.name == "posix":  # these cope with folders that are unreadable or thousands deep
            subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
            subprocess.run(["rm", "-rf", folder], capture_output=True)
