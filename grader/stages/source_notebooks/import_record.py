"""What `grade import` learnt about an assignment, kept beside its notebooks. An assignment need not have one."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from grader.stages.files import checksum, write_atomically
from grader.stages.source_notebooks.records import SourceFault

RECORD_FILE = "grade-import.json"
FORMAT = 1


@dataclass
class ImportRecord:
    """The contents of `grade-import.json`. For a folder without one, `read` gives an empty record."""

    format: int = FORMAT
    source: str = ""  # the folder that the files were copied from
    in_kernel: dict[str, list[int]] = field(default_factory=dict)  # by question: the tests, from 1, that run there
    done_without: list[str] = field(default_factory=list)  # absent packages that the solution passed without
    copied: dict[str, str] = field(default_factory=dict)  # each file's SHA-256, to tell later whether it was edited
    earlier_cells: list[str] = field(default_factory=list)  # digests of the cells that students may have been given

    @classmethod
    def read(cls, folder: Path) -> "ImportRecord":
        if not (path := folder / RECORD_FILE).is_file():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise SourceFault(f"{path} has format {stored['format']}, and this grader reads {FORMAT}: upgrade it")
            return cls(**stored)
        except (ValueError, TypeError, KeyError):
            raise SourceFault(f"{path} is damaged: delete it, and run `grade import` on {folder}") from None

    def write(self, folder: Path) -> None:
        write_atomically(folder / RECORD_FILE, json.dumps(asdict(self), indent=1) + "\n")

    def changed_originals(self, folder: Path) -> list[Path]:
        """The notebooks that were edited where they came from, and now differ from the course's copies."""
        originals = {name: Path(self.source, name) for name in self.copied if name.endswith(".ipynb") and self.source}
        return [
            path
            for name, path in originals.items()
            if path.is_file() and checksum(path) not in (self.copied[name], checksum(folder / name))
        ]
