"""Running a course's code, and laying its faults at the author's own line."""

import contextlib
import importlib
import importlib.machinery
import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from grader.authoring import Assignment, Data
from grader.portable.errors import AssignmentFault, UsageError, fault_at
from grader.stages.course.folder import COURSE_PACKAGES, Course
from grader.stages.source_notebooks.assignment import NotebookAssignment


def load_assignment(course: Course, name: str) -> Assignment:
    """Run the assignment's package, or read its source notebooks. A fault in either raises `AssignmentFault`."""
    course.require(name)
    if course.is_notebook(name):
        return NotebookAssignment(course.folder(name))
    with blame_author(course):
        _mount(course)
        assignment = getattr(importlib.import_module(f"assignments.{name}"), "assignment", None)
    if not isinstance(assignment, Assignment) or not assignment.all_questions:
        raise AssignmentFault(f"assignments/{name}/__init__.py must set `assignment` to an Assignment with questions")
    assignment.name = name
    return assignment


def load_data(course: Course, assignment: Assignment, path: Path | None) -> Data:
    """The assignment's data files, made from the instructor's `--data` file if `path` is one."""
    if assignment.data is None:
        if path:
            raise UsageError(f"the assignment {assignment.name} has no data file, so --data does not apply")
        return Data()
    if path and not path.is_file():
        raise UsageError(f"no such data file: {path}")
    with blame_author(course, assignment.data):
        try:
            return assignment.data(path)
        except ValueError as error:
            if path is None:
                raise
            raise UsageError(f"cannot use {path}: {error}") from error


def _mount(course: Course) -> None:
    """Make `assignments` and `reference` mean this course's folders, without touching `sys.path`."""
    importlib.invalidate_caches()
    for package in COURSE_PACKAGES:
        folder = course.root / package
        if list(getattr(sys.modules.get(package), "__path__", [])) == [str(folder)]:
            continue
        for module in [module for module in sys.modules if module.partition(".")[0] == package]:
            del sys.modules[module]
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        if (folder / "__init__.py").is_file():
            spec = importlib.util.spec_from_file_location(package, folder / "__init__.py") or spec
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
        if spec.origin and spec.loader:
            spec.loader.exec_module(sys.modules[package])


def place_of(course: Course, function: Callable[..., Any]) -> str:
    """The file and line of a function of the course, for a message to its author."""
    code = getattr(function, "__code__", None)
    return _place(course, code.co_filename, code.co_firstlineno) if code else repr(function)


def _place(course: Course, filename: str, line: int | None) -> str:
    path = Path(filename)
    return f"{path.relative_to(course.root) if path.is_relative_to(course.root) else path}:{line}"


@contextlib.contextmanager
def blame_author(course: Course, function: Callable[..., Any] | None = None) -> Iterator[None]:
    """Turn an exception into an `AssignmentFault` at the innermost line of the course, or else at `function`."""
    try:
        yield
    except (UsageError, MemoryError):
        raise
    except Exception as error:
        lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            lines.append((error.filename, error.lineno))
        folders = [course.root / package for package in COURSE_PACKAGES]
        own = [(file, line) for file, line in lines if any(map(Path(file).is_relative_to, folders))]
        if own:
            place = _place(course, *own[-1])
        elif function:
            place = place_of(course, function)
        else:
            place = str(course.root)
        cause = str(error).partition("\n")[0]
        raise fault_at(place, f"{type(error).__name__}: {cause}") from error
