"""A source notebook after its markers have been read. Both formats come to these records."""

from dataclasses import dataclass, field
from typing import Any, Literal

from grader.portable.errors import AssignmentFault
from grader.portable.marking.restoring.slots import Role


class SourceFault(AssignmentFault):
    """A source notebook cannot be used. The readers name the cell, and `reading.py` adds the file."""

    @classmethod
    def at(cls, cell: "SourceCell", cause: str) -> "SourceFault":
        return cls(f"cell {cell.number}: {cause}")


@dataclass(eq=False)
class SourceCell:
    """One cell of the instructor's notebook, with what students get of it."""

    kind: Literal["code", "markdown", "raw"]
    solution: str  # the instructor's text
    starter: str | None  # the student's text, or None if students do not get the cell
    number: int = 0  # its place in the source file, from 1; 0 for a cell that the release adds
    role: Role = "open"
    id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] | None = None  # None if the cell was saved without having been run

    @property
    def nbgrader(self) -> dict[str, Any]:
        """nbgrader's metadata, such as the flags `grade`, `solution` and `locked`."""
        return self.metadata.get("nbgrader", {})

    @property
    def grade_id(self) -> str:
        return str(self.nbgrader.get("grade_id") or "")

    def with_pictures(self, text: str) -> str:
        """A part of this cell's text that shows its attached pictures wherever it is put."""
        for name, versions in self.attachments.items():
            for kind, data in versions.items():
                text = text.replace(f"(attachment:{name})", f"(data:{kind};base64,{''.join(data.split())})")
        return text


@dataclass
class SourceTest:
    """One of the instructor's tests. `message` is for a student who fails it."""

    source: str
    points: float
    hidden: bool = False
    compares_output: bool = False  # `source` is `>>>` examples with their output
    scores_itself: bool = False  # a number as its last expression is the score
    message: str = ""
    success_message: str = ""


@dataclass
class SourceTestedQuestion:
    """A question that tests mark, as the notebook states it. `assignment.py` makes the real question of it."""

    id: str
    points: float
    prompt: str
    place: SourceCell  # the tests run after this cell
    tests: list[SourceTest]
    all_or_nothing: bool = False


@dataclass
class SourceManualQuestion:
    """A question that a person marks, as the notebook states it."""

    id: str
    points: float
    prompt: str
    cells: list[SourceCell]  # the answer is in these, and in any that the student adds next to them
    guidance: str = ""  # the mark scheme and the model answer, for the marker alone
    is_task: bool = False  # the work may be anywhere in the notebook, so it is never certainly blank


@dataclass
class SourceNotebook:
    """One of the instructor's notebooks, with the questions that were found in it."""

    name: str  # the file's name
    format: Literal["nbgrader", "otter"]
    cells: list[SourceCell]
    questions: list[SourceTestedQuestion | SourceManualQuestion]
    settings: dict[str, Any] = field(default_factory=dict)  # otter's assignment configuration
    seeding: str = ""  # code that runs before each cell and each test in grading
    remarks: list[str] = field(default_factory=list)  # what the instructor should know, for the import's report

    @property
    def tested(self) -> list[SourceTestedQuestion]:
        return [question for question in self.questions if isinstance(question, SourceTestedQuestion)]

    @property
    def tests(self) -> list[SourceTest]:
        return [test for question in self.tested for test in question.tests]

    @property
    def released(self) -> list[SourceCell]:
        """The cells that students get."""
        return [cell for cell in self.cells if cell.starter is not None]


def read_points(value: Any, cell: SourceCell) -> float:
    """A number of points from a cell's metadata or configuration."""
    try:
        if not isinstance(value, bool) and 0 <= float(value) < float("inf"):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise SourceFault.at(cell, f"points must be a number that is not negative, but they are {value!r}")
