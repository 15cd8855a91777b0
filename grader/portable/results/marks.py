"""The marks of one submission, and the outline of the assignment that they belong to."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from .findings import Finding
from .repairs import Repair

# "pending" waits for a marker. "held" means that the grader could not judge the answer: the score is what is
# certain so far, and the grade is not exported until the instructor decides or grades again.
QuestionStatus = Literal["passed", "partial", "failed", "missing", "timeout", "crashed", "pending", "held"]
SubmissionStatus = Literal["graded", "unreadable", "error"]

SCORE_DIGITS = 4  # scores are rounded to this many decimals, so that 0.1 + 0.2 points are 0.3
GRADE_COLUMNS = ("student", "status", "score", "max_score")  # grades.csv has these, and then one for each question


def status_of_score(score: float, full_marks: float) -> QuestionStatus:
    """The status of an answer that was judged to the end."""
    if score >= full_marks:
        return "passed"
    return "partial" if score else "failed"


@dataclass
class QuestionResult:
    """What one answer earned, and what its student is told."""

    id: str
    status: QuestionStatus
    score: float
    max_score: float
    message: str = ""
    mistake: str = ""  # the known mistake that the answer behaves like
    example: str = ""  # a failing case that is not hidden, as preformatted text
    cell: int | None = None
    public_passed: int = 0
    public_total: int = 0
    written: bool = False
    answer: str = ""  # a written answer's Markdown
    # The further cells that belong to the answer: a helper that raised, or code and plots that a person marks.
    other_cells: list[int] = field(default_factory=list)
    repair: Repair | None = None
    # The same for all wrong answers to this question that behave alike: a digest of what they returned, or which
    # tests they failed, or a model's points. It reveals no case.
    behaviour: str = ""
    public_report: str = ""  # what the self-check would say, noted before anything hidden was asked

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "QuestionResult":
        return cls(**{**data, "repair": Repair(**data["repair"]) if data.get("repair") else None})


@dataclass
class Result:
    """One submission's automatic marks. With status `error` it has no questions and no score."""

    student: str
    assignment: str
    status: SubmissionStatus
    max_score: float
    questions: list[QuestionResult] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was repaired, skipped or cut
    message: str = ""  # the cause of `unreadable` or `error`
    protection: str = ""
    missing_packages: list[str] = field(default_factory=list)  # imported by the notebook, but not installed here

    @property
    def score(self) -> float | None:
        if self.status == "error":
            return None
        return round(sum((question.score for question in self.questions), 0.0), SCORE_DIGITS)

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "score": self.score}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Result":
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        fields["questions"] = [QuestionResult.from_dict(question) for question in data["questions"]]
        fields["findings"] = [Finding(**finding) for finding in data["findings"]]
        return cls(**fields)


@dataclass
class QuestionOutline:
    """A question as the pages show it, without its solution or cases."""

    id: str
    title: str
    prompt: str  # Markdown with $formulas$
    points: float
    written: bool = False
    rubric: list[tuple[str, float]] = field(default_factory=list)
    guidance: str = ""  # Markdown for the marker alone, such as a model answer; no student's page may show it


@dataclass
class Outline:
    """What students may know of an assignment: all that reports and exports need."""

    name: str
    title: str
    questions: list[QuestionOutline]
    data_note: str = ""  # says that the data is synthetic, when it is

    @property
    def max_score(self) -> float:
        return float(sum(question.points for question in self.questions))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Outline":
        return cls(**{**data, "questions": [QuestionOutline(**question) for question in data["questions"]]})
