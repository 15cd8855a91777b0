"""What a student is told: a whole page, or a few lines for an LMS's comment."""

from grader.stages.gradebook import Grade, Gradebook, QuestionGrade
from grader.stages.reports.notebook_html import split_cells
from grader.stages.reports.text import number, printable

# An LMS shows a comment in a narrow column, and the page has the rest.
_SUMMARY_QUESTIONS = 8
_SUMMARY_LINE_CHARACTERS = 240


def feedback_page(book: Gradebook, student: str, auto_only: bool = False, name: str = "") -> str:
    """One HTML page that needs no script and no network. `name` is shown in place of the student's own."""
    from grader.stages.reports.templating import PAGES

    grade, outline = book.grade(student, auto_only), book.outline()
    notebook = _with_faulty_lines_marked(book.notebook_html(student), grade)

    def anchor(cell: int | None, line: int | None = None) -> str:
        """The nearest place that the page really has."""
        for id in (f"cell-{cell}-{line}", f"cell-{cell}"):
            if cell and f' id="{id}">' in notebook:
                return id
        return ""

    to_fix = _to_fix(grade)
    return PAGES.get_template("feedback.html").render(
        grade=grade,
        name=name or grade.name or student,
        outline=outline,
        asked={question.id: question for question in outline.questions},
        to_fix=[question for question in to_fix if question.status != "missing"],
        unanswered=[question for question in to_fix if question.status == "missing"],
        pending=_with_status(grade, "pending"),
        held=_with_status(grade, "held"),
        without_written=auto_only and any(question.written for question in outline.questions),
        notebook=notebook,
        cells=split_cells(notebook),
        anchor=anchor,
    )


def feedback_summary(book: Gradebook, student: str, auto_only: bool = False) -> str:
    """The score and where marks were lost, as plain text."""
    grade, outline = book.grade(student, auto_only), book.outline()
    if grade.score is None:
        return f"{outline.title}: not graded yet, through no fault of yours."
    lines = [f"{outline.title}: {number(grade.score)} of {number(grade.max_score)}."]
    if auto_only and any(question.written for question in outline.questions):
        lines.append("Written questions are not included.")
    if grade.status == "unreadable":
        lines.append(f"The submission could not be read: {grade.message}")
    if grade.override_reason:
        lines.append(f"The total was set by your instructor: {grade.override_reason}")
    if grade.late.penalty:
        lines.append(f"{grade.late.note} Penalty: {number(grade.late.penalty)}.")
    lines.append(grade.comment)
    to_fix = _to_fix(grade)
    for question in to_fix[:_SUMMARY_QUESTIONS]:
        reason = question.override_reason or question.comment or question.message
        marks = f"{number(question.score)} of {number(question.max_score)}"
        lines.append(f"{question.id} ({marks}){': ' if reason else ''}{reason}")
    lists = {
        "Marks were also lost on": to_fix[_SUMMARY_QUESTIONS:],
        "Not marked yet:": _with_status(grade, "pending") + _with_status(grade, "held"),
        "Dropped for everyone:": [question for question in grade.questions if question.counting == "dropped"],
    }
    lines += [f"{title} {', '.join(q.id for q in questions)}." for title, questions in lists.items() if questions]
    return "\n".join(_one_short_line(line) for line in lines if line)


def _one_short_line(text: str) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= _SUMMARY_LINE_CHARACTERS else f"{line[: _SUMMARY_LINE_CHARACTERS - 1]}…"


def _to_fix(grade: Grade) -> list[QuestionGrade]:
    """In the assignment's order, since later answers often fail only because they call an earlier one."""
    if grade.status != "graded":
        return []
    return _with_status(grade, "partial", "failed", "missing", "timeout", "crashed")


def _with_status(grade: Grade, *statuses: str) -> list[QuestionGrade]:
    return [q for q in grade.questions if q.status in statuses and q.counting != "dropped"]


def _with_faulty_lines_marked(notebook: str, grade: Grade) -> str:
    repairs = [question.repair for question in grade.questions if question.repair]
    places = [(edit.cell, edit.line) for repair in repairs for edit in repair.edits]
    places += [(finding.origin["cell"], finding.origin["line"]) for finding in grade.findings if finding.origin]
    for cell, line in places:
        notebook = notebook.replace(f'<span id="cell-{cell}-{line}">', f'<span class="faulty" id="cell-{cell}-{line}">')
    return notebook
