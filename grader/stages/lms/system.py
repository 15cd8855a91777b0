"""What the grader needs to know of an LMS."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar, Protocol

from grader.portable.results import Origin
from grader.stages.lms.matching import Directory, Match
from grader.stages.lms.roster import Roster
from grader.stages.lms.sheet import Choices, Sheet, Student

File = tuple[str, bytes]


@dataclass
class Label:
    """What the name of a downloaded file or folder says about it."""

    key: str  # the LMS's id for whoever handed it in
    name: str = ""
    file: str = ""  # the student's own name for the file; empty for a folder
    late: bool = False
    attempt: str = ""  # tells one student's attempts apart
    submitted_at: str = ""  # ISO 8601 without a zone, which no download states
    recency: int = 0  # higher for a later upload, where the LMS numbers them
    details: dict[str, str] = field(default_factory=dict)
    is_receipt: bool = False  # the LMS wrote this file, not the student


@dataclass
class Upload:
    """All that a download holds under one student's name."""

    origin: Origin
    labels: list[Label]
    graded: Label  # of the attempt that counts
    receipts: list[list[str]]  # the lines of each


class Feedback(Protocol):
    """One submission's feedback, made only when it is asked for."""

    origin: Origin

    def summary(self) -> str: ...

    def page(self) -> str: ...


class Lms(ABC):
    """The methods follow a submission: out of the download, to its row in the grade file, and back as feedback."""

    name: ClassVar[str]  # as on the command line
    takes_comments: ClassVar[bool] = False  # whether its grade file has a column for feedback
    rejects_extra_credit: ClassVar[bool] = False  # whether it ignores a grade above the maximum
    # What the instructor is told: how to upload {grades} and {feedback}, and what to mind.
    grades_step: ClassVar[str]
    feedback_step: ClassVar[str]
    caution_without_roster: ClassVar[str]
    caution_on_lateness: ClassVar[str] = ""
    caution_on_extra_credit: ClassVar[str] = ""
    advice_on_matching: ClassVar[str] = ""
    advice_on_feedback: ClassVar[str] = ""

    @property
    def title(self) -> str:
        return self.name.title()

    @abstractmethod
    def labels(self, items: Collection[str], roster: Roster | None) -> dict[str, Label]:
        """What each of a download's top-level names says, for those that are in this LMS's style."""

    def owner(self, label: Label) -> tuple[str, str]:
        """What is the same for all of one student's files."""
        return label.key, label.name

    def original_names(self, receipts: list[list[str]], stored: Collection[str]) -> dict[str, str]:
        """The student's own name for each stored file whose name the LMS has altered."""
        return {}

    def identify(self, uploads: Sequence[Upload], roster: Roster | None) -> list[str]:
        """Complete each upload's `origin` from what only the whole download shows, and return any warnings."""
        return []

    def group_names(self, origin: Origin) -> list[str]:
        """What a submission's group would be called, if a group handed it in."""
        return [origin.name]

    @abstractmethod
    def students(self, roster: Roster) -> list[Student]:
        """The people in a grade file. Raises `UsageError` if the file is not this LMS's."""

    @abstractmethod
    def sheet(self, roster: Roster, choices: Choices, titles: Collection[str]) -> Sheet:
        """Work out the roles of a grade file's columns. `titles` are what the assignment may be called."""

    @abstractmethod
    def blank_roster(self, known: Sequence[Origin], logins: Sequence[str], title: str) -> tuple[Roster, str]:
        """A grade file to fill in when the instructor gives none, and the header of its grade column.

        `known` are the people who came from this LMS's download, and `logins` the ids of the others.
        """

    @abstractmethod
    def match(self, origins: Sequence[Origin], directory: Directory) -> list[Match]:
        """The rows of the grade file that belong to each submission from this LMS."""

    @abstractmethod
    def feedback_files(self, feedback: Feedback, match: Match, directory: Directory) -> Iterator[File]:
        """The files for this LMS's zip upload. There are none if the LMS could not tell whose they are."""


def page_bytes(feedback: Feedback) -> bytes:
    return feedback.page().encode(errors="replace")


def iso_time(year: int, month: int, day: int, hour: int, minute: int, second: int) -> str:
    """The moment in ISO 8601, or "" if there is no such moment."""
    try:
        return datetime(year, month, day, hour, minute, second).isoformat()
    except ValueError:
        return ""
