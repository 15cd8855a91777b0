"""nbgrader's AUTOTEST lines, which become assertions on the values that the solution gives.

The solution is run in a process of its own to learn those values, and the result is kept until the notebook, a file
beside it or the templates change.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import platformdirs
import yaml

from grader.portable.cell_running.peer_modules import install_peer_modules
from grader.stages.files import write_atomically
from grader.stages.source_notebooks.nbgrader_settings import nearest
from grader.stages.source_notebooks.records import SourceCell, SourceFault

TEMPLATES_FILE = "autotests.yml"
_LINE = re.compile(r"(?m)^[ \t]*#(.*?)AUTOTEST(.*)$")
_SOLUTION_SECONDS = 600


def expand_autotests(cells: list[SourceCell], folder: Path) -> None:
    """Replace each AUTOTEST line in the cells by the code that `autotests.yml` makes of it."""
    code = [cell for cell in cells if cell.kind == "code"]
    if not (using := [cell for cell in code if _LINE.search(cell.solution)]):
        return
    if stray := [cell for cell in using if not cell.nbgrader.get("grade")]:
        raise SourceFault.at(stray[0], "it has an AUTOTEST line, but is not marked as an autograder tests cell")
    if not (templates := nearest(TEMPLATES_FILE, folder)):
        raise SourceFault.at(using[0], f"its AUTOTEST lines need {TEMPLATES_FILE}, beside the notebook or above it")
    request = json.dumps([templates.read_text(encoding="utf-8-sig"), [(cell.number, cell.solution) for cell in code]])
    kept = _cache_file(request, folder)
    text = kept.read_text(encoding="utf-8") if kept.is_file() else _run_solution(request, folder, using[0])
    with contextlib.suppress(OSError):
        write_atomically(kept, text)
    for cell, source in zip(code, json.loads(text), strict=True):
        cell.solution = source


def _cache_file(request: str, folder: Path) -> Path:
    key = hashlib.sha256(f"{request}{sys.executable}".encode())
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file() and path.suffix not in (".ipynb", ".pyc"):
            key.update(path.read_bytes())
    return platformdirs.user_cache_path("grader") / "autotests" / f"{key.hexdigest()}.json"


def _run_solution(request: str, folder: Path, first: SourceCell) -> str:
    """Run `_main` in a copy of the folder. `request` is the JSON of the templates and the cells."""
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(folder, Path(scratch, "home"), copy_function=shutil.copyfile)
        answer = Path(scratch, "answer.json")
        environment = os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command = [sys.executable, "-m", __name__, str(answer)]
        options: dict[str, Any] = {"cwd": home, "env": environment, "capture_output": True, "text": True}
        try:
            errors = subprocess.run(command, input=request, timeout=_SOLUTION_SECONDS, **options).stderr
        except subprocess.TimeoutExpired:
            errors = f"it ran for {_SOLUTION_SECONDS} seconds"
        if answer.is_file():
            return answer.read_text(encoding="utf-8")
    cause = errors.strip().rpartition("\n")[2]
    raise SourceFault(cause) if cause.startswith("cell ") else SourceFault.at(first, f"AUTOTEST failed: {cause}")


class _Expander:
    def __init__(self, templates: dict[str, Any]) -> None:
        from IPython.core.interactiveshell import InteractiveShell

        self.templates = templates.get("python3") or templates["python"]
        self.shell = InteractiveShell.instance()

    def expand(self, source: str) -> str:
        """Run a cell, and return it with assertions on the values that there were at each AUTOTEST line."""
        lines: list[str] = []
        waiting = [self.templates.get("setup", "")] if _LINE.search(source) else []
        for line in source.split("\n"):
            if not (match := _LINE.match(line)):
                waiting.append(line)
                continue
            self.shell.run_cell("\n".join(waiting))
            lines, waiting = lines + waiting, []
            for snippet in filter(None, map(str.strip, match[2].split(";"))):
                salt = hashlib.sha256(f"{source}{len(lines)}".encode()).hexdigest()[:6] if "HASHED" in match[1] else ""
                lines += self._assertions(snippet, salt)
        self.shell.run_cell("\n".join(waiting))
        return "\n".join([*lines, *waiting, self.templates.get("success", "")]) if lines else source

    def _assertions(self, snippet: str, salt: str) -> Iterator[str]:
        by_type = self.templates["templates"]
        for test in by_type.get(self._shown(_fill(self.templates["dispatch"], snippet)), by_type["default"]):
            expression = _fill(self.templates["normalize"], _fill(test["test"], snippet))
            expression = _fill(self.templates["hash"], expression, salt=salt) if salt else expression
            message = _fill(test["fail"], snippet).replace('"', '\\"')
            yield _fill(self.templates["check"], expression, value=self._shown(expression), message=message)

    def _shown(self, expression: str) -> str:
        """The value as Jupyter shows it, without the quotes of a string."""
        from IPython.lib.pretty import pretty

        text = pretty(value := self.shell.ev(expression))
        return text[1:-1].replace('"', '\\"') if isinstance(value, str) else text


def _fill(template: str, snippet: str, **others: str) -> str:
    return jinja2.Template(template).render(snippet=snippet, **others)


def _main() -> None:
    templates, cells = json.load(sys.stdin)
    install_peer_modules()
    expander, sources = _Expander(yaml.safe_load(templates)), []
    for number, source in cells:
        try:
            sources.append(expander.expand(source))
        except Exception as error:
            sys.exit(f"cell {number}: the solution cannot give an AUTOTEST its value: {error!r}")
    Path(sys.argv[1]).write_text(json.dumps(sources), encoding="utf-8")


if __name__ == "__main__":
    _main()
