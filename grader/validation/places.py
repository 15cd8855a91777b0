"""Where an author wrote the parts of an assignment that are not functions."""

import ast
import inspect
from collections.abc import Iterator

from grader.authoring import Question
from grader.course.folder import Course
from grader.course.loading import place_of


def place_of_question(course: Course, assignment: str, question: Question) -> str:
    """The line of its `.question(...)` call, or else of its reference."""
    for file, node in _nodes(course, assignment):
        match node:
            case ast.Call(ast.Attribute(attr="question"), [ast.Attribute(attr=id) | ast.Name(id), *_]):
                if id == question.id:
                    return f"{file}:{node.lineno}"
    return place_of(course, question.reference)


def place_of_cell(course: Course, assignment: str, source: str, line: int) -> str:
    """The line of the string that became this line of a starter cell, or else the top of the assignment."""
    for file, node in _nodes(course, assignment):
        match node:
            case ast.Constant(str(text)) if source and inspect.cleandoc(text) == source:
                blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
                return f"{file}:{min(node.lineno + blank_lines + line - 1, node.end_lineno or node.lineno)}"
    return f"assignments/{assignment}/__init__.py:1"


def _nodes(course: Course, assignment: str) -> Iterator[tuple[str, ast.AST]]:
    for path in sorted((course.root / "assignments" / assignment).rglob("*.py")):
        try:
            tree = ast.parse(path.read_bytes())
        except SyntaxError:  # the assignment loaded, so it does not use this file
            continue
        for node in ast.walk(tree):
            yield path.relative_to(course.root).as_posix(), node
