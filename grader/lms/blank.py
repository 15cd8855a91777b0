"""The grade file to fill in when the instructor gives none."""

import unicodedata
from collections.abc import Sequence

from grader.errors import UsageError
from grader.intake.roster import Roster
from grader.lms.sheet import is_formula
from grader.results import Origin

CAUTIONS = {
    "canvas": "Canvas makes a new assignment unless one has exactly the column's title, which --column sets.",
    "moodle": "The headers are English, and a group's number would be taken for a participant's.",
    "blackboard": "Blackboard makes a new text column unless --column gives an existing header with its |id.",
    "brightspace": "Brightspace offers to make a new item unless one has exactly the name that --column sets.",
}


def blank_roster(lms: str, origins: Sequence[Origin], title: str) -> tuple[Roster, str]:
    """A row for each student whose key is known, and the header of the grade column.

    A plain folder's ids are taken to be logins: a wrong login matches nobody, but a wrong number may.
    """
    logins = [origin.details.get("id", origin.student) for origin in origins if not origin.lms]
    logins = [unicodedata.normalize("NFC", login) for login in logins if not is_formula(login)]
    known = [origin for origin in origins if origin.lms and origin.key and "ids" not in origin.details]
    if lms == "canvas":
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
        people = {origin.key: origin.name for origin in known if origin.key.isdigit()}
        rows = [[name, key, "", "", "", ""] for key, name in people.items()]
        rows += [[login, "", "", login, "", ""] for login in logins]
    elif lms == "moodle":
        if not known:
            raise UsageError("only the grading worksheet has Moodle's participant numbers: give it with --roster")
        title = "Grade"
        header = ["Identifier", "Full name", title, "Last modified (grade)", "Feedback comments"]
        rows = [[f"Participant {origin.key}", origin.name, "", "-", ""] for origin in known]
    elif lms == "blackboard":
        header = ["Username", title]
        rows = [[key, ""] for key in [*(origin.key for origin in known), *logins] if not is_formula(key)]
    else:
        title = title if "points grade" in title.lower() else f"{title} Points Grade"
        header = ["OrgDefinedId", "Username", title]
        numbers = [origin.details["number"] for origin in known if len(origin.details.get("number", "").split()) == 1]
        rows = [[f"#{number}", "", ""] for number in numbers] + [["", f"#{login}", ""] for login in logins]
    return Roster("grades.csv", header, rows, quote_all=lms == "blackboard"), title
