"""Reading an otter master notebook.

Its raw cells open and close blocks: a question, and within that a prompt, a solution and tests.
"""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.portable.code_reading import names_in, statements
from grader.stages.source_notebooks.otter_lines import has_solution_markers, starter_code, without_ignored_lines
from grader.stages.source_notebooks.otter_tests import read_tests, read_yaml
from grader.stages.source_notebooks.records import (
    SourceCell,
    SourceFault,
    SourceManualQuestion,
    SourceNotebook,
    SourceTestedQuestion,
    read_points,
)

ANSWER_PROMPT = "_Type your answer here, replacing this text._"
BOUNDARY = re.compile(r"(?i)\s*#\s+(begin|end)\s+(question|prompt|solution|tests)")
SETTINGS = re.compile(r"(?i)\s*#\s+assignment\s+config")
IGNORED_CELL = re.compile(r"(?i)##\s*ignore\s*##|#\s*ignore")
_FENCED = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
_MISPLACED = re.compile(r"\s*# (ASSIGNMENT CONFIG|(BEGIN|END) (QUESTION|TESTS|SOLUTION|PROMPT))[ \t]*(\n|\Z)")
_OPENING = "# Initialize Otter\nimport otter\ngrader = otter.Notebook()"
_NOT_APPLIED = ("score_threshold", "points_possible", "plugins", "grade_from_log")
_POINTS_DIGITS = 6  # so that three tests of a third of a point add up to exactly 1


@dataclass
class _Block:
    """A question while it is read."""

    opening: SourceCell
    config: dict[str, Any]
    cells: list[SourceCell] = field(default_factory=list)
    tests: list[SourceCell] = field(default_factory=list)


def read_otter(name: str, cells: list[SourceCell], folder: Path) -> SourceNotebook:
    """Give each cell its role and its starter text, and make the questions of each question's block."""
    cells = [cell for cell in _unfenced(cells) if not IGNORED_CELL.match(cell.solution)]
    notebook = SourceNotebook(name, "otter", [], [], _read_settings(cells, folder))
    question = None
    for cell, block in _in_blocks(cells):
        if block == "begin":
            question = _Block(cell, read_yaml(cell.solution, cell))
        elif question and block == "end":
            _add_question(question, notebook)
            question = None
        elif question and block == "tests":
            question.tests.append(cell)
        else:
            _set_starter_and_role(cell, block, notebook.settings)
            (question or notebook).cells.append(cell)
    if not any("otter.Notebook(" in (cell.starter or "") for cell in notebook.cells):
        notebook.cells.insert(0, SourceCell("code", _OPENING, _OPENING))
    _add_seeding(notebook)
    stated = notebook.settings | _group_of_settings(notebook.settings, "generate")
    notebook.remarks += [f"otter's setting `{name}` is not applied." for name in _NOT_APPLIED if stated.get(name)]
    return notebook


def _group_of_settings(settings: dict[str, Any], name: str) -> dict[str, Any]:
    """A group of settings. Many may also be just `true` or `false`."""
    return settings[name] if isinstance(settings.get(name), dict) else {}


def _unfenced(cells: list[SourceCell]) -> Iterator[SourceCell]:
    """Editors without raw cells put the same text in Markdown, between ```otter and ```."""
    for cell in cells:
        if cell.kind != "markdown" or not re.search(r"(?m)^\s*```otter\s*$", cell.solution):
            yield cell
            continue
        for index, text in enumerate(_FENCED.split(cell.solution)):
            if "```otter" in text:
                raise SourceFault.at(cell, "a block that starts with ```otter is never closed")
            if text := text.strip("\n"):
                yield dataclasses.replace(cell, kind="raw" if index % 2 else "markdown", solution=text, id="")


