"""Where each LMS's grade file keeps its keys, marks, points possible and comments. Nothing goes by position alone."""

import re
from collections.abc import Callable, Collection, Sequence

from grader.errors import UsageError
from grader.intake.roster import Roster, folded
from grader.lms.numbers import is_number, read_points
from grader.lms.sheet import Choices, Sheet, Student, choose_column

_CANVAS_TOTAL = re.compile(r"(Current|Final) (Score|Points|Grade)")
_CANVAS_TITLE = re.compile(r"(.*?)\s*\((\d+)\)\s*", re.DOTALL)
_CANVAS_CLOSED = {"ex": "Canvas has the student as excused", "n/a": "Canvas has the assignment as not assigned"}
_BLACKBOARD_TITLE = re.compile(r"(.*?)\s*(?:\[([^\[\]]*)\])?\s*\|(\d+)\s*", re.DOTALL)
_BLACKBOARD_COMMENTS = ("Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format")
_BRIGHTSPACE_TITLE = re.compile(r"(.*?) Points Grade\s*(<.*>)?\s*", re.DOTALL | re.IGNORECASE)


def _require(roster: Roster, lms: str, *titles: str) -> int:
    if (column := roster.column(*titles)) is None:
        raise UsageError(f"{roster.name} is not a {lms} grade file: it has no column {' or '.join(titles)}")
    return column


def _present(roster: Roster, *titles: str) -> list[int]:
    return [column for title in titles if (column := roster.column(title)) is not None]


def _texts(row: Sequence[str], columns: Collection[int]) -> list[str]:
    return [row[column].strip() for column in columns]


