"""`grade SUBMISSIONS`: read the options for `grade_class`, and print what came of the run."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from grader.commands.cli import options
from grader.stages.execution.limits import MB, Limits

if TYPE_CHECKING:
    from grader.stages.run.coordinator import Summary

_ERRORS_LISTED = 10  # a fault in the assignment gives the whole class the same error; the class page lists all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count, add = options.positive_integer, parser.add_argument
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder, an LMS's zip, or one notebook")
    add("--assignment", metavar="NAME", help="the assignment (default: recognised from the notebooks)")
    options.add_course(parser)
    add("--out", type=Path, metavar="DIR", help="where grades and feedback go (default: graded/<assignment>)")
    add("--jobs", type=count, metavar="N", help="how many notebooks to grade at once (default: one for each core)")
    options.add_timeout(parser)
    options.add_data(parser)
    add(
        "--student",
        action="append",
        default=[],
        metavar="ID",
        help="grade only this student, even if the work is unchanged; may be repeated",
    )
    add(
        "--leave-out",
        action="append",
        default=[],
        metavar="ID",
        help="take this submission out of the grades, until --student names it; may be repeated",
    )
    add("--roster", type=Path, metavar="FILE", help="the LMS's grade file, to match names and list who is absent")
    add(
        "--groups",
        type=Path,
        metavar="FILE",
        help="who is in each group: a CSV file with the columns group and student, or your LMS's export of groups",
    )
    add("--policy", type=Path, metavar="FILE", help="the due date, late penalty, and dropped or bonus questions")
    add("--no-repair", action="store_true", help="skip the search for faulty lines, and the credit that it gives")
    add(
        "--budget",
        type=options.positive_number,
        metavar="SECONDS",
        help="time for a whole submission (default: 600, or 20 times --timeout if that is more)",
    )
    add(
        "--memory",
        type=count,
        default=Limits.memory // MB,
        metavar="MB",
        help="memory for a notebook (default: %(default)s)",
    )
    add(
        "--disk",
        type=count,
        default=Limits.disk // MB,
        metavar="MB",
        help="disk space for a notebook (default: %(default)s)",
    )
    options.add_no_sandbox(parser)
    add(
        "--run-as",
        metavar="USER",
        help="run notebooks as this unprivileged user, in addition to the sandbox (needs root)",
    )
    add("--fresh-kernels", action="store_true", help="start each kernel from nothing: slower, with the same marks")
    add("--scheduler", metavar="ADDRESS", help="grade on the Dask cluster that has this scheduler")


def run(arguments: argparse.Namespace) -> int:
    from grader.stages.run.coordinator import Options, grade_class

    given = dict(vars(arguments))  # most options have the same names in `Options`
    given["limits"] = Limits(given.pop("memory") * MB, given.pop("disk") * MB)
    given["students"] = given.pop("student")
    given["sandbox"] = not given.pop("no_sandbox")
    given["repair"] = not given.pop("no_repair")
    return report(grade_class(Options(**given)))


def report(summary: "Summary") -> int:
    """Print what a run did, and return its exit status."""
    for warning in summary.warnings:
        print("Warning:", options.one_line(warning), file=sys.stderr)
    for student, cause in list(summary.errors.items())[:_ERRORS_LISTED]:
        print("No score for", options.one_line(f"{student}: {cause}"), file=sys.stderr)
    counts = {"graded": 0, **summary.statuses, "unchanged": summary.unchanged}
    shown = [f"{count} {status}" for status, count in counts.items() if count or status == "graded"]
    print(f"{summary.assignment}: {', '.join(shown)}.")
    _report_changes(summary.regraded)
    if summary.held:
        print("Held for you, as an answer could not be judged:", options.one_line(", ".join(sorted(summary.held))))
    if summary.absent:
        print("On the roster, but handed in nothing:", options.one_line("; ".join(summary.absent)))
    for protection in sorted(summary.protections):
        print(f"Protection: {protection}.")
    print(f"Open {summary.out / 'index.html'}; marks are in {summary.out / 'grades.csv'}.")
    if summary.errors:
        print("An error is the grader's or the assignment's, and is no zero. The same command tries those again.")
    return 1 if summary.errors else 0


def _report_changes(regraded: dict[str, tuple[float | None, float | None]]) -> None:
    """`regraded` has the score before and after, for each student who was graded again."""
    changed = {student: (old, new) for student, (old, new) in sorted(regraded.items()) if old != new}
    if regraded:
        print(f"The automatic score changed for {len(changed)} of the {len(regraded)} graded again.")
    for student, scores in changed.items():
        before, after = ("no score" if score is None else f"{score:g}" for score in scores)
        print(f"  {options.one_line(student)}: from {before} to {after}")
