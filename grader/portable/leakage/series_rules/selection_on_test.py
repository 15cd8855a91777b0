"""Test results that choose the model. Turning the results round must not change which model is used."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ...results import Finding
from ..common_rules.choices import Choices, chosen_by_folds, uses_choice
from ..evidence import origin
from ..evidence.timelines import judged_days, split_timeline
from ..intervening.dating import Dated
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import SELECTION, Timeline, finding
from ..watching.records import Event
from ..watching.schemes import Scheme
from ..watching.splits import Rows

_REACHING = 0.1  # of a score's labels: more than can reach a day by looking ahead from before it
_LATE_SHARE = 0.8  # of the held-out days: past any validation days among them

Tests = Sequence[tuple[Scheme, Dated]]


def metrics_from(runs: SeriesRuns, day: int) -> list[Event]:
    """The metrics of every place whose labels all reach this day. Folds that begin earlier are validation."""
    by_place = defaultdict(list)
    for event in runs.control.records.events.values():
        if event.value is not None and len(event.y):
            by_place[event.site].append(event)

    def reaches(metric: Event) -> bool:
        return bool(runs.labels(Rows.all_of(metric), cut(day)).mean() > _REACHING)

    return [metric for metrics in by_place.values() if all(map(reaches, metrics)) for metric in metrics]


def selection(
    runs: SeriesRuns, tests: Tests, tuning: Sequence[Scheme], loop_variables: Collection[str]
) -> Finding | None:
    """`tests` begins with the latest. `loop_variables` names variables that merely hold a loop's last item."""
    latest, *others = tests
    holdouts = [latest, *((scheme, dated) for scheme, dated in others if not scheme.refits)]
    spans = split_timeline(runs.history, latest[1], judged_days(runs.history, latest[1]))
    for _, dated in holdouts:
        if leak := _search_with_test_rows(runs, dated, dated.middle, spans):
            return leak
    metrics = {event.key: event for _, dated in holdouts for event in metrics_from(runs, dated.middle)}
    predictions = [prediction for scheme, _ in holdouts for prediction in scheme.predictions]
    choices = Choices(runs, list(metrics.values()), predictions, loop_variables, spans)
    return choices.by_scores() or choices.by_predictions() or _folds_with_test_rows(runs, holdouts, tuning, spans)


def selection_by_hand(runs: SeriesRuns, tests: Tests, loop_variables: Collection[str]) -> Finding | None:
    """For forecasts that no metric is given. Their first days may be validation, so the last must choose too."""
    dated = tests[0][1]
    predictions = [prediction for scheme, _ in tests for prediction in scheme.predictions]
    spans = split_timeline(runs.history, dated, judged_days(runs.history, dated))
    late = dated.start + int(_LATE_SHARE * (len(runs.history) - dated.start))
    for _, own in tests:
        if leak := _search_with_test_rows(runs, own, late, spans):
            return leak
    return Choices(runs, [], predictions, loop_variables, spans).by_predictions(spared=_LATE_SHARE)


def _search_with_test_rows(runs: SeriesRuns, dated: Dated, day: int, spans: Timeline) -> Finding | None:
    """A search that chose this model's parameters must have no labels from `day`, which lies inside its test."""
    fit = dated.split.train.event
    for search in runs.control.records.of_kind("fit"):
        if not (search.chosen or search.searches) or search.order >= fit.order:
            continue
        if runs.labels(Rows.all_of(search), cut(day)).any() and uses_choice(runs, fit, search):
            message = (
                f"The search that chose the tested model's parameters was given test rows: changing the "
                f"{runs.history.noun} from {runs.history.date(day)} on changed its labels."
            )
            return origin.arising_at(finding(SELECTION, message, search, spans), search.place)
    return None


def _folds_with_test_rows(runs: SeriesRuns, tests: Tests, tuning: Sequence[Scheme], spans: Timeline) -> Finding | None:
    """Cross-validation by hand that reaches into the test period must not decide which model is tested."""
    in_the_test = cut(tests[0][1].middle)
    folds = [own for own in tuning if own.predictions and runs.features(own.splits[-1].judged, in_the_test).any()]
    return chosen_by_folds(runs, folds, [dated.split for _, dated in tests], spans)
