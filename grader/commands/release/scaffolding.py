"""Starting points for an author: a copy of the bundled course, and a new assignment. Neither overwrites anything."""

import keyword
import shutil
import tempfile
from pathlib import Path

from grader.commands.release.templating import filled_template
from grader.portable.errors import UsageError
from grader.stages.course.folder import COURSE_PACKAGES, Course
from grader.stages.course.secret import keep_out_of_git
from grader.stages.files import write_atomically


def copy_course(folder: Path) -> Course:
    """Copy the bundled course into `folder`, without overwriting anything."""
    course = _own_course(folder)
    _refuse_existing([folder / package for package in COURSE_PACKAGES])
    folder.mkdir(parents=True, exist_ok=True)
    # Copy aside first, so that a full disk leaves no half of a course for the next try to refuse.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft:
        skipped = shutil.ignore_patterns("__pycache__", ".*")
        for package in COURSE_PACKAGES:
            original = Course.bundled().root / package
            shutil.copytree(original, Path(draft, package), ignore=skipped, copy_function=shutil.copyfile)
        for package in COURSE_PACKAGES:
            Path(draft, package).rename(folder / package)
    keep_out_of_git(course)
    return course


def start_assignment(name: str, folder: Path | None) -> list[Path]:
    """Write a new assignment, and return its files. A named folder that is absent or empty becomes a course."""
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name) or name[0] == "_" or name == "checks":
        raise UsageError(f"{name!r} cannot be an assignment's name: start with a letter, and use letters, digits and _")
    if folder is None and not Path("assignments").is_dir():
        raise UsageError("this folder is not a course: give --course DIR (a new DIR will do), or run `grade init DIR`")
    folder = folder or Path()
    course = _own_course(folder)
    is_new = not folder.exists() or (folder.is_dir() and all(path.name[0] == "." for path in folder.iterdir()))
    if not is_new:
        Course.find(folder)  # raises unless it is a course
    package, reference = folder / "assignments" / name, folder / "reference" / f"{name}.py"
    _refuse_existing([package, package.with_suffix(".py"), reference, reference.with_suffix("")])

    title = name.replace("_", " ").capitalize()
    files = {package / "__init__.py": "assignment.py", package / "checks.py": "checks.py", reference: "reference.py"}
    for path, template in files.items():
        write_atomically(path, filled_template(template, name=name, title=title))
    if is_new:
        keep_out_of_git(course)
    return list(files)


def _own_course(folder: Path) -> Course:
    course, bundled = Course(folder.resolve()), Course.bundled()
    if course == bundled or any(course.root.is_relative_to(bundled.root / package) for package in COURSE_PACKAGES):
        raise UsageError(
            f"{course.root} belongs to the bundled course, which an upgrade replaces: use `grade init DIR`"
        )
    return course


def _refuse_existing(paths: list[Path]) -> None:
    for path in paths:
        if path.exists() or path.is_symlink():
            raise UsageError(f"{path} already exists, so nothing was written")
