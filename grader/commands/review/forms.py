"""Reading a form, and refusing one that would lose somebody's work.

Each form carries a stamp of two parts: a digest of the work that the page showed, and the number of the newest
decision that it showed. A form whose stamp is out of date is not saved until the marker has seen what changed.
"""

import hashlib
import json
import math
from collections.abc import Sequence

from flask import g, request
from flask.typing import ResponseReturnValue

from grader.commands.review.visit import page
from grader.portable.errors import UsageError
from grader.stages.gradebook.decisions import Decision, Kind

_SCORES: tuple[Kind, ...] = ("mark", "override")


class NeedsConfirmation(UsageError):
    """The form is saved only if it is sent again with `token` among its `confirmed` fields."""

    def __init__(self, cause: str, token: str, button: str) -> None:
        super().__init__(cause)
        self.token, self.button = token, button


class Conflict(NeedsConfirmation):
    """Somebody saved after the page was opened."""

    def __init__(self, theirs: Decision, mine: Decision) -> None:
        cause = "a newer change was saved after you opened this page"
        super().__init__(cause, f"replace {theirs.id}", "Save mine instead")
        self.theirs, self.mine = theirs, mine


def is_confirmed(token: str) -> bool:
    """Whether the marker has already said yes to the `NeedsConfirmation` that has this token."""
    return token in request.form.getlist("confirmed")


def typed_number(field: str) -> float | None:
    """The number in a field of the form, which may have a decimal comma. None if the field is empty."""
    text = request.form.get(field, "").strip()
    if not text:
        return None
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UsageError(f"{text!r} is not a score")
    return value


def typed_text(text: str) -> str:
    """Browsers send every line break as CR LF."""
    return text.replace("\r\n", "\n")


def typed_decision(question: str, kind: Kind) -> Decision:
    score = typed_number("score") if kind in _SCORES else None
    rubric = [typed_text(line) for line in request.form.getlist("rubric")]
    return Decision(question, kind, score, typed_text(request.form.get("text", "")).strip(), rubric)


def stamp(student: str, question: str, kind: Kind, history: Sequence[Decision] | None = None) -> str:
    """The stamp for a form that is shown now. Give the student's `history` if it has been read already."""
    newest = _newest(g.book.history(student) if history is None else history, question, kind)
    work = json.dumps(g.book.basis(student, question)) if kind in _SCORES else ""
    return f"{hashlib.sha256(work.encode()).hexdigest()}.{newest.id if newest else 0}"


def require_current(student: str, mine: Decision) -> None:
    """Refuse a decision that was made without seeing the work, or a newer decision, as it now is."""
    if mine.kind not in _SCORES and "stamp" not in request.form:
        return  # the first release's comment form had none
    work_seen, _, decision_seen = request.form["stamp"].partition(".")
    history = g.book.history(student)
    work_now, _, _ = stamp(student, mine.question, mine.kind, history).partition(".")
    if work_seen != work_now:
        raise UsageError("this work was graded again or its marks changed after you opened the page: reload it")
    theirs = _newest(history, mine.question, mine.kind)
    if not theirs or decision_seen == str(theirs.id):
        return
    if theirs.kind == mine.kind and is_alike(theirs, mine):
        return  # both decided the same, so nothing is lost
    conflict = Conflict(theirs, mine)
    if not is_confirmed(conflict.token):
        raise conflict


def is_alike(one: Decision, other: Decision) -> bool:
    return (one.score, one.text, one.rubric) == (other.score, other.text, other.rubric)


def refused(error: UsageError) -> ResponseReturnValue:
    """The cause, with the choices that the marker has. The pages' script shows it inside the form."""
    if "worklist" not in g:  # the gradebook itself could not be opened
        return str(error), 503, {"Content-Type": "text/plain; charset=utf-8"}
    conflict = error if isinstance(error, Conflict) else None
    choice = error if isinstance(error, NeedsConfirmation) else None
    return page("refused.html", cause=str(error), conflict=conflict, choice=choice), 409 if conflict else 400


def _newest(history: Sequence[Decision], question: str, kind: Kind) -> Decision | None:
    rivals = _SCORES if kind in _SCORES else (kind,)  # a mark and an override decide the same score
    return next((d for d in reversed(history) if d.question == question and d.kind in rivals), None)
