"""A released folder, as the self-check reads it."""

import functools
import importlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..checks.judging import Case, Check, Experiment
from ..errors import UsageError
from ..wire.calls import MAX_REQUEST_BYTES, Calls
from ..wire.decoding import decode
from ..wire.encoding import encode
from ..wire.values import Refused

FORMAT = 1
PACKAGE = "selfcheck"  # never `grader`: it must not pass for the instructor's package, or be shadowed by it
MANIFEST = f"{PACKAGE}/release.json"

FunctionName = tuple[str, str, dict[str, Any]]  # a module of the copied package, a name in it, and fixed keywords
_DAMAGED = "Download the assignment's folder again, and copy your notebook into it"


@dataclass(frozen=True)
class PublicQuestion:
    id: str
    parameters: list[str]
    cases: list[Case]
    experiment_cases: list[tuple[Any, ...]]
    check_name: FunctionName
    experiment_name: FunctionName | None
    hints: dict[str, str]
    shows_expected: bool  # false where `expected` is material for the check, and no answer

    @property
    def check(self) -> Check:
        return _function(*self.check_name)

    @property
    def experiment(self) -> Experiment | None:
        return _function(*self.experiment_name) if self.experiment_name else None

    def to_bytes(self) -> bytes:
        cases = [(case.args, isinstance(case.args, Calls), case.expected) for case in self.cases]
        return encode({**vars(self), "cases": cases}, MAX_REQUEST_BYTES)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PublicQuestion":
        fields = decode(data, MAX_REQUEST_BYTES)
        cases = [Case(Calls(*args) if several else args, expected) for args, several, expected in fields["cases"]]
        return cls(**{**fields, "cases": cases})


def _function(module: str, name: str, keywords: dict[str, Any]) -> Callable[..., Any]:
    return functools.partial(getattr(importlib.import_module(f"..{module}", __package__), name), **keywords)


def cases_file(question: str) -> str:
    return f"{PACKAGE}/cases/{question}.bin"


@dataclass(frozen=True)
class Handout:
    folder: Path
    assignment: str
    questions: list[str]
    written: dict[str, str]  # the text that starts each written answer's cell
    placeholder: str
    data: list[str]
    timeout: float
    watches_fits: bool
    files: dict[str, str]  # the SHA-256 of every other file, so that a later release can tell its own from edits

    def manifest(self) -> str:
        fields = {name: value for name, value in vars(self).items() if name != "folder"}
        return json.dumps({"format": FORMAT, **fields}, indent=1) + "\n"

    @classmethod
    def read(cls, folder: Path) -> "Handout":
        path = folder / MANIFEST
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format")) > FORMAT:
                raise UsageError(f"{path} has format {version}, but this version reads only up to {FORMAT}")
            return cls(folder, **fields)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UsageError(f"{path} is missing or damaged. {_DAMAGED}") from error

    def question(self, id: str) -> PublicQuestion:
        """Read afresh each time, so that nothing done to a case outlives one check."""
        try:
            return PublicQuestion.from_bytes(self.content(cases_file(id)))
        except Refused as error:
            raise UsageError(f"{self.folder / cases_file(id)} is damaged. {_DAMAGED}") from error

    def content(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise UsageError(f"{self.folder / name} cannot be read. {_DAMAGED}") from error
