"""The search itself: the most ordinary edits first, and a second edit after one that brings the answer closer.

Each edit has a *cost*, which is lower the commoner its slip is, and edits are tried in order of cost. `costs.py`
gives the scale. The search is bounded by a count of runs, not by the clock, so the same answer always gets the same
result.
"""

import ast
import heapq
import itertools
import math
import re
import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from grader.stages.repair.answers import Answer, Line, Variant
from grader.stages.repair.closeness import NO_CLOSER, SURE, Effects, progress, suggested_slips
from grader.stages.repair.editing import Code, Edit, Value, Vocabulary
from grader.stages.repair.leads import HalfRepairs, Influence
from grader.stages.repair.observing import Observation
from grader.stages.repair.program import with_source
from grader.stages.repair.running import Runner
from grader.stages.repair.statements import all_edits

_FIRST_BATCH = 24  # most repairs are among the first edits, and each batch costs a round trip
_LEAST_BATCHES = 8  # what one batch shows changes the order of the next
_SETUP_RUNS = 12  # listing the second edits takes about as long as this many runs
# An edit that passes one case is run on all, so a batch of them could go far past the allowance. That stops at this
# many times the allowance, or, if that is more, at this many runs for each case.
_MOST_OVERDRAFT, _LEAST_RUNS_A_CASE = 2, 3

# What the search has seen changes the cost of an edit.
_SUGGESTED = 0.7  # taken off an edit on the line that raised, or of the kind that the difference suggests
_FEEDS_A_RIGHT_PART = 1.5  # added on a line that feeds a right part of the answer, since it is probably right too
_SECOND_EDIT = 1.5  # added to the cost of a pair of edits, since one slip is likelier than two
_FOR_PROGRESS = 2.4  # taken off again when the first has surely mended something, which about refunds an everyday edit
_SURE_HALF = -1.0  # the cost of an edit whose effect is known to be half of a repair, so that its other half comes next

# The progress, as `closeness.py` measures it, of an edit that passes its own case and fails another.
_PASSES_AS_ANOTHER_DID = 0.7  # a cheaper edit gave the same reply, so this one adds less
_BREAKS_ANOTHER_CASE = 0.2  # the student's code passed that one, so the edit probably fits its own case by chance

# Listing edits is slow, so it is done in two rounds, each when the queue has come to its cost.
_CHEAPEST_EDIT = 1.0  # the first round waits for this, as few edits cost less
_ORDINARY_EDIT = 2.0  # most searches end before they need an edit of a higher cost
_DEAREST_EDIT = 4.0  # the runs are used up before any edit of a higher cost is reached

_MAX_WORDS, _MAX_NUMBERS = 24, 10  # each is tried in the place of every constant
_LONGEST_WORD = 39  # a longer string is a message or a docstring, and no label or option
_SMALL_CASE = 2  # a case of up to this many times the median size is quick enough to try every edit on
_SHORT_AXIS = 2  # an axis this short fits too much by chance to tell one shape from another


class _Candidate(NamedTuple):
    """An edit that could be made to `base`. Its text is not worked out until its turn comes."""

    cost: float
    base: Variant
    line: Line
    code: Code
    edit: Edit


class _Queued(NamedTuple):
    """The cheapest untried edit of one variant, and the others. `candidate` is None if those are yet to be listed."""

    cost: float
    ticket: int  # keeps equal costs in the order in which they came
    candidate: _Candidate | None
    others: Iterator[_Candidate | float]


class _Trial(NamedTuple):
    """An edit that has been made, and is ready to be run."""

    cost: float
    line: Line
    variant: Variant
    edit_key: tuple[Any, ...]  # tells the edit by its line and what it writes there, whatever edit came before it


