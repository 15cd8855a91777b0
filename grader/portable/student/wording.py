"""What the self-check says: plain text for a terminal, and HTML for a notebook."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from ..marking.examiner import NOT_WRITTEN, Attempt
from ..results import Finding

HIDDEN_CASES = "Grading also uses hidden cases, so passing the public ones does not promise full marks."


class _Look(NamedTuple):
    word: str  # in a terminal
    colour: str  # of middle brightness, as a notebook's theme may be light or dark
    sign: str


_LOOKS = {
    "passed": _Look("pass", "#2e9e4f", "✓"),
    "pending": _Look("note", "#3b82c4", "✎"),
    "missing": _Look("TODO", "#8a8f98", "○"),
    "held": _Look("ERROR", "#c98a00", "!"),
}
_FAILED = _Look("FAIL", "#d9453d", "✗")
_SUMMARIES = {
    "missing": "not written yet",
    "pending": "a person will mark it",
    "timeout": "ran out of time",
    "crashed": "crashed Python",
    "held": "could not be checked to the end",
}
_ADDS_NOTHING = (NOT_WRITTEN, "No answer is written.", "Not marked yet.")
_BOX = "border-left:4px solid {0};background:{0}14;padding:.4em .8em;margin:.3em 0"
_PRE = "margin:.4em 0;padding:.5em;background:#8881;overflow-x:auto;white-space:pre"


def passes(attempt: Attempt) -> bool:
    return attempt.result.status in ("passed", "pending")


def attempt_text(attempt: Attempt) -> str:
    result = attempt.result
    look = _LOOKS.get(result.status, _FAILED)
    lines = [f"{look.word:<6}{result.id}: {_summary(attempt)}"]
    for label, text in _paragraphs(attempt):
        lines += textwrap.wrap(f"{label} {text}".strip(), 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    if result.example:
        lines.append(textwrap.indent(result.example, " " * 8))
    return "\n".join(lines)


def closing(attempts: Sequence[Attempt]) -> str:
    automatic = [attempt for attempt in attempts if not attempt.result.written]
    tally = f"{sum(map(passes, automatic))} of {len(automatic)} answers pass their public checks."
    return f"{tally} {HIDDEN_CASES}" if len(automatic) > 1 else HIDDEN_CASES


def notebook_text(attempts: Sequence[Attempt], warnings: Sequence[str]) -> str:
    return "\n".join([*map(attempt_text, attempts), *warnings, closing(attempts)])


def notebook_html(attempts: Sequence[Attempt], warnings: Sequence[str]) -> str:
    boxes = [_attempt_html(attempt, unfolded=len(attempts) == 1) for attempt in attempts]
    boxes += [f'<div style="{_BOX.format(_LOOKS["held"].colour)}">{escape(warning)}</div>' for warning in warnings]
    boxes.append(f'<div style="opacity:.7;font-size:.9em">{closing(attempts)}</div>')
    # The two classes keep MathJax 2 and 3 from reading dollar signs in an error message as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(boxes)}</div>'


def _attempt_html(attempt: Attempt, unfolded: bool) -> str:
    result = attempt.result
    _, colour, sign = _LOOKS.get(result.status, _FAILED)
    parts = [f'<b style="color:{colour}">{sign}</b> <b>{escape(result.id)}</b>: {escape(_summary(attempt))}']
    for label, text in _paragraphs(attempt):
        parts.append(f'<div style="margin-top:.3em"><b>{escape(label)}</b> {_with_code(text)}</div>')
    if result.example:
        parts.append(
            f'<details style="margin-top:.3em"{" open" * unfolded}><summary>What fails</summary>'
            f'<pre style="{_PRE}">{escape(result.example)}</pre></details>'
        )
    return f'<div style="{_BOX.format(colour)}">{"".join(parts)}</div>'


def _with_code(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))


def _summary(attempt: Attempt) -> str:
    if attempt.result.written and attempt.result.status == "missing":
        return "this written answer is still blank, in the notebook as it was last saved"
    return _SUMMARIES.get(attempt.result.status) or attempt.summary or "it does not pass"


def _paragraphs(attempt: Attempt) -> Iterator[tuple[str, str]]:
    """The label and the text of each paragraph under an answer's summary."""
    # These repeat the summary. A name that is not there at all is worth a sentence: it may be a typo.
    if attempt.result.message and not attempt.result.message.endswith(_ADDS_NOTHING):
        yield "", attempt.result.message
    for finding in attempt.findings:
        place = _place(finding.cell, finding.line)
        label = f"Leak ({finding.kind}, {place}):" if place else f"Leak ({finding.kind}):"
        yield label, f"{finding.message} {finding.impact}".strip()
        if origin := _origin(finding):
            yield "Origin:", origin
        if finding.fix:
            yield "Fix:", finding.fix


def _origin(finding: Finding) -> str:
    """A live notebook has no cell numbers, so there the line is only quoted."""
    place = _place(finding.origin.get("cell"), finding.origin.get("line")) if finding.origin else ""
    where = ": ".join(filter(None, [place, finding.origin_code.strip()]))
    return f"The leaking values first arise at {where}" if place else where


def _place(cell: int | None, line: int | None) -> str:
    if not cell:
        return ""
    return f"cell {cell}, line {line}" if line else f"cell {cell}"
