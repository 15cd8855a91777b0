"""otter's markers within a cell: solutions, prompts, seeds and ignored lines."""

import re

from grader.stages.source_notebooks.records import SourceCell, SourceFault
from grader.stages.source_notebooks.regions import Markers, indent_of

_SOLUTION = Markers("SOLUTION", r"^\s*#+ ?BEGIN SOLUTION", r"# ?END SOLUTION[\s#]*$")
_PROMPT = Markers("PROMPT", r"# BEGIN PROMPT\s*$", r"# END PROMPT\s*$")
_IGNORED = Markers("IGNORE", r"(?i)^\s*#\s*BEGIN\s*IGNORE", r"# END IGNORE\s*$")
_PLUGIN = Markers("PLUGIN", r"# BEGIN PLUGIN( EXPORT)?\s*$", r"# END PLUGIN\s*$")
_LEFT_OUT = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED")
_SOLUTION_LINE = re.compile(r"# ?SOLUTION")
_ANY_MARKER = re.compile(r"# ?SOLUTION|# ?(BEGIN|END) (SOLUTION|PROMPT)")
# The left side of an assignment: names, attributes and subscripts, up to a lone "=".
# A group that is repeated with `*+` or `++` must be atomic, `(?>`, or Python before 3.11.5 matches it wrongly.
_TARGET = re.compile(r"\s*(?>[\w.]++(?>\[(?>[^\[\]]|\[[^\[\]]*+\])*+\][\w.]*+)*+(?:\s*,\s*)?)++\s*=(?!=)")


def without_ignored_lines(cell: SourceCell) -> str:
    """The text that the solution runs. A plugin's block is configuration, and no code."""
    text = _PLUGIN.replace(_IGNORED.replace(cell.solution, cell), cell)
    return "\n".join(line for line in text.split("\n") if not line.rstrip().endswith("# IGNORE"))


def has_solution_markers(cell: SourceCell) -> bool:
    return cell.kind == "code" and bool(_ANY_MARKER.search(cell.solution))


def starter_code(cell: SourceCell) -> str:
    """The cell as students get it, with `...` where they are to write."""
    _PROMPT.regions(cell.solution, cell)  # only to refuse a marker that has no partner
    text = _SOLUTION.replace(cell.solution, cell, lambda marker: "" if "NO PROMPT" in marker else "...")
    if "# BEGIN SOLUTION" in text:
        raise SourceFault.at(cell, "BEGIN SOLUTION must be on a line of its own")
    return "\n".join(_starter_line(line) for line in text.split("\n") if not line.rstrip().endswith(_LEFT_OUT))


def _starter_line(line: str) -> str:
    if not _SOLUTION_LINE.search(line):
        return line
    target = _TARGET.match(line)
    return f"{target[0]} ..." if target else f"{indent_of(line)}..."
