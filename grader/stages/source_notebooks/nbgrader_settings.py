"""The settings in an `nbgrader_config.py` that change how a source notebook is read. The file is never run."""

import ast
import contextlib
import re
from pathlib import Path
from typing import Any

from grader.portable.code_reading import statements
from grader.stages.source_notebooks.regions import Markers

SETTINGS_FILE = "nbgrader_config.py"
# nbgrader's own names, with its own spelling of "delimiter", and its defaults.
DEFAULTS: dict[str, Any] = {
    "ClearSolutions.begin_solution_delimeter": "BEGIN SOLUTION",
    "ClearSolutions.end_solution_delimeter": "END SOLUTION",
    "ClearSolutions.code_stub": {"python": "# YOUR CODE HERE\nraise NotImplementedError()"},
    "ClearSolutions.text_stub": "YOUR ANSWER HERE",
    "ClearSolutions.enforce_metadata": True,
    "ClearHiddenTests.begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "ClearHiddenTests.end_test_delimeter": "END HIDDEN TESTS",
    "ClearHiddenTests.enforce_metadata": True,
    "ClearMarkScheme.begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "ClearMarkScheme.end_mark_scheme_delimeter": "END MARK SCHEME",
    "IncludeHeaderFooter.header": "",
    "IncludeHeaderFooter.footer": "",
    "CourseDirectory.ignore": [],
    "CourseDirectory.include": ["*"],
}


def nearest(name: str, folder: Path) -> Path | None:
    """The file of this name in `folder` or up to two folders above it, where nbgrader keeps a course's own files."""
    return next((home / name for home in [folder, *folder.resolve().parents[:2]] if (home / name).is_file()), None)


class Settings(dict[str, Any]):
    """The values of nbgrader's settings by its own names, such as "ClearSolutions.text_stub"."""

    folder = Path()  # that of the file, from which its paths start

    @classmethod
    def read(cls, path: Path | None) -> "Settings":
        """The defaults, changed by each line such as `c.ClearSolutions.text_stub = "..."` in the file."""
        settings = cls(DEFAULTS)
        for statement in statements(path.read_text(encoding="utf-8-sig", errors="replace") if path else ""):
            match statement:
                case ast.Assign([ast.Attribute(ast.Attribute(attr=section), name)], value):
                    with contextlib.suppress(ValueError, TypeError):
                        settings[f"{section}.{name}"] = _literal(value)
        settings.folder = path.parent if path else Path()
        return settings

    @property
    def header_and_footer(self) -> list[Path | None]:
        """The notebooks that go before and after each source notebook. One that is missing is left out."""
        paths = [self.folder / str(self[f"IncludeHeaderFooter.{end}"]) for end in ("header", "footer")]
        return [path if path.is_file() else None for path in paths]

    def text(self) -> str:
        """A file that holds only the settings that matter here, and so none of the course's passwords or paths."""
        return "".join(f"c.{name} = {self[name]!r}\n" for name in DEFAULTS if self[name] != DEFAULTS[name])

    def stub(self, kind: str) -> str:
        """What students get in the place of a solution, in a cell of this kind."""
        stub = self["ClearSolutions.code_stub" if kind == "code" else "ClearSolutions.text_stub"]
        return stub.get("python", DEFAULTS["ClearSolutions.code_stub"]["python"]) if isinstance(stub, dict) else stub

    @property
    def solution(self) -> Markers:
        return self._markers("SOLUTION", "ClearSolutions.{}_solution_delimeter")

    @property
    def hidden_tests(self) -> Markers:
        return self._markers("HIDDEN TESTS", "ClearHiddenTests.{}_test_delimeter")

    @property
    def mark_scheme(self) -> Markers:
        return self._markers("MARK SCHEME", "ClearMarkScheme.{}_mark_scheme_delimeter")

    def _markers(self, name: str, setting: str) -> Markers:
        return Markers(name, re.escape(self[setting.format("begin")]), re.escape(self[setting.format("end")]))


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Call(ast.Name("dict"), [], keywords):
            return {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
    return ast.literal_eval(node)
