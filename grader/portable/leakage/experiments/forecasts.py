"""The experiment on an open-ended forecast. Its outputs decide; the recorded fits name the cause and the line."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...checks import Wrong
from ...counting import counted
from ...results import Finding
from ...wire.calls import Outcome
from ..common_rules.choices import chosen_by, reversed_metrics
from ..evidence import origin
from ..evidence.timelines import timeline
from ..intervening.differences import is_tail
from ..intervening.runs import CONTROL, Run
from ..intervening.series import History
from ..intervening.series_changes import Change
from ..intervening.series_runs import Probe, SeriesRuns, cut, spike
from ..kinds import BOUNDARY, FULL_SAMPLE, LOOK_AHEAD, SELECTION, VALIDATION, Timeline, Undecided, finding
from ..report import Report
from ..series_rules.selection_on_test import metrics_from
from ..watching.records import Doubt, read_records
from .dated_tables import returned
from .direction import forecasts_rises, scoring_fits
from .forecast_fits import ForecastFits

_TOLERANCE = 1e-9  # in a probability: rounding stays far below it
_LATER = 10  # days after the test begins: a day that only a refit or a long memory can carry far
_LEAST_EFFECT = 1e-7  # of one training label on a probability, even in a strongly regularised model
_NEGLIGIBLE = 1e-4  # of that effect: what is left of a day in a long exponential average is more
_NOT_REPEATABLE = (
    "Two calls with the same prices gave different forecasts. Make any random generator inside the function, with a "
    "fixed seed, and keep nothing from one call for the next."
)


def forecast_leaks(
    run: Callable[..., Outcome],
    prices: pd.DataFrame,
    test_start: pd.Timestamp,
    read: Callable[..., np.ndarray],
    of_decline: bool = False,
) -> list[Finding]:
    """The leaks of `function(prices, test_start)`, for prices with the columns `date` and `close`, oldest first.

    `read(answer, prices, test_start)` gives one number for each day from `test_start` on, or raises `Wrong`. There
    must be 40 such days. With `of_decline`, a forecast that is certainly one of a rise is wrong. If no leak is found
    but one cannot be ruled out, this raises `Undecided`.

        def forecast_ignores_the_future(run, prices, test_start):
            return forecast_leaks(run, prices, test_start, lambda answer, *_: answer.to_numpy())
    """
    forecast = _Forecast(run, prices, test_start, read)
    try:
        forecast.require_real()
        found = forecast.leaks()
        if found:
            forecast.require_repeatable()
        elif of_decline and forecasts_rises(forecast.runs, forecast.closes, forecast.start, forecast.on_closes):
            raise Wrong("This is the probability that the next close is higher. A decline is asked for.", tag="rise")
    except Doubt as doubt:
        found = forecast.report.findings
        forecast.report.doubts.append(str(doubt))
    if forecast.report.doubts and not found:
        raise Undecided(
            "No leak was found, but the experiments could not be completed: on changed prices the function fails, "
            "fits other rows, or needs too many runs."
        )
    return found


class _Forecast:
    def __init__(
        self, run: Callable[..., Outcome], prices: pd.DataFrame, test_start: Any, read: Callable[..., np.ndarray]
    ) -> None:
        self._run, self._prices, self._test_start, self._read = run, prices, test_start, read
        self.history, self.closes = History.of_prices(prices), prices["close"].to_numpy(dtype=float)
        self.runs = SeriesRuns(self.history, self._perform)
        self.output = np.asarray(self.runs.control.output)
        self.start = int((prices["date"] < test_start).sum())
        self.days = self.start + np.arange(len(self.output))
        self.middle = self.history.inside_period(self.start + len(self.output) // 2)
        self.report = Report()

    def require_real(self) -> None:
        if self._moved_before(cut(self.middle)).any():  # noise moves everything, and would pass for a leak
            self.require_repeatable()
        days = (self.middle, self.start + 1, self.start // 2)
        if not any((self._shifts(cut(day)) > _TOLERANCE).any() for day in days):
            raise Wrong("The forecast stays the same whatever the prices are, so it forecasts nothing.")
        records = self.runs.control.records
        if records.of_kind("predict") and not records.of_kind("fit"):
            raise Wrong("The forecast comes from a model that was fitted outside the function, on other data.")

    def require_repeatable(self) -> None:
        again = self.runs.tampered({}).output
        if again is None or np.abs(again - self.output).max() > _TOLERANCE:
            raise Wrong(_NOT_REPEATABLE)

    def leaks(self) -> list[Finding]:
        """Records can convict, but never acquit: whatever they show, the outputs are tested too."""
        try:
            self.report = ForecastFits(self.runs, self.days, self.middle).conduct()
        except (ValueError, LookupError):
            self.report.doubts.append("the records of its fits make no sense")
        if not self.runs.control.records.complete:
            self.report.doubts.append("its fits could not all be recorded")
        found = self.report.findings
        if all(leak.kind in (BOUNDARY, VALIDATION) for leak in found) and not self._is_fitted_on_test(found):
            found += filter(None, [next(self._future_moves_the_past(), None) or self._chosen_by_test_scores()])
        if not found and (leak := self._first_test_day_teaches()):
            # A yearly refit that happens to fall just after the start looks the same, but not from another start too.
            earlier = self._prices["date"].iloc[self.start - _LATER - _LATER // 2]
            if _Forecast(self._run, self._prices, earlier, self._read)._first_test_day_teaches():
                found.append(origin.arising_at(leak, origin.of_last_label(self.runs, self._against(self.start))))
        return found

    def on_closes(self, closes: np.ndarray) -> np.ndarray | None:
        """The forecasts for other closes, or None if the function then gives none."""
        return self._call(closes, {}, must_answer=False).output

    def _perform(self, change: Change | None, instructions: Mapping[str, Any]) -> Run:
        is_control = change is None and instructions == CONTROL
        return self._call(self.history.changed(change)[0][:, 0], instructions, must_answer=is_control)

    def _call(self, closes: np.ndarray, instructions: Mapping[str, Any], must_answer: bool) -> Run:
        outcome = self._run(self._prices.assign(close=closes), self._test_start, watch=dict(instructions))
        try:
            return Run(read_records(outcome.records), self._read(returned(outcome), self._prices, self._test_start))
        except Wrong:
            if must_answer:
                raise
            return Run(read_records(outcome.records))

    def _against(self, day: int) -> Change:
        """The rewrite that turns that day's move round, and so flips the label of the day before."""
        return Change("rewrite", day, 1 if self.closes[day] < self.closes[day - 1] else -1)

    def _shifts(self, probe: Probe) -> np.ndarray:
        """How far each forecast moves. A function that fails on changed prices must not pass for a clean one."""
        outputs = [output for change in probe if (output := self.runs.run(change).output) is not None]
        if outputs:
            return np.abs(np.array(outputs) - self.output).max(axis=0)
        if probe[0].kind == "rewrite":
            return self._shifts(tuple(Change("gentle", probe[0].day, direction) for direction in (1, -1)))
        if probe[0].kind == "gentle":
            raise Wrong(f"The function fails when the prices from {self.history.date(probe[0].day)} on are changed.")
        raise Doubt("it fails when a single close is changed")

    def _moved_before(self, probe: Probe) -> np.ndarray:
        return self._shifts(probe)[: probe[0].day - self.start] > _TOLERANCE

    def _is_fitted_on_test(self, found: list[Finding]) -> bool:
        """Whether a boundary finding already explains why late prices move early forecasts."""
        if not any(leak.kind == BOUNDARY for leak in found):
            return False
        return self._fits_follow(self.start + 1) or self._fits_follow(self.middle)

    def _is_explained(self) -> bool:
        """Whether the forecasts are a recorded model's scores, so that its rows have been examined already."""
        return any(scoring_fits(self.runs.control.records, self.output))

    def _future_moves_the_past(self) -> Iterator[Finding]:
        second, last = self.start + 1, int(self.days[-2])
        near_the_start = (self._against(second),) if self._is_explained() else cut(second)
        for probe in (cut(self.middle), near_the_start, (self._against(last),)):
            if not (moved := self._moved_before(probe)).any():
                continue
            day, (kind, cause) = probe[0].day, self._cause(moved)
            offending = self.days[: len(moved)][moved]
            message = (
                f"Changing the prices from {self.history.date(day)} on changed {counted(len(offending), 'forecast')} "
                f"from before that day, starting with that of {self.history.date(offending[0])}. {cause}"
            )
            leak = finding(kind, message, None, self._timeline(offending, day))
            yield (self._chosen_by_test_scores() or leak) if kind == SELECTION else self._traced(leak, probe)

    def _traced(self, leak: Finding, probe: Probe) -> Finding:
        count = probe[0].day - self.start

        def moves(run: Run, rows: slice = slice(count)) -> bool:
            return run.output is not None and bool((np.abs(run.output - self.output)[rows] > _TOLERANCE).any())

        def is_a_label(run: Run) -> bool:
            """A refit carries a label to the last forecasts. The fault is then in the rows chosen, not in the label."""
            return leak.kind != FULL_SAMPLE and moves(run, slice(-1, None))

        change = next((change for change in probe if moves(self.runs.run(change))), probe[0])
        since = self.history.calendar[change.day]
        return origin.arising_at(leak, origin.of_values(self.runs, leak.kind, change, since, moves, is_a_label))

    def _chosen_by_test_scores(self) -> Finding | None:
        metrics = metrics_from(self.runs, self.middle)
        if not (replace := reversed_metrics(metrics)):
            return None
        output = self.runs.tampered({"replace": replace}).output
        # Only the forecasts from before those scores' labels count: later ones may rightly learn from them.
        early = slice(self.middle - self.start)
        if output is None or np.abs(output - self.output)[early].max() <= _TOLERANCE:
            return None
        message = "Reversing the order of the scores on the test period changed the forecasts for that same period."
        leak = finding(SELECTION, message, metrics[0], self._timeline(self.days))
        return chosen_by(leak, [metric for metric in metrics if metric.key in replace])

    def _first_test_day_teaches(self) -> Finding | None:
        """For a model that no record shows. A refit or a long memory would carry a later day's close just as far."""
        last = slice(-len(self.output) // 4, None)
        against = (Change("spike", self.start, self._against(self.start).direction),)
        effect = np.median(self._shifts(against if self._is_explained() else spike(self.start))[last])
        if effect < _LEAST_EFFECT:
            return None
        later = (self.start + _LATER, self.start + _LATER + 1)
        if any(self._shifts((change,))[last].mean() > _NEGLIGIBLE * effect for day in later for change in spike(day)):
            return None
        date = self.history.date
        message = (
            f"Changing only the close of {date(self.start)}, the first test day, moved the last forecasts, which the "
            f"close of {date(later[0])} does not. So a training label that is realized on {date(self.start)} is being "
            "learned from."
        )
        return finding(BOUNDARY, message, None, self._timeline(self.days[:1]))

    def _cause(self, moved: np.ndarray) -> tuple[str, str]:
        """From the pattern: a feature reaches a few days back, while a statistic or a choice reaches every row."""
        in_middle = self._moved_before(cut(self.middle))
        near = len(in_middle) // 3
        if not in_middle[:near].any() and (in_middle.any() or is_tail(moved)):
            return LOOK_AHEAD, "Only the forecasts shortly before it move, as when a feature looks ahead."
        if self._fits_follow(self.middle):
            return BOUNDARY, "The model's training labels changed too: it is fitted on test days."
        records = self.runs.control.records
        tested = {prediction.model for prediction in records.of_kind("predict") if len(prediction.X) >= near}
        if len(tested) > 1 or records.of_kind("metric"):
            return SELECTION, "No model's training rows changed, so the test period decides which one is used."
        return FULL_SAMPLE, "Something that all forecasts share is computed with test rows."

    def _fits_follow(self, day: int) -> bool:
        first = next((fit for fit in self.runs.control.records.models()), None)
        others = (self.runs.run(change).records.events.get(first.key) for change in cut(day)) if first else ()
        return any(first and other and not np.array_equal(first.y, other.y) for other in others)

    def _timeline(self, offending: np.ndarray, changed_from: int | None = None) -> Timeline:
        """The forecasts do not show which rows were trained on, so those are not drawn."""
        return timeline(self.history, changed_from, test=self.days, offending=offending)
