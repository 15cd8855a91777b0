"""Sample submissions, made from an assignment's own solutions and known mistakes."""

import random
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.authoring import Assignment
from grader.authoring.question import Solution
from grader.authoring.starter import notebook_text
from grader.portable.errors import UsageError
from grader.portable.results import Cell
from grader.stages.files import write_atomically


def solved_cells(assignment: Assignment, answers: Mapping[str, Solution] | None = None) -> list[Cell]:
    """The starter notebook with these answers, and with the solution for all other questions."""
    return [cell for cells in assignment.solved(answers).values() for cell in cells]


def mixed_answers(assignment: Assignment, seed: int, share_wrong: float = 0.25) -> dict[str, Solution]:
    """An answer to each question, of which about `share_wrong` are known mistakes."""
    chance = random.Random(seed)
    answers = {}
    for question in assignment.questions:
        if question.mistakes and chance.random() < share_wrong:
            answers[question.id] = chance.choice(question.mistakes).function
        else:
            answers[question.id] = chance.choice([question.solution, *question.alternatives])
    return answers


def write_sample_class(assignment: Assignment, folder: Path) -> list[str]:
    """Write the sample notebooks, and return their students' names."""
    files = {folder / f"sample-{name}.ipynb": text.encode() for name, text in _sample_class(assignment)}
    if strangers := sorted(path for path in folder.glob("*") if not path.name.startswith(("sample-", "."))):
        raise UsageError(f"{folder} already holds {strangers[0].name}: give the demo a folder of its own")
    for path, content in files.items():
        write_atomically(path, content)
    return [path.stem for path in files]


def _sample_class(assignment: Assignment) -> Iterator[tuple[str, str]]:
    """The name and the notebook of each sample student."""

    def notebook_with(answers: Mapping[str, Solution]) -> str:
        return notebook_text(solved_cells(assignment, answers))

    questions, right = assignment.questions, notebook_with({})
    yield "right", right
    other_style = {question.id: question.alternatives[-1] for question in questions if question.alternatives}
    if other_style:
        yield "right-another-way", notebook_with(other_style)

    # Slow questions are left unanswered from here on, so that the demo is quick.
    quick: dict[str, Solution] = {q.id: "# Not started." for q in questions[:-1] if getattr(q, "costly", False)}
    first_leaks = {}
    for question in questions:
        if leaks := [mistake.function for mistake in question.mistakes if mistake.leak]:
            first_leaks[question.id] = leaks[0]
    if first_leaks:
        yield "leaking", notebook_with(first_leaks | quick)
    if any(question.mistakes for question in questions):
        for seed in range(1, 5):
            yield f"mistakes-{seed}", notebook_with(mixed_answers(assignment, seed, share_wrong=0.35) | quick)

    scratch = ["!pip install seaborn\nprint(not_defined)", "import os\n\nos._exit(1)"]
    broken = solved_cells(assignment, quick)
    broken[2:2] = [Cell("code", source) for source in scratch]  # under the introduction and the setup
    yield "broken-cells", notebook_text(broken)
    yield "untouched", next(iter(assignment.starters().values()))
    yield "cut-off-file", right[:2000]
