"""The Python files of a project that its notebook imports."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath

from grader.stages.course.folder import COURSE_PACKAGES
from grader.stages.intake import Unreadable, Work
from grader.stages.intake.entries import Entry

_IMPORTED = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+(.+))", re.MULTILINE)
_QUOTED = re.compile(r"""["']([^"'\n]*)["']""")
_MOST_MODULE_BYTES = 2**20


def add_modules(work: Work, entries: Sequence[Entry]) -> None:
    """Put each module or package that the notebook imports, directly or not, where Python finds it."""
    sources = sources_of(work)
    on_the_path = _folders_on_the_path(sources)
    sought = set(COURSE_PACKAGES)  # a course's solutions may lie beside a notebook
    while sources:
        for name in _imported_by(sources.pop()) - sought:
            sought.add(name)
            for path, entry in _files_of(name, entries, on_the_path):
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


def _folders_on_the_path(sources: Iterable[str]) -> set[str]:
    """`src`, and the last name in each piece of quoted text in a cell that changes `sys.path`."""
    quoted = (text for source in sources if "sys.path" in source for text in _QUOTED.findall(source))
    return {"src", *(PureWindowsPath(text).name for text in quoted)}  # which takes either kind of slash


def _files_of(module: str, entries: Sequence[Entry], on_the_path: set[str]) -> Iterable[tuple[str, Entry]]:
    """Each with its path from the module's name on. A module is at the top of the project, or of one of the folders."""
    for entry in (entry for entry in entries if entry.kind == "file" and entry.suffix == ".py"):
        parts = entry.parts[1:] if entry.parts[0] == ".." else entry.parts
        for start in [0, *(at + 1 for at, part in enumerate(parts[:-1]) if part in on_the_path)]:
            if parts[start].removesuffix(".py") == module:
                yield "/".join(parts[start:]), entry
