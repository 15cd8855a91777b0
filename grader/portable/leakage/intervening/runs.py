"""Running a program again, once for each change to its data."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..watching.records import Doubt, Records
from ..watching.schemes import Schemes

MOST_RUNS = 120  # three times what the most involved of our cases needs
# The instructions of the unchanged run, whose answer is the program's own.
CONTROL = {"find_dates": True, "find_categories": True}
_Effect = TypeVar("_Effect")


@dataclass(eq=False)
class Run:
    """What the recorder saw in one run, and a function's forecasts if it returned any."""

    records: Records
    output: np.ndarray | None = None


Perform = Callable[[Any, Mapping[str, Any]], Run]


class Runs:
    """The runs of one program, beginning with the unchanged `control`.

    `perform(change, instructions)` runs the program from a clean state. `change` is None for the real data, and
    `instructions` tell the recorder what to alter or trace. `watching/recorder.py` lists them.
    """

    def __init__(self, perform: Perform) -> None:
        self._perform = perform
        self._runs: dict[Hashable, Run] = {}
        self.count = 0
        self.control = self.run(None, CONTROL)

    @cached_property
    def schemes(self) -> Schemes:
        """How the program judges its models, on the real data."""
        return Schemes(self.control.records)

    def run(self, change: Hashable, instructions: Mapping[str, Any] | None = None) -> Run:
        """The run on changed data. Each is made once, however many rules ask for it."""
        if (key := (change, repr(instructions or {}))) not in self._runs:
            self._runs[key] = self._counted(change, instructions or {})
        return self._runs[key]

    def tampered(self, instructions: Mapping[str, Any]) -> Run:
        """A run on the real data, with these instructions for the recorder. With none, it repeats the control."""
        return self.run(None, instructions)

    def effect_of(
        self, instructions: Mapping[str, Any], compare: Callable[[Records], _Effect | None]
    ) -> _Effect | None:
        """What `compare` finds in the run with these instructions. It must find nothing in a repeat of the control."""
        effect = compare(self.tampered(instructions).records)
        if effect and compare(self.tampered({}).records):
            raise Doubt("two runs on the same data make different models, as with a seed from the clock")
        return effect

    def _counted(self, change: Hashable, instructions: Mapping[str, Any]) -> Run:
        self.count += 1
        if self.count > MOST_RUNS:
            raise Doubt(f"{MOST_RUNS} runs did not settle it")
        return self._perform(change, instructions)
