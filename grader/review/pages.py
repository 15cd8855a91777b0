"""The review pages, and the forms that they send."""

import hashlib
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import UsageError
from grader.gradebook import TOTAL
from grader.reports import feedback_page, write_class
from grader.reports.templating import environment

_REUSABLE_COMMENTS = 9
_TEMPLATES = environment(Path(__file__).with_name("templates"))

pages = Blueprint("review", __name__, static_folder="static")


def _page(name: str, **values: Any) -> str:
    return _TEMPLATES.get_template(name).render(values, outline=g.book.outline(), url_for=url_for)


def _finals() -> list[dict[str, Any]]:
    return [g.book.final(student) for student in g.book.students()]


def _answers(finals: list[dict[str, Any]], question: str) -> list[dict[str, Any]]:
    """The class's answers to one written question. Blank ones already have their zero."""
    asked = ({**q, "student": final["student"]} for final in finals for q in final["questions"] if q["id"] == question)
    answers = [answer for answer in asked if answer["answer"] or answer["status"] != "missing"]
    return [{**answer, "waiting": answer["status"] == "pending" or bool(answer["flag"])} for answer in answers]


def _stamp(student: str, question: str) -> str:
    return hashlib.sha256(json.dumps(g.book.basis(student, question)).encode()).hexdigest()


def _require_unchanged(student: str, question: str) -> None:
    if request.form["stamp"] != _stamp(student, question):
        raise UsageError("this work was graded again after the page was opened: reload it and look again")


def _score() -> float | None:
    text = request.form.get("score", "").strip()
    try:
        score = float(text.replace(",", ".")) if text else None
    except ValueError:
        score = math.nan
    if score is not None and not math.isfinite(score):
        raise UsageError(f"{text!r} is not a score")
    return score


@pages.errorhandler(UsageError)
def refused(error: UsageError) -> ResponseReturnValue:
    return _page("refused.html", cause=str(error), typed=request.form.get("text", "")), 400


@pages.get("/")
def home() -> str:
    finals = _finals()
    progress = [(q, _answers(finals, q.id)) for q in g.book.outline().questions if q.written]
    return _page("home.html", finals=finals, progress=progress)


@pages.get("/mark/<question>")
def answer(question: str) -> ResponseReturnValue:
    asked = next((q for q in g.book.outline().questions if q.id == question and q.written), None) or abort(404)
    answers = _answers(_finals(), question)
    wanted = (a["student"] == request.args["student"] if "student" in request.args else a["waiting"] for a in answers)
    at = next((number for number, is_wanted in enumerate(wanted) if is_wanted), 0)
    if not answers:
        return redirect(url_for(".home"))
    comments = Counter(mark.text for a in answers for mark in _marks(a["student"], question)[-1:] if mark.text)
    return _page(
        "answer.html",
        question=asked,
        answers=answers,
        at=at,
        mark=next(reversed(_marks(answers[at]["student"], question)), None),
        stamp=_stamp(answers[at]["student"], question),
        comments=[text for text, _ in comments.most_common(_REUSABLE_COMMENTS)],
    )


def _marks(student: str, question: str) -> list[Any]:
    return [
        decision for decision in g.book.history(student) if (decision.question, decision.kind) == (question, "mark")
    ]


@pages.post("/mark/<question>")
def mark(question: str) -> ResponseReturnValue:
    student = request.form["student"]
    with g.book.exclusively():
        _require_unchanged(student, question)
        g.book.mark(student, question, _score(), request.form.get("text", ""), request.form.getlist("rubric"))
    write_class(g.book)
    waiting = [a["student"] for a in _answers(_finals(), question) if a["waiting"] and a["student"] != student]
    if following := [other for other in waiting if other > student] or waiting:
        return redirect(url_for(".answer", question=question, student=following[0]), 303)
    return redirect(url_for(".home"), 303)


@pages.get("/student")
def student() -> str:
    final = g.book.final(id := request.args["id"])
    stamps = {question: _stamp(id, question) for question in [TOTAL, *(q["id"] for q in final["questions"])]}
    return _page("student.html", final=final, stamps=stamps, history=g.book.history(id)[::-1])


@pages.post("/student")
def decide() -> ResponseReturnValue:
    id, question, text = request.args["id"], request.form["question"], request.form.get("text", "")
    with g.book.exclusively():
        if request.form["kind"] == "comment":
            g.book.comment(id, question, text)
        else:
            _require_unchanged(id, question)
            g.book.override(id, question, _score(), text)
    write_class(g.book)
    return redirect(url_for(".student", id=id), 303)


@pages.get("/feedback")
def feedback() -> str:
    return feedback_page(g.book, request.args["id"])
