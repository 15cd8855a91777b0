"""Mutation testing for assignments: right answers must earn their marks, and wrong or forged ones must not."""

from grader.validation.report import Fault, Report
from grader.validation.suite import validate, validate_course

__all__ = ["Fault", "Report", "validate", "validate_course"]
