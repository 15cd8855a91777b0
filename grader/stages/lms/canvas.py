"""Canvas. A download is flat, with names such as `sampleone_LATE_4021_880113_hw.ipynb`.

The numbers are the user's id and the upload's. A group's work comes once, under the group's name and one member's id.
"""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence

from grader.portable.results import Origin
from grader.stages.files import zipped
from grader.stages.lms.matching import Directory, Match, letters
from grader.stages.lms.numbers import is_number
from grader.stages.lms.roster import Roster, folded, texts
from grader.stages.lms.sheet import Choices, Sheet, Student, choose_column
from grader.stages.lms.system import Feedback, File, Label, Lms, Upload, page_bytes

_ANONYMOUS = re.compile(r"(LATE_)?anon_([A-Za-z0-9]{5})_(?:(\d{1,20})_(.+)|((?:text|link)\.html))", re.DOTALL)
_ID = re.compile(r"[1-9][0-9]{0,19}")
_OTTER_EXPORT_TIME = re.compile(r"\d{4}_\d\d_\d\dT\d\d_\d\d_")  # whose year and month would pass for two ids
_TOTAL_COLUMN = re.compile(r"(Current|Final) (Score|Points|Grade)")
_TITLE_AND_ID = re.compile(r"(.*?)\s*\((\d+)\)\s*", re.DOTALL)
_OTHER_IDS = ("SIS User ID", "SIS Login ID", "Integration ID")
_CLOSED = {"ex": "Canvas has the student as excused", "n/a": "Canvas has the assignment as not assigned"}


