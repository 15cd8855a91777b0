"""Writing a released folder and its zip, over nothing but an earlier release that nobody has changed."""

from dataclasses import dataclass
from pathlib import Path

from grader.commands.release.contents import released_files
from grader.portable.cell_running.budget import DEFAULT_TIMEOUT
from grader.portable.errors import UsageError
from grader.portable.student.handout import MANIFEST, Handout
from grader.stages.course.folder import COURSE_PACKAGES, Course
from grader.stages.course.loading import load_assignment, load_data
from grader.stages.files import checksum, write_atomically, zipped

_ZIP_COMMENT = b"written by grade release"


@dataclass(frozen=True)
class Release:
    """What `release` wrote."""

    folder: Path
    archive: Path
    data_note: str
    other_files: list[str]  # what else lies in the folder; none of it is in the zip


def release(
    course: Course, name: str, out: Path, data_file: Path | None = None, timeout: float = DEFAULT_TIMEOUT
) -> Release:
    """Write the students' folder to `out`, and its zip beside it. Nothing is written if a file would be lost."""
    course.require(name)
    folder = out.resolve()
    _refuse_unfit(course, folder)
    archive = folder.with_name(f"{folder.name}.zip")
    assignment = load_assignment(course, name)
    data = load_data(course, assignment, data_file)
    files = released_files(course, assignment, data, archive.name, timeout)

    earlier = _earlier_files(folder, name)
    _refuse_overwriting(folder, archive, files, earlier)
    for stale in earlier.difference(files):
        (folder / stale).unlink()
    # The manifest comes last, so a run that is cut short can simply be repeated.
    for path, content in files.items():
        write_atomically(folder / path, content)
    members = ((f"{name}/{path}", content) for path, content in sorted(files.items()))
    write_atomically(archive, zipped(members, comment=_ZIP_COMMENT))
    ours = {path.partition("/")[0] for path in files} | {"__pycache__"}
    other_files = sorted(path.name for path in folder.iterdir() if path.name not in ours and path.name[0] != ".")
    return Release(folder, archive, data.note, other_files)


def _refuse_unfit(course: Course, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but --out must be a folder")
    inside = any(folder.is_relative_to(course.root / package) for package in COURSE_PACKAGES)
    if inside or course.root.is_relative_to(folder):
        raise UsageError(f"{folder} would mix the students' files with the course's solutions: choose another --out")


def _earlier_files(folder: Path, name: str) -> set[str]:
    """The files of an earlier release that are still as it wrote them."""
    if not (folder / MANIFEST).exists():
        return set()
    earlier = Handout.read(folder)
    if earlier.assignment != name:
        raise UsageError(f"{folder} holds the release of {earlier.assignment}: give each assignment its own --out")
    inside = [path for path in earlier.files if (folder / path).resolve().is_relative_to(folder)]
    unchanged = [path for path in inside if checksum(folder / path) == earlier.files[path]]
    return {MANIFEST, *unchanged}


def _refuse_overwriting(folder: Path, archive: Path, files: dict[str, bytes], earlier: set[str]) -> None:
    for path, content in files.items():
        file = folder / path
        if path not in earlier and file.exists() and not (file.is_file() and file.read_bytes() == content):
            raise UsageError(f"{file} is not as a release left it, and would be lost: move it, or choose another --out")
    if archive.exists() and not (archive.is_file() and archive.read_bytes().endswith(_ZIP_COMMENT)):
        raise UsageError(f"{archive} is not a release, and would be lost: move it, or choose another --out")
