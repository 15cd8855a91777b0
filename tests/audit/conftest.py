"""Set AUDIT_PACKAGES to a folder of other package versions, to try the audits with those.

The tests of what today's libraries reject then fail, as they should.
"""

import os
from pathlib import Path

import pytest

from grader.commands.audit.auditor import LIMITS
from grader.commands.audit.notebooks import audit_notebook
from grader.commands.audit.options import Options
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.settings import LaunchSettings
from grader.stages.intake import Work
from tests.support import code


@pytest.fixture(scope="package")
def audit_launcher():
    packages = [Path(folder)] if (folder := os.environ.get("AUDIT_PACKAGES")) else []
    with Launcher(LaunchSettings(limits=LIMITS, packages=packages)) as launcher:
        yield launcher


@pytest.fixture(scope="package")
def audit_cells(audit_launcher):
    def run(*sources, files=None, **options):
        return audit_notebook(audit_launcher, "", Work(code(*sources), files or {}), Options(**options))

    return run
