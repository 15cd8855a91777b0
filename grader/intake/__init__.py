"""From a folder, an LMS download or one notebook to each student's cells and helper files."""

from grader.intake.bundle import Bundle, Submission
from grader.intake.definitions import defined_names
from grader.intake.discovery import Intake, find_submissions
from grader.intake.limits import Unreadable
from grader.intake.notebook import read_notebook
from grader.intake.work import Work, open_bundle

__all__ = [
    "Bundle",
    "Intake",
    "Submission",
    "Unreadable",
    "Work",
    "defined_names",
    "find_submissions",
    "open_bundle",
    "read_notebook",
]
