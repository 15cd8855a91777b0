"""`grade audit`."""

import argparse
import json
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.commands.cli import options
from grader.portable.errors import UsageError

if TYPE_CHECKING:
    from grader.commands.audit.result import Audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("notebook", type=Path, metavar="NOTEBOOK", help="a notebook, a folder of them, or the zip from your LMS")
    add(
        "--data",
        type=Path,
        metavar="FILE",
        help="give every notebook this data file, which it must read (default: each notebook uses the files beside it)",
    )
    add("--out", type=Path, metavar="DIR", help="write a page for each notebook, and index.html for the class, here")
    add("--json", action="store_true", help='print the results as JSON: {"findings": [...], ...}')
    add("--date-column", metavar="NAME", help="the column of dates, if several could be meant")
    add("--close-column", metavar="NAME", help="the column that holds a time series' values, if it is not called close")
    add(
        "--ticker-column",
        metavar="NAME",
        help="the column that names each row's stock or subject, if several could be meant",
    )
    add(
        "--fallback-packages",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="other package versions, from `pip install --target DIR`, for the notebooks that fail with the installed "
        "ones; may be given several times",
    )
    add(
        "--jobs",
        type=options.positive_integer,
        metavar="N",
        help="how many notebooks to audit at once (default: one for each core)",
    )
    options.add_timeout(parser, "how long one cell may take", default=120.0)
    options.add_no_sandbox(parser)
    parser.epilog = "The exit status is 0 if no leak was found, 1 if one was, and 2 if a notebook could not be judged."


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from grader.commands.audit import pages
    from grader.commands.audit.folder import audit_all
    from grader.commands.audit.options import Options

    data, out, audits = arguments.data, arguments.out, []
    columns = (arguments.date_column, arguments.close_column, arguments.ticker_column)
    settings = Options(arguments.timeout, data and data.name, *columns, arguments.fallback_packages)
    if out and out.resolve() == arguments.notebook.resolve():
        raise UsageError(f"--out must not be {out} itself, as a later audit would take the pages for students' work")
    if out:
        out.mkdir(parents=True, exist_ok=True)
    for audit, cells in audit_all(
        arguments.notebook, data, settings, not arguments.no_sandbox, arguments.jobs, [out] if out else []
    ):
        audits.append(audit)
        if out:
            pages.write_notebook_page(out, audit, cells)
        if not arguments.json or audit.verdict == "undecided":
            tqdm.write(_text(audit), sys.stderr if arguments.json else sys.stdout)
            sys.stdout.flush()
    if len(audits) > 1 and not arguments.json:
        print(f"\n{pages.tally(audits)}")
    for paragraph in _next_steps(audits, has_fallbacks=bool(arguments.fallback_packages)):
        print(textwrap.fill(options.one_line(paragraph), 100), file=sys.stderr)
    if out:
        print(f"Open {pages.write_class_page(out, audits)}", file=sys.stderr if arguments.json else sys.stdout)
    verdicts = {audit.verdict for audit in audits}
    verdict = next(verdict for verdict in ("leaking", "undecided", "clean") if verdict in verdicts)
    if arguments.json:
        print(json.dumps(_document(audits, verdict), indent=1))
    return {"clean": 0, "leaking": 1, "undecided": 2}[verdict]


def _next_steps(audits: list["Audit"], has_fallbacks: bool) -> list[str]:
    """What could settle the notebooks that were left undecided."""
    from grader.commands.audit.missing import what_to_supply

    steps = what_to_supply(audits)
    if not has_fallbacks and any(audit.may_need_other_packages and not audit.missing for audit in audits):
        steps.append("If a failing cell was written for older packages, try --fallback-packages.")
    return steps


def _document(audits: list["Audit"], verdict: str) -> dict[str, Any]:
    return {
        "findings": [{**asdict(leak), "notebook": audit.notebook} for audit in audits for leak in audit.findings],
        "verdict": verdict,
        "notebooks": [
            {
                name: getattr(audit, name)
                for name in ("notebook", "student", "verdict", "doubts", "runs", "notes", "data", "models")
            }
            | {"missing": list(map(asdict, audit.missing))}
            for audit in audits
        ],
        "protection": audits[0].protection,
    }


def _text(audit: "Audit") -> str:
    headlines = {"clean": f"no leak found in {audit.runs} runs", "leaking": "leaks", "undecided": "could not be judged"}
    paragraphs = []
    for leak in audit.findings:
        place = f" (cell {leak.cell}, line {leak.line})" if leak.cell else ""
        paragraphs.append(f"{leak.kind}{place}: {leak.message}")
        if leak.origin and (leak.origin["cell"], leak.origin["line"]) != (leak.cell, leak.line):
            paragraphs.append(f"It arises in cell {leak.origin['cell']}, line {leak.origin['line']}.")
        paragraphs += [*filter(None, [leak.impact]), f"Fix: {leak.fix}"]
    paragraphs += [f"{'There may be more, as' if audit.findings else 'Because'} {doubt}." for doubt in audit.doubts]
    paragraphs += [f"Note: {note}" for note in audit.notes]
    body = [textwrap.fill(options.one_line(p), 100, initial_indent="  ", subsequent_indent="    ") for p in paragraphs]
    return "\n".join([f"{options.one_line(audit.title)}: {headlines[audit.verdict]}", *body])