class Search:
    """The search for a repair of one answer, in about `runs` runs. `apply` reaches the kernel, as `Runner` says.

    Call `run`. If that finds nothing, `half_repair` and `only_suspect` give what has been learnt on the way.
    """

    def __init__(self, answer: Answer, apply: Callable[..., Any], runs: int) -> None:
        self._answer, self._runner = answer, Runner(answer, apply, runs)
        self._queue: list[_Queued] = []
        self._ticket = itertools.count()
        self._tried: set[tuple[str, ...]] = set()
        self._useless: set[tuple[Any, ...]] = set()  # the `edit_key` of each trial that is no use as a second edit
        self._halves = HalfRepairs(answer)

    def run(self) -> Variant | None:
        """The most ordinary variant that passes every case. That is the unedited program, if it passes."""
        answer, runner, size = self._answer, self._runner, _FIRST_BATCH
        if not (failure := runner.failure_of(answer.program, _first_case(answer))):
            return Variant(answer.program)
        failed_case, unedited = failure
        runner.limit_replies()
        self._push(self._edits_of(Variant(answer.program, (), failed_case, unedited), 0.0))
        self._effects, self._influence = Effects(unedited), Influence(unedited)
        while self._queue and runner.spent < runner.allowed:
            batch = self._next_batch(size)
            size = min(2 * size, max(runner.allowed // _LEAST_BATCHES, _FIRST_BATCH))
            replies = {}
            for case in dict.fromkeys(trial.variant.case for trial in batch):
                programs = [trial.variant.program for trial in batch if trial.variant.case == case]
                replies[case] = runner.replies(programs, case)
            for trial in batch:
                if repaired := self._consider(trial, next(replies[trial.variant.case])):
                    return repaired
            for half in self._effects.new_halves():
                self._push(self._edits_of(half, _SURE_HALF))
        return None

    def half_repair(self) -> Variant | None:
        """An edit that mends one slip, and leaves another."""
        return self._halves.best(self._runner) if self._runner.allowed else None

    def only_suspect(self) -> Line | None:
        """The one line that feeds the answer's wrong parts and none of its right ones."""
        return self._influence.only_suspect()

    def _push(self, candidates: Iterator[_Candidate | float]) -> None:
        """Queue the next of these, if there is one."""
        match next(candidates, None):
            case _Candidate(cost) as candidate:
                heapq.heappush(self._queue, _Queued(cost, next(self._ticket), candidate, candidates))
            case float(cost):
                heapq.heappush(self._queue, _Queued(cost, next(self._ticket), None, candidates))

    def _next_batch(self, size: int) -> list[_Trial]:
        batch: list[_Trial] = []
        # Listing edits shows how slow the answer is, so the allowance may fall while the batch is being filled.
        while self._queue and len(batch) < min(size, self._runner.allowed - self._runner.spent):
            cost, _, candidate, others = heapq.heappop(self._queue)
            self._push(others)
            if candidate is None:
                continue
            was_put_back = cost != candidate.cost
            if not was_put_back and self._influence.feeds_a_right_part(candidate.line):
                put_back = _Queued(cost + _FEEDS_A_RIGHT_PART, next(self._ticket), candidate, iter(()))
                heapq.heappush(self._queue, put_back)
            elif trial := self._trial(cost, candidate):
                batch.append(trial)
        return batch

    def _trial(self, cost: float, candidate: _Candidate) -> _Trial | None:
        """Make the edit. None if that program has been tried, or the edit is known to be of no use."""
        _, base, line, code, edit = candidate
        source = code.edited(edit)
        program = with_source(base.program, line.definition, source)
        edit_key = (base.case, line, *set(source.split("\n")).difference(code.source.split("\n")))
        if (texts := tuple(each.source for each in program)) in self._tried or edit_key in self._useless:
            return None
        self._tried.add(texts)
        edits = (*base.edits, (edit.slip, base.program))
        return _Trial(cost, line, Variant(program, edits, base.case, base.failure), edit_key)

    def _consider(self, trial: _Trial, reply: bytes) -> Variant | None:
        """The variant, if it is right. One that is only closer is queued for a second edit."""
        runner, variant = self._runner, trial.variant
        assert variant.failure
        case, is_first = variant.case, len(variant.edits) == 1
        is_new, judgement = runner.is_new(case, reply), runner.judge(case, reply)
        if mends_its_case := judgement.passed:
            if runner.spent >= max(_MOST_OVERDRAFT * runner.allowed, _LEAST_RUNS_A_CASE * len(self._answer.requests)):
                return None
            if not (failure := runner.failure_of(variant.program)):
                return variant if is_first else self._second_alone_if_enough(variant)
            case, judgement = failure
            if self._answer.judgements[case].passed:
                closer = _BREAKS_ANOTHER_CASE
            else:
                closer = SURE if is_new else _PASSES_AS_ANOTHER_DID
        elif not is_first:
            return None
        elif variant.failure.wrong and not (is_new and judgement.wrong):
            self._useless.add(trial.edit_key)  # it raises, or does what a cheaper edit does: no use as a second edit
            return None
        else:
            closer = progress(variant.failure, judgement) if is_new else NO_CLOSER
            self._influence.add(trial.line, judgement)
        if is_first and self._answer.may_take_two and (closer or (is_new and judgement.wrong)):
            base = Variant(variant.program, variant.edits, case, judgement)
            if case == variant.case:
                self._effects.add(base, judgement)
            if self._halves.add(base, mends_its_case):
                closer = SURE
            self._push(self._edits_of(base, trial.cost + _SECOND_EDIT - _FOR_PROGRESS * closer))
        return None

    def _second_alone_if_enough(self, pair: Variant) -> Variant:
        """The second edit alone, if that is enough: the first would then point at a line that is not at fault."""
        (_, original), (slip, halfway) = pair.edits
        alone, is_first_erased = original, True
        for at, versions in enumerate(zip(original, halfway, pair.program, strict=True)):
            lines = list(itertools.zip_longest(*(version.source.split("\n") for version in versions), fillvalue=""))
            is_first_erased &= all(half == old or new.strip() == "pass" for old, half, new in lines)
            alone = with_source(alone, at, "\n".join(old if new == half else new for old, half, new in lines))
        # If the second edit removes the first one's statement, it gives the same program alone, which needs no run.
        if is_first_erased or (alone != pair.program and not self._runner.failure_of(alone)):
            return Variant(alone, ((slip, original),))
        return pair

    def _edits_of(self, base: Variant, cost: float) -> Iterator[_Candidate | float]:
        """The cheapest first. Listing edits is slow, so a cost alone says how far the queue must come before that."""
        yield cost + _CHEAPEST_EDIT
        observed = self._runner.observe(base.program, base.case)
        if base.edits:
            self._runner.spent += _SETUP_RUNS
        vocabulary = _vocabulary(self._answer, observed)
        codes = [Code(definition, observed, vocabulary) for definition in base.program]
        yield from self._edits_between(-math.inf, _ORDINARY_EDIT, base, codes, cost)
        yield cost + _ORDINARY_EDIT
        yield from self._edits_between(_ORDINARY_EDIT, _DEAREST_EDIT, base, codes, cost)

    def _edits_between(
        self, low: float, high: float, base: Variant, codes: list[Code], cost: float
    ) -> list[_Candidate]:
        """The edits that add more than `low` to the cost of `base`, and at most `high`."""
        failure, found = base.failure, []
        assert failure
        suggested = suggested_slips(failure)
        for at, code in enumerate(codes):
            definition = code.definition
            if (extra := self._answer.extra_costs[definition.name]) == math.inf:
                continue
            raised = failure.wrong is None and failure.outcome.cell == definition.cell
            for line, edit in all_edits(code, high - extra + _SUGGESTED):
                likely = edit.slip in suggested or (raised and failure.outcome.line == definition.line + line - 1)
                if low < (added := extra + edit.cost - _SUGGESTED * likely) <= high:
                    found.append(_Candidate(cost + added, base, Line(at, line), code, edit))
        return sorted(found, key=lambda candidate: candidate.cost)


def _first_case(answer: Answer) -> int:
    """Of the smaller failing cases, the one with the most different extents: wrong edits fail soonest on that."""
    failing = [case for case, judgement in enumerate(answer.judgements) if not judgement.passed]
    sizes = {case: len(answer.requests[case].arguments) for case in failing}
    smaller = [case for case in failing if sizes[case] <= _SMALL_CASE * statistics.median_low(sizes.values())]

    def extents(case: int) -> int:
        shapes = (getattr(argument, "shape", ()) for argument in answer.judgements[case].case.args)
        return len({extent for shape in shapes for extent in shape if extent > _SHORT_AXIS})

    return max(smaller, key=extents)


def _vocabulary(answer: Answer, observed: Observation) -> Vocabulary:
    nodes = [node for definition in answer.program for node in definition.nodes()]
    own = [node.value for node in nodes if isinstance(node, ast.Constant)]
    numbers = [value for value in own if isinstance(value, int | float) and not isinstance(value, bool)]
    numbers += [float(text) if "." in text else int(text) for text in re.findall(r"\b\d+(?:\.\d+)?\b", answer.prompt)]
    words = [value for value in own if isinstance(value, str) and len(value) <= _LONGEST_WORD]
    values = map(Value.read, observed.values.values())
    words += [column for value in values if value.kind == "table" for column in value.labels]
    words += re.findall(r'`"?(\w+)["=`]', answer.prompt)  # what the prompt quotes as code
    numbers, words = list(dict.fromkeys(numbers))[:_MAX_NUMBERS], list(dict.fromkeys(words))[:_MAX_WORDS]
    return Vocabulary(answer.functions, numbers, words)
