"""Looking for the faulty lines of a notebook's wrong answers, and proving each repair on the hidden cases.

A *repair* is a small edit that makes an answer right. A *lead* only points at a line, where no repair was found.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from grader.portable.checks import Wrong
from grader.portable.checks.judging import Judgement, judge, request_for
from grader.portable.marking.cases import CaseAttempt, CaseExaminer
from grader.portable.marking.examiner import Arrangement
from grader.portable.marking.procedure import Marking
from grader.portable.results import Repair
from grader.portable.wire.calls import Outcome
from grader.stages.repair import trials
from grader.stages.repair.answers import Answer, Variant
from grader.stages.repair.describing import described, lead
from grader.stages.repair.program import Definition, Program, Source
from grader.stages.repair.running import MAX_CPU_SECONDS, MAX_RUNS, as_sent
from grader.stages.repair.search import Search
from grader.stages.repair.substance import is_too_little, operations, supplies_substance
from grader.stages.scoring.diagnosis import diagnose
from grader.stages.scoring.key import Key, QuestionKey

# The search is bounded by counts of runs and steps. The clock stops only code that waits, or that evades the counts.
SECONDS_FOR_AN_ANSWER, SECONDS_FOR_A_NOTEBOOK = 120.0, 300.0
_SECONDS_FOR_A_BATCH = 2 * MAX_CPU_SECONDS  # no alarm interrupts an edit that is stuck in a compiled library
_RUNS_IF_NAMED = 300  # for a known mistake, whose marks and explanation do not depend on the search
# A cost on the scale of `repair/costs.py`. An edit to a helper is this much cheaper if several answers use the helper
# and all of them fail, and this much dearer if one that uses it passes.
_SHARED_HELPER = 0.8


@dataclass
class Found:
    """A repair or a lead. For a repair, `program` is the student's code with the edit."""

    program: Program
    repair: Repair
    earns: bool  # false if the edit supplies the substance of the answer
    builds_on: set[str]  # the questions whose repairs it includes
    clear_of_leaks: bool = False


class _Lost(Exception):
    """The copy of the kernel died, ran out of time, or replied with nonsense."""

    def __init__(self, status: str) -> None:
        self.status = status


class _Task(NamedTuple):
    """The search for one question's repair, or the proof of it."""

    id: str
    is_proof: bool


class _Mended(NamedTuple):
    """A definition as a repair left it, and the question to which that slip is charged."""

    definition: Definition
    charged_to: str


def find_repairs(key: Key, marking: Marking, notebook: Any) -> dict[str, Found]:
    """The proven repairs and the leads, by question. Call it between the public and the hidden part of `marking`.

    Every search ends before the first hidden input is sent, so a hidden case can only confirm or refute a repair.
    `notebook` is a `Session` or a `LocalCaller`: all edited code runs in its `fork`.
    """
    attempts = {
        id: attempt
        for id, attempt in marking.attempts.items()
        if id in key.questions and isinstance(attempt, CaseAttempt) and _can_be_searched(attempt.examiner)
    }
    if not any(map(is_failing, attempts.values())):
        return {}
    finder = _Finder(key, attempts, Source(marking.arrangement.cells))
    tasks = deque(_Task(id, is_proof=False) for id in finder.to_search)
    tasks.extend(_Task(id, is_proof=True) for id in finder.to_search)
    retried: set[_Task] = set()
    while tasks:  # each turn has a new copy of the kernel, which takes tasks until it is lost
        if tasks[0].is_proof and not finder.proposed:
            break  # there is nothing to prove, so a new copy would be wasted
        try:
            with notebook.fork() as copy:
                while tasks:
                    do = finder.prove if tasks[0].is_proof else finder.search
                    do(tasks[0].id, copy)
                    tasks.popleft()
        except _Lost as lost:
            if lost.status == "crashed" and tasks[0] not in retried:
                retried.add(tasks[0])  # the machine may have killed the copy, so the task gets one more
            else:
                tasks.popleft()
    return finder.leads | finder.proven


def is_failing(attempt: CaseAttempt) -> bool:
    """Whether the answer has failed a case, and its mark is still to be decided."""
    return not attempt.settled and not attempt.right


def _can_be_searched(examiner: CaseExaminer) -> bool:
    """Whether the answer is a function or a class whose values are compared.

    An edit to a variable would simply write its answer, and drawing a plot for every edit is too slow.
    """
    return examiner.shows_values and not examiner.form_only and not examiner.in_place


