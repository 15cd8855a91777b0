"""A course's files. Nothing here runs the course's code, so nothing here imports a numeric library."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.portable.errors import UsageError
from grader.stages.course.imports import assignments_used
from grader.stages.source_notebooks.import_record import ImportRecord

PACKAGE = Path(__file__).resolve().parents[2]  # the folder `grader/` itself
COURSE_PACKAGES = ("assignments", "reference")
_SOURCE_MARKER = re.compile(rb'"nbgrader"|(?i:BEGIN\s+QUESTION)')


@dataclass(frozen=True)
class Course:
    """A folder that holds `assignments/`, and `reference/` if they are written in Python."""

    root: Path

    @classmethod
    def bundled(cls) -> "Course":
        """The course that comes with the grader: inside the package in a wheel, and beside it in a clone."""
        in_wheel = PACKAGE / "bundled"
        return cls(in_wheel if in_wheel.is_dir() else PACKAGE.parent)

    @classmethod
    def find(cls, folder: Path | None) -> "Course":
        """The named course, or else the bundled one. The working directory is never run unasked."""
        if folder is None:
            return cls.bundled()
        if not (folder / "assignments").is_dir():
            raise UsageError(f"{folder} is not a course: it has no assignments folder")
        return cls(folder.resolve())

    @property
    def names(self) -> list[str]:
        """The assignments: each is a Python package, or a folder with an nbgrader or otter source notebook."""
        folders = (path for path in self.root.glob("assignments/*/") if not path.name.startswith(("_", ".")))
        return sorted(folder.name for folder in folders if _is_package(folder) or _holds_source_notebook(folder))

    def folder(self, name: str) -> Path:
        return self.root / "assignments" / name

    def is_notebook(self, name: str) -> bool:
        """Whether the assignment is written as a notebook, and not as a Python package."""
        return not _is_package(self.folder(name))

    def require(self, name: str) -> None:
        """Raises `UsageError` unless the course has this assignment."""
        if name not in self.names:
            raise UsageError(f"unknown assignment {name!r}: the course has {', '.join(self.names) or 'none'}")

    def files(self, name: str) -> Iterator[Path]:
        """Every file that this assignment's marks can depend on: all but the assignments that it does not use."""
        names = self.names
        others = {self.folder(other) for other in set(names) - assignments_used(self.root, name, names)}
        tops = [self.folder(name)] if self.is_notebook(name) else [self.root / package for package in COURSE_PACKAGES]
        for top in tops:
            for path in sorted(top.rglob("*")):
                hidden = any(part.startswith((".", "__pycache__")) for part in path.relative_to(self.root).parts)
                if path.is_file() and not hidden and others.isdisjoint(path.parents):
                    yield path

    def contents(self, name: str) -> dict[str, bytes]:
        """The assignment's `files`, by their paths from the top of the course, to be sent to another machine."""
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in self.files(name)}

    def digest(self, name: str) -> str:
        """A hash that changes whenever one of the assignment's `files` does."""
        digest = hashlib.sha256()
        for path in self.files(name):
            digest.update(path.relative_to(self.root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()

    def warnings(self, name: str) -> list[str]:
        """What to tell an instructor who has edited an imported notebook, but not the copy that is used."""
        return [
            f"{path} has changed since it was imported. The course uses its own copy in {self.folder(name)}: "
            "edit that one, or run `grade import` again."
            for path in ImportRecord.read(self.folder(name)).changed_originals(self.folder(name))
        ]


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _holds_source_notebook(folder: Path) -> bool:
    return any(path.is_file() and _SOURCE_MARKER.search(path.read_bytes()) for path in folder.glob("*.ipynb"))
