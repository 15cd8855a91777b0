"""Calls a function that draws with matplotlib, and describes its axes as plain data.

This file's text runs in the student's kernel, so it imports nothing of the grader. Different ways to draw the same
thing, such as `scatter` and `plot(..., "o")`, get the same description. `grader.portable.marking.plots` compares them.
"""

import re
from collections import Counter
from typing import Any
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.colors import to_rgb
from matplotlib.container import BarContainer
from matplotlib.contour import ContourSet
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import ScalarFormatter

_BOX_NUMBERS = ("whislo", "q1", "med", "q3", "whishi")


def use(draw: Any, *args: Any) -> list[dict[str, Any]]:
    """Call `draw(*args)`, and describe each of the axes on which it drew something."""
    earlier = set(plt.get_fignums())
    try:
        with (
            mock.patch.object(plt, "show"),  # both would destroy the figure before it is described
            mock.patch.object(plt, "close"),
            mock.patch.object(Axes, "bxp", _noting_boxes(Axes.bxp)),
        ):
            plt.figure()
            returned = draw(*args)
        figures = [plt.figure(number) for number in plt.get_fignums() if number not in earlier]
        own = getattr(returned, "figure", None)
        if isinstance(own, Figure) and own not in figures:  # made without pyplot
            figures.append(own)
        return [_described(axes) for figure in figures for axes in _panels_of(figure)]
    finally:
        for number in set(plt.get_fignums()) - earlier:
            plt.close(number)


def _panels_of(figure: Any) -> list[Any]:
    """In the order of their places if they form one grid, and otherwise in that of their making."""
    panels = [axes for axes in figure.axes if axes.has_data() and axes.get_label() != "<colorbar>"]
    if all(axes.get_subplotspec() and axes.figure is figure for axes in panels):
        # A colour bar moves its panel into a small grid of their own, within the topmost one.
        cells = {axes: axes.get_subplotspec().get_topmost_subplotspec() for axes in panels}
        panels.sort(key=lambda axes: (cells[axes].rowspan.start, cells[axes].colspan.start))
    return panels


def _noting_boxes(draw_boxes: Any) -> Any:
    """Every library draws box plots with `Axes.bxp`. Its lines are marked, and each median keeps its box's numbers."""

    def noting(axes: Any, bxpstats: Any, *args: Any, **options: Any) -> Any:
        parts = draw_boxes(axes, bxpstats, *args, **options)
        for artists in parts.values():
            for artist in artists:
                artist.box_numbers = ()
        for median, box in zip(parts["medians"], bxpstats, strict=True):
            median.box_numbers = [box[name] for name in _BOX_NUMBERS]
        return parts

    return noting


def _described(axes: Any) -> dict[str, Any]:
    legends = list(filter(None, [axes.get_legend(), *axes.figure.legends]))
    entries = [entry for legend in legends for entry in zip(legend.get_texts(), legend.legend_handles, strict=False)]
    samples = {text.get_text(): sample for text, sample in entries}
    names = [text.get_text() for legend in legends for text in legend.get_texts()]
    titles = [axes.get_title(place) for place in ("center", "left", "right")] + [axes.figure.get_suptitle()]
    return {
        "marks": {kind: [_numbers(part) for part in parts if len(part)] for kind, parts in _marks(axes).items()},
        "title": next(filter(None, titles), ""),
        "x label": axes.get_xlabel(),
        "y label": axes.get_ylabel(),
        "legend": ", ".join(sorted(names, key=_plain)),
        **_bars_with_names(axes, samples),
        "named": _named_marks(axes, samples),
        "period": _period_of(axes),
        "x scale": axes.get_xscale(),
        "y scale": axes.get_yscale(),
    }


def _plain(name: str) -> str:
    return re.sub(r"\W|_", "", name.casefold())


