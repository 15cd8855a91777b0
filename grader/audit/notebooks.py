"""The audit of one notebook."""

import ast
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from grader.audit.pricefile import PriceFile
from grader.execution.launcher import Launcher
from grader.execution.session import Session
from grader.intake import Work
from grader.leakage.differences import differing
from grader.leakage.investigation import Investigation
from grader.leakage.lab import Lab, Run
from grader.leakage.records import Records, read_records
from grader.results import Cell, Finding


@dataclass
class Audit:
    notebook: str
    findings: list[Finding] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    runs: int = 0
    protection: str = ""

    @property
    def verdict(self) -> Literal["leaking", "clean", "undecided"]:
        return "leaking" if self.findings else "undecided" if self.doubts else "clean"


def audit_notebook(launcher: Launcher, name: str, work: Work, prices: PriceFile, timeout: float) -> Audit:
    if work.unreadable:
        return Audit(name, doubts=[work.unreadable.rstrip(".")])
    control: list[Session] = []

    def perform(factors: np.ndarray, orders: Mapping[str, Any]) -> Run:
        data = {prices.name: prices.altered(factors)}
        with Session(launcher, work.cells, work.files, data, timeout, 20 * timeout, dict(orders)) as session:
            session.run_notebook()
            control[:] = control or [session]
            return Run(read_records(session.records()))

    lab = Lab(prices.market, perform)
    failures, records = control[0].failures, lab.control.records
    doubts = [f"cell {f.cell}{f', line {f.line}' if f.line else ''} fails: {f.error[:200]}" for f in failures[:1]]
    if not control[0].data_opened():
        return Audit(name, doubts=[*doubts, f"it never reads a file named {prices.name}"], runs=lab.count)
    if any(failure.status != "raised" for failure in failures):  # each further run would wait for it again
        return Audit(name, doubts=doubts, runs=lab.count)
    if not _same_inputs(records, lab.tampered({}).records):
        return Audit(name, doubts=["two runs on the same prices give its models different rows"], runs=lab.count)
    if not records.complete:
        doubts.append("it fits on more data than can be recorded")
    report = Investigation(lab, incidental=_loop_variables(work.cells)).conduct()
    return Audit(name, report.findings, list(dict.fromkeys(doubts + report.doubts)), lab.count)


def _same_inputs(first: Records, second: Records) -> bool:
    pairs = [(event, second.events.get(event.key)) for event in first.events.values()]
    arrays = [(getattr(a, name), getattr(b, name, None)) for a, b in pairs for name in ("X", "y")]
    return all(b is not None and a.shape == b.shape and not differing(a, b).any() for a, b in arrays)


def _loop_variables(cells: Sequence[Cell]) -> set[str]:
    """Names that a loop sets on every turn. After a loop over a sorted table, they hold no choice."""
    names = set()
    for cell in (cell for cell in cells if cell.kind == "code"):
        source = "\n".join(line for line in cell.source.splitlines() if not line.lstrip().startswith(("%", "!")))
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            for loop in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.For)):
                assignments = [statement for statement in loop.body if isinstance(statement, ast.Assign)]
                # `best = max(best, new)` reads what it sets, and is a choice.
                for part in [loop.target, *assignments]:
                    used = [node for node in ast.walk(part) if isinstance(node, ast.Name)]
                    read = {node.id for node in used if isinstance(node.ctx, ast.Load)}
                    names |= {node.id for node in used} - read
    return names
