"""The audit's pages: one for each notebook, and one for the class."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from grader.commands.audit import missing
from grader.commands.audit.result import Audit
from grader.portable.counting import counted
from grader.portable.results import Cell
from grader.stages.files import write_atomically
from grader.stages.reports.notebook_html import render_notebook
from grader.stages.reports.templating import environment

# Each verdict's words and style, in the order in which the class's page lists them.
_VERDICTS = {"leaking": ("Leaks", "leak"), "undecided": ("Not judged", "partial"), "clean": ("No leak found", "passed")}
_PAGES = environment(Path(__file__).with_name("templates"))


def tally(audits: Sequence[Audit]) -> str:
    counts = Counter(audit.verdict for audit in audits)
    return (
        f"Of {counted(len(audits), 'notebook')}: {counts['leaking']} leaking, "
        f"{counts['clean']} with no leak found, and {counts['undecided']} that could not be judged."
    )


def page_name(audit: Audit) -> str:
    """A file name that is safe on any disk, and that no other notebook has."""
    digest = hashlib.sha256(audit.notebook.encode(errors="replace")).hexdigest()[:8]
    plain = re.sub("[^A-Za-z0-9]+", "-", audit.notebook.removesuffix(".ipynb")).strip("-")
    return f"{plain[:80] or 'notebook'}-{digest}.html"


def write_notebook_page(folder: Path, audit: Audit, cells: Sequence[Cell]) -> None:
    notebook = Markup(render_notebook(cells))
    page = _PAGES.get_template("audit_notebook.html")
    text = page.render(audit=audit, verdicts=_VERDICTS, notebook=notebook)
    write_atomically(folder / page_name(audit), text)


def write_class_page(folder: Path, audits: Sequence[Audit]) -> Path:
    ordered = sorted(audits, key=lambda audit: list(_VERDICTS).index(audit.verdict))
    kinds = Counter(kind for audit in audits for kind in {leak.kind for leak in audit.findings}).most_common()
    page = _PAGES.get_template("audit_class.html")
    text = page.render(
        audits=ordered,
        verdicts=_VERDICTS,
        kinds=kinds,
        missed=missing.most_missed(audits),
        advice=missing.ADVICE,
        tally=tally(audits),
        page_name=page_name,
    )
    write_atomically(folder / "index.html", text)
    return folder / "index.html"
