"""Who handed in a submission, and the cells that it holds."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass
class Origin:
    """Who handed a submission in, as far as the download tells."""

    student: str  # unique in the class, and safe as a file name
    lms: str = ""  # "canvas", "moodle", "blackboard", "brightspace", or "" for a plain folder
    key: str = ""  # the LMS's own id for the student
    name: str = ""
    late: bool = False  # the LMS's late marker
    submitted_at: str = ""  # ISO 8601, only ever from the LMS
    details: dict[str, str] = field(default_factory=dict)  # whatever else an export must repeat

    def is_older_than(self, other: "Origin") -> bool:
        """Whether the LMS says so. Canvas gives no time, but numbers its uploads in order."""
        if self.lms != other.lms:
            return False
        if self.submitted_at and other.submitted_at:
            return self.submitted_at < other.submitted_at
        own, others = (int(attempt.details.get("attachment", 0)) for attempt in (self, other))
        return 0 < own < others


@dataclass
class Cell:
    """A notebook cell. Outputs, in nbformat 4's shape, come only from our own run."""

    kind: Literal["code", "markdown", "raw"]
    source: str
    outputs: list[dict[str, Any]] = field(default_factory=list)
    note: str = ""  # what the grader did to this cell
    id: str = ""  # Jupyter's own id of the cell, if the file has one
    grade_id: str = ""  # nbgrader's id of the cell, if the file has one
    tags: list[str] = field(default_factory=list)
    pictures: dict[str, str] = field(default_factory=dict)  # data: URLs, by the link in the Markdown that shows each
