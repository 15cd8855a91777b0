"""What an audit costs, in plain runs of the same notebook. Each side starts from a new Python, in the sandbox.

python -m benchmarks.public_notebooks.cost CLONES OWNER [OWNER ...]

A plain run trains and draws as the notebook says. It is stopped once it has taken as long as the audit did.
"""

import argparse
import csv
import statistics
import subprocess
import sys
import time
from pathlib import Path

from grader.commands.audit.auditor import LIMITS
from grader.commands.audit.projects import find_projects
from grader.portable.leakage.loading import downloads, files, readers
from grader.results import Cell
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.session import Session
from grader.stages.execution.settings import LaunchSettings

FINDING_DATA = f"""\
from {files.__name__} import Files
from {readers.__name__} import Loading
from {downloads.__name__} import answer_downloads
Files().follow_saving()
Loading(Files(), {{}}, None).follow_readers()
answer_downloads(Loading(Files(), {{}}, None))
"""


def audit_seconds(path):
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", "grader", "audit", path], capture_output=True)
    return time.monotonic() - start


def plain_seconds(path, most):
    [(_, work)], start = find_projects(path, None, [])[0].notebooks(), time.monotonic()
    cells = [Cell("code", FINDING_DATA), *work.cells]
    with (
        Launcher(LaunchSettings(fresh=True, limits=LIMITS)) as launcher,
        Session(launcher, cells, work.files, timeout=most, budget=2 * most) as session,  # cells get half the budget
    ):
        session.run_notebook()
    return min(time.monotonic() - start, most)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("owners", nargs="+")
    arguments = parser.parse_args()
    with Path(__file__).with_name("labels.csv").open() as labels:
        paths = {row["repository"].partition("/")[0]: row["path"] for row in csv.DictReader(labels)}
    ratios = []
    for owner in arguments.owners:
        audit = audit_seconds(path := arguments.clones / owner / paths[owner])
        ratios.append(audit / plain_seconds(path, audit))
        print(f"{owner}: {audit:.1f} s, {'at most ' * (ratios[-1] == 1)}{ratios[-1]:.1f} plain runs", flush=True)
    print(f"median: at most {statistics.median(ratios):.1f} plain runs")


if __name__ == "__main__":
    main()
