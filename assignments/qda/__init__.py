"""Quadratic discriminant analysis and its neighbours. Each part adds its questions on import."""

from . import part1_gaussians, part2_scores, part3_boundaries
from .handout import assignment

__all__ = ["assignment", "part1_gaussians", "part2_scores", "part3_boundaries"]
