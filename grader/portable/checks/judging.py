"""Judging outcomes against cases. Grading and the student's self-check both decide here."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..results import Finding
from ..wire.calls import Caller, Calls, Outcome, Request
from .abridging import abridged, labelled
from .verdict import Wrong

Check = Callable[[Any, Any, Any], bool]
Experiment = Callable[..., list[Finding]]  # experiment(run, *args), where run(*args, watch=None) -> Outcome


@dataclass(frozen=True)
class Case:
    """The arguments of one trial of an answer, and what the check compares the answer with."""

    args: tuple[Any, ...]  # one call's arguments, or `Calls`
    expected: Any


class Words(str):
    """Words that a failing example shows in place of a value."""

    def __repr__(self) -> str:
        return str(self)


@dataclass
class Judgement:
    """How an answer did on one case. `wrong` is what the check raised, if it did."""

    case: Case
    outcome: Outcome
    wrong: Wrong | None = None

    @property
    def passed(self) -> bool:
        return self.outcome.status == "returned" and self.wrong is None

    @property
    def error_type(self) -> str:
        """The name of the exception, if the call raised one."""
        return self.outcome.error.partition(":")[0]

    @property
    def reason(self) -> str:
        """Why it failed. This may quote the case, so never show it for a hidden one."""
        return self.wrong.reason if self.wrong else describe_failure(self.outcome)


@dataclass
class CaseSet:
    """Cases that are asked together of the student's object `name`, and the check that judges them.

    `through` is the source of a function `use(thing, *args)`, for an object that is not simply called.
    """

    name: str
    cases: list[Case]
    check: Check
    through: str = ""

    @cached_property
    def request(self) -> Request:
        return request_for(self.name, [case.args for case in self.cases], self.through)

    def judge(self, outcomes: Sequence[Outcome]) -> list[Judgement]:
        """One judgement for each case, from the outcomes of `request`."""
        return judge(self.check, self.cases, outcomes)


class Lost(Exception):
    """A call in an experiment timed out, crashed or was never made."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def describe_failure(outcome: Outcome) -> str:
    """Why a call gave no value, with its cell and line where they are known."""
    if outcome.status != "raised":
        return outcome.error
    place = f" in cell {outcome.cell}, line {outcome.line}" if outcome.cell else ""
    return f"The call failed{place}. {outcome.error}"


def request_for(function: str, cases: Sequence[tuple[Any, ...]], through: str = "") -> Request:
    """The request that makes a kernel call `function` on every case."""
    calls = [call for args in cases for call in _calls(args)]
    return Request.of(function, calls, through)


def _calls(args: tuple[Any, ...]) -> Sequence[tuple[Any, ...]]:
    return args if isinstance(args, Calls) else [args]


def by_case(cases: Sequence[tuple[Any, ...]], outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    """One outcome for each case, from one for each call. A case of several calls fails with the first that does."""
    remaining = iter(outcomes)
    for args in cases:
        parts = [next(remaining) for _ in _calls(args)]
        failed = [part for part in parts if part.status != "returned"]
        if failed:
            yield failed[0]
        elif isinstance(args, Calls):
            yield Outcome("returned", [part.value for part in parts], cell=parts[0].cell, line=parts[0].line)
        else:
            yield parts[0]


def apply_check(check: Check, answer: Any, expected: Any, args: tuple[Any, ...]) -> Wrong | None:
    """Why the answer is wrong, or None if the check says True. Any exception but `Wrong` is the check's own fault."""
    try:
        with np.errstate(all="ignore"):
            verdict = check(answer, expected, args)
    except Wrong as wrong:
        return wrong.with_traceback(None)
    if not isinstance(verdict, bool | np.bool_):
        raise TypeError(f"a check must return True or raise Wrong, but this one returned {verdict!r:.40}")
    return None if verdict else Wrong("The answer does not pass this question's check.")


def judge(check: Check, cases: Sequence[Case], outcomes: Sequence[Outcome]) -> list[Judgement]:
    """Apply the check to each case's outcome."""
    judgements = []
    for case, outcome in zip(cases, by_case([case.args for case in cases], outcomes), strict=True):
        returned = outcome.status == "returned"
        wrong = apply_check(check, outcome.value, case.expected, case.args) if returned else None
        judgements.append(Judgement(case, outcome, wrong))
    return judgements


def run_experiment(experiment: Experiment, caller: Caller, function: str, args: tuple[Any, ...]) -> list[Finding]:
    """The leaks found. Raises `Wrong` if the function gives no real answer, and `Lost` if it hangs or crashes."""

    def run(*call_args: Any, watch: Any = None) -> Outcome:
        outcome = caller.experiment(function, call_args, watch)
        if outcome.status in ("timeout", "crashed", "unasked"):
            raise Lost(outcome)
        return outcome

    findings = experiment(run, *args)
    for finding in findings:
        finding.question = function
    return findings


def smallest_failure(judgements: Sequence[Judgement]) -> Judgement | None:
    """The failing case that is easiest to read, or None if all pass."""
    failures = (judgement for judgement in judgements if not judgement.passed)
    return min(failures, key=lambda judgement: _size(judgement.case.args), default=None)


def _size(value: Any) -> int:
    return sum(map(_size, value)) if isinstance(value, tuple | list) else int(getattr(value, "size", 1))


def behaviour_of(shown: Sequence[Judgement], hidden: Sequence[Judgement]) -> str:
    """A short code that wrong answers share if they return or raise the same. It tells nothing of a hidden case."""
    with np.printoptions(suppress=True):
        seen = [j.passed or j.error_type or abridged(j.outcome.value) for j in shown]
    form_only = all(j.passed and not j.case.args for j in shown)
    if form_only:  # with no input, the value is the student's alone
        seen = [abridged(j.outcome.value) for j in shown]
    elif all(j.passed for j in shown):
        failures = [j for j in hidden if not j.passed]
        if failures:
            seen.append(failures[0].wrong.difference if failures[0].wrong else "raised")
    return hashlib.sha256(repr(seen).encode(errors="replace")).hexdigest()[:8]


def describe_example(
    opening: str, parameters: Sequence[str], judgement: Judgement, show_expected: bool, show_returned: bool = True
) -> str:
    """A failing case as text. The call starts with `opening`, such as "mean(". Never show a hidden one."""
    lines = []
    for args in _calls(judgement.case.args):
        names = parameters[: len(args)]
        call = f"{opening}{', '.join(names)}".removesuffix(", ")
        lines.append(f"{call}) with" if names else f"{call})")
        lines += [labelled(f"  {name} = ", arg) for name, arg in zip(names, args, strict=False)]
    if show_returned and judgement.outcome.status == "returned":
        lines.append(labelled("returned ", judgement.outcome.value))
    if show_expected:
        lines.append(labelled("expected ", judgement.case.expected))
    return "\n".join(lines)
