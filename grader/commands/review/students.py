"""The list of the class, and the pages of one student: scores, comments and history."""

from functools import partial

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from grader.commands.review import forms
from grader.commands.review.visit import file_keeper, label, page, requested_student, saved, student_url
from grader.portable.errors import UsageError
from grader.stages.gradebook import TOTAL
from grader.stages.gradebook.decisions import in_force
from grader.stages.gradebook.history import AboveMaximum
from grader.stages.reports import feedback_page
from grader.stages.reports.notebook_html import split_cells

pages = Blueprint("students", __name__)


@pages.get("/")
def home() -> str:
    written = [question for question in g.book.outline().questions if question.written]
    progress = [(q, g.worklist.progress(q.id), g.worklist.marked_by(q.id)) for q in written]
    return page("home.html", students=g.worklist.standings(), progress=progress, absent=g.book.setting("absent"))


@pages.get("/student")
def scores() -> str:
    return _student_page("student.html")


@pages.get("/notebook")
def notebook() -> str:
    return _student_page("notebook.html", cells=split_cells(g.book.notebook_html(requested_student("id").student)))


@pages.get("/feedback")
def feedback() -> str:
    student = requested_student("id")
    return feedback_page(g.book, student.student, name=label(student))


@pages.post("/student")
def decide() -> ResponseReturnValue:
    """Save one form of a student's pages. Each action returns what it saved, in words for the notice."""
    student, question, kind = requested_student("id"), request.form["question"], request.form["kind"]
    action = {"comment": _comment, "cell": _comment_on_cell, "confirm": _confirm}.get(kind, _override)
    with g.book.exclusively():
        before = len(g.book.history(student.student))
        what = action(student.student, question)
        has_changed = len(g.book.history(student.student)) > before
    file_keeper().saved(g.book, [student.student])
    address = student_url(".notebook" if kind == "cell" else ".scores", student)
    return saved(f"Saved {what}." if has_changed else f"Nothing had changed in {what}.", address)


def _student_page(name: str, **values: object) -> str:
    student = requested_student("id")
    with g.book.database.transaction(write=False):  # the stamps must be those of what is shown
        history = g.book.history(student.student)
        return page(
            name,
            student=student,
            grade=g.book.grade(student.student),
            history=history,
            decisions=in_force(history),
            stamp=partial(forms.stamp, student.student, history=history),
            **values,
        )


def _name(question: str) -> str:
    return "the total" if question == TOTAL else question


def _comment(student: str, question: str) -> str:
    mine = forms.typed_decision(question, "comment")
    forms.require_current(student, mine)
    g.book.comment(student, question, mine.text)
    return f"the comment on {question}" if question else "the comment"


def _comment_on_cell(student: str, cell: str) -> str:
    cells = {str(shown.number) for shown in split_cells(g.book.notebook_html(student))}
    if cell not in cells and not g.book.decision(student, cell, "cell"):
        raise UsageError(f"the notebook has no cell {cell}")
    mine = forms.typed_decision(cell, "cell")
    forms.require_current(student, mine)
    g.book.comment_on_cell(student, int(cell), mine.text)
    return f"the comment on cell {cell}"


def _confirm(student: str, question: str) -> str:
    if request.form["stamp"] != forms.stamp(student, question, "override"):
        raise UsageError("this score was changed after you opened the page: reload it")
    g.book.confirm(student, question)
    return f"your confirmation of {_name(question)}"


def _override(student: str, question: str) -> str:
    mine = forms.typed_decision(question, "override")
    forms.require_current(student, mine)
    token = f"above {mine.score}"
    try:
        g.book.override(student, question, mine.score, mine.text, above_maximum=forms.is_confirmed(token))
    except AboveMaximum as error:
        raise forms.NeedsConfirmation(str(error), token, f"Give {mine.score:g} anyway") from error
    return f"the override of {_name(question)}" if mine.score is not None else f"{_name(question)} with no override"
