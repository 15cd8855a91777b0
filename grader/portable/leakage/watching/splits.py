"""Pairing each model's training rows with the rows that it is judged on."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .records import Event, Records

LEAST_JUDGED = 20  # fewer rows, such as tomorrow's alone, are a use of the model and no test of it
_LEAST_REFITS = 10  # of a walk-forward loop that predicts a row at a time
_LEAST_SCORED = 6  # rows of a forecast, or of what is surely scored: monthly series are often tested on a year or less
_MOST_FEATURE_SETS = 8  # of one loop, that are examined. A search among features tries hundreds
_NEARLY_ALL = 0.9
NO_TEST = "no model is judged on rows that it was not fitted on"


@dataclass(eq=False)
class Rows:
    """Some or all of the rows of an event."""

    event: Event
    index: np.ndarray

    @classmethod
    def all_of(cls, event: Event) -> "Rows":
        return cls(event, np.arange(max(len(event.X), len(event.y))))

    def __len__(self) -> int:
        return len(self.index)

    @property
    def identity(self) -> tuple[int, int]:
        """Equal for equal rows, whichever call was given them."""
        return hash(self.event.raw[self.index].tobytes()), len(self)


@dataclass(eq=False)
class Split:
    train: Rows
    judged: Rows
    truth: Rows | None  # the judged rows' labels, if a metric was given them
    seen: bool = False  # the model was fitted on all of the judged rows
    vague: bool = False  # every row was predicted, so the test may begin anywhere after the training rows

    @property
    def size(self) -> int:
        return len(self.train) + len(self.judged)

    @property
    def is_scored(self) -> bool:
        """Whether `truth` was seen beside these very predictions. If not, only its length suggests it."""
        return self.truth is not None and self.judged.event.key in (self.truth.event.key, self.truth.event.scored)

    @property
    def is_mostly_fitted(self) -> bool:
        """Whether most of the judged rows are training rows."""
        return bool(rows_among(self.judged.event, self.train.event)[self.judged.index].mean() > 1 / 2)

    def repeats(self, test: "Split") -> bool:
        """Whether it is scored on just the rows of that test."""
        if self.truth and test.truth and self.judged.event.extrapolates:  # only its labels say which days it is for
            given = self.truth.event.given
            is_given = len(given) > 0 and given.tobytes() in self.judged.event.scores.tobytes()
            return is_given and np.array_equal(self.truth.event.y, test.truth.event.y)
        return self.is_scored and self.judged.identity == test.judged.identity


@dataclass(eq=False)
class Scheme:
    """The splits that one place in the program makes: a hold-out, the folds of a search, or walk-forward refits."""

    splits: list[Split]  # all different, in the order made
    predictions: list[Event]
    tuning: bool

    @property
    def first(self) -> Split:
        return self.splits[0]


def schemes_of(records: Records) -> list[Scheme]:
    """Every way in which the program judges a model."""
    by_place: dict[tuple[str, str], list[Split]] = defaultdict(list)
    for prediction in records.of_kind("predict"):
        fit = records.events.get(prediction.model)
        if fit and fit.kind == "fit" and len(fit.y) and (split := _split(records, fit, prediction)):
            by_place[fit.site, prediction.site].append(split)
    schemes = [scheme for splits in by_place.values() for own in _by_features(splits) if (scheme := _scheme(own))]
    in_sample = [scheme for scheme in schemes if _shows_the_fit(scheme.first)]
    held_out = [scheme.first for scheme in schemes if scheme not in in_sample and not scheme.tuning]
    honest = [scheme for scheme in schemes if scheme not in in_sample or not _follows_a_test(scheme.first, held_out)]
    tests = [own for own in honest if not _only_carries_on(own, held_out) and not _scores_its_fit(own.first, held_out)]
    return [*tests, *_fitted_on_the_test(records, tests), *_searches(records)]


def _by_features(splits: list[Split]) -> list[list[Split]]:
    """A loop may give the same labels one set of features after another. Each set may have a leak of its own."""
    features_of: dict[bytes, dict[object, int]] = defaultdict(dict)
    sets = defaultdict(list)
    for split in splits:
        known = features_of[split.train.event.y.tobytes()]
        number = 0 if split.judged.event.in_tuner else known.setdefault(split.train.identity, len(known))
        sets[min(number, _MOST_FEATURE_SETS - 1)].append(split)
    return list(sets.values())


def _shows_the_fit(split: Split) -> bool:
    """A plot of the training period also has the rows that were set aside for validation."""
    return split.seen or (not split.judged.event.extrapolates and not split.truth and split.is_mostly_fitted)


def _scheme(splits: list[Split]) -> Scheme | None:
    splits = [split for split in splits if not split.seen] or splits
    first = splits[0]
    if first.seen and len(first.judged) == 1 and np.array_equal(first.judged.event.raw, first.train.event.raw[:1]):
        return None  # the training rows are predicted one by one
    distinct: dict[object, Split] = {}
    for split in splits:
        distinct.setdefault((split.train.identity, split.judged.identity), split)
    judged = sum(len(split.judged) for split in distinct.values())
    least = _LEAST_SCORED if first.judged.event.extrapolates or first.is_scored else LEAST_JUDGED
    if len(distinct) < _LEAST_REFITS and judged < least:
        return None
    candidates = {(split.train.event.name, *split.train.event.settings.items()) for split in splits}
    backwards = len(distinct) > 2 and len(candidates) > 1 and _trains_on_what_it_judges_later(list(distinct.values()))
    tuning = splits[0].judged.event.in_tuner or backwards
    return Scheme(list(distinct.values()), [split.judged.event for split in splits], tuning)


def _trains_on_what_it_judges_later(splits: list[Split]) -> bool:
    """The mark of k-fold cross-validation written by hand."""
    return bool(rows_among(splits[1].judged.event, splits[0].train.event).all())


def rows_among(event: Event, other: Event) -> np.ndarray:
    """Which of an event's rows the other event has too."""
    if event.has_distinct_rows:
        known = set(map(bytes, other.raw))
        return np.array([bytes(row) in known for row in event.raw])
    shared = min(len(event.raw), len(other.raw))
    same_start = shared >= LEAST_JUDGED and np.array_equal(event.raw[:shared], other.raw[:shared])
    return (np.arange(len(event.raw)) < shared) & same_start


