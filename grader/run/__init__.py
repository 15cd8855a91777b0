"""Grading a class: one coordinator that writes the gradebook, and workers that each grade one submission at a time."""
