"""Marking one written question across the class."""

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.commands.review import forms
from grader.commands.review.visit import answer_url, file_keeper, label, page, requested_student, saved
from grader.portable.counting import counted
from grader.portable.errors import UsageError
from grader.portable.results import QuestionOutline
from grader.portable.results.marks import SCORE_DIGITS
from grader.stages.gradebook.decisions import Decision
from grader.stages.gradebook.history import rubric_score
from grader.stages.reports.notebook_html import split_cells
from grader.stages.reports.text import number

COMMENT_KEYS = "qwertyuio"  # a marker presses one of these to repeat an earlier comment

pages = Blueprint("marking", __name__)


@pages.get("/mark")
@pages.get("/mark/<question>")
def answer(question: str | None = None) -> ResponseReturnValue:
    """Show one answer to mark: that of the student whom the address names, or else the next that waits."""
    asked = _written_question(question)
    with g.book.exclusively():  # so that two markers who arrive together are not given the same answer
        if "student" in request.args or "alias" in request.args:
            student = requested_student("student")
        elif first := _first_to_mark(asked.id):
            student = g.worklist.standing(first)
        else:
            return redirect(url_for("students.home"))
        g.worklist.claim(asked.id, student.student, g.browser)
        id = student.student
        grade = g.book.grade(id)
        if not (marked := grade.question(asked.id)):
            raise UsageError(f"{label(student)} has no result for this question: grade the submission again")
        mark, stamp = g.book.decision(id, asked.id, "mark"), forms.stamp(id, asked.id, "mark")
        cells = split_cells(g.book.notebook_html(id))
        comments = _comments(asked.id)
    previous = g.worklist.neighbour(asked.id, id, backwards=True) or id
    following = g.worklist.neighbour(asked.id, id) or id
    return page(
        "answer.html",
        question=asked,
        student=student,
        answer=marked,
        mark=mark,
        stamp=stamp,
        fixed_total=bool(grade.override_reason),
        code=[cell.html for cell in cells if cell.is_code and cell.number in (marked.cell, *marked.other_cells)],
        progress=g.worklist.progress(asked.id),
        others=g.worklist.others_at(asked.id, id, g.browser),
        identical=len(g.worklist.identical(asked.id, id)),
        comments={key: text for key, text in zip(COMMENT_KEYS, comments, strict=True) if text},
        previous=g.worklist.standing(previous),
        following=g.worklist.standing(following),
    )


@pages.post("/mark")
@pages.post("/mark/<question>")
def mark(question: str | None = None) -> ResponseReturnValue:
    """Save a mark, also for identical answers if the marker asks for that, and go on to the next answer."""
    asked, student = _written_question(question), requested_student("student")
    mine = forms.typed_decision(asked.id, "mark")
    with g.book.exclusively():
        forms.require_current(student.student, mine)
        others = _with_same_answer(student.student, asked.id) if "identical" in request.form else []
        g.book.mark(student.student, asked.id, mine.score, mine.text, mine.rubric)
        _require_agreement(asked, mine)  # after the score is known to be possible; a refusal undoes the mark
        for other in others:
            g.book.mark(other, asked.id, mine.score, mine.text, mine.rubric, cause="with an identical answer")
        _put_on_free_key(asked.id, mine.text)
        g.worklist.refresh()
        if following := g.worklist.next_waiting(asked.id, after=student.student, free_for=g.browser):
            g.worklist.claim(asked.id, following, g.browser)
    file_keeper().saved(g.book, [student.student, *others])
    score = "no mark" if mine.score is None else f"{number(mine.score)} of {number(asked.points)}"
    notice = f"Saved: {score} for {label(student)}"
    if others:
        notice += f" and {counted(len(others), 'identical answer')}"
    address = answer_url(asked.id, g.worklist.standing(following)) if following else url_for("students.home")
    return saved(f"{notice}.", address)