def _is_made_up(prediction: Event, fit: Event) -> bool:
    """Rows for a plot: a feature that varies freely in training is constant there, or goes in even steps."""
    if len(prediction.raw) < LEAST_JUDGED or prediction.raw.shape[1] != fit.raw.shape[1]:
        return False

    def is_regular(column: np.ndarray) -> bool:
        steps = np.diff(np.unique(column))
        return not len(steps) or bool(np.allclose(steps, steps[0], rtol=1e-4, atol=0))

    columns = zip(prediction.raw.T, fit.raw.T, strict=True)
    return any(
        len(np.unique(real)) > len(real) / 2 and is_regular(new) and not is_regular(real) for new, real in columns
    )


def _split(records: Records, fit: Event, prediction: Event) -> Split | None:
    if prediction.extrapolates:
        return _forecast(records, fit, prediction)
    if _is_made_up(prediction, fit):
        return None
    seen, count = rows_among(prediction, fit), len(prediction.X)
    train = Rows.all_of(fit)
    # A sampler puts its new rows after the real ones, of which there are about as many.
    shared = int(seen.sum())
    opens_alike = shared >= len(train) / 2 and np.array_equal(fit.raw[:shared], prediction.raw[:shared])
    if shared < _NEARLY_ALL * len(train) and not (opens_alike and count - shared >= LEAST_JUDGED):
        # The last rows may be new only because they have no label yet.
        labelled = seen[: max(count - LEAST_JUDGED, count // 2 + 1)]
        is_seen = bool(labelled.all() and not (np.diff(seen.astype(int)) > 0).any())
        return _split_of_all_rows(records, fit, prediction, is_seen)
    # The training rows were predicted too. Any test is the tail, which a metric's length gives away.
    unseen = np.flatnonzero(~seen)
    if len(unseen) < LEAST_JUDGED:
        return None
    metrics = _scores_of(records, prediction)
    if tail := next((metric for metric in metrics if len(unseen) // 2 < len(metric.y) <= len(unseen)), None):
        return Split(train, Rows(prediction, unseen[-len(tail.y) :]), Rows.all_of(tail))
    return Split(train, Rows(prediction, unseen), None, vague=True)


def _split_of_all_rows(records: Records, fit: Event, prediction: Event, seen: bool) -> Split:
    truths = (Rows.all_of(metric) for metric in _scores_of(records, prediction) if len(metric.y) == len(prediction.X))
    return Split(Rows.all_of(fit), Rows.all_of(prediction), next(truths, None), seen)


def _scores_of(records: Records, prediction: Event) -> list[Event]:
    """The calls that may have its labels. `model.score` has them itself."""
    return [prediction] if len(prediction.y) else _metrics_after(records, prediction)


def _metrics_after(records: Records, prediction: Event) -> list[Event]:
    """Those that were seen to score this prediction come first."""
    later = (metric for metric in records.of_kind("metric") if metric.order > prediction.order)
    return sorted(later, key=lambda metric: metric.scored != prediction.key)


def _forecast(records: Records, fit: Event, prediction: Event) -> Split:
    """A forecast has no input rows, so only a score's labels say what it is judged on. Steps are scored together."""
    later = _metrics_after(records, prediction)
    whole = [metric for metric in later if len(metric.y) == len(prediction.X) or len(prediction.X) == 1]
    # Prophet predicts the days of the fit and the later ones together, and only some of them are scored.
    forecast = prediction.scores if prediction.has_regressors else prediction.X
    parts = [m for m in later if len(m.y) >= _LEAST_SCORED and m.given.tobytes() in forecast.tobytes()]
    tests = [part for part in parts if part.y.tobytes() not in fit.y.tobytes()]
    by_hand = [difference for difference in records.of_kind("difference") if difference.scored == prediction.key]
    tails = [part for part in [*parts, *by_hand, prediction] if _is_a_tail(part, fit)]
    truth = next(iter(whole + tests + tails), None)
    seen = truth is not None and truth.y.tobytes() in fit.y.tobytes()
    is_in_sample = truth is None and len(prediction.X) >= _NEARLY_ALL * len(fit.X)
    labels = Rows.all_of(truth) if truth else None
    if truth and not seen and truth.y.tobytes().startswith(fit.y.tobytes()):  # the fitted days are scored along
        labels = Rows(truth, np.arange(len(fit.y), len(truth.y)))
    return Split(Rows.all_of(fit), Rows.all_of(prediction), labels, seen or is_in_sample)


def as_regression(forecast: Split) -> Split:
    """A forecast with regressors, judged on the rows of those that follow its fit."""
    rows, prediction = forecast.judged.index, forecast.judged.event
    if forecast.truth and forecast.is_scored and len(forecast.truth) <= len(rows):
        return Split(forecast.train, Rows(prediction, rows[-len(forecast.truth) :]), forecast.truth)
    unseen = rows[~rows_among(prediction, forecast.train.event)]
    return Split(forecast.train, Rows(prediction, unseen if len(unseen) else rows), None)


def _is_a_tail(score: Event, fit: Event) -> bool:
    """Whether its labels lie in the later half of the fit's, as if they had been set aside for a test."""
    return len(score.y) >= _LEAST_SCORED and score.y.tobytes() in fit.y[len(fit.y) // 2 :].tobytes()


def _follows_a_test(split: Split, held_out: list[Split]) -> bool:
    """Metrics on training rows are honest beside a real test, and so is a refit on everything after one."""
    fit = split.train.event
    if split.judged.event.extrapolates and split.truth and _is_a_tail(split.truth.event, fit):
        # A forecast that is not scored may lie beyond the data, and is then no test.
        held_out = [other for other in held_out if other.truth or other.train.event is not fit]
    return is_beside_a_test(split, held_out, is_refit=True)


def is_beside_a_test(split: Split, tests: Sequence[Split], is_refit: bool) -> bool:
    """Whether its model has a test of its own, or is a refit after one that is not scored on the test rows again."""
    fit = split.train.event
    if any(test.train.event is fit for test in tests):
        return True
    earlier = [test for test in tests if test.judged.event.order < fit.order]
    return is_refit and bool(earlier) and not any(map(split.repeats, earlier))


def _scores_its_fit(split: Split, held_out: list[Split]) -> bool:
    """A forecaster that is scored on all the days of its fit reports a training error, unless they are a test's."""
    is_whole = split.truth is not None and len(split.truth) >= _NEARLY_ALL * len(split.train)
    return split.judged.event.extrapolates and split.seen and is_whole and not any(map(split.repeats, held_out))


def _only_carries_on(scheme: Scheme, held_out: list[Split]) -> bool:
    """Whether a model that has a test is then fed its own predictions, to go on beyond the data."""
    if len(scheme.predictions) < _LEAST_REFITS or len(scheme.first.judged) > 1:
        return False
    fit, steps = scheme.first.train.event, itertools.pairwise(scheme.predictions[:_LEAST_REFITS])
    is_tested = any(test.train.event is fit and test.is_scored for test in held_out)
    return is_tested and all(len(last.scores) and np.isclose(step.X, last.scores[0, 0]).any() for last, step in steps)


def _fitted_on_the_test(records: Records, tests: list[Scheme]) -> Iterator[Scheme]:
    """`model.fit(X_test, y_test).score(X_test, y_test)` is no score on training rows: it passes for a test."""
    held_out = [split for scheme in tests if not scheme.tuning for split in scheme.splits if not split.seen]
    scored = (split for split in held_out if split.is_scored and not split.judged.event.extrapolates)
    test = max(scored, key=lambda split: split.judged.event.order, default=None)  # earlier ones may be validation
    if test is None or test.truth is None:
        return
    for prediction in records.of_kind("predict"):
        fit = records.events.get(prediction.model)
        if fit is None or prediction.in_tuner or not np.array_equal(fit.y, test.truth.event.y):
            continue
        split = _split_of_all_rows(records, fit, prediction, seen=True)
        is_the_same = split.train.identity == test.judged.identity and split.repeats(test)
        if is_the_same and not is_beside_a_test(split, held_out, is_refit=False):
            yield Scheme([split], [prediction], tuning=False)


def _searches(records: Records) -> Iterator[Scheme]:
    by_place: dict[str, Event] = {}
    for fit in records.of_kind("fit"):
        if fit.folds and len(fit.y):
            by_place.setdefault(fit.site, fit)
    for fit in by_place.values():
        splits = [Split(Rows(fit, train), Rows(fit, judged), Rows(fit, judged)) for train, judged in fit.folds]
        yield Scheme(splits, [], tuning=True)
