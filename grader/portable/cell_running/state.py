"""Telling whether a call left anything behind, so that a system without `fork` can go on using the same kernel."""

import contextlib
import hashlib
import os
import pickle
import sys
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np


@contextlib.contextmanager
def generators_kept(namespace: Mapping[str, Any]) -> Iterator[None]:
    """Afterwards each of the notebook's own random generators is where it was."""
    with contextlib.ExitStack() as stack:
        for value in namespace.values():
            if type(value) is np.random.Generator:
                stack.callback(setattr, value.bit_generator, "state", value.bit_generator.state)
            elif type(value) is np.random.RandomState:
                stack.callback(value.set_state, value.get_state(legacy=False))
        yield


@contextlib.contextmanager
def names_kept(namespace: dict[str, Any]) -> Iterator[None]:
    """Afterwards each name is bound as it was, and each of the notebook's random generators is where it was."""
    before = dict(namespace)
    with generators_kept(before):
        try:
            yield
        finally:
            for name in namespace.keys() - before.keys():
                del namespace[name]
            namespace.update(before)


def state_digest(namespace: Mapping[str, Any], function: str = "") -> bytes | None:
    """A digest of the notebook's files, and of all that one of its functions, or else any of them, can reach by name.

    None if some of that cannot be seen.
    """
    functions = [value for value in namespace.values() if type(value) is types.FunctionType]
    digest = hashlib.blake2b()
    folder = Path.cwd()
    try:
        files = sorted((str(path), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file())
        _StatePickler(digest, folder).dump([namespace.get(function, functions), files, dict(os.environ)])
    except Exception:  # such as an open file or a generator, whose state cannot be seen
        return None
    return digest.digest()


class _StatePickler(pickle.Pickler):
    """Pickles the student's functions, classes and modules by what they hold, where pickle would give only a name."""

    def __init__(self, digest: Any, folder: Path) -> None:
        super().__init__(types.SimpleNamespace(write=digest.update), protocol=4)  # type: ignore[arg-type]
        self._folder = str(folder)

    def reducer_override(self, value: Any) -> Any:
        state: Any
        if isinstance(value, types.ModuleType):
            state = _public(vars(value)) if self._is_students(value.__name__) else value.__name__
        elif isinstance(value, type) and self._is_students(value.__module__):
            state = [value.__bases__, {name: part for name, part in vars(value).items() if name != "_abc_impl"}]
        elif isinstance(value, types.FunctionType) and self._is_students(value.__globals__.get("__name__")):
            used = {name: value.__globals__.get(name) for name in _names_in(value.__code__)}
            if "globals" in used or "eval" in used:
                used = _public(value.__globals__)
            state = [
                id(value.__code__),
                used,
                value.__defaults__,
                value.__kwdefaults__,
                vars(value),
                list(_enclosed(value)),
            ]
        elif isinstance(value, property | classmethod | staticmethod):
            state = value.fget if isinstance(value, property) else value.__func__
        elif hasattr(type(value), "cache_info"):
            state = [value.cache_info().currsize, value.__wrapped__]
        elif isinstance(value, types.FunctionType | types.GetSetDescriptorType | types.MappingProxyType):
            state = id(value)  # a library's, which may have no name to be found by
        else:
            return NotImplemented
        return dict, (), state  # as state, since that may refer back to the object

    def _is_students(self, module: Any) -> bool:
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        return module == "__main__" or (file.startswith(self._folder) and "site-packages" not in file)


def _public(names: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in names.items() if not name.startswith("__")}


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _enclosed(function: types.FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # not bound yet
            yield cell.cell_contents
