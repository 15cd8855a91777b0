"""The records of a final grade."""

from dataclasses import asdict, dataclass, field
from enum import Enum, auto
from typing import Any

from grader.portable.results import Finding, QuestionResult, SubmissionStatus
from grader.stages.gradebook.policy import Counting, Lateness

FORMAT_VERSION = 1  # of results/*.json


class HoldKind(Enum):
    """Why a grade waits for the instructor."""

    ERROR = auto()  # grading failed, so there is no score
    UNMARKED = auto()  # an answer waits for a marker
    UNJUDGED = auto()  # the grader could not judge an answer
    CHANGED = auto()  # what a mark or an override was given for has changed since
    OUTDATED = auto()  # the assignment changed after this submission was graded


@dataclass(frozen=True)
class Hold:
    """A reason why a grade must not go to an LMS yet. Code reads `kind`; `text` is for the instructor."""

    kind: HoldKind
    text: str


@dataclass(frozen=True)
class CellComment:
    cell: int
    text: str
    outdated: bool  # the submission was replaced since, so the number may now be another cell's


@dataclass(kw_only=True)
class QuestionGrade(QuestionResult):
    """A question's automatic result, with the `score` and `status` that stand after the markers' decisions."""

    automatic_score: float
    override_reason: str = ""
    comment: str = ""
    rubric: list[str] = field(default_factory=list)  # the lines that the marker ticked
    flag: str = ""  # why the mark or the override needs another look
    counting: Counting = "counted"


@dataclass(kw_only=True)
class Grade:
    """One submission's grade as it stands. `score` is None only when grading failed and nobody has set a total."""

    student: str
    assignment: str
    name: str
    status: SubmissionStatus
    score: float | None
    max_score: float
    automatic_score: float | None
    earned: float  # the sum of the questions that count, before a late penalty or a fixed total
    questions: list[QuestionGrade]
    findings: list[Finding]
    notes: list[str]
    message: str
    protection: str
    missing_packages: list[str]
    late: Lateness
    override_reason: str = ""  # why the total was fixed, if it was
    flag: str = ""  # why the fixed total needs another look
    comment: str = ""
    cell_comments: list[CellComment] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)

    def question(self, id: str) -> QuestionGrade | None:
        return next((question for question in self.questions if question.id == id), None)

    def is_held_for(self, kind: HoldKind) -> bool:
        return any(hold.kind is kind for hold in self.holds)

    def to_dict(self) -> dict[str, Any]:
        """The content of results/*.json. Students may be given it, so it has only the edits that they may see."""
        data = {"format_version": FORMAT_VERSION, **asdict(self)}
        data["hold"] = [hold["text"] for hold in data.pop("holds")]
        for question in data["questions"]:
            repair = question["repair"]
            if repair and not repair["students_see_edit"]:
                repair["after"] = ""
                if repair["second"]:
                    repair["second"]["after"] = ""
        return data
