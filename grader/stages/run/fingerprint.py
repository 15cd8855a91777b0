"""Telling whether marks could have changed, without loading an assignment or a numeric library."""

import hashlib
import importlib.metadata
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.portable.errors import UsageError
from grader.stages.course.folder import PACKAGE
from grader.stages.files import checksum
from grader.stages.run.job import Job

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "tables", "matplotlib", "ipython", "ipykernel")


def versions(packages: Iterable[str] = ()) -> dict[str, str]:
    """The software that a cluster's workers must share, with the assignment's own `packages`, as pip names them.

    The grader's version is a hash of its code.
    """
    code = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).parts[0] != "bundled":
            code.update(path.read_bytes())
    return {
        "python": "{}.{}".format(*sys.version_info),
        "grader": code.hexdigest()[:12],
        **{library: _version_of(library) for library in (*_LIBRARIES, *packages)},
    }


def _version_of(package: str) -> str:
    return next((found.version for found in importlib.metadata.distributions(name=package)), "(not installed)")


def installed_packages() -> list[str]:
    """Every package with its version, since a notebook may import any. The names of its folders give both."""
    folders = (Path(entry) for entry in sys.path if entry and Path(entry) != Path.cwd())
    return sorted(path.name for folder in folders for path in folder.glob("*.*-info"))


def secret_fingerprint(job: Job) -> str:
    """Tells one secret from another without revealing either."""
    return hashlib.sha256(f"{job.assignment} {job.secret}".encode(errors="replace")).hexdigest()[:16]


def job_fingerprint(job: Job) -> str:
    """Changes whenever anything but the submission itself could change a mark."""
    if job.data_file and not job.data_file.is_file():
        raise UsageError(f"no such data file: {job.data_file}")
    data = checksum(job.data_file) if job.data_file else ""
    rules = (job.timeout, job.budget, job.launch.limits, job.launch.sandbox, job.repair)
    parts = (
        job.assignment,
        job.course.digest(job.assignment),
        job.secret,
        data,
        rules,
        versions(),
        installed_packages(),
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
