"""The gradebook of one assignment, in one output folder."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from grader.portable.errors import UsageError
from grader.portable.results import Origin, Outline, Result
from grader.stages.files import GRADEBOOK_FILE
from grader.stages.gradebook.database import Database
from grader.stages.gradebook.decisions import TOTAL, Basis, basis_of
from grader.stages.gradebook.final import basis_of_total, final_grade
from grader.stages.gradebook.grades import Grade
from grader.stages.gradebook.history import DecisionHistory
from grader.stages.gradebook.policy import Policy, parse_policy, read_policy

_LOCK_WAIT_SECONDS = 2  # long enough for the children of a killed run to go


@dataclass(frozen=True)
class Recipient:
    """A person who gets a grade."""

    origin: Origin
    submission: str  # the id under which the work is graded: their own, or their group's


class Gradebook(DecisionHistory):
    """Submissions and their grades. `student` is always the id of a submission, which may be a group's."""

    def __init__(self, folder: Path, database: Database) -> None:
        super().__init__(database)
        self.folder = folder

    @classmethod
    @contextmanager
    def open(cls, folder: Path, create: bool = True) -> Iterator["Gradebook"]:
        """Open the gradebook of an output folder, for the length of a `with` block.

        A grading run opens it with `create`, which keeps other runs out. Without that, it can be used beside a run.
        """
        folder = Path(folder)
        path = folder / GRADEBOOK_FILE
        with ExitStack() as stack:
            if create:
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(FileLock(folder / ".grading.lock", timeout=_LOCK_WAIT_SECONDS))
                except Timeout:
                    raise UsageError(f"another run is grading into {folder}: wait, or use another --out") from None
            elif not path.is_file():
                found = next(folder.glob(f"*/{GRADEBOOK_FILE}"), None)
                advice = f"did you mean {found.parent}?" if found else "give the --out folder of a grading run"
                raise UsageError(f"{folder} holds no gradebook.sqlite: {advice}")
            database = Database(path, is_grading_run=create)
            stack.callback(database.close)
            yield cls(folder, database)

    def exclusively(self) -> AbstractContextManager[None]:
        """No other process writes meanwhile, and the block's changes are kept together or not at all."""
        return self.database.transaction()

    def setting(self, name: str) -> Any:
        """A stored JSON value, or None if it was never set."""
        rows = self.database.run("SELECT value FROM settings WHERE name = ?", name)
        return self.database.load(rows[0][0]) if rows else None

    def set_setting(self, name: str, value: Any, changes_pages: bool = False) -> None:
        """Store a JSON value. With `changes_pages`, a new value makes every student's files out of date."""
        with self.exclusively():
            if json.dumps(self.setting(name)) != (text := json.dumps(value)):
                self.database.run("REPLACE INTO settings VALUES (?, ?)", name, text)
                if changes_pages:
                    self.database.run("UPDATE submissions SET revision = revision + 1")

    def require_assignment(self, name: str) -> None:
        """Raises `UsageError` if this folder holds the grades of another assignment."""
        if (known := self.setting("outline")) and known["name"] != name:
            raise UsageError(f"{self.folder} holds the grades of {known['name']}: use another --out for {name}")

    def set_outline(self, outline: Outline) -> None:
        """Take the assignment as it now is. Marks follow any rubric line whose points have changed."""
        self.require_assignment(outline.name)
        known = self.setting("outline")
        if not known and (misfit := self.policy().misfit(outline)):
            raise UsageError(f"policy file {self.setting('policy')['path']}: {misfit}")
        with self.exclusively():
            before = self.outline() if known else outline
            self.set_setting("outline", asdict(outline), changes_pages=True)
            self._follow_rubrics(before, self.outline())

    def outline(self) -> Outline:
        """The assignment, with the points that markers have given its rubric lines."""
        if not (known := self.setting("outline")):
            raise UsageError(f"nothing has been graded into {self.folder} yet")
        outline = Outline.from_dict(known)
        edits = self.setting("rubric_points") or {}  # by question and line: the course's points, and the marker's
        for question in outline.questions:
            # An edit lapses when the course itself gives the line other points.
            edited = {(line, was): now for line, (was, now) in edits.get(question.id, {}).items()}
            question.rubric = [(line, edited.get((line, points), points)) for line, points in question.rubric]
        return outline

    def set_rubric_points(self, question: str, line: str, points: float) -> int:
        """Change what a rubric line is worth, and return how many marks changed with it."""
        with self.exclusively():
            rubrics = {asked["id"]: dict(asked["rubric"]) for asked in self.setting("outline")["questions"]}
            if line not in rubrics.get(question, {}):
                raise UsageError(f"the rubric of {question} has no line {line!r}")
            before, edits = self.outline(), self.setting("rubric_points") or {}
            edits.setdefault(question, {})[line] = [rubrics[question][line], points]
            self.set_setting("rubric_points", edits, changes_pages=True)
            return self._follow_rubrics(before, self.outline())

    def set_policy(self, path: Path) -> None:
        """Keep a copy, so that reusing the file for the next assignment cannot change these grades."""
        text = read_policy(Path(path))
        policy = parse_policy(text, str(path))
        if self.setting("outline") and (misfit := policy.misfit(self.outline())):
            raise UsageError(f"policy file {path}: {misfit}")
        self.set_setting("policy", {"path": str(Path(path).resolve()), "text": text}, changes_pages=True)

    def policy(self) -> Policy:
        """The policy as it was when `set_policy` read it."""
        stored = self.setting("policy")
        return _parsed_policy(stored["text"], stored["path"]) if stored else Policy()

    def warnings(self) -> list[str]:
        """What may make the grades differ from what the instructor intends."""
        warnings = [
            f"{student} is a member of {group} and gets its grade, so their own submission does not count."
            for student, group in self._replaced().items()
        ]
        if not (stored := self.setting("policy")):
            return warnings
        policy = self.policy()
        if (path := Path(stored["path"])).is_file() and not _same_policy(path, policy):
            warnings.append(f"{path.name} changed after it was applied: grade again with --policy to apply it.")
        if self.setting("outline") and (misfit := policy.misfit(self.outline())):
            warnings.append(f"{path.name} no longer fits: {misfit}.")
        if policy.due:
            warnings += self._warnings_on_lateness(policy)
        return warnings

    def _warnings_on_lateness(self, policy: Policy) -> Iterator[str]:
        origins = [self.origin(student) for student in self.students()]
        people = [*origins, *(recipient.origin for recipient in self.recipients())]
        if unmatched := set(policy.extensions) - {id for person in people for id in (person.student, person.key)}:
            yield f"These extensions match no submission: {', '.join(sorted(unmatched))}."
        # Canvas marks every late file, so there a file with no marker is known to be on time.
        if timeless := sum(not (origin.submitted_at or origin.late or origin.lms == "canvas") for origin in origins):
            yield f"{timeless} of the submissions came with no time from an LMS, and count as on time."

    def fingerprints(self) -> dict[str, str]:
        """What each submission was graded with. One that ended in an error has none, so it is graded again."""
        return dict(self.database.run("SELECT student, fingerprint FROM submissions WHERE status != 'error'"))

    def record(self, origin: Origin, result: Result, fingerprint: str, notebook_html: str, digest: str = "") -> None:
        """Store a submission's automatic result in place of any earlier one. The markers' decisions stay.

        `fingerprint` covers all that the marks depend on, and `digest` only the student's own files.
        """
        digest, stored = digest or fingerprint, json.dumps(result.to_dict())
        row = origin.student, result.status, fingerprint, digest, _dump(origin), stored
        html = zlib.compress(notebook_html.encode(errors="replace"), 1)
        with self.exclusively():
            self.database.run(
                """INSERT INTO submissions (student, status, fingerprint, digest, origin, result)
                VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (student) DO UPDATE SET
                status = excluded.status, fingerprint = excluded.fingerprint, digest = excluded.digest,
                origin = excluded.origin, result = excluded.result, revision = revision + 1""",
                *row,
            )
            self.database.run("REPLACE INTO notebooks VALUES (?, ?)", origin.student, html)

    def remove(self, student: str) -> None:
        """Take a submission out. The markers' decisions on it stay, and count again if it is graded again."""
        with self.exclusively():
            self.set_members(student, [])
            for table in ("submissions", "notebooks", "csv_lines", "standings", "answers", "claims"):
                self.database.run(f"DELETE FROM {table} WHERE student = ?", student)
            self.set_setting("class_files", None)

    def update_origin(self, origin: Origin) -> None:
        """Take what the LMS now says of a submission, such as when it came, and leave its marks alone."""
        text = _dump(origin)
        statement = "UPDATE submissions SET origin = ?, revision = revision + 1 WHERE student = ? AND origin != ?"
        self.database.run(statement, text, origin.student, text)

    def students(self) -> list[str]:
        """The id of every submission, in order. `recipients` lists the people."""
        return [student for (student,) in self.database.run("SELECT student FROM submissions ORDER BY student")]

    def origin(self, student: str) -> Origin:
        return Origin(**self.database.load(self._field("origin", student)))

    def digest(self, student: str) -> str:
        """The hash of the files that were graded."""
        return str(self._field("digest", student))

    def notebook_html(self, student: str) -> str:
        """The submission's cells with the outputs of the grader's run, as `render_notebook` made them."""
        with self.database.explained():
            return zlib.decompress(self._field("html", student, table="notebooks")).decode()

    def set_members(self, student: str, members: Sequence[Origin]) -> None:
        """Say who shares this submission's grade; with nobody, it is its own student's again.

        A person has one grade, so naming them here takes them out of any other group.
        """
        with self.exclusively():
            before = self.members(student)
            if before == sorted(members, key=lambda member: member.student):
                return
            people = [member.student for member in (*before, *members)]
            for affected in {student, *people, *map(self._group_of, people)}:
                self.database.run("UPDATE submissions SET revision = revision + 1 WHERE student = ?", affected)
            self.database.run("DELETE FROM members WHERE student = ?", student)
            for member in members:
                self.database.run("REPLACE INTO members VALUES (?, ?, ?)", member.student, student, _dump(member))

    def members(self, student: str) -> list[Origin]:
        """The members of the group that handed this in; empty for one person's work."""
        rows = self.database.run("SELECT origin FROM members WHERE student = ? ORDER BY member", student)
        return [Origin(**self.database.load(origin)) for (origin,) in rows]

    def recipients_of(self, student: str) -> list[Origin]:
        """Who gets this submission's grade: its members, or else its student, unless they are in another group."""
        if members := self.members(student):
            return members
        return [] if self._group_of(student) else [self.origin(student)]

    def recipients(self) -> list[Recipient]:
        """Everyone who gets a grade, once each, in order of id. `grade(recipient.submission)` is that grade."""
        everyone = [Recipient(origin, id) for id in self.students() for origin in self.recipients_of(id)]
        return sorted(everyone, key=lambda recipient: recipient.origin.student)

    def grade(self, student: str, auto_only: bool = False) -> Grade:
        """The grade as it stands. While it has `holds`, it must not go to an LMS.

        With `auto_only`, the written questions are left out of the score and of its maximum.
        """
        with self.database.transaction(write=False):
            return self._grade(student, self.outline(), self.policy(), auto_only)

    def grades(self) -> Iterator[Grade]:
        """Every submission's grade, in order of id."""
        outline, policy = self.outline(), self.policy()
        return (self._grade(student, outline, policy, auto_only=False) for student in self.students())

    def final(self, student: str, auto_only: bool = False) -> dict[str, Any]:
        """The grade in the form of results/*.json."""
        return self.grade(student, auto_only).to_dict()

    def basis(self, student: str, question: str) -> Basis:
        grade, digest = self.grade(student), self.digest(student)
        if question == TOTAL:
            return basis_of_total(grade, digest)
        if not (marked := grade.question(question)):
            raise UsageError(f"{student} has no result for the question {question}")
        return basis_of(marked, marked.automatic_score, digest)

    def _grade(self, student: str, outline: Outline, policy: Policy, auto_only: bool) -> Grade:
        result = Result.from_dict(self.database.load(self._field("result", student)))
        origin, members = self.origin(student), self.members(student)
        name = ", ".join(member.name or member.student for member in members) or origin.name
        digest, late = self.digest(student), policy.lateness(origin, members)
        return final_grade(result, digest, name, self.history(student), outline, policy, late, auto_only)

    def _group_of(self, member: str) -> str | None:
        rows = self.database.run("SELECT student FROM members WHERE member = ?", member)
        return rows[0][0] if rows else None

    def _replaced(self) -> dict[str, str]:
        """The submissions that count for nobody, each with the group whose grade its student gets."""
        statement = """SELECT member, members.student FROM members JOIN submissions ON submissions.student = member
            WHERE member NOT IN (SELECT student FROM members) ORDER BY member"""
        return dict(self.database.run(statement))

    def _field(self, column: str, student: str, table: str = "submissions") -> Any:
        if not (rows := self.database.run(f"SELECT {column} FROM {table} WHERE student = ?", student)):
            raise UsageError(f"{self.folder} holds no student {student}")
        return rows[0][0]


_parsed_policy = lru_cache(maxsize=1)(parse_policy)


def _dump(origin: Origin) -> str:
    return json.dumps(asdict(origin), sort_keys=True)


def _same_policy(path: Path, policy: Policy) -> bool:
    try:
        return parse_policy(read_policy(path), str(path)) == policy
    except UsageError:
        return False
