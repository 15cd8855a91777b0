"""Running variants of an answer in the copy of the kernel and judging them, within the bounds of one search."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from grader.portable.checks.judging import Judgement
from grader.stages.repair import trials
from grader.stages.repair.answers import Answer
from grader.stages.repair.observing import MAX_STEPS, Observation, observe
from grader.stages.repair.program import Program

MAX_RUNS = 1_500  # under a second, for a quick answer
MAX_CPU_SECONDS = 15.0  # the counts run out long before, unless the time goes into a compiled library
# All runs share this many steps, as `observing.py` counts them, so a slower answer gets fewer runs.
_USUAL_STEPS = 1_000_000
# Most repairs are found within this many runs, so an answer of up to half of `MAX_STEPS` gets them anyway.
_ENOUGH_RUNS = 250
# An edited program may do much more work than the student's own before it counts as running away. Each limit on one
# run has a fixed part, which is ample for a small answer, and a part that grows with the student's own run.
_TURNS, _TURNS_A_STEP = 20_000, 10  # of `while` loops
_SECONDS, _SECONDS_A_STEP = 1, 1e-5  # of CPU time; a step takes about a tenth of this
_REPLY_BYTES, _REPLY_GROWTH = 2**17, 50  # times the student's own reply or its arguments
_ENDLESS_TURNS = 10**9  # more than a run has the time for
_DECIDING_CASES = 2  # this many are run before the rest, since a case that refuted one edit tends to refute the next


def as_sent(program: Program) -> trials.Sources:
    """A program as plain values, for the functions of `trials`."""
    return [(definition.cell, definition.line, definition.source) for definition in program]


def _runs_allowed(steps: int) -> int:
    if steps > MAX_STEPS:
        return 0
    return max(_USUAL_STEPS // steps, _ENOUGH_RUNS if steps <= MAX_STEPS // 2 else 0)


class Runner:
    """Runs and judges the variants of one answer.

    `apply(function, *args)` calls a function of this package in the copy of the kernel.
    `spent` counts the runs, and `allowed` is how many there may be. It falls when the answer turns out to be slow.
    """

    def __init__(self, answer: Answer, apply: Callable[..., Any], allowed: int) -> None:
        self._answer, self._apply = answer, apply
        self.allowed, self.spent = allowed, 0
        self._judged: dict[tuple[int, bytes], Judgement] = {}
        self._deciding: list[int] = []  # the cases that have refuted an edit which passed its first case
        self._steps = 0  # the most that any observed run has taken
        self._seconds_left = MAX_CPU_SECONDS
        # The limits on one run. They stay loose until the student's own code has been observed.
        self._turns, self._seconds, self._size = _ENDLESS_TURNS, MAX_CPU_SECONDS, trials.MAX_BATCH_BYTES

    def limit_replies(self) -> None:
        """Call it once the student's own code has run. An edit that broadcasts wrongly could be slow to judge."""
        largest = max(len(request.arguments) for request in self._answer.requests)
        self._size = _REPLY_BYTES + _REPLY_GROWTH * max(largest, *(len(reply) for _, reply in self._judged))

    def observe(self, program: Program, case: int) -> Observation:
        """What `observing.observe` sees of one run. The work that it counts sets the limits of later runs."""
        observed = Observation.read(self._apply(observe, as_sent(program), self._answer.function, self._call(case)))
        if observed.steps > self._steps:
            # Rounded up to a power of two, so that a library's caches hardly ever change the count.
            self._steps = 1 << observed.steps.bit_length()
            self.allowed = min(self.allowed, _runs_allowed(self._steps))
            self._turns = _TURNS + _TURNS_A_STEP * self._steps
            self._seconds = _SECONDS + _SECONDS_A_STEP * self._steps
        return observed

    def replies(self, programs: Sequence[Program], case: int) -> Iterator[bytes]:
        """What each program makes of one case, for `judge`."""
        return (row[0] for row in self._run(programs, [case]))

    def judge(self, case: int, reply: bytes) -> Judgement:
        if self.is_new(case, reply):
            outcomes = trials.outcomes_in(reply, self._answer.requests[case].count)
            self._judged[case, reply] = self._answer.judge(case, outcomes)
        return self._judged[case, reply]

    def is_new(self, case: int, reply: bytes) -> bool:
        """Whether no program that has been judged gave this reply."""
        return (case, reply) not in self._judged

    def judgements_of(self, program: Program) -> list[Judgement]:
        """How the program does on every case."""
        cases = list(range(len(self._answer.requests)))
        return list(map(self.judge, cases, self._run([program], cases)[0]))

    def failure_of(self, program: Program, first: int | None = None) -> tuple[int, Judgement] | None:
        """A case that the program fails, and how. The cases most likely to fail are run first."""
        likely = self._deciding[-_DECIDING_CASES:] if first is None else [first]
        others = sorted(set(range(len(self._answer.requests))) - set(likely))
        for cases in filter(None, (likely, others)):
            for case, reply in zip(cases, self._run([program], cases)[0], strict=True):
                if not (judgement := self.judge(case, reply)).passed:
                    if first is None and case not in likely:
                        self._deciding.append(case)
                    return case, judgement
        return None

    def _run(self, programs: Sequence[Program], cases: list[int]) -> list[list[bytes]]:
        """The replies: a row for each program, with one for each case."""
        self.spent += len(programs) * len(cases)
        calls = [self._call(case) for case in cases]
        size = self._size if len(cases) == 1 else trials.MAX_BATCH_BYTES
        limits = (self._turns, self._seconds, size, self._seconds_left)
        changes = [trials.SEPARATOR.join(definition.source for definition in program) for program in programs]
        function, places = self._answer.function, as_sent(self._answer.program)
        replies, chosen, seconds = self._apply(trials.run_all, places, changes, function, calls, limits)
        self._seconds_left -= seconds
        if self._seconds_left <= 0:
            self.allowed = 0
        return [[replies[number] for number in row] for row in chosen.tolist()]

    def _call(self, case: int) -> trials.Call:
        request = self._answer.requests[case]
        return request.arguments, request.through
