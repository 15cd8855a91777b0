"""The policy file: the due date, the late penalty, extensions, and dropped and bonus questions."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from grader.portable.errors import UsageError
from grader.portable.results import Origin, Outline

VERSION = 1
_KEYS = ("version", "due", "timezone", "late", "extensions", "questions")
_QUESTION_KEYS = ("drop", "bonus")
_LATE_MAXIMA = {"percent_per_day": 100, "max_percent": 100, "grace_minutes": 100_000}
_LATE_KEYS = (*_LATE_MAXIMA, "of")  # each is a field of `Policy`, which has its default
_DAY = 24 * 3600
_MAX_BYTES = 2_000_000  # room for an extension for each of 40,000 students

# A dropped question is in neither the score nor the maximum. A bonus is in the score alone.
Counting = Literal["counted", "dropped", "bonus"]


@dataclass(frozen=True)
class Lateness:
    """How late a submission is, and what that costs. `note` says so to the student."""

    days: int = 0
    percent: float = 0.0
    note: str = ""
    doubt: str = ""  # what the evidence leaves open, for the instructor
    penalty: float = 0.0  # in points


@dataclass(frozen=True)
class Policy:
    """`Policy()` is the policy of a gradebook that has none: it changes no grade."""

    due: datetime | None = None
    zone: tzinfo = UTC
    extensions: dict[str, datetime] = field(default_factory=dict)
    percent_per_day: float = 0
    max_percent: float = 100
    grace_minutes: float = 0
    of: str = "maximum"  # what the percentage is taken of: "maximum" or "score"
    drop: tuple[str, ...] = ()
    bonus: tuple[str, ...] = ()

    def counting(self, question: str) -> Counting:
        if question in self.drop:
            return "dropped"
        return "bonus" if question in self.bonus else "counted"

    def misfit(self, outline: Outline) -> str:
        """Why `[questions]` does not suit this assignment, or nothing."""
        ids = [question.id for question in outline.questions]
        if unknown := [id for id in (*self.drop, *self.bonus) if id not in ids]:
            return f"{outline.name} has no question `{unknown[0]}`; its questions are {', '.join(ids)}"
        if outline.max_score and not any(q.points and self.counting(q.id) == "counted" for q in outline.questions):
            return "with these questions dropped or made a bonus, the maximum would be 0"
        return ""

    def lateness(self, origin: Origin, members: Sequence[Origin] = ()) -> Lateness:
        """A group has the longest extension that any of its members has."""
        if self.due is None:
            return Lateness()
        ids = [id for person in (origin, *members) for id in (person.student, person.key)]
        # The class's own due date may since have moved past an extension.
        extension = max((day for id, day in self.extensions.items() if id in ids and day > self.due), default=None)
        due = extension or self.due
        if submitted := self._submitted(origin):
            seconds = submitted.timestamp() - due.timestamp()
            if seconds <= self.grace_minutes * 60:
                return Lateness()
            days = math.ceil(seconds / _DAY)
            note = f"Handed in {self._show(submitted)} and due {self._show(due)}: {days} day{'s' * (days > 1)} late."
            return Lateness(days, self._percent(days), note)
        if origin.late and extension:
            return Lateness(doubt="Marked late by the LMS, with no time to compare with the extension: not charged.")
        if origin.late:
            doubt = "Marked late by the LMS, with no time: charged for one day, the least that it can be."
            return Lateness(1, self._percent(1), "Handed in late, counted as one day.", doubt)
        return Lateness()

    def _submitted(self, origin: Origin) -> datetime | None:
        try:
            moment = datetime.fromisoformat(origin.submitted_at)
        except ValueError:
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def _percent(self, days: int) -> float:
        return float(min(days * self.percent_per_day, self.max_percent))

    def _show(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M %Z}"


def read_policy(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"policy file {path} is larger than {_MAX_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read the policy file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"policy file {path} is not UTF-8 text: save it as UTF-8") from error


def parse_policy(text: str, source: str) -> Policy:
    try:
        return _policy(tomllib.loads(text))
    except ValueError as error:
        raise UsageError(f"policy file {source}: {error}") from error


def _policy(settings: dict[str, Any]) -> Policy:
    version = settings.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(f"its version is {version}, and this grader reads up to {VERSION}: upgrade the grader")
    if version != VERSION:
        raise ValueError(f"it must start with `version = {VERSION}`")
    late, extensions, questions = (_table(settings, name) for name in ("late", "extensions", "questions"))
    for table, known in ((settings, _KEYS), (late, _LATE_KEYS), (questions, _QUESTION_KEYS)):
        if unknown := [key for key in table if key not in known]:
            raise ValueError(f"`{unknown[0]}` is not a setting here; the settings are {', '.join(known)}")
    drop, bonus = (_ids(questions, key) for key in _QUESTION_KEYS)
    if both := [id for id in drop if id in bonus]:
        raise ValueError(f"`{both[0]}` cannot be both dropped and a bonus")
    if "due" not in settings:
        if late or extensions:
            raise ValueError("[late] and [extensions] need a due date, such as `due = 2031-03-03T23:59:59`")
        return Policy(drop=drop, bonus=bonus)

    for key, limit in _LATE_MAXIMA.items():
        if key in late and (type(late[key]) not in (int, float) or not 0 <= late[key] <= limit):
            raise ValueError(f"`{key}` must be a number from 0 to {limit}, not {late[key]!r}")
    if "of" in late and late["of"] not in ("maximum", "score"):
        raise ValueError('`of` must be "maximum" or "score"')

    due = _date("due", settings["due"])
    zone = _zone(settings["timezone"]) if "timezone" in settings else getattr(due, "tzinfo", None)
    if zone is None:
        raise ValueError('the due date has no time zone: add one, such as `timezone = "America/New_York"`')
    extended = {student: _deadline(_date(student, value), zone) for student, value in extensions.items() if student}
    return Policy(_deadline(due, zone), zone, extended, **late, drop=drop, bonus=bonus)


def _table(settings: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(table := settings.get(name, {}), dict):
        raise ValueError(f"`{name}` is a table, written [{name}]")
    return table


def _ids(questions: dict[str, Any], key: str) -> tuple[str, ...]:
    ids = questions.get(key, [])
    if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
        raise ValueError(f'`{key}` is a list of question ids in quotes, such as {key} = ["q1"]')
    return tuple(ids)


def _zone(name: Any) -> tzinfo:
    try:
        return ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone; names look like "Europe/Berlin"') from None


def _date(key: str, value: Any) -> date:
    if isinstance(value, dict):
        raise ValueError(f"put the student id that starts with `{key}.` in quotes")
    text = str(value).strip()
    has_time = len(text) > len("2031-03-03")
    try:
        return datetime.fromisoformat(text) if has_time else date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"`{key}` must be a date such as 2031-03-03T23:59:59, not {text}") from None


def _deadline(moment: date, zone: tzinfo) -> datetime:
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time.max)
    # Where the clocks go back and an hour comes twice, the student gets the later one.
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone, fold=1)).astimezone(UTC)
