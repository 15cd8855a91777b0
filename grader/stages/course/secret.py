"""The secret seed from which hidden cases derive."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

from grader.portable.errors import UsageError
from grader.stages.course.folder import Course

VARIABLE = "GRADER_SECRET"


def secret_path(course: Course) -> Path:
    """The file that holds the course's secret."""
    # An upgrade replaces the bundled course, so its secret lives with the user's settings.
    if course == Course.bundled():
        return platformdirs.user_config_path("grader") / "secret"
    return course.root / ".grader-secret"


def course_secret(course: Course) -> str:
    """The same for every student and every regrade: made on first use, then kept."""
    if given := os.environ.get(VARIABLE):
        return given.strip()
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


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, encoding="utf-8") as draft:
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        # A link appears whole, and only one of two first runs can make it.
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)
