"""Which parts of the file system a notebook may read."""

import importlib.machinery
import importlib.metadata
import os
import site
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.stages.course.folder import COURSE_PACKAGES, PACKAGE

_SYSTEM = [
    *(f"{top}/{name}" for top in ("", "/usr", "/usr/local") for name in ("bin", "lib", "lib64")),
    *(f"/usr/share/{name}" for name in ("fonts", "locale")),
    *(f"/etc/{name}" for name in ("ld.so.cache", "localtime", "fonts", "mime.types")),
    *(f"/proc/{name}" for name in ("cpuinfo", "meminfo", "stat")),
    "/sys/devices/system/cpu",
    "/dev/urandom",
    "/dev/zero",
]
# The engine's code that runs inside a kernel. It holds nothing of any course.
_IN_KERNEL = ("portable", "stages/execution", "stages/repair")


def library_folders() -> list[str]:
    """The folders on our import path that hold installed packages, as opposed to somebody's project."""
    known = {*site.getsitepackages(), site.getusersitepackages()}
    names = ("site-packages", "dist-packages")
    installed = (path for path in sys.path if path and os.path.isdir(path))
    return [p for p in installed if p in known or os.path.basename(p) in names or any(Path(p).glob("numpy-*-info"))]


def beyond_a_kernel(modules: Iterable[str]) -> list[str]:
    """Those of the top-level modules that are not installed, or lie where no kernel looks, as on PYTHONPATH."""

    def is_in_a_library(module: str) -> bool:
        spec = importlib.machinery.PathFinder.find_spec(module)
        places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        return any(Path(place).is_relative_to(folder) for place in places for folder in library_folders())

    kept_away = {PACKAGE.name, *COURSE_PACKAGES}  # on purpose, so their absence excuses nothing
    return sorted(module for module in modules if module not in kept_away and not is_in_a_library(module))


def installed_courses(packages: Sequence[Path] = ()) -> list[Path]:
    """Every copy of the bundled course in this or a neighbouring Python installation, or among `packages`."""
    prefixes = {sys.prefix, sys.base_prefix, "/usr", "/usr/local"}
    others = [found for prefix in prefixes for found in Path(prefix).glob("lib*/python3*/*-packages/grader/bundled")]
    ours = [Path(folder, "grader", "bundled") for folder in [*library_folders(), *map(str, packages)]]
    return [path for path in [*ours, *others] if path.is_dir()]


def readable_paths(private: Iterable[Path], packages: Sequence[Path] = ()) -> tuple[list[str], list[str]]:
    """Paths that may be read whole, and folders that may only be listed.

    Landlock can only allow, so a folder with something private inside is allowed entry by entry.
    """
    python = [sysconfig.get_path("stdlib"), *library_folders(), *map(str, packages)]
    for prefix in {sys.prefix, sys.base_prefix}:
        # Not the prefix itself: people make virtual environments in their home or course folder.
        python += [os.path.join(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    python += [*zoneinfo.TZPATH, *_shared_package_data()]  # conda keeps time zones of its own
    roots = {Path(path).resolve() for path in [*_SYSTEM, *python, *(str(PACKAGE / part) for part in _IN_KERNEL)]}
    hidden = {path.resolve() for path in [*private, *installed_courses(packages)]}
    readable = {str(path) for root in roots if root.exists() for path in _around(root, hidden)}
    listable = [str(path) for folder in python if str(path := Path(folder).resolve()) not in readable]
    return sorted(readable), [folder for folder in listable if os.path.basename(folder).endswith("-packages")]


def _shared_package_data() -> Iterator[str]:
    """The files that a package installed under `share/<its name>`, and may read when it is imported.

    Not the folders: nbgrader, for one, collects students' work in `share/nbgrader`.
    """
    for shared in Path(sys.prefix).glob("share/*/"):
        for package in importlib.metadata.distributions(name=shared.name, path=library_folders()):
            outside = (os.path.abspath(file.locate()) for file in package.files or () if file.parts[0] == "..")
            yield from (path for path in outside if Path(path).is_relative_to(shared))


def _around(path: Path, hidden: set[Path]) -> Iterator[Path]:
    if path in hidden:
        return
    if not any(path in secret.parents for secret in hidden):
        yield path
        return
    for entry in path.iterdir():
        if not entry.is_symlink():  # a link is readable where its target is
            yield from _around(entry, hidden)
