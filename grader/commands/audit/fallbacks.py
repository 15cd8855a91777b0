"""Other versions of the packages, for the notebooks that do not run with the installed ones."""

import importlib.metadata
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from packaging.version import Version

from grader.portable.errors import UsageError
from grader.stages.execution.environment import clean_environment, python_command

# The oldest that the audit is tested with. They are also the oldest that were built for Python 3.11.
_OLDEST = {"numpy": "1.23", "pandas": "1.5", "scikit-learn": "1.1"}


@dataclass(frozen=True)
class Fallback:
    """A folder that `pip install --target` has filled. Its packages take the place of the installed ones."""

    folder: Path
    versions: Mapping[str, str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Refuses a folder with which no notebook could be audited."""
        found = importlib.metadata.distributions(path=[str(folder)])
        versions = {package.name.lower().replace("_", "-"): package.version for package in found if package.name}
        if not versions:
            raise UsageError(f"{folder} holds no packages: fill it with `pip install --target {folder} ...`")
        for name, oldest in _OLDEST.items():
            if Version(versions.get(name, oldest)) < Version(oldest):
                raise UsageError(f"{folder} has {name} {versions[name]}, and the audit needs at least {oldest}")
        if error := _import_error(folder.resolve()):
            raise UsageError(f"the packages in {folder} do not work with this Python and its other packages: {error}")
        return cls(folder.resolve(), versions)

    def __str__(self) -> str:
        known = ", ".join(f"{name} {self.versions[name]}" for name in _OLDEST if name in self.versions)
        return f"the packages in `{self.folder.name}`" + (f" ({known})" if known else "")


def _import_error(folder: Path) -> str:
    """The last line that a new Python says, if it cannot import and use what every kernel needs."""
    command = python_command("grader.stages.execution.kernel.warmup")
    with tempfile.TemporaryDirectory() as home:
        environment = clean_environment(Path(home), [folder])
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if not done.returncode:
        return ""
    return done.stderr.strip().rpartition("\n")[2][:200] or "Python crashed"
