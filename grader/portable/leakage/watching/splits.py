"""Pairing each model's training rows with the rows that it is judged on."""

from dataclasses import dataclass

import numpy as np

from .predictions import is_made_from, undoes_a_scaling
from .records import Event, Records

LEAST_JUDGED = 20  # fewer rows, such as tomorrow's alone, are a use of the model and no test of it
LEAST_SCORED = 6  # rows of a forecast, or of what seems to be scored: monthly series are often tested on a year or less
SHORTEST_TEST = 4  # rows. Yearly series are often tested on five years or fewer
NEARLY_ALL = 0.9  # of some rows. Windows, lags and blanks often cost the rest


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

    def shares_labels(self, test: "Split") -> bool:
        """Whether it is scored on days of its own fit, against that test's labels or a stretch of them."""
        if not (self.seen and self.is_scored and self.truth and test.truth):
            return False
        own, fit, labels = self.judged.event, self.train.event, self.truth.event.y
        if own.extrapolates and not _scores_fitted_days(self.truth.event, own, fit) and not own.is_in_sample:
            return False
        return len(np.unique(labels)) >= LEAST_SCORED and labels.tobytes() in test.truth.event.y.tobytes()

    def repeats(self, test: "Split") -> bool:
        """Whether it is scored on just the rows of that test."""
        if self.truth and test.truth and self.judged.event.extrapolates:  # only its labels say which days it is for
            given = self.truth.event.given
            is_given = len(given) > 0 and given.tobytes() in self.judged.event.scores.tobytes()
            return is_given and np.array_equal(self.truth.event.y, test.truth.event.y)
        return self.is_scored and self.judged.identity == test.judged.identity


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


