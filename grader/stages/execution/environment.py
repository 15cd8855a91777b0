"""The clean environment in which kernels and their parent start."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from grader.stages.course.folder import PACKAGE
from grader.stages.execution.limits import ONE_ORDER_OF_SETS, ONE_THREAD
from grader.stages.execution.sandbox.visibility import library_folders

# Only what says how to load and run the numeric libraries on this machine.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT")

# Loads this very package by its path, so that the folder around it, which may be a course, stays off sys.path.
_BOOTSTRAP = """\
import importlib.util, sys
spec = importlib.util.spec_from_file_location("grader", sys.argv[1])
spec.loader.exec_module(sys.modules.setdefault("grader", importlib.util.module_from_spec(spec)))
importlib.import_module(sys.argv[2]).main(*sys.argv[3:])
"""


def python_command(module: str, *arguments: object) -> list[str]:
    """The command that calls `main(*arguments)` of one of the grader's modules in a new Python."""
    return [sys.executable, "-P", "-c", _BOOTSTRAP, str(PACKAGE / "__init__.py"), module, *map(str, arguments)]


def font_cache() -> Path:
    """Kept between runs, since matplotlib takes seconds to find the fonts."""
    return platformdirs.user_cache_path("grader") / "matplotlib"


def clean_environment(home: Path, packages: Sequence[Path]) -> dict[str, str]:
    """A kernel's environment variables. None of the instructor's passes, since they may hold tokens."""
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **ONE_THREAD,
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "IPYTHONDIR"], str(home)),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "PYTHONPATH": os.pathsep.join([*map(str, packages), *_outside_site()]),
        **ONE_ORDER_OF_SETS,
        "PYTHONUTF8": "1",
        "LANG": "C.UTF-8",
        "MALLOC_ARENA_MAX": "1",  # each further arena reserves 64 MB of the address-space limit
        "JOBLIB_MULTIPROCESSING": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(font_cache()),
        "PIP_NO_INDEX": "1",
        "PIP_DRY_RUN": "1",
    }


def _outside_site() -> list[str]:
    """Library folders that a Python with another home would not find by itself."""
    return [folder for folder in library_folders() if not Path(folder).is_relative_to(sys.prefix)]
