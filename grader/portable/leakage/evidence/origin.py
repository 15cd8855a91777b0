"""The line at which a leak's offending values first arise. Where that is not certain, no line is given.

The program is followed line by line, on the real data and on the changed data. A value that moved in a row from before
the change is a suspect. A label is such a value too, and is harmless, so the suspects are then disturbed one after
another: the origin is the first whose disturbance shows where the leak did.
"""

import bisect
import contextlib
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from ...checks import Wrong
from ...checks.judging import Lost
from ...results import Finding
from ..intervening.dating import LONGEST_HORIZON, Dated
from ..intervening.differences import differing, leading_unmoved
from ..intervening.runs import Run, Runs
from ..intervening.series_runs import Probe, SeriesRuns, cut
from ..kinds import FULL_SAMPLE
from ..watching.records import Doubt, Event, Place, Traced
from ..watching.splits import LEAST_JUDGED, Rows, Split
from ..watching.tracing import ROW_NUMBER

Symptom = Callable[[Run], bool]  # whether a run differs from the control in the values that showed the leak
Suspect = tuple[Traced, np.ndarray]  # a column, and its rows that moved too early
_FOLLOW: dict[str, Any] = {"trace": {}}
_MOST_PICKS = 4  # lines that are tried as the one that picks the training rows; each costs a run
_SHUFFLED_TURNS = 20  # between moved and unmoved rows. Rows in time order have one such turn


def arising_at(leak: Finding, place: Place | None) -> Finding:
    """Give the finding this origin, and say so if it lies in another of the student's functions."""
    if place:
        leak.origin = None if place.cell is None else {"cell": place.cell, "line": place.line}
        leak.origin_code = place.code
        if place.helper:
            leak.message += f" The cause lies in `{place.helper}`, which this function calls, so mend it there."
    return leak


def of_values(
    runs: Runs, kind: str, change: Hashable, since: np.datetime64, shows: Symptom, is_excused: Symptom | None = None
) -> Place | None:
    """Where values from before `since` first follow the change. `is_excused` may still rule the line out."""
    with _giving_up():
        return _place(_culprits(runs, _suspects_of(runs, kind, change, since), shows, is_excused))
    return None


def of_features(runs: SeriesRuns, kind: str, rows: Rows, probe: Probe, cells: np.ndarray) -> Place | None:
    """Where the values arise that the probe moves in these cells of a call's features."""
    before = rows.event.raw

    def shows(run: Run) -> bool:
        other = run.records.events.get(rows.event.key)
        same_rows = other is not None and other.raw.shape == before.shape
        return bool(other and same_rows and differing(before, other.raw)[rows.index][cells].any())

    if not (change := next((change for change in probe if shows(runs.run(change))), None)):
        return None
    with _giving_up():
        suspects = _suspects_of(runs, kind, change, runs.history.calendar[change.day])
        culprits = _culprits(runs, suspects, shows)
        if not culprits or not _is_a_label(runs, culprits[0]):
            return _place(culprits)
        # A label is harmless until some line makes a feature of it, unless it is that feature as it stands.
        labels = [column for column, _ in suspects if _looks_like_a_label(runs, column)]
        feature = before[rows.index][:, cells.any(axis=0).argmax()].tobytes()
        held = [label.values.tobytes() for label in labels]
        others = [pair for pair in suspects if not any(pair[0].values.tobytes() in label for label in held)]
        if same := next((label for label in labels if feature in label.values.tobytes()), None):
            return same.place if _is_a_label(runs, same) else None
        return _place(_culprits(runs, others, shows))
    return None


def of_fit_on_test_rows(runs: Runs, split: Split) -> Place | None:
    """The line that picks the rows for training alone. If they are those that the test is cut from, it is the fit."""
    fit = split.train.event
    with _giving_up():
        traced = runs.tampered(_FOLLOW).records
        trace = traced.trace[: traced.events.get(fit.key, fit).traced_before or 0]
        picked = (column for column in trace if _picks(column.values, len(fit.X)))
        for place, own in itertools.islice(itertools.groupby(picked, lambda column: column.place), _MOST_PICKS):
            run = _wholly_disturbed(runs, own)
            if _has_moved(split.judged.event, run, "raw"):
                break
            if _has_moved(fit, run, "raw"):
                return place
        return fit.place
    return None


