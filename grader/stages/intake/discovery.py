"""Finding who handed in what."""

import contextlib
import hashlib
import os
import re
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.intake import limits, nbgrader_layout
from grader.stages.intake.bundle import DOCUMENTS, Submission, listed
from grader.stages.intake.downloads import Downloaded, lms_submissions
from grader.stages.intake.entries import Entry, file_entry, folder_entries, moved, printable, zip_entries
from grader.stages.intake.ipynb import read_notebook
from grader.stages.intake.limits import Unreadable
from grader.stages.intake.scripts import imported_words, read_script
from grader.stages.lms import recognise
from grader.stages.lms.roster import Roster, read_roster
from grader.stages.lms.system import Label, Lms

_ID_BYTES = 200  # a file's name may have 255, and an id gets a hash and an extension
_SCRIPTS_OF_ONE_STUDENT = 10  # more loose scripts than this are a class
_WHY_NOBODYS = "it is neither a notebook nor a script, and its name is no student's"
# What a file's name cannot hold. Windows also forbids a last dot or space, and the names of its devices.
_FORBIDDEN = re.compile(
    r'[/\\<>:"|?*]|[. ]\Z|\A(?=(?i:con|prn|aux|nul|com\d|lpt\d)(\.|\Z))' if os.name == "nt" else r"[/\\]"
)


class NoNotebooks(UsageError):
    """Nothing in the folder or zip could be anybody's work."""


@dataclass
class Intake:
    """The submissions that were found, and what the instructor should be told about finding them."""

    submissions: list[Submission]
    warnings: list[str]
    unused: dict[str, str] = field(default_factory=dict)  # why each file that is no student's was left out
    is_nbgrader_layout: bool = False
    loose: list[Entry] = field(default_factory=list)  # the files at the top, but for those that an LMS has named

    def for_assignment(self, name: str) -> list[Submission]:
        """The submissions, less the folders that nbgrader collected for other assignments."""
        if self.is_nbgrader_layout:
            return nbgrader_layout.for_assignment(self.submissions, name, self.warnings)
        return self.submissions


def find_submissions(path: Path, roster: Path | None = None, exclude: Collection[Path] = ()) -> Intake:
    """The submissions in a folder, a zip or one notebook. `exclude` names what is no part of them."""
    grade_file = read_roster(roster) if roster else None
    warnings: list[str] = []
    entries = _entries(path, [*exclude, roster] if roster else exclude)
    outermost = entries
    submitted = nbgrader_layout.inside_submitted(entries)
    entries = submitted or entries
    lms, labels = recognise(_top_level_names(entries), grade_file)
    if not lms and not submitted and (inner := _inside_wrapper(entries)):
        lms, labels = recognise(_top_level_names(inner), grade_file)
        if lms:
            entries = inner
        elif path.is_file() and _is_a_class(inner):
            warnings.append(f"{printable(entries[0].parts[0])}/ was read as the class's folder, not as one student's")
            entries = inner

    if lms:
        labels |= _labels_of_data(lms, labels, entries, grade_file)
    named = [Downloaded(labels[entry.parts[0]], entry) for entry in entries if entry.parts[0] in labels]
    submissions = lms_submissions(lms, named, grade_file, warnings) if lms else []
    unnamed = [entry for entry in entries if entry.parts[0] not in labels]
    plain, strays = _plain_submissions(unnamed, bool(lms))
    if len(submissions + plain) == 1 and not (lms and path.is_dir()):
        [only] = submissions + plain  # with one student, every loose file is theirs
        only.entries, strays = [*only.entries, *strays], []
    if lms and plain:
        misnamed = listed([printable(submission.origin.student) for submission in plain])
        warnings.append(f"These are graded, though they are not named as {lms.title} names them: {misnamed}.")
    if not submissions and not any(entry.holds_work or entry.is_script or entry.kind == "unsafe" for entry in entries):
        raise NoNotebooks(f"no notebooks in {path}")
    submissions += plain
    make_ids_safe([submission.origin for submission in submissions], warnings)
    submissions.sort(key=lambda submission: submission.origin.student)
    unused = {entry.name: entry.cause or _WHY_NOBODYS for entry in strays}
    warnings += [f"{name} was not used: {cause}." for name, cause in unused.items()]
    collected = bool(submitted) or path.resolve().name == "submitted" or nbgrader_layout.has_timestamps(submissions)
    top = (entry for entry in dict.fromkeys([*outermost, *unnamed]) if len(entry.parts) == 1)
    loose = [entry for entry in top if entry.kind == "file" and entry.parts[0] not in labels]
    return Intake(submissions, warnings, unused, is_nbgrader_layout=collected and not lms, loose=loose)


def _entries(path: Path, exclude: Collection[Path]) -> list[Entry]:
    if path.is_dir():
        return folder_entries(path, exclude)
    if not path.is_file():
        raise UsageError(f"{path} is not a folder or an ordinary file" if path.exists() else f"{path} does not exist")
    entry = file_entry(str(path.resolve()), (path.name,))
    if entry.is_notebook or entry.is_script:
        neighbours = [file_entry(str(script), (script.name,)) for script in path.parent.glob("*.py") if script != path]
        # The rest of that folder may be anybody's.
        return [entry, *imported_by([entry], neighbours)]
    stream = path.open("rb")
    try:
        entries = zip_entries(stream, limits.CLASS_INDEX_BYTES)
    except Unreadable as cause:
        stream.close()
        raise UsageError(f"{path} is neither a folder nor a notebook, and {cause}") from None
    # The zip stays open for as long as anything can read from it: each opener is a method of the one `ZipFile`.
    if opener := next((entry.opener for entry in entries if entry.opener), None):
        weakref.finalize(opener.func.__self__, stream.close)  # type: ignore[attr-defined]
    else:
        stream.close()
    if escape := next((entry for entry in entries if entry.parts[0] == ".."), None):
        raise UsageError(f"{path} was refused: {escape.cause[: limits.CAUSE_CHARACTERS]}")
    return entries


