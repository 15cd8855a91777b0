"""From a folder, an LMS download or one notebook to each student's cells and helper files.

`find_submissions` (in `discovery.py`) lists who handed in what. `Submission.read` brings one student's files into
memory as a `Bundle`, and `open_bundle` (in `work.py`) chooses the notebook to grade. Nothing here runs student code.
"""

from grader.stages.intake.bundle import Bundle, Submission
from grader.stages.intake.discovery import Intake, find_submissions
from grader.stages.intake.ipynb import read_notebook
from grader.stages.intake.limits import Unreadable
from grader.stages.intake.work import Work, open_bundle

__all__ = ["Bundle", "Intake", "Submission", "Unreadable", "Work", "find_submissions", "open_bundle", "read_notebook"]
