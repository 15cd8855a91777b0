"""Auditing every notebook under a path, several at a time."""

import contextlib
import os
import queue
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tqdm import tqdm

from grader.commands.audit.auditor import Auditor, auditors
from grader.commands.audit.options import Options
from grader.commands.audit.projects import Project, find_projects
from grader.commands.audit.result import Audit
from grader.portable.results import Cell
from grader.stages.execution.limits import ONE_THREAD


def audit_all(
    path: Path, data: Path | None, options: Options, sandbox: bool, jobs: int, exclude: Sequence[Path] = ()
) -> Iterator[tuple[Audit, list[Cell]]]:
    """Each notebook's audit and cells, in the order of the students' names."""
    os.environ.update(ONE_THREAD)
    projects = find_projects(path, data, [*exclude, *options.fallback_packages])
    jobs = min(jobs, len(projects)) or 1
    idle: queue.SimpleQueue[Auditor] = queue.SimpleQueue()

    def audit_project(project: Project) -> list[tuple[Audit, list[Cell]]]:
        auditor = idle.get()
        try:
            return [(auditor.audit(name, work), work.cells) for name, work in project.notebooks()]
        finally:
            idle.put(auditor)

    with contextlib.ExitStack() as stack:
        for auditor in stack.enter_context(auditors(options, sandbox, jobs, private=[path.resolve()])):
            idle.put(auditor)
        threads = ThreadPoolExecutor(jobs)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        waiting = [threads.submit(audit_project, project) for project in projects]
        hidden = len(projects) == 1 or not sys.stderr.isatty()
        for _ in tqdm(as_completed(waiting[:]), "Auditing", len(waiting), leave=False, disable=hidden, unit="project"):
            while waiting and waiting[0].done():
                yield from waiting.pop(0).result()