def of_split(runs: SeriesRuns, dated: Dated, day: int, crossing: int = 0) -> Place | None:
    """The line that made a split, which a change from `day` on has shown to be faulty."""
    fit = dated.split.train.event
    if (dated.role == "validation" or fit.in_tuner) and (place := of_folds(runs, fit)):
        return place
    return None if dated.split.judged.event is fit else _of_training_rows(runs, fit, cut(day)[0], crossing)


def _of_training_rows(runs: Runs, fit: Event, change: Hashable, crossing: int = 0) -> Place | None:
    """The line that picks a fit's rows: the first value with just those rows, or the first that shuffles them.

    `crossing` is the number of last rows that the change moves, if the rows are in order.
    """
    with _giving_up():
        traced = runs.tampered(_FOLLOW).records.events.get(fit.key)
        if traced is None or traced.traced_before is None:
            return None
        moves = {column.key: moved for column, moved in _moves(runs, change)}
        trace = runs.tampered(_FOLLOW).records.trace[: traced.traced_before]
        source = next((moved for moved in moves.values() if moved.any()), np.zeros(1, bool))
        if len(fit.X) == len(source):  # it is fitted on every row, so no line picks them
            return fit.place
        for column in trace:
            moved = moves.get(column.key, np.zeros(1, bool))
            if crossing:
                ends_alike = len(moved) > len(fit.X) / 2 and _only_last(moved, crossing)
            else:
                ends_alike = _is_permutation(column.values) or (_is_mixed(column, moved) and _turns(source) == 1)
            if ends_alike or _picks(column.values, len(fit.X)):
                return column.place
        return fit.place
    return None


def of_picked_rows(runs: Runs, count: int) -> Place | None:
    """The first line that shuffles a table, or picks this many of its rows."""
    with _giving_up():
        trace = runs.tampered(_FOLLOW).records.trace
        mixed = (column for column in trace if column.times is not None and _is_unsorted(column.times.astype(int)))
        picked = (column for column in trace if _picks(column.values, count) or _is_permutation(column.values))
        firsts = filter(None, [next(mixed, None), next(picked, None)])
        return next((column.place for column in sorted(firsts, key=trace.index)), None)
    return None


def of_last_label(runs: Runs, change: Hashable) -> Place | None:
    """For a model that no record shows: the first line that leaves many rows, of which the change moves the last."""
    with _giving_up():
        ends = (own for own, moved in _moves(runs, change) if len(moved) > LEAST_JUDGED and _only_last(moved, 1))
        return next((column.place for column in ends), None)
    return None


def of_folds(runs: Runs, fit: Event) -> Place | None:
    """The line that set up the splitter or the search behind a fit, if scikit-learn cut its folds."""
    with _giving_up():
        traced = runs.tampered(_FOLLOW).records.events.get(fit.key)
        return traced.folds_from if traced else None
    return None


def run_disturbing(runs: Runs, suspects: Iterable[Suspect]) -> Run:
    """A run in which these rows get other values. They travel as bytes, since a message holds only so many numbers."""
    return runs.tampered({"trace": {column.key: rows.astype(ROW_NUMBER).tobytes() for column, rows in suspects}})


def _suspects_of(runs: Runs, kind: str, change: Hashable, since: np.datetime64) -> list[Suspect]:
    suspects = list(_suspects(_moves(runs, change), since))
    if kind == FULL_SAMPLE:  # the labels that a statistic is taken over are not its origin
        return [(column, rows) for column, rows in suspects if rows[0] == 0 or np.ptp(rows) > LONGEST_HORIZON]
    return suspects


def _culprits(runs: Runs, suspects: list[Suspect], shows: Symptom, is_excused: Symptom | None = None) -> list[Traced]:
    """The suspects of the first line whose disturbance shows."""
    lines = [list(own) for _, own in itertools.groupby(suspects, lambda pair: pair[0].place)]

    def disturbed(count: int) -> Run:
        return run_disturbing(runs, itertools.chain(*lines[:count]))

    # The origin is usually among the first few, so double the count before halving it.
    low, high = 0, 1
    while high <= len(lines) and not shows(disturbed(high)):
        low, high = high, min(2 * high, len(lines)) if high < len(lines) else high + 1
    if high > len(lines):
        return []
    count = bisect.bisect_left(range(high), True, lo=low + 1, key=lambda count: shows(disturbed(count)))
    return [] if is_excused and is_excused(disturbed(count)) else [column for column, _ in lines[count - 1]]


