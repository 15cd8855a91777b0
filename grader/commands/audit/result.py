"""What the audit of one notebook found."""

from dataclasses import dataclass, field
from typing import Literal

from grader.portable.results import Finding

MissingKind = Literal["package", "file"]


@dataclass(frozen=True)
class Missing:
    """Something that a notebook's models need, and that was not there."""

    kind: MissingKind
    name: str


@dataclass
class Audit:
    """`doubts` say why a leak could have been missed, each as a clause. `notes` are sentences, and decide nothing."""

    notebook: str
    findings: list[Finding] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    runs: int = 0
    protection: str = ""
    notes: list[str] = field(default_factory=list)
    data: list[str] = field(default_factory=list)  # each table that was loaded, in words
    models: list[str] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    failure: str = ""  # the first doubt about a failing cell, which other packages might remove
    student: str = ""  # the name that an LMS gives, where `notebook` has only a number

    @property
    def title(self) -> str:
        return f"{self.notebook} ({self.student})" if self.student else self.notebook

    @property
    def verdict(self) -> Literal["leaking", "clean", "undecided"]:
        return "leaking" if self.findings else "undecided" if self.doubts else "clean"

    @property
    def may_need_other_packages(self) -> bool:
        return self.verdict == "undecided" and bool(self.failure)
