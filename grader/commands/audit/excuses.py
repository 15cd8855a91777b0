"""Leaks that may not be the notebook's own: a failure made them, or what passes for its test is only validation."""

import re
from collections.abc import Sequence

from grader.commands.audit.causes import TESTING, Cause
from grader.commands.audit.old_values import users_of_old_values
from grader.commands.audit.program import SCORING, Program
from grader.commands.audit.reruns import Survey
from grader.commands.audit.statements import Statement
from grader.portable.leakage.kinds import BOUNDARY, FULL_SAMPLE, ROWS_IN_BOTH, SELECTION, SHUFFLED, VALIDATION
from grader.portable.leakage.report import Report
from grader.portable.leakage.watching.records import Event
from grader.portable.leakage.watching.splits import NEARLY_ALL
from grader.portable.results import Finding

_LOADING = re.compile(r"read_\w+|download|DataReader")
_FILLING = {"fillna", "interpolate", "mean", "median", "mode", "replace"}
_CONVERTING = {"to_datetime", "to_numeric", "astype"}
# These come from code that ran. The others could come from a drop, a shift or a sort that did not.
_NOT_FROM_OMISSION = (FULL_SAMPLE, SELECTION, ROWS_IN_BOTH)
ONLY_VALIDATES = (
    "the only rows that it scores are cut from the training rows of another split, so they may be validation for a "
    "test that it has yet to make"
)
SHOWS_ITS_FIT = "a model predicts some of the rows that it was fitted on, which is a leak if they are shown as a test"


class Excuses:
    """`serious` are the failures of this survey that a model depends on."""

    def __init__(self, program: Program, survey: Survey, serious: Sequence[Cause]) -> None:
        self._program, self._survey, self._serious = program, survey, serious

    def apply_to(self, report: Report) -> None:
        """Turn each finding that has an excuse into a note or a doubt."""
        for leak in list(report.findings):
            if place := self._failure_behind(leak):
                report.findings.remove(leak)
                report.notes.append(f"This may be only because {place} fails: {leak.message}")
            elif leak.kind in (ROWS_IN_BOTH, BOUNDARY) and self._only_shows_its_fit(leak):
                report.findings.remove(leak)
                report.doubts.append(SHOWS_ITS_FIT)
            elif leak.kind in (ROWS_IN_BOTH, BOUNDARY, SHUFFLED) and self._may_set_rows_aside(leak):
                report.findings.remove(leak)
        if self._only_validates():
            report.spare_validation(ONLY_VALIDATES)

    def _may_set_rows_aside(self, leak: Finding) -> bool:
        """Whether the model at fault is given its test rows too, but is unwatched, and so may not learn from them."""
        splits = (own.first for own in self._survey.schemes.certain if own.first.is_mostly_fitted)
        fits = (split.train.event for split in splits if _place_of(split.train.event) == (leak.cell, leak.line))
        return any(f"`{fit.name}`" in self._survey.unwatched for fit in fits)

    def _only_shows_its_fit(self, leak: Finding) -> bool:
        """Whether the model at fault predicts some of its own rows, and nothing says that they are meant as a test.

        Those rows are then not scored, or are all of its rows in several parts.
        """
        every_scheme = self._survey.schemes.certain
        schemes = [own for own in every_scheme if _place_of(own.first.train.event) == (leak.cell, leak.line)]
        if not schemes or not all(own.first.seen and not own.first.judged.event.extrapolates for own in schemes):
            return False
        statements = self._program.statements_at(own.first.judged.event.site for own in schemes)
        if self._program.takes_for_a_test(statements):
            return False
        is_scored = any(own.first.truth for own in schemes) or any(map(self._program.scoring_from, statements))
        return not is_scored or sum(own.rows_judged for own in schemes) >= NEARLY_ALL * len(schemes[0].first.train)

    def _only_validates(self) -> bool:
        """Whether every model is judged within the training part of a split, whose test part is never predicted."""
        sizes = [max(split.size for split in scheme.splits) for scheme in self._survey.schemes.certain]
        return bool(sizes) and all(size in self._survey.training_sizes for size in sizes)

    def _failure_behind(self, leak: Finding) -> str | None:
        """The place of a failure that may itself have made this leak, which the notebook then did not have at home."""
        events = (e for e in self._survey.records.events.values() if _place_of(e) == (leak.cell, leak.line))
        leaking = self._program.statements_at(event.site for event in events)
        if leak.kind in _NOT_FROM_OMISSION:
            return self._left_an_old_value_for(leaking) or self._lost_a_test_with_its_own_data()
        places = [cause.place for cause in self._serious if self._could_make(cause, leak.kind, leaking)]
        broken = (cell for cell in self._program.unreadable if cell.has_code)
        cut_short = (cell for cell in broken if self._program.sources.get(cell.number, "").strip())
        places += [cell.place for cell in cut_short if any(cell.number < s.cell for s in leaking)]
        return next(iter(places), None)

    def _left_an_old_value_for(self, leaking: Sequence[Statement]) -> str | None:
        """The place of a failure after which every test that these statements reach runs on a draft of its data."""
        program = self._program
        reached = {*leaking, *(later for statement in leaking for later in program.dependents(statement))}
        predicting = set(program.statements_at(event.site for event in self._survey.records.of_kind("predict")))
        tests = reached & predicting or predicting  # the failed statement itself may hide the way
        failed = {failure.statement for failure in self._survey.failures}
        for cause in self._serious:
            for statement in failed.intersection([cause.failure.statement, *cause.dependents]):
                if tests and tests <= set(users_of_old_values(program, statement, failed)):
                    return cause.place
        return None

    def _lost_a_test_with_its_own_data(self) -> str | None:
        """The place of such a failure, if no score was seen. The rows that were held out may then be validation."""
        if any(event.value is not None for event in self._survey.records.events.values()):
            return None
        for cause in self._serious:
            lost = cause.lost_calls()
            if lost & TESTING and any(map(_LOADING.fullmatch, lost)) and any(re.search(SCORING, own) for own in lost):
                return cause.place
        return None

    def _could_make(self, cause: Cause, kind: str, leaking: Sequence[Statement]) -> bool:
        statement, is_of_order = cause.failure.statement, kind in (SHUFFLED, VALIDATION)
        if statement.calls and statement.calls <= _FILLING:
            return False
        if (cause.rejected or (statement.calls and statement.calls <= _CONVERTING)) and not is_of_order:
            return False  # it keeps or shifts no column, but dates that stay text sort wrongly
        # A part of a model may pick its columns or its folds, but not its rows.
        later = list(self._program.dependents(statement, through_models=kind not in (SHUFFLED, BOUNDARY)))
        shufflers = [own for own in later if kind == SHUFFLED and own.shuffles()]
        shuffled = {own for shuffler in shufflers for own in self._program.dependents(shuffler)} | {*shufflers}
        return not leaking or any(own in later and own not in shuffled for own in leaking)


def _place_of(event: Event) -> tuple[int | None, int | None]:
    return event.cell, event.line
