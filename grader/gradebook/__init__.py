"""Automatic marks, the instructor's decisions and the late policy, in one SQLite file."""

from grader.gradebook.book import Gradebook
from grader.gradebook.decisions import TOTAL, Decision

__all__ = ["TOTAL", "Decision", "Gradebook"]
