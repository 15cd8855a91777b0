"""Judging what a function did besides returning: what it raised, printed, yielded and changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from ..checks import Wrong
from ..checks.judging import Case, CaseSet, Judgement, Words, apply_check, by_case
from ..wire.calls import Outcome


@dataclass
class ConductCaseSet(CaseSet):
    """Cases in which each answer, and each expected value, is the record that `watch` in `calling.py` makes."""

    def judge(self, outcomes: Sequence[Outcome]) -> list[Judgement]:
        return list(map(self._judge_one, self.cases, by_case([case.args for case in self.cases], outcomes)))

    def _judge_one(self, case: Case, outcome: Outcome) -> Judgement:
        wanted = case.expected
        # A failing example shows this case, with the expected value in place of the whole record.
        plain = Case(case.args, Words(f"to raise {wanted['raised'][0]}") if wanted["raised"] else wanted["returned"])
        if outcome.status != "returned":
            return Judgement(plain, outcome)
        match outcome.value:
            case {"returned": value, "raised": list(raised), "printed": str(), "changed": list(), "lazy": bool()}:
                compared = not raised and not wanted["raised"] and outcome.value["lazy"]
                wrong = apply_check(self.check, value, wanted["returned"], case.args) if compared else None
                wrong = wrong or _misconduct(outcome.value, wanted)
                shown = Words(f"nothing, and raised {value!s:.200}") if raised else value
                return Judgement(plain, replace(outcome, value=shown), wrong)
        return Judgement(plain, outcome, Wrong("What the function did could not be observed.", "type"))


def _misconduct(seen: dict[str, Any], wanted: dict[str, Any]) -> Wrong | None:
    """The first way in which the answer's record differs from the reference's, apart from the returned value."""
    raised = [name for name in seen["raised"] if isinstance(name, str)]
    if wanted["raised"] and wanted["raised"][0] not in raised:
        return Wrong(f"It must raise {wanted['raised'][0]} on this input.", tag="does not raise")
    if seen["raised"] and not wanted["raised"]:
        return Wrong("It raises an exception on an input that is valid.", tag="raises")
    if seen["changed"]:
        return Wrong(f"It changes its argument number {seen['changed'][0]!s:.3}: work on a copy.", tag="changes input")
    if not seen["lazy"]:
        return Wrong("It must be a generator: hand out the values with `yield`.", "type", tag="no generator")
    for number, (got, want) in enumerate(zip_longest(_lines(seen["printed"]), _lines(wanted["printed"])), 1):
        if got != want:
            found, expected = ("nothing" if line is None else f"{line!r:.120}" for line in (got, want))
            return Wrong(f"As line {number} it prints {found}, but {expected} was expected.", tag=f"prints {found}")
    return None


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]
