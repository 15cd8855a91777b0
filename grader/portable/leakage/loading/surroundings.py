"""What a notebook had around it at home, as far as an audit needs it: a screen, a keyboard, a GPU and Colab."""

import builtins
import functools
import re
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ...stand_in_modules import install_module
from .stand_ins import NOTHING, stand_in_for_packages

_FINE_GRID, _COARSE_STEPS = 40_000, 30  # points; a grid of settings or of pixels has fewer
_LONGEST_PAUSE = 0.01  # seconds. A notebook pauses between downloads, and a library before it tries the network again


def replace_surroundings(find_file: Any) -> set[str]:
    """Returns the set to which each drawing package is added that is imported but not installed."""
    missing = stand_in_for_packages()
    _draw_nothing(find_file)
    builtins.display = NOTHING  # type: ignore[attr-defined]
    builtins.input = _answer
    time.sleep = functools.partial(_short_pause, time.sleep)
    if torch := sys.modules.get("torch"):
        _stay_on_the_cpu(torch)
    if files := sys.modules.get("google.colab.files"):
        vars(files)["upload"] = _uploaded
    install_module("kagglehub", dataset_download=lambda *_, **__: ".", competition_download=lambda *_, **__: ".")
    return missing


def _uploaded(*ignored: Any) -> dict[str, bytes]:
    """Every file of the project, as if it had been chosen in Colab's dialog. Those beside the notebook come first."""
    files = sorted((file for file in Path().rglob("*.*") if file.is_file()), key=lambda file: len(file.parts))
    nearest = {file.name: file for file in reversed(files)}
    return {file.name: nearest[file.name].read_bytes() for file in files}


def _draw_nothing(find_file: Any) -> None:
    """Rendering and seaborn's estimates take most of a typical notebook's time."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    plt.show = lambda *args, **kwargs: plt.close("all")
    plt.style.use = plt.Figure.savefig = plt.Figure.tight_layout = NOTHING  # type: ignore[method-assign]
    np.meshgrid = functools.partial(_coarse_grid, np.meshgrid)  # type: ignore[assignment]
    if seaborn := sys.modules.get("seaborn"):
        drawing = [name for name in vars(seaborn) if name.endswith(("plot", "map", "Grid"))]
        vars(seaborn).update(dict.fromkeys(drawing, NOTHING))
        vars(seaborn)["load_dataset"] = lambda name, **_: pd.read_csv(find_file(f"{name}.csv"))


def _stay_on_the_cpu(torch: ModuleType) -> None:
    move = torch.Tensor.to

    def on_the_cpu(given: Any) -> Any:
        return "cpu" if isinstance(given, str | torch.device) else given

    def moved(tensor: Any, *args: Any, **options: Any) -> Any:
        return move(tensor, *map(on_the_cpu, args), **{name: on_the_cpu(given) for name, given in options.items()})

    torch.Tensor.to, torch.Tensor.cuda = moved, lambda tensor, *_, **__: tensor


def _coarse_grid(meshgrid: Any, *axes: Any, **options: Any) -> Any:
    """A picture of a decision boundary predicts millions of made-up rows, of which a few will do."""
    if len(axes) == 2 and np.size(axes[0]) * np.size(axes[1]) > _FINE_GRID:
        axes = tuple(np.ravel(axis)[:: np.size(axis) // _COARSE_STEPS + 1] for axis in axes)
    return meshgrid(*axes, **options)


def _short_pause(sleep: Any, seconds: float) -> None:
    sleep(min(seconds, _LONGEST_PAUSE))


def _answer(prompt: object = "") -> str:
    """Any ticker will do, since the prices are synthetic. No other question can be answered."""
    if re.search("ticker|symbol", str(prompt), re.IGNORECASE):
        return "AAPL"
    raise EOFError("nobody can type an answer during an audit")
