"""Auditing every notebook under a path, several at a time."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from grader.commands.audit.auditor import Auditor, auditors
from grader.commands.audit.options import Options
from grader.commands.audit.projects import Project, find_projects
from grader.commands.audit.result import Audit
from grader.portable.results import Cell
from grader.stages.execution.limits import ONE_THREAD
from grader.stages.execution.worker_threads import submitting_to, usable_cores


def audit_all(
    path: Path, data: Path | None, options: Options, sandbox: bool, jobs: int | None, exclude: Sequence[Path] = ()
) -> Iterator[tuple[Audit, list[Cell]]]:
    """Each notebook's audit and cells, in the order of the students' names."""
    os.environ.update(ONE_THREAD)
    projects = find_projects(path, data, [*exclude, *options.fallback_packages], partial(print, file=sys.stderr))
    jobs = min(jobs or usable_cores(), len(projects)) or 1
    with (
        auditors(options, sandbox, jobs, private=[path.resolve()]) as team,
        submitting_to(team, _audit_project) as submit,
    ):
        waiting = list(map(submit, projects))
        hidden = len(projects) == 1 or not sys.stderr.isatty()
        for _ in tqdm(as_completed(waiting[:]), "Auditing", len(waiting), leave=False, disable=hidden, unit="project"):
            while waiting and waiting[0].done():
                yield from waiting.pop(0).result()


def _audit_project(auditor: Auditor, project: Project) -> list[tuple[Audit, list[Cell]]]:
    student = project.submission.origin.name
    return [(replace(auditor.audit(name, work), student=student), work.cells) for name, work in project.notebooks()]
