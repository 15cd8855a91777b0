"""Weighing what failed in a notebook. Old notebooks often fail in a plot or a print, which hides no leak."""

import ast
import re
from collections.abc import Sequence

from grader.commands.audit.advice import advised_changes
from grader.commands.audit.causes import TESTING, TRAINING, Cause
from grader.commands.audit.program import Program
from grader.commands.audit.reruns import Failure, Survey, Workaround
from grader.commands.audit.statements import called_name
from grader.portable.leakage.loading.going_on import Spot

_TAKES_PLAIN_OPTIONS = re.compile(r"[A-Z]\w*|read_\w+|to_datetime")  # a class, a reader or a parser
_REJECTIONS = ("TypeError", "ValueError", "InvalidParameterError")
_ARGUMENT = re.compile(r"(?<=')\w+(?=')|\w+_\w+")  # in an error. A plain word without quotes may just be English
_MOST_TOLD = 5  # failures of each sort. Later ones mostly follow from these


class Failures:
    """`serious` are the failures that could hide a leak, which `doubts` tells of. `notes` tells of the others.

    If `strict`, all but a failure to draw could. `workarounds` are those by which this survey got past the failures of
    the runs before it.
    """

    def __init__(self, program: Program, survey: Survey, workarounds: Sequence[Workaround], strict: bool) -> None:
        self._program, self._survey = program, survey
        self._earlier = earlier = [used.failure for used in workarounds if not used.new_code]
        rejected = {f.call: f for f in reversed(earlier) if self._rejected_arguments(f)}
        causes: list[Cause] = []
        for failure in [*(slow for slow in earlier if slow.is_timeout), *survey.failures]:
            follows = any(failure.statement in cause.dependents for cause in causes)
            if not follows or failure.is_timeout or failure.error.startswith("ModuleNotFoundError"):
                causes.append(self._cause(rejected.pop(failure.call, failure)))
        causes += [self._cause(f, self._rejected_arguments(f)) for f in reversed(rejected.values())]
        causes += [Cause(used.failure, [], (), used.new_code) for used in dict.fromkeys(workarounds) if used.new_code]
        is_tested = _tests_every_model(survey)
        self.serious = [cause for cause in causes if self._could_hide_a_leak(cause, is_tested, strict)]
        unreadable = [f"{cell.place} fails: {cell.error}" for cell in program.unreadable if cell.has_code or strict]
        serious = {cause.error: f"{cause.place} fails: {cause.error}" for cause in reversed(self.serious)}
        self.doubts = [*reversed(serious.values()), *unreadable][:_MOST_TOLD]
        slight = {c.error: c for c in reversed(causes) if c not in self.serious and "_Nothing" not in c.error}
        self.notes = [cause.as_note() for cause in reversed(slight.values())][:_MOST_TOLD]

    def workarounds(self) -> dict[Spot, Workaround]:
        """For what a library rejects, and for the loops that fail, where a model or a score is lost by it."""
        lost = [cause.failure.statement for cause in self.serious]
        lost += [failure.statement for failure in self._survey.failures if self._is_in_a_metric(failure)]
        # Advice holds whatever failed before, and a notebook often repeats the rejected line for each of its columns.
        affected = {*lost, *(statement for cause in self.serious for statement in cause.dependents)}
        spots: dict[Spot, Workaround] = {}
        for failure in (failure for failure in self._survey.failures if failure.statement in affected):
            if changes := advised_changes(self._program, failure):
                spots |= {spot: Workaround(failure, new_code) for spot, new_code in changes.items()}
            elif failure.statement not in lost:
                continue
            elif failure.call and (words := self._rejected_arguments(failure)):
                spots[failure.call[0], words[0].lineno, words[0].col_offset] = Workaround(failure)
            elif isinstance(loop := failure.statement.node, ast.For) and not failure.is_timeout:
                spots[failure.statement.cell, loop.lineno, loop.col_offset] = Workaround(failure)
        return spots

    def may_have_lost_a_test(self) -> bool:
        return any(cause.lost_calls() & TESTING for cause in self.serious)

    def lacks_a_prediction(self) -> bool:
        """Whether any prediction fails, even one that seems only to demonstrate a model, or none is made at all."""
        predicting = [statement for statement in self._program.statements if statement.calls & TESTING]
        fails = any(failure.statement in predicting for failure in self._survey.failures)
        return fails or not predicting or self.may_have_lost_a_test()

    def may_come_from_shortening(self) -> bool:
        """Whether a statement that fails reads a fit's results, as `cv_results_`."""
        nodes = (node for cause in self.serious for node in ast.walk(cause.failure.statement.node))
        return any(isinstance(node, ast.Attribute) and re.search("[a-z]_$", node.attr) for node in nodes)

    def _could_hide_a_leak(self, cause: Cause, is_tested: bool, strict: bool) -> bool:
        failure, records = cause.failure, self._survey.records
        if failure.is_timeout and self._survey.ran_out_of_time:
            return True
        if (failure.is_timeout or strict) and not failure.statement.draws:
            return True
        if self._lost_nothing(cause):
            return False
        if cause.reaches_a_model(is_tested):
            return True
        if not records.models():  # it may be why no model was seen
            return not failure.statement.draws and cause.is_used
        # A forecast has no input rows, so only its score says which days it is judged on.
        is_a_metric = any(re.search("_error$|_score$", call) for call in cause.lost_calls())
        has_a_forecast = any(prediction.extrapolates for prediction in records.of_kind("predict"))
        return is_a_metric and has_a_forecast and not any(records.of_kind("metric"))

    def _cause(self, failure: Failure, rejected: Sequence[ast.keyword] = ()) -> Cause:
        dependents = list(self._program.dependents(failure.statement))
        if "*" in failure.statement.binds:  # only the names that are missed afterwards show what it was to import
            for later in self._survey.failures:
                if later.error.startswith("NameError") and later.statement.cell >= failure.statement.cell:
                    dependents += [later.statement, *self._program.dependents(later.statement)]
        return Cause(failure, dependents, rejected)

    def _rejected_arguments(self, failure: Failure) -> list[ast.keyword]:
        """The failing call's keyword arguments that its error names, in that order. Without `inplace` it is no use."""
        call = self._program.spots.call_ending_at(failure.call)
        given = {word.arg: word for word in call.keywords if word.arg != "inplace"} if call else {}
        named = _ARGUMENT.findall(failure.error) if failure.error.startswith(_REJECTIONS) else []
        return [given[name] for name in dict.fromkeys(named) if name in given]

    def _lost_nothing(self, cause: Cause) -> bool:
        """Whether a name was only renewed, or the argument that was left out cannot have made a leak."""
        if not cause.rejected:
            return bool(cause.new_code)
        is_said_twice = len(cause.rejected) > 1 and "both" in cause.failure.error
        return is_said_twice or self._is_in_a_metric(cause.failure) or self._lost_plain_options(cause.failure)

    def _lost_plain_options(self, failure: Failure) -> bool:
        """Whether the call lost only constants, such as `squeeze=True`, and is one that moves no value between rows.

        A fit must be given nothing else by name, since `early_stopping_rounds=5` lets its `eval_set` choose.
        """
        call = self._program.spots.call_ending_at(failure.call)
        if call is None:
            return False
        name = called_name(call)
        if name in TRAINING:
            words = call.keywords
        elif name in TESTING or _TAKES_PLAIN_OPTIONS.fullmatch(name):
            attempts = (own for own in self._earlier if own.call == failure.call)
            words = [word for attempt in attempts for word in self._rejected_arguments(attempt)]
        else:
            return False
        return all(isinstance(word.value, ast.Constant) or word.arg == "random_state" for word in words)

    def _is_in_a_metric(self, failure: Failure) -> bool:
        call = self._program.spots.call_ending_at(failure.call)
        return bool(call and re.search("(?i)_error$|_loss$|mse$", ast.unparse(call.func)))


def _tests_every_model(survey: Survey) -> bool:
    scored = (scheme.first for scheme in survey.schemes.certain if scheme.first.truth and not scheme.tuning)
    tested = {split.train.event.site for split in scored if not split.seen}
    return bool(tested) and all(fit.site in tested for fit in survey.records.models())
