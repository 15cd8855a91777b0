"""Notebooks that test no model: they never score the rows that they set aside, or only forecast the future."""

import numpy as np

from grader.commands.audit.program import Program
from grader.commands.audit.reruns import Survey
from grader.portable.leakage.watching.records import Event, Records
from grader.portable.leakage.watching.splits import NEARLY_ALL

NEVER_SCORED = (
    "No model was seen to predict the rows that `train_test_split` sets aside. They were examined as its test all the "
    "same."
)
TESTS_NOTHING = (
    "It tests no model on days that were held out, so there is no test for a leak to raise. Any error that it reports "
    "is a training error, and says little about its forecasts."
)


def never_scores_its_split(program: Program, survey: Survey) -> bool:
    """Whether it splits its rows and fits a model, but predicts and scores no rows that were held out."""
    records = survey.records
    sizes = {len(fit.y) for fit in records.of_kind("fit") if fit.predicts}
    if not sizes or not any("train_test_split" in statement.calls for statement in program.statements):
        return False
    splits = (scheme.first for scheme in survey.schemes.certain if not scheme.tuning)
    only_forecasts = all(split.judged.event.extrapolates and not split.truth for split in splits)
    return only_forecasts and all(len(metric.y) in sizes for metric in records.of_kind("metric"))


def tests_nothing(program: Program, records: Records, last_time: np.datetime64 | None) -> bool:
    """Whether every model is a forecaster, and whatever is scored is certain to be all the days of a fit."""
    fits = [fit for fit in records.of_kind("fit") if fit.predicts]
    forecasts = records.of_kind("predict")
    used = {forecast.model for forecast in forecasts}
    if not all(forecast.extrapolates for forecast in forecasts):
        return False
    if not all(fit.key in used or np.array_equal(fit.X, fit.y, equal_nan=True) for fit in fits):
        return False

    def is_partial(event: Event) -> bool:
        return max(len(event.X), len(event.y)) < NEARLY_ALL * max(len(fit.y) for fit in fits)

    if any(len(event.y) and is_partial(event) for event in [*forecasts, *records.of_kind("metric")]):
        return False
    # A few days that may lie inside the data could be compared with it by hand, and need no cutting for that.
    short = program.statements_at(own.site for own in forecasts if is_partial(own) and not own.is_after(last_time))
    if any(map(program.scoring_from, short)):
        return False
    watched = program.statements_at(metric.site for metric in records.of_kind("metric"))
    sources = program.statements_at(event.site for event in [*fits, *forecasts])
    scoring = [user for source in sources for user in program.scoring_from(source)]
    return not program.cuts_rows_for([user for user in scoring if user.subtracts or user not in watched])
