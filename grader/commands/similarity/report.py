"""From a gradebook to the ranked pairs, and the page that shows each pair side by side."""

import html
import re
from pathlib import Path

from grader.commands.similarity.ranking import Comparison, Pair, Writing
from grader.stages.files import write_atomically
from grader.stages.gradebook import Gradebook
from grader.stages.reports.notebook_html import split_cells
from grader.stages.reports.templating import environment

PAGE = "similar.html"
PAIRS_SHOWN = 100  # side by side; the rest are only listed, to keep the page light


def compare_class(book: Gradebook) -> list[Pair]:
    """Rank the pairs of a graded class, and write their page into its output folder."""
    outline = book.outline()
    writings = []
    for grade in book.grades():
        if not book.recipients_of(grade.student):
            continue  # a member's own copy of a group's work
        prose = {question.id: question.answer for question in grade.questions if question.answer}
        # A known mistake is one that the author expected many to make.
        wrong = (q for q in grade.questions if q.behaviour and not q.mistake and q.automatic_score < q.max_score)
        code = _code_in(book.notebook_html(grade.student))
        writings.append(Writing(grade.student, code, prose, {question.id: question.behaviour for question in wrong}))
    prompts = "\n".join(question.prompt for question in outline.questions)
    comparison = Comparison(writings, book.setting("starter") or (), prompts)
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
