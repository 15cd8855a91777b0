"""The Python files of a project that its notebook imports."""

import contextlib
import re
from collections.abc import Iterable, Sequence

from grader.stages.course.folder import COURSE_PACKAGES
from grader.stages.intake import Unreadable, Work
from grader.stages.intake.entries import Entry

_IMPORTED = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+(.+))", re.MULTILINE)
_MOST_MODULE_BYTES = 2**20


def add_modules(work: Work, entries: Sequence[Entry]) -> None:
    """Put each module or package that the notebook imports, directly or not, where Python finds it."""
    sources = sources_of(work)
    sought = set(COURSE_PACKAGES)  # a course's solutions may lie beside a notebook
    while sources:
        for name in _imported_by(sources.pop()) - sought:
            sought.add(name)
            for path, entry in _files_of(name, entries):
                with contextlib.suppress(Unreadable):
                    content = work.files.setdefault(path, entry.read(_MOST_MODULE_BYTES))
                    sources.append(content.decode(errors="replace"))


def sources_of(work: Work) -> list[str]:
    """The text of the notebook's code cells, and of the Python files beside it."""
    modules = (content.decode(errors="replace") for name, content in work.files.items() if name.endswith(".py"))
    return [*(cell.source for cell in work.cells if cell.kind == "code"), *modules]


def _imported_by(source: str) -> set[str]:
    """The top-level names. The text is searched and not parsed, since a cell may hold magics."""
    lists = (package or modules for package, modules in _IMPORTED.findall(source))
    return {name for listed in lists for name in re.findall(r"(?:^|,)\s*(\w+)", listed)}


def _files_of(module: str, entries: Sequence[Entry]) -> Iterable[tuple[str, Entry]]:
    """Each with its path from the module's name on. A module is at the top of the project, or of its `src/`."""
    for entry in (entry for entry in entries if entry.kind == "file" and entry.suffix == ".py"):
        parts = entry.parts[1:] if entry.parts[0] == ".." else entry.parts
        for start in [0, *(at + 1 for at, part in enumerate(parts[:-1]) if part == "src")]:
            if parts[start].removesuffix(".py") == module:
                yield "/".join(parts[start:]), entry
