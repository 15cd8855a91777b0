"""Keeping a copy and its original alike, so that a change made in place on one side shows on the other."""

import operator
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .copies import is_sparse, is_tensor

_MAPPINGS = (dict, Counter, OrderedDict, defaultdict)
_CONTAINERS = (list, set, deque, *_MAPPINGS)


def can_change(value: Any) -> bool:
    """Whether plain data can be changed in place."""
    kind = type(value)
    is_table = issubclass(kind, np.ndarray | pd.DataFrame | pd.Series)
    return kind in _CONTAINERS or is_table or is_tensor(value) or is_sparse(value)


class Link:
    """An object with a twin on the other side, and its contents when the two were last alike."""

    __slots__ = ("before", "value")

    def __init__(self, value: Any) -> None:
        self.value = value
        self.remember()

    def remember(self) -> None:
        value = self.value
        self.before: Any = value.copy() if isinstance(value, pd.DataFrame | pd.Series) else _contents(value)

    def has_changed(self) -> bool:
        value, before = self.value, self.before
        if type(value) in _CONTAINERS:  # their items have links of their own, so identity is enough
            now = _contents(value)
            return len(now) != len(before) or not all(map(operator.is_, now, before))
        if isinstance(value, pd.DataFrame | pd.Series):
            return not (before.equals(value) and _names(before) == _names(value))
        return bool(_contents(value) != before)

    def overwrite(self, new: Any) -> None:
        """Give the object the contents that its twin now has."""
        value = self.value
        if type(value) in (list, deque):
            value.clear()
            value.extend(new)
        elif type(value) in _CONTAINERS:
            value.clear()
            value.update(new)
        elif is_sparse(value):
            vars(value).update(vars(type(value)(new)))
        elif isinstance(value, pd.DataFrame | pd.Series):
            (pd.DataFrame if value.ndim == 2 else pd.Series).__init__(value, new)
        elif is_tensor(value):
            if value.shape == new.shape:
                value.data.copy_(new.data)
            else:
                value.data = new.data
            if value.is_leaf:
                value.requires_grad_(new.requires_grad).grad = new.grad
        elif value.flags.writeable and value.size == new.size:
            if value.shape != new.shape:
                value.resize(new.shape)
            value[...] = new
        self.remember()


class Links:
    """The links of one side, by number. One is dropped as soon as its side no longer holds the object."""

    def __init__(self) -> None:
        self.by_number: dict[int, Link] = {}
        self.numbers: dict[int, int] = {}  # by the object's id

    def add(self, number: int, value: Any) -> Link:
        self.drop(number)
        self.numbers[id(value)] = number
        link = self.by_number[number] = Link(value)
        return link

    def drop(self, number: int) -> None:
        if link := self.by_number.pop(number, None):
            self.numbers.pop(id(link.value), None)

    def changed(self) -> list[tuple[int, Link]]:
        return [(number, link) for number, link in self.by_number.items() if link.has_changed()]

    def drop_unheld(self, keep_views: bool) -> Iterator[int]:
        """A view of an array may be held by nobody and still be the way to change that array."""
        for number in list(self.by_number):
            # The two references are the link's own and the argument.
            if sys.getrefcount(self.by_number[number].value) <= 2 and not (keep_views and self._is_view(number)):
                self.drop(number)
                yield number

    def _is_view(self, number: int) -> bool:
        value = self.by_number[number].value
        return is_tensor(value) or (isinstance(value, np.ndarray) and value.base is not None)


def _contents(value: Any) -> Any:
    if type(value) in _MAPPINGS:
        return [*value, *value.values()]
    if type(value) in _CONTAINERS:
        return list(value)
    if is_sparse(value):
        entries = value.tocoo()
        return [_contents(part) for part in (entries.data, entries.row, entries.col)]
    if is_tensor(value):
        gradient = value.grad if value.is_leaf else None
        numbers = value.detach().double() if value.is_floating_point() else value
        return _contents(numbers.numpy(force=True)), value.requires_grad, gradient is None or _contents(gradient)
    return value.shape, value.tobytes()


def _names(table: Any) -> list[Any]:
    return [*(axis.names for axis in table.axes), table.name if table.ndim == 1 else None]
