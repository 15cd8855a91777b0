"""Showing a figure at a lower cost. Plots are the largest cost of a light notebook."""

import functools
import sys
from types import ModuleType
from typing import Any


def draw_figures_once(backend_agg: ModuleType) -> None:
    """To crop a picture, matplotlib draws it twice: once only to measure it. Its parts can be measured undrawn."""
    canvas_class = backend_agg.FigureCanvasAgg
    print_figure = canvas_class.print_figure

    @functools.wraps(print_figure)
    def measured_first(canvas: Any, *args: Any, **options: Any) -> Any:
        figure = canvas.figure
        as_a_cell_shows_it = options.get("format") == "png" and options.get("dpi") == figure.dpi
        # Layout engines and three-dimensional or polar axes find their places only while drawn.
        plain = figure.get_layout_engine() is None and all(axes.name == "rectilinear" for axes in figure.axes)
        if as_a_cell_shows_it and plain and options.get("bbox_inches") == "tight" and "pad_inches" not in options:
            margin = sys.modules["matplotlib"].rcParams["savefig.pad_inches"]
            options["bbox_inches"] = figure.get_tightbbox(canvas.get_renderer()).padded(margin)
        return print_figure(canvas, *args, **options)

    canvas_class.print_figure = measured_first
