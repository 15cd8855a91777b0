"""A question that a person marks."""

from dataclasses import dataclass, field, replace

from grader.authoring.question import Materials, Question, Solution
from grader.portable.marking.manual import ManualExaminer
from grader.portable.marking.written import PLACEHOLDER
from grader.portable.results import Cell, QuestionOutline

_SAMPLE = "This is a sample answer, written by nobody, so that there is something to mark."


@dataclass(eq=False, kw_only=True)
class ManualQuestion(Question):
    """A question that a person marks: prose, or code and what it draws."""

    rubric: list[tuple[str, float]] = field(default_factory=list)
    guidance: str = ""  # Markdown that only the marker sees, such as a model answer
    code: str | None = None  # the starter's code cell, if the answer is code or a plot

    @property
    def marker(self) -> str:
        """The words that start the answer's cell. Unlike a cell's metadata, they survive copying."""
        return f"**Answer ({self.id}):**"

    @property
    def solution(self) -> str:
        return _SAMPLE if self.code is None else f"{self.code}\nprint({_SAMPLE!r})".strip()

    @property
    def names(self) -> set[str]:
        return set()

    def answer_cells(self, solution: Solution | None = None) -> list[Cell]:
        if self.code is None:
            return [Cell("markdown", f"{self.marker}\n\n{solution or PLACEHOLDER}")]
        return [Cell("markdown", self.marker), Cell("code", str(solution or self.code))]

    def examiner(self, materials: Materials) -> ManualExaminer:
        return ManualExaminer(self.id, self.points)

    def outline(self) -> QuestionOutline:
        return replace(super().outline(), written=True, rubric=self.rubric, guidance=self.guidance)
