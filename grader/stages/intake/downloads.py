"""Sorting an LMS download's files into students and attempts."""

import contextlib
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from grader.portable.results import Origin
from grader.stages.intake import limits
from grader.stages.intake.bundle import Submission
from grader.stages.intake.entries import Entry, listing_of, moved, printable
from grader.stages.intake.limits import Unreadable
from grader.stages.lms.roster import Roster
from grader.stages.lms.system import Label, Lms, Upload


class Downloaded(NamedTuple):
    """A file or folder of a download, with what the LMS's name for it, or for the folder around it, says."""

    label: Label
    entry: Entry


def lms_submissions(lms: Lms, files: list[Downloaded], roster: Roster | None, warnings: list[str]) -> list[Submission]:
    """One submission for each student in the download: the newest attempt that holds a notebook."""
    by_owner: dict[tuple[str, str], list[Downloaded]] = defaultdict(list)
    for file in files:
        by_owner[lms.owner(file.label)].append(file)
    uses_of_key = Counter(key for key, _ in by_owner)
    uploads, submissions = [], []
    for (key, name), own in by_owner.items():
        upload = _upload(lms, own)
        if not key or uses_of_key[key] > 1:
            upload.origin.student = f"{name}_{key}".strip("_")
        uploads.append(upload)
        submissions.append(Submission(upload.origin, _entries(lms, upload, own), _note_on_attempts(upload, warnings)))
    warnings += map(printable, lms.identify(uploads, roster))
    for upload in uploads:
        origin = upload.origin
        origin.key, origin.name = printable(origin.key), unicodedata.normalize("NFC", printable(origin.name))
        origin.details = {name: printable(value) for name, value in origin.details.items()}
    return submissions


def _upload(lms: Lms, files: list[Downloaded]) -> Upload:
    work = [file for file in files if _as_handed_in(file.label, file.entry).holds_work]
    if len({file.label.attempt for file in work}) > 1:
        work = [file for file in work if not _is_zip_of_data(_as_handed_in(file.label, file.entry))] or work
    newest = max(work or files, key=lambda file: (file.label.submitted_at, file.label.recency, file.entry.modified))
    graded, labels = newest.label, [file.label for file in files]
    details = {name: value for name, value in graded.details.items() if value}
    late = any(label.late for label in labels)
    origin = Origin(graded.key, lms.name, graded.key, graded.name, late, graded.submitted_at, details)
    receipts = []
    for label, entry in files:
        if label.is_receipt:
            with contextlib.suppress(Unreadable):
                receipts.append(entry.read(limits.MB).decode("utf-8-sig", errors="replace").splitlines())
    return Upload(origin, labels, graded, receipts)


def _is_zip_of_data(entry: Entry) -> bool:
    """Such a zip is often sent in a second attempt, after it was forgotten in the first."""
    inside = listing_of(entry) if entry.suffix == ".zip" else []
    return bool(inside) and not any(own.holds_work or own.is_script for own in inside)


def _note_on_attempts(upload: Upload, warnings: list[str]) -> list[str]:
    attempts = sorted({(label.submitted_at, label.attempt) for label in upload.labels}, reverse=True)
    if len(attempts) == 1:
        return []
    graded = upload.graded
    _, newest = attempts[0]
    which = "the newest" if graded.attempt == newest else "the newest that holds a notebook"
    if not all(time for time, _ in attempts):
        which = "which has the newest file"
        warnings.append(f"The dates of the attempts of {printable(graded.name or graded.key)} cannot be read.")
    return [f"Of {len(attempts)} attempts, that of {printable(graded.attempt)} was graded, {which}."]


def _entries(lms: Lms, upload: Upload, files: list[Downloaded]) -> list[Entry]:
    """The files of the graded attempt, and the helpers of other attempts that it lacks."""
    originals = lms.original_names(upload.receipts, {entry.parts[0] for _, entry in files})
    entries: dict[tuple[str, ...], Entry] = {}
    newest_first = sorted(files, key=lambda file: (file.label.submitted_at, file.label.recency), reverse=True)
    graded_first = sorted(newest_first, key=lambda file: file.label.attempt != upload.graded.attempt)
    for label, entry in graded_first:
        if len(entry.parts) == 1 and (label.is_receipt or (entry.kind == "folder" and not label.file)):
            continue
        own = _as_handed_in(replace(label, file=originals.get(entry.parts[0], label.file)), entry)
        if label.attempt == upload.graded.attempt:
            if own.parts in entries and own.is_notebook:  # two uploads of one name: both may be chosen from
                own = moved(own, (*own.parts[:-1], f"{label.recency}_{own.parts[-1]}"))
        elif own.kind != "file" or (own.holds_work and not _is_zip_of_data(own)):
            continue
        # Canvas dates every file at the download, but numbers uploads in order.
        entries.setdefault(own.parts, replace(own, modified=label.recency or own.modified))
    return sorted(entries.values(), key=lambda entry: entry.parts)


def _as_handed_in(label: Label, entry: Entry) -> Entry:
    """The entry under the path that the student gave it."""
    top = (label.file,) if label.file.strip(".") else ()
    return moved(entry, (*top, *entry.parts[1:]) or entry.parts)
