"""The marks that are ready to leave the gradebook, and a report of those that are not."""

from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages import reports
from grader.stages.gradebook import Gradebook
from grader.stages.gradebook.grades import HoldKind


@dataclass
class Mark:
    """One submission's grade, ready to go."""

    book: Gradebook
    origin: Origin
    people: list[Origin]  # who gets it: the student, or each member of the group
    auto_only: bool
    score: float
    max_score: float
    penalty: float  # for lateness; the score is already reduced by it

    def out_of(self, points: float | None) -> Decimal:
        """The score on the LMS's scale, to the two decimals that LMSs show."""
        scaled = Decimal(str(self.score))
        if points is not None:
            scaled = scaled * Decimal(str(points)) / Decimal(str(self.max_score))
        return scaled.quantize(Decimal("0.01"), ROUND_HALF_UP)

    def summary(self) -> str:
        return reports.feedback_summary(self.book, self.origin.student, self.auto_only)

    def page(self) -> str:
        return reports.feedback_page(self.book, self.origin.student, self.auto_only)


@dataclass
class Report:
    """What the instructor is told."""

    headline: str = ""
    held: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    failed: bool = False

    def hold(self, origin: Origin, reason: str) -> None:
        self.held.append(f"{who(origin)}: {reason}")

    def text(self) -> str:
        lines = [self.headline]
        sections = {
            "Held back:": self.held,
            "Handed in nothing:": self.absent,
            "Notes:": self.notes,
            "Next:": self.steps,
        }
        for title, items in sections.items():
            if items:
                lines += ["", title, *(f"  {' '.join(item.split())}" for item in items)]
        # Names and causes are students' text, which must not drive the terminal.
        return "".join(c if c.isprintable() or c in "\n\u200c\u200d" else "\ufffd" for c in "\n".join(lines)) + "\n"


def who(origin: Origin) -> str:
    """A student's id, with their name where it is known."""
    return f"{origin.student} ({origin.name})" if origin.name else origin.student


def ready_marks(book: Gradebook, lms: str, auto_only: bool, report: Report) -> tuple[list[Origin], list[Mark]]:
    """Everyone who gets a grade, and the marks that are not held back. The others are listed in `report`."""
    origins = [book.origin(student) for student in book.students()]
    if not origins:
        raise UsageError(f"nothing has been graded into {book.folder} yet")
    if other := next((origin.lms for origin in origins if origin.lms not in ("", lms)), None):
        raise UsageError(f"{book.folder} was graded from a {other.title()} download, whose ids {lms.title()} lacks")
    everyone, marks, unmarked = [], [], False
    for origin in origins:
        grade, people = book.grade(origin.student, auto_only), book.recipients_of(origin.student)
        everyone += people
        if grade.holds or grade.score is None:
            for person in people:
                report.hold(person, " ".join(hold.text for hold in grade.holds))
            unmarked |= grade.is_held_for(HoldKind.UNMARKED)
        elif not grade.max_score:
            raise UsageError("no question counts towards the maximum, so there is nothing to send")
        elif people:
            marks.append(Mark(book, origin, people, auto_only, grade.score, grade.max_score, grade.late.penalty))
            if grade.status == "unreadable" and not grade.score:
                report.notes.append(f"{who(origin)} scores 0: {grade.message}")
    report.notes += book.warnings()
    if unmarked:
        report.notes.append("Mark written answers with `grade review`, or leave them out with --auto-only.")
    return everyone, marks