@pages.post("/rubric")
def set_rubric_points() -> ResponseReturnValue:
    """Change the points of one line of a rubric, and with them the marks that were given by it."""
    asked, student = _written_question(), requested_student("student")
    line = forms.typed_text(request.form["line"])
    if (points := forms.typed_number("points")) is None or abs(points) > asked.points:
        raise UsageError(f"a line's points must be from -{asked.points:g} to {asked.points:g}")
    now = dict(asked.rubric).get(line, points)
    token = f"points {now}"
    if now not in (points, forms.typed_number("was")) and not forms.is_confirmed(token):
        cause = f"this line was set to {now:g} after you opened the page"
        raise forms.NeedsConfirmation(cause, token, f"Make it {points:g}")
    changed = g.book.set_rubric_points(asked.id, line, points)
    file_keeper().saved(g.book)
    return saved(f"Saved: the new points changed {counted(changed, 'mark')}.", answer_url(asked.id, student))


@pages.post("/comment-keys")
def free_comment_key() -> ResponseReturnValue:
    asked, text = _written_question(), forms.typed_text(request.form["comment"])
    with g.book.exclusively():
        _keep_comments(asked.id, ["" if comment == text else comment for comment in _comments(asked.id)])
    return saved("The key is free for the next new comment.", answer_url(asked.id, requested_student("student")))


def _written_question(question: str | None = None) -> QuestionOutline:
    """The question that the address names. An id that does not fit in a path comes in the query, as `of`."""
    id = request.args["of"] if question is None else question
    for asked in g.book.outline().questions:
        if asked.id == id and asked.written:
            return asked
    return abort(404)


def _first_to_mark(question: str) -> str | None:
    """An answer that nobody else has open, if there is one."""
    free = g.worklist.next_waiting(question, free_for=g.browser)
    return free or g.worklist.next_waiting(question) or g.worklist.neighbour(question, "")


def _with_same_answer(student: str, question: str) -> list[str]:
    """The students who gave the same answer as this one, except those who have been given a different mark."""
    own = g.book.decision(student, question, "mark")
    marks = {other: g.book.decision(other, question, "mark") for other in g.worklist.identical(question, student)}
    return [other for other, mark in marks.items() if not mark or (own and forms.is_alike(mark, own))]


def _require_agreement(asked: QuestionOutline, mine: Decision) -> None:
    """Ask the marker to confirm a score that is not the sum of the ticked lines of the rubric."""
    # Only our own page asks for this check: a program that posts marks could not answer the question.
    if "check_rubric" not in request.form or not mine.rubric or mine.score is None:
        return
    ticked = rubric_score(asked, mine.rubric)
    token = f"rubric {ticked} {mine.score}"
    if ticked != round(mine.score, SCORE_DIGITS) and not forms.is_confirmed(token):
        cause = f"the ticked lines of the rubric add up to {ticked:g}, but the score is {mine.score:g}"
        raise forms.NeedsConfirmation(cause, token, f"Save {mine.score:g} anyway")


def _comments(question: str) -> list[str]:
    """The comment on each of COMMENT_KEYS. A key keeps its comment until a marker frees it."""
    if (kept := g.book.setting(f"comments on {question}")) is None:
        used = g.book.commonest_comments(question, len(COMMENT_KEYS))
        kept = used + [""] * (len(COMMENT_KEYS) - len(used))
        _keep_comments(question, kept)
    return kept


def _keep_comments(question: str, comments: list[str]) -> None:
    g.book.set_setting(f"comments on {question}", comments)


def _put_on_free_key(question: str, text: str) -> None:
    """Put what is new in a comment on the first free key."""
    comments = _comments(question)
    for comment in sorted(filter(None, comments), key=len, reverse=True):
        text = f" {text} ".replace(f" {comment} ", " ").strip()
    if text and "" in comments:
        comments[comments.index("")] = text
        _keep_comments(question, comments)