def split_of(records: Records, fit: Event, prediction: Event) -> Split | None:
    """The rows that this prediction judges its model on. None if they are made up, or only its training rows."""
    if prediction.extrapolates:
        return _forecast(records, fit, prediction)
    if _is_made_up(prediction, fit):
        return None
    seen, count = rows_among(prediction, fit), len(prediction.X)
    train = Rows.all_of(fit)
    if fit.learned and seen.all() and not set(map(bytes, fit.raw[: fit.learned])) & set(map(bytes, prediction.raw)):
        held_out = split_of_all_rows(records, fit, prediction, seen=False)  # by `validation_split`
        return Split(Rows(fit, np.arange(fit.learned)), held_out.judged, held_out.truth)
    # A sampler puts its new rows after the real ones, of which there are about as many.
    shared = int(seen.sum())
    opens_alike = shared >= len(train) / 2 and np.array_equal(fit.raw[:shared], prediction.raw[:shared])
    if shared < NEARLY_ALL * len(train) and not (opens_alike and count - shared >= LEAST_JUDGED):
        # The last rows may be new only because they have no label yet.
        labelled = seen[: max(count - LEAST_JUDGED, count // 2 + 1)]
        is_seen = bool(labelled.all() and not (np.diff(seen.astype(int)) > 0).any())
        return split_of_all_rows(records, fit, prediction, is_seen)
    # The training rows were predicted too. Any test is the tail, which a metric's length gives away.
    unseen = np.flatnonzero(~seen)
    if len(unseen) < LEAST_JUDGED:
        return None
    metrics = _scores_of(records, prediction)
    tail = next((metric for metric in metrics if len(unseen) // 2 < len(metric.y) <= len(unseen)), None)
    # Labels rise with the last predictions of a line through one feature, so the two may have been mistaken.
    if tail is None or (tail.scored == prediction.key and tail.y.tobytes() in prediction.scores[unseen].tobytes()):
        return Split(train, Rows(prediction, unseen), None, vague=True)
    # The scored rows need not be the last: those may have no label yet, or be a test that follows this validation.
    placed = [(rows, metric) for metric in metrics if len(rows := _rows_behind(metric.given, prediction, unseen))]
    if placed and tail.scored != prediction.key:
        rows, metric = max(placed, key=lambda own: (own[0][-1], len(own[0])))
        return Split(train, Rows(prediction, rows), Rows.all_of(metric))
    return Split(train, Rows(prediction, unseen[-len(tail.y) :]), Rows.all_of(tail))


def _rows_behind(values: np.ndarray, prediction: Event, rows: np.ndarray) -> np.ndarray:
    """The last stretch of these rows whose predictions give the values, as they are or rescaled. It may be empty."""
    if len(values) < LEAST_JUDGED or len(prediction.scores) != len(prediction.X):
        return rows[:0]
    own, scores = values[:, -1], prediction.scores[rows, -1]
    start = (np.diff(scores) > 0).tobytes().rfind((np.diff(own) > 0).tobytes())
    stretch = slice(start, start + len(own))
    return rows[stretch] if start >= 0 and undoes_a_scaling(own, scores[stretch]) else rows[:0]


def split_of_all_rows(records: Records, fit: Event, prediction: Event, seen: bool) -> Split:
    """The split in which every row of the prediction is judged."""
    truths = (Rows.all_of(metric) for metric in _scores_of(records, prediction) if len(metric.y) == len(prediction.X))
    return Split(Rows.all_of(fit), Rows.all_of(prediction), next(truths, None), seen)


def _scores_of(records: Records, prediction: Event) -> list[Event]:
    """The calls that may have its labels. `model.score` has them itself."""
    return [prediction] if len(prediction.y) else _metrics_after(records, prediction)


def _metrics_after(records: Records, prediction: Event) -> list[Event]:
    """Those that were seen to score this prediction come first. The labels of the model's other rows are left out."""
    metrics, own = records.of_kind("metric"), prediction.key
    by_its_model = (other for other in records.of_kind("predict") if other.model == prediction.model)
    as_long = (other for other in by_its_model if len(other.X) == len(prediction.X) and not other.extrapolates)
    elsewhere = {other.key for other in as_long if not np.array_equal(other.raw, prediction.raw)}
    other_labels = {metric.y.tobytes() for metric in metrics if metric.scored in elsewhere}
    later = (metric for metric in metrics if metric.order > prediction.order)
    possible = (metric for metric in later if metric.scored == own or metric.y.tobytes() not in other_labels)
    return sorted(possible, key=lambda metric: metric.scored != own)


def _forecast(records: Records, fit: Event, prediction: Event) -> Split:
    """A forecast has no input rows, so only a score's labels say what it is judged on. Steps are scored together."""
    later = _metrics_after(records, prediction)
    as_long = (metric for metric in later if len(metric.y) == len(prediction.X))
    whole = [metric for metric in as_long if not _scores_a_longer_forecast(records, metric, fit, prediction)]
    if len(prediction.X) == 1:  # the next turn of its loop may take a training error first
        whole = [metric for metric in later if not _opening_with_the_fit(metric, fit)]
    # Prophet predicts the days of the fit and the later ones together, and only some of them are scored.
    forecast = prediction.scores if prediction.has_regressors else prediction.X
    parts = [m for m in later if len(m.y) >= LEAST_SCORED and m.given.tobytes() in forecast.tobytes()]
    tests = [part for part in parts if not _lies_in(part.y, fit.y)]
    by_hand = [difference for difference in records.of_kind("difference") if difference.scored == prediction.key]
    tails = [part for part in [*parts, *by_hand, prediction] if is_a_tail(part, fit)]
    truth = next(iter(whole + tests + tails), None)
    seen = truth is not None and (_lies_in(truth.y, fit.y) or _scores_fitted_days(truth, prediction, fit))
    has_new_rows = prediction.has_regressors and (~rows_among(prediction, fit)).sum() >= LEAST_SCORED
    is_in_sample = truth is None and len(prediction.X) >= NEARLY_ALL * len(fit.X) and not has_new_rows
    labels = Rows.all_of(truth) if truth else None
    if truth and not seen and (fitted := _opening_with_the_fit(truth, fit)) < len(truth.y):
        labels = Rows(truth, np.arange(fitted, len(truth.y)))
    return Split(Rows.all_of(fit), Rows.all_of(prediction), labels, seen or is_in_sample)


def _scores_a_longer_forecast(records: Records, score: Event, fit: Event, prediction: Event) -> bool:
    """A forecast may run on past its test. The score of its first steps is not that of a refit on the test days."""
    count = len(score.given)
    if count < LEAST_SCORED or np.array_equal(score.given, prediction.scores):
        return False
    earlier = (other for other in records.of_kind("predict") if other.extrapolates and other.order < score.order)
    on_fewer_days = {other.key for other in records.models() if len(other.y) < len(fit.y)}
    longer = (other for other in earlier if other.model in on_fewer_days and len(other.scores) > count)
    return any(is_made_from(score.given[:, -1], other.scores[:count, -1]) for other in longer)


def _opening_with_the_fit(score: Event, fit: Event) -> int:
    """How many of a score's first labels are the days of this fit, if it takes in most of those. Otherwise 0."""
    if score.days is not None and fit.days is not None:
        count = int((score.days <= fit.days.max()).sum())
    else:
        end = fit.y[-LEAST_SCORED:].tobytes()
        place = score.y.tobytes().find(end)
        count = 0 if place < 0 else (place + len(end)) // score.y[0].nbytes
    return count if count > len(fit.y) / 2 else 0


def as_regression(forecast: Split) -> Split:
    """A forecast with regressors, judged on the rows of those that follow its fit."""
    rows, prediction = forecast.judged.index, forecast.judged.event
    if forecast.truth and forecast.is_scored and len(forecast.truth) <= len(rows):
        return Split(forecast.train, Rows(prediction, rows[-len(forecast.truth) :]), forecast.truth)
    unseen = rows[~rows_among(prediction, forecast.train.event)]
    return Split(forecast.train, Rows(prediction, unseen if len(unseen) else rows), None)


def is_a_tail(score: Event, fit: Event) -> bool:
    """Whether its labels lie in the later half of the fit's, as if they had been set aside for a test."""
    return len(score.y) >= LEAST_SCORED and _lies_in(score.y, fit.y[len(fit.y) // 2 :])


def _lies_in(labels: np.ndarray, fitted: np.ndarray) -> bool:
    """Whether they are a stretch of the fitted values. A model of several series may be scored on one of them."""
    return any(labels.tobytes() in own.tobytes() for own in (fitted, *fitted.T))


def _scores_fitted_days(score: Event, forecast: Event, fit: Event) -> bool:
    """Whether it scores a forecast of its fit's own days. It may do so in other units than the fit's."""
    if forecast.days is not None and fit.days is not None:
        return bool(np.isin(forecast.days, fit.days).all())
    # A model may have been given later days since its fit, but those are seldom as many.
    return forecast.is_in_sample and len(forecast.X) <= len(fit.X) < 2 * len(score.y)
