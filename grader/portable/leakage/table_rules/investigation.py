"""All the experiments on an ordinary table, in an order that makes one leak one finding."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...results import Finding
from ..common_rules.early_stopping import stops_on_test_rows
from ..intervening.runs import Runs
from ..intervening.tables import Strength
from ..kinds import FULL_SAMPLE, HONEST_IN_VALIDATION, SELECTION, TARGET_IN_FEATURES
from ..loading.tables import Table
from ..report import Report
from ..watching.records import Doubt
from ..watching.schemes import TOO_SHORT_A_TEST, Scheme
from ..watching.splits import Rows
from . import impact
from .file_notes import notes_on_the_file
from .filters import filter_leak
from .fitted_setting import fitted_setting
from .full_sample_statistic import (
    merges_rare_categories,
    moved_by_test_rows,
    transformer_saw_all_judged_rows,
    transformer_saw_test_rows,
)
from .held_out import Contrast, HeldOut, LocatedModel, locate_models
from .keys import key_columns
from .neighbours import as_a_series, follows_its_neighbours, moved_within_the_test, stays_within_groups
from .rows_in_both import kept_from_earlier_splits, resampled_before_split, trained_on_test_rows
from .selection_on_test import (
    chosen_by_folds_over_the_test,
    chosen_by_test_scores,
    cut_off_from_a_curve,
    searched_with_test_rows,
    split_chosen_by_scores,
)
from .short_tests import located_apart, predicts_spare_rows
from .target_in_features import (
    feature_made_from_labels,
    features_follow_target,
    have_other_targets,
    is_sum_of_features,
    target_columns,
    target_made_from_features,
    values_with_other_labels,
)
from .validation import folds_over_the_tests, tests_among, unlocated_tests

_MOST_TESTS = 12  # different sets of test rows; each costs about six runs
_MOST_TARGETS = 3  # columns that resemble the labels, which are tried in turn at two runs each
_STRENGTHS: tuple[Strength, ...] = ("strong", "mild", "gentle")
_TAKEN_FOR_VALIDATION = (
    "The first set of held-out rows helps to make the model. It counts as validation, since other rows are held out "
    "as well. Only the score of those other rows is a fair test."
)


class TableInvestigation:
    """Applies the rules for a table to one program. Call `conduct`.

    `row_guesses` are lists of row labels that may be a split's rows. `located` has the models whose rows were found in
    a table, and `unlocated` the tests whose rows were not. `loop_variables` only hold a loop's last item, so they show
    no choice of model. `keys` name the columns by which the program groups, joins or sorts its rows.

    `training_sizes` are those of splits whose test may have been lost to a failure. A split of as many rows is
    then only their validation.
    """

    def __init__(
        self,
        runs: Runs,
        tables: Mapping[str, Table],
        row_guesses: Sequence[np.ndarray] = (),
        loop_variables: Collection[str] = (),
        training_sizes: Collection[int] = (),
        keys: Collection[str] = (),
    ) -> None:
        self.runs, self.tables, self.loop_variables = runs, tables, loop_variables
        self.report, self._training_sizes, self._keys = Report(), training_sizes, keys
        schemes = [scheme for scheme in runs.schemes.certain if not scheme.is_inside_a_fit]
        self.located = locate_models(schemes, tables, row_guesses)
        self.unlocated = unlocated_tests(schemes, self.located)
        self.located += located_apart(runs.schemes.short, self.located, tables, row_guesses)
        self.series: dict[str, Table] = {}  # those that `conduct` finds to be used as time series
        # A raw file and its cleaned copy both hold the test rows, but only one of them feeds the model.
        self._followed: set[Scheme] = set()
        self._unfollowed: set[Scheme] = set()

    def conduct(self) -> Report:
        """Apply every rule to the test rows.

        If all the findings would be honest on validation rows, and another set of rows could be the test, that one is
        tried too. The report with fewer findings counts.
        """
        tests, others = tests_among(self.located), tests_among(self.located, leniently=True)
        report = self._conduct_with(tests)
        kinds = {leak.kind for leak in report.findings}
        if not kinds or not kinds <= HONEST_IN_VALIDATION:
            return report
        if set(others) != set(tests):
            other = self._conduct_with(others)
            if len(other.findings) < len(report.findings):
                return replace(other, notes=[*other.notes, _TAKEN_FOR_VALIDATION])
        elif predicts_spare_rows(self.runs.schemes.short, tests, self.tables):
            report.spare_validation(TOO_SHORT_A_TEST)
        return report

    def _conduct_with(self, tests: Sequence[LocatedModel]) -> Report:
        self.report = Report()
        tests = [model for model in tests if model.split.size not in self._training_sizes]
        held_outs = self._grouped(tests)
        if leak := resampled_before_split(self.runs, self.unlocated + [model.scheme for model in tests]):
            self._tell(leak)  # the training rows follow the test rows in every experiment, until this is fixed
            held_outs = []
        for held_out in held_outs[:_MOST_TESTS]:
            with self.report.doubting():
                self._examine(held_out)
        if not tests and not self._training_sizes:
            self._tell(transformer_saw_all_judged_rows(self.runs, [scheme.first for scheme in self.unlocated]))
        self._examine_folds_over(tests)
        self._tell(kept_from_earlier_splits(self.runs.control.records, [model.scheme for model in tests]))
        self._tell(stops_on_test_rows(self.runs.control.records))
        if self._unfollowed - self._followed:
            self.report.doubts.append("the rows that a model is judged on do not follow the table")
        if len(held_outs) > _MOST_TESTS:
            self.report.doubts.append(f"only {_MOST_TESTS} of its {len(held_outs)} sets of test rows were examined")
        if not tests and not self.unlocated:
            self.report.doubts.append(self.runs.schemes.why_no_test)
        return self.report

    def _examine_folds_over(self, tests: Sequence[LocatedModel]) -> None:
        every_fold = folds_over_the_tests(self.located, tests)
        for folds in every_fold:
            if not self.report.findings:
                self._tell(transformer_saw_all_judged_rows(self.runs, folds.scheme.splits))
        if not self._has(SELECTION):
            with self.report.doubting():
                self._tell(chosen_by_folds_over_the_test(self.runs, every_fold, tests))

    def _grouped(self, tests: Sequence[LocatedModel]) -> list[HeldOut]:
        """Models that predict one target for the same rows are examined together."""
        held_outs: list[HeldOut] = []
        for model in tests:
            table = self.tables[model.table_key]
            alike = (own for own in held_outs if own.table is table and np.array_equal(own.models[0].test, model.test))
            if group := next((own for own in alike if not have_other_targets(table, own.models[0], model)), None):
                group.models.append(model)
            else:
                held_outs.append(HeldOut(self.runs, table, [model], self._predicted_elsewhere(model)))
        return held_outs

    def _predicted_elsewhere(self, model: LocatedModel) -> set[str]:
        others = (
            own for own in self.located if own.table_key == model.table_key and not np.isin(own.test, model.test).any()
        )
        return {event.key for own in others if len(own.scheme.splits) == 1 for event in own.scheme.predictions}

    def _examine(self, held_out: HeldOut) -> None:
        """Change the test rows' target, then their features, and apply each rule to what moved."""
        target, by_target = self._change_target(held_out)
        left_alone = {target, *key_columns(held_out, self._keys)}
        features = [at for at in range(len(held_out.table.names)) if at not in left_alone]
        by_features = self._change_features(held_out, features)
        contrasts = [contrast for contrast in (by_target, by_features) if contrast]
        if by_features and (leak := trained_on_test_rows(held_out, by_features)):
            self._tell(leak)  # everything else follows the test rows too, until this is fixed
            return
        if by_target and self._stays_within_groups(held_out, by_target):
            raise Doubt("its features are made from the targets of each group's rows, which may include their own")
        is_by_group = bool(by_features and self._stays_within_groups(held_out, by_features))
        if by_target and target is not None:
            self._tell_of_target(held_out, by_target, target)
        if by_features:
            self._tell(target_made_from_features(held_out, by_features))
            if not self._has(TARGET_IN_FEATURES):
                self._tell(feature_made_from_labels(held_out, features))
            if not self._has(FULL_SAMPLE):
                self._tell(_statistic_of_features(held_out, by_features, features, among_test_rows=not is_by_group))
        if not self._has(FULL_SAMPLE):
            self._tell(transformer_saw_test_rows(held_out, contrasts) or merges_rare_categories(held_out, features))
        if not self._has(SELECTION):
            self._tell(self._selection(held_out, contrasts))
        if not self.report.findings:  # any other leak moves settings and scores too
            self._tell(fitted_setting(held_out, by_target, by_features))
        self.report.notes += notes_on_the_file(held_out, has_findings=bool(self.report.findings))

    def _selection(self, held_out: HeldOut, contrasts: Sequence[Contrast]) -> Finding | None:
        return (
            searched_with_test_rows(held_out, contrasts)
            or chosen_by_test_scores(held_out, self.loop_variables)
            or cut_off_from_a_curve(held_out)
            or split_chosen_by_scores(held_out)
        )

    def _stays_within_groups(self, held_out: HeldOut, contrast: Contrast) -> bool:
        """Whether test rows follow only their own group.

        If they follow their neighbours, this adds the table to `series` and ends its examination with a `Doubt`.
        """
        if (model := moved_within_the_test(held_out, contrast)) is None:
            return False
        if stays_within_groups(held_out, model, contrast):
            return True
        if follows_its_neighbours(held_out, model, contrast):
            self.series[model.table_key] = as_a_series(held_out.table, model)
            raise Doubt("its features are made from neighbouring rows, so the table is a time series")
        return False

    def _change_target(self, held_out: HeldOut) -> tuple[int | None, Contrast | None]:
        """The target's column, and the runs in which it alone was changed, if those can be compared."""
        truth = next((model.split.truth for model in held_out.models if model.split.truth), None)
        candidates = target_columns(held_out.table, held_out.models)[:_MOST_TARGETS]
        for target in candidates:
            if (contrast := self._contrast_of_target(held_out, target, truth)) is None:
                self._compare_with_target(held_out)
                return target, None
            if truth is None and target != candidates[-1] and features_follow_target(held_out, contrast, target):
                continue  # no score shows which is the target, and this may be a feature that happens to settle it
            if truth is None or not contrast.pair(truth) or _differs(contrast, truth):
                return target, contrast
        return None, None

    def _contrast_of_target(self, held_out: HeldOut, target: int, truth: Rows | None) -> Contrast | None:
        """As `_change_features`, for the target."""
        between = values_with_other_labels(held_out, target)
        has_classes = any(map(_has_classes, held_out.models))
        tried: dict[Strength, Contrast] = {}
        for strength in _STRENGTHS:
            tried[strength] = contrast = replace(held_out.contrast([target], strength, between), is_of_target=True)
            is_steady = held_out.is_comparable(contrast) and _keeps_rows(held_out, contrast)
            if strength == "mild" and not has_classes:  # sampling by class lets other rows in, and is no filter
                self._tell(filter_leak(held_out, [target], tried["strong"], contrast, is_steady))
            if is_steady:
                is_rounded_away = strength == "gentle" and not (truth and _differs(contrast, truth))
                return None if is_rounded_away else contrast
            if strength == "mild" and has_classes:
                break  # a class has no gentle change
        return None

    def _compare_with_target(self, held_out: HeldOut) -> None:
        """Where rows are sampled or sorted by the target, it cannot be changed alone."""
        if any(map(is_sum_of_features, held_out.models)):
            self.report.doubts.append("its features give the target exactly, but no experiment could show why")
        self.report.notes.append(
            "The target decides which rows are used, as in undersampling, so the features were only compared with it."
        )

    def _change_features(self, held_out: HeldOut, features: list[int]) -> Contrast | None:
        """Try ever weaker changes until the models keep their rows. None if no change does, or the test stays still.

        On the way, this reports a filter whose limits depend on the test rows.
        """
        tried: dict[Strength, Contrast] = {}
        for strength in _STRENGTHS:
            if strength == "gentle" and not self._has(FULL_SAMPLE):
                self.report.doubts.append("with other values in the test rows, it fails or uses other rows")
            tried[strength] = contrast = held_out.contrast(features, strength)
            # Other training labels mean other rows, as when the table is sorted by a feature before it is split.
            is_reordered = any(contrast.moved(model.split.train, "y").any() for model in held_out.models)
            is_steady = held_out.is_comparable(contrast) and not is_reordered
            if strength == "mild":
                self._tell(filter_leak(held_out, features, tried["strong"], contrast, is_steady))
            if is_steady:
                follows = any(model.follows(contrast) for model in held_out.models)
                if not follows and held_out.take_text_for_prose():
                    return self._change_features(held_out, features)
                (self._followed if follows else self._unfollowed).update(model.scheme for model in held_out.models)
                return contrast if follows else None
        return None

    def _tell_of_target(self, held_out: HeldOut, contrast: Contrast, target: int) -> None:
        found = features_follow_target(held_out, contrast, target)
        model, leak = found or moved_by_test_rows(held_out, contrast, "the target") or (None, None)
        if model and leak and not self._has(leak.kind):
            leak.impact = impact.of_target(model, held_out.neutral([target]))
            self._tell(leak)

    def _has(self, kind: str) -> bool:
        return any(leak.kind == kind for leak in self.report.findings)

    def _tell(self, leak: Finding | None) -> None:
        """Add the finding, unless one of its kind has been found."""
        if leak and not self._has(leak.kind):
            self.report.findings.append(leak)


def _statistic_of_features(
    held_out: HeldOut, contrast: Contrast, features: Sequence[int], among_test_rows: bool
) -> Finding | None:
    if not (found := moved_by_test_rows(held_out, contrast, "the features", among_test_rows)):
        return None
    model, leak = found
    leak.impact = impact.of_statistic(model, held_out.neutral(features))
    return leak


def _has_classes(model: LocatedModel) -> bool:
    return len(np.unique(model.split.train.event.y)) <= impact.MOST_CLASSES


def _differs(contrast: Contrast, truth: Rows) -> bool:
    first, second = contrast.pair(truth) or (truth.event, truth.event)
    return not np.array_equal(first.y[truth.index], second.y[truth.index])


def _keeps_rows(held_out: HeldOut, contrast: Contrast) -> bool:
    """Whether the models have the same rows as before. Sampling by class gives others, which differ in every column."""

    def has_steady_column(model: LocatedModel) -> bool:
        first, second = contrast.pair(model.split.train) or (model.split.train.event,) * 2
        columns = [
            {column.tobytes() for column in event.raw[model.split.train.index].T if column.std()}
            for event in (first, second)
        ]
        return bool(columns[0] & columns[1]) or first.columns != second.columns

    return all(map(has_steady_column, held_out.models))
