"""Finding written answers in a notebook."""

import re
from collections.abc import Sequence

from grader.authoring import Assignment
from grader.authoring.question import PLACEHOLDER, Written
from grader.authoring.starter import starter_cells
from grader.results import Cell, QuestionResult

MAX_ANSWER_CHARACTERS = 20_000
_MARKER = re.compile(r"[*_]*Answer \((\w+)\)[*_]*:?[*_]*")


def written_results(assignment: Assignment, data_note: str, cells: Sequence[Cell]) -> list[QuestionResult]:
    questions = [part for part in assignment.parts if isinstance(part, Written)]
    if not questions:
        return []
    starter = starter_cells(assignment, data_note)
    answers, loose = _sort_prose(starter, cells)
    results = []
    for question in questions:
        result = QuestionResult(question.id, "pending", 0.0, question.points, written=True)
        result.cell, answer = answers.get(question.id, (None, ""))
        if answer:
            result.message = "Not marked yet."
        elif loose:
            # Only a person can tell whether prose elsewhere answers the question.
            answer = loose
            result.message = "Nothing is written in the answer's cell, so the marker gets the notebook's other prose."
        else:
            result.status, result.message = "missing", "No answer is written."
        result.answer = answer[:MAX_ANSWER_CHARACTERS]
        results.append(result)
    return results


def _sort_prose(starter: Sequence[Cell], cells: Sequence[Cell]) -> tuple[dict[str, tuple[int, str]], str]:
    """The student's own prose under each marker, with its cell, and the prose that is under none."""
    given = {line.strip() for cell in starter for line in cell.source.splitlines()}
    first_lines = {cell.source.partition("\n")[0] for cell in starter if not _MARKER.match(cell.source)}
    answers: dict[str, tuple[int, str]] = {}
    loose: list[str] = []
    current = None
    for number, cell in enumerate(cells, 1):
        source = cell.source.strip()
        is_starter = source.partition("\n")[0] in first_lines
        if is_starter or cell.kind == "code":
            current = None
        if cell.kind == "code":
            # Prose typed into a code cell still counts, if it is under a marker.
            if not (marker := _MARKER.search(source)):
                continue
            source = source[marker.start() :]
        pieces = _MARKER.split(source.replace(PLACEHOLDER, "").replace(PLACEHOLDER.strip("*"), ""))
        # The opening cell varies with the data file in use, so its lines say nothing about the student.
        if source.partition("\n")[0] == starter[0].source.partition("\n")[0]:
            pieces[0] = ""
        for id, text in zip([current, *pieces[1::2]], pieces[::2], strict=True):
            own = "\n".join(line for line in text.splitlines() if not line.strip() or line.strip() not in given)
            if id is not None:
                first_cell, earlier = answers.get(id, (number, ""))
                answers[id] = first_cell, f"{earlier}\n\n{own}".strip()
            elif any(line.strip() and not line.startswith("#") for line in own.splitlines()):
                loose.append(own.strip())
            current = id
    return answers, "\n\n".join(loose)
