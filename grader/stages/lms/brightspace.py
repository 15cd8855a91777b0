"""D2L Brightspace. A download has a folder for each attempt, such as `204417-61882 - Sample One - Mar 3, 2031 914 PM`.

Its numbers are not in the grade file, so students are matched by name, or by a student number where a site adds one.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from grader.portable.results import Origin
from grader.stages.lms.matching import Directory, Match, words
from grader.stages.lms.roster import Roster, folded, texts
from grader.stages.lms.sheet import Choices, Sheet, Student, choose_column
from grader.stages.lms.system import Feedback, File, Label, Lms, iso_time, page_bytes

_WORD = r"[^\W\d_]{3,12}\.?"
_DAY = rf"{_WORD} \d{{1,2}},? \d{{4}}|\d{{1,2}}\.? (?:de )?{_WORD},? (?:de )?\d{{4}}|\d{{4}}-\d\d-\d\d"
# Both give the folder's name, the user's number, the person, the day, the time, and in a flat download the file's name.
_ITEM = re.compile(rf"((\d+)-\d+ ?- ?(.+?) ?- ?({_DAY})([^-]*?))(?: ?- ?(.+))?", re.DOTALL)
_ITEM_ANY_DATE = re.compile(r"((\d+)-\d+ - (.+?) - (.*?\d.*?)())(?: - (.+))?", re.DOTALL)
_CLOCK = re.compile(r"(\d{1,2})[:_.h ]?(\d\d)\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# The header of an assignment's column, as in "HW 3 Points Grade <Numeric MaxPoints:20>".
_GRADE_HEADER = re.compile(r"(?P<title>.*?) Points Grade\s*(?P<settings><.*>)?\s*", re.DOTALL | re.IGNORECASE)
_IDS = ("OrgDefinedId", "Username")


class Brightspace(Lms):
    name = "brightspace"
    grades_step = "In Grades, choose Import and give {grades}. This publishes the grades of a linked assignment."
    feedback_step = "On the assignment, choose Add Feedback Files and give {feedback}."
    caution_without_roster = "Brightspace offers to make a new item unless one has exactly the name that --column sets."
    caution_on_extra_credit = 'Brightspace lowers these to the maximum unless the grade item has "Can Exceed".'
    advice_on_matching = "Export the roster with first and last names."

    def labels(self, items: Collection[str], roster: Roster | None) -> dict[str, Label]:
        return {item: label for item in items if (label := _label(item))}

    def owner(self, label: Label) -> tuple[str, str]:
        return label.key, ""  # an earlier attempt may be under an earlier name

    def students(self, roster: Roster) -> list[Student]:
        roster.require(self.title, *_IDS)
        ids, name = roster.present(*_IDS, "Email"), roster.present("First Name", "Last Name")
        return [
            Student(row, "", " ".join(texts(row, name)), [text.removeprefix("#") for text in texts(row, ids)])
            for row in roster.rows
        ]

    def sheet(self, roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
        students = self.students(roster)
        items = roster.matching(_GRADE_HEADER)
        names = {column: [item["title"]] for column, item in items.items()}
        grade = choose_column(roster, names, choices.column, titles)
        if (end := roster.column("End-of-Line Indicator")) is None:
            end = roster.add_column("End-of-Line Indicator", "#")
        points = re.search(r"MaxPoints:\s*([\d.,]*\d)", items[grade]["settings"] or "")
        kept = [*roster.present(*_IDS), grade, end]
        sheet = Sheet(roster, students, grade, points[1] if points else "", kept, imported=set(kept))
        sheet.numbers = [row[column] for row in roster.rows for column in items] + [sheet.points]
        return sheet

    def blank_roster(self, known: Sequence[Origin], logins: Sequence[str], title: str) -> tuple[Roster, str]:
        title = title if "points grade" in title.lower() else f"{title} Points Grade"
        numbers = [origin.details["number"] for origin in known if len(origin.details.get("number", "").split()) == 1]
        rows = [[f"#{number}", "", ""] for number in numbers] + [["", f"#{login}", ""] for login in logins]
        return Roster("grades.csv", [*_IDS, title], rows), title

    def match(self, origins: Sequence[Origin], directory: Directory) -> list[Match]:
        def numbered(origin: Origin) -> list[Student]:
            numbers = origin.details.get("number", "").split()
            return [row for number in numbers for row in directory.by_alias[folded(number)]]

        # Where the folders' numbers are the roster's, a namesake with another number is another person.
        numbers_are_ids = any(map(numbered, origins))
        matches = []
        for origin in origins:
            if numbers_are_ids and "number" in origin.details:
                matches.append(directory.one(numbered(origin), f"the id {origin.details['number']}"))
            else:
                matches.append(directory.one(directory.by_name[words(origin.name)], f"the name {origin.name}"))
        return matches

    def feedback_files(self, feedback: Feedback, match: Match, directory: Directory) -> Iterator[File]:
        details = feedback.origin.details
        if "folder" in details:
            yield f"{details['folder']}{' - ' if 'flat' in details else '/'}feedback.html", page_bytes(feedback)


def _label(item: str) -> Label | None:
    if not (match := _ITEM.fullmatch(item) or _ITEM_ANY_DATE.fullmatch(item)):
        return None
    folder, user, person, day, clock, file = match.groups()
    parts = [word for word in re.split(r"\s+|(?<=\d)-|-(?=\w*\d)", person) if word.strip("-")]
    numbers = [word.strip("()[]#") for word in parts if re.search(r"\d", word)]
    name = " ".join(word for word in parts if not re.search(r"\d", word))
    details = {"folder": folder, "number": " ".join(numbers), "flat": "yes" if file else ""}
    return Label(user, name, file or "", attempt=day + clock, submitted_at=_moment(day, clock), details=details)


def _moment(day: str, clock: str) -> str:
    """Empty unless both the date and the time are spelled in a way that has one reading."""
    numbers = [int(number) for number in re.findall(r"\d+", day)]
    word = re.search(r"[^\W\d]{3}", day)
    if not (time := _CLOCK.fullmatch(clock.strip(" ,"))):
        return ""
    if word and word[0].lower() in _MONTHS and len(numbers) == 2:
        day_of_month, year = numbers
        month = _MONTHS.index(word[0].lower()) + 1
    elif re.fullmatch(r"\d{4}-\d\d-\d\d", day):
        year, month, day_of_month = numbers
    else:
        return ""
    hour, minute, am_or_pm = int(time[1]), int(time[2]), time[3]
    if am_or_pm:
        hour = hour % 12 + (12 if am_or_pm.lower() == "p" else 0)
    return iso_time(year, month, day_of_month, hour, minute, 0)
