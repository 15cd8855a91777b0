"""Which of an author's code may go to students. `grade release` and `grade validate` both ask here.

Students get each question's check and experiment. Those must be named functions of the engine or of a file
called `checks.py`, and such a file may hold and import nothing that gives an answer away.
"""

import ast
import functools
import importlib.util
import sys
from dataclasses import dataclass
from typing import Any

from grader.authoring import Assignment, Question
from grader.authoring.question import Function
from grader.portable.errors import fault_at
from grader.short_names import full_name
from grader.stages.course.folder import Course
from grader.stages.course.loading import place_of

_LIBRARIES = ("numpy", "pandas", "scipy", "sklearn", "tables")
_ENGINE = ("grader.checks", "grader.leakage", "grader.results", "grader.wire")


@dataclass(frozen=True)
class Shipped:
    """A function by name, with the keywords that `functools.partial` gave it."""

    module: str
    name: str
    keywords: dict[str, Any]


def shipped_modules(course: Course, assignment: Assignment) -> dict[str, str]:
    """The source of each course module that students need, by name. `AssignmentFault` if one cannot be shipped."""
    waiting = [
        shipped_function(course, question, function).module
        for question in assignment.questions
        for function in question.checks
    ]
    sources: dict[str, str] = {}
    while waiting:
        if (module := waiting.pop()) not in sources and _is_checks_file(course, module):
            sources[module] = importlib.util.decode_source((course.root / _file_of(module)).read_bytes())
            waiting += _imported_modules(course, module, sources[module])
    for question in assignment.questions:
        mistakes = [mistake.function for mistake in question.mistakes]
        for function in (question.solution, getattr(question, "expect", None), *question.alternatives, *mistakes):
            if callable(function) and getattr(function, "__module__", None) in sources:
                raise fault_at(place_of(course, function), "students get checks.py, so move this solution out of it")
    return sources


def shipped_function(course: Course, question: Question, function: Function) -> Shipped:
    """How a released folder finds a question's check. Raises `AssignmentFault` if students cannot be given it."""
    keywords: dict[str, Any] = {}
    if isinstance(function, functools.partial) and not function.args:
        keywords, function = function.keywords, function.func
    module, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
    importable = getattr(sys.modules.get(module), name, None) is function
    own_line = hasattr(function, "__code__") and not _in_engine(module)
    place = place_of(course, function if own_line else getattr(question, "cases", function))
    if not importable or not (_in_engine(module) or _is_checks_file(course, module)):
        raise fault_at(place, f"students need {question.id}'s check, so make it a top-level function of checks.py")
    if not all(map(_is_plain, keywords.values())):
        raise fault_at(place, f"a partial as {question.id}'s check may fix only numbers, text, and tuples of those")
    return Shipped(module, name, keywords)


def _imported_modules(course: Course, module: str, source: str) -> list[str]:
    """The modules that a `checks.py` imports from. Raises `AssignmentFault` for one that students will not have."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            # `import a.b` binds the name `a`, and our packages have another name in a released folder.
            imported, refused = [], [alias.name for alias in node.names if not _is_library(alias.name)]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            imported = [base] if _students_have(course, base) else [f"{base}.{alias.name}" for alias in node.names]
            refused = [name for name in imported if not _students_have(course, name)]
        else:
            continue
        if refused:
            raise fault_at(
                f"{_file_of(module)}:{node.lineno}",
                f"students get checks.py, so it cannot import {refused[0]} like this. It may import the standard "
                f"library and {', '.join(_LIBRARIES)}, and use `from ... import` on {', '.join(_ENGINE)} and any "
                "other checks.py",
            )
        found += imported
    return found


def _students_have(course: Course, module: str) -> bool:
    return _is_checks_file(course, module) or _in_engine(module) or _is_library(module)


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in (*_LIBRARIES, *sys.stdlib_module_names)


def _in_engine(module: str) -> bool:
    return full_name(module).startswith("grader.portable.")


def _is_checks_file(course: Course, module: str) -> bool:
    named = module.startswith("assignments.") and module.endswith(".checks")
    return named and (course.root / _file_of(module)).is_file()


def _file_of(module: str) -> str:
    return module.replace(".", "/") + ".py"
