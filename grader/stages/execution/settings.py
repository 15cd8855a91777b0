"""How kernels are to be started."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.portable.errors import UsageError
from grader.stages.execution.limits import Limits

UNCONFINED = "none: notebooks run with the rights of whoever grades them"


@dataclass(frozen=True)
class LaunchSettings:
    """The same for every kernel of a run. `user` is the unprivileged account of `--run-as`."""

    sandbox: bool = True
    private: Sequence[Path] = ()  # kept from notebooks even where they lie inside the Python installation
    fresh: bool = False  # start each kernel from nothing, instead of forking it from a warm parent
    user: str | None = None
    limits: Limits = field(default_factory=Limits)
    packages: Sequence[Path] = ()  # folders whose packages take the place of the installed ones


class CannotConfine(UsageError):
    """This system has no sandbox. The one argument is the cause."""

    def __str__(self) -> str:
        return f"cannot confine notebooks: {self.args[0]}. To run them with all of your own rights, pass --no-sandbox"
