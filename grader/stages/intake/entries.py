"""The files of a folder or a zip, listed alike. Nothing is unpacked to disk, and no link is followed."""

import calendar
import contextlib
import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

from grader.stages.files import GRADEBOOK_FILE
from grader.stages.intake import limits
from grader.stages.intake.limits import Unreadable, megabytes

Parts = tuple[str, ...]

RELEASED_SCRIPTS = {"check.py", "conftest.py", "test_notebook.py"}
_LITTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "selfcheck"}
_TOOLING = {"node_modules", "site-packages", ".git", ".venv"}
# A folder with one of the marks is a Python environment. Its parts are left out, and any work beside them is kept.
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT_PARTS = _ENVIRONMENT_MARKS | {
    *("bin", "etc", "include", "lib", "lib64", "libexec", "man", "pkgs", "sbin", "share", "ssl"),
    *("DLLs", "Include", "Lib", "Library", "Scripts"),
}
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800  # among the flags of a zip's member
_TOO_DEEP = f"it is nested more than {limits.FOLDER_DEPTH} folders deep"


@dataclass(frozen=True)
class Entry:
    """A file or folder, on disk or in a zip. `cause` says why one is skipped or unsafe."""

    parts: Parts
    # "skipped" is left out with a note; "unsafe" refuses the whole submission.
    kind: Literal["file", "folder", "skipped", "unsafe"]
    cause: str = ""
    size: int = 0
    modified: float = 0.0  # only ever chooses between two notebooks
    opener: Callable[[], IO[bytes]] | None = None

    @property
    def name(self) -> str:
        return printable("/".join(self.parts))

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.parts[-1])[1].lower()

    @property
    def is_notebook(self) -> bool:
        # Browsers add a second extension to a notebook that they save.
        endings = (".ipynb", ".ipynb.json", ".ipynb.txt")
        return self.kind != "folder" and self.parts[-1].lower().endswith(endings)

    @property
    def is_script(self) -> bool:
        return self.kind != "folder" and self.suffix == ".py" and self.parts[-1] not in RELEASED_SCRIPTS

    @property
    def holds_work(self) -> bool:
        return self.is_notebook or self.suffix == ".zip"

    def read(self, limit: int) -> bytes:
        """Raises `Unreadable` if the file is skipped, damaged, or larger than `limit` bytes."""
        if self.opener is None:
            raise Unreadable(self.cause)
        if self.size > limit:
            raise Unreadable(f"it is larger than {megabytes(limit)}")
        try:
            with self.opener() as stream:
                return stream.read(self.size + 1)
        except _ZIP_FAULTS:
            raise Unreadable("it is damaged in the zip") from None
        except OSError as error:
            raise Unreadable(f"it cannot be read ({error.strerror})") from None


def printable(name: str) -> str:
    """A file's name that is safe to print and to store, with a mark in the place of each character that is not."""
    return re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", "\ufffd", name)


def file_entry(path: str, parts: Parts) -> Entry:
    """The entry for a path on disk. A link is never followed."""
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        return Entry(parts, "skipped", "it is a link, and links are not followed")
    if not stat.S_ISREG(status.st_mode):
        return Entry(parts, "skipped", "it is not an ordinary file")
    return Entry(parts, "file", "", status.st_size, status.st_mtime, partial(_open_ordinary, path))


def _open_ordinary(path: str) -> IO[bytes]:
    # The file may have become a link or a pipe since it was listed.
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    stream = open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream.close()
        raise Unreadable("it is not an ordinary file")
    return stream


def _is_tooling(name: str, in_environment: bool) -> bool:
    return name in _TOOLING or (in_environment and name in _ENVIRONMENT_PARTS)


def _note_on_tooling(parts: Parts) -> list[Entry]:
    """At the top there is none, since the note would be taken for a student."""
    return [Entry(parts, "skipped", "it belongs to a tool, not to the work")] if len(parts) > 1 else []


def _is_litter(name: str) -> bool:
    """Whether a program left the file behind, so that it is dropped without a word."""
    if name.startswith(".") and not name.startswith(("._", ".~")) and name.lower().endswith((".ipynb", ".zip")):
        return False  # hidden by its name, but work all the same
    return name in _LITTER or name.startswith((".", "~$"))


def folder_entries(folder: Path, exclude: Collection[Path]) -> list[Entry]:
    """Everything below a folder, but for `exclude` and what tools and systems leave there."""
    return list(_walk(str(folder.resolve()), (), {str(path.resolve()) for path in exclude}))


