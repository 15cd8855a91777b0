"""Calls a function that draws with matplotlib, and describes its axes as plain data.

This file's text runs in the student's kernel, so it imports nothing of the grader. Different ways to draw the same
thing, such as `scatter` and `plot(..., "o")`, get the same description. `grader.portable.marking.plots` compares them.
"""

import contextlib
import re
from typing import Any
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.contour import ContourSet
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter


def use(draw: Any, *args: Any) -> list[dict[str, Any]]:
    """Call `draw(*args)`, and describe each of the axes on which it drew something."""
    earlier = set(plt.get_fignums())
    try:
        # Both would destroy the figure before it is described.
        with mock.patch.object(plt, "show"), mock.patch.object(plt, "close"):
            plt.figure()
            returned = draw(*args)
        figures = [plt.figure(number) for number in plt.get_fignums() if number not in earlier]
        own = getattr(returned, "figure", None)
        if isinstance(own, Figure) and own not in figures:  # made without pyplot
            figures.append(own)
        panels = [axes for figure in figures for axes in figure.axes if axes.get_label() != "<colorbar>"]
        return [_described(axes) for axes in panels if axes.has_data()]
    finally:
        for number in set(plt.get_fignums()) - earlier:
            plt.close(number)


def _described(axes: Any) -> dict[str, Any]:
    marks: dict[str, list[Any]] = {"points": [], "line": [], "contour": [], "bars": [], "image": []}
    for line in axes.lines:
        if line.get_transform() == axes.transData:  # not a guide such as axhline
            joined = line.get_linestyle() not in ("None", "", " ")
            marks["line" if joined else "points"].append(_points_of(line))
    contours = [drawn for drawn in axes.collections if isinstance(drawn, ContourSet)]
    unfilled = [drawn for drawn in contours if not drawn.filled]
    for drawn in unfilled or contours:  # beside contour lines, filled regions are only shading
        marks["contour"] += _contour_lines(drawn)
    for drawn in axes.collections:
        if isinstance(drawn, PathCollection):
            marks["points"].append(drawn.get_offsets())
        elif isinstance(drawn, LineCollection):
            marks["line"] += drawn.get_segments()
        elif isinstance(drawn, QuadMesh):
            marks["image"].append(drawn.get_array())
    marks["image"] += [image.get_array() for image in axes.images]
    bar_names, bars_by_name = [], []
    for bars in axes.containers:
        if isinstance(bars, BarContainer):
            along = int(bars.orientation == "horizontal")  # type: ignore[attr-defined]
            marks["bars"].append([(bar.get_center()[along], bar.get_bbox().size[1 - along]) for bar in bars])
            axis = (axes.xaxis, axes.yaxis)[along]
            bar_names = [text.get_text() for text in axis.get_ticklabels()]
            is_named = not isinstance(axis.get_major_formatter(), ScalarFormatter)
            ticks = dict(zip(np.round(axis.get_ticklocs(), 9), bar_names, strict=False)) if is_named else {}
            bars_by_name += [(_bar_name(at, ticks), float(height)) for at, height in sorted(marks["bars"][-1])]
    legends = filter(None, [axes.get_legend(), *axes.figure.legends])
    names = [text.get_text() for legend in legends for text in legend.get_texts()]
    titles = [axes.get_title(place) for place in ("center", "left", "right")] + [axes.figure.get_suptitle()]
    return {
        "marks": {kind: [_numbers(part) for part in parts if len(part)] for kind, parts in marks.items()},
        "title": next(filter(None, titles), ""),
        "x label": axes.get_xlabel(),
        "y label": axes.get_ylabel(),
        "legend": ", ".join(sorted(names, key=lambda name: re.sub(r"\W|_", "", name.casefold()))),
        "bar names": bar_names,
        "bars by name": bars_by_name,
        "named": _named_marks(axes, names),
        "x scale": axes.get_xscale(),
        "y scale": axes.get_yscale(),
    }


def _points_of(line: Any) -> Any:
    """pandas counts regular dates in periods of its own, so all such dates are given by the start of their period."""
    points = np.array(line.get_xydata())
    with contextlib.suppress(TypeError, ValueError):  # they are no dates, or not regular ones
        if step := getattr(line.axes, "freq", None):  # pandas leaves it on the axes
            periods = pd.PeriodIndex.from_ordinals(points[:, 0].astype(np.int64), freq=step)
            points[:, 0] = date2num(periods.to_timestamp())
        elif isinstance(dates := pd.Index(line.get_xdata(orig=True)), pd.DatetimeIndex):
            points[:, 0] = date2num(dates.to_period().to_timestamp())
    return points


def _bar_name(place: float, ticks: dict[float, str]) -> str:
    """The label under a bar, or else its place. pandas draws the bar of 2020 at 0, and only labels it "2020"."""
    name = ticks.get(round(place, 9), str(place))
    try:
        return f"{float(name):.9g}"
    except ValueError:
        return name


def _named_marks(axes: Any, names: list[str]) -> dict[str, Any]:
    """The data that each entry of the legend stands for, where it is a line or points."""
    drawn = [artist for artist in axes.get_children() if artist in axes.lines or isinstance(artist, PathCollection)]
    labelled = {artist.get_label(): artist for artist in drawn}
    if not labelled.keys() & names and len(names) == len(drawn):  # as after legend(["a", "b"])
        labelled = dict(zip(names, drawn, strict=True))
    return {
        name.casefold(): _numbers(_points_of(artist) if artist in axes.lines else artist.get_offsets())
        for name, artist in labelled.items()
        if name in names
    }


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
