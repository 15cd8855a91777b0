"""Judging outcomes against cases. Grading and the student's self-check both decide here."""

import hashlib
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..results import Finding
from ..wire.calls import Caller, Calls, Outcome, Request
from .verdict import Wrong

Check = Callable[[Any, Any, Any], bool]
Experiment = Callable[..., list[Finding]]  # experiment(run, *args), where run(*args, watch=None) -> Outcome

# A failing example is cut down to what a student can take in at a glance.
_SHOWN_CHARACTERS = 1_200
_SHOWN_ITEMS = 8
_SHOWN_COLUMNS = 10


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
    """One outcome for each case, from one for each call."""
    remaining = iter(outcomes)
    for args in cases:
        parts = [next(remaining) for _ in _calls(args)]
        failed = [part for part in parts if part.status != "returned"]
        if failed or not isinstance(args, Calls):
            yield (failed or parts)[0]
        else:
            yield Outcome("returned", [part.value for part in parts], cell=parts[0].cell, line=parts[0].line)


def apply_check(check: Check, answer: Any, expected: Any, args: tuple[Any, ...]) -> Wrong | None:
    """None only if the check says True. Any other exception is a fault in the check, and passes on."""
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
        seen = [j.passed or j.error_type or _abridged(j.outcome.value, 0) for j in shown]
    form_only = all(j.passed and not j.case.args for j in shown)
    if form_only:  # with no input, the value is the student's alone
        seen = [_abridged(j.outcome.value, 0) for j in shown]
    elif all(j.passed for j in shown):
        seen += [j.wrong.difference if j.wrong else "raised" for j in hidden if not j.passed][:1]
    return hashlib.sha256(repr(seen).encode(errors="replace")).hexdigest()[:8]


def describe_example(
    opening: str, parameters: Sequence[str], judgement: Judgement, show_expected: bool, show_returned: bool = True
) -> str:
    """A failing case as text. The call starts with `opening`, such as "mean(". Never show a hidden one."""
    lines = []
    for args in _calls(judgement.case.args):
        names = parameters[: len(args)]
        lines.append(f"{opening}{', '.join(names)}".removesuffix(", ") + (") with" if names else ")"))
        lines += [_shown(f"  {name} = ", arg) for name, arg in zip(names, args, strict=False)]
    if show_returned and judgement.outcome.status == "returned":
        lines.append(_shown("returned ", judgement.outcome.value))
    if show_expected:
        lines.append(_shown("expected ", judgement.case.expected))
    return "\n".join(lines)


def _shown(label: str, value: Any, depth: int = 0) -> str:
    return label + _abridged(value, depth)[:_SHOWN_CHARACTERS].replace("\n", "\n" + " " * len(label))


def _abridged(value: Any, depth: int) -> str:
    if isinstance(value, np.ndarray) and value.dtype != object and value.ndim <= 4:
        return np.array2string(value, precision=6, threshold=48, edgeitems=3, separator=", ", max_line_width=80)
    if isinstance(value, pd.DataFrame | pd.Series):
        table = pd.DataFrame(value).iloc[:, :_SHOWN_COLUMNS]
        if depth < 2:
            # A cell may hold a whole table, whose own text could be of any size.
            texts = {n: _cell_text for n, dtype in enumerate(table.dtypes) if dtype == np.dtype(object)}
            formatters = [texts.get(n) for n in range(table.shape[1])] if texts else None
            return table.to_string(max_rows=6, max_colwidth=40, show_dimensions=True, formatters=formatters)
        return f"<table of shape {value.shape}>"
    if isinstance(value, tuple | list) and depth < 3:
        parts = [_abridged(part, depth + 1) for part in value[:_SHOWN_ITEMS]] + _dots_for_rest(value)
        inner = (",\n" if any("\n" in part for part in parts) else ", ").join(parts).replace("\n", "\n ")
        return f"({inner})" if isinstance(value, tuple) else f"[{inner}]"
    if isinstance(value, dict) and depth < 3:
        parts = [_shown(f"{key!r:.40}: ", part, depth + 1) for key, part in list(value.items())[:_SHOWN_ITEMS]]
        return "{" + ",\n ".join(part.replace("\n", "\n ") for part in parts + _dots_for_rest(value)) + "}"
    if isinstance(value, str) and value.startswith("# The function"):  # an argument that is passed as its source
        return value.partition("\n")[2]
    if isinstance(value, float | np.floating):
        return repr(float(f"{value:.9g}"))
    return repr(value.item() if isinstance(value, np.integer | np.bool_ | np.str_) else value)


def _dots_for_rest(items: Sized) -> list[str]:
    return ["..."] if len(items) > _SHOWN_ITEMS else []


def _cell_text(value: Any) -> str:
    return value[:80] if isinstance(value, str) else _abridged(value, 2)[:80]
