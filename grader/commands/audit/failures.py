"""Weighing what failed in a notebook. Old notebooks often fail in a plot or a print, which hides no leak."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.commands.audit.advice import advised_changes
from grader.commands.audit.old_values import users_of_old_values
from grader.commands.audit.program import SCORING, Program
from grader.commands.audit.reruns import Failure, Survey, WayPast
from grader.commands.audit.statements import Statement, called_name
from grader.portable.leakage.kinds import BOUNDARY, FULL_SAMPLE, ROWS_IN_BOTH, SELECTION, SHUFFLED, VALIDATION
from grader.portable.leakage.loading.going_on import Spot
from grader.portable.leakage.watching.records import Records
from grader.portable.leakage.watching.schemes import Schemes
from grader.portable.results import Finding

_TRAINING = {
    "fit",
    "partial_fit",
    "fit_generator",
    "train",
    "search",
    "cross_val_score",
    "cross_validate",
    "cross_val_predict",
}
_TESTING = {
    "predict",
    "predict_classes",
    "predict_proba",
    "decision_function",
    "score",
    "evaluate",
    "forecast",
    "get_forecast",
}
_LOADING = re.compile(r"read_\w+|download|DataReader")
_FILLING = {"fillna", "interpolate", "mean", "median", "mode", "replace"}
_CONVERTING = {"to_datetime", "to_numeric", "astype"}
_TAKES_PLAIN_OPTIONS = re.compile(r"[A-Z]\w*|read_\w+|to_datetime")  # a class, a reader or a parser
_REJECTIONS = ("TypeError", "ValueError", "InvalidParameterError")
_ARGUMENT = re.compile(r"(?<=')\w+(?=')|\w+_\w+")  # in an error. A plain word without quotes may just be English
# These come from code that ran. The others could come from a drop, a shift or a sort that did not.
_NOT_FROM_OMISSION = (FULL_SAMPLE, SELECTION, ROWS_IN_BOTH)
# Packages that hold no model, so that a notebook is seen whole without them.
_NO_MODELS = {
    *("dotenv", "gradio", "streamlit", "ipywidgets", "pyngrok", "git", "shap", "lime", "eli5"),
    *("dataprep", "dtale", "autoviz", "phik", "pingouin", "pymannkendall"),
}
_MOST_TOLD = 5


def uses_a_model(statement: Statement) -> bool:
    """Whether it calls anything by the name of a fit, a prediction or a model's score."""
    return bool(statement.calls & (_TRAINING | _TESTING))


@dataclass
class _Cause:
    """A failure that does not merely follow from an earlier one."""

    failure: Failure
    dependents: list[Statement]
    rejected: Sequence[ast.keyword]  # if there are any, the call was made again without the first, and succeeded
    new_code: str = ""  # what the error advised, and was done

    @property
    def place(self) -> str:
        return f"cell {self.failure.statement.cell}, line {self.failure.line or self.failure.statement.node.lineno}"

    @property
    def missing_package(self) -> str | None:
        missing = re.match(r"ModuleNotFoundError: No module named '(\w+)'", self.failure.error)
        return missing and missing[1]

    @property
    def error(self) -> str:
        error = " ".join(self.failure.error.split())
        if self.missing_package:
            return f"the package {self.missing_package} is not installed (ModuleNotFoundError)"
        if error.startswith("ChainedAssignmentError"):
            return "today's pandas ignores a change that is made through `df[column]` (ChainedAssignmentError)"
        return error[:200].rstrip(".")

    @property
    def is_used(self) -> bool:
        """Whether anything but a plot needs what the statement would have made."""
        return any(not statement.draws for statement in self.dependents)

    def as_note(self) -> str:
        outcome = "but no model depends on it"
        if self.new_code:
            outcome = f"so it was run with `{self.new_code}`"
        elif self.rejected:
            outcome = f"so the call was made without `{self.rejected[0].arg}`"
        return f"{self.place.capitalize()} fails here, {outcome}: {self.error}."

    def reaches_a_model(self, is_tested: bool) -> bool:
        """`is_tested` says that every model was seen to be scored on held-out rows."""
        if self.missing_package and self.missing_package not in _NO_MODELS and self.is_used:
            return True  # it may train a model of its own, under any name
        if is_tested and not self.is_used and _only_fits(self.failure.statement):
            return False  # nothing reads the model that it would have made
        is_scored = any(re.search(f"{SCORING}|score|evaluate|confusion|curve", call) for call in self.lost_calls())
        # A prediction for a typed row, or one that is never scored, only demonstrates the model.
        demonstrates = self.failure.error.startswith("EOFError") or (is_tested and not is_scored)
        return bool(self.lost_calls() & (_TRAINING if demonstrates else _TRAINING | _TESTING))

    def lost_calls(self) -> set[str]:
        return {call for statement in [self.failure.statement, *self.dependents] for call in statement.calls}


