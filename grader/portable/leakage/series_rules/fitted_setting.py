"""A setting taken from test rows. They must not move a model's parameters, nor what is made of its predictions."""

from ...results import Finding
from ..common_rules.settings import follows_a_curve, moved_scored_values, moved_setting
from ..evidence.timelines import split_timeline
from ..intervening.dating import Dated
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import FULL_SAMPLE, SELECTION, finding


def fitted_setting(runs: SeriesRuns, dated: Dated) -> Finding | None:
    history, control, split = runs.history, runs.control.records, dated.split
    for change in cut(dated.middle):
        changed = runs.run(change).records
        # A forecaster's order of differences is often read from a test of the whole series, which seldom moves it.
        moved = None if split.judged.event.extrapolates else moved_setting(runs, split.train.event, control, changed)
        if moved := moved or moved_scored_values(runs, split, control, changed):
            scores = [metric for metric in control.of_kind("metric") if len(metric.y) == len(split.judged)]
            kind = SELECTION if moved.event in scores and follows_a_curve(runs, scores) else FULL_SAMPLE
            lead = f"Changing the {history.noun} from {history.date(dated.middle)} on, in the test period"
            spans = split_timeline(history, dated, None, dated.middle)
            return finding(kind, f"{lead}, {moved.effect}.", moved.event, spans)
    return None
