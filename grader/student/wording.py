"""Verdicts as plain text, for a terminal, and as HTML, for a notebook."""

import textwrap
from collections.abc import Iterator, Sequence
from html import escape

from ..results import Finding
from .verdicts import Verdict

HIDDEN_CASES = "Grading also uses hidden cases, so passing the public ones does not promise full marks."

# Colours of middle brightness, and no colour for text: the notebook's theme may be light or dark.
_LOOKS = {"passed": ("#2e9e4f", "✓"), "missing": ("#8a8f98", "○"), "error": ("#c98a00", "!")}
_FAILED = ("#d9453d", "✗")
_LABELS = {"passed": "pass", "missing": "TODO", "error": "ERROR"}
_BOX = "border-left:4px solid {0};background:{0}14;padding:.4em .8em;margin:.3em 0"
_PRE = "margin:.4em 0;padding:.5em;background:#8881;overflow-x:auto;white-space:pre"


def tally(verdicts: Sequence[Verdict]) -> str:
    return f"{sum(verdict.passed for verdict in verdicts)} of {len(verdicts)} functions pass their public checks."


def verdict_text(verdict: Verdict) -> str:
    lines = [f"{_LABELS.get(verdict.status, 'FAIL'):<6}{verdict.question.id}: {verdict.summary}"]
    for label, text in _paragraphs(verdict):
        lines += textwrap.wrap(f"{label} {text}".strip(), 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    if verdict.example:
        lines.append(textwrap.indent(verdict.example, " " * 8))
    return "\n".join(lines)


def notebook_text(verdicts: Sequence[Verdict]) -> str:
    return "\n".join([*map(verdict_text, verdicts), _closing(verdicts)])


def notebook_html(verdicts: Sequence[Verdict]) -> str:
    boxes = "".join(_verdict_html(verdict, unfolded=len(verdicts) == 1) for verdict in verdicts)
    closing = f'<div style="opacity:.7;font-size:.9em">{_closing(verdicts)}</div>'
    # The two classes keep MathJax 2 and 3 from reading dollar signs in an error message as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{boxes}{closing}</div>'


def _closing(verdicts: Sequence[Verdict]) -> str:
    return HIDDEN_CASES if len(verdicts) == 1 else f"{tally(verdicts)} {HIDDEN_CASES}"


def _verdict_html(verdict: Verdict, unfolded: bool) -> str:
    colour, sign = _LOOKS.get(verdict.status, _FAILED)
    parts = [f'<b style="color:{colour}">{sign}</b> <b>{escape(verdict.question.id)}</b>: {escape(verdict.summary)}']
    for label, text in _paragraphs(verdict):
        parts.append(f'<div style="margin-top:.3em"><b>{escape(label)}</b> {escape(text)}</div>')
    if verdict.example:
        parts.append(
            f'<details style="margin-top:.3em"{" open" * unfolded}><summary>A case that fails</summary>'
            f'<pre style="{_PRE}">{escape(verdict.example)}</pre></details>'
        )
    return f'<div style="{_BOX.format(colour)}">{"".join(parts)}</div>'


def _paragraphs(verdict: Verdict) -> Iterator[tuple[str, str]]:
    if verdict.message:
        yield "", verdict.message
    for finding in verdict.findings:
        yield f"Leak ({finding.kind}{_place(finding)}):", finding.message
        if finding.fix:
            yield "Fix:", finding.fix


def _place(finding: Finding) -> str:
    if finding.cell is None:
        return ""
    return f", cell {finding.cell}" + (f", line {finding.line}" if finding.line else "")
