"""What running a notebook needs of the machine. Grading supplies a sandbox, and the self-check plain processes."""

import sys
from typing import Any, Literal, Protocol

from ..results import Cell
from .notes import Notes

Cause = Literal["time", "memory", "disk", "processes", "output", "death"]

SYSTEM_CAN_FORK = sys.platform == "linux"


class KernelLost(Exception):
    """The kernel is gone, or must not be used again."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


class Kernel(Protocol):
    """A process that performs the orders of `actions.py`."""

    seconds: float  # charged for the latest step

    def request(self, allowance: float, payload: bytes, inspect: bool = True) -> bytes:
        """Raises `KernelLost` unless the kernel survives. `inspect` ends the processes that it started."""

    @property
    def close(self) -> Any: ...


class Host(Protocol):
    """Starts the processes for one notebook, and runs its cells in them."""

    can_fork: bool  # whether a kernel may make a copy of itself
    shares_copies: bool  # whether its kernels know the order `shared`, by which one copy serves many experiments
    tests_have_own_folder: bool  # if not, tests run in the notebook's folder

    def start_kernel(self) -> Kernel:
        """A new process for the notebook."""

    def start_tester(self) -> Kernel:
        """A new process for the instructor's tests."""

    def run_cell(self, kernel: Any, number: int, cell: Cell, allowance: float, notes: Notes | None) -> Any:
        """Run a cell in a kernel from `start_kernel`, and return the kernel's report, for `Notes.add_report`.

        `notes` is None in a replay, of which nothing is shown. Otherwise the host may put the outputs into `cell`.
        """

    def describe_limit(self, cause: Cause) -> str:
        """What the notebook did to lose its kernel, such as "crashed the kernel". The cause is never time."""
