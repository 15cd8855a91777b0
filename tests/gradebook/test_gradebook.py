import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grader.errors import UsageError
from grader.gradebook import TOTAL, Gradebook
from tests.gradebook.samples import failure, outline, record, result

POLICY = """
version = 1
due = 2031-03-03T23:59:00
timezone = "Europe/Berlin"
[late]
percent_per_day = 10
max_percent = 25
[extensions]
extended = 2031-03-06
"""


@pytest.fixture
def book(tmp_path):
    with Gradebook.open(tmp_path) as opened:
        opened.set_outline(outline())
        record(opened)
        yield opened


def test_decisions_survive_a_regrade_and_keep_a_history(book):
    book.mark("s01", "why", 1, "first thought")
    book.mark("s01", "why", 3, "Good.")
    book.override("s01", "split", 8, "the prompt was unclear")
    record(book)
    assert (book.final("s01")["score"], book.final("s01")["hold"]) == (17, [])
    assert [decision.score for decision in book.history("s01")] == [1, 3, 8]
    book.override("s01", "split", None, "")
    assert book.final("s01")["score"] == 14


def test_a_mark_on_an_answer_that_changed_is_flagged(book):
    book.mark("s01", "why", 4)
    record(book, result(answer="Something else."), digest="new")
    assert book.final("s01")["hold"] == ["why: The answer changed after the mark was given."]
    assert book.final("s01", auto_only=True)["hold"] == []


def test_an_error_has_no_score_until_a_person_gives_one(book):
    record(book, failure())
    assert (book.final("s01")["score"], book.fingerprints()) == (None, {})
    book.override("s01", TOTAL, 12, "graded on paper")
    assert book.final("s01")["score"] == 12


@pytest.mark.parametrize(("score", "reason"), [(11, "too many"), (-1, "too few"), (float("nan"), "odd"), (5, " ")])
def test_an_override_needs_a_possible_score_and_a_reason(book, score, reason):
    with pytest.raises(UsageError):
        book.override("s01", "split", score, reason)


@pytest.mark.parametrize(
    ("student", "origin", "score"),
    [
        ("on-time", {"submitted_at": "2031-03-03T23:59:00"}, 11),
        ("just-late", {"submitted_at": "2031-03-03T23:00:00+00:00"}, 9),
        ("very-late", {"submitted_at": "2031-04-01T00:00:00"}, 6),
        ("marked-late", {"late": True}, 9),
        ("extended", {"submitted_at": "2031-03-06T20:00:00"}, 11),
        ("no-time", {}, 11),
    ],
)
def test_the_late_penalty(book, tmp_path, student, origin, score):
    (tmp_path / "policy.toml").write_bytes(POLICY.replace("\n", "\r\n").encode("utf-8-sig"))
    book.set_policy(tmp_path / "policy.toml")
    record(book, result(student), **origin)
    assert book.final(student)["score"] == score


def test_a_mistyped_policy_is_refused(book, tmp_path):
    (tmp_path / "policy.toml").write_text(POLICY.replace("percent_per_day", "per_day"))
    with pytest.raises(UsageError, match="`per_day` is not a setting"):
        book.set_policy(tmp_path / "policy.toml")


def restored(folder, extra=""):
    with closing(sqlite3.connect(folder / "gradebook.sqlite")) as database:
        database.executescript(Path(__file__).with_name("version1.sql").read_text() + extra)
    return Gradebook.open(folder, create=False)


def test_a_gradebook_of_version_1_opens_whole(tmp_path):
    with restored(tmp_path) as book:
        final = book.final("s01")
        assert (final["score"], final["late"]["penalty"], final["comment"]) == (15, 2, "Well done.")
        assert final["findings"][0]["kind"] == "shuffled-split"
        assert (book.origin("s01").key, book.notebook_html("s01"), len(book.history("s01"))) == ("0042", "<p>x</p>", 3)


def test_a_newer_or_damaged_gradebook_is_left_as_it_is(tmp_path):
    with pytest.raises(UsageError, match="upgrade the grader"), restored(tmp_path, "PRAGMA user_version = 99;"):
        pass
    (tmp_path / "gradebook.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(UsageError, match="left as it is"), Gradebook.open(tmp_path):
        pass
    assert (tmp_path / "gradebook.sqlite").read_bytes() == b"not a database" * 99
