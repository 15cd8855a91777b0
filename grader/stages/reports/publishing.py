"""Keeping the output folder's files in step with the gradebook.

Files are written while the gradebook is locked, and noted as written afterwards. So two processes never write one
file at once, and whatever a killed run left unwritten is still known to be out of date.
"""

import csv
import hashlib
import io
import json
from collections.abc import Collection, Iterable
from pathlib import Path

from grader import __version__
from grader.portable.errors import UsageError
from grader.portable.results import Outline
from grader.portable.results.marks import GRADE_COLUMNS, SCORE_DIGITS
from grader.stages.files import write_atomically
from grader.stages.gradebook import Grade, Gradebook, published
from grader.stages.reports.feedback import feedback_page
from grader.stages.reports.overview import Overview
from grader.stages.reports.text import number

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def write_student(book: Gradebook, student: str) -> None:
    """Write one submission's feedback page and results file, with a copy for each member of its group."""
    with book.exclusively():
        _note_version(book)
        _keep_csv_lines(book, student)
        result, page = book.final(student), feedback_page(book, student)
        for id in _file_names(book, student):
            page_path, result_path = _files_of(book, id)
            _write(result_path, json.dumps({**result, "student": id, "submission": student}, indent=1) + "\n")
            _write(page_path, page)
        published.note_published(book, student)


def remove_student(book: Gradebook, student: str) -> None:
    """Take a submission out of the gradebook, with its files and those of its group's members."""
    with book.exclusively():
        paths = [path for id in _file_names(book, student) for path in _files_of(book, id)]
        book.remove(student)
        for path in paths:
            path.unlink(missing_ok=True)


def write_changes(book: Gradebook, students: Collection[str] | None = None) -> None:
    """Write grades.csv, and the files of everyone whose grade changed, or of `students` alone.

    A file that cannot be written does not stop the others: its error is raised at the end.
    """
    failure = None
    for student in published.unpublished(book):
        if students is not None and student not in students:
            _keep_csv_lines(book, student)
            continue
        try:
            write_student(book, student)
        except UsageError as error:
            failure = error
            _keep_csv_lines(book, student)
    with book.exclusively():
        _write_grades_csv(book)
    if failure:
        raise failure


def _write_grades_csv(book: Gradebook) -> None:
    ids = [question.id for question in book.outline().questions]
    titles = [f"{id} (question)" if id in GRADE_COLUMNS else _as_text(id) for id in ids]
    text = _csv_line([*GRADE_COLUMNS, *titles]) + published.csv_lines(book)
    # Excel needs the byte-order mark to read names outside ASCII. Scripts are spared it where there are none.
    content = (text if text.isascii() else f"\ufeff{text}").encode(errors="replace")
    path = book.folder / "grades.csv"
    if not _holds_already(path, content):
        _write(path, content)


def write_class_page(book: Gradebook) -> None:
    """Write index.html if it is out of date. Markers can go on saving while it is put together."""
    path = book.folder / "index.html"
    with book.database.transaction(write=False):
        has_similar = (book.folder / "similar.html").is_file()
        state = [published.class_revision(book), book.warnings(), book.setting("absent"), book.setting("unused")]
        stamp = hashlib.sha256(json.dumps([*state, has_similar]).encode()).hexdigest()
        if book.setting("class_files") == stamp and _is_present(path):
            return
        page = Overview(book).page(has_similar)
    with book.exclusively():
        _write(path, page)
        book.set_setting("class_files", stamp)


def write_class(book: Gradebook) -> None:
    """Bring every file of the output folder up to date, including any that was deleted."""
    _note_version(book)
    for student in book.students():
        if not all(_is_present(path) for id in _file_names(book, student) for path in _files_of(book, id)):
            published.note_missing(book, student)
    try:
        write_changes(book)
    finally:
        write_class_page(book)


def _note_version(book: Gradebook) -> None:
    """After an upgrade of the grader, every page counts as out of date."""
    book.set_setting("pages_version", __version__, changes_pages=True)


def _file_names(book: Gradebook, student: str) -> set[str]:
    """The ids under which this submission's files are written: its own, and those of its group's members."""
    # Work that counts for nobody leaves its student's files to the group that they are now in.
    recipients = {origin.student for origin in book.recipients_of(student)}
    return recipients | {student} if recipients else set()


def _files_of(book: Gradebook, id: str) -> tuple[Path, Path]:
    return book.folder / "feedback" / f"{id}.html", book.folder / "results" / f"{id}.json"


def _is_present(path: Path) -> bool:
    # A power cut can leave a newly written file empty.
    return path.is_file() and path.stat().st_size > 0


def _holds_already(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _write(path: Path, content: str | bytes) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        # `write_atomically` rewords a refusal, and the system's own words are then in its cause.
        reason = error.strerror or getattr(error.__cause__, "strerror", str(error))
        raise UsageError(
            f"cannot write {path} ({reason}): if another program has it open, close it there; grades are kept"
        ) from error


def _keep_csv_lines(book: Gradebook, student: str) -> None:
    """Store this submission's lines of grades.csv, so that writing that file need not work out every grade again."""
    with book.exclusively():
        cells = _csv_cells(book.grade(student), book.outline())
        ids = [origin.student for origin in book.recipients_of(student)]
        published.set_csv_lines(book, student, {id: _csv_line([_as_text(id), *cells]) for id in ids})


def _csv_cells(grade: Grade, outline: Outline) -> list[str]:
    scores = {q.id: q.score for q in grade.questions if q.status not in ("pending", "held")}
    marks = [grade.score, grade.max_score, *(scores.get(question.id) for question in outline.questions)]
    return [grade.status, *("" if mark is None else number(mark, places=SCORE_DIGITS) for mark in marks)]


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _csv_line(cells: Iterable[str]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(cells)
    return buffer.getvalue()
