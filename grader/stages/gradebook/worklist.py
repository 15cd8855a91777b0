"""What is left to mark, and who has it open.

The tables here are derived from the grades, one student at a time, so that a marking page costs the same in a class
of any size.
"""

import hashlib
import time
from collections import Counter
from dataclasses import dataclass

from grader.portable.errors import UsageError
from grader.stages.gradebook.book import Gradebook
from grader.stages.gradebook.decisions import in_force
from grader.stages.gradebook.grades import QuestionGrade

CLAIM_SECONDS = 600  # long enough to mark a hard answer, and short enough that a closed tab blocks nobody for long


@dataclass(frozen=True)
class Standing:
    """A student's line in the list of the class."""

    student: str
    alias: str  # stands for the student in anonymous marking
    name: str
    status: str
    score: float | None
    holds: str


@dataclass(frozen=True)
class Progress:
    """How far the marking of one question has come."""

    answers: int  # not counting blank ones, which already have their zero
    waiting: int


class Worklist:
    """The written answers of a class, in the order in which markers go through them.

    With `anonymous`, students come in the order of their aliases, which tells nothing of their names.
    """

    def __init__(self, book: Gradebook, anonymous: bool = False) -> None:
        self._book, self._run = book, book.database.run
        self._order = "alias" if anonymous else "student"
        self.refresh()

    def refresh(self) -> None:
        """Take in the grades that have changed."""
        changed = "SELECT student FROM submissions WHERE listed != revision"
        if self._run(f"{changed} LIMIT 1"):
            with self._book.exclusively():
                for (student,) in self._run(changed):
                    self._rebuild_rows_of(student)

    def standings(self) -> list[Standing]:
        order = "alias" if self._order == "alias" else "iif(name = '', student, name) COLLATE NOCASE"
        return [Standing(*row) for row in self._run(f"SELECT * FROM standings ORDER BY {order}")]

    def standing(self, student: str = "", alias: str = "") -> Standing:
        """The line of the student who has this id, or this alias."""
        if not (rows := self._run("SELECT * FROM standings WHERE student = ? OR alias = ?", student, alias)):
            raise UsageError(f"{self._book.folder} holds no student {student or alias}")
        return Standing(*rows[0])

    def progress(self, question: str) -> Progress:
        count = "SELECT count(*) FROM answers WHERE question = ?1"
        return Progress(*self._run(f"SELECT ({count}), ({count} AND waiting = 1)", question)[0])

    def marked_by(self, question: str) -> Counter[str]:
        """How many answers to this question each marker has marked."""
        statement = "SELECT marker, count(*) FROM answers WHERE question = ? AND NOT waiting GROUP BY marker"
        return Counter({marker: count for marker, count in self._run(statement, question) if marker is not None})

    def neighbour(self, question: str, student: str, backwards: bool = False) -> str | None:
        """The student whose answer comes after this one's, or before it, going round at the end."""
        return self._following(question, student, "TRUE", backwards=backwards)

    def next_waiting(self, question: str, after: str = "", free_for: str | None = None) -> str | None:
        """The next student whose answer needs a marker.

        If `free_for` names a browser, the answers that other browsers have open are skipped.
        """
        if free_for is None:
            return self._following(question, after, "waiting = 1")
        taken = "SELECT student FROM claims WHERE question = ? AND browser != ? AND until > ?"
        condition = f"waiting = 1 AND student NOT IN ({taken})"
        return self._following(question, after, condition, question, free_for, time.time())

    def identical(self, question: str, student: str) -> list[str]:
        """The other students who wrote the same words."""
        statement = """SELECT other.student FROM answers AS own CROSS JOIN answers AS other USING (question, likeness)
            WHERE question = ? AND own.student = ? AND other.student != own.student"""
        return [other for (other,) in self._run(statement, question, student)]

    def claim(self, question: str, student: str, browser: str) -> None:
        """Note that a browser has this answer open, in place of its last one to the question."""
        self._run("DELETE FROM claims WHERE until <= ?", time.time())
        values = browser, question, student, self._book.marker, time.time() + CLAIM_SECONDS
        self._run("REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", *values)

    def others_at(self, question: str, student: str, browser: str) -> list[str]:
        """The names of the other markers who have this answer open."""
        statement = "SELECT marker FROM claims WHERE question = ? AND student = ? AND browser != ? AND until > ?"
        return sorted({marker for (marker,) in self._run(statement, question, student, browser, time.time())})

    def draft(self, browser: str, form: str) -> str:
        """What this browser last had typed into a form, as its script sent it."""
        rows = self._run("SELECT content FROM drafts WHERE browser = ? AND page = ?", browser, form)
        return rows[0][0] if rows else ""

    def keep_draft(self, browser: str, form: str, content: str) -> None:
        self._run("REPLACE INTO drafts VALUES (?, ?, ?)", browser, form, content)

    def _following(
        self, question: str, student: str, condition: str, *values: object, backwards: bool = False
    ) -> str | None:
        """The next student whose answer meets `condition`, which is SQL and takes the `values`."""
        start = getattr(self.standing(student), self._order) if student else ""
        beyond, direction = ("<", "DESC") if backwards else (">", "ASC")
        for side in (beyond, "!="):  # if there is nobody beyond this student, go round to the other end
            where = f"question = ? AND {self._order} {side} ? AND {condition}"
            statement = f"SELECT student FROM answers WHERE {where} ORDER BY {self._order} {direction} LIMIT 1"
            if rows := self._run(statement, question, start, *values):
                return rows[0][0]
        return None

    def _rebuild_rows_of(self, student: str) -> None:
        grade, decisions = self._book.grade(student), in_force(self._book.history(student))
        alias = _digest(f"{grade.assignment}/{student}")
        holds = " ".join(hold.text for hold in grade.holds)
        standing = student, alias, grade.name, grade.status, grade.score, holds
        self._run("REPLACE INTO standings VALUES (?, ?, ?, ?, ?, ?)", *standing)
        self._run("DELETE FROM answers WHERE student = ?", student)
        for question in grade.questions:
            if question.written and (question.answer or question.status != "missing"):
                ruling = decisions.get((question.id, "override")) or decisions.get((question.id, "mark"))
                needs_marker = question.status in ("pending", "held") or bool(question.flag)
                waiting = needs_marker and question.counting != "dropped"
                marker = ruling.marker if ruling else None
                answer = question.id, student, alias, waiting, _digest_of_words(question), marker
                self._run("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", *answer)
        self._run("UPDATE submissions SET listed = revision WHERE student = ?", student)


def _digest_of_words(question: QuestionGrade) -> str | None:
    """Equal for answers in the same words. The same code can draw different plots, so code is never alike."""
    if not question.answer or question.other_cells or "```" in question.answer:
        return None
    return _digest(" ".join(question.answer.split()))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
