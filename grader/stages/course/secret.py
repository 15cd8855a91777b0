"""The secret seed from which hidden cases derive."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

from grader.portable.errors import UsageError
from grader.stages.course.folder import Course
from grader.stages.files import write_atomically

VARIABLE = "GRADER_SECRET"


def secret_path(course: Course) -> Path:
    """The file that holds the course's secret."""
    # An upgrade replaces the bundled course, so its secret lives with the user's settings.
    if course == Course.bundled():
        return platformdirs.user_config_path("grader") / "secret"
    return course.root / ".grader-secret"


def given_secret() -> str:
    """The secret in the environment variable, which overrides the file. Empty if that is unset or blank."""
    return os.environ.get(VARIABLE, "").strip()


def course_secret(course: Course) -> str:
    """The same for every student and every regrade: made on first use, then kept."""
    if given := given_secret():
        return given
    path = secret_path(course)
    try:
        if not path.exists():
            _create(path)
        secret = path.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot keep the secret seed in {path} ({error}); set {VARIABLE} instead") from error
    if not secret:
        raise UsageError(f"the secret seed in {path} is empty: restore it, or delete the file to make a new one")
    return secret


def keep_out_of_git(course: Course) -> None:
    """Add the secret and the grades to the course's .gitignore, beside whatever that lists already."""
    path = course.root / ".gitignore"
    present = path.read_bytes() if path.exists() else b""
    wanted = [name.encode() for name in (secret_path(course).name, "graded/", "__pycache__/")]
    lines = present.splitlines()
    write_atomically(path, b"\n".join([*lines, *(name for name in wanted if name not in lines), b""]))


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, encoding="utf-8") as draft:
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        # A link appears whole, and only one of two first runs can make it.
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)