def _walk(folder: str, parts: Parts, exclude: set[str]) -> Iterator[Entry]:
    with os.scandir(folder) as listing:
        children = sorted(listing, key=lambda child: child.name)
    in_environment = any(child.name in _ENVIRONMENT_MARKS for child in children)
    for child in children:
        here = (*parts, child.name)
        if child.path in exclude:
            continue
        try:
            if _is_tooling(child.name, in_environment):
                yield from _note_on_tooling(here)
            elif _is_litter(child.name):
                continue
            elif not child.is_dir(follow_symlinks=False):
                yield file_entry(child.path, here)
            elif len(here) >= limits.FOLDER_DEPTH:
                yield Entry(here, "skipped", _TOO_DEEP)
            elif not any(os.path.dirname(path) == child.path for path in exclude) or _holds_more_than_outputs(
                child.path, exclude
            ):
                yield Entry(here, "folder")
                yield from _walk(child.path, here, exclude)
        except OSError as error:
            yield Entry(here, "skipped", f"it cannot be read ({error.strerror})")


def _holds_more_than_outputs(folder: str, exclude: set[str]) -> bool:
    """Whether it holds anything but the output of grading runs. If `graded/` does not, it is no student's folder."""
    paths = (os.path.join(folder, name) for name in os.listdir(folder))
    return any(path not in exclude and not os.path.exists(os.path.join(path, GRADEBOOK_FILE)) for path in paths)


class _IndexCap:
    """A stream that refuses one long read, which is how `zipfile` takes in a zip's index."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        self.stream = stream
        self.limit: int | None = limit

    def read(self, size: int = -1) -> bytes:
        if self.limit and size > self.limit:
            raise Unreadable(f"its list of files is larger than {megabytes(self.limit)}")
        return self.stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def zip_entries(stream: IO[bytes], index_limit: int) -> list[Entry]:
    """As `folder_entries`, for a zip. Raises `Unreadable` if it is none, or its list of files passes `index_limit`."""
    capped: Any = _IndexCap(stream, index_limit)
    try:
        archive = zipfile.ZipFile(capped)
    except (*_ZIP_FAULTS, OSError):
        raise Unreadable("it is not a zip, or it is cut off") from None
    capped.limit = None
    members = (_member(archive, info) for info in archive.infolist())
    return _without_junk([member for member in members if member.parts])


def _member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Entry:
    name = info.filename
    if not info.flag_bits & _HAS_UTF8_NAME:
        # macOS and many servers write UTF-8 names without saying so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    name = name.replace("\\", "/")
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if parts and (name.startswith("/") or re.match("[A-Za-z]:/", name)):
        return Entry(("..", *parts), "unsafe", f"the path {printable(name)} leads out of the zip")
    if ".." in parts:
        return Entry(parts, "unsafe", f"the path {printable(name)} leads out of the zip")
    if len(parts) > limits.FOLDER_DEPTH:
        return Entry(parts[: limits.FOLDER_DEPTH], "skipped", _TOO_DEEP)
    if stat.S_ISLNK(info.external_attr >> 16):
        return Entry(parts, "unsafe", f"{printable(name)} is a link")
    if name.endswith("/"):
        return Entry(parts, "folder")
    if info.flag_bits & _IS_ENCRYPTED:
        return Entry(parts, "skipped", "it is protected by a password")
    # `zipfile` cannot bound what the other methods unpack in one step.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Entry(parts, "skipped", "it is compressed by a method other than the usual deflate")
    year, month, *rest = info.date_time
    modified = calendar.timegm((year, min(max(month, 1), 12), *rest))
    return Entry(parts, "file", "", info.file_size, modified, partial(archive.open, info))


def _without_junk(entries: list[Entry]) -> list[Entry]:
    environments: set[Parts] = set()
    for entry in entries:
        environments.update(entry.parts[:at] for at, part in enumerate(entry.parts) if part in _ENVIRONMENT_MARKS)
    kept: dict[Parts, Entry] = {}
    for entry in entries:
        for found in _entry_or_note(entry, environments):
            # A later member of the same name replaces an earlier one, as in unpacking, but hides no refusal.
            if found.parts not in kept or kept[found.parts].kind != "unsafe":
                kept[found.parts] = found
    return sorted(kept.values(), key=lambda entry: entry.parts)


def _entry_or_note(entry: Entry, environments: set[Parts]) -> list[Entry]:
    """The entry itself, unless it or a folder above it is a tool's or is litter."""
    if ".." in entry.parts:
        return [entry]  # it must be refused, wherever it hides
    for at, name in enumerate(entry.parts):
        if _is_tooling(name, entry.parts[:at] in environments):
            return _note_on_tooling(entry.parts[: at + 1])
        if _is_litter(name):
            return []
    return [entry]


def moved(entry: Entry, parts: Parts) -> Entry:
    return replace(entry, parts=parts)


def listing_of(archive: Entry) -> list[Entry]:
    """What a zip holds, or nothing if it cannot be read."""
    try:
        return zip_entries(io.BytesIO(archive.read(limits.FILE_BYTES)), limits.STUDENT_INDEX_BYTES)
    except Unreadable:
        return []
