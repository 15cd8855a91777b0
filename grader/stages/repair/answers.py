"""What the search works on: a wrong answer, and the variants of it that edits make."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.portable.checks.judging import Judgement
from grader.portable.wire.calls import Outcome, Request
from grader.stages.repair.program import Program
from grader.stages.repair.slips import Slip


@dataclass(frozen=True)
class Answer:
    """A wrong answer, and the means to run and judge its variants on the cases that students may see."""

    function: str
    program: Program
    judgements: Sequence[Judgement]
    requests: Sequence[Request]  # one for each case
    judge: Callable[[int, list[Outcome]], Judgement]  # takes a case's number
    extra_costs: Mapping[str, float]  # for edits to each definition, by its name; infinity forbids them
    prompt: str
    functions: Mapping[str, int]  # the notebook's, with their numbers of parameters
    may_take_two: bool  # false for code so short that two edits would rewrite it
    known_mistakes: Sequence[Sequence[Judgement]]  # how each of the question's known mistakes does on the cases


@dataclass(frozen=True)
class Variant:
    """A program, with each edit that led to it: its kind of slip, and the program before it."""

    program: Program
    edits: tuple[tuple[Slip, Program], ...] = ()
    case: int = 0  # one that it fails, on which further edits are tried first
    failure: Judgement | None = None


class Line(NamedTuple):
    """A line of a program: the number of its definition, and its own number within that, from 1."""

    definition: int
    number: int
