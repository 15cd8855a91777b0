"""`python check.py` and `pytest`: the saved notebook, run from the top."""

import argparse
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UsageError
from ..marking.examiner import Attempt
from ..marking.packages import undeclared_import_warnings
from .checking import begin_marking, try_public
from .handout import Handout
from .runner import start_notebook
from .saved import Saved, find_saved, read_saved
from .wording import attempt_text, closing, passes


@dataclass
class Report:
    """What came of checking the saved notebooks."""

    notes: list[str] = field(default_factory=list)
    attempts: dict[str, Attempt] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # what may cost marks though every check passes

    def problem(self, question: str) -> str:
        """What is wrong with the answer to a question. It is empty if the public checks pass."""
        attempt = self.attempts[question]
        return "" if passes(attempt) else "\n".join([attempt_text(attempt), *self.notes])

    def text(self) -> str:
        attempts = list(self.attempts.values())
        sections = [self.notes, [attempt_text(attempt) for attempt in attempts], self.warnings, [closing(attempts)]]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)


def main(folder: Path) -> int:
    """Run `check.py` for the release in this folder, and return its exit status."""
    parser = argparse.ArgumentParser(description="Run your saved notebook from the top, and try the public checks.")
    parser.add_argument(
        "notebook", nargs="?", type=Path, metavar="NOTEBOOK", help="default: the fullest one in this folder"
    )
    notebook = parser.parse_args().notebook
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        report = check_saved(Handout.read(folder), notebook)
    except UsageError as error:
        print(f"{error}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(report.text())
    return 0 if all(passes(attempt) or attempt.result.written for attempt in report.attempts.values()) else 1


def check_saved(handout: Handout, notebook: Path | None = None) -> Report:
    """Run and check this notebook, or else the ones in the folder that grading would choose."""
    report = Report()
    notebooks = [read_saved(handout, notebook)] if notebook else find_saved(handout)
    for saved in notebooks:
        _check_one(handout, saved, report)
    return report


def _check_one(handout: Handout, saved: Saved, report: Report) -> None:
    cells, home = saved.arrangement.cells, saved.path.parent
    marking = begin_marking(handout, saved.arrangement)
    with start_notebook(handout, home, marking) as running:
        try_public(marking, running)
    report.attempts |= marking.attempts
    report.notes += [
        f"Ran {saved.path.name} from the top, as it was last saved.",
        *saved.notes,
        *saved.arrangement.notes,
        *running.notes,
    ]
    code = [cell.source for cell in cells if cell.kind == "code"]
    report.warnings += undeclared_import_warnings(code, home, handout.packages)
