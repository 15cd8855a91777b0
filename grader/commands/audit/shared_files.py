"""Telling the data and modules that a class shares from its students' work, which no other notebook may read."""

import sys
from dataclasses import replace

from grader.commands.audit.surroundings import DATA_FILE
from grader.portable.marking.packages import USUAL_PACKAGES
from grader.stages.intake import Intake, Submission
from grader.stages.intake.bundle import DOCUMENTS
from grader.stages.intake.discovery import imported_by
from grader.stages.intake.entries import Entry, listing_of

_LEAST_IMPORTERS = 2  # so that one student cannot take another's script by importing it
_COMMON_FOLDERS = {"data", "dataset", "datasets", "input", "inputs", "src", "scripts", "utils"}
_LIBRARIES = set(sys.stdlib_module_names).union(*USUAL_PACKAGES.values())  # an import of these means no script


def separate(intake: Intake) -> tuple[list[Submission], list[Entry]]:
    """The students, and the files that all of them get."""
    shared = [entry for entry in intake.loose if _is_data(entry)] + _common_modules(intake)
    students = []
    for submission in intake.submissions:
        if _is_a_common_folder(submission, intake.loose):
            shared += [replace(entry, parts=(submission.origin.student, *entry.parts)) for entry in submission.entries]
        elif not submission.entries or not all(entry in shared for entry in submission.entries):
            students.append(submission)
    return students, shared


def _is_data(entry: Entry) -> bool:
    if entry.suffix == ".zip":
        inside = listing_of(entry)
        return not any(own.holds_work for own in inside) and _are_only_data(inside)
    return bool(DATA_FILE.search(entry.name)) and not entry.is_notebook


def _are_only_data(entries: list[Entry]) -> bool:
    """A licence or a README may lie beside the data, but nothing that a student would hand in."""
    others = [entry for entry in entries if not _is_data(entry)]
    is_work = any(entry.holds_work or entry.is_script or entry.suffix in DOCUMENTS for entry in others)
    return len(others) < len(entries) and not is_work


def _common_modules(intake: Intake) -> list[Entry]:
    """The loose scripts that the notebooks of several students import."""
    scripts = [entry for entry in intake.loose if entry.is_script and entry.name[:-3] not in _LIBRARIES]
    notebooks = ([entry for entry in own.entries if entry.is_notebook] for own in intake.submissions)
    imports = [imported_by(own, scripts) for own in notebooks]
    return [script for script in scripts if sum(script in own for own in imports) >= _LEAST_IMPORTERS]


def _is_a_common_folder(submission: Submission, loose: list[Entry]) -> bool:
    """Whether it is a folder such as `data/` or `src/`, or any other that holds nothing but data."""
    files = [entry for entry in submission.entries if entry.kind == "file"]
    if submission.origin.lms or any(entry in loose or (entry.holds_work and not _is_data(entry)) for entry in files):
        return False
    return submission.origin.student.casefold() in _COMMON_FOLDERS or _are_only_data(files)
