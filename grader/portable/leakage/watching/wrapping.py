"""Putting a wrapper around a library's function."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

Function = Callable[..., Any]


def wrap(module: ModuleType, path: str, wrapper: Callable[[Function], Function]) -> None:
    """Replace the function at a path within the module, such as `Model.save`, by what `wrapper` makes of it."""
    *within, name = path.split(".")
    holder = functools.reduce(getattr, within, module)
    wrapped = wrapper(getattr(holder, name))
    wrapped.__module__ = module.__name__  # so that it pickles by name, as the original does
    setattr(holder, name, wrapped)
