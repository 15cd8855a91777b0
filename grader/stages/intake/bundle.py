"""Reading one student's files into memory, within the limits."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from grader.portable.results import Origin
from grader.stages.intake import limits
from grader.stages.intake.entries import RELEASED_SCRIPTS, Entry, moved, zip_entries
from grader.stages.intake.ipynb import PARSED_WHOLE_BYTES, without_outputs
from grader.stages.intake.limits import Unreadable, megabytes

DOCUMENTS = {".pdf", ".html", ".htm", ".doc", ".docx", ".odt", ".rtf", ".pages", ".rar", ".7z", ".tar", ".tgz"}
# Students choose the names and the number of their files, and a message must stay short whatever they are.
_NAMES_LISTED = 5
_NAME_CHARACTERS = 200
# A larger notebook loses its outputs as soon as it is read, so that what is passed between processes stays small.
_PASSED_WHOLE_BYTES = 4 * PARSED_WHOLE_BYTES


@dataclass
class Bundle:
    """One student's files, by their paths in the submission."""

    notebooks: dict[str, bytes] = field(default_factory=dict)  # the newest first
    helpers: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    refusal: str = ""  # why nothing can be graded, if that is so
    documents: list[str] = field(default_factory=list)  # the names of PDFs and the like, which no mark depends on

    @property
    def scripts(self) -> dict[str, bytes]:
        return {name: data for name, data in self.helpers.items() if name.lower().endswith(".py")}

    @property
    def digest(self) -> str:
        """Changes when the work does. Neither file times nor an LMS's names are part of it."""
        files = [*self.notebooks.items(), *sorted(self.helpers.items())]
        hashes = [(name, hashlib.sha256(data).hexdigest()) for name, data in files]
        return hashlib.sha256(ascii((hashes, self.notes, self.refusal)).encode()).hexdigest()


@dataclass
class Submission:
    """One student's files, listed but not yet read."""

    origin: Origin
    entries: Sequence[Entry] = field(repr=False)
    notes: Sequence[str] = ()

    def read(self) -> Bundle:
        """Never raises for a student's bad file: the bundle then carries the refusal."""
        reader = _Reader()
        try:
            bundle = reader.bundle(self.entries)
        except Unreadable as cause:
            bundle = Bundle(refusal=f"The submission was refused: {cause}.")
        bundle.notes[:0] = self.notes
        return bundle


