"""A released folder, as the self-check reads it."""

import json
import urllib.parse
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..cell_running.budget import DEFAULT_TIMEOUT
from ..errors import UsageError
from ..marking.examiner import Arrangement, Examiner
from ..marking.packing import unpack
from ..marking.placing import arrange_like
from ..results import Cell
from ..wire.values import Refused

FORMAT = 2
PACKAGE = "selfcheck"  # never `grader`: it must not pass for the instructor's package, or be shadowed by it
MANIFEST = f"{PACKAGE}/release.json"
LAYOUTS = f"{PACKAGE}/layouts.bin"
STARTERS = f"{PACKAGE}/starters.json"

_DAMAGED = "Download the assignment's folder again, and copy your notebook into it"


def cases_file(question: str) -> str:
    """The path, within a released folder, of one question's public cases."""
    return f"{PACKAGE}/cases/{urllib.parse.quote(question, safe='')}.bin"


@dataclass(frozen=True)
class Handout:
    """What `release.json` says of a released folder.

    A folder in format 1 runs its own copy of the self-check, so only its name and files are ever read here.
    """

    folder: Path
    assignment: str
    files: dict[str, str]  # the SHA-256 of every other file, so that a later release can tell its own from edits
    notebooks: dict[str, list[str]] = field(default_factory=dict)  # the ids of the questions in each starter
    written: list[str] = field(default_factory=list)  # the ids of those that a person marks
    names: list[str] = field(default_factory=list)  # what students define
    packages: list[str] = field(default_factory=list)  # the modules, beyond the usual ones, that grading has
    data: list[str] = field(default_factory=list)  # the names of the data files
    timeout: float = DEFAULT_TIMEOUT
    watches_fits: bool = False  # some question runs leakage experiments
    looks_at_plots: bool = False  # some question may look at a figure
    imported: bool = False  # its source is a notebook, so the release has a layout for each starter

    @property
    def questions(self) -> list[str]:
        return [id for ids in self.notebooks.values() for id in ids]

    def manifest(self) -> str:
        """The text of `release.json`."""
        fields = {name: value for name, value in vars(self).items() if name != "folder"}
        return json.dumps({"format": FORMAT, **fields}, indent=1) + "\n"

    @classmethod
    def read(cls, folder: Path) -> "Handout":
        """The release in this folder. Raises `UsageError`, in words for a student, if it cannot be read."""
        path = folder / MANIFEST
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format")) > FORMAT:
                raise UsageError(f"{path} has format {version}, but this version reads only up to {FORMAT}")
            return cls(folder, fields["assignment"], fields["files"]) if version == 1 else cls(folder, **fields)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UsageError(f"{path} is missing or damaged. {_DAMAGED}") from error

    def examiners(self, ids: list[str]) -> dict[str, Examiner]:
        """The examiners of these questions. They are read afresh, so that no change to a case outlives one check."""
        return {id: self._unpacked(cases_file(id)) for id in ids}

    def starter(self, notebook: str) -> list[Cell]:
        try:
            return [Cell(*cell) for cell in json.loads(self._content(STARTERS))[notebook]]
        except (ValueError, LookupError) as error:
            raise UsageError(f"{self.folder / STARTERS} is damaged. {_DAMAGED}") from error

    def arrange(self, notebook: str, cells: list[Cell]) -> Arrangement:
        """How grading would run these cells, as an answer to the starter of this name."""
        if self.imported:
            layout = self._unpacked(LAYOUTS)[list(self.notebooks).index(notebook)]
            return replace(replace(layout, first_cell="").arrange(cells), opening=layout.first_cell)
        return arrange_like(self.starter(notebook), cells, self.notebooks[notebook])

    def _unpacked(self, name: str) -> Any:
        try:
            return unpack(self._content(name))
        except Refused as error:
            raise UsageError(f"{self.folder / name} is damaged. {_DAMAGED}") from error

    def _content(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise UsageError(f"{self.folder / name} cannot be read. {_DAMAGED}") from error
