"""The gradebook of one assignment, in one output folder."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from grader.errors import UsageError
from grader.gradebook.database import Database
from grader.gradebook.decisions import TOTAL, Decision, Kind, basis_of
from grader.gradebook.final import final_result, with_every_question
from grader.gradebook.policy import Policy, parse_policy
from grader.results import Origin, Outline, Result

MAX_TEXT_CHARACTERS = 10_000
_MAX_POLICY_BYTES = 2_000_000
_LOCK_WAIT_SECONDS = 2  # long enough for the children of a killed run to go

_parsed_policy = lru_cache(maxsize=1)(parse_policy)


class Gradebook:
    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self._database = database

    @classmethod
    @contextmanager
    def open(cls, folder: Path, create: bool = True) -> Iterator["Gradebook"]:
        """`create` is for a grading run, and keeps other runs out. Without it, work goes on beside a run."""
        folder = Path(folder)
        path = folder / "gradebook.sqlite"
        with ExitStack() as stack:
            if create:
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(FileLock(folder / ".grading.lock", timeout=_LOCK_WAIT_SECONDS))
                except Timeout:
                    raise UsageError(f"another run is grading into {folder}: wait, or use another --out") from None
            elif not path.is_file():
                found = next(folder.glob("*/gradebook.sqlite"), None)
                advice = f"did you mean {found.parent}?" if found else "give the --out folder of a grading run"
                raise UsageError(f"{folder} holds no gradebook.sqlite: {advice}")
            database = Database(path, verify=create)
            stack.callback(database.close)
            yield cls(folder, database)

    def exclusively(self) -> AbstractContextManager[None]:
        """No other process writes meanwhile, and the block's changes are kept together or not at all."""
        return self._database.transaction()

    def setting(self, name: str) -> Any:
        rows = self._database.run("SELECT value FROM settings WHERE name = ?", name)
        return self._load(rows[0][0]) if rows else None

    def set_setting(self, name: str, value: Any, changes_pages: bool = False) -> None:
        with self.exclusively():
            if json.dumps(self.setting(name)) != (text := json.dumps(value)):
                self._database.run("REPLACE INTO settings VALUES (?, ?)", name, text)
                if changes_pages:
                    self._database.run("UPDATE submissions SET revision = revision + 1")

    def set_outline(self, outline: Outline) -> None:
        if (known := self.setting("outline")) and known["name"] != outline.name:
            raise UsageError(f"{self.folder} holds the grades of {known['name']}: use another --out for {outline.name}")
        self.set_setting("outline", asdict(outline), changes_pages=True)

    def outline(self) -> Outline:
        if not (known := self.setting("outline")):
            raise UsageError(f"nothing has been graded into {self.folder} yet")
        return Outline.from_dict(known)

    def set_policy(self, path: Path) -> None:
        """Keep a copy, so that reusing the file for the next assignment cannot change these grades."""
        text = _read_policy(Path(path))
        parse_policy(text, str(path))
        self.set_setting("policy", {"path": str(Path(path).resolve()), "text": text}, changes_pages=True)

    def policy(self) -> Policy | None:
        stored = self.setting("policy")
        return _parsed_policy(stored["text"], stored["path"]) if stored else None

    def warnings(self) -> list[str]:
        """What may make the late penalties differ from what the instructor intends."""
        if not (policy := self.policy()):
            return []
        stored, warnings = self.setting("policy"), []
        if (path := Path(stored["path"])).is_file() and not _same_policy(path, policy):
            warnings.append(f"{path.name} changed after it was applied: grade again with --policy to apply it.")
        unmatched, timeless = set(policy.extensions), 0
        for origin in map(self.origin, self.students()):
            unmatched -= {origin.student, origin.key}
            # Canvas marks every late file, so there a file with no marker is known to be on time.
            timeless += not (origin.submitted_at or origin.late or origin.lms == "canvas")
        if unmatched:
            warnings.append(f"These extensions match no submission: {', '.join(sorted(unmatched))}.")
        if timeless:
            warnings.append(f"{timeless} of the submissions came with no time from an LMS, and count as on time.")
        return warnings

    def fingerprints(self) -> dict[str, str]:
        return dict(self._database.run("SELECT student, fingerprint FROM submissions WHERE status != 'error'"))

    def record(self, origin: Origin, result: Result, fingerprint: str, notebook_html: str, digest: str = "") -> None:
        """`fingerprint` covers all that the marks depend on, and `digest` only the student's own files."""
        html = zlib.compress(notebook_html.encode(errors="replace"), 1)
        with self.exclusively():
            self._database.run(
                """INSERT INTO submissions (student, status, fingerprint, digest, origin, result)
                VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (student) DO UPDATE SET
                status = excluded.status, fingerprint = excluded.fingerprint, digest = excluded.digest,
                origin = excluded.origin, result = excluded.result, revision = revision + 1""",
                *(origin.student, result.status, fingerprint, digest or fingerprint),
                *(_dump(origin), json.dumps(result.to_dict())),
            )
            self._database.run("REPLACE INTO notebooks VALUES (?, ?)", origin.student, html)

    def update_origin(self, origin: Origin) -> None:
        text = _dump(origin)
        statement = "UPDATE submissions SET origin = ?, revision = revision + 1 WHERE student = ? AND origin != ?"
        self._database.run(statement, text, origin.student, text)

    def students(self) -> list[str]:
        return [student for (student,) in self._database.run("SELECT student FROM submissions ORDER BY student")]

    def origin(self, student: str) -> Origin:
        return Origin(**self._load(self._field("origin", student)))

    def notebook_html(self, student: str) -> str:
        with self._database.explained():
            return zlib.decompress(self._field("html", student, table="notebooks")).decode()

    def final(self, student: str, auto_only: bool = False) -> dict[str, Any]:
        """The grade as it stands. Its `hold` lists the reasons, if any, why it must not go to an LMS yet."""
        with self._database.transaction(write=False):
            outline = self.outline()
            result, digest = self._automatic(student, outline)
            origin, history = self.origin(student), self.history(student)
            return final_result(result, digest, origin, history, outline, self.policy(), auto_only)

    def basis(self, student: str, question: str) -> dict[str, Any]:
        """What a decision made now would rest on."""
        result, digest = self._automatic(student, self.outline())
        for id, marked in [(TOTAL, result), *((q["id"], q) for q in result["questions"])]:
            if id == question:
                return basis_of(marked, digest)
        raise UsageError(f"{student} has no result for the question {question}")

    def mark(
        self, student: str, question: str, score: float | None, comment: str = "", rubric: Sequence[str] = ()
    ) -> None:
        """Mark a written answer. A score of None takes the mark back."""
        self._decide(student, question, "mark", score, comment, rubric)

    def override(self, student: str, question: str, score: float | None, reason: str) -> None:
        """Set the score of a question, or of TOTAL. A score of None takes the override back."""
        if score is not None and not reason.strip():
            raise UsageError("an override needs a reason")
        self._decide(student, question, "override", score, reason)

    def comment(self, student: str, question: str, text: str) -> None:
        self._decide(student, question, "comment", None, text)

    def history(self, student: str) -> list[Decision]:
        """Every decision on this student, oldest first."""
        rows = self._database.run(
            "SELECT question, kind, score, text, rubric, basis, made_at FROM decisions WHERE student = ? ORDER BY id",
            student,
        )
        return [
            Decision(question, kind, score, text, self._load(rubric), self._load(basis), made_at)
            for question, kind, score, text, rubric, basis, made_at in rows
        ]

    def revisions(self) -> dict[str, tuple[int, int]]:
        """For each student, the revision of the grade and the revision that the output files show."""
        rows = self._database.run("SELECT student, revision, published FROM submissions ORDER BY student")
        return {student: (revision, published) for student, revision, published in rows}

    def note_published(self, student: str) -> None:
        self._database.run("UPDATE submissions SET published = revision WHERE student = ?", student)

    def _decide(
        self, student: str, question: str, kind: Kind, score: float | None, text: str, rubric: Sequence[str] = ()
    ) -> None:
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UsageError(f"a comment or a reason may have {MAX_TEXT_CHARACTERS:,} characters at most")
        with self.exclusively():
            basis = self.basis(student, question)
            if kind == "mark" and "answer" not in basis:
                raise UsageError(f"{question or 'the total'} is not a written question: override it instead")
            if score is not None and not 0 <= score <= basis["max_score"]:
                raise UsageError(f"the score must be from 0 to {basis['max_score']:g}, not {score:g}")
            self._database.run(
                "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(student, question, kind, None if score is None else round(score, 4), text.strip()),
                *(json.dumps(list(rubric)), json.dumps(basis), datetime.now(UTC).isoformat(timespec="seconds")),
            )
            self._database.run("UPDATE submissions SET revision = revision + 1 WHERE student = ?", student)

    def _automatic(self, student: str, outline: Outline) -> tuple[dict[str, Any], str]:
        return with_every_question(self._load(self._field("result", student)), outline), self._field("digest", student)

    def _field(self, column: str, student: str, table: str = "submissions") -> Any:
        if not (rows := self._database.run(f"SELECT {column} FROM {table} WHERE student = ?", student)):
            raise UsageError(f"{self.folder} holds no student {student}")
        return rows[0][0]

    def _load(self, text: str) -> Any:
        with self._database.explained():
            return json.loads(text)


def _dump(origin: Origin) -> str:
    return json.dumps(asdict(origin), sort_keys=True)


def _read_policy(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_POLICY_BYTES:
            raise UsageError(f"policy file {path} is larger than {_MAX_POLICY_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read the policy file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"policy file {path} is not UTF-8 text: save it as UTF-8") from error


def _same_policy(path: Path, policy: Policy) -> bool:
    try:
        return parse_policy(_read_policy(path), str(path)) == policy
    except UsageError:
        return False
