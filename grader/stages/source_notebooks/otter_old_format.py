"""The master notebooks of otter 3 and earlier, rewritten with the block markers of later versions.

There a question is a Markdown cell that holds its configuration in a fence. Its answer is the next cell, and its
tests are the cells after that which start with a comment such as `# TEST`.
"""

import dataclasses
import re

from grader.stages.source_notebooks.otter_cells import ANSWER_PROMPT, IGNORED_CELL
from grader.stages.source_notebooks.records import SourceCell, SourceFault

OLD_CONFIG = re.compile(r"(?ms)^[ \t]*```[ \t]*\n\s*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_TEST = re.compile(r'(?i)##?\s*(hidden\s*)?test|"""\s*#\s*BEGIN\s*TEST\s*CONFIG')
_WRITTEN_SOLUTION = re.compile(r"(?im)^\s*(<strong>|\*\*)solution:?(</strong>|\*\*)")


def with_blocks(cells: list[SourceCell]) -> list[SourceCell]:
    """The cells of an old master notebook, in the form that `read_otter` takes."""
    waiting = [cell for cell in cells if not IGNORED_CELL.match(cell.solution)]
    rewritten = []
    while waiting:
        cell = waiting.pop(0)
        config = OLD_CONFIG.search(cell.solution) if cell.kind == "markdown" else None
        if re.search(r"<!--\s*BEGIN QUESTION\n", cell.solution):
            raise SourceFault.at(
                cell, "its question is commented out, so otter released this notebook: give the master"
            )
        if config and config[1] == "ASSIGNMENT":
            rewritten.append(_marker(f"ASSIGNMENT CONFIG\n{config[2]}", cell))
        elif config:
            text = dataclasses.replace(cell, solution=OLD_CONFIG.sub("", cell.solution).strip())
            is_manual = bool(re.search(r"(?im)^manual:\s*(true|yes)", config[2]))
            rewritten += [_marker(f"BEGIN QUESTION\n{config[2]}", cell), text]
            rewritten += [*_take_answer_and_tests(waiting, is_manual), _marker("END QUESTION", cell)]
        elif _is_test(cell):
            raise SourceFault.at(cell, "this test does not follow a question's answer")
        elif _is_written_solution(cell):
            rewritten.append(dataclasses.replace(cell, solution=ANSWER_PROMPT))
        else:
            rewritten.append(cell)
    return rewritten


def _take_answer_and_tests(waiting: list[SourceCell], is_manual: bool) -> list[SourceCell]:
    prompts, answers, tests = [], [], []
    while is_manual and waiting and _is_plain_text(waiting[0]):
        prompts.append(waiting.pop(0))
    if waiting and (_is_written_solution(waiting[0]) or (waiting[0].kind == "code" and not _is_test(waiting[0]))):
        answers.append(waiting.pop(0))
    while waiting and _is_test(waiting[0]):
        tests.append(waiting.pop(0))
    cells = []
    for name, inner in (("PROMPT", prompts), ("SOLUTION", answers), ("TESTS", tests)):
        if inner:
            cells += [_marker(f"BEGIN {name}", inner[0]), *inner, _marker(f"END {name}", inner[0])]
    return cells


def _marker(text: str, at: SourceCell) -> SourceCell:
    return SourceCell("raw", f"# {text}", None, at.number)


def _is_test(cell: SourceCell) -> bool:
    return cell.kind == "code" and bool(_TEST.match(cell.solution))


def _is_written_solution(cell: SourceCell) -> bool:
    return cell.kind == "markdown" and bool(_WRITTEN_SOLUTION.search(cell.solution))


def _is_plain_text(cell: SourceCell) -> bool:
    return cell.kind == "markdown" and not _is_written_solution(cell) and not OLD_CONFIG.search(cell.solution)
