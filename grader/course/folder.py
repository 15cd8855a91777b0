"""A course's files. Nothing here runs the course's code, so nothing here imports a numeric library."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError

PACKAGE = Path(__file__).resolve().parents[1]
COURSE_PACKAGES = ("assignments", "reference")


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def bundled(cls) -> "Course":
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
        found = (path.parent.name for path in self.root.glob("assignments/*/__init__.py"))
        return sorted(name for name in found if not name.startswith(("_", ".")))

    def require(self, name: str) -> None:
        if name not in self.names:
            raise UsageError(f"unknown assignment {name!r}: the course has {', '.join(self.names) or 'none'}")

    def files(self, name: str) -> Iterator[Path]:
        """Every file that this assignment's marks can depend on: all but the other assignments."""
        others = {self.root / "assignments" / other for other in self.names if other != name}
        sources = b"".join(path.read_bytes() for path in (self.root / "assignments" / name).rglob("*.py"))
        others = {o for o in others if not any(f"{p}{o.name}".encode() in sources for p in ("assignments.", ".."))}
        for package in COURSE_PACKAGES:
            for path in sorted((self.root / package).rglob("*")):
                hidden = any(part.startswith((".", "__pycache__")) for part in path.relative_to(self.root).parts)
                if path.is_file() and not hidden and others.isdisjoint(path.parents):
                    yield path

    def digest(self, name: str) -> str:
        digest = hashlib.sha256()
        for path in self.files(name):
            digest.update(path.relative_to(self.root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()

    def function_names(self, name: str) -> set[str]:
        """The functions that an assignment asks for, as far as its `.question(...)` calls name them."""
        names = set()
        for path in (self.root / "assignments" / name).rglob("*.py"):
            try:
                tree = ast.parse(path.read_bytes())
            except SyntaxError:  # loading reports it, if this turns out to be the assignment
                continue
            for node in ast.walk(tree):
                match node:
                    case ast.Call(ast.Attribute(attr="question"), [ast.Attribute(attr=id) | ast.Name(id), *_]):
                        names.add(id)
        return names
