"""The record of a small edit that makes a wrong answer right."""

from dataclasses import dataclass


@dataclass
class Repair:
    """A faulty line and its edit. `cell` counts all of the notebook's cells from 1, and `line` that cell's lines."""

    cell: int
    line: int
    slip: str  # the kind of slip, in plain words; it does not give the edit away
    before: str = ""  # the student's line
    after: str = ""  # the line with the edit
    students_see_edit: bool = False
    second: "Repair | None" = None  # an edit to another line, where it took two
    charged_to: str = ""  # the question that has already paid for this slip, so that this one keeps its marks
    is_complete: bool = True  # false if the line holds a slip, but no edit was found that makes the whole answer right

    def __post_init__(self) -> None:
        if isinstance(self.second, dict):  # read from JSON
            self.second = Repair(**self.second)

    @property
    def edits(self) -> list["Repair"]:
        """This edit, and the second if there is one."""
        return [self, *([self.second] if self.second else [])]