class Failures:
    """`doubts` are the failures that could hide a leak, and `notes` the others. If `strict`, all but drawing could.

    `ways` are those by which this survey got past the failures of the runs before it.
    """

    def __init__(self, program: Program, survey: Survey, ways: Sequence[WayPast], strict: bool) -> None:
        self._program, self._survey = program, survey
        self._earlier = earlier = [way.failure for way in ways if not way.new_code]
        rejected = {f.call: f for f in reversed(earlier) if self._rejected_arguments(f)}
        causes: list[_Cause] = []
        for failure in [*(slow for slow in earlier if slow.is_timeout), *survey.failures]:
            follows = any(failure.statement in cause.dependents for cause in causes)
            if not follows or failure.is_timeout or failure.error.startswith("ModuleNotFoundError"):
                causes.append(self._cause(rejected.pop(failure.call, failure)))
        causes += [self._cause(f, self._rejected_arguments(f)) for f in reversed(rejected.values())]
        causes += [_Cause(way.failure, [], (), way.new_code) for way in dict.fromkeys(ways) if way.new_code]
        is_tested = _tests_every_model(survey.records)
        self._serious = [cause for cause in causes if self._could_hide_a_leak(cause, is_tested, strict)]
        unreadable = [f"{cell.place} fails: {cell.error}" for cell in program.unreadable if cell.has_code or strict]
        serious = {cause.error: f"{cause.place} fails: {cause.error}" for cause in reversed(self._serious)}
        self.doubts = [*reversed(serious.values()), *unreadable][:_MOST_TOLD]
        slight = {c.error: c for c in reversed(causes) if c not in self._serious and "_Nothing" not in c.error}
        self.notes = [cause.as_note() for cause in reversed(slight.values())][:_MOST_TOLD]

    def ways_past(self) -> dict[Spot, WayPast]:
        """For what a library rejects, and for the loops that fail, where a model or a score is lost by it."""
        lost = [cause.failure.statement for cause in self._serious]
        lost += [failure.statement for failure in self._survey.failures if self._is_in_a_metric(failure)]
        # Advice holds whatever failed before, and a notebook often repeats the rejected line for each of its columns.
        affected = {*lost, *(statement for cause in self._serious for statement in cause.dependents)}
        spots: dict[Spot, WayPast] = {}
        for failure in (failure for failure in self._survey.failures if failure.statement in affected):
            if changes := advised_changes(self._program, failure):
                spots |= {spot: WayPast(failure, new_code) for spot, new_code in changes.items()}
            elif failure.statement not in lost:
                continue
            elif failure.call and (words := self._rejected_arguments(failure)):
                spots[failure.call[0], words[0].lineno, words[0].col_offset] = WayPast(failure)
            elif isinstance(loop := failure.statement.node, ast.For) and not failure.is_timeout:
                spots[failure.statement.cell, loop.lineno, loop.col_offset] = WayPast(failure)
        return spots

    def could_explain(self, leak: Finding) -> str | None:
        """The place of a failure that may itself have made this leak, which the notebook then did not have at home."""
        events = (e for e in self._survey.records.events.values() if (e.cell, e.line) == (leak.cell, leak.line))
        leaking = self._program.statements_at(event.site for event in events)
        if leak.kind in _NOT_FROM_OMISSION:
            return self._left_an_old_value_for(leaking) or self._lost_a_test_with_its_own_data()
        places = [cause.place for cause in self._serious if self._could_make(cause, leak.kind, leaking)]
        cut_short = (cell for cell in self._program.unreadable if self._program.sources.get(cell.number, "").strip())
        places += [cell.place for cell in cut_short if any(cell.number < s.cell for s in leaking)]
        return next(iter(places), None)

    def may_have_lost_a_test(self) -> bool:
        return any(cause.lost_calls() & _TESTING for cause in self._serious)

    def lacks_a_prediction(self) -> bool:
        """Whether any prediction fails, even one that seems only to demonstrate a model, or none is made at all."""
        predicting = [statement for statement in self._program.statements if statement.calls & _TESTING]
        fails = any(failure.statement in predicting for failure in self._survey.failures)
        return fails or not predicting or self.may_have_lost_a_test()

    def may_come_from_shortening(self) -> bool:
        """Whether a statement that fails reads a fit's results, as `cv_results_`."""
        nodes = (node for cause in self._serious for node in ast.walk(cause.failure.statement.node))
        return any(isinstance(node, ast.Attribute) and re.search("[a-z]_$", node.attr) for node in nodes)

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
            if lost & _TESTING and any(map(_LOADING.fullmatch, lost)) and any(re.search(SCORING, own) for own in lost):
                return cause.place
        return None

    def _could_hide_a_leak(self, cause: _Cause, is_tested: bool, strict: bool) -> bool:
        failure, records = cause.failure, self._survey.records
        if failure.is_timeout and self._survey.ran_out_of_time:
            return True
        if (failure.is_timeout or strict) and not failure.statement.draws:
            return True
        if self._lost_nothing(cause):
            return False
        if cause.reaches_a_model(is_tested):
            return True
        if not any(fit.predicts for fit in records.of_kind("fit")):  # it may be why no model was seen
            return not failure.statement.draws and cause.is_used
        # A forecast has no input rows, so only its score says which days it is judged on.
        is_a_metric = any(re.search("_error$|_score$", call) for call in cause.lost_calls())
        has_a_forecast = any(prediction.extrapolates for prediction in records.of_kind("predict"))
        return is_a_metric and has_a_forecast and not any(records.of_kind("metric"))

    def _cause(self, failure: Failure, rejected: Sequence[ast.keyword] = ()) -> _Cause:
        dependents = list(self._program.dependents(failure.statement))
        if "*" in failure.statement.binds:  # only the names that are missed afterwards show what it was to import
            for later in self._survey.failures:
                if later.error.startswith("NameError") and later.statement.cell >= failure.statement.cell:
                    dependents += [later.statement, *self._program.dependents(later.statement)]
        return _Cause(failure, dependents, rejected)

    def _rejected_arguments(self, failure: Failure) -> list[ast.keyword]:
        """The failing call's keyword arguments that its error names, in that order. Without `inplace` it is no use."""
        call = self._program.spots.call_ending_at(failure.call)
        given = {word.arg: word for word in call.keywords if word.arg != "inplace"} if call else {}
        named = _ARGUMENT.findall(failure.error) if failure.error.startswith(_REJECTIONS) else []
        return [given[name] for name in dict.fromkeys(named) if name in given]

    def _lost_nothing(self, cause: _Cause) -> bool:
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
        if name in _TRAINING:
            words = call.keywords
        elif name in _TESTING or _TAKES_PLAIN_OPTIONS.fullmatch(name):
            attempts = (own for own in self._earlier if own.call == failure.call)
            words = [word for attempt in attempts for word in self._rejected_arguments(attempt)]
        else:
            return False
        return all(isinstance(word.value, ast.Constant) or word.arg == "random_state" for word in words)

    def _is_in_a_metric(self, failure: Failure) -> bool:
        call = self._program.spots.call_ending_at(failure.call)
        return bool(call and re.search("(?i)_error$|_loss$|mse$", ast.unparse(call.func)))

    def _could_make(self, cause: _Cause, kind: str, leaking: Sequence[Statement]) -> bool:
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


def _only_fits(statement: Statement) -> bool:
    """Whether it is a plain `model.fit(X, y)`, which scores nothing as it goes."""
    call = statement.node.value if isinstance(statement.node, ast.Expr) else None
    return isinstance(call, ast.Call) and statement.calls == {"fit"} and not call.keywords


def _tests_every_model(records: Records) -> bool:
    scored = (scheme.first for scheme in Schemes(records).certain if scheme.first.truth and not scheme.tuning)
    tested = {split.train.event.site for split in scored if not split.seen}
    return bool(tested) and all(fit.site in tested for fit in records.of_kind("fit") if fit.predicts)
