"""Telling whether marks could have changed, without loading an assignment or a numeric library."""

import hashlib
import importlib.metadata
import sys

from grader.course.folder import PACKAGE
from grader.errors import UsageError
from grader.run.job import Job

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "tables", "matplotlib", "ipython", "ipykernel")


def versions() -> dict[str, str]:
    """The software on which a mark depends. The grader's version is a hash of its code."""
    code = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).parts[0] != "bundled":
            code.update(path.read_bytes())
    return {
        "python": "{}.{}".format(*sys.version_info),
        "grader": code.hexdigest()[:12],
        **{library: importlib.metadata.version(library) for library in _LIBRARIES},
    }


def job_fingerprint(job: Job) -> str:
    data = ""
    if job.data_file:
        if not job.data_file.is_file():
            raise UsageError(f"no such data file: {job.data_file}")
        with job.data_file.open("rb") as stream:
            data = hashlib.file_digest(stream, "sha256").hexdigest()
    rules = (job.timeout, job.budget, job.launch.limits, job.launch.sandbox)
    parts = (job.assignment, job.course.digest(job.assignment), job.secret, data, rules, versions())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
