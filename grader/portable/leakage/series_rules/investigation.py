"""All the rules for a time series, applied to one program's recorded fits in an order that makes one leak one finding.

The models are first sorted into tests and validation. Each test is then examined for order, for features that look
ahead, for labels that cross, and for statistics; after that come the folds, and what the test results choose.
"""

import contextlib
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...results import Finding
from ..common_rules.early_stopping import stops_on_test_rows
from ..intervening.dating import Dated, date_split, indexed_days, label_days, level_days
from ..intervening.label_patterns import of_levels
from ..intervening.series_runs import SeriesRuns, cut
from ..kinds import BOUNDARY, FULL_SAMPLE, LOOK_AHEAD, SELECTION, SHUFFLED, VALIDATION
from ..report import Report
from ..watching.records import Doubt
from ..watching.schemes import NO_TEST, TOO_SHORT_A_TEST, Scheme
from ..watching.splits import SHORTEST_TEST, Split, as_regression, rows_among
from .back_fill import back_filled
from .fitted_setting import fitted_setting
from .full_sample_statistic import full_sample, transformer_on_both_sides
from .kept_weights import kept_weights
from .label_crosses_boundary import MAY_LACK_A_PURGE, crossing, crossing_labels, may_be_a_window
from .labels_alone import dated_by_labels, dated_by_share, forecast_start, leak_through_labels
from .later_tests import has_no_labels_yet, has_the_last_label, later_tests, leaves_days_for_a_test, short_tests
from .look_ahead_feature import days_ahead
from .loops import doubt_if_begun_at_the_end, ends_with_a_rival
from .rare_flags import flag_set_by_later_days
from .same_day_forecast import same_day_forecast
from .selection_on_test import selection, selection_by_hand
from .shuffled_split import shuffled
from .validation_leak import doubtful_fold, fold_leak, shuffles_inside

Test = tuple[Scheme, Dated]
_STRAY_SHARE = 0.1  # of a validation set's rows, which may follow the test period through features that look ahead
_CHANCE_SHARE = 0.1  # of the rows of one set of features, which may equal those of another by chance
_LATE_SHARE = 0.9  # of the held-out days: past any validation days among them
_FIRST_TEST_DAY_UNKNOWN = "every row is predicted at once, so the first test day is unknown"
_LOST_ITS_TEST = "its held-out rows end before its data does, so they may be validation for a test that was not seen"


