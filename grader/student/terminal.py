"""`python check.py` and `pytest`: the saved notebook, run from the top."""

import argparse
import contextlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from .handout import Handout
from .runner import SavedNotebook
from .verdicts import Verdict, try_questions
from .wording import HIDDEN_CASES, tally, verdict_text


@dataclass
class Report:
    notebook: Path
    verdicts: list[Verdict]
    notes: list[str]

    def problem(self, question: str) -> str:
        """Nothing, if the question's public checks pass."""
        verdict = next(verdict for verdict in self.verdicts if verdict.question.id == question)
        return "" if verdict.passed else "\n".join([verdict_text(verdict), *self.notes])

    def text(self) -> str:
        sections = [
            [f"Ran {self.notebook.name} from the top, as it was last saved.", *self.notes],
            [verdict_text(verdict) for verdict in self.verdicts],
            [tally(self.verdicts), HIDDEN_CASES],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections)


def main(folder: Path) -> int:
    parser = argparse.ArgumentParser(description="Run your saved notebook from the top, and try the public cases.")
    parser.add_argument("notebook", nargs="?", type=Path, metavar="NOTEBOOK", help="default: the one in this folder")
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
    return 0 if all(verdict.passed for verdict in report.verdicts) else 1


def check_saved(handout: Handout, notebook: Path | None = None) -> Report:
    notebook = (notebook or _only_notebook(handout)).resolve()
    cells = _read_cells(notebook)
    code = {number: source for number, (kind, source) in enumerate(cells, 1) if kind == "code" and source.strip()}
    questions = [handout.question(id) for id in handout.questions]
    with contextlib.closing(SavedNotebook(handout, notebook.parent, code)) as saved:
        verdicts = try_questions(questions, saved)
    blank = {
        "".join(f"{marker}{rest}".split()): id
        for id, marker in handout.written.items()
        for rest in ("", handout.placeholder)
    }
    unanswered = [blank[text] for _, source in cells if (text := "".join(source.split())) in blank]
    return Report(
        notebook, verdicts, [*saved.notes, *(f"The written answer {id} is still blank." for id in unanswered)]
    )


def _only_notebook(handout: Handout) -> Path:
    usual, found = handout.folder / f"{handout.assignment}.ipynb", sorted(handout.folder.glob("*.ipynb"))
    if usual in found or len(found) == 1:
        return usual if usual in found else found[0]
    raise UsageError(f"There is no {usual.name} here: name your notebook, as in `python check.py NOTEBOOK`")


def _read_cells(notebook: Path) -> list[tuple[str, str]]:
    try:
        return [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(notebook.read_bytes())["cells"]]
    except OSError as error:
        raise UsageError(f"{notebook} cannot be read: {error.strerror}") from error
    except (ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{notebook} is not a whole notebook: open it in Jupyter, and save it again") from error
