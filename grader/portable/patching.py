"""Changing a library for a notebook's sake, without importing it if the notebook never does."""

import importlib.util
import sys
from collections import defaultdict
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Change = Callable[[ModuleType], object]


def when_imported(name: str, change: Change) -> None:
    """Call `change` with the module of this name: now if it is loaded, or else as soon as it has been."""
    if module := sys.modules.get(name):
        change(module)
        return
    _watcher.waiting[name].append(change)
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)


class _ImportWatcher:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Change]] = defaultdict(list)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.waiting:
            return None
        changes = self.waiting.pop(name)  # so that the search below passes us by
        spec = importlib.util.find_spec(name)
        self.waiting[name] = changes  # a search is not always followed by an import
        loader: Any = spec and spec.loader
        if loader:
            execute = loader.exec_module

            def execute_and_change(module: ModuleType) -> None:
                execute(module)
                for change in self.waiting.pop(module.__name__, ()):
                    change(sys.modules[name])

            loader.exec_module = execute_and_change
        return spec


_watcher = _ImportWatcher()
