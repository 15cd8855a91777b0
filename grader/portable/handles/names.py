"""The global names of a test: its own, then Python's, then the student's."""

import builtins
import importlib
from typing import Any

from .handle import is_handle, is_instance, is_subclass
from .script_end import ScriptEnd

# A test that uses one of these without importing it gets its own all the same.
USUAL_MODULES = {"np": "numpy", "pd": "pandas", "math": "math"}
# What these tell is in the kernel: the student's figures, and the student's source.
_KERNEL_MODULES = ("matplotlib.pyplot", "pylab", "inspect")


class Names(dict[str, Any]):
    """A test's globals. A name that the test has not bound is fetched from the kernel.

    The kernel is also told when the test deletes or rebinds a name that the student's code uses.
    """

    def __init__(self, end: ScriptEnd) -> None:
        self._end = end
        self._builtins = _Builtins(vars(builtins), __import__=self._import)
        self._builtins.update(isinstance=is_instance, issubclass=is_subclass, display=print)
        self._builtins.names = self
        super().__init__(__name__="__main__", __builtins__=self._builtins)
        self._forget()

    def begin(self) -> None:
        """Start on a new test, for which the student's names are fetched afresh."""
        self._forget()
        self._end.reporters.append(self._report)
        self._end.listeners.append(self._listen)

    def _forget(self) -> None:
        self.absent: set[str] = set()  # the names that the test needed and the notebook lacks
        self._read: dict[str, tuple[Any, ...]] = {}  # each holds the student's value, or is empty
        self._originals: dict[str, tuple[Any, ...]] = {}  # of the names that the test has deleted or replaced
        self._callables: set[str] = set()
        self._bindings: list[tuple[str, tuple[Any, ...]]] = []

    def own(self) -> dict[str, Any]:
        """The names that tests have bound here, without the student's."""
        return {name: value for name, value in dict.items(self) if not name.startswith("__")}

    def share(self, name: str, *value: Any) -> None:
        """Bind a name in the kernel, or with no value delete it, as part of the next message."""
        self._bindings.append((name, value))
        self._read.pop(name, None)

    def undo_changes(self) -> None:
        """Give the student's names the values that they had before the test."""
        self._callables.clear()
        for name, value in self._originals.items():
            self.pop(name, None)
            self.share(name, *value)

    def __missing__(self, name: str) -> Any:
        if name not in self._end.script.student_names:
            if dict.__contains__(self._builtins, name):
                return self._builtins[name]
            if name in USUAL_MODULES:
                return importlib.import_module(USUAL_MODULES[name])
        if found := self._students(name):
            return found[0]
        if dict.__contains__(self._builtins, name):
            return self._builtins[name]
        self.absent.add(name)
        raise KeyError(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._end.script.shared_names or (name in self._callables and callable(value)):
            self._replace(name, value)
        else:
            super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        if dict.__contains__(self, name):
            super().__delitem__(name)
        elif self._students(name):
            self._callables.add(name)
            self._replace(name)
        else:
            raise KeyError(name)

    def __contains__(self, name: Any) -> bool:
        return super().__contains__(name) or (type(name) is str and bool(self._students(name)))

    def get(self, name: str, default: Any = None) -> Any:
        # Libraries look for names such as `__spec__` in the globals of whoever called them.
        if name.startswith("_") and not super().__contains__(name):
            return default
        return self[name] if name in self else default  # noqa: SIM401

    def keys(self) -> Any:
        return dict.fromkeys([*super().keys(), *self._end.ask("names")]).keys()

    def __iter__(self) -> Any:
        return iter(self.keys())

    def items(self) -> Any:
        return [(name, self.get(name)) for name in self if not name.startswith("_")]

    def values(self) -> Any:
        return [value for _, value in self.items()]

    def copy(self) -> dict[str, Any]:
        return dict(self.items())

    def _students(self, name: str) -> tuple[Any, ...]:
        """The student's value in a tuple, which is empty if the notebook lacks the name."""
        if name not in self._read:
            found = self._read[name] = self._end.ask("name", name)
            if found and callable(found[0]):
                self._callables.add(name)
        return self._read[name]

    def _replace(self, name: str, *value: Any) -> None:
        if name not in self._originals and not self._end.script.is_cell:
            self._originals[name] = self._students(name)
        self.pop(name, None)
        self.share(name, *value)

    def _report(self, news: dict[str, Any]) -> None:
        for name in self._end.script.shared_names:
            if dict.__contains__(self, name):  # bound by a `global` statement, which passes by __setitem__
                self.share(name, self.pop(name))
        if self._bindings:
            news["bound"], self._bindings = tuple(self._bindings), []

    def _listen(self, news: dict[str, Any]) -> None:
        for name in news.get("rebound", ()):
            self._read.pop(name, None)
        if "replaced" in news:
            self.update({name: self._end.current(value) for name, value in self.own().items()})

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        wanted = {name, *(f"{name}.{part}" for part in fromlist or ())}
        if name == "__main__":
            return MainModule(self)
        if wanted.isdisjoint(_KERNEL_MODULES) and f"{name}.py" not in self._end.script.student_names:
            try:
                return __import__(name, None, None, fromlist, level)
            except ModuleNotFoundError as error:
                if error.name != name.partition(".")[0]:
                    raise
        module = self._end.ask("import", name, tuple(fromlist or ()))  # such as a file that the student wrote
        if not is_handle(module):
            raise ImportError(name)
        return module


class _Builtins(dict[str, Any]):
    """The body of a class looks into its globals directly, and so comes here for the student's names."""

    names: Names

    def __missing__(self, name: str) -> Any:
        return self.names.__missing__(name)


class MainModule:
    """What a test finds as the module `__main__`, as when it says `mock.patch("__main__.helper")`."""

    def __init__(self, names: Names) -> None:
        vars(self)["_names"] = names

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in self._names:
            raise AttributeError(name)
        return self._names[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self._names._replace(name, value)

    def __delattr__(self, name: str) -> None:
        del self._names[name]
