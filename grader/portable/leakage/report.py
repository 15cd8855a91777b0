"""The outcome of an investigation, whether of a time series or of a table."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..results import Finding
from .watching.records import Undecidable


@dataclass
class Report:
    """What the experiments showed. Without findings, the program is clean only if there are no doubts either."""

    findings: list[Finding] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # clauses that say what could not be examined
    notes: list[str] = field(default_factory=list)  # whole sentences on what may be a leak, and may be honest

    @contextlib.contextmanager
    def doubting(self) -> Iterator[None]:
        """An experiment that cannot be settled leaves a doubt, and the others go on."""
        try:
            yield
        except Undecidable as doubt:
            self.doubts.append(str(doubt))
