"""Writing a file so that a crash cannot leave half of it, telling whether one has changed, and making zips."""

import contextlib
import hashlib
import io
import os
import time
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path

_PAUSES = (0.05, 0.2, 1.0)  # seconds between tries at replacing a file on Windows
GRADEBOOK_FILE = "gradebook.sqlite"  # a folder that holds one is the output of a grading run


def write_atomically(path: Path, content: str | bytes) -> None:
    """Leaves either the old file or the whole new one."""
    data = content.encode("utf-8", errors="replace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name means that a resumed run overwrites what a killed one left behind.
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while another program has the target open. A virus scanner soon lets go, and Excel does not."""
    for pause in _PAUSES if os.name == "nt" else ():
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    try:
        return os.replace(source, target)
    except PermissionError as error:
        raise PermissionError(f"cannot replace {target}: if another program has it open, close it there") from error


def checksum(path: Path) -> str:
    """The file's SHA-256, or "" if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def zipped(files: Iterable[tuple[str, bytes]], executable: Collection[str] = (), comment: bytes = b"") -> bytes:
    """The same files always give the same zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment
        for name, data in files:
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, or else the mode is ignored
            info.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
