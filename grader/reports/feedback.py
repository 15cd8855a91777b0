"""What a student is told."""

from typing import Any

from grader.gradebook import Gradebook
from grader.reports.text import number, printable
from grader.reports.timeline import lanes

_SUMMARY_QUESTIONS = 8
_SUMMARY_LINE = 240


def feedback_page(book: Gradebook, student: str, auto_only: bool = False) -> str:
    from grader.reports.templating import PAGES

    final, outline, notebook = book.final(student, auto_only), book.outline(), book.notebook_html(student)

    def anchor(cell: int | None, line: int | None = None) -> str:
        """The nearest place that the page really has."""
        return next((id for id in (f"cell-{cell}-{line}", f"cell-{cell}") if cell and f' id="{id}">' in notebook), "")

    to_fix = _to_fix(final)
    return PAGES.get_template("feedback.html").render(
        final=final,
        outline=outline,
        asked={question.id: question for question in outline.questions},
        to_fix=[question for question in to_fix if question["status"] != "missing"],
        unanswered=[question for question in to_fix if question["status"] == "missing"],
        fixed_ids={question["id"] for question in to_fix if question["status"] != "missing"},
        without_written=auto_only and any(question.written for question in outline.questions),
        notebook=notebook,
        anchor=anchor,
        lanes=lanes,
    )


def feedback_summary(book: Gradebook, student: str, auto_only: bool = False) -> str:
    final, outline = book.final(student, auto_only), book.outline()
    if final["score"] is None:
        return f"{outline.title}: not graded yet, through no fault of yours."
    lines = [f"{outline.title}: {_marks(final)}."]
    if auto_only and any(question.written for question in outline.questions):
        lines.append("Written questions are not included.")
    if final["status"] == "unreadable":
        lines.append(f"The submission could not be read: {final['message']}")
    if final["override_reason"]:
        lines.append(f"The total was set by your instructor: {final['override_reason']}")
    if final["late"]["penalty"]:
        lines.append(f"{final['late']['note']} Penalty: {number(final['late']['penalty'])}.")
    lines.append(final["comment"])
    to_fix = _to_fix(final)
    for question in to_fix[:_SUMMARY_QUESTIONS]:
        reason = question["override_reason"] or question["comment"] or question["message"]
        lines.append(f"{question['id']} ({_marks(question)}){': ' if reason else ''}{reason}")
    if len(to_fix) > _SUMMARY_QUESTIONS:
        lines.append(f"Marks were also lost on {', '.join(q['id'] for q in to_fix[_SUMMARY_QUESTIONS:])}.")
    if pending := [question["id"] for question in final["questions"] if question["status"] == "pending"]:
        lines.append(f"Not marked yet: {', '.join(pending)}.")
    lines = [" ".join(printable(line).split()) for line in lines if line]
    return "\n".join(line if len(line) <= _SUMMARY_LINE else f"{line[: _SUMMARY_LINE - 1]}…" for line in lines)


def _to_fix(final: dict[str, Any]) -> list[dict[str, Any]]:
    """In the assignment's order, since later answers often fail only because they call an earlier one."""
    if final["status"] != "graded":
        return []
    return [question for question in final["questions"] if question["status"] not in ("passed", "pending")]


def _marks(marked: dict[str, Any]) -> str:
    return f"{number(marked['score'])} of {number(marked['max_score'])}"
