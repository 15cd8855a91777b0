"""otter's test cells, and the way in which it shares a question's points among them."""

import ast
import re
from typing import Any

import yaml

from grader.stages.source_notebooks.records import SourceCell, SourceFault, SourceTest, read_points
from grader.stages.source_notebooks.regions import Markers

_CONFIG = Markers("TEST CONFIG", r"(?i)#\s*BEGIN\s*TEST\s*CONFIG", r"(?i)#\s*END\s*TEST\s*CONFIG")
_ROUNDING = 1e-9  # 0.1 + 0.2 points are not more than 0.3


def read_yaml(text: str, cell: SourceCell) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise SourceFault.at(cell, f"its configuration is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise SourceFault.at(cell, "its configuration must be lines such as `name: value`")
    return settings


def read_tests(cells: list[SourceCell], points: Any, question: SourceCell, by_output: bool) -> list[SourceTest]:
    """The tests of the question that begins at the cell `question`, whose configuration gives `points`.

    With `by_output`, which is otter's `ok_format`, a test must show what it showed the instructor. Without, it is a
    function that must not raise.
    """
    tests, stated = [], []
    for cell in cells:
        config = read_yaml("\n".join(_CONFIG.contents(cell.solution, cell)), cell)
        try:
            source = _CONFIG.replace(cell.solution, cell).strip()
            body = ast.parse(source).body
        except (SyntaxError, ValueError) as error:
            raise SourceFault.at(cell, f"the test is not valid Python: {error.args[0]}") from None
        test = _output_test(source, body, cell) if by_output else _exception_test(body, cell)
        test.hidden = bool(config.get("hidden", re.match(r"(?i)\s*#.*\bhidden\b", cell.solution)))
        test.message = str(config.get("failure_message") or "")
        test.success_message = str(config.get("success_message") or "")
        tests.append(test)
        stated.append(None if config.get("points") is None else read_points(config["points"], cell))
    for test, share in zip(tests, _shares(points, stated, question), strict=True):
        test.points = share
    return tests


def _shares(total: Any, stated: list[float | None], question: SourceCell) -> list[float]:
    """Each test's points. Those that state none share equally what the others leave of the question's `total`."""
    if isinstance(total, list):
        if len(total) != len(stated):
            raise SourceFault.at(question, f"it lists {len(total)} points for {len(stated)} tests")
        return [read_points(points or 0, question) for points in total]
    if isinstance(total, dict):
        total = read_points(total.get("each", 1), question) * len(stated)
    given = sum(points or 0 for points in stated)
    total = (given or 1) if total is None else read_points(total, question)
    if given > total + _ROUNDING:
        raise SourceFault.at(question, f"the question has {total:g} points, but its tests have {given:g}")
    left = max(total - given, 0)
    return [left / stated.count(None) if points is None else points for points in stated]


def _exception_test(body: list[ast.stmt], cell: SourceCell) -> SourceTest:
    """A function whose parameters name what it needs of the notebook; `env` stands for all of it."""
    if not body or not isinstance(function := body[0], ast.FunctionDef):
        raise SourceFault.at(cell, "with `ok_format: false`, a test cell must start with a function")
    names = [parameter.arg for parameter in [*function.args.args, *function.args.kwonlyargs]]
    arguments = ", ".join(f"{name}={'globals()' if name == 'env' else name}" for name in names)
    if function.name in names:
        function.name = f"test_{function.name}"
    return SourceTest(f"{ast.unparse(function)}\n\n{function.name}({arguments})", 0.0)


def _output_test(source: str, body: list[ast.stmt], cell: SourceCell) -> SourceTest:
    """The test must show what the instructor's run of it showed, as saved in the notebook."""
    printed = "".join(out.get("text", "") for out in cell.outputs or [] if out.get("name") == "stdout")
    results = [out for out in cell.outputs or [] if out.get("output_type") == "execute_result"]
    shown = "".join(out.get("data", {}).get("text/plain", "") for out in results)
    ends_in_value = bool(body) and isinstance(body[-1], ast.Expr) and not source.endswith(";")
    if not printed and not ends_in_value:
        return SourceTest(source, 0.0)
    if cell.outputs is None and isinstance(getattr(body[-1], "value", None), ast.Compare | ast.BoolOp):
        shown = "True"  # the cell was never run, but a comparison can only have been meant to hold
    examples = [ast.unparse(statement) for statement in body]
    if printed and len(body) > 1:  # there is no telling which statement printed what, so they are one example
        examples = [ast.unparse(ast.If(ast.Constant(True), body, []))]
    lines = [">>> " + example.replace("\n", "\n... ") for example in examples]
    lines += [line if line.strip() else "<BLANKLINE>" for line in (printed + shown).splitlines()]
    return SourceTest("\n".join(lines) + "\n", 0.0, compares_output=True)
