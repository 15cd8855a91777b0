"""The outcome of an investigation, whether of a time series or of a table."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..results import Finding
from .kinds import HONEST_IN_VALIDATION
from .watching.records import Doubt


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
        except Doubt as doubt:
            self.doubts.append(str(doubt))

    @property
    def could_be_validation(self) -> bool:
        """Whether any finding would be honest if the rows that it calls a test were validation."""
        return any(leak.kind in HONEST_IN_VALIDATION for leak in self.findings)

    def spare_validation(self, why: str) -> None:
        """The real test may have been missed, for this reason. So those findings give way to a doubt."""
        if self.could_be_validation:
            self.findings = [leak for leak in self.findings if leak.kind not in HONEST_IN_VALIDATION]
            self.doubts.append(why)