def _marks(axes: Any) -> dict[str, list[Any]]:
    marks: dict[str, list[Any]] = {"points": [], "line": [], "contour": [], "image": [], "boxes": _boxes(axes)}
    for line in _data_lines(axes):
        marks["line" if _is_joined(line) else "points"].append(_points_of(line))
    contours = [drawn for drawn in axes.collections if isinstance(drawn, ContourSet)]
    unfilled = [drawn for drawn in contours if not drawn.filled]
    for drawn in unfilled or contours:  # beside contour lines, filled regions are only shading
        marks["contour"] += _contour_lines(drawn)
    for drawn in axes.collections:
        if isinstance(drawn, PathCollection):
            marks["points"].append(_points_of(drawn))
        elif isinstance(drawn, LineCollection):
            marks["line"] += drawn.get_segments()
        elif isinstance(drawn, QuadMesh):
            marks["image"].append(drawn.get_array())
    marks["image"] += [image.get_array() for image in axes.images]
    marks["bars"] = list(map(_places_and_heights, _bar_groups(axes)))
    return marks


def _data_lines(axes: Any) -> list[Any]:
    """Not guides such as `axhline`, parts of boxes, or lines that show nothing, of which seaborn draws many."""
    return [
        line
        for line in axes.lines
        if line.get_transform() == axes.transData
        and not hasattr(line, "box_numbers")
        and np.isfinite(line.get_xydata()).all(axis=1).any()
    ]


def _is_joined(line: Any) -> bool:
    return line.get_linestyle() not in ("None", "", " ")


def _points_of(artist: Any) -> np.ndarray:
    """Of a line or a scatter. Where pandas counts dates in periods of its own, each is given by the period's start."""
    points = _numbers(artist.get_xydata() if isinstance(artist, Line2D) else artist.get_offsets()).copy()
    if period := _period_of(artist.axes):
        periods = pd.PeriodIndex.from_ordinals(points[:, 0].astype(np.int64), freq=period)
        points[:, 0] = date2num(periods.to_timestamp())
    return points


def _period_of(axes: Any) -> str:
    """Such as "M", if pandas has drawn monthly values on these axes."""
    period = getattr(axes, "freq", None)
    return pd.PeriodIndex([], freq=period).freqstr if period else ""


def _boxes(axes: Any) -> list[Any]:
    """Each box as five points: its rank along the axis, with the ends of its whiskers and its quartiles."""

    def place(median: Any) -> float:
        ends = median.get_xydata()
        return float(ends.mean(axis=0)[np.ptp(ends, axis=0).argmax()])

    medians = sorted((line for line in axes.lines if getattr(line, "box_numbers", ())), key=place)
    return [[(rank, number) for number in median.box_numbers] for rank, median in enumerate(medians)]


def _bar_groups(axes: Any) -> list[Any]:
    return [bars for bars in axes.containers if isinstance(bars, BarContainer) and len(bars)]


def _places_and_heights(bars: Any) -> list[tuple[float, float]]:
    along = int(bars.orientation == "horizontal")
    return sorted((float(bar.get_center()[along]), float(bar.get_bbox().size[1 - along])) for bar in bars)


def _bars_with_names(axes: Any, samples: dict[str, Any]) -> dict[str, Any]:
    """The bars as names and heights, which do not depend on the library, or on the bars' width or stacking."""
    groups = _bar_groups(axes)
    if not groups:
        return {"bar names": []}
    axis = axes.yaxis if groups[0].orientation == "horizontal" else axes.xaxis
    labels = [text.get_text() for text in axis.get_ticklabels()]
    is_named = not isinstance(axis.get_major_formatter(), ScalarFormatter)
    ticks = dict(zip(np.round(axis.get_ticklocs(), 9), labels, strict=False)) if is_named else {}
    legend = {_colour(sample): _plain(name) for name, sample in samples.items() if isinstance(sample, Patch)}
    groups.sort(key=lambda bars: legend.get(_colour(bars[0]), ""))
    placed = list(map(_places_and_heights, groups))
    if len(groups) > 1 and ticks:
        # Groups stand side by side about a tick. Where one has no value, pandas draws a flat bar and seaborn none.
        nearest = {at: min(ticks, key=lambda tick: abs(tick - at)) for bars in placed for at, _ in bars}
        placed = [[(nearest[at], height) for at, height in bars if height] for bars in placed]
        every_bar = [bar for bars in placed for bar in bars]
        if len(dict(every_bar)) == len(every_bar):  # no two share a tick, so the groups only give them colours
            placed = [sorted(every_bar)]
    named = [[(_bar_name(at, ticks), height) for at, height in bars] for bars in placed]
    direction = -1 if axis.get_inverted() else 1
    return {
        "bar names": labels,
        "bars by name": [bar for bars in named for bar in bars],
        "bars as seen": [bar for bars in named for bar in bars[::direction]],
    }