def imported_by(works: list[Entry], scripts: list[Entry]) -> list[Entry]:
    """The scripts that these notebooks or scripts import, directly or through each other."""
    waiting, found = list(works), []
    modules = {script.parts[-1].removesuffix(".py"): script for script in scripts}
    while waiting and modules:
        entry = waiting.pop()
        with contextlib.suppress(Unreadable):
            data = entry.read(limits.FILE_BYTES)
            cells = read_notebook(data) if entry.is_notebook else read_script(data)
            imported = [modules.pop(name) for name in sorted(imported_words(cells) & modules.keys())]
            found += imported
            waiting += imported
    return found


def _unimported_scripts(entries: list[Entry]) -> list[Entry]:
    """The scripts that are somebody's work. What one lone piece of work imports is its helper instead."""
    scripts = [entry for entry in entries if entry.is_script]
    notebooks = [entry for entry in entries if entry.is_notebook]
    # In a class, one student's import must never turn another student's script into a helper.
    if len(notebooks) > 1 or (not notebooks and len(scripts) > _SCRIPTS_OF_ONE_STUDENT):
        return scripts
    for work in notebooks or scripts:
        helpers = imported_by([work], [script for script in scripts if script is not work])
        if work.is_notebook or len(helpers) == len(scripts) - 1:
            return [script for script in scripts if script not in helpers]
    return scripts


def _top_level_names(entries: list[Entry]) -> set[str]:
    """The top-level names that could be a student's."""
    return {entry.parts[0] for entry in entries if len(entry.parts) > 1 or entry.suffix not in (".csv", ".xls", ".md")}


def _labels_of_data(
    lms: Lms, labels: Mapping[str, Label], entries: list[Entry], roster: Roster | None
) -> dict[str, Label]:
    """A `.csv` may be the instructor's, so it has no say in which LMS this is. But a student may hand one in too."""
    owners = set(map(lms.owner, labels.values()))
    _, every_label = recognise({entry.parts[0] for entry in entries}, roster, among=[lms])
    return {name: label for name, label in every_label.items() if lms.owner(label) in owners}


def _inside_wrapper(entries: list[Entry]) -> list[Entry]:
    """The contents of the one folder that holds all the work, if there is such a folder."""
    tops = {entry.parts[0] for entry in entries if len(entry.parts) > 1 or entry.holds_work}
    return [moved(entry, entry.parts[1:]) for entry in entries if len(entry.parts) > 1] if len(tops) == 1 else []


def _is_a_class(entries: list[Entry]) -> bool:
    """Whether a folder's contents look like several students' work: it holds several pieces, or has them in folders."""
    work = [entry for entry in entries if entry.holds_work]
    work += _unimported_scripts([entry for entry in entries if len(entry.parts) == 1 or not work])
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
        elif top.lower() != "index.html" or not in_download:
            loose.append(entry)
    strays = []
    scripts = _unimported_scripts([entry for entry in entries if len(entry.parts) == 1])
    for entry in sorted(loose, key=lambda entry: entry.suffix != ".zip"):
        stem = os.path.splitext(entry.parts[0])[0].removesuffix(".tar")
        # A document makes a student of its own, so that a PDF handed in by mistake is reported.
        is_document = _cannot_be_graded(entry) and not in_download and stem.lower() != "index"
        if stem in students or entry.suffix == ".zip" or entry in scripts or is_document:
            students[stem].append(entry)
        else:
            strays.append(entry)
    return [Submission(Origin(id), files) for id, files in students.items()], strays


def _cannot_be_graded(entry: Entry) -> bool:
    """A PDF or the like, an archive that we do not open, or something that stands where a folder should, as a link."""
    return entry.suffix in DOCUMENTS or entry.name.endswith(".tar.gz") or bool(entry.cause and not entry.suffix)


def make_ids_safe(people: Iterable[Origin], warnings: list[str]) -> None:
    """Give each student a file name of their own, on any disk. An id that is one already stays as it is."""
    rivals: dict[str, list[Origin]] = defaultdict(list)  # those whose ids some disks cannot tell apart
    for person in people:
        rivals[unicodedata.normalize("NFC", person.student.casefold())].append(person)
    for plainest, origins in rivals.items():
        keeper = next((origin for origin in origins if origin.student == plainest or len(origins) == 1), None)
        for origin in origins:
            given = origin.student
            safe = _FORBIDDEN.sub("_", printable(given)).lstrip(".").encode()[:_ID_BYTES].decode(errors="ignore")
            if origin is not keeper or safe != given or not safe:
                identity = ascii((given, origin.lms, origin.key, origin.details.get("prefix")))
                origin.student = f"{safe}~{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
                origin.details["id"] = printable(given)
                warnings.append(f"{printable(given)} is called {origin.student}, to have a file name of its own.")
