"""The records that pass from scoring to the gradebook and the reports."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

QuestionStatus = Literal["passed", "partial", "failed", "missing", "timeout", "crashed", "pending"]
SubmissionStatus = Literal["graded", "unreadable", "error"]


@dataclass
class Finding:
    """One leak. `cell` counts all of the notebook's cells from 1, and `line` that cell's lines."""

    kind: str
    message: str
    fix: str = ""
    question: str | None = None
    cell: int | None = None
    line: int | None = None
    # Spans of {"role": "train" | "gap" | "test" | "offending", "start": ISO date, "end": ISO date}.
    timeline: list[dict[str, str]] = field(default_factory=list)


@dataclass
class QuestionResult:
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

    @property
    def score(self) -> float | None:
        return None if self.status == "error" else round(sum((q.score for q in self.questions), 0.0), 4)

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "score": self.score}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Result":
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        fields["questions"] = [QuestionResult(**question) for question in data["questions"]]
        fields["findings"] = [Finding(**finding) for finding in data["findings"]]
        return cls(**fields)


@dataclass
class QuestionOutline:
    id: str
    title: str
    prompt: str  # Markdown with $formulas$
    points: float
    written: bool = False
    rubric: list[tuple[str, float]] = field(default_factory=list)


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


@dataclass
class Cell:
    """A notebook cell. Outputs, in nbformat 4's shape, come only from our own run."""

    kind: Literal["code", "markdown", "raw"]
    source: str
    outputs: list[dict[str, Any]] = field(default_factory=list)
    note: str = ""  # what the grader did to this cell
