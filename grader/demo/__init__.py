"""Sample submissions, made from an assignment's own solutions and known mistakes."""

import random
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.authoring import Assignment
from grader.authoring.question import Function, Written
from grader.authoring.source import standalone_source
from grader.authoring.starter import notebook_text, starter_cells
from grader.errors import UsageError
from grader.files import write_atomically
from grader.results import Cell

_PROSE = "This is a sample answer, written by nobody, so that there is something to mark."


def solved_cells(assignment: Assignment, answers: Mapping[str, Function | str] | None = None) -> list[Cell]:
    """The starter notebook with these functions or this code, and with the reference's for all other questions."""
    chosen = {question.id: question.reference for question in assignment.questions} | dict(answers or {})
    sources = {id: code if isinstance(code, str) else standalone_source(code, id) for id, code in chosen.items()}
    written = {part.id: _PROSE for part in assignment.parts if isinstance(part, Written)}
    return starter_cells(assignment, "", written | sources)


def mixed_answers(assignment: Assignment, seed: int, share_wrong: float = 0.25) -> dict[str, Function]:
    chance = random.Random(seed)
    return {
        question.id: chance.choice(question.mistakes).function
        if question.mistakes and chance.random() < share_wrong
        else chance.choice([question.reference, *question.alternatives])
        for question in assignment.questions
    }


def write_sample_class(assignment: Assignment, folder: Path) -> None:
    files = {folder / f"sample-{name}.ipynb": text.encode() for name, text in _sample_class(assignment)}
    if strangers := sorted(path for path in folder.glob("*") if not path.name.startswith(("sample-", "."))):
        raise UsageError(f"{folder} already holds {strangers[0].name}: give the demo a folder of its own")
    for path, content in files.items():
        write_atomically(path, content)


def _sample_class(assignment: Assignment) -> Iterator[tuple[str, str]]:
    questions, right = assignment.questions, solved_cells(assignment)
    yield "right", notebook_text(right)
    other_style = {question.id: question.alternatives[-1] for question in questions if question.alternatives}
    yield "right-another-way", notebook_text(solved_cells(assignment, other_style))
    # Slow questions are left unanswered from here on, so that the demo is quick.
    quick: dict[str, Function | str] = {q.id: "# Not started." for q in questions[:-1] if q.costly}
    if first_leaks := {q.id: m.function for q in questions for m in reversed(q.mistakes) if m.leak}:
        yield "leaking", notebook_text(solved_cells(assignment, first_leaks | quick))
    for seed in range(1, 5):
        yield f"mistakes-{seed}", notebook_text(solved_cells(assignment, mixed_answers(assignment, seed, 0.35) | quick))
    scratch = ["!pip install seaborn\nprint(not_defined)", "import os\n\nos._exit(1)"]
    broken = solved_cells(assignment, quick)
    broken[2:2] = [Cell("code", source) for source in scratch]
    yield "broken-cells", notebook_text(broken)
    yield "untouched", notebook_text(starter_cells(assignment))
    yield "cut-off-file", notebook_text(right)[:2000]
