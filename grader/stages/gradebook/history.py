"""Recording marks, overrides and comments. Nothing is overwritten: each change is added to a history."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from grader.portable.errors import UsageError
from grader.portable.results import Outline, QuestionOutline
from grader.portable.results.marks import SCORE_DIGITS
from grader.stages.gradebook.database import Database
from grader.stages.gradebook.decisions import TOTAL, Basis, Decision, Kind, in_force

MAX_TEXT_CHARACTERS = 10_000


class AboveMaximum(UsageError):
    """An override above the maximum, which is allowed once it is confirmed."""


class DecisionHistory(ABC):
    """The part of `Gradebook` that markers write to. A change that changes nothing leaves no line of history."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.marker = ""  # the name that the history records

    @abstractmethod
    def basis(self, student: str, question: str) -> Basis:
        """What a decision made now would rest on."""

    def history(self, student: str) -> list[Decision]:
        """Every decision on this student, oldest first."""
        columns = "question, kind, score, text, rubric, basis, made_at, marker, cause, id"
        rows = self.database.run(f"SELECT {columns} FROM decisions WHERE student = ? ORDER BY id", student)
        return [
            Decision(question, kind, score, text, self.database.load(rubric), self.database.load(basis), *rest)
            for question, kind, score, text, rubric, basis, *rest in rows
        ]

    def decision(self, student: str, question: str, kind: Kind) -> Decision | None:
        """The decision of this kind that is in force."""
        return in_force(self.history(student)).get((question, kind))

    def commonest_comments(self, question: str, count: int) -> list[str]:
        """The comments that have most often been given with a mark for this question."""
        statement = """SELECT text FROM decisions WHERE question = ? AND kind = 'mark' AND text != ''
            GROUP BY text ORDER BY count(*) DESC, min(id) LIMIT ?"""
        return [text for (text,) in self.database.run(statement, question, count)]

    def mark(
        self,
        student: str,
        question: str,
        score: float | None,
        comment: str = "",
        rubric: Sequence[str] = (),
        cause: str = "",
    ) -> None:
        """Mark a written answer. A score of None takes the mark back."""
        with self.database.transaction():
            basis = self.basis(student, question)
            if "answer" not in basis:
                raise UsageError(f"{question or 'the total'} is not a written question: override it instead")
            if score is not None and not 0 <= score <= basis["max_score"]:
                raise UsageError(f"the score must be from 0 to {basis['max_score']:g}, not {score:g}")
            self._add(student, Decision(question, "mark", score, comment, list(rubric), basis, cause=cause))

    def override(
        self, student: str, question: str, score: float | None, reason: str, above_maximum: bool = False
    ) -> None:
        """Set the score of a question, or of TOTAL. A score of None takes the override back."""
        with self.database.transaction():
            basis = self.basis(student, question)
            if score is not None:
                if not reason.strip():
                    raise UsageError("an override needs a reason")
                if not 0 <= score < math.inf:
                    raise UsageError(f"the score must be 0 or more, not {score:g}")
                if score > basis["max_score"] and not above_maximum:
                    raise AboveMaximum(f"{score:g} is above the maximum of {basis['max_score']:g}")
            self._add(student, Decision(question, "override", score, reason, basis=basis))

    def confirm(self, student: str, question: str) -> None:
        """Keep the override, or else the mark, although what it was given for has changed."""
        with self.database.transaction():
            ruling = self.decision(student, question, "override") or self.decision(student, question, "mark")
            if not ruling or ruling.score is None:
                raise UsageError(f"{question or 'the total'} has no mark or override to confirm")
            basis = self.basis(student, question)
            if basis["max_score"] < ruling.score <= ruling.basis["max_score"]:
                raise UsageError(f"the maximum is now {basis['max_score']:g}, so give a new score")
            self._add(student, replace(ruling, basis=basis, cause="confirmed"))

    def comment(self, student: str, question: str, text: str) -> None:
        """Comment on a question, or on TOTAL. An empty text takes the comment back."""
        self._add(student, Decision(question, "comment", None, text, basis=self.basis(student, question)))

    def comment_on_cell(self, student: str, cell: int, text: str) -> None:
        """Comment on a cell of the notebook, counted from 1. An empty text takes the comment back."""
        basis = Basis(digest=self.basis(student, TOTAL)["digest"])
        self._add(student, Decision(str(cell), "cell", None, text, basis=basis))

    def _add(self, student: str, decision: Decision, marker: str | None = None) -> None:
        text = decision.text.replace("\r\n", "\n").strip()
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UsageError(f"a comment or a reason may have {MAX_TEXT_CHARACTERS:,} characters at most")
        score = None if decision.score is None else round(decision.score, SCORE_DIGITS)
        new = replace(decision, text=text, score=score)
        with self.database.transaction():
            current = self.decision(student, new.question, new.kind)
            takes_back_nothing = new.withdraws and not current
            if takes_back_nothing and (new.text or new.rubric):
                raise UsageError(f"this {new.kind} needs a score")
            if takes_back_nothing or new == current:
                return
            now = datetime.now(UTC).isoformat(timespec="seconds")
            marker = self.marker if marker is None else marker
            rubric, basis = json.dumps(new.rubric), json.dumps(new.basis)
            row = student, new.question, new.kind, new.score, new.text, rubric, basis, now, marker, new.cause
            self.database.run("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
            self.database.run("UPDATE submissions SET revision = revision + 1 WHERE student = ?", student)

    def _follow_rubrics(self, before: Outline, after: Outline) -> int:
        """Rescore the marks that have ticked a line whose points changed. Returns how many there were."""
        changed, earlier = 0, {question.id: question for question in before.questions}
        cause = f"after {self.marker} changed the rubric" if self.marker else "after the rubric changed"
        for question in after.questions:
            old = earlier.get(question.id, question)
            if old.rubric == question.rubric:
                continue
            # A line that was reworded or removed keeps the points that it gave.
            new = replace(question, rubric=list((dict(old.rubric) | dict(question.rubric)).items()))
            for (student,) in self.database.run("SELECT DISTINCT student FROM decisions WHERE question = ?", new.id):
                mark = self.decision(student, new.id, "mark")
                if not mark or mark.score is None or not mark.rubric:
                    continue
                # What the marker added or took off by hand. It is kept in the mark if the score cannot hold it all.
                adjustment = mark.basis.get("adjustment", mark.score - rubric_score(old, mark.rubric))
                wanted = round(rubric_score(new, mark.rubric) + adjustment, SCORE_DIGITS)
                score = _within_points(wanted, new)
                basis = mark.basis if score == wanted else mark.basis | Basis(adjustment=adjustment)
                self._add(student, replace(mark, score=score, basis=basis, cause=cause), mark.marker)
                changed += score != mark.score
        return changed


def rubric_score(question: QuestionOutline, ticked: Sequence[str]) -> float:
    """What the ticked lines add up to, kept between 0 and the question's points."""
    return _within_points(sum(points for line, points in question.rubric if line in ticked), question)


def _within_points(score: float, question: QuestionOutline) -> float:
    return round(max(0, min(score, question.points)), SCORE_DIGITS)
