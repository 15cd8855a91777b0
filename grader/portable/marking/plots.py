"""Comparing two plots, as authoring's `drawing.py` describes them."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..checks import Wrong, as_array, close

ASPECTS = ("kind", "data", "labels", "scales")
# Distances are shares of the extent of the expected marks.
_POINT_TOLERANCE = 1e-4  # the same data, up to rounding
_CURVE_TOLERANCE = 0.02  # the same curve, drawn through other points or on another grid
_CURVE_STEP = _CURVE_TOLERANCE / 4
_SMALLEST_ON_A_LOG_AXIS = 1e-10  # of the largest value. Below it, right answers differ by their rounding
_SECONDS_IN_A_DAY = 86_400
_MOST_SAMPLES = 200_000  # of a curve; a scribble must not use up the grader's memory


def draws_something(answer: Any, expected: Any = None, args: Any = ()) -> bool:
    """The least that any plot must do."""
    if not isinstance(answer, list) or not answer:
        raise Wrong("Nothing is drawn.", "type", tag="nothing drawn")
    return True


def same_plot(answer: Any, expected: Any, args: Any = (), *, compare: Sequence[str] = ASPECTS) -> bool:
    """The check of a plot question. Labels and kinds of mark that the expected plot lacks are taken for decoration."""
    draws_something(answer)
    if len(answer) != len(expected):
        raise Wrong(f"It draws on {len(answer)} axes, but {len(expected)} were expected.", "shape")
    faults = [fault for got, want in zip(answer, expected, strict=True) for fault in _faults(got, want, compare)]
    if faults:
        parts, sentences = zip(*faults, strict=True)
        # Two plots with the right data make the same mistake only if all the same parts are amiss.
        raise Wrong(sentences[0], tag=", ".join(parts))
    return True


def _faults(got: Any, want: dict[str, Any], compare: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each part of one axes that is missing or misnamed, with a sentence. Wrong data raises `Wrong` at once."""
    if not (isinstance(got, dict) and isinstance(got.get("marks"), dict)):
        raise Wrong("The plot cannot be read.", "type")
    got, want = _dated_alike(got, want)
    has_the_same_bars = _have_the_same_bars(got, want)
    for kind, wanted in want["marks"].items():
        drawn = got["marks"].get(kind)
        if wanted and ("kind" in compare or "data" in compare) and not (isinstance(drawn, list) and drawn):
            yield kind, f"The plot has no {kind}."
        elif wanted and "data" in compare and not (kind == "bars" and has_the_same_bars):
            _same_data(kind, drawn, wanted, [want[f"{axis} scale"] == "log" for axis in "xy"])
    if "data" in compare and not has_the_same_bars and _are_exchanged(got.get("bar names"), want):
        yield "bars", "The bars' names are not in the expected order, so they stand under other bars."
    named = got.get("named")
    if {"data", "labels"} <= set(compare) and isinstance(named, dict):
        for name in sorted(want["named"].keys() & named.keys()):
            if len(want["named"][name]) and not _agree("line", [named[name]], [want["named"][name]], joined=False):
                yield "legend", f"The legend's {name!r} stands for other data than it should."
    labels = ["title", "x label", "y label", "legend"] if "labels" in compare else []
    scales = ["x scale", "y scale"] if "scales" in compare else []
    for part in labels + scales:
        found = str(got.get(part, ""))
        if want[part] and _as_read(found) != _as_read(want[part]):
            told = f"{found!r:.60}" if found else "missing"
            yield part, f"The {part} is {told}, but {want[part]!r} was expected."


