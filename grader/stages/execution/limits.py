"""What one submission may use. `docs/security.md` explains each limit."""

from dataclasses import dataclass

MB = 2**20

START_SECONDS = 600  # for a process of ours to start; imports from a network disk can take minutes
STOP_SECONDS = 60  # for a killed kernel to be gone, after which the fault is the machine's

ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")]
    + ["VECLIB_MAXIMUM_THREADS", "BLOSC_NTHREADS"],
    "1",
)
# Python orders a set of strings anew in each process. An answer key that is made from one must not change with that.
ONE_ORDER_OF_SETS = {"PYTHONHASHSEED": "0"}
# Ample for coursework, and small enough that a notebook on every core cannot exhaust the machine.
MAX_PROCESSES = 16
MAX_THREADS = 96
MAX_OPEN_FILES = 256
MAX_FILES = 5_000

# A step may pass a limit by this much while it runs, so the step that is charged is the one that kept the space.
MEMORY_HEADROOM = 128 * MB
DISK_HEADROOM = 64 * MB

# More output than this would make a feedback page slow to open, and nobody would read it.
MAX_CELL_CHARACTERS = 20_000
MAX_CELL_OUTPUTS = 50
MAX_OUTPUT_BYTES = 3 * MB
MAX_NOTEBOOK_OUTPUT_BYTES = 12 * MB


@dataclass(frozen=True)
class Limits:
    """The limits that an instructor can change, in bytes."""

    memory: int = 2048 * MB  # on top of Python and the libraries
    disk: int = 256 * MB
