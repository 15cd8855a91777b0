"""The investigation of the fits inside a forecasting function, whose test days are known beforehand."""

from dataclasses import replace

import numpy as np

from ...results import Finding
from ..intervening.dating import Dated, date_split
from ..intervening.differences import differing
from ..intervening.series_runs import SeriesRuns, cut
from ..series_rules.investigation import SeriesInvestigation, Test
from ..series_rules.label_crosses_boundary import crossing
from ..watching.schemes import Scheme


class ForecastFits(SeriesInvestigation):
    """The returned forecasts settle what the test results choose, and what unwatched models do, by themselves."""

    def __init__(self, runs: SeriesRuns, days: np.ndarray, middle: int) -> None:
        super().__init__(runs)
        self.days, self.start, self.middle = days, int(days[0]), middle

    def _later_tests(self, known: list[Scheme]) -> list[Scheme]:
        return []

    def _doubt_if_empty(self, every_scheme: list[Scheme], schemes: list[Scheme]) -> None:
        """A model that is written by hand leaves no records, and is judged by its forecasts."""

    def _date(self, scheme: Scheme) -> Dated:
        own = date_split(self.runs, scheme.first, self.start)
        # Rows from before the start may be predicted too, and features that look ahead make it seem later.
        makes_first_forecast = own.start <= self.start or len(scheme.first.judged) >= len(self.days)
        # Test rows that happen not to move look older than they are, but no model is shuffled that has no test label.
        is_shuffled = own.out_of_order and self.runs.labels(scheme.first.train, cut(self.start)).any()
        if makes_first_forecast and not is_shuffled and not self._ends_before(scheme, own, self.start):
            own = replace(own, start=self.start, middle=self.middle, out_of_order=False)
        return replace(own, forecast_days=self.days) if own.start >= self.start or own.out_of_order else own

    def _reported_splits(self, tests: list[Test], tuning: list[Scheme]) -> list[Scheme]:
        return []

    def _test_starts(self, tests: list[Test]) -> list[int]:
        return [self.start]

    def _crossing(self, dated: Dated, flipped: np.ndarray, rows_ahead: int) -> Finding | None:
        """A later refit may learn the label that its own day settles."""
        return crossing(self.runs, dated, flipped) if dated.start == self.start else None

    def _examine_labels(self, scheme: Scheme, is_only_test: bool) -> None:
        """Only the first fit of such a model is bound by the start, and its labels need no dating."""
        split = scheme.first
        first_fit = next(fit for fit in self.runs.control.records.of_kind("fit") if fit.name == split.train.event.name)
        if split.train.event is first_fit and len(split.judged) >= len(self.days):
            flipped = self.runs.labels(split.train, cut(self.start))
            # ARIMA's rows are the series itself, whose first test day it may rightly know.
            if flipped.any() and not split.judged.event.extrapolates:
                self._tell(crossing(self.runs, Dated(split, self.start, self.middle, forecast_days=self.days), flipped))

    def _examine_folds(self, scheme: Scheme, tests: list[Test]) -> None:
        if (leak := self._fold_leak(scheme, rows_are_forecasts=True)) and self._may_choose(scheme):
            self._tell(leak)

    def _may_choose(self, scheme: Scheme) -> bool:
        """A score of one model that is only printed tunes nothing."""
        events = self.runs.control.records.events
        fits = [fit for fit in events.values() if fit.kind == "fit" and fit.site == scheme.first.train.event.site]
        if not scheme.predictions or len({(fit.name, fit.X.shape[1], *fit.settings.items()) for fit in fits}) > 1:
            return True
        flipped = self.runs.tampered({"flip": [prediction.key for prediction in scheme.predictions]})
        control = np.asarray(self.runs.control.output)
        return flipped.output is None or bool(differing(control, flipped.output).any()) or self._has_rivals(scheme)

    def _has_rivals(self, scheme: Scheme) -> bool:
        """Whether another place in the program judges a model on the same rows."""
        own = {prediction.key for prediction in scheme.predictions}
        count = len(scheme.first.judged)
        others = (event for event in self.runs.control.records.of_kind("predict") if event.key not in own)
        return count not in (len(self.days), len(self.days) + 1) and any(
            len(other.X) == count and other.model != scheme.first.train.event.key for other in others
        )

    def _examine_choices(self, tests: list[Test], tuning: list[Scheme]) -> None:
        """The returned forecasts show any choice that the test period makes."""
