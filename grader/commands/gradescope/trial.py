"""Trying an autograder before it is written, so that a fault shows here and not at the first submission."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from grader.commands.gradescope.container import Container
from grader.portable.errors import AssignmentFault, UsageError
from grader.stages.course.folder import Course
from grader.stages.course.loading import load_assignment, load_data
from grader.stages.execution.launcher import authors_launcher
from grader.stages.files import write_atomically
from grader.stages.run.unit import mark_notebooks
from grader.stages.scoring.key import Key


def try_solution(
    course_files: Mapping[str, bytes],
    name: str,
    secret: str,
    data_file: Path | None,
    timeout: float,
    container: Container,
) -> list[str]:
    """Grade the solution from only these files, within the container's limits. Returns warnings if it loses marks."""
    with tempfile.TemporaryDirectory() as folder, authors_launcher(container.limits) as launcher:
        for path, content in course_files.items():
            write_atomically(Path(folder, path), content)
        course = Course(Path(folder).resolve())
        try:
            assignment = load_assignment(course, name)
            key = Key(course, assignment, secret, load_data(course, assignment, data_file))
            key.compute()
        except (AssignmentFault, UsageError) as fault:
            cause = str(fault).replace(f"{course.root}/", "")
            raise UsageError(f"{name} fails with only the files of assignments/ and reference/: {cause}") from None
        solved, files = assignment.solved(), assignment.solution_files
        marked = mark_notebooks(key, launcher, solved, files, timeout, container.budget)
    failing = [own.id for own in assignment.questions if marked.attempts[own.id].result.status != "passed"]
    if not failing:
        return []
    advice = "If it passes `grade validate`, it needs more --memory, --minutes or --timeout."
    return [f"Your own solution loses marks on {', '.join(failing)} in this autograder. {advice}", *marked.notes]
