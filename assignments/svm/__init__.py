"""Perceptrons, support vector machines and kernel regression. Each part adds its questions on import."""

from . import part1_margins, part2_dual, part3_classes, part4_regression, part5_mixing
from .handout import assignment

__all__ = ["assignment", "part1_margins", "part2_dual", "part3_classes", "part4_regression", "part5_mixing"]