def canvas(roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
    if roster.column("Student") is None and len(pair := _present(roster, "LastName", "FirstName")) == 2:
        # Canvas exports the name in two columns on request, but imports only one.
        for row in roster.rows:
            row[pair[0]] = ", ".join(filter(None, (row[pair[0]], row[pair[1]])))
        roster.header[pair[0]] = "Student"
    name, key, section = (_require(roster, "Canvas", title) for title in ("Student", "ID", "Section"))
    ids = _present(roster, "SIS User ID", "SIS Login ID", "Integration ID")
    heading = [row for row in roster.rows if not any(_texts(row, [key, *ids]))]
    points_row = next((row for row in heading if "points possible" in folded(row[name])), None)
    identity = [name, key, *ids, *_present(roster, "Root Account"), section]
    others = [c for c, title in enumerate(roster.header) if c not in identity and not _CANVAS_TOTAL.search(title)]
    names = {c: match.groups() if (match := _CANVAS_TITLE.fullmatch(roster.header[c])) else () for c in others}
    # Custom columns and totals are told from assignments by having no points possible, or failing that no id.
    scored = [c for c in others if (is_number(points_row[c]) if points_row else names[c])] or others
    grade = choose_column(roster, {c: names[c] for c in (others if choices.column else scored)}, choices.column, titles)
    students = [
        Student(row, row[key].strip(), row[name], _texts(row, ids), _CANVAS_CLOSED.get(folded(row[grade]), ""))
        for row in roster.rows
        if row not in heading
    ]
    points = points_row[grade] if points_row else ""
    sheet = Sheet(roster, students, grade, points, [*identity, grade], {key, *ids, grade})
    sheet.numbers = [row[column] for row in roster.rows for column in scored]
    return sheet


def moodle(roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
    grade = roster.column(choices.column) if choices.column else roster.column("Grade", "Bewertung")
    key = roster.column("Identifier")
    if key is None:
        # In every language, an identifier is one word for "participant" followed by a number.
        prefixes = [{re.sub(r"\d+\Z", "#", cell.strip()) for cell in cells} for cells in zip(*roster.rows, strict=True)]
        key = next((c for c, p in enumerate(prefixes) if len(p) == 1 and re.fullmatch(r"\D{4,}#", min(p))), None)
    if key is None:
        raise UsageError(f"{roster.name} is not a Moodle grading worksheet: it has no column Identifier")
    if grade is None:
        offered = ", ".join(map(repr, roster.header))
        raise UsageError(f"cannot tell the grade column of {roster.name}: give --column with one of {offered}")
    maximum = roster.column("Maximum grade", "Bestwertung")
    if roster.column("Scale") is not None:
        raise UsageError("the assignment is graded on a scale: set its grade type to points in Moodle")
    if maximum is None and roster.column("Grade") is None and choices.points is None:
        raise UsageError(f"cannot tell the maximum grade in {roster.name}: give --points")
    maxima = [row[maximum] for row in roster.rows if row[maximum].strip()] if maximum is not None else []
    if choices.points is None and len(set(map(read_points, maxima))) > 1:
        raise UsageError(f"{roster.name} has several maximum grades: give --points")
    name, changeable = roster.column("Full name", "Vollständiger Name"), roster.column("Grade can be changed")
    identity = {key, *range(grade), *_present(roster, "Email address", "ID number", "Username", "Group")} - {maximum}
    students = []
    for row in roster.rows:
        number = re.search(r"\d+\Z", row[key].strip())
        locked = changeable is not None and folded(row[changeable]) == "no"
        aliases = _texts(row, sorted(identity))
        closed = "Moodle has the grade as locked" if locked else ""
        students.append(Student(row, number[0] if number else "", "" if name is None else row[name], aliases, closed))
    comment = _named_comments(roster, choices, roster.column("Feedback comments", "Feedback als Kommentar"))
    imported = {key, grade} if comment is None else {key, grade, comment}
    sheet = Sheet(roster, students, grade, "".join(maxima[:1]), list(range(len(roster.header))), imported, comment)
    sheet.numbers = maxima or [cell for row in roster.rows for cell in row[grade:]]
    return sheet


def blackboard(roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
    key = _require(roster, "Blackboard", "Username")
    items = {c: match for c, title in enumerate(roster.header) if (match := _BLACKBOARD_TITLE.fullmatch(title))}
    # The points of a calculated column, such as Total, are "up to" some number.
    names = {c: (match[1], match[3]) for c, match in items.items() if "up to" not in (match[2] or "")}
    if choices.column and (named := roster.column(choices.column)) is not None:
        names.setdefault(named, ("", ""))
    grade = choose_column(roster, dict(names), choices.column, titles)
    scale = re.search(r"(\d(?:[\d.,\s]*\d)?)\s*(.*)", items[grade][2] or "") if grade in items else None
    if scale and folded(scale[2]) in ("percentage", "letter", "text", "complete/incomplete") and not choices.points:
        raise UsageError(f"the column is shown as {scale[2]}: show it as Score and export again, or give --points")

    comment_titles = [folded(title) for title in _BLACKBOARD_COMMENTS]
    notes = [c for c, title in enumerate(roster.header) if folded(title) in comment_titles]
    end = min((c for c in items if c > grade), default=len(roster.header))
    own = {folded(roster.header[c]): c for c in notes if grade < c < end}
    person = [c for c in range(len(roster.header)) if c not in (*items, *notes, grade)]
    if not own and not choices.comment_column:
        own = {title: len(roster.header) + at for at, title in enumerate(comment_titles)}
        roster.header += _BLACKBOARD_COMMENTS
        for row in roster.rows:
            row += [""] * len(own)
    name, ids = _present(roster, "First Name", "Last Name"), _present(roster, "Student ID")
    students = [Student(row, row[key].strip(), " ".join(_texts(row, name)), _texts(row, ids)) for row in roster.rows]
    kept = [*(c for c in person if c < grade), grade, *own.values(), *(c for c in person if c > grade)]
    sheet = Sheet(roster, students, grade, scale[1] if scale else "", kept, {key, grade, *own.values()})
    sheet.comment = _named_comments(roster, choices, own.get("feedback to learner"))
    sheet.comment_format = own.get("feedback format")
    sheet.numbers = [row[column] for row in roster.rows for column in items] + [sheet.points]
    return sheet


def brightspace(roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
    _require(roster, "Brightspace", "OrgDefinedId", "Username")
    ids, name = _present(roster, "OrgDefinedId", "Username"), _present(roster, "First Name", "Last Name")
    items = {c: match for c, title in enumerate(roster.header) if (match := _BRIGHTSPACE_TITLE.fullmatch(title))}
    grade = choose_column(roster, {c: [match[1]] for c, match in items.items()}, choices.column, titles)
    if (end := roster.column("End-of-Line Indicator")) is None:
        end = len(roster.header)
        roster.header.append("End-of-Line Indicator")
        for row in roster.rows:
            row.append("#")
    students = []
    for row in roster.rows:
        aliases = [text.removeprefix("#") for text in _texts(row, ids + _present(roster, "Email"))]
        students.append(Student(row, "", " ".join(_texts(row, name)), aliases))
    points = re.search(r"MaxPoints:\s*([\d.,]*\d)", items[grade][2] or "")
    sheet = Sheet(roster, students, grade, points[1] if points else "", [*ids, grade, end], {*ids, grade, end})
    sheet.numbers = [row[column] for row in roster.rows for column in items] + [sheet.points]
    return sheet


def _named_comments(roster: Roster, choices: Choices, usual: int | None) -> int | None:
    if not choices.comment_column:
        return usual
    if (column := roster.column(choices.comment_column)) is None:
        raise UsageError(f"{roster.name} has no column {choices.comment_column!r}")
    return column


LAYOUTS: dict[str, Callable[[Roster, Choices, Collection[str]], Sheet]] = {
    "canvas": canvas,
    "moodle": moodle,
    "blackboard": blackboard,
    "brightspace": brightspace,
}
