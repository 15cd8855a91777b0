"""The notebooks under a path, each with the files that it may read or import."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.commands.audit.modules import add_modules, sources_of
from grader.commands.audit.shared_files import separate
from grader.commands.audit.surroundings import DATA_FILE, USUAL_FOLDER, files_around
from grader.portable.errors import UsageError
from grader.stages.intake import Submission, Unreadable, Work, find_submissions, open_bundle
from grader.stages.intake.bundle import listed
from grader.stages.intake.entries import Entry, printable

MOST_FILE_BYTES = 128 * 2**20
_MOST_NAMED_BYTES = 256 * 2**20  # of the files whose names a notebook spells out
_MOST_OTHER_BYTES = 32 * 2**20  # of the rest, which it may reach through a pattern or a variable
_MOST_FILES = 500  # of each of those two kinds


@dataclass
class Project:
    """One student's files. `nearby` may be read too: the files beside a lone notebook, or those that a class shares."""

    submission: Submission
    nearby: Sequence[Entry]
    data: Path | None

    def notebooks(self) -> Iterator[tuple[str, Work]]:
        bundle, student = self.submission.read(), self.submission.origin.student
        if not bundle.notebooks:
            yield student, open_bundle(bundle, ())
        for name, content in sorted(bundle.notebooks.items()):
            work = open_bundle(replace(bundle, notebooks={name: content}), ())
            add_modules(work, [*self.submission.entries, *self.nearby])
            self._add_data(work)
            yield name if Path(name).stem == student else f"{student}/{name}", work

    def _add_data(self, work: Work) -> None:
        text = _letters(" ".join(sources_of(work)))
        own = {Path(name).name for name in work.files}
        waiting = [
            e for e in [*self.submission.entries, *self.nearby] if DATA_FILE.search(e.name) and e.parts[-1] not in own
        ]
        named = [entry for entry in waiting if _letters(Path(entry.name).stem) in text]
        others = [entry for entry in waiting if entry not in named and _is_within_reach(entry, text)]
        for entries, room in ((named, _MOST_NAMED_BYTES), (others, _MOST_OTHER_BYTES)):
            for entry in entries[:_MOST_FILES]:
                name = entry.name.removeprefix("../")
                try:
                    if name not in work.files and (entry.size <= room or entry.size > MOST_FILE_BYTES):
                        work.files[name] = entry.read(MOST_FILE_BYTES)
                        room -= entry.size
                except Unreadable as cause:
                    work.notes += [f"`{name}` was left out, as {cause}."] if entry in named else []
        if self.data:
            rivals = [name for name in work.files if Path(name).name.casefold() == self.data.name.casefold()]
            work.files = {name: content for name, content in work.files.items() if name not in rivals}
            work.files[self.data.name] = self.data.read_bytes()


def find_projects(
    path: Path, data: Path | None, exclude: Sequence[Path], tell: Callable[[str], None] = lambda _: None
) -> list[Project]:
    """`data` is a file that every notebook gets, in the place of any of its own with that name.

    `tell` is given what the instructor should know about how a class's folder was read.
    """
    if data and not data.is_file():
        raise UsageError(f"no such data file: {data}")
    if data and data.stat().st_size > MOST_FILE_BYTES:
        raise UsageError(f"{data} is larger than {MOST_FILE_BYTES // 2**20} MB: cut it down to the rows in use")
    intake = find_submissions(path, exclude=[*exclude, *filter(None, [data])])
    first = intake.submissions[0]
    if not path.is_dir() and any(entry.is_notebook and entry.name == path.name for entry in first.entries):
        return [Project(first, list(files_around(path.resolve())), data)]
    students, shared = separate(intake)
    if not students:
        raise UsageError(f"no notebooks in {path}")
    if names := sorted({entry.parts[0] for entry in shared}):
        tell(f"These are taken as the whole class's files, and not as a student's: {printable(listed(names))}.")
    return [Project(submission, shared, data) for submission in students]


def _is_within_reach(entry: Entry, text: str) -> bool:
    """Whether a file lies below the notebook, or in a usual folder of its project whose whole path it spells out."""
    start, *folders = entry.parts[:-1] or [""]
    return start != ".." or bool(folders and USUAL_FOLDER.fullmatch(folders[0]) and _letters("".join(folders)) in text)


def _letters(text: str) -> str:
    return re.sub(r"\(\d+\)|%20|[\W_]", "", text.casefold())
