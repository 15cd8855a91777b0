"""Feedback files, named as each LMS's zip upload wants them."""

import json
import re
from collections.abc import Collection, Iterator

from grader.files import zipped
from grader.lms.marks import Mark
from grader.lms.matching import Match, canvas_attachment

File = tuple[str, bytes]


def feedback_files(lms: str, mark: Mark, match: Match, participants: Collection[str]) -> Iterator[File]:
    """Nothing, if the LMS could not tell whose the file is."""
    origin, details = mark.origin, mark.origin.details
    if lms == "canvas" and "attachment" in details:
        yield from _canvas(mark, match)
    elif lms == "moodle":
        key, name = (origin.key, origin.name) if origin.lms else next(((r.key, r.name) for r in match.rows), ("", ""))
        # An older Moodle reads a group's number as a participant's, who would then get the group's feedback.
        if match.rows and key and not (match.group and key in participants):
            name = re.sub(r"[_/\\\x00-\x1f\ud800-\udfff]", " ", name).strip(".~ ") or "Participant"
            yield f"{name}_{key}_assignsubmission_file_/feedback.html", _page(mark)
    elif lms == "blackboard":
        yield f"{origin.student}.html", _page(mark)
    elif lms == "brightspace" and "folder" in details:
        yield f"{details['folder']}{' - ' if 'flat' in details else '/'}feedback.html", _page(mark)


def _page(mark: Mark) -> bytes:
    return mark.page().encode(errors="replace")


def _canvas(mark: Mark, match: Match) -> Iterator[File]:
    """Canvas names the returned file after the student's own upload, so it must be a file of that kind."""
    origin, details = mark.origin, mark.origin.details
    if origin.key.startswith("anon_"):
        owner = origin.key
    elif match.rows:
        # Canvas takes the first two numbers for the ids, and a first field of "anon" for an anonymous name.
        name = "".join(filter(str.isalpha, details.get("download_name", "")))
        owner = f"{name if name not in ('', 'anon') else 'student'}_{match.rows[0].key}"
    else:
        return
    stem = f"{owner}_{canvas_attachment(origin, match)}_feedback"
    if details.get("suffix") == ".ipynb":
        yield f"{stem}.ipynb", _as_notebook(mark)
    elif details.get("suffix") == ".zip":
        yield f"{stem}.zip", zipped([("feedback.html", _page(mark))])


def _as_notebook(mark: Mark) -> bytes:
    summary, page = mark.summary(), mark.page()
    # The page's style sheet would restyle Jupyter itself.
    body = re.search(r"<body[^>]*>(.*)</body>", page, re.DOTALL)
    shown = {"text/html": body[1] if body else page, "text/plain": summary}
    output = {"output_type": "display_data", "data": shown, "metadata": {}}
    indented = "\n".join(f"    {line}" for line in summary.splitlines())
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": f"# Feedback\n\n{indented}"},
        {"cell_type": "code", "metadata": {}, "source": "", "execution_count": None, "outputs": [output]},
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}, indent=1).encode()
