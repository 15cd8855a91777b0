"""The form of an answer that is one value: as much as can be checked without giving the value away."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..checks import Wrong, as_array, as_frame, as_mapping
from ..checks.coercion import has_parts
from ..checks.comparison import only_item
from ..wire.values import Opaque


def form_of(value: Any) -> tuple[str, Any]:
    """The kind of a value, and for an array its number of dimensions. A size is left out: it may be the answer."""
    if value is None:
        return "anything", None
    if isinstance(value, str):
        return "text", None
    if isinstance(value, pd.DataFrame):
        return "table", None
    if isinstance(value, dict):
        return "mapping", None
    if isinstance(value, tuple):
        return "parts", None
    if isinstance(value, bool | int | float | np.number | np.bool_):
        return "number", None
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return "array", value.ndim
    return "value", None


def has_form(answer: Any, expected: tuple[str, Any], args: Any = ()) -> bool:
    """A check whose `expected` is what `form_of` gave."""
    kind, dimensions = expected
    if kind != "anything" and (answer is None or isinstance(answer, Opaque)):
        found = "None" if answer is None else f"of type {answer.type_name}"
        raise Wrong(f"The answer is {found}, which is not the kind of value asked for.", "type")
    if kind == "text" and not isinstance(only_item(answer), str):
        raise Wrong("The answer must be text, in quotes.", "type")
    if kind == "table" and not isinstance(answer, pd.DataFrame):
        as_frame(answer)
    elif kind == "mapping":
        as_mapping(answer)
    elif kind == "parts" and not has_parts(answer):
        raise Wrong("The answer must be a tuple of several values.", "type")
    elif kind == "number":
        as_array(answer, (), finite=False)
    elif kind == "array":
        as_array(answer, [None] * dimensions, finite=False)
    return True


def is_choice(answer: Any, expected: tuple[str, bool], args: Any = ()) -> bool:
    """A check whose `expected` is the options' letters, and whether several may be chosen."""
    letters, several = expected
    chosen = _chosen(answer)
    if not chosen <= set(letters) or (len(chosen) != 1 and not several):
        form = 'a list of letters, such as ["x", "y"], from' if several else "one letter, in quotes, from"
        raise Wrong(f"The answer must be {form} {letters[0]} to {letters[-1]}.", "type")
    return True


def same_choice(answer: Any, expected: Any, args: Any = ()) -> bool:
    """The check of a multiple-choice question: the same options are chosen, in any order."""
    if _chosen(answer) != _chosen(expected):
        raise Wrong("That is not the right choice.", "values")
    return True


def _chosen(answer: Any) -> set[str]:
    """The letters in "b", "(B)", "a, c", "a and c" or ["a", "c"]. Anything else gives a "?", which is no option."""
    items = answer.ravel().tolist() if isinstance(answer, np.ndarray) else answer
    items = items if isinstance(items, list | tuple | set | frozenset) else [items]
    if not all(isinstance(item, str) for item in items):
        return {"?"}
    return set(re.sub(r"\band\b|[\s,;.()\[\]&]", "", " ".join(items).lower()))
