"""The answer key: each question's cases and expected values, computed once a run and never stored."""

import hashlib
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.authoring import Assignment, Data, Question
from grader.authoring.question import Cases, Function, Mistake
from grader.checks.judging import Case, Judgement, by_case, judge, request_for
from grader.course.folder import Course
from grader.course.loading import blame_author, place_of
from grader.errors import AssignmentFault
from grader.leakage.local import LocalCaller
from grader.wire.calls import Outcome, Request

HIDDEN_ROUNDS = 2


@dataclass(frozen=True)
class CaseSet:
    cases: list[Case]
    request: Request


class QuestionKey:
    """`shown` holds the public cases and then further examples; a student may learn anything about those."""

    def __init__(
        self, course: Course, assignment: str, question: Question, secret: str, files: Mapping[str, bytes]
    ) -> None:
        self.course = course
        self.question = question
        self._label = f"{assignment}/{question.id}"
        self._secret = secret
        self._files = files
        self._mistakes: dict[Mistake, list[Judgement]] = {}

    @cached_property
    def public(self) -> list[Case]:
        return self._with_expected(self._draw(self.question.cases, "public"))

    @cached_property
    def shown(self) -> CaseSet:
        examples = [] if self.question.costly else self._draw(self.question.cases, "example")
        return self._case_set(self.public + self._with_expected(examples))

    @cached_property
    def hidden(self) -> CaseSet:
        rounds = range(1 if self.question.costly else HIDDEN_ROUNDS)
        drawn = [args for number in rounds for args in self._draw(self.question.cases, f"hidden {number}")]
        return self._case_set(self._with_expected(drawn))

    @cached_property
    def public_experiments(self) -> list[tuple[Any, ...]]:
        return self._draw(self.question.experiment_cases, "public", "/experiment")

    @cached_property
    def hidden_experiments(self) -> list[tuple[Any, ...]]:
        return self._draw(self.question.experiment_cases, "hidden", "/experiment")

    def judge(self, case_set: CaseSet, outcomes: list[Outcome]) -> list[Judgement]:
        with blame_author(self.course, self.question.check):
            return judge(self.question.check, case_set.cases, outcomes)

    def judgements_of(self, mistake: Mistake) -> list[Judgement]:
        """How a known mistake fares on the shown and then the hidden cases. Computed when first needed."""
        if mistake not in self._mistakes:
            caller = LocalCaller({self.question.id: mistake.function})
            shown, hidden = caller.ask([self.shown.request, self.hidden.request])
            self._mistakes[mistake] = self.judge(self.shown, shown) + self.judge(self.hidden, hidden)
        return self._mistakes[mistake]

    def _draw(self, generator: Cases | None, round_name: str, purpose: str = "") -> list[tuple[Any, ...]]:
        if generator is None:
            return []
        public = round_name == "public"
        seed = hashlib.sha256(f"{'' if public else self._secret}/{self._label}/{round_name}{purpose}".encode())
        rng = np.random.default_rng(int.from_bytes(seed.digest()))
        with blame_author(self.course, generator):
            parameters = inspect.signature(generator).parameters
            drawn = list(generator(rng, self._files if public else {}) if "files" in parameters else generator(rng))
            if not drawn or not all(isinstance(args, tuple) for args in drawn):
                raise TypeError("a case generator must yield at least one tuple of arguments")
        return drawn

    def _case_set(self, cases: list[Case]) -> CaseSet:
        return CaseSet(cases, request_for(self.question.id, [case.args for case in cases]))

    def _with_expected(self, drawn: list[tuple[Any, ...]]) -> list[Case]:
        source = self.question.expect or self.question.reference
        return [Case(*pair) for pair in zip(drawn, self._values_of(source, drawn), strict=True)]

    def _values_of(self, function: Function, drawn: list[tuple[Any, ...]]) -> list[Any]:
        faults: list[AssignmentFault] = []

        def blamed(*args: Any) -> Any:
            try:
                with blame_author(self.course, function):
                    return function(*args)
            except AssignmentFault as fault:
                faults.append(fault)
                raise

        with blame_author(self.course, self.question.cases):
            [outcomes] = LocalCaller({"": blamed}).ask([request_for("", drawn)])
        if faults:
            raise faults[0]
        if failed := [outcome for outcome in outcomes if outcome.status != "returned"]:
            raise AssignmentFault(f"fault in the assignment at {place_of(self.course, function)}: {failed[0].error}")
        return [outcome.value for outcome in by_case(drawn, outcomes)]


class Key:
    def __init__(self, course: Course, assignment: Assignment, secret: str, data: Data) -> None:
        self.course = course
        self.assignment = assignment
        self.data = data
        self.outline = assignment.outline(data.note)
        self.questions = {
            question.id: QuestionKey(course, assignment.name, question, secret, data.files)
            for question in assignment.questions
        }

    def compute(self) -> None:
        """Compute everything now, so that a fault shows before any student is graded."""
        for key in self.questions.values():
            _ = key.shown, key.hidden, key.public_experiments, key.hidden_experiments
