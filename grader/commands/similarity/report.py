"""From a gradebook to the ranked pairs, and the page that shows each pair side by side."""

import html
import re
from collections.abc import Sequence
from pathlib import Path

from grader.commands.similarity.ranking import Comparison, Pair, Writing
from grader.portable.results import Cell
from grader.stages.files import write_atomically
from grader.stages.gradebook import Gradebook
from grader.stages.reports.notebook_html import split_cells
from grader.stages.reports.templating import environment

PAGE = "similar.html"
PAIRS_SHOWN = 100  # side by side; the rest are only listed, to keep the page light
_DIGEST = re.compile("[0-9a-f]+")  # of what an answer returned. Failing the same tests, as blanks do, is no evidence


def compare_class(book: Gradebook, given: Sequence[Cell] = ()) -> list[Pair]:
    """Rank the pairs of a graded class, and write their page into its output folder.

    `given` are cells that the students had from the instructor, beside today's starter.
    """
    outline = book.outline()
    writings = []
    for grade in book.grades():
        if not book.recipients_of(grade.student):
            continue  # a member's own copy of a group's work
        prose = {question.id: question.answer for question in grade.questions if question.answer}
        # A known mistake is one that the author expected many to make.
        unexpected = (q for q in grade.questions if not q.mistake and q.automatic_score < q.max_score)
        wrong = (question for question in unexpected if _DIGEST.fullmatch(question.behaviour))
        code = _code_in(book.notebook_html(grade.student))
        writings.append(Writing(grade.student, code, prose, {question.id: question.behaviour for question in wrong}))
    prompts = "\n".join(question.prompt for question in outline.questions)
    given_code = [*(book.setting("starter") or ()), *(cell.source for cell in given if cell.kind == "code")]
    comparison = Comparison(writings, given_code, prompts)
    pairs = comparison.pairs()
    names = {student: book.origin(student).name or student for student in comparison.writings}
    template = environment(Path(__file__).with_name("templates")).get_template(PAGE)
    page = template.render(outline=outline, pairs=pairs, shown=PAIRS_SHOWN, comparison=comparison, names=names)
    write_atomically(book.folder / PAGE, page)
    return pairs


def _code_in(notebook: str) -> dict[int, str]:
    """The gradebook keeps a notebook as it is shown, so each cell's code is read back from there."""
    code = {}
    for cell in split_cells(notebook):
        if shown := re.search('<pre class="code">(.*?)</pre>', cell.html, re.DOTALL):
            code[cell.number] = html.unescape(re.sub("<[^>]*>", "", shown[1]))
    return code
