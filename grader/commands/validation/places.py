"""Where an author wrote each part of an assignment, as a file and a line."""

from pathlib import Path

from grader.authoring import Question
from grader.stages.course.folder import Course
from grader.stages.course.loading import place_of
from grader.stages.scoring.key import Key


def place_of_question(key: Key, question: Question) -> str:
    file, line = question.written_at or ("", 0)
    if not Path(file).is_relative_to(key.course.root):
        return f"assignments/{key.assignment.name}"
    return f"{Path(file).relative_to(key.course.root).as_posix()}:{line}"


def place_of_variant(key: Key, question: Question, solution: object) -> str:
    """Where a solution, an alternative or a mistake is. A class or a text has no line, so gets its question's."""
    if callable(solution) and hasattr(solution, "__code__"):
        return place_of(key.course, solution)
    return place_of_question(key, question)


def place_of_cell(course: Course, assignment: str, text: str) -> str:
    """The first line of the assignment's files that holds this line of a starter cell."""
    for path in sorted((course.root / "assignments" / assignment).rglob("*.py")):
        for number, line in enumerate(path.read_text(encoding="utf-8", errors="replace").splitlines(), 1):
            if text and text in line:
                return f"{path.relative_to(course.root).as_posix()}:{number}"
    return f"assignments/{assignment}"


def name_of(solution: object) -> str:
    """What a message calls a solution: its name, or the start of its text."""
    return getattr(solution, "__name__", f"{solution!r:.60}")
