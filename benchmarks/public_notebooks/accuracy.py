"""How often the audit's verdict on public notebooks agrees with the labels in `labels.csv`.

python -m benchmarks.public_notebooks.accuracy CLONES [--half develop|report] [--fallback-packages DIR] [OWNER ...]

CLONES has a folder for each owner, with that owner's repository at the listed commit. No notebook is kept here.
The labels are model-labelled, from the source alone.
"""

import argparse
import csv
import os
import time
from collections import Counter
from pathlib import Path

from grader.stages.execution.limits import ONE_THREAD

os.environ.update(ONE_THREAD)

from grader.commands.audit.auditor import auditors
from grader.commands.audit.options import Options
from grader.commands.audit.projects import find_projects


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("owners", nargs="*")
    parser.add_argument("--half", choices=["develop", "report"], default="report")
    parser.add_argument("--timeout", type=float, default=120)
    parser.add_argument("--fallback-packages", type=Path, action="append", default=[])
    arguments = parser.parse_intermixed_args()
    options, tally = Options(arguments.timeout, fallback_packages=arguments.fallback_packages), Counter()
    with Path(__file__).with_name("labels.csv").open() as labels, auditors(options, sandbox=True, count=1) as [auditor]:
        for row in csv.DictReader(labels):
            owner = row["repository"].partition("/")[0]
            if owner not in arguments.owners if arguments.owners else row["half"] != arguments.half:
                continue
            [project] = find_projects(arguments.clones / owner / row["path"], None, [])
            [(_, work)], start = project.notebooks(), time.monotonic()
            audit = auditor.audit(owner, work)
            data = "data missing" if row["data"] == "missing" else "data at hand"
            tally[f"{data}, {row['label']}, judged {audit.verdict}"] += 1
            print(f"{owner} ({row['shape']}, {data}): {row['leaks'] or 'honest'}; judged {audit.verdict}", end=" ")
            print(f"in {audit.runs} runs and {time.monotonic() - start:.0f} s")
            fallen_back = [note for note in audit.notes if "with the packages in" in note]
            for line in [*(f"{leak.kind}: {leak.message}" for leak in audit.findings), *audit.doubts, *fallen_back]:
                print(f"    {line}", flush=True)
    for name, count in sorted(tally.items()):
        print(f"{count:4} {name}")


if __name__ == "__main__":
    main()
