"""Doubts about what an audit does not see: training that is not watched, and what a network's scores choose."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.commands.audit.program import Program
from grader.commands.audit.reruns import Survey
from grader.portable.leakage.common_rules.early_stopping import is_monitored_on_its_test
from grader.portable.leakage.watching.records import Event, Records
from grader.portable.leakage.watching.splits import LEAST_JUDGED


def unseen_training(program: Program, survey: Survey) -> Iterator[str]:
    """A clause for each model that was fitted without a record of its rows."""
    for name, cell in survey.unwatched.items():
        yield f"cell {cell} trains {name}, which cannot be watched"
    if by_hand := next(program.fits_by_hand(), None):
        yield f"cell {by_hand.cell} fits a model by hand, which cannot be watched"
    for prediction in survey.records.of_kind("predict"):
        is_a_first_stage = prediction.name.startswith("Dummy")  # with which a booster's `staged_predict` begins
        if not prediction.model and len(prediction.X) >= LEAST_JUDGED and not is_a_first_stage:
            yield f"cell {prediction.cell} uses a `{prediction.name}` whose training was not seen"


def unseen_choices(program: Program, records: Records) -> Iterator[str]:
    """A clause for each network whose test scores might choose its weights, or choose it among its rivals.

    It is not trained in an audit, so its scores never improve, and no experiment can show what they would choose.
    """
    networks = [fit for fit in records.of_kind("fit") if fit.has_own_loop]
    for fit in networks:
        rivals = [other for other in networks if (other.cell, other.line) == (fit.cell, fit.line)]
        may_choose = any(map(program.may_keep_the_best, program.statements_at([fit.site])))
        if may_choose and is_monitored_on_its_test(records, fit):
            yield f"cell {fit.cell} scores its test rows during training, which may decide what weights are kept"
        elif _share_every_test(records, rivals):
            yield f"cell {fit.cell} trains rival networks, and a choice among them by their losses cannot be seen"


def _share_every_test(records: Records, fits: Sequence[Event]) -> bool:
    """Whether each set of rows that these models predict goes to several of them, so that none is kept for a winner."""
    keys = {fit.key for fit in fits}
    models = defaultdict(set)
    for prediction in records.of_kind("predict"):
        if prediction.model in keys and len(prediction.X) >= LEAST_JUDGED:
            models[prediction.X.tobytes()].add(prediction.model)
    return bool(models) and all(len(given_to) > 1 for given_to in models.values())
