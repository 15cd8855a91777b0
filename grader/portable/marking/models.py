"""Marking a fitted model by a metric on rows that it has not seen. The true labels never enter the kernel."""

import math
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..checks import Wrong
from ..checks.judging import Case, describe_failure, request_for
from .examiner import Arrangement, Attempt, Examiner, Notebook


@dataclass
class ModelExaminer(Examiner):
    """Scores a fitted model's predictions with a metric, and gives the points of the best tier that it reaches."""

    rows: list[Case]  # the public rows, and then the hidden ones, which a release lacks
    through: str  # the source that makes the model predict
    metric_name: str
    metric: Any  # the author's own function, or None for the one of that name in `sklearn.metrics`
    tiers: list[tuple[float, float]]  # a value of the metric and its points, the best first
    higher_is_better: bool

    def begin(self, notebook: Arrangement) -> "ModelAttempt":
        attempt = ModelAttempt(self)
        place = attempt.result.cell = notebook.place_of_value(self.id)
        # Going back to its place means fitting the model again, which only a later use of its name calls for.
        if place:
            later = (cell.source for cell in notebook.cells[place:] if cell.kind == "code")
            if any(re.search(rf"\b{self.id}\b", source) for source in later):
                attempt.place = place
        return attempt

    def measure(self, truth: np.ndarray, predicted: Any) -> float:
        """The metric's value. Raises `Wrong` if the predictions cannot be scored."""
        from sklearn import metrics

        metric = self.metric or getattr(metrics, self.metric_name)
        try:
            values = np.asarray(predicted)
            if values.ndim == 2 and truth.ndim == 1 and values.shape[1] == 1:
                values = values[:, 0]
            elif values.ndim == 2 and values.shape[1] == len(np.unique(truth)) == 2 and "predict_proba" in self.through:
                values = values[:, 1]  # the metrics take the probability of the second of two classes
            with warnings.catch_warnings(action="ignore"):
                value = float(metric(truth, values)) if len(values) == len(truth) else math.nan
        except (ValueError, TypeError, IndexError, OverflowError):
            value = math.nan
        if math.isnan(value):
            raise Wrong(f"Its predictions cannot be scored: one for each of the {len(truth)} rows was expected.")
        return value

    def points_for(self, value: float) -> float:
        """The points of the best tier that this value of the metric reaches."""
        sign = 1 if self.higher_is_better else -1
        return next((points for threshold, points in self.tiers if sign * value >= sign * threshold), 0.0)


class ModelAttempt(Attempt):
    """One notebook's model, with the value of the metric that it reaches."""

    def __init__(self, examiner: ModelExaminer) -> None:
        super().__init__(examiner)
        self.examiner = examiner
        self.result.public_total = 1
        self._values: list[float] = []  # of the metric, on the public rows and then on the hidden ones

    def ask(self, notebook: Notebook, hidden: bool) -> None:
        rows = self.examiner.rows[1 if hidden else 0]
        request = request_for(self.examiner.id, [rows.args], self.examiner.through)
        [[outcome]] = notebook.ask([replace(request, after=self.place)])
        if self.settle_if_unanswered([outcome], hidden):
            return
        try:
            if outcome.status != "returned":
                raise Wrong(describe_failure(outcome))
            self._values.append(self.examiner.measure(rows.expected, outcome.value))
            self.result.public_passed = int(self.examiner.points_for(self._values[0]) == self.examiner.tiers[0][1])
        except Wrong as wrong:
            self.settle("failed", "It fails on the hidden rows." if hidden else wrong.reason)

    def conclude(self) -> None:
        examiner, result = self.examiner, self.result
        name = examiner.metric_name.removesuffix("_score").replace("_", " ")
        best, full = examiner.tiers[0]
        public = self._values[0]
        self.award(examiner.points_for(self._values[-1]))
        measured = f"{name} on the public rows is {public:.4g}"
        self.summary = f"its {measured}"
        if result.score < full:
            # The value on the hidden rows comes from the student's code after it saw them, so it is not told.
            earns = f"Its {measured}. On the hidden rows it earns" if len(self._values) > 1 else "That would earn"
            bound = "at least" if examiner.higher_is_better else "at most"
            result.message = f"{earns} {result.score:g} of {full:g} points. Full marks need {bound} {best:g}."
            result.behaviour = f"{result.score:g} points"
