"""What every page shares. For the length of a request, `g` holds the gradebook and who is using it."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from flask import current_app, flash, g, get_flashed_messages, redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.commands.review.files import FileKeeper
from grader.stages.gradebook.worklist import Standing
from grader.stages.reports.templating import environment

_ALIAS_SHOWN = 6  # characters: enough to tell a class apart by eye
_FITS_A_PATH = re.compile(r"\w[\w .-]*")


def file_keeper() -> FileKeeper:
    return current_app.extensions["files"]


def requested_student(field: str) -> Standing:
    """The student whom the request names: by id in `field`, or by alias, so that an address gives no name away."""
    if alias := request.values.get("alias"):
        return g.worklist.standing(alias=alias)
    return g.worklist.standing(request.values[field])


def label(student: Standing) -> str:
    """What the pages call a student."""
    if g.anonymous:
        return f"Student {student.alias[:_ALIAS_SHOWN].upper()}"
    return student.name or student.student


def student_url(endpoint: str, student: Standing) -> str:
    return url_for(endpoint, alias=student.alias) if g.anonymous else url_for(endpoint, id=student.student)


def answer_url(question: str, student: Standing | None = None) -> str:
    """The address of a student's answer. Without a student, it leads to the next answer that needs a marker."""
    values: dict[str, Any] = {"question" if _FITS_A_PATH.fullmatch(question) else "of": question}
    if student:
        values |= {"alias": student.alias} if g.anonymous else {"student": student.student}
    return url_for("marking.answer", **values)


def saved(notice: str, address: str) -> ResponseReturnValue:
    """Go on to a page that shows the notice. The pages' script goes there by itself, so it only needs the address."""
    flash(notice)
    return ("", 204, {"Location": address}) if "X-Requested-With" in request.headers else redirect(address, 303)


def page(name: str, **values: Any) -> str:
    return _TEMPLATES.get_template(name).render(values, outline=g.book.outline())


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M %Z}"


_TEMPLATES = environment(Path(__file__).with_name("templates"))
_TEMPLATES.filters["local_time"] = _local_time
_TEMPLATES.globals |= {"g": g, "request": request, "url_for": url_for, "notices": get_flashed_messages}
_TEMPLATES.globals |= {"label": label, "student_url": student_url, "answer_url": answer_url, "files": file_keeper}