class SeriesInvestigation:
    """Examines a whole notebook. `loop_variables` names variables that merely hold the last item of a loop.

    `may_lack_its_test` says that a prediction failed, or that none is made. Rows that end before the data does may
    then be validation.
    """

    def __init__(self, runs: SeriesRuns, loop_variables: Collection[str] = (), may_lack_its_test: bool = False) -> None:
        self.runs, self.loop_variables, self._may_lack_its_test = runs, loop_variables, may_lack_its_test
        self.report = Report()
        self._told: set[object] = set()
        self._may_cross_unseen = False  # labels cross the earliest day on which a test of unknown start could begin

    def conduct(self) -> Report:
        """Run every experiment that the program's fits call for."""
        every_scheme = [*self.runs.schemes.certain, *short_tests(self.runs)]
        schemes = [scheme for scheme in every_scheme if self._follows_the_series(scheme)]
        self._doubt_if_empty(every_scheme, schemes)
        by_labels = [scheme for scheme in schemes if self._has_no_features(scheme)]
        tests, tuning = self._sort([scheme for scheme in schemes if scheme not in by_labels])
        examined = set()
        for scheme in self._reported_splits(tests, tuning):
            tuning.remove(scheme)
            with self.report.doubting():
                may_be_validation = not tests or self._leaves_labels_for(scheme, tests)
                self._examine_test(self._date(scheme), may_be_validation)
            if SHUFFLED in self._told:  # which explains whatever else its model is then used on
                tests = [test for test in tests if test[0].first.train.identity != scheme.first.train.identity]
        for _, dated in tests:
            fit = dated.split.train.event
            if (identity := (dated.split.train.identity, fit.X.tobytes(), fit.y.tobytes())) not in examined:
                examined.add(identity)
                with self.report.doubting():
                    self._examine_test(dated)
        # Where nothing is seen to be scored, the forecast that is fitted on the fewest days is the likeliest test.
        is_unscored = by_labels == schemes and not any(scheme.first.truth for scheme in schemes)
        likeliest = min(by_labels, key=lambda scheme: (scheme.first.seen, len(scheme.first.train)), default=None)
        for scheme in by_labels:
            with self.report.doubting():
                self._examine_labels(scheme, is_only_test=is_unscored and scheme is likeliest)
        for scheme in tuning:
            with self.report.doubting():
                if not self._told & {SHUFFLED, VALIDATION}:
                    self._examine_folds(scheme, tests)
        self._examine_last_turns([scheme for scheme, _ in tests], by_labels)
        calibrated = [scheme.first.train.event for scheme in schemes if scheme.first.train.event.shuffles]
        if calibrated and VALIDATION not in self._told:
            self._tell(shuffles_inside(self.runs, calibrated[0]))
        self._examine_choices(tests, tuning)
        with self.report.doubting():
            self._examine_choices_of_forecasts(by_labels, tests)
        tested = [*by_labels, *(scheme for scheme, _ in tests)]
        self._examine_baselines(tested)
        self._spare_possible_validation(every_scheme, tested or tuning)
        return self.report

    def _examine_last_turns(self, with_features: list[Scheme], by_labels: list[Scheme]) -> None:
        """A loop over horizons or targets may leak only in its later turns."""
        for scheme in filter(ends_with_a_rival, [*with_features, *by_labels]):
            if self.report.findings:
                return
            with contextlib.suppress(Doubt):
                if scheme in by_labels:
                    self._examine_labels(replace(scheme, splits=scheme.splits[-1:]), is_only_test=False)
                elif scheme.splits[-1].is_scored or not has_the_last_label(self.runs, scheme.splits[-1]):
                    self._examine_test(date_split(self.runs, scheme.splits[-1]))

    def _examine_baselines(self, tested: list[Scheme]) -> None:
        splits = (scheme.first for scheme in tested if scheme.first.is_scored and not scheme.first.seen)
        for truth in {split.truth.event.y.tobytes(): split.truth for split in splits if split.truth}.values():
            if self.report.findings:  # a leaking model's predictions move in the same way
                return
            with self.report.doubting():
                self._tell(same_day_forecast(self.runs, truth))

    def _spare_possible_validation(self, known: list[Scheme], tests: list[Scheme]) -> None:
        """Neither a choice nor a statistic is blamed on rows that may be validation for a test that was missed."""
        if not self.report.could_be_validation or SHUFFLED in self._told:
            return
        if later_tests(self.runs, known):
            self.report.spare_validation(TOO_SHORT_A_TEST)
        elif self._may_lack_its_test and all(leaves_days_for_a_test(self.runs, scheme) for scheme in tests):
            self.report.spare_validation(_LOST_ITS_TEST)

    def _doubt_if_empty(self, every_scheme: list[Scheme], schemes: list[Scheme]) -> None:
        if not self.runs.control.records.models():
            self.report.doubts.append("it fits no scikit-learn model, nor any other that can be watched")
        elif not every_scheme:
            self.report.doubts.append(self.runs.schemes.why_no_test)
        elif not schemes:
            self.report.doubts.append(f"its models' rows do not follow the {self.runs.history.noun}")

    def _follows_the_series(self, scheme: Scheme) -> bool:
        """A notebook may also fit models to toy data, where the order of the rows means nothing."""
        runs, train = self.runs, scheme.first.train
        if label_days(runs.history, train) or level_days(runs.history, train) is not None:
            return True
        with contextlib.suppress(Doubt):
            return any(runs.features(train, (c,)).any() or runs.labels(train, (c,)).any() for c in cut(1))
        return True

    def _has_no_features(self, scheme: Scheme) -> bool:
        """Whether the judged rows hold nothing of the series, as when they are made from the date alone."""
        judged = scheme.first.judged
        if judged.event.extrapolates:
            return True
        if any(of_levels(self.runs.history, column[:, None]) for column in judged.event.raw.T):
            return False  # which is plain without a run
        with contextlib.suppress(Doubt):
            return not self.runs.features(judged, cut(1)[:1]).any()
        return False

    def _sort(self, schemes: list[Scheme]) -> tuple[list[Test], list[Scheme]]:
        """Tests, latest first, and validation: whatever is judged wholly before some test."""
        tuning, dated = [scheme for scheme in schemes if scheme.tuning], []
        for scheme in (scheme for scheme in schemes if not scheme.tuning):
            with self.report.doubting():
                if not self._is_a_last_refit(scheme.first, schemes):
                    dated.append((scheme, self._date(scheme)))
                    doubt_if_begun_at_the_end(self.runs, *dated[-1])
        inside = self._within_the_data(dated)
        if dated and not inside and not tuning:
            self.report.doubts.append(NO_TEST)
        tests: list[Test] = []
        for scheme, own in sorted(inside, key=lambda test: (test[1].out_of_order, -test[1].start)):
            with self.report.doubting():
                if not any(self._ends_before(scheme, own, start) for start in self._test_starts(tests)):
                    tests.append((scheme, own))
                elif not scheme.first.seen:
                    tuning.append(scheme)
        return tests, tuning

    def _within_the_data(self, dated: list[Test]) -> list[Test]:
        """A forecast of the days after the data ends is a use of the model, and no test of it."""
        with contextlib.suppress(Doubt):
            dated = [(scheme, own) for scheme, own in dated if not has_no_labels_yet(self.runs, own)]
        end = len(self.runs.history) - SHORTEST_TEST + 1
        if plain := [(scheme, own) for scheme, own in dated if own.start < end or own.split.truth]:
            return plain
        with contextlib.suppress(Doubt):  # what is left may be a test on the last few days
            return [(scheme, own) for scheme, own in dated if not has_the_last_label(self.runs, own.split)]
        return dated

    def _is_a_last_refit(self, split: Split, schemes: list[Scheme]) -> bool:
        """Whether a model is refitted after a test, on labels up to the last day, for rows that have none yet."""
        fit = split.train.event
        earlier = (other.first.judged.event for other in schemes if other.first.judged.event.order < fit.order)
        if split.is_scored or split.is_mostly_fitted:
            return False
        if not any(rows_among(tested, fit).all() for tested in earlier):
            return False
        return has_the_last_label(self.runs, split)

    def _reported_splits(self, tests: list[Test], tuning: list[Scheme]) -> list[Scheme]:
        """Where no later rows are scored, a single earlier split is no validation: its score is the result."""
        is_scored = any(dated.split.truth for _, dated in tests)
        return [scheme for scheme in tuning if not is_scored and not scheme.tuning and len(scheme.splits) == 1]

    def _leaves_labels_for(self, scheme: Scheme, tests: list[Test]) -> bool:
        """Whether a later test may be scored by hand: it has labels beyond this split's, or this one is too."""
        truth = scheme.first.truth
        return truth is None or any(not self.runs.labels(truth, cut(test.middle)).any() for _, test in tests)

    def _date(self, scheme: Scheme) -> Dated:
        return date_split(self.runs, scheme.first)

    def _test_starts(self, tests: list[Test]) -> list[int]:
        return [dated.start for _, dated in tests if not dated.out_of_order]

    def _ends_before(self, scheme: Scheme, own: Dated, start: int) -> bool:
        if own.start >= start and not own.out_of_order:
            return False
        return bool(self.runs.features(scheme.splits[-1].judged, cut(start)).mean() < _STRAY_SHARE)

    def _examine_test(self, dated: Dated, may_be_validation: bool = False) -> None:
        """A statistic may take in validation rows, but they must keep the order of time as test rows do."""
        runs = self.runs
        if leak := shuffled(runs, dated):
            self._tell(leak)
            self._tell(transformer_on_both_sides(runs, dated))
            return
        judged = dated.split.judged
        is_indexed = indexed_days(runs.history, judged) is not None or dated.has_long_lags
        # Rows whose days are known may be made of earlier days alone, as in a forecast that feeds on itself.
        if not (is_indexed or judged.event.has_regressors or runs.features(judged, cut(dated.start)).any()):
            raise Doubt(f"the rows that a model is judged on do not follow the {runs.history.noun}")
        rows_ahead, ahead = days_ahead(runs, dated) or (0, None)
        flipped = crossing_labels(runs, dated)
        crossed = self._crossing(dated, flipped, rows_ahead) if flipped.any() else None
        # Without dates the first test row may be a window, whose last day still belongs to the training period.
        is_firm = dated.forecast_days is not None or is_indexed
        first_unseen = dated.start if is_firm or dated.start + 1 >= dated.middle else dated.start + 1
        unseen = replace(dated, start=first_unseen)
        statistic = None if may_be_validation else full_sample(runs, unseen, explained=bool(crossed or ahead))
        if statistic and dated.split.vague and not _reaches_the_last_days(runs, dated):
            statistic = None
            self.report.doubts.append(_FIRST_TEST_DAY_UNKNOWN)
        if not (ahead or statistic or crossed) and not may_be_validation:
            with self.report.doubting():
                self._tell(kept_weights(runs, dated), dated.start)
        if not ahead and not statistic and LOOK_AHEAD not in self._told:
            ahead = back_filled(runs, dated, with_gaps=dated.forecast_days is None)
            ahead = ahead or flag_set_by_later_days(runs, dated)
        for leak in (crossed, ahead, statistic):
            self._tell(leak, dated.start)

    def _crossing(self, dated: Dated, flipped: np.ndarray, rows_ahead: int) -> Finding | None:
        # Without dates, features that are a row ahead make the labels seem to cross as well. That is one leak.
        if rows_ahead == 1 and indexed_days(self.runs.history, dated.split.judged) is None:
            return None
        if dated.split.vague:
            self._may_cross_unseen |= not may_be_a_window(self.runs, dated, flipped)
            return None
        if not may_be_a_window(self.runs, dated, flipped):
            return crossing(self.runs, dated, flipped)
        self.report.notes[:] = [MAY_LACK_A_PURGE]
        return None

    def _examine_labels(self, scheme: Scheme, is_only_test: bool) -> None:
        split, prediction = scheme.first, scheme.first.judged.event
        may_be_of_the_future = prediction.extrapolates or prediction.is_after(self.runs.history.last_time)
        if split.truth or is_only_test or not may_be_of_the_future:
            self._tell(leak := leak_through_labels(self.runs, split))
            if split.train.event.has_regressors and not leak and not split.seen:
                self._examine_regressors(split)

    def _examine_regressors(self, forecast: Split) -> None:
        """They are features like any others. But past values may stand in for unknown ones, so labels give the days."""
        dated = dated_by_labels(self.runs, forecast)
        if dated is None or not forecast.judged.event.has_regressors:
            raise Doubt(f"the regressors of a forecast by `{forecast.train.event.name}` could not be followed")
        middle = self.runs.history.inside_period(dated.middle)
        self._examine_test(replace(dated, split=as_regression(forecast), middle=middle))

    def _examine_folds(self, scheme: Scheme, tests: list[Test]) -> None:
        runs = self.runs
        if leak := self._fold_leak(scheme, rows_are_forecasts=any(map(self._purges_one_row, tests))):
            self._tell(leak)
        elif not tests:  # these folds are the only test that there is
            dated = date_split(runs, scheme.splits[-1])
            ahead = (days_ahead(runs, dated) or (0, None))[1]
            self._tell(ahead)
            self._tell(full_sample(runs, dated, explained=bool(ahead)))
        elif scheme.tuning and not self.report.findings and all(_has_other_features(scheme, own) for own, _ in tests):
            with contextlib.suppress(Doubt):
                dated, (_, latest_test) = date_split(runs, scheme.splits[-1]), tests[0]
                if not self._ends_before(scheme, dated, latest_test.middle):  # so these folds are a second test
                    self._tell((days_ahead(runs, dated) or (0, None))[1])

    def _purges_one_row(self, test: Test) -> bool:
        """A program that purges its test shows that it takes a row to belong to the day of its features."""
        labels = label_days(self.runs.history, test[1].split.train)
        return labels is not None and labels.end.max() + 1 == test[1].start

    def _fold_leak(self, scheme: Scheme, rows_are_forecasts: bool) -> Finding | None:
        split = doubtful_fold(self.runs.history, scheme)
        return fold_leak(self.runs, scheme, date_split(self.runs, split), rows_are_forecasts) if split else None

    def _examine_choices(self, tests: list[Test], tuning: list[Scheme]) -> None:
        if self._may_cross_unseen and all(dated.split.vague for _, dated in tests):
            self.report.doubts.append(_FIRST_TEST_DAY_UNKNOWN)
        in_order = [test for test in tests if not test[1].out_of_order]
        with self.report.doubting():
            if leak := selection(self.runs, in_order, tuning, self.loop_variables) if in_order else None:
                # Features that test scores choose also make a fit's rows follow the test period. That is one leak.
                echo = (FULL_SAMPLE, leak.cell, leak.line)
                self.report.findings = [f for f in self.report.findings if (f.kind, f.cell, f.line) != echo]
                self._tell(leak)
        self._tell(stops_on_test_rows(self.runs.control.records, self.runs.history.last_time))
        self._examine_settings(in_order)

    def _examine_settings(self, tests: list[Test]) -> None:
        for _, dated in tests:
            with self.report.doubting():
                if not self._told & {FULL_SAMPLE, SELECTION}:
                    self._tell(fitted_setting(self.runs, dated))

    def _examine_choices_of_forecasts(self, by_labels: list[Scheme], tests: list[Test]) -> None:
        """Those that are judged before the last one begins are validation, even if that one is scored by hand."""
        holdouts = [scheme for scheme in by_labels if not scheme.tuning]
        forecasts = [(scheme, dated) for scheme in holdouts if (dated := dated_by_labels(self.runs, scheme.first))]
        if not forecasts and not tests:
            forecasts = [(scheme, dated) for scheme in holdouts if (dated := dated_by_share(self.runs, scheme.first))]
        starts = [forecast_start(self.runs, scheme.first) or 0 for scheme in holdouts]
        last_start = max([*starts, *self._test_starts(tests + forecasts)], default=0)
        latest = [(scheme, dated) for scheme, dated in forecasts if scheme.first.truth and dated.middle >= last_start]
        if latest and SELECTION not in self._told:
            self._tell(selection(self.runs, latest, [], self.loop_variables))
        unscored = [(scheme, own) for scheme, own in forecasts if not scheme.first.truth and own.start >= last_start]
        if unscored and SELECTION not in self._told:
            self._tell(selection_by_hand(self.runs, unscored, self.loop_variables))
        self._examine_settings(latest)

    def _tell(self, leak: Finding | None, start: int = 0) -> None:
        """Each test's boundary is a leak of its own. Features and statistics are shared, so they are told once."""
        if leak is None:
            return
        boundary = {(BOUNDARY, start), (BOUNDARY, leak.cell, leak.line, repr(leak.origin))}
        if not (identities := boundary if leak.kind == BOUNDARY else {leak.kind}) & self._told:
            self._told.update(identities)
            self.report.findings.append(leak)


def _reaches_the_last_days(runs: SeriesRuns, dated: Dated) -> bool:
    """Whether a statistic takes in days that are surely the test's. The first held-out days may be validation."""
    if dated.forecast_days is not None:  # a function is told where its test begins
        return True
    late = dated.start + int(_LATE_SHARE * (len(runs.history) - dated.start))
    return full_sample(runs, replace(dated, middle=late), explained=True) is not None


def _has_other_features(folds: Scheme, test: Scheme) -> bool:
    own, tested = folds.splits[-1].train.event, test.first.train.event
    has_other_columns = (own.columns, own.raw.shape[1]) != (tested.columns, tested.raw.shape[1])
    return has_other_columns or bool(rows_among(tested, own).mean() < _CHANCE_SHARE)  # arrays have no names
