"""The due date, the late penalty and the extensions."""

import math
import tomllib
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from grader.errors import UsageError
from grader.results import Origin

VERSION = 1
_KEYS = ("version", "due", "timezone", "late", "extensions")
_LATE_DEFAULTS: dict[str, Any] = {"percent_per_day": 0, "max_percent": 100, "grace_minutes": 0, "of": "maximum"}
_DAY = 24 * 3600


@dataclass(frozen=True)
class Lateness:
    days: int = 0
    percent: float = 0.0
    note: str = ""
    doubt: str = ""  # what the evidence leaves open, for the instructor


@dataclass(frozen=True)
class Policy:
    due: datetime
    zone: tzinfo
    extensions: dict[str, datetime]
    percent_per_day: float
    max_percent: float
    grace_minutes: float
    of: str  # what the percentage is taken of: "maximum" or "score"

    def lateness(self, origin: Origin) -> Lateness:
        extension = self.extensions.get(origin.student) or self.extensions.get(origin.key)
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
    late, extensions = settings.get("late", {}), settings.get("extensions", {})
    if not isinstance(late, dict) or not isinstance(extensions, dict):
        raise ValueError("`late` and `extensions` are tables, written [late] and [extensions]")
    for table, known in ((settings, _KEYS), (late, _LATE_DEFAULTS)):
        if unknown := [key for key in table if key not in known]:
            raise ValueError(f"`{unknown[0]}` is not a setting here; the settings are {', '.join(known)}")
    late = _LATE_DEFAULTS | late
    for key, limit in (("percent_per_day", 100), ("max_percent", 100), ("grace_minutes", 100_000)):
        if type(late[key]) not in (int, float) or not 0 <= late[key] <= limit:
            raise ValueError(f"`{key}` must be a number from 0 to {limit}, not {late[key]!r}")
    if late["of"] not in ("maximum", "score"):
        raise ValueError('`of` must be "maximum" or "score"')
    if "due" not in settings:
        raise ValueError("it needs a due date, such as `due = 2031-03-03T23:59:59`")

    due = _date("due", settings["due"])
    zone = _zone(settings["timezone"]) if "timezone" in settings else getattr(due, "tzinfo", None)
    if zone is None:
        raise ValueError('the due date has no time zone: add one, such as `timezone = "America/New_York"`')
    extended = {student: _deadline(_date(student, value), zone) for student, value in extensions.items() if student}
    return Policy(_deadline(due, zone), zone, extended, **late)


def _zone(name: Any) -> tzinfo:
    try:
        return ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone; names look like "Europe/Berlin"') from None


def _date(key: str, value: Any) -> date:
    if isinstance(value, dict):
        raise ValueError(f"put the student id that starts with `{key}.` in quotes")
    text = str(value).strip()
    try:
        return (date if len(text) <= len("2031-03-03") else datetime).fromisoformat(text)
    except ValueError:
        raise ValueError(f"`{key}` must be a date such as 2031-03-03T23:59:59, not {text}") from None


def _deadline(moment: date, zone: tzinfo) -> datetime:
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time.max)
    # Where the clocks go back and an hour comes twice, the student gets the later one.
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone, fold=1)).astimezone(UTC)
