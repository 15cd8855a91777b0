"""Modules that take the place of packages from which no model gets its input, so that a notebook runs without them."""

import importlib.abc
import re
import sys
from collections.abc import Collection, Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# These only show things.
DRAWING_PACKAGES = {
    *("matplotlib", "pylab", "seaborn", "plotly", "cufflinks", "chart_studio", "mplfinance", "mplcyberpunk", "bokeh"),
    *("altair", "folium", "missingno", "wordcloud", "graphviz", "pydot", "pydotplus", "squarify", "pywaffle"),
    *("colorama", "termcolor", "ydata_profiling", "pandas_profiling", "sweetviz", "scikitplot"),
    *("tabulate", "prettytable", "windrose", "tensorboard"),
}
# These log a notebook's results, mostly to a server that an audit cannot reach.
TRACKING_PACKAGES = ("mlflow", "wandb", "dagshub", "tensorboardX", "torch.utils.tensorboard")
_ONLY_WRITES = re.compile(
    r"(set|log|add|save|register|start|end)(_\w+)?|init|login|autolog|watch|finish|flush|close|active_run|"
    r"create_experiment|infer_signature|SummaryWriter"
)


class _Nothing(ModuleType):
    """Accepts any use and does nothing, as a figure that nobody will see."""

    __path__: list[str] = []  # noqa: RUF012

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return NOTHING

    def _same(self, *args: Any, **kwargs: Any) -> Any:
        return NOTHING

    __call__ = __getitem__ = __setitem__ = __add__ = __radd__ = _same

    def __iter__(self) -> Iterator[Any]:
        return iter(())


NOTHING = _Nothing("nothing")


class _Tracker(ModuleType):
    """Takes what is logged. Any other call fails, since it could train, load or choose a model unseen."""

    __path__: list[str] = []  # noqa: RUF012

    def __getattr__(self, name: str) -> "_Tracker":
        if name.startswith("__"):
            raise AttributeError(name)
        return _Tracker(f"{self.__name__}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> "_Tracker":
        if not _ONLY_WRITES.fullmatch(self.__name__.rpartition(".")[2]):
            raise ConnectionError(f"an audit keeps no log of experiments, so {self.__name__} cannot be used")
        return self

    def __mro_entries__(self, bases: Any) -> tuple[()]:
        """A class that wraps a model for the log, as in `class Served(mlflow.pyfunc.PythonModel)`, is a plain one."""
        return ()

    def __enter__(self) -> "_Tracker":
        return self

    def __exit__(self, *exception: object) -> None:
        """An error in the block goes on."""


class _StandIns(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports these packages, and any module inside them, as objects of `kind`. `used` has those asked for."""

    def __init__(self, packages: Collection[str], kind: type[ModuleType]) -> None:
        self._packages, self._kind = packages, kind
        self.used: set[str] = set()

    def find_spec(self, name: str, *ignored: Any) -> ModuleSpec | None:  # type: ignore[override]
        if name in self._packages:
            self.used.add(name)
        is_ours = any(f"{name}.".startswith(f"{package}.") for package in self.used)
        return ModuleSpec(name, self, is_package=True) if is_ours else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._kind(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is nothing to run."""


def stand_in_for_packages() -> set[str]:
    """Returns the set to which each drawing package is added that is imported but not installed."""
    drawing = _StandIns(DRAWING_PACKAGES, _Nothing)
    # The first finder answers even for what is installed, and the last only for what is not.
    sys.meta_path[:] = [_StandIns(TRACKING_PACKAGES, _Tracker), *sys.meta_path, drawing]
    return drawing.used
