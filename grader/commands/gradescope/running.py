"""Grading the one submission of a Gradescope run: `python -m grader.commands.gradescope.running ROOT USER`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from grader.commands.gradescope.container import Container
from grader.stages.files import write_atomically
from grader.stages.gradebook import Gradebook
from grader.stages.intake.discovery import NoNotebooks
from grader.stages.run.coordinator import Options, grade_class

_STUDENT = "submission"


def run_autograder(root: Path, user: str) -> None:
    """Grade `root/submission` as a class of one, with its notebook run as `user`, and write Gradescope's results."""
    source = root / "source"
    settings = json.loads((source / "settings.json").read_bytes())
    container = Container(settings["minutes"], settings["memory"])
    with tempfile.TemporaryDirectory() as private:
        shutil.copytree(root / "submission", Path(private, "class", _STUDENT), symlinks=True)
        options = Options(
            submissions=Path(private, "class"),
            assignment=settings["assignment"],
            course=source / "course",
            out=Path(private, "graded"),
            timeout=settings["timeout"],
            budget=container.budget,
            limits=container.limits,
            data=source / settings["data"] if settings["data"] else None,
            run_as=user,
        )
        try:
            with Gradebook.open(grade_class(options).out, create=False) as book:
                final = book.final(book.students()[0], auto_only=True)
        except NoNotebooks:
            final = {"status": "unreadable", "message": "No notebook was handed in.", "protection": ""}
    print(f"Protection: {final['protection']}. {final['message']}")  # for the staff
    if final["status"] != "error":  # otherwise the script's own notice stands
        write_atomically(root / "results" / "results.json", json.dumps(gradescope_results(final), indent=1))


def gradescope_results(final: dict[str, Any]) -> dict[str, Any]:
    """A student's result in Gradescope's format: public cases are visible at once, and marks after publication."""
    results: dict[str, Any] = {"output_format": "text", "test_output_format": "text", "stdout_visibility": "hidden"}
    if final["status"] == "unreadable":
        return {**results, "score": 0, "output": f"Your submission could not be read. {final['message']}"}
    public, scored = [], []
    for question in final["questions"]:
        leaks = [leak for leak in final["findings"] if leak["question"] == question["id"]]
        # A leak that only a hidden series showed has no evidence to give, and waits for publication.
        shown = [leak for leak in leaks if leak["timeline"] or leak["cell"]]
        if question["public_total"] or shown:
            public.append(_public_test(question, shown))
        scored.append(_scored_test(question, leaks))
    held = [question["id"] for question in final["questions"] if question["status"] == "held"]
    notices = ["Marks also depend on hidden cases, and appear when grades are published."]
    if final["missing_packages"]:
        lacking = " and ".join(final["missing_packages"])
        notices.append(f"Your notebook imports {lacking}, which the autograder lacks. Do without, or ask for it.")
    if held:  # not named here, since a hidden case may be the cause
        notices.append("NOT FULLY GRADED: the autograder could not judge every answer. Tell your instructor.")
        results["extra_data"] = {"status": "held", "questions": held}
    notes = _paragraphs(*notices, *final["notes"])
    return {**results, "score": final["score"], "output": notes, "tests": public + scored}


def _public_test(question: dict[str, Any], leaks: list[dict[str, Any]]) -> dict[str, Any]:
    """What the student sees of a question at once. It carries no marks."""
    passed = question["public_passed"] == question["public_total"]
    reason = [] if passed else [question["mistake"], question["example"]]
    return {
        "name": f"{question['id']}: public cases",
        "status": "passed" if passed and not leaks else "failed",
        "output": _paragraphs(question["public_report"], *reason, *map(_leak_text, leaks)),
        "visibility": "visible",
    }


def _scored_test(question: dict[str, Any], leaks: list[dict[str, Any]]) -> dict[str, Any]:
    """A question's marks and feedback, which the student sees once grades are published."""
    return {
        "name": question["id"] + (" (NOT GRADED)" if question["status"] == "held" else ""),
        "score": question["score"],
        "max_score": question["max_score"],
        "output": _paragraphs(question["message"], question["example"], *map(_leak_text, leaks)),
        "visibility": "after_published",
    }


def _leak_text(leak: dict[str, Any]) -> str:
    place = f", cell {leak['cell']}" if leak["cell"] else ""
    return f"Leak ({leak['kind']}{place}): {leak['message']}\nFix: {leak['fix']}"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]), sys.argv[2])