def _place(columns: list[Traced]) -> Place | None:
    return columns[0].place if columns else None


def _wholly_disturbed(runs: Runs, columns: Iterable[Traced]) -> Run:
    return run_disturbing(runs, ((column, np.arange(len(column.values))) for column in columns))


def _has_moved(event: Event, run: Run, part: str) -> bool:
    other = run.records.events.get(event.key)
    return other is None or not np.array_equal(getattr(event, part), getattr(other, part), equal_nan=True)


def _is_a_label(runs: Runs, column: Traced) -> bool:
    """A later return has the labels' pattern too, so this also asks whether the labels follow the column."""
    fits = runs.control.records.of_kind("fit")
    return _looks_like_a_label(runs, column) and any(
        _has_moved(fit, _wholly_disturbed(runs, [column]), "y") for fit in fits
    )


def _looks_like_a_label(runs: Runs, column: Traced) -> bool:
    """Whether some fit's labels are these values, or their signs."""
    forms = [form.astype(float).tobytes() for form in (column.values, column.values < 0, column.values > 0)]
    labels = (fit.y[:, 0].tobytes() for fit in runs.control.records.of_kind("fit") if len(fit.y))
    return any(own in form for own in labels for form in forms)


def _giving_up() -> contextlib.suppress:
    """The leak is already shown, so a run that fails now costs only the origin."""
    return contextlib.suppress(Doubt, Lost, Wrong)


def _moves(runs: Runs, change: Hashable) -> Iterator[tuple[Traced, np.ndarray]]:
    """Each traced column, and which of its rows the change moves."""
    changed = {column.key: column.values for column in runs.run(change, _FOLLOW).records.trace}
    for column in runs.tampered(_FOLLOW).records.trace:
        if (other := changed.get(column.key)) is not None and other.shape == column.values.shape:
            yield column, differing(column.values, other)


def _suspects(moves: Iterator[tuple[Traced, np.ndarray]], since: np.datetime64) -> Iterator[Suspect]:
    """The columns that moved too early, and in which rows."""
    reach = None  # how many last rows of the data itself moved
    first_moved: dict[tuple[str, int], int] = {}  # in each table's honest columns
    for column, moved in moves:
        if not moved.any():
            continue
        count, first = len(moved), leading_unmoved(moved)
        if column.times is not None:
            early = moved & (column.times < since)
        elif count < LEAST_JUDGED:  # a summary, such as a mean, belongs to no day
            early = moved
        else:
            own_day = max(first_moved.get((column.name, count), 0), first if reach is None else count - reach)
            early = moved & (np.arange(count) < own_day)
        if early.any():
            yield column, np.flatnonzero(early)
        else:
            reach = max(reach or 0, count - first)
            first_moved.setdefault((column.name, count), first)


def _only_last(moved: np.ndarray, count: int) -> bool:
    return bool(moved[-1] and not moved[:-count].any())


def _picks(values: np.ndarray, count: int) -> bool:
    """Whether these are `count` rows, or a mask that picks so many."""
    return len(values) == count or bool(np.isin(values, (0, 1)).all() and values.sum() == count)


def _is_unsorted(values: np.ndarray) -> bool:
    return _turns(np.diff(values) > 0) > _SHUFFLED_TURNS


def _is_permutation(values: np.ndarray) -> bool:
    return _is_unsorted(values) and np.array_equal(np.sort(values), np.arange(len(values)))


def _is_mixed(column: Traced, moved: np.ndarray) -> bool:
    """Values that repeat, such as labels, stay still by chance, so only varied ones show that rows were mixed."""
    return _turns(moved) > _SHUFFLED_TURNS and len(np.unique(column.values)) > 0.9 * len(moved)


def _turns(bits: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(bits)))
