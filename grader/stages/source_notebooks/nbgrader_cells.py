"""Reading an nbgrader source notebook, whose cells say what they are in their metadata."""

import ast
import dataclasses

from grader.portable.code_reading import first_line, statements
from grader.stages.source_notebooks.nbgrader_settings import Settings
from grader.stages.source_notebooks.records import (
    SourceCell,
    SourceFault,
    SourceManualQuestion,
    SourceNotebook,
    SourceTest,
    SourceTestedQuestion,
    read_points,
)
from grader.stages.source_notebooks.regions import Markers

# nbgrader overlooks a marker such as "### Begin hidden test", and so gives the tests to students.
_MISSPELT = r"|(?i:^\s*#+\s*{}[ _]+hidden[ _]+tests?\W*$)"


def read_nbgrader(name: str, cells: list[SourceCell], settings: Settings) -> SourceNotebook:
    """Give each cell its role and its starter text, and make a question of each cell that is graded."""
    _refuse_release(cells, settings)
    notebook = SourceNotebook(name, "nbgrader", cells, [])
    latest_text = prompt = ""
    for cell in cells:
        flags = cell.nbgrader
        cell.starter = _starter_text(cell, settings)
        if flags.get("solution"):
            cell.role, prompt = "answer", latest_text
        elif flags.get("grade") and cell.kind == "code":
            cell.role = "test"
        elif flags.get("locked") or flags.get("task"):
            cell.role = "locked"
        if cell.kind == "markdown" and cell.role != "answer":
            latest_text = cell.with_pictures(cell.starter)
        if flags.get("grade") or flags.get("task"):
            _refuse_unfit_id(cell, notebook)
            notebook.questions.append(_question(cell, prompt, settings))
    return notebook


def _refuse_release(cells: list[SourceCell], settings: Settings) -> None:
    """nbgrader gives each cell a checksum when it takes the solutions out."""
    answers = [cell for cell in cells if cell.nbgrader.get("solution")]
    emptied = [cell for cell in answers if settings.stub(cell.kind).split("\n")[0] in cell.solution]
    has_markers = any(settings.solution.regions(cell.solution, cell) for cell in answers)
    if emptied and not has_markers and all("checksum" in cell.nbgrader for cell in answers):
        raise SourceFault.at(emptied[0], "nbgrader released this notebook, so it lacks hidden tests: give the source")


def _starter_text(cell: SourceCell, settings: Settings) -> str:
    """The cell as students get it: without its solution, its hidden tests and its mark scheme."""
    flags, text = cell.nbgrader, cell.solution
    stub = settings.stub(cell.kind)
    hidden_tests = _hidden_markers(cell, settings)
    if hidden_tests.regions(text, cell) and not flags.get("grade") and settings["ClearHiddenTests.enforce_metadata"]:
        raise SourceFault.at(cell, "it has hidden tests, but is not marked as an autograder tests cell")
    if settings.solution.regions(text, cell):
        if not flags.get("solution") and settings["ClearSolutions.enforce_metadata"]:
            raise SourceFault.at(cell, "it has a solution region, but is not marked as an answer cell")
        text = settings.solution.replace(text, cell, lambda marker: stub)
    elif flags.get("solution"):
        text = stub
    return settings.mark_scheme.replace(hidden_tests.replace(text, cell), cell)


def _hidden_markers(cell: SourceCell, settings: Settings) -> Markers:
    markers = settings.hidden_tests
    if not cell.nbgrader.get("grade"):
        return markers
    begin, end = markers.begin + _MISSPELT.format("begin"), markers.end + _MISSPELT.format("end")
    return dataclasses.replace(markers, begin=begin, end=end)


def _refuse_unfit_id(cell: SourceCell, notebook: SourceNotebook) -> None:
    if not cell.grade_id:
        raise SourceFault.at(cell, "it is graded, but has no id")
    if any(question.id == cell.grade_id for question in notebook.questions):
        raise SourceFault.at(cell, f"an earlier graded cell has the same id, {cell.grade_id}")


def _question(cell: SourceCell, prompt: str, settings: Settings) -> SourceTestedQuestion | SourceManualQuestion:
    points = read_points(cell.nbgrader.get("points") or 0, cell)
    if cell.role == "test":
        tests = _tests(cell, points, settings)
        return SourceTestedQuestion(cell.grade_id, points, prompt, cell, tests, all_or_nothing=True)
    is_task = cell.role != "answer"
    guidance = settings.mark_scheme.contents(cell.solution, cell)
    answer = settings.mark_scheme.replace(cell.solution, cell)
    if is_task:
        prompt = cell.with_pictures(cell.starter or "")
    elif cell.kind == "code":
        guidance.append(f"```python\n{answer}\n```")
    else:
        guidance += settings.solution.contents(answer, cell) or [answer]
    for_marker = cell.with_pictures("\n\n".join(guidance))
    return SourceManualQuestion(cell.grade_id, points, prompt, [cell], for_marker, is_task)


def _tests(cell: SourceCell, points: float, settings: Settings) -> list[SourceTest]:
    """The cell is cut before its first hidden statement. The two parts run in turn, and both must pass."""
    text = settings.mark_scheme.replace(cell.solution, cell)
    if not statements(text) and statements(text.lstrip()):  # IPython used to overlook an indented first line
        text = text.lstrip()
    lines = text.split("\n")
    cut = _first_hidden_line(text, cell, settings)
    public = SourceTest("\n".join(lines[:cut]), 0.0)
    hidden = SourceTest("\n".join(lines[cut:]), 0.0, hidden=True)
    tests = [test for test in (public, hidden) if _has_code(test.source)] or [SourceTest("", 0.0)]
    tests[-1].points = points
    tests[-1].scores_itself = _shows_last_value(text)
    return tests


def _first_hidden_line(text: str, cell: SourceCell, settings: Settings) -> int:
    """The index of the line at which the hidden part starts. A statement is hidden whole if any of it is."""
    regions = [*_hidden_markers(cell, settings).regions(text, cell), *settings.solution.regions(text, cell)]
    if not regions:
        return len(text.split("\n"))
    if not statements(text) or text.lstrip().startswith("%%"):
        return 0  # such a cell cannot be cut in two
    marker = min(region.start for region in regions)
    reaching_past = [statement for statement in statements(text) if (statement.end_lineno or 0) > marker]
    return min([marker, *(first_line(statement) - 1 for statement in reaching_past)])


def _shows_last_value(text: str) -> bool:
    """As in Jupyter, a semicolon keeps the last value from being shown, and so from being taken as the score."""
    body = statements(text)
    if not body or not isinstance(last := body[-1], ast.Expr):
        return False
    last_line = text.split("\n")[(last.end_lineno or 1) - 1].encode()  # the parser counts columns in bytes
    return not last_line[last.end_col_offset :].lstrip().startswith(b";")


def _has_code(source: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in source.split("\n"))
