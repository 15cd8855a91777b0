"""Sorting an LMS download's files into students and attempts."""

import contextlib
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from grader.intake import limits
from grader.intake.bundle import Submission
from grader.intake.entries import Entry, moved, printable
from grader.intake.limits import Unreadable
from grader.intake.naming import Label
from grader.intake.roster import Roster
from grader.results import Origin

Files = list[tuple[Label, Entry]]


def lms_submissions(lms: str, files: Files, roster: Roster | None, warnings: list[str]) -> list[Submission]:
    groups: dict[tuple[str, str], Files] = defaultdict(list)
    for label, entry in files:
        # Only Brightspace has submissions made under an earlier name.
        groups[label.key, "" if lms == "brightspace" else label.name].append((label, entry))
    usernames = _usernames(groups, roster, warnings) if lms == "blackboard" else {}
    names = dict(zip(roster.values("ID"), roster.values("Student"), strict=False)) if roster else {}
    uses = Counter(key for key, _ in groups)
    submissions = []
    for (key, name), group in groups.items():
        submission = _submission(lms, group, warnings)
        origin = submission.origin
        if lms == "blackboard":
            origin.details["prefix"] = printable(key)
            origin.student, origin.name = usernames[key]
            origin.key = printable(origin.student)
        elif not key or uses[key] > 1:
            origin.student = f"{name}_{key}".strip("_")
        if lms == "canvas":
            origin.details["download_name"] = origin.name
            if any("ids" not in label.details for label, _ in group):
                origin.details.pop("ids", None)
                origin.name = names.get(key, origin.name)
            else:
                ids = origin.details["ids"].replace(" ", " or ")
                advice = "" if roster else "; --roster settles it"
                warnings.append(f"{group[0][1].name}: the Canvas user id may be {ids}{advice}")
        origin.name = unicodedata.normalize("NFC", printable(origin.name))
        submissions.append(submission)
    if lms == "canvas" and len(groups) == 1 and sum(entry.is_notebook for _, entry in files) > 1:
        warnings.append(f"every file is named as Canvas names those of one user, {files[0][0].key}, so one is graded")
    return submissions


def _submission(lms: str, group: Files, warnings: list[str]) -> Submission:
    attempts = sorted({(label.submitted_at, label.attempt) for label, _ in group}, reverse=True)
    work = [(label, entry) for label, entry in group if _own(label, entry).holds_work]
    graded = max(work or group, key=lambda pair: (pair[0].submitted_at, pair[0].recency, pair[1].modified))[0]
    notes = []
    if len(attempts) > 1:
        which = "the newest" if graded.attempt == attempts[0][1] else "the newest that holds a notebook"
        if not all(time for time, _ in attempts):
            which = "which has the newest file"
            warnings.append(f"{printable(graded.name or graded.key)}: the dates of the attempts cannot be read")
        notes.append(f"Of {len(attempts)} attempts, that of {printable(graded.attempt)} was graded, {which}.")

    originals = _original_names(group) if lms == "blackboard" else {}
    entries: dict[tuple[str, ...], Entry] = {}
    # Other attempts give only the helpers that the graded one lacks.
    newest_first = sorted(group, key=lambda pair: (pair[0].submitted_at, pair[0].recency), reverse=True)
    for label, entry in sorted(newest_first, key=lambda pair: pair[0].attempt != graded.attempt):
        if not label.file and len(entry.parts) == 1 and (entry.kind == "folder" or lms == "blackboard"):
            continue
        own = _own(replace(label, file=originals.get(entry.parts[0], label.file)), entry)
        if label.attempt == graded.attempt:
            if own.parts in entries and own.is_notebook:
                own = moved(own, (*own.parts[:-1], f"{label.recency}_{own.parts[-1]}"))
        elif own.holds_work or own.kind != "file":
            continue
        # Canvas dates every file at the download, but numbers uploads in order.
        entries.setdefault(own.parts, replace(own, modified=label.recency or own.modified))

    details = {name: printable(value) for name, value in graded.details.items() if value}
    if lms == "canvas" and graded.recency:
        details |= {"attachment": str(graded.recency), "suffix": printable(os.path.splitext(graded.file)[1].lower())}
    late = any(label.late for label, _ in group)
    origin = Origin(graded.key, lms, graded.key, graded.name, late, graded.submitted_at, details)
    return Submission(origin, sorted(entries.values(), key=lambda entry: entry.parts), notes)


def _own(label: Label, entry: Entry) -> Entry:
    """The entry under the path that the student gave it."""
    top = (label.file,) if label.file.strip(".") else ()
    return moved(entry, (*top, *entry.parts[1:]) or entry.parts)


def _receipts(group: Files) -> list[list[str]]:
    """The lines of each Blackboard receipt."""
    receipts = []
    for label, entry in group:
        if not label.file:
            with contextlib.suppress(Unreadable):
                receipts.append(entry.read(limits.MB).decode("utf-8-sig", errors="replace").splitlines())
    return receipts


def _original_names(group: Files) -> dict[str, str]:
    """Blackboard alters some file names. Its receipt has the student's name for a file on the line above its own."""
    stored = {entry.parts[0] for _, entry in group}
    names = {}
    for lines in _receipts(group):
        values = [line.partition(":")[2].strip() for line in lines]
        for original, value in zip(values, values[1:], strict=False):  # noqa: RUF007
            same_kind = os.path.splitext(original)[1] == os.path.splitext(value)[1]
            if value in stored and same_kind and not re.search(r"[/\\]", original):
                names[value] = original
    return names


def _usernames(
    groups: dict[tuple[str, str], Files], roster: Roster | None, warnings: list[str]
) -> dict[str, tuple[str, str]]:
    """The username and full name behind each `<assignment>_<username>`, both of which may hold underscores."""
    found = {}
    for (prefix, _), group in groups.items():
        first_lines = (lines[0][:400].strip() for lines in _receipts(group) if lines)
        for match in filter(None, (re.fullmatch(r"[^:]*:(.*)\((.+)\)", line) for line in first_lines)):
            if prefix.endswith(f"_{match[2]}"):
                found[prefix] = match[2], match[1].strip()
    prefixes = [prefix for prefix, _ in groups]
    known = {username for username, _ in found.values()} | set(roster.values("Username") if roster else ())
    if not (title := blackboard_title(prefixes, known)):
        shared = os.path.commonprefix(prefixes)  # noqa: RUF071
        title = shared[: shared.rfind("_") + 1]
        if title.count("_") != 1 and len(found) < len(prefixes):
            warnings.append(f"the usernames were taken to start after {printable(title)!r}; --roster settles it")
    return {prefix: found.get(prefix, (prefix.removeprefix(title) or prefix, "")) for prefix in prefixes}


def blackboard_title(prefixes: Iterable[str], usernames: Collection[str]) -> str:
    """The `<assignment>_` that leaves a known username in more prefixes than any other does, or else "".

    The whole class decides, so that a student `j_smith` who has left is never taken for `smith`.
    """
    cuts = ((prefix, match.end()) for prefix in prefixes for match in re.finditer("_", prefix))
    votes = Counter(prefix[:at] for prefix, at in cuts if prefix[at:] in usernames).most_common(2)
    return votes[0][0] if votes and (len(votes) == 1 or votes[0][1] > votes[1][1]) else ""
