"""Mutation testing for assignments: right answers must earn their marks, and wrong or forged ones must not.

Start with `validate` in `suite.py`. `answers` tries answers to cases in this process, and `notebooks` runs whole
notebooks in the sandbox.
"""

from grader.commands.validation.report import Report
from grader.commands.validation.suite import validate, validate_course

__all__ = ["Report", "validate", "validate_course"]
