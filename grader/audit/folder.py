"""Auditing every notebook under a path."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.execution.launcher import Launcher, LaunchFailure, start_supervisors
from grader.execution.limits import ONE_THREAD
from grader.execution.settings import LaunchSettings
from grader.intake import Work, find_submissions, open_bundle

if TYPE_CHECKING:
    from grader.audit.notebooks import Audit


def audit_all(
    path: Path, data: Path, columns: tuple[str, str, str | None], timeout: float, sandbox: bool
) -> Iterator["Audit"]:
    os.environ.update(ONE_THREAD)
    intake = find_submissions(path, exclude=[data])
    settings = LaunchSettings(sandbox, [path.resolve()])
    supervisor = next(iter(start_supervisors(settings, 1)), None)  # it warms up during the imports below
    from grader.audit.notebooks import Audit, audit_notebook
    from grader.audit.pricefile import Columns, PriceFile

    with Launcher(settings, supervisor) as launcher:
        prices = PriceFile(data, Columns(*columns))
        for submission in intake.submissions:
            bundle, student = submission.read(), submission.origin.student
            works: dict[str, Work] = {}
            for name, content in bundle.notebooks.items():
                label = name if Path(name).stem == student else f"{student}/{name}"
                works[label] = open_bundle(replace(bundle, notebooks={name: content}), ())
            for label, work in sorted((works or {student: open_bundle(bundle, ())}).items()):
                try:
                    audit = audit_notebook(launcher, label, work, prices, timeout)
                except LaunchFailure as failure:
                    audit = Audit(label, doubts=[str(failure)])
                yield replace(audit, protection=launcher.protection)
