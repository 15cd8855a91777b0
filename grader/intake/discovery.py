"""Finding who handed in what."""

import contextlib
import hashlib
import os
import re
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError
from grader.intake import limits
from grader.intake.bundle import DOCUMENTS, Submission, listed
from grader.intake.downloads import lms_submissions
from grader.intake.entries import Entry, file_entry, folder_entries, moved, printable, zip_entries
from grader.intake.limits import Unreadable
from grader.intake.naming import recognise
from grader.intake.notebook import read_notebook
from grader.intake.roster import read_roster
from grader.results import Origin

_ID_BYTES = 200
_FORBIDDEN = re.compile(
    r'[/\\<>:"|?*]|[. ]\Z|\A(?=(?i:con|prn|aux|nul|com\d|lpt\d)(\.|\Z))' if os.name == "nt" else r"[/\\]"
)


@dataclass
class Intake:
    submissions: list[Submission]
    warnings: list[str]


def find_submissions(path: Path, roster: Path | None = None, exclude: Collection[Path] = ()) -> Intake:
    """The submissions in a folder, a zip or one notebook. `exclude` names what is no part of them."""
    grade_file = read_roster(roster) if roster else None
    canvas_ids = set(grade_file.values("ID")) if grade_file else set()
    warnings: list[str] = []
    entries = _entries(path, [*exclude, *filter(None, [roster])])
    lms, labels = recognise(_items(entries), canvas_ids)
    if not lms and (inner := _inside_wrapper(entries)):
        lms, labels = recognise(_items(inner), canvas_ids)
        if lms:
            entries = inner
        elif path.is_file() and _is_a_class(inner):
            warnings.append(f"{printable(entries[0].parts[0])}/ was read as the class's folder, not as one student's")
            entries = inner

    named = [(labels[entry.parts[0]], entry) for entry in entries if entry.parts[0] in labels]
    submissions = lms_submissions(lms, named, grade_file, warnings) if lms else []
    plain, strays = _plain_submissions([entry for entry in entries if entry.parts[0] not in labels], bool(lms))
    if len(submissions + plain) == 1 and not (lms and path.is_dir()):
        only = (submissions + plain)[0]
        only.entries, strays = [*only.entries, *strays], []
    if lms and plain:
        warnings.append(
            f"not named as {lms.title()} names them: {listed([printable(s.origin.student) for s in plain])}"
        )
    if strays:
        warnings.append(f"not any student's, so not used: {listed([entry.name for entry in strays])}")
    if not submissions and not any(entry.holds_work or entry.kind == "unsafe" for entry in entries):
        raise UsageError(f"no notebooks in {path}")
    submissions += plain
    _make_ids_safe(submissions, warnings)
    return Intake(sorted(submissions, key=lambda submission: submission.origin.student), warnings)


def _entries(path: Path, exclude: Collection[Path]) -> list[Entry]:
    if path.is_dir():
        return folder_entries(path, exclude)
    if not path.is_file():
        raise UsageError(f"{path} is not a folder or an ordinary file" if path.exists() else f"{path} does not exist")
    entry = file_entry(str(path.resolve()), (path.name,))
    if entry.is_notebook:
        return [entry, *_imported_neighbours(entry, path.parent)]
    stream = path.open("rb")
    try:
        entries = zip_entries(stream, limits.CLASS_INDEX_BYTES)
    except Unreadable as cause:
        stream.close()
        raise UsageError(f"{path} is neither a folder nor a notebook, and {cause}") from None
    # The zip stays open for as long as anything can read from it.
    if opener := next((entry.opener for entry in entries if entry.opener), None):
        weakref.finalize(opener.func.__self__, stream.close)  # type: ignore[attr-defined]
    else:
        stream.close()
    if escape := next((entry for entry in entries if entry.parts[0] == ".."), None):
        raise UsageError(f"{path} was refused: {escape.cause[:400]}")
    return entries


