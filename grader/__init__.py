"""A grader for machine-learning notebooks.

The public Python surface is `grader.authoring`, `grader.checks` and `grader.leakage`; the rest is internal.
"""

__version__ = "0.1.0"
