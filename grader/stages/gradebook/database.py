"""The SQLite file: its schema, its migrations and its failures."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.portable.errors import UsageError

APPLICATION_ID = 0x4E424752  # "NBGR"
_WAIT_SECONDS = 60  # for another process to finish writing

# Step N takes a file from version N - 1 to version N. Add steps at the end, and never edit a released one.
MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE submissions (
            student TEXT PRIMARY KEY,
            status TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            digest TEXT NOT NULL,
            revision INTEGER NOT NULL DEFAULT 1,
            published INTEGER NOT NULL DEFAULT 0,
            origin TEXT NOT NULL,
            result TEXT NOT NULL
        )""",
        "CREATE TABLE notebooks (student TEXT PRIMARY KEY, html BLOB NOT NULL)",
        """CREATE TABLE decisions (
            id INTEGER PRIMARY KEY,
            student TEXT NOT NULL,
            question TEXT NOT NULL,
            kind TEXT NOT NULL,
            score REAL,
            text TEXT NOT NULL,
            rubric TEXT NOT NULL,
            basis TEXT NOT NULL,
            made_at TEXT NOT NULL
        )""",
        "CREATE INDEX decisions_by_student ON decisions (student)",
    ],
    [
        "ALTER TABLE decisions ADD COLUMN marker TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE decisions ADD COLUMN cause TEXT NOT NULL DEFAULT ''",
        "CREATE TABLE members (member TEXT PRIMARY KEY, student TEXT NOT NULL, origin TEXT NOT NULL)",
        "CREATE INDEX members_by_student ON members (student)",
        "CREATE TABLE drafts (browser TEXT, page TEXT, content TEXT NOT NULL, PRIMARY KEY (browser, page))",
        """CREATE TABLE claims (
            browser TEXT, question TEXT, student TEXT NOT NULL, marker TEXT NOT NULL, until REAL NOT NULL,
            PRIMARY KEY (browser, question)
        )""",
        # The rest is derived from the above, one student at a time, so that a save need not look at the class.
        "CREATE TABLE csv_lines (recipient TEXT PRIMARY KEY, student TEXT NOT NULL, line TEXT NOT NULL) WITHOUT ROWID",
        "CREATE INDEX csv_lines_by_student ON csv_lines (student)",
        """CREATE TABLE standings (
            student TEXT PRIMARY KEY, alias TEXT NOT NULL, name TEXT NOT NULL, status TEXT NOT NULL, score REAL,
            holds TEXT NOT NULL
        )""",
        "CREATE INDEX standings_by_alias ON standings (alias)",
        """CREATE TABLE answers (
            question TEXT, student TEXT, alias TEXT NOT NULL, waiting INTEGER NOT NULL, likeness TEXT, marker TEXT,
            PRIMARY KEY (question, student)
        ) WITHOUT ROWID""",
        "CREATE INDEX answers_by_student ON answers (student)",
        "CREATE INDEX answers_by_alias ON answers (question, alias)",
        "CREATE INDEX answers_by_likeness ON answers (question, likeness)",
        "CREATE INDEX answers_waiting ON answers (question, waiting)",
        "ALTER TABLE submissions ADD COLUMN listed INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX unlisted ON submissions (student) WHERE listed != revision",
        "CREATE INDEX unpublished ON submissions (student) WHERE published != revision",
        "UPDATE submissions SET revision = revision + 1",
    ],
]


class Database:
    """A connection that migrates the file on opening, and turns SQLite's errors into advice."""

    def __init__(self, path: Path, is_grading_run: bool) -> None:
        self.path = path
        with self.explained():
            self._connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        try:
            self._prepare(is_grading_run)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def run(self, statement: str, *values: Any) -> list[Any]:
        """Run one SQL statement, and return all of its rows."""
        with self.explained():
            return self._connection.execute(statement, values).fetchall()

    def load(self, text: str) -> Any:
        """A stored JSON value."""
        with self.explained():
            return json.loads(text)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing. A writer excludes other writers; a reader sees one moment and excludes nobody."""
        if self._connection.in_transaction:
            yield
            return
        try:
            self.run("BEGIN IMMEDIATE" if write else "BEGIN")
            yield
            self.run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.run("ROLLBACK")

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a fault of the disk or of the file into a `UsageError`. A mistake in our own SQL passes through."""
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, zlib.error, json.JSONDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only give details
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise UsageError(
                    f"cannot write {self.path} ({error}): free some disk space and run the same command again; "
                    "what was finished is kept"
                ) from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
                raise UsageError(f"cannot use {self.path}: {error}") from error
            raise self._refusal(f"is damaged or is not a gradebook ({error})") from error

    def _refusal(self, cause: str) -> UsageError:
        return UsageError(f"{self.path} {cause}. It was left as it is: restore it from a backup or use another folder")

    def _prepare(self, is_grading_run: bool) -> None:
        # Nothing is written before the file is known to be ours and sound.
        version = self._version()
        if is_grading_run and self.run("PRAGMA quick_check(1)") != [("ok",)]:
            raise self._refusal("is damaged")
        # The log lets others read during a run. A grading run's commits survive the death of the process without
        # waiting for the disk: a power cut can only lose results that the next run grades again.
        self.run("PRAGMA journal_mode = WAL")
        self.run(f"PRAGMA synchronous = {'NORMAL' if is_grading_run else 'FULL'}")
        if version < len(MIGRATIONS):
            with self.transaction():
                for step in MIGRATIONS[self._version() :]:  # asked again, as another process may have migrated it
                    for statement in step:
                        self.run(statement)
                self.run(f"PRAGMA application_id = {APPLICATION_ID}")
                self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        [(application, version, objects)] = self.run(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID and (application or version or objects):
            raise self._refusal("is another program's database, not a gradebook")
        if version > len(MIGRATIONS):
            raise UsageError(
                f"{self.path} has format version {version}, and this grader reads up to {len(MIGRATIONS)}: "
                "upgrade the grader"
            )
        return int(version)
