"""Blackboard Learn, in its Original and Ultra course views.

A download is flat, with names such as `HW 3_sone_attempt_2031-03-03-21-14-09_hw.ipynb` and a receipt for each attempt.
The title and the username may both hold underscores, so only the whole download can tell where one ends.
"""

import itertools
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.lms.matching import Directory, Match
from grader.stages.lms.roster import Roster, folded, texts
from grader.stages.lms.sheet import Choices, Sheet, Student, choose_column, comment_column, is_formula
from grader.stages.lms.system import Feedback, File, Label, Lms, Upload, iso_time, page_bytes

_ITEM = re.compile(r"(.+?_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)", re.DOTALL)
_RECEIPT_NAME = re.compile(r"[^:]*:(.*)\((.+)\)")  # as in "Name: Sample One (sone)"
# The header of an assignment's column, as in "HW 3 [Total Pts: 20 Score] |1207".
_GRADE_HEADER = re.compile(r"(?P<title>.*?)\s*(?:\[(?P<points>[^\[\]]*)\])?\s*\|(?P<id>\d+)\s*", re.DOTALL)
_COMMENT_COLUMNS = ("Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format")


class Blackboard(Lms):
    name = "blackboard"
    takes_comments = True
    grades_step = (
        "Upload {grades}, which holds a summary for each student: in Ultra with the Gradebook's upload button, and in"
        " Original at Grade Center, Work Offline. In Ultra, check afterwards that the grades are posted."
    )
    feedback_step = "Blackboard takes no feedback files in bulk: {feedback} holds the pages, should you attach any."
    caution_without_roster = "Blackboard makes a new text column unless --column gives an existing header with its |id."
    advice_on_matching = "If groups handed in, grade with --groups."

    def labels(self, items: Collection[str], roster: Roster | None) -> dict[str, Label]:
        labels = {}
        for match in filter(None, map(_ITEM.fullmatch, items)):
            prefix, stamp, file = match.groups()
            time = iso_time(*map(int, stamp.split("-")))
            labels[match[0]] = Label(prefix, file=file or "", attempt=stamp, submitted_at=time, is_receipt=not file)
        return labels

    def original_names(self, receipts: list[list[str]], stored: Collection[str]) -> dict[str, str]:
        """A receipt has the student's name for a file on the line above Blackboard's."""
        names = {}
        for lines in receipts:
            for original, value in itertools.pairwise(line.partition(":")[2].strip() for line in lines):
                same_kind = os.path.splitext(original)[1] == os.path.splitext(value)[1]
                if value in stored and same_kind and not re.search(r"[/\\]", original):
                    names[value] = original
        return names

    def identify(self, uploads: Sequence[Upload], roster: Roster | None) -> list[str]:
        people = {upload.graded.key: person for upload in uploads if (person := _person_in_receipts(upload))}
        prefixes = [upload.graded.key for upload in uploads]
        usernames = {username for username, _ in people.values()} | set(roster.values("Username") if roster else ())
        warnings = []
        if not (title := _title(prefixes, usernames)):  # then it is taken to be what all the names start with
            shared = os.path.commonprefix(prefixes)  # noqa: RUF071
            title = shared[: shared.rfind("_") + 1]
            if title.count("_") != 1 and len(people) < len(prefixes):
                warnings.append(f"The usernames were taken to start after {title!r}. Give --roster to settle it.")
        for upload, prefix in zip(uploads, prefixes, strict=True):
            origin = upload.origin
            origin.details["prefix"] = prefix
            origin.student, origin.name = people.get(prefix, (prefix.removeprefix(title) or prefix, ""))
            origin.key = origin.student
        return warnings

    def group_names(self, origin: Origin) -> list[str]:
        """A group's name stands where a username would. It starts after any one of the underscores."""
        prefix = origin.details.get("prefix", "")
        return [origin.key, *(prefix[underscore.end() :] for underscore in re.finditer("_", prefix))]

    def students(self, roster: Roster) -> list[Student]:
        key = roster.require(self.title, "Username")
        name, ids = roster.present("First Name", "Last Name"), roster.present("Student ID")
        return [Student(row, row[key].strip(), " ".join(texts(row, name)), texts(row, ids)) for row in roster.rows]

    def sheet(self, roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
        key = roster.require(self.title, "Username")
        items = roster.matching(_GRADE_HEADER)
        # The points of a calculated column, such as Total or Overall Grade, are "up to" some number.
        names = {c: (item["title"], item["id"]) for c, item in items.items() if "up to" not in (item["points"] or "")}
        if choices.column and (named := roster.column(choices.column)) is not None:
            names.setdefault(named, ("", ""))
        grade = choose_column(roster, names, choices.column, titles)
        points = _points_in(items[grade]["points"] or "", choices) if grade in items else ""

        # Each assignment's columns of comments stand right after its own.
        comment_titles = [folded(title) for title in _COMMENT_COLUMNS]
        comments = [c for c, title in enumerate(roster.header) if folded(title) in comment_titles]
        next_item = min((c for c in items if c > grade), default=len(roster.header))
        own_comments = {folded(roster.header[c]): c for c in comments if grade < c < next_item}
        person = [c for c in range(len(roster.header)) if c not in (*items, *comments, grade)]
        if not own_comments and not choices.comment_column:
            own_comments = {folded(title): roster.add_column(title) for title in _COMMENT_COLUMNS}
        kept = [*(c for c in person if c < grade), grade, *own_comments.values(), *(c for c in person if c > grade)]
        sheet = Sheet(roster, self.students(roster), grade, points, kept, {key, grade, *own_comments.values()})
        sheet.comment = comment_column(roster, choices, own_comments.get("feedback to learner"))
        sheet.comment_format = own_comments.get("feedback format")
        sheet.numbers = [row[column] for row in roster.rows for column in items] + [points]
        return sheet

    def blank_roster(self, known: Sequence[Origin], logins: Sequence[str], title: str) -> tuple[Roster, str]:
        usernames = [*(origin.key for origin in known), *logins]
        rows = [[username, ""] for username in usernames if not is_formula(username)]
        return Roster("grades.csv", ["Username", title], rows, quote_all=True), title

    def match(self, origins: Sequence[Origin], directory: Directory) -> list[Match]:
        prefixes = [origin.details.get("prefix", "") for origin in origins]
        title = _title(prefixes, {student.key for student in directory.students})
        matches = []
        for origin, prefix in zip(origins, prefixes, strict=True):
            is_certain = origin.name or not prefix  # a receipt or a file of groups gave the username
            if is_certain or (title and prefix.startswith(title)):
                username = origin.key if is_certain else prefix.removeprefix(title)
                matches.append(directory.one(directory.by_key[username], f"the username {username}"))
            else:
                matches.append(Match(problem=f"ambiguous, as no one username of the roster ends {prefix}"))
        return matches

    def feedback_files(self, feedback: Feedback, match: Match, directory: Directory) -> Iterator[File]:
        yield f"{feedback.origin.student}.html", page_bytes(feedback)


def _person_in_receipts(upload: Upload) -> tuple[str, str] | None:
    """The username and the full name that a receipt opens with."""
    for lines in filter(None, upload.receipts):
        match = _RECEIPT_NAME.fullmatch(lines[0][:400].strip())
        if match and upload.graded.key.endswith(f"_{match[2]}"):
            return match[2], match[1].strip()
    return None


def _points_in(description: str, choices: Choices) -> str:
    """The number in a header's "Total Pts: 20 Score"."""
    if not (scale := re.search(r"(\d(?:[\d.,\s]*\d)?)\s*(.*)", description)):
        return ""
    if folded(scale[2]) in ("percentage", "letter", "text", "complete/incomplete") and not choices.points:
        raise UsageError(f"the column is shown as {scale[2]}: show it as Score and export again, or give --points")
    return scale[1]


def _title(prefixes: Iterable[str], usernames: Collection[str]) -> str:
    """The `<assignment>_` that leaves a known username in more prefixes than any other does, or else "".

    The whole class decides, so that a student `j_smith` who has left is never taken for `smith`.
    """
    cuts = ((prefix, match.end()) for prefix in prefixes for match in re.finditer("_", prefix))
    votes = Counter(prefix[:at] for prefix, at in cuts if prefix[at:] in usernames).most_common(2)
    return votes[0][0] if votes and (len(votes) == 1 or votes[0][1] > votes[1][1]) else ""