def listed(names: Sequence[str], most: int = _NAMES_LISTED) -> str:
    """Names for a message: the first few, and a count of the rest."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(name[:_NAME_CHARACTERS] for name in names[:most]) + more


class _Reader:
    """Reads one submission, and keeps count of what is left of its limits."""

    def __init__(self) -> None:
        self.bytes_left = limits.STUDENT_BYTES
        self.zips_left = limits.STUDENT_ZIPS
        self.skipped: dict[str, list[str]] = {}  # names by cause

    def bundle(self, entries: Sequence[Entry]) -> Bundle:
        _refuse_unsafe(entries)
        files = list(self._files(entries, depth=0))
        bundle = Bundle(self._notebooks([entry for entry in files if entry.is_notebook]))
        others = [entry for entry in files if not entry.is_notebook]
        if bundle.notebooks or any(entry.is_script for entry in others):
            bundle.helpers = self._helpers(others)
            bundle.documents = [entry.name for entry in others if entry.suffix in DOCUMENTS]
        notes = [f"{listed(names)} was not used: {cause}." for cause, names in self.skipped.items()]
        if bundle.notebooks or bundle.scripts:
            bundle.notes = notes
        else:
            only = f", only {listed([entry.name for entry in others])}" if others else ""
            bundle.refusal = " ".join([f"No {'usable ' if notes else ''}notebook was handed in{only}.", *notes])
        return bundle

    def _skip(self, entry: Entry, cause: object) -> None:
        self.skipped.setdefault(str(cause), []).append(entry.name)

    def _read(self, entry: Entry, limit: int) -> bytes:
        if entry.size <= limit:  # a larger file is refused unread, and so uses none of the student's bytes
            if entry.size > self.bytes_left:
                raise Unreadable(f"the submission unpacks to more than {megabytes(limits.STUDENT_BYTES)}")
            self.bytes_left -= entry.size
        return entry.read(limit)

    def _files(self, entries: Sequence[Entry], depth: int) -> Iterator[Entry]:
        for entry in entries:
            if entry.kind == "skipped":
                self._skip(entry, entry.cause)
            elif entry.kind == "file" and entry.suffix != ".zip":
                yield entry
            elif entry.kind == "file":
                try:
                    inside = self._unzip(entry, depth)
                except Unreadable as cause:
                    self._skip(entry, cause)
                else:
                    yield from self._files(inside, depth + 1)

    def _unzip(self, archive: Entry, depth: int) -> list[Entry]:
        if depth >= limits.ZIP_DEPTH:
            raise Unreadable(f"it is inside {limits.ZIP_DEPTH} other zips")
        if not self.zips_left:
            raise Unreadable(f"the submission holds more than {limits.STUDENT_ZIPS} zips")
        self.zips_left -= 1
        inside = zip_entries(io.BytesIO(self._read(archive, limits.FILE_BYTES)), limits.STUDENT_INDEX_BYTES)
        _refuse_unsafe(inside)
        if sum(entry.size for entry in inside) > limits.STUDENT_BYTES:
            largest = max(inside, key=lambda entry: entry.size).name
            raise Unreadable(f"it unpacks to more than {megabytes(limits.STUDENT_BYTES)} (most of all {largest})")
        return [moved(entry, archive.parts + entry.parts) for entry in inside]

    def _notebooks(self, entries: list[Entry]) -> dict[str, bytes]:
        notebooks: dict[str, bytes] = {}
        room = limits.SOURCE_BYTES + limits.PICTURES_BYTES + limits.HELPERS_BYTES
        for number, entry in enumerate(sorted(entries, key=lambda entry: (-entry.modified, entry.parts))):
            try:
                if number >= limits.STUDENT_NOTEBOOKS or room < 0:
                    raise Unreadable("there are too many newer notebooks")
                data = self._read(entry, limits.FILE_BYTES)
                notebooks[entry.name] = without_outputs(data) if len(data) > _PASSED_WHOLE_BYTES else data
                room -= len(notebooks[entry.name])
            except Unreadable as cause:
                self._skip(entry, cause)
        return notebooks

    def _helpers(self, entries: list[Entry]) -> dict[str, bytes]:
        helpers: dict[str, bytes] = {}
        room = limits.HELPERS_BYTES
        # Code first, so that data never crowds it out.
        for entry in sorted(entries, key=lambda entry: (entry.suffix != ".py", entry.size, entry.parts)):
            if entry.suffix in DOCUMENTS:
                continue
            try:
                if len(helpers) >= limits.HELPERS or room < entry.size <= limits.HELPER_BYTES:
                    raise Unreadable(f"helpers are limited to {limits.HELPERS} and {megabytes(limits.HELPERS_BYTES)}")
                data = self._read(entry, limits.HELPER_BYTES)
            except Unreadable as cause:
                self._skip(entry, cause)
                continue
            is_from_release = entry.parts[-1] in RELEASED_SCRIPTS and b"selfcheck" in data
            if not is_from_release:
                helpers[entry.name] = data
                room -= len(data)
        return helpers


def _refuse_unsafe(entries: Sequence[Entry]) -> None:
    if unsafe := next((entry for entry in entries if entry.kind == "unsafe"), None):
        raise Unreadable(unsafe.cause[: limits.CAUSE_CHARACTERS])
    if len(entries) > limits.STUDENT_FILES:
        raise Unreadable(f"it holds more than {limits.STUDENT_FILES:,} files")