def _read_settings(cells: list[SourceCell], folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for cell in cells:
        if cell.kind == "raw" and SETTINGS.match(cell.solution):
            own = read_yaml(cell.solution, cell)
            if file := own.get("config_file"):
                # The import keeps a file from outside the notebook's folder beside the notebook.
                paths = [path for path in (folder / str(file), folder / Path(str(file)).name) if path.is_file()]
                if not paths:
                    raise SourceFault.at(cell, f"its config_file, {file}, is missing")
                settings |= read_yaml(paths[0].read_text(encoding="utf-8-sig"), cell)
            for name, value in own.items():
                settings[name] = _group_of_settings(settings, name) | value if isinstance(value, dict) else value
    return settings


def _in_blocks(cells: list[SourceCell]) -> Iterator[tuple[SourceCell, str]]:
    """Each cell with the innermost block around it. A question's own two markers come as "begin" and "end"."""
    blocks: list[tuple[str, SourceCell]] = []
    for cell in cells:
        inside = blocks[-1][0] if blocks else ""
        if cell.kind != "raw" or not (marker := BOUNDARY.match(cell.solution)):
            _refuse_misplaced_marker(cell)
            if inside == "tests" and cell.kind != "code":
                raise SourceFault.at(cell, f"a block of tests may hold only code cells, but this is {cell.kind}")
            if not (cell.kind == "raw" and SETTINGS.match(cell.solution)):
                yield cell, inside
            continue
        verb, block = marker[1].lower(), marker[2].lower()
        parent = "" if block == "question" else "question"
        must_be_inside = block if verb == "end" else parent
        if inside != must_be_inside:
            where = f"the {inside.upper()} block from cell {blocks[-1][1].number} is" if blocks else "no question is"
            raise SourceFault.at(cell, f"{verb.upper()} {block.upper()} cannot come here, where {where} open")
        blocks = [*blocks, (block, cell)] if verb == "begin" else blocks[:-1]
        if block == "question":
            yield cell, verb
    if blocks:
        block, cell = blocks[-1]
        raise SourceFault.at(cell, f"BEGIN {block.upper()} has no END {block.upper()}")


def _refuse_misplaced_marker(cell: SourceCell) -> None:
    if cell.kind == "raw" or not (marker := _MISPLACED.match(cell.solution)):
        return
    marks_lines_of_code = cell.kind == "code" and marker[3] in ("SOLUTION", "PROMPT")
    if not marks_lines_of_code:
        raise SourceFault.at(cell, f"{marker[1]} must be in a raw cell, but this is a {cell.kind} cell")


def _set_starter_and_role(cell: SourceCell, block: str, settings: dict[str, Any]) -> None:
    """Decide what students get of a cell, and whose it is."""
    cell.solution = cell.starter = without_ignored_lines(cell)
    if block == "solution" and cell.kind != "code" and "otter_include" not in cell.metadata.get("tags", []):
        cell.starter = None
    elif cell.kind == "code" and (block == "solution" or has_solution_markers(cell)):
        cell.starter, cell.role = starter_code(cell), "answer"
    elif block == "prompt":
        cell.role = "answer"
    elif cell.kind == "code" and statements(cell.solution) and "..." not in cell.solution:
        cell.role = "given"
        if settings.get("strip_solutions_from_all_cells"):
            cell.starter = starter_code(cell)


def _add_question(block: _Block, notebook: SourceNotebook) -> None:
    """Add the block's cells, and its questions. One with both tests and `manual: true` becomes two."""
    config, cells = block.config, block.cells
    if not (name := str(config.get("name") or "")):
        raise SourceFault.at(block.opening, "the question has no name")
    if any(question.id == name for question in notebook.questions):
        raise SourceFault.at(block.opening, f"an earlier question is also named {name}")
    texts = [cell for cell in cells if cell.kind == "markdown" and cell.starter and cell.role != "answer"]
    prompt = "\n\n".join(cell.with_pictures(cell.solution) for cell in texts)
    # Where students have nothing to fill in, an untouched notebook may still deserve the marks.
    is_task = not any(map(_is_to_fill_in, cells))
    if config.get("manual"):
        _add_room_to_answer(cells)
    _open_placeholder_cells(cells)
    notebook.cells += cells

    points = 0.0
    if block.tests:
        tested = _tested_question(block, name, prompt, notebook.settings)
        notebook.cells.append(tested.place)
        notebook.questions.append(tested)
        points = tested.points
    if config.get("manual"):
        id = f"{name}-manual" if block.tests else name
        left = _points_left(block, points)
        answers = [cell for cell in cells if cell.role == "answer"]
        notebook.questions.append(SourceManualQuestion(id, left, prompt, answers, _model_answer(cells), is_task))
        points += left
    elif not block.tests:
        notebook.remarks.append(f"{name} is not graded, as it has no tests and is not `manual: true`.")
    if notebook.settings.get("show_question_points") and texts:
        texts[-1].starter = f"{texts[-1].starter}\n\n_Points:_ {points:g}"


def _is_to_fill_in(cell: SourceCell) -> bool:
    return cell.starter != cell.solution or (cell.role == "answer" and cell.kind == "markdown")


def _tested_question(block: _Block, name: str, prompt: str, settings: dict[str, Any]) -> SourceTestedQuestion:
    by_output = _group_of_settings(settings, "tests").get("ok_format", True)
    tests = read_tests(block.tests, block.config.get("points"), block.opening, by_output)
    points = round(sum(test.points for test in tests), _POINTS_DIGITS)
    call = f'grader.check("{name}")' if block.config.get("check_cell", True) else ""
    all_or_nothing = bool(block.config.get("all_or_nothing"))
    return SourceTestedQuestion(name, points, prompt, SourceCell("code", call, call), tests, all_or_nothing)


def _points_left(block: _Block, for_tests: float) -> float:
    """What a person can give, once the tests have had their share of the question's points."""
    stated = block.config.get("points") or 0
    if block.tests and isinstance(stated, list | dict):  # these give points test by test
        return 0.0
    return max(round(read_points(stated, block.opening) - for_tests, _POINTS_DIGITS), 0.0)


def _open_placeholder_cells(cells: list[SourceCell]) -> None:
    """A given cell such as `x = None` is the students' to edit, if the solution's `x` has no place in the starter."""
    without_a_place: set[str] = set()
    for cell in cells:
        if cell.role == "answer" and cell.kind == "code":
            solved = names_in(cell.solution)
            without_a_place |= solved.binds - solved.needs - names_in(cell.starter or "").binds
    for cell in cells:
        if cell.role == "given" and names_in(cell.solution).binds & without_a_place:
            cell.role = "answer"


def _add_room_to_answer(cells: list[SourceCell]) -> None:
    """A written solution with no prompt of its own leaves a cell in which to type."""
    removed = [index for index, cell in enumerate(cells) if cell.starter is None]
    kinds = {cell.kind for cell in cells if cell.role == "answer"}
    if not kinds or (removed and "markdown" not in kinds):
        first = min([len(cells), *removed, *(index for index, cell in enumerate(cells) if cell.role == "answer")])
        cells.insert(first, SourceCell("markdown", ANSWER_PROMPT, ANSWER_PROMPT, role="answer"))


def _model_answer(cells: list[SourceCell]) -> str:
    return "\n\n".join(_as_markdown(cell) for cell in cells if cell.starter != cell.solution)


def _as_markdown(cell: SourceCell) -> str:
    return f"```python\n{cell.solution}\n```" if cell.kind == "code" else cell.with_pictures(cell.solution)


def _add_seeding(notebook: SourceNotebook) -> None:
    """otter seeds before every cell in grading: either the two global generators, or a variable of the notebook."""
    seed, generate = _group_of_settings(notebook.settings, "seed"), _group_of_settings(notebook.settings, "generate")
    variable = seed.get("variable") or generate.get("seed_variable")
    values = [seed.get("autograder_value"), generate.get("seed"), notebook.settings.get("seed")]
    if (value := next((value for value in values if isinstance(value, int)), None)) is not None:
        generators = f'__import__("numpy").random.seed({value}); __import__("random").seed({value})'
        notebook.seeding = f"{variable} = {value}" if variable else generators
    if seed.get("variable"):  # students get another value than grading uses
        assignment = rf"(?m)^([ \t]*{re.escape(str(variable))})\s*=(?!=).*"
        for cell in notebook.released:
            cell.starter = re.sub(assignment, rf"\1 = {seed.get('student_value')}", cell.starter or "")
