"""A chronological stock pipeline. Each part adds its questions on import."""

from . import part1_table, part2_models, part3_tuning, part4_forecast
from .handout import assignment

__all__ = ["assignment", "part1_table", "part2_models", "part3_tuning", "part4_forecast"]