def _imported_neighbours(notebook: Entry, folder: Path) -> list[Entry]:
    """The modules beside a lone notebook that it imports. The rest of that folder may be anybody's."""
    modules = {path.stem: path for path in folder.glob("*.py")}
    found = []
    with contextlib.suppress(Unreadable):
        sources = [cell.source for cell in read_notebook(notebook.read(limits.FILE_BYTES))] if modules else []
        while sources:
            lines = (line for line in sources.pop().splitlines() if "import" in line or "%run" in line)
            for name in sorted({word for line in lines for word in re.findall(r"\w+", line)} & modules.keys()):
                found.append(file_entry(str(modules.pop(name)), (f"{name}.py",)))
                with contextlib.suppress(Unreadable):
                    sources.append(found[-1].read(limits.HELPER_BYTES).decode(errors="replace"))
    return found


def _items(entries: list[Entry]) -> set[str]:
    """The top-level names that could be a student's."""
    return {entry.parts[0] for entry in entries if len(entry.parts) > 1 or entry.suffix not in (".csv", ".xls", ".md")}


def _inside_wrapper(entries: list[Entry]) -> list[Entry]:
    """The contents of the one folder that holds all the work, if there is such a folder."""
    tops = {entry.parts[0] for entry in entries if len(entry.parts) > 1 or entry.holds_work}
    return [moved(entry, entry.parts[1:]) for entry in entries if len(entry.parts) > 1] if len(tops) == 1 else []


def _is_a_class(entries: list[Entry]) -> bool:
    work = [entry for entry in entries if entry.holds_work]
    return len({entry.parts[0] for entry in work}) > 1 or any(len(entry.parts) > 1 for entry in work)


def _plain_submissions(entries: list[Entry], in_download: bool) -> tuple[list[Submission], list[Entry]]:
    """Students named `<id>.ipynb`, `<id>.zip` or `<id>/`, and the files that are nobody's."""
    students: dict[str, list[Entry]] = defaultdict(list)
    loose = []
    for entry in entries:
        top = entry.parts[0]
        if len(entry.parts) > 1:
            students[top].append(moved(entry, entry.parts[1:]))
        elif entry.kind == "folder":
            students.setdefault(top, [])
        elif entry.is_notebook:
            students[top[: top.lower().rindex(".ipynb")]].append(entry)
        elif top.lower() != "index.html":
            loose.append(entry)
    strays = []
    # A document makes a student of its own, so that a PDF handed in by mistake is reported.
    for entry in sorted(loose, key=lambda entry: entry.suffix != ".zip"):
        stem = os.path.splitext(entry.parts[0])[0].removesuffix(".tar")
        is_document = entry.suffix in DOCUMENTS or entry.name.endswith(".tar.gz") or (entry.cause and not entry.suffix)
        if stem in students or entry.suffix == ".zip" or (is_document and not in_download):
            students[stem].append(entry)
        else:
            strays.append(entry)
    return [Submission(Origin(id), files) for id, files in students.items()], strays


def _make_ids_safe(submissions: list[Submission], warnings: list[str]) -> None:
    """Give each student a file name of their own, on any disk. An id that is one already stays as it is."""
    rivals: dict[str, list[Origin]] = defaultdict(list)
    for submission in submissions:
        rivals[unicodedata.normalize("NFC", submission.origin.student.casefold())].append(submission.origin)
    for plainest, origins in rivals.items():
        keeper = next((origin for origin in origins if origin.student == plainest or len(origins) == 1), None)
        for origin in origins:
            given = origin.student
            safe = _FORBIDDEN.sub("_", printable(given)).lstrip(".").encode()[:_ID_BYTES].decode(errors="ignore")
            if origin is not keeper or safe != given or not safe:
                identity = ascii((given, origin.lms, origin.key, origin.details.get("prefix")))
                origin.student = f"{safe}~{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
                origin.details["id"] = printable(given)
                warnings.append(f"{printable(given)} is called {origin.student}, to have a file name of its own")
