"""Values as short text. A failing example is cut down to what a student can take in at a glance."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd

_SHOWN_CHARACTERS = 1_200
_SHOWN_ITEMS = 8
_SHOWN_COLUMNS = 10
_CELL_CHARACTERS = 80
# A table or a container is opened up only if it lies in fewer containers than this.
_TABLE_DEPTH = 2
_CONTAINER_DEPTH = 3


def labelled(label: str, value: Any, depth: int = 0) -> str:
    """A value after its label, with its further lines indented to stand under the first."""
    return label + abridged(value, depth)[:_SHOWN_CHARACTERS].replace("\n", "\n" + " " * len(label))


def abridged(value: Any, depth: int = 0) -> str:
    """A value as text, with only the start of whatever is long. `depth` counts the containers that it lies in."""
    if isinstance(value, np.ndarray) and value.dtype != object and value.ndim <= 4:
        return np.array2string(value, precision=6, threshold=48, edgeitems=3, separator=", ", max_line_width=80)
    if isinstance(value, pd.DataFrame | pd.Series):
        return _table_text(value) if depth < _TABLE_DEPTH else f"<table of shape {value.shape}>"
    if isinstance(value, tuple | list) and depth < _CONTAINER_DEPTH:
        parts = [abridged(part, depth + 1) for part in value[:_SHOWN_ITEMS]] + _dots_for_rest(value)
        separator = ",\n" if any("\n" in part for part in parts) else ", "
        inner = separator.join(parts).replace("\n", "\n ")
        return f"({inner})" if isinstance(value, tuple) else f"[{inner}]"
    if isinstance(value, dict) and depth < _CONTAINER_DEPTH:
        parts = [labelled(f"{key!r:.40}: ", part, depth + 1) for key, part in list(value.items())[:_SHOWN_ITEMS]]
        inner = ",\n".join(parts + _dots_for_rest(value)).replace("\n", "\n ")
        return "{" + inner + "}"
    if isinstance(value, str) and value.startswith("# The function"):  # an argument that is passed as its source
        return value.partition("\n")[2]
    if isinstance(value, float | np.floating):
        return repr(float(f"{value:.9g}"))
    return repr(value.item() if isinstance(value, np.integer | np.bool_ | np.str_) else value)


def _dots_for_rest(items: Sized) -> list[str]:
    return ["..."] if len(items) > _SHOWN_ITEMS else []


def _table_text(value: pd.DataFrame | pd.Series) -> str:
    table = pd.DataFrame(value).iloc[:, :_SHOWN_COLUMNS]
    # A cell may hold a whole table, whose own text could be of any size.
    formatters = [_cell_text if dtype == np.dtype(object) else None for dtype in table.dtypes]
    return table.to_string(
        max_rows=6, max_colwidth=40, show_dimensions=True, formatters=formatters if any(formatters) else None
    )


def _cell_text(value: Any) -> str:
    text = value if isinstance(value, str) else abridged(value, _TABLE_DEPTH)
    return text[:_CELL_CHARACTERS]