def _dated_alike(got: dict[str, Any], want: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """pandas draws a month's value at the month, and not at a day. If either plot does, any day of it will do."""
    if period := want["period"] or got.get("period"):
        with contextlib.suppress(TypeError, ValueError, LookupError, AttributeError, OverflowError):
            moved = _by_period(want, period)
            if _count_of_x_values(moved) == _count_of_x_values(want):
                return _by_period(got, period), moved
    return got, want


def _by_period(axes: dict[str, Any], period: str) -> dict[str, Any]:
    """The same description, with each date of its points and lines moved to the start of its period."""

    def moved(points: np.ndarray) -> np.ndarray:
        dates = pd.to_datetime(np.round(points[:, 0] * _SECONDS_IN_A_DAY), unit="s")  # matplotlib counts days
        starts = dates.to_period(period).to_timestamp()
        return np.column_stack([(starts - pd.Timestamp(0)).total_seconds() / _SECONDS_IN_A_DAY, points[:, 1]])

    marks = {kind: list(map(moved, axes["marks"][kind])) for kind in ("points", "line")}
    named = {name: moved(points) for name, points in axes["named"].items()}
    return axes | {"marks": axes["marks"] | marks, "named": named}


def _count_of_x_values(axes: dict[str, Any]) -> list[int]:
    return [len(np.unique(part[:, 0])) for kind in ("points", "line") for part in axes["marks"][kind]]


def _as_read(text: str) -> str:
    """A label without its case, spacing and mathematical markup, so that "$X_1$" is "x1"."""
    return re.sub(r"[\s$_{}\\]", "", text.casefold())


def _have_the_same_bars(got: dict[str, Any], want: dict[str, Any]) -> bool:
    """Whether the bars have the same names and heights in the same order, wherever they stand on their axis.

    seaborn lists horizontal bars from the top and pandas from the bottom, so the order as given or as seen will do.
    """
    for order in want.keys() & {"bars by name", "bars as seen"}:
        with contextlib.suppress(Wrong):
            return close(got.get(order), want[order], rtol=_POINT_TOLERANCE)
    return False


def _are_exchanged(names: Any, want: dict[str, Any]) -> bool:
    """Other names may be another spelling. The same names in another order are a mistake, unless their bars tie."""
    found = [_as_read(str(name)) for name in names] if isinstance(names, list) else []
    expected = list(map(_as_read, want["bar names"]))
    if found == expected or sorted(found) != sorted(expected):
        return False
    heights = [height for _, height in sorted(np.concatenate(want["marks"]["bars"]).tolist())]
    return len(heights) != len(found) or sorted(zip(found, heights, strict=True)) != sorted(
        zip(expected, heights, strict=True)
    )


def _same_data(kind: str, drawn: list[Any], wanted: list[np.ndarray], is_log: list[bool]) -> None:
    """`is_log` says, for each axis, whether the expected plot has a logarithmic scale."""
    if kind == "image":
        close(tuple(drawn), tuple(wanted), name="the image")
        return
    everything = np.concatenate(wanted)
    everything = everything[np.isfinite(everything).all(axis=1)]
    # A curve that reaches zero runs off a logarithmic axis, at a place that depends on its grid.
    if any(is_log) and kind != "bars" and (everything[:, is_log] > 0).all():
        smallest = _SMALLEST_ON_A_LOG_AXIS * everything.max(axis=0, initial=0)
        drawn = [as_array(part, (None, 2), name=f"the {kind}", finite=False) for part in drawn]
        drawn, wanted = ([_as_seen(part, is_log, smallest) for part in parts] for parts in (drawn, wanted))
    if not _agree(kind, drawn, wanted, joined=kind == "line"):
        found, count = sum(map(len, drawn)), sum(map(len, wanted))
        counts = f" It has {found}, and {count} were expected." if kind in ("points", "bars") and found != count else ""
        raise Wrong(f"The data of the {kind} is not what was expected.{counts}", "values")


def _as_seen(points: np.ndarray, is_log: list[bool], smallest: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(is_log, np.log10(np.maximum(points, smallest)), points)


def _agree(kind: str, drawn: list[Any], wanted: list[np.ndarray], joined: bool) -> bool:
    """Whether two sets of marks show the same data.

    Points and bars must lie where the expected ones do. So must those of a line through the same x values, and if
    it is `joined`, it must also join them in the same way. Any other line need only follow the same curve.
    """
    parts = [as_array(part, (None, 2), name=f"the {kind}", finite=False) for part in drawn]
    everything = np.concatenate(wanted)
    finite = np.where(np.isfinite(everything), everything, np.nan)
    low, high = np.nanmin(finite, axis=0), np.nanmax(finite, axis=0)
    extent = np.where(high > low, high - low, np.maximum(np.abs(high), 1))

    def scaled(points: np.ndarray) -> np.ndarray:
        return (points[np.isfinite(points).all(axis=1)] - low) / extent

    got, want = list(map(scaled, parts)), list(map(scaled, wanted))
    got_x, want_x = np.sort(np.concatenate(got)[:, 0]), np.sort(np.concatenate(want)[:, 0])
    same_x = got_x.shape == want_x.shape and np.allclose(got_x, want_x)
    as_points = kind in ("points", "bars", "boxes") or (kind == "line" and same_x)
    if as_points and not _distance(np.concatenate(got), np.concatenate(want)) <= _POINT_TOLERANCE:
        return False
    return (as_points and not joined) or _distance(_traced(got), _traced(want)) <= _CURVE_TOLERANCE


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    """The furthest that a point of either set lies from the other set."""
    from scipy.spatial import KDTree

    if not len(first) or not len(second) or not np.isfinite(first).all():
        return np.inf if len(first) or len(second) else 0.0
    return max(KDTree(first).query(second)[0].max(), KDTree(second).query(first)[0].max())


def _traced(curves: list[np.ndarray]) -> np.ndarray:
    """Points at short, even steps along the curves."""
    points = [np.empty((0, 2))]
    for curve in filter(len, curves):
        along = np.r_[0, np.cumsum(np.hypot(*np.diff(curve, axis=0).T))]
        count = min(np.nan_to_num(along[-1] / _CURVE_STEP), _MOST_SAMPLES / len(curves))
        steps = np.union1d(np.linspace(0, along[-1], int(count) + 2), along)
        points.append(np.column_stack([np.interp(steps, along, coordinate) for coordinate in curve.T]))
    return np.concatenate(points)