class _Finder:
    """The repairs of one notebook. `search` proposes one for each answer in `to_search`, and `prove` confirms it."""

    def __init__(self, key: Key, attempts: dict[str, CaseAttempt], source: Source) -> None:
        self._key, self._attempts, self._source = key, attempts, source
        self._programs = {id: source.program_of(id, attempt.result.cell) for id, attempt in attempts.items()}
        self._users: dict[str, list[str]] = {}  # by a definition's name: the answers that use it
        for id, program in self._programs.items():
            for definition in program:
                self._users.setdefault(definition.name, []).append(id)
        failing = [id for id, attempt in attempts.items() if is_failing(attempt)]
        written = [id for id in failing if not is_too_little(operations(self._programs[id]), attempts[id].shown)]
        self.to_search = sorted(written, key=self._answers_used)  # a function comes before those that call it
        self.proposed: dict[str, Found] = {}
        self.proven: dict[str, Found] = {}
        self.leads: dict[str, Found] = {}  # for answers that no edit makes right
        self._mended: dict[Definition, _Mended] = {}  # by the definition as the student wrote it
        self._deadline = time.monotonic() + SECONDS_FOR_A_NOTEBOOK

    def _answers_used(self, id: str) -> int:
        return sum(definition.name in self._attempts for definition in self._programs[id])

    def search(self, id: str, copy: Any) -> None:
        """Look for a repair on the cases that may be shown, starting from the repairs of what this answer calls."""
        own, mended = self._programs[id], self._mended
        builds_on = [mended[definition].charged_to for definition in own if definition in mended]
        start = tuple(mended[definition].definition if definition in mended else definition for definition in own)
        answer = self._answer(id, start)
        try:
            search = Search(answer, self._applier(copy), self._runs_for(id))
            variant = search.run()
            if not variant and self._needs_a_lead(id) and (found := lead(search, own)):
                self.leads[id] = Found(own, replace(found, is_complete=False), earns=False, builds_on=set())
        except _Lost:
            raise
        except Exception as error:  # the student's code can garble what the kernel reports, which must cost no grade
            raise _Lost("refused") from error
        if variant and variant.edits:
            earns = self._earns(id, start, variant)
            self.proposed[id] = Found(variant.program, described(variant), earns, set(builds_on))
            for old, new in zip(own, variant.program, strict=True):
                if earns and old != new:
                    mended.setdefault(old, _Mended(new, charged_to=id))
        elif variant and builds_on:  # it needs no edit of its own, once what it calls is repaired
            repair = replace(self.proposed[builds_on[0]].repair, charged_to=builds_on[0])
            self.proposed[id] = Found(start, repair, earns=True, builds_on=set(builds_on))

    def prove(self, id: str, copy: Any) -> None:
        """Mark the repaired answer in full, as if the student had handed it in."""
        found = self.proposed.get(id)
        if found is None or not found.builds_on <= self.proven.keys():
            return
        if (status := copy.apply(trials.install, as_sent(found.program)).status) != "returned":
            raise _Lost(status)
        marking = Marking(self._key, Arrangement([], [id]), self._key.blame)
        marking.ask_public(copy)
        marking.ask_hidden(copy)
        marking.conclude()
        attempt: Any = marking.attempts[id]
        if attempt.result.status in ("timeout", "crashed"):
            raise _Lost(attempt.result.status)
        if attempt.right and not attempt.settled:
            self.proven[id] = replace(found, clear_of_leaks=attempt.result.status == "passed")

    def _answer(self, id: str, start: Program) -> Answer:
        """All that the search needs to know of a wrong answer."""
        key, own = self._key.questions[id], self._programs[id]
        return Answer(
            function=id,
            program=start,
            judgements=self._attempts[id].shown,
            requests=[request_for(id, [case.args], key.shown.through) for case in key.shown.cases],
            judge=lambda number, outcomes: _judged(key, number, outcomes),
            extra_costs={definition.name: self._extra_cost(id, definition) for definition in own},
            prompt=key.question.prompt,
            functions=self._source.functions,
            may_take_two=operations(own).total() > 1,
            known_mistakes=[key.judgements_of(mistake) for mistake in key.question.mistakes if not mistake.leak],
        )

    def _earns(self, id: str, start: Program, repaired: Variant) -> bool:
        """Whether the edits only mend the answer, and do not write it."""
        if self._key.questions[id].question.constant_is_right:
            return False  # where the answer is a constant, finding its numbers is the substance
        other_answers = self._attempts.keys() - {id}
        before = operations(definition for definition in start if definition.name not in other_answers)
        after = operations(definition for definition in repaired.program if definition.name not in other_answers)
        return not supplies_substance(before, after, len(repaired.edits), self._attempts[id].shown)

    def _needs_a_lead(self, id: str) -> bool:
        """Not if its mistake has a name, or if the slip may be in another answer that it calls."""
        others = [definition.name for definition in self._programs[id] if definition.name != id]
        if any(name in self._attempts and not self._attempts[name].right for name in others):
            return False
        is_own = not any(definition in self._mended for definition in self._programs[id])
        return is_own and not diagnose(self._key.questions[id], self._attempts[id].shown)

    def _extra_cost(self, id: str, definition: Definition) -> float:
        """How much less likely the slip is to be in this definition than in the answer itself."""
        if definition.name == id:
            return 0.0
        if definition.name in self._attempts:
            return math.inf  # another question's answer is repaired for its own cases, or not at all
        users = self._users[definition.name]
        if any(user not in self.to_search for user in users):
            return _SHARED_HELPER
        return -_SHARED_HELPER if len(users) > 1 else 0.0

    def _runs_for(self, id: str) -> int:
        """Fewer for a known mistake, unless a repair could earn more, or mend another answer too."""
        mistake = diagnose(self._key.questions[id], self._attempts[id].shown)
        sharers = {user for definition in self._programs[id] for user in self._users[definition.name]} - {id}
        is_enough = (
            mistake and mistake.credit >= self._key.assignment.repair_credit and sharers.isdisjoint(self.to_search)
        )
        return _RUNS_IF_NAMED if is_enough else MAX_RUNS

    def _applier(self, copy: Any) -> Callable[..., Any]:
        """A function that runs the search's code in the copy of the kernel, for as long as this answer has time."""
        deadline = min(self._deadline, time.monotonic() + SECONDS_FOR_AN_ANSWER)

        def apply(function: Callable[..., Any], *args: Any) -> Any:
            if (seconds := min(deadline - time.monotonic(), _SECONDS_FOR_A_BATCH)) <= 0:
                raise _Lost("timeout")
            if (outcome := copy.apply(function, *args, seconds=seconds)).status != "returned":
                raise _Lost(outcome.status)
            return outcome.value

        return apply


def _judged(key: QuestionKey, number: int, outcomes: list[Outcome]) -> Judgement:
    case = key.shown.cases[number]
    try:
        return judge(key.shown.check, [case], outcomes)[0]
    except Exception:  # edits return odder things than students do, and a check that stumbles must cost no grade
        return Judgement(case, outcomes[0], Wrong("", "type"))