class Canvas(Lms):
    name = "canvas"
    grades_step = "In Grades, choose Import and give {grades}."
    feedback_step = (
        "On the assignment, choose Re-Upload Submissions and give {feedback}, once only."
        " `grade canvas` attaches the HTML pages instead."
    )
    caution_without_roster = "Canvas makes a new assignment unless one has exactly the title that --column sets."
    caution_on_lateness = (
        "If the course has a late policy in Canvas, Canvas will deduct its own penalty as well."
        " Turn one of the two off before you upload."
    )
    advice_on_feedback = "`grade canvas` can attach the pages."

    def labels(self, items: Collection[str], roster: Roster | None) -> dict[str, Label]:
        known_ids = set(roster.values("ID") if roster else ())
        labels = {item: label for item in items if (label := _label(item, known_ids))}
        # Ordinary names, such as ann_2031_3_final.ipynb, can fall into this style by chance. In a real download
        # each student has an id of their own, and nearly every file is named in this style.
        sure = {(label.key, label.name) for label in labels.values() if "ids" not in label.details}
        if not sure and len(labels) > 1:  # as when the notebook's own name starts with a number
            sure = {(label.key, label.name) for label in labels.values()}
        many_share_an_id = len({key for key, _ in sure}) * 2 <= len(sure)
        return {} if many_share_an_id or len(labels) * 2 < len(items) else labels

    def identify(self, uploads: Sequence[Upload], roster: Roster | None) -> list[str]:
        names = dict(zip(roster.values("ID"), roster.values("Student"), strict=False)) if roster else {}
        warnings = []
        for upload in uploads:
            origin, graded = upload.origin, upload.graded
            origin.details["download_name"] = origin.name
            if graded.recency:
                suffix = os.path.splitext(graded.file)[1].lower()
                origin.details |= {"attachment": str(graded.recency), "suffix": suffix}
            if any("ids" not in label.details for label in upload.labels):
                origin.details.pop("ids", None)
                origin.name = names.get(origin.key, origin.name)
            else:
                ids = origin.details["ids"].replace(" ", " or ")
                advice = "" if roster else " Give --roster to settle it."
                warnings.append(f"The Canvas user id of {origin.name} may be {ids}.{advice}")
        if len(uploads) == 1 and sum(label.file.endswith(".ipynb") for label in uploads[0].labels) > 1:
            user = uploads[0].origin.key
            warnings.append(f"Every file is named as Canvas names those of one user, {user}, so one is graded.")
        return warnings

    def group_names(self, origin: Origin) -> list[str]:
        name = origin.details.get("download_name", "")
        # In team_3_4021_880113_hw.ipynb, the first number may be the end of the name.
        return [name, *(name + first for first in origin.details.get("ids", "").split()[:1])]

    def students(self, roster: Roster) -> list[Student]:
        if roster.column("Student") is None and len(name_columns := roster.present("LastName", "FirstName")) == 2:
            # Canvas exports the name in two columns on request, but imports only one.
            last, first = name_columns
            for row in roster.rows:
                row[last] = ", ".join(filter(None, (row[last], row[first])))
            roster.header[last] = "Student"
        name, key, _ = (roster.require(self.title, title) for title in ("Student", "ID", "Section"))
        ids = roster.present(*_OTHER_IDS)
        people = (row for row in roster.rows if any(texts(row, [key, *ids])))
        return [Student(row, row[key].strip(), row[name], texts(row, ids)) for row in people]

    def sheet(self, roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
        students = self.students(roster)
        identity = roster.present("Student", "ID", *_OTHER_IDS, "Root Account", "Section")
        ids = roster.present("ID", *_OTHER_IDS)
        headings = (row for row in roster.rows if not any(texts(row, ids)))
        points_row = next((row for row in headings if "points possible" in folded(row[identity[0]])), None)
        names = {
            column: match.groups() if (match := _TITLE_AND_ID.fullmatch(title)) else ()
            for column, title in enumerate(roster.header)
            if column not in identity and not _TOTAL_COLUMN.search(title)
        }
        # Custom columns and totals are told from assignments by having no points possible, or failing that no id.
        if points_row:
            scored = {column: name for column, name in names.items() if is_number(points_row[column])}
        else:
            scored = {column: name for column, name in names.items() if name}
        scored = scored or names
        grade = choose_column(roster, names if choices.column else scored, choices.column, titles)
        for student in students:
            student.closed = _CLOSED.get(folded(student.cells[grade]), "")
        points = points_row[grade] if points_row else ""
        sheet = Sheet(roster, students, grade, points, kept=[*identity, grade], imported={*ids, grade})
        sheet.numbers = [row[column] for row in roster.rows for column in scored]
        return sheet

    def blank_roster(self, known: Sequence[Origin], logins: Sequence[str], title: str) -> tuple[Roster, str]:
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
        people = {origin.key: origin.name for origin in known if origin.key.isdigit() and "ids" not in origin.details}
        rows = [[name, key, "", "", "", ""] for key, name in people.items()]
        return Roster("grades.csv", header, rows + [[login, "", "", login, "", ""] for login in logins]), title

    def match(self, origins: Sequence[Origin], directory: Directory) -> list[Match]:
        return [_match(origin, directory) for origin in origins]

    def feedback_files(self, feedback: Feedback, match: Match, directory: Directory) -> Iterator[File]:
        """Canvas names the returned file after the student's own upload, so it must be a file of that kind."""
        origin = feedback.origin
        uploader = next((row.key for row in match.rows if row.key in possible_ids(origin)), "")
        if origin.key.startswith("anon_"):
            owner = origin.key
        elif uploader:
            # Canvas takes the first two numbers for the ids, and a first field of "anon" for an anonymous name.
            name = "".join(filter(str.isalpha, origin.details.get("download_name", "")))
            owner = f"{name if name not in ('', 'anon') else 'student'}_{uploader}"
        else:
            return
        stem = f"{owner}_{attachment_id(origin, uploader or origin.key)}_feedback"
        if origin.details.get("suffix") == ".ipynb":
            yield f"{stem}.ipynb", _as_notebook(feedback)
        elif origin.details.get("suffix") == ".zip":
            yield f"{stem}.zip", zipped([("feedback.html", page_bytes(feedback))])


def possible_ids(origin: Origin) -> list[str]:
    """The Canvas user ids that a file's name could stand for, since some names can be read in two ways."""
    return origin.details.get("ids", origin.key).split()


def attachment_id(origin: Origin, user: str) -> str:
    """The id of the graded upload: the number that follows the user's id in the file's name."""
    return origin.details.get("attachment" if user == origin.key else "third_number", "")


def _label(item: str, known_ids: Collection[str]) -> Label | None:
    """What a file's name says, or None if it is not in Canvas's style.

    Where two numbers could be the user's id, `details["ids"]` lists both.
    """
    if match := _ANONYMOUS.fullmatch(item):
        late, key, attachment, file, entry = match.groups()
        return Label(f"anon_{key}", "", file or entry, bool(late), recency=int(attachment or 0))
    fields = item.split("_")
    readings = []
    for at in range(1, len(fields) - 1):
        if _OTTER_EXPORT_TIME.match("_".join(fields[at:])):
            break
        late = fields[at - 1] == "LATE"
        name = "_".join(fields[: at - 1] if late else fields[:at])
        if not _ID.fullmatch(fields[at]) or (name != name.lower() and fields[at] not in known_ids):
            continue
        if fields[at + 1 :] in (["text.html"], ["link.html"]):
            readings.append(Label(fields[at], name, fields[-1], late))
        elif _ID.fullmatch(fields[at + 1]) and (file := "_".join(fields[at + 2 :])):
            readings.append(Label(fields[at], name, file, late, recency=int(fields[at + 1])))
        # Canvas leaves no number between two underscores in a name, so the id is in the first run of numbers.
        if readings and not fields[at + 1].isdigit():
            break
    readings = [reading for reading in readings if reading.key in known_ids] or readings
    if len(readings) > 1 and not readings[0].late:
        first, second = readings[:2]
        first.details = {"ids": f"{first.key} {second.key}", "third_number": str(second.recency or "")}
    return readings[0] if readings else None


def _match(origin: Origin, directory: Directory) -> Match:
    if origin.key.startswith("anon_"):
        return Match(problem="an anonymous download has no user ids, so the mark must be entered in SpeedGrader")
    ids = possible_ids(origin)
    rows = [row for id in ids for row in directory.by_key[id]]
    name = letters(origin.details.get("download_name", ""))
    if len(rows) > 1:
        # If the first number is not the id, it is the end of the name.
        rows = [row for row in rows if letters(row.name) in (name, name + ids[0])] or rows
    match = directory.one(rows, f"the ID {' or '.join(ids)}")
    if match.rows and name and name not in letters(match.rows[0].name):
        member = match.rows[0].name
        match.note = f"{name} may be a group, and only {member} has its mark. Grade with --groups to reach the others."
    return match


def _as_notebook(feedback: Feedback) -> bytes:
    """A notebook with the summary as text, and the whole page as the saved output of an empty cell."""
    summary, page = feedback.summary(), feedback.page()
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
