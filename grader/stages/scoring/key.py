"""The answer key: each question's cases and expected values, computed once a run and never stored."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager

from grader.authoring import Assignment, Data
from grader.authoring.kinds.function import FunctionQuestion
from grader.authoring.question import Materials, Mistake
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.checks.judging import Case, CaseSet, Judgement
from grader.portable.marking.cases import CaseExaminer
from grader.portable.marking.examiner import Attempt, Examiner
from grader.portable.wire.calls import Outcome
from grader.stages.course.folder import Course
from grader.stages.course.loading import blame_author


class Key(Mapping[str, Examiner]):
    """The answer key: by each question's id, the `Examiner` that holds its cases and judges its answers.

    An examiner is made when it is first needed. Where `secret` is None, as in a release, none holds anything hidden.
    """

    def __init__(self, course: Course, assignment: Assignment, secret: str | None, data: Data) -> None:
        self.course = course
        self.assignment = assignment
        self.data = data
        self.outline = assignment.outline(data.note)
        blame = functools.partial(blame_author, course)
        self.materials = Materials(assignment.name, secret, data.files, blame, assignment.parts, assignment.setup)
        self._asked = {question.id: question for question in assignment.all_questions}
        self._examiners: dict[str, Examiner] = {}
        # Only an answer that is tried on cases can be compared with a known mistake.
        self.questions = {
            id: QuestionKey(self, question)
            for id, question in self._asked.items()
            if isinstance(question, FunctionQuestion)
        }

    # A mapping would compare its values, and so compute the whole key.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getitem__(self, id: str) -> Examiner:
        if id not in self._examiners:
            self._examiners[id] = self._asked[id].examiner(self.materials)
        return self._examiners[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._asked)

    def __len__(self) -> int:
        return len(self._asked)

    def compute(self) -> None:
        """Compute everything now, so that a fault shows before any student is graded."""
        list(self.values())

    def blame(self, attempt: Attempt) -> AbstractContextManager[None]:
        """Report an exception in marking as a fault of that question's author."""
        question = self._asked[attempt.result.id]
        return blame_author(self.course, question.checks[0] if question.checks else None)


class QuestionKey:
    """The key to one question that is tried on cases. It also knows how each known mistake does on them."""

    def __init__(self, key: Key, question: FunctionQuestion) -> None:
        self.course = key.course
        self.question = question
        self._key = key
        self._mistakes: dict[Mistake, list[Judgement]] = {}

    @property
    def examiner(self) -> CaseExaminer:
        examiner = self._key[self.question.id]
        assert isinstance(examiner, CaseExaminer)
        return examiner

    @property
    def shown(self) -> CaseSet:
        """The cases that feedback may quote."""
        return self.examiner.shown

    @property
    def hidden(self) -> CaseSet:
        """The cases whose results feedback never quotes."""
        return self.examiner.hidden

    @property
    def public(self) -> list[Case]:
        """Those of the shown cases that the self-check has too."""
        return self.shown.cases[: self.examiner.public_count]

    def judge(self, case_set: CaseSet, outcomes: list[Outcome]) -> list[Judgement]:
        """Judge what an answer made of these cases. A check that raises is reported as its author's fault."""
        with blame_author(self.course, self.question.check):
            return case_set.judge(outcomes)

    def judgements_of(self, mistake: Mistake) -> list[Judgement]:
        """How a known mistake fares on the shown and then the hidden cases. Computed when first needed."""
        if mistake not in self._mistakes:
            caller = LocalCaller({self.question.id: self.question.answer_of(mistake.function, self._key.materials)})
            shown, hidden = caller.ask([self.shown.request, self.hidden.request])
            self._mistakes[mistake] = self.judge(self.shown, shown) + self.judge(self.hidden, hidden)
        return self._mistakes[mistake]
