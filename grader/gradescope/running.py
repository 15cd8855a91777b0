"""Grading the one submission of a Gradescope run: `python -m grader.gradescope.running ROOT USER`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from grader.errors import UsageError
from grader.execution.limits import MB, Limits
from grader.files import write_atomically
from grader.gradebook import Gradebook
from grader.run.coordinator import Options, grade_class

_STUDENT = "submission"
_MEMORY = 192 * MB  # what Gradescope's default 768 MB leaves beside the grader and the libraries
_SHARE_OF_THE_TIME = 0.35  # the default is half a core, and starting takes time too


def run_autograder(root: Path, user: str) -> None:
    source = root / "source"
    settings = json.loads((source / "settings.json").read_bytes())
    with tempfile.TemporaryDirectory() as private:
        shutil.copytree(root / "submission", Path(private, "class", _STUDENT), symlinks=True)
        options = Options(
            submissions=Path(private, "class"),
            assignment=settings["assignment"],
            course=source / "course",
            out=Path(private, "graded"),
            timeout=settings["timeout"],
            budget=_SHARE_OF_THE_TIME * 60 * settings["minutes"],
            limits=Limits(memory=_MEMORY),
            data=source / settings["data"] if settings["data"] else None,
            run_as=user,
        )
        try:
            with Gradebook.open(grade_class(options).out, create=False) as book:
                final = book.final(book.students()[0], auto_only=True)
        except UsageError as error:
            if not str(error).startswith("no notebooks in"):
                raise
            final = {"status": "unreadable", "message": "No notebook was handed in.", "protection": ""}
    print(f"Protection: {final['protection']}. {final['message']}")  # for the staff
    if final["status"] != "error":  # otherwise the script's own notice stands
        write_atomically(root / "results" / "results.json", json.dumps(gradescope_results(final), indent=1))


def gradescope_results(final: dict[str, Any]) -> dict[str, Any]:
    results = {"output_format": "text", "test_output_format": "text", "stdout_visibility": "hidden"}
    if final["status"] == "unreadable":
        return {**results, "score": 0, "output": f"Your submission could not be read. {final['message']}"}
    public, scored = [], []
    for question in final["questions"]:
        leaks = [leak for leak in final["findings"] if leak["question"] == question["id"]]
        # A leak that only a hidden series showed has no evidence to give, and waits for publication.
        shown = [leak for leak in leaks if leak["timeline"] or leak["cell"]]
        passed = question["public_passed"] == question["public_total"]
        count = f"{question['public_passed']} of {question['public_total']} public cases pass."
        reason = [] if passed else [question["message"], question["example"]]
        public.append(
            {
                "name": f"{question['id']}: public cases",
                "status": "passed" if passed and not shown else "failed",
                "output": _paragraphs(count, *reason, *map(_leak_text, shown)),
                "visibility": "visible",
            }
        )
        scored.append(
            {
                "name": question["id"],
                "score": question["score"],
                "max_score": question["max_score"],
                "output": _paragraphs(question["message"], question["example"], *map(_leak_text, leaks)),
                "visibility": "after_published",
            }
        )
    notes = _paragraphs("Marks also depend on hidden cases, and appear when grades are published.", *final["notes"])
    return {**results, "score": final["score"], "output": notes, "tests": public + scored}


def _leak_text(leak: dict[str, Any]) -> str:
    place = f", cell {leak['cell']}" if leak["cell"] else ""
    return f"Leak ({leak['kind']}{place}): {leak['message']}\nFix: {leak['fix']}"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]), sys.argv[2])
