"""Telling the data and modules that a class shares from its students' work, which no other notebook may read."""

from dataclasses import replace

from grader.commands.audit.surroundings import DATA_FILE, USUAL_FOLDER
from grader.stages.intake import Intake, Submission
from grader.stages.intake.discovery import imported_by
from grader.stages.intake.entries import Entry, is_zip_of_data

_LEAST_IMPORTERS = 2  # so that one student cannot take another's script by importing it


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
    return is_zip_of_data(entry) if entry.holds_work else bool(DATA_FILE.search(entry.name))


def _common_modules(intake: Intake) -> list[Entry]:
    """The loose scripts that the notebooks of several students import."""
    scripts = [entry for entry in intake.loose if entry.is_script]
    notebooks = ([entry for entry in own.entries if entry.is_notebook] for own in intake.submissions)
    imports = [imported_by(own, scripts) for own in notebooks if own]
    least = min(_LEAST_IMPORTERS, len(imports) or 1)
    return [script for script in scripts if sum(script in own for own in imports) >= least]


def _is_a_common_folder(submission: Submission, loose: list[Entry]) -> bool:
    """Whether it is a folder such as `data/` or `src/`, or any other that holds nothing but data."""
    files = [entry for entry in submission.entries if entry.kind == "file" and entry.suffix != ".md"]
    if submission.origin.lms or any(entry in loose or (entry.holds_work and not _is_data(entry)) for entry in files):
        return False
    return bool(files) and (bool(USUAL_FOLDER.fullmatch(submission.origin.student)) or all(map(_is_data, files)))