def _bar_name(place: float, ticks: dict[float, str]) -> str:
    """The label under a bar, or else its place. pandas draws the bar of 2020 at 0, and only labels it "2020"."""
    name = ticks.get(round(place, 9), str(place))
    try:
        return f"{float(name):.9g}"
    except ValueError:
        return name


def _named_marks(axes: Any, samples: dict[str, Any]) -> dict[str, Any]:
    """The data that each entry of the legend stands for. `samples` has what the legend shows beside each name."""
    drawn = _data_lines(axes) + [points for points in axes.collections if isinstance(points, PathCollection)]
    labelled = {artist.get_label(): artist for artist in drawn}
    named = {}
    for name, sample in samples.items():
        if artist := labelled.get(name):
            named[name] = _points_of(artist)
        elif len(alike := _looking_like(sample, axes)) == 1:  # as with seaborn, or after legend(["a", "b"])
            named[name] = _numbers(alike[0])
    # Entries that differ only in size or marker all find the same points, which then say nothing about any of them.
    claims = Counter(data.tobytes() for data in named.values())
    return {name.casefold(): data for name, data in named.items() if claims[data.tobytes()] == 1}


def _looking_like(sample: Any, axes: Any) -> list[Any]:
    """The data of each set of marks that has the kind and colour of a legend's sample."""
    if isinstance(sample, Patch):
        groups = [bars for bars in _bar_groups(axes) if {_colour(bar) for bar in bars} == {_colour(sample)}]
        return [list(enumerate(sorted(h for _, h in _places_and_heights(bars) if h))) for bars in groups]
    if not isinstance(sample, Line2D | PathCollection):
        return []
    is_joined = isinstance(sample, Line2D) and _is_joined(sample)
    lines = _data_lines(axes) if isinstance(sample, Line2D) else []
    found = [_points_of(line) for line in lines if _style(line) == _style(sample)]
    for points in axes.collections:
        if isinstance(points, PathCollection) and not is_joined and points.get_array() is None:
            is_alike = [to_rgb(colour) == _colour(sample) for colour in points.get_facecolor()]  # type: ignore[arg-type]
            if any(is_alike):
                found.append(_points_of(points)[np.resize(is_alike, len(points.get_offsets()))])  # type: ignore[arg-type]
    return found


def _style(line: Any) -> tuple[Any, ...]:
    return _colour(line), line.get_linestyle(), str(line.get_marker())


def _colour(artist: Any) -> tuple[float, ...] | None:
    if isinstance(artist, PathCollection):
        return next(map(to_rgb, artist.get_facecolor()), None)  # type: ignore[arg-type]
    return to_rgb(artist.get_color() if isinstance(artist, Line2D) else artist.get_facecolor())


def _contour_lines(contours: Any) -> list[Any]:
    lines = [
        line for path in contours.get_paths() if len(path.vertices) for line in path.to_polygons(closed_only=False)
    ]
    if not contours.filled or not lines:
        return lines
    # A filled region is also bounded by the edge of the grid, which is no part of the contour.
    low, high = np.concatenate(lines).min(axis=0), np.concatenate(lines).max(axis=0)
    pieces = []
    for line in lines:
        at_edge = np.hstack([np.isclose(line, low), np.isclose(line, high)])
        pieces += np.split(line, np.flatnonzero((at_edge[1:] & at_edge[:-1]).any(axis=1)) + 1)
    return [piece for piece in pieces if len(piece) > 1]


def _numbers(values: Any) -> np.ndarray:
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
