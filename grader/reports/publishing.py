"""Keeping the output folder's files in step with the gradebook.

Files are written while the gradebook is held, and noted as written afterwards. So two processes never write one
file at once, and whatever a killed run left unwritten is still known to be out of date.
"""

import csv
import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader import __version__
from grader.errors import UsageError
from grader.files import write_atomically
from grader.gradebook import Gradebook
from grader.reports.feedback import feedback_page
from grader.reports.overview import Overview
from grader.reports.text import number
from grader.results import Outline

_FIXED_COLUMNS = ["student", "status", "score", "max_score"]


def write_student(book: Gradebook, student: str) -> None:
    page, result = _files_of(book, student)
    with book.exclusively():
        _note_version(book)
        _write(result, json.dumps(book.final(student), indent=1) + "\n")
        _write(page, feedback_page(book, student))
        book.note_published(student)


def write_class(book: Gradebook) -> None:
    _note_version(book)
    for student, (revision, published) in book.revisions().items():
        if revision != published or not _all_present(_files_of(book, student)):
            write_student(book, student)

    table, index = book.folder / "grades.csv", book.folder / "index.html"
    with book.exclusively():
        revisions, warnings = book.revisions(), book.warnings()
        state = json.dumps([[revision for revision, _ in revisions.values()], warnings])
        stamp = hashlib.sha256(state.encode()).hexdigest()
        if book.setting("class_files") == stamp and _all_present((table, index)):
            return
        overview = Overview(book.outline(), warnings)
        with _grade_table(table, overview.outline) as rows:
            for student in revisions:
                final = book.final(student)
                overview.add(final)
                rows.writerow(_row(final, overview.outline))
        _write(index, overview.page())
        book.set_setting("class_files", stamp)


def _note_version(book: Gradebook) -> None:
    book.set_setting("pages_version", __version__, changes_pages=True)


def _files_of(book: Gradebook, student: str) -> tuple[Path, Path]:
    return book.folder / "feedback" / f"{student}.html", book.folder / "results" / f"{student}.json"


def _all_present(paths: tuple[Path, Path]) -> bool:
    # A power cut can leave a newly written file empty.
    return all(path.is_file() and path.stat().st_size for path in paths)


def _write(path: Path, content: str) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        raise UsageError(
            f"cannot write {path} ({error.strerror}): put that right and run the same command again; grades are kept"
        ) from error


@contextmanager
def _grade_table(path: Path, outline: Outline) -> Iterator[Any]:
    buffer = io.StringIO()
    rows = csv.writer(buffer)
    rows.writerow(
        _FIXED_COLUMNS + [f"{q.id} (question)" if q.id in _FIXED_COLUMNS else q.id for q in outline.questions]
    )
    yield rows
    # Excel needs the byte-order mark to read names outside ASCII. Scripts are spared it where there are none.
    text = buffer.getvalue()
    _write(path, text if text.isascii() else f"\ufeff{text}")


def _row(final: dict[str, Any], outline: Outline) -> list[str]:
    student = final["student"]
    is_formula = student.lstrip().startswith(tuple("=+-@＝＋－＠"))
    scores = {q["id"]: q["score"] for q in final["questions"] if q["status"] != "pending"}
    marks = [final["score"], final["max_score"], *(scores.get(question.id) for question in outline.questions)]
    shown = ["" if mark is None else number(mark, places=4) for mark in marks]
    return [f"'{student}" if is_formula else student, final["status"], *shown]
