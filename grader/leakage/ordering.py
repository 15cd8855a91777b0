"""Leaks of order: training rows that come after the judged ones, and labels that reach into them."""

import numpy as np

from ..results import Finding
from .dating import Dated, indexed_days, label_days, later_training_rows, stated_days
from .differences import is_tail
from .findings import BOUNDARY, SHUFFLED, VALIDATION, Timeline, counted, finding, timeline
from .lab import Lab, cut
from .market import Market
from .splits import Scheme, Split


def split_timeline(market: Market, dated: Dated, offending: tuple[int, int] | None) -> Timeline:
    split = dated.split
    trained, judged = stated_days(market, split.train, split.train), stated_days(market, split.judged, split.truth)
    if dated.out_of_order and (trained is None or judged is None):
        return []
    if trained is None:
        trained = np.array([dated.start - len(split.train), dated.start - 1])
    end = dated.start + len(split.judged) - 1 if judged is None else judged.max()
    return timeline(market, (trained.min(), trained.max()), (dated.start, end), offending)


def shuffled(lab: Lab, dated: Dated, role: str = "test") -> Finding | None:
    split, day = dated.split, dated.middle
    flipped, later = lab.labels(split.train, cut(day)), later_training_rows(lab, split, day)
    trained = indexed_days(lab.market, split.train)
    if stated_days(lab.market, split.judged, split.truth) is None and lab.features(split.judged, cut(day)).all():
        return None  # nothing shows that any judged row is older than this day
    # A threshold taken from all days flips labels too, and a transformer fitted on all days moves every row.
    told_apart = flipped.mean() > 0.9 or not lab.features(split.train, cut(day)).all()
    by_index = trained is not None and bool((flipped & (trained >= day)).any())
    if not (dated.out_of_order or by_index or (told_apart and later.sum() >= max(3, flipped.sum() / 2))):
        return None
    date = lab.market.date(day)
    evidence = f"changing the prices from {date} on changed {counted(int(flipped.sum()), 'training label')}"
    spans = split_timeline(lab.market, dated, (dated.start, dated.start + len(split.judged) - 1))
    if split.seen:
        message = f"The model is fitted on the very rows that it is tested on: {evidence}."
        return finding(BOUNDARY, message, split.train.event, spans)
    message = f"The model is fitted on days that come after some of its {role} rows: {evidence}, yet it is judged on "
    return finding(SHUFFLED, f"{message}rows from before that day.", split.train.event, spans)


def crossing(lab: Lab, dated: Dated, role: str = "test") -> Finding | None:
    split, market = dated.split, lab.market
    flipped = lab.labels(split.train, cut(dated.start))
    if not flipped.any():
        return None
    far = lab.labels(split.train, cut(dated.middle))
    if far.any() and not is_tail(far):  # a threshold from all days, which may flip any label
        exact = label_days(market, split.train)
        if not (exact.end.max() >= dated.start if exact else _always_flips(lab, dated)):
            return None
        flipped[:-1] = False
    count, first_day = int(flipped.sum()), market.date(dated.start)
    message = f"Changing the prices from {first_day}, the first {role} day, changed {counted(count, 'training label')}."
    offending = (dated.start - count, dated.start - 1)
    if labels := label_days(market, split.train):
        last = int(labels.end.argmax())
        offending = (labels.start[flipped].min(), labels.start[flipped].max())
        message += (
            f" The label of the training row of {market.date(labels.start[last])} is realized on "
            f"{market.date(labels.end[last])}, which is not before {first_day}."
        )
    return finding(BOUNDARY, message, split.train.event, split_timeline(market, dated, offending))


def _always_flips(lab: Lab, dated: Dated) -> bool:
    """Whether the last label follows the first judged day, and not the days after it."""
    train = dated.split.train
    return bool(lab.labels(train, cut(dated.start))[-1] and not lab.labels(train, cut(dated.start + 1))[-1])


def doubtful_fold(market: Market, scheme: Scheme) -> Split | None:
    """The fold to experiment on. None if the labels' own pattern shows that all keep order and gap."""
    for split in scheme.splits:
        trained, judged = label_days(market, split.train), stated_days(market, split.judged, split.truth)
        if trained is None or judged is None or trained.end.max() >= judged.min():
            return split
    return None


def fold_leak(lab: Lab, dated: Dated) -> Finding | None:
    if found := shuffled(lab, dated, "validation"):
        lead = "The tuning folds do not keep time order."
    elif not dated.split.vague and (found := crossing(lab, dated, "validation")):
        lead = "The tuning folds leave too short a gap."
    else:
        return None
    return finding(VALIDATION, f"{lead} {found.message}", dated.split.train.event, found.timeline)
