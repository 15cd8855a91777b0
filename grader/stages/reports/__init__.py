"""The pages and files of the output folder: each student's feedback, the class page and grades.csv.

Start with `publishing.py`, which decides what to write. Templates, Markdown and highlighting are imported on first
use, so that a run with nothing to write stays quick.
"""

from grader.stages.reports.feedback import feedback_page, feedback_summary
from grader.stages.reports.notebook_html import render_notebook
from grader.stages.reports.publishing import remove_student, write_class, write_student

__all__ = ["feedback_page", "feedback_summary", "remove_student", "render_notebook", "write_class", "write_student"]
