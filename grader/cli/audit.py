"""`grade audit`."""

import argparse
import json
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.cli import options

if TYPE_CHECKING:
    from grader.audit.notebooks import Audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("notebook", type=Path, metavar="NOTEBOOK", help="a notebook, or a folder of them")
    add("--data", type=Path, required=True, metavar="FILE", help="the price file that it reads: HDF5 or CSV")
    add("--json", action="store_true", help='print {"findings": [...]}')
    add("--date-column", default="date", metavar="NAME", help="default: %(default)s")
    add("--close-column", default="close", metavar="NAME", help="default: %(default)s")
    add("--ticker-column", metavar="NAME", help="default: the one that tells rows of one date apart")
    options.add_timeout(parser, "for one cell", default=120.0)
    options.add_no_sandbox(parser)
    parser.epilog = "The exit status is 0 if it is clean, 1 if it leaks, and 2 if it could not be judged."


def run(arguments: argparse.Namespace) -> int:
    from grader.audit.folder import audit_all

    audits = []
    columns = (arguments.date_column, arguments.close_column, arguments.ticker_column)
    for audit in audit_all(arguments.notebook, arguments.data, columns, arguments.timeout, not arguments.no_sandbox):
        audits.append(audit)
        if not arguments.json:
            print(_text(audit), flush=True)
        elif audit.verdict == "undecided":
            print(_text(audit), file=sys.stderr)
    verdicts = {audit.verdict for audit in audits}
    verdict = next(verdict for verdict in ("leaking", "undecided", "clean") if verdict in verdicts)
    if arguments.json:
        print(json.dumps(_document(audits, verdict), indent=1))
    return {"clean": 0, "leaking": 1, "undecided": 2}[verdict]


def _document(audits: list["Audit"], verdict: str) -> dict[str, Any]:
    return {
        "findings": [{**asdict(leak), "notebook": audit.notebook} for audit in audits for leak in audit.findings],
        "verdict": verdict,
        "notebooks": [
            {"notebook": a.notebook, "verdict": a.verdict, "doubts": a.doubts, "runs": a.runs} for a in audits
        ],
        "protection": audits[0].protection,
    }


def _text(audit: "Audit") -> str:
    headlines = {"clean": f"no leak found in {audit.runs} runs", "leaking": "leaks", "undecided": "could not be judged"}
    paragraphs = []
    for leak in audit.findings:
        place = f" (cell {leak.cell}, line {leak.line})" if leak.cell else ""
        paragraphs += [f"{leak.kind}{place}: {leak.message}", f"Fix: {leak.fix}"]
    paragraphs += [f"{'There may be more, as' if audit.findings else 'Because'} {doubt}." for doubt in audit.doubts]
    body = [textwrap.fill(options.one_line(p), 100, initial_indent="  ", subsequent_indent="    ") for p in paragraphs]
    return "\n".join([f"{options.one_line(audit.notebook)}: {headlines[audit.verdict]}", *body])
