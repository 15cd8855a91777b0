"""What the warm parent does once, so that no kernel has to."""

import contextlib
import functools
import importlib
import inspect
import io
import os
import sys
import warnings
from collections.abc import Iterable
from typing import Any

import grader.stages.execution.kernel.server
import grader.stages.repair.trials  # noqa: F401
from grader.portable.cell_running.parallel import keep_parallel_code_working
from grader.portable.wire import invoke
from grader.portable.wire.calls import Request
from grader.stages.execution.kernel.jupyter import the_shell
from grader.stages.execution.kernel.sharing import known_packages, unknown_packages
from grader.stages.execution.processes import threads_of

_LIBRARIES = """
    numpy.linalg numpy.random numpy.testing pandas tables scipy.linalg scipy.optimize scipy.spatial.distance
    scipy.special scipy.stats sklearn.datasets sklearn.decomposition sklearn.discriminant_analysis sklearn.kernel_ridge
    sklearn.gaussian_process sklearn.linear_model sklearn.metrics sklearn.model_selection sklearn.pipeline
    sklearn.preprocessing sklearn.svm pandas.io.formats.html pandas.io.formats.string pandas.plotting._matplotlib
    bdb doctest
"""
# Python rewrites a function's bytecode once it has run a few times, and a kernel would copy every page so rewritten.
_ROUNDS_TO_WARM = 10


def main() -> None:
    """In a process of its own, this shows whether a set of package versions can run a kernel."""
    for library in _LIBRARIES.split():
        importlib.import_module(library)
    warm_up()


def warm_up() -> None:
    """Import the usual libraries and use them, since each does more work on its first use."""
    shell = the_shell()
    if sys.version_info < (3, 12):  # which has this cache. Without it, the look-up is a tenth of a small fit's time
        inspect._shadowed_dict = functools.lru_cache(inspect._shadowed_dict)  # type: ignore[attr-defined]
    for library in _LIBRARIES.split():
        with contextlib.suppress(Exception):  # a broken one must stop only the notebooks that import it
            importlib.import_module(library)
    with warnings.catch_warnings(action="ignore"):
        _draw_a_figure()
        _fit_a_model()
        for _ in range(_ROUNDS_TO_WARM):
            _show_a_table(shell)
            _answer_a_call()
            shell.transform_cell("def f(x):\n    return [x, 'text']  # a comment\n")
    compile(shell.transform_cell("%time x = 1\n!true\n"), "<warm-up>", "exec")
    keep_parallel_code_working()  # before an assignment's packages copy names out of `multiprocessing`
    known_packages.update(unknown_packages())


def preload(modules: Iterable[str]) -> None:
    """Import an assignment's own packages. Those that a fork would break are left for each kernel to import."""
    for module in modules:
        if module not in sys.modules and _imports_without_threads(module):
            importlib.import_module(module)


def _imports_without_threads(module: str) -> bool:
    """Tried in a copy of this process, since an import cannot be undone. A fork keeps none of a library's threads."""
    if (copy := os.fork()) == 0:
        try:
            importlib.import_module(module)
            os._exit(len(threads_of(os.getpid())) > 1)
        finally:
            os._exit(1)
    return os.waitpid(copy, 0)[1] == 0


def _draw_a_figure() -> None:
    import matplotlib.pyplot as plt

    figure, (left, right) = plt.subplots(1, 2)
    left.imshow([[0, 1], [1, 0]])
    left.contourf([[0, 1], [1, 0]])
    right.scatter([0, 1], [0, 1], c=[0, 1], label="label")
    right.plot([0, 1])
    right.set(title=r"Title $\gamma$")
    right.legend()
    figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")
    plt.close(figure)


def _show_a_table(shell: Any) -> None:
    import pandas as pd

    shell.display_formatter.format(pd.DataFrame({"date": pd.date_range("2020", periods=2), "value": [0.5, 1]}))


def _answer_a_call() -> None:
    import numpy as np

    invoke.answer({"f": np.exp}, "f", Request.of("f", [(np.eye(2),)]).arguments)


def _fit_a_model() -> None:
    """scikit-learn imports more on its first use, and every experiment's fork would pay for that again."""
    import pandas as pd
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.metrics import roc_auc_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    table = pd.DataFrame({"x": range(8), "y": [0, 1] * 4}, dtype=float).rolling(1).mean()
    model = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis()).fit(table[["x"]], table["y"])
    roc_auc_score(table["y"], model.predict_proba(table[["x"]])[:, 1])
