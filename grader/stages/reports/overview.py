"""The class page. It keeps little of each student, so a large class fits in memory."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum

from grader.portable.results import QuestionStatus
from grader.stages.gradebook import Grade, Gradebook, HoldKind, QuestionGrade
from grader.stages.reports.labels import LEAKS
from grader.stages.reports.mistakes import WrongAnswer, group_answers, is_wrong
from grader.stages.reports.text import number, shortened

_BINS = 10  # of the histogram of scores
_LOW_SHARE = 0.5  # which `Concern.LOW` puts into words
_MAX_DETAIL_CHARACTERS = 600  # beside a student's name; their own page has the rest
_WAITING = ("pending", "held")


class Concern(Enum):
    """Why a student needs the instructor's attention, in the page's order."""

    ERROR = "Grading failed: no score"
    UNJUDGED = "The grader could not judge an answer"
    RECHECK = "Not exported until you look again"
    UNREADABLE = "Could not be read"
    LATE = "Late by an unknown time"
    LOST = "An answer timed out or crashed"
    LOW = "Under half marks"


@dataclass(slots=True)
class Student:
    id: str
    name: str
    status: str
    score: float | None
    statuses: dict[str, QuestionStatus]  # by question
    tags: list[str]


@dataclass
class QuestionTally:
    statuses: Counter[str] = field(default_factory=Counter)
    points: float = 0.0
    wrong: list[WrongAnswer] = field(default_factory=list)

    @property
    def waiting(self) -> int:
        return sum(self.statuses[status] for status in _WAITING)

    @property
    def marked(self) -> int:
        return self.statuses.total() - self.waiting


class Overview:
    """The tallies of a class. `index.html` reads each attribute by its name."""

    def __init__(self, book: Gradebook) -> None:
        self.outline, self.policy, self.warnings = book.outline(), book.policy(), book.warnings()
        self.absent, self.unused = book.setting("absent") or [], book.setting("unused") or {}
        self.students: dict[str, Student] = {}
        self.scores: list[float] = []
        self.bins = [0] * _BINS
        self.questions = {question.id: QuestionTally() for question in self.outline.questions}
        self.leaks: dict[str, list[str]] = defaultdict(list)
        self.missing_packages: dict[str, list[str]] = defaultdict(list)
        self.protections: Counter[str] = Counter()
        self.attention: dict[Concern, list[tuple[str, str]]] = {concern: [] for concern in Concern}
        self.unmarked = 0
        for grade in book.grades():
            if book.recipients_of(grade.student):
                self._add(grade)

    def page(self, has_similar: bool) -> str:
        """`has_similar` says whether `grade similar` has left its page to link to."""
        from grader.stages.reports.templating import PAGES

        return PAGES.get_template("index.html").render(
            vars(self),
            has_similar=has_similar,
            maximum=sum(q.points for q in self.outline.questions if self.policy.counting(q.id) == "counted"),
            median=statistics.median(self.scores) if self.scores else None,
            mean=statistics.fmean(self.scores) if self.scores else None,
            mistakes={id: group_answers(tally.wrong) for id, tally in self.questions.items() if tally.wrong},
            leaks=sorted(self.leaks.items(), key=lambda leak: -len(leak[1])),
        )

    def _add(self, grade: Grade) -> None:
        id = grade.student
        # A file that could not be read says nothing of what its student knows, until a person scores it.
        known = [q for q in grade.questions if grade.status == "graded" or q.status != "missing"]
        questions = [question for question in known if question.id in self.questions]
        statuses = {question.id: question.status for question in questions}
        self.students[id] = Student(id, grade.name, grade.status, grade.score, statuses, _tags(grade))
        is_scored = bool(grade.status == "graded" or known or grade.override_reason)
        if is_scored and grade.score is not None:
            self.scores.append(grade.score)
            share = grade.score / grade.max_score if grade.max_score else 1
            place = int(round(_BINS * share, 6))  # rounded first, or 70% could fall into the bin below
            self.bins[min(place, _BINS - 1)] += 1
        for question in questions:
            self._tally(grade, question)
        for kind in sorted({finding.kind for finding in grade.findings}):
            self.leaks[kind].append(id)
        for package in grade.missing_packages:
            self.missing_packages[package].append(id)
        if grade.protection:
            self.protections[grade.protection] += 1
        for concern, detail in _concerns(grade, is_scored):
            self.attention[concern].append((id, shortened(detail, _MAX_DETAIL_CHARACTERS)))

    def _tally(self, grade: Grade, question: QuestionGrade) -> None:
        tally = self.questions[question.id]
        tally.statuses[question.status] += 1
        if question.status not in _WAITING:
            tally.points += question.score
        if question.status == "pending" and question.counting != "dropped":
            self.unmarked += 1
        if is_wrong(question):
            kinds = [finding.kind for finding in grade.findings if finding.question == question.id]
            leak = f"{LEAKS.get(kinds[0], kinds[0])}." if kinds else ""
            tally.wrong.append(WrongAnswer(grade.student, replace(question, example=""), leak))


def _concerns(grade: Grade, is_scored: bool) -> list[tuple[Concern, str]]:
    """Each reason to look at this student, with its details."""
    if grade.score is None:
        return [(Concern.ERROR, grade.message)]
    counted = [question for question in grade.questions if question.counting != "dropped"]
    concerns = [(Concern.UNJUDGED, f"{q.id}: {q.message}") for q in counted if q.status == "held"]
    concerns += [(Concern.RECHECK, h.text) for h in grade.holds if h.kind in (HoldKind.CHANGED, HoldKind.OUTDATED)]
    if not grade.override_reason:
        if grade.late.doubt:
            concerns.append((Concern.LATE, grade.late.doubt))
        if grade.status == "unreadable":
            concerns.append((Concern.UNREADABLE, grade.message))
        if lost := [question.id for question in counted if question.status in ("timeout", "crashed")]:
            concerns.append((Concern.LOST, ", ".join(lost)))

    # What still waits for a person is neither earned nor lost.
    waiting = [] if grade.override_reason else [q for q in counted if q.status in _WAITING]
    decided = grade.max_score - sum(q.max_score - q.score for q in waiting if q.counting == "counted")
    if is_scored and grade.score < _LOW_SHARE * decided:
        detail = f"{number(grade.score)} points"
        if grade.late.penalty:
            detail += f", after a late penalty of {number(grade.late.penalty)}"
        if missing := sum(question.status == "missing" for question in counted):
            detail += f", with {missing} unanswered"
        concerns.append((Concern.LOW, detail))
    return concerns


def _tags(grade: Grade) -> list[str]:
    tags = {
        "leak": grade.findings,
        "late": grade.late.days,
        "overridden": grade.override_reason or any(question.override_reason for question in grade.questions),
        "flagged": grade.is_held_for(HoldKind.CHANGED),
    }
    return [tag for tag, applies in tags.items() if applies]
