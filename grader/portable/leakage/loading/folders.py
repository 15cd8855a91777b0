"""The folders of another machine that a notebook lists, makes or unpacks a zip into."""

import contextlib
import functools
import os
import re
import zipfile
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

_OF_ANOTHER_MACHINE = re.compile(r"(/content|/kaggle|/Users|/home|\.\./input|[A-Za-z]:)([/\\]|$)")


def follow_folders(home: Path) -> None:
    """From now on, such a folder means the one of its name under `home`, or else `home` itself."""
    os.listdir, os.scandir = _listing(os.listdir, home), _listing(os.scandir, home)
    os.makedirs = _wherever_allowed(os.makedirs)
    extract = zipfile.ZipFile.extractall

    @functools.wraps(extract)
    def extract_here(archive: zipfile.ZipFile, path: Any = None, *args: Any, **kwargs: Any) -> None:
        extract(archive, home / PureWindowsPath(path).name if _is_elsewhere(path) else path, *args, **kwargs)

    zipfile.ZipFile.extractall = extract_here  # type: ignore[assignment]


def _listing(list_folder: Callable[..., Any], home: Path) -> Callable[..., Any]:
    @functools.wraps(list_folder)
    def listing(path: Any = ".") -> Any:
        return list_folder(_most_alike(path, home) if _is_elsewhere(path) else path)

    return listing


def _is_elsewhere(path: Any) -> bool:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    return isinstance(text, str) and bool(_OF_ANOTHER_MACHINE.match(text)) and not os.path.exists(text)


def _most_alike(path: Any, home: Path) -> Path:
    """The folder whose path has the longest ending in common with this one."""
    wanted = PureWindowsPath(path).parts  # which takes either kind of slash

    def likeness(folder: Path) -> tuple[int, int]:
        own = folder.relative_to(home).parts
        shared = (count for count in range(1, len(own) + 1) if own[-count:] == wanted[-count:])
        return max(shared, default=0), -len(own)

    return max([home, *sorted(filter(Path.is_dir, home.rglob("*")))], key=likeness)


def _wherever_allowed(make_folders: Callable[..., None]) -> Callable[..., None]:
    """Such a folder cannot be made, and is not needed: what is saved there goes beside the notebook."""

    @functools.wraps(make_folders)
    def making(*args: Any, **kwargs: Any) -> None:
        with contextlib.suppress(PermissionError, FileNotFoundError):
            make_folders(*args, **kwargs)

    return making
