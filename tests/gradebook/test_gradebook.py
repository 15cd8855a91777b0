import csv
import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from grader.portable.errors import UsageError
from grader.results import Origin
from grader.stages.gradebook import TOTAL, Gradebook, HoldKind
from grader.stages.gradebook.policy import parse_policy
from grader.stages.reports import write_class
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


def kinds(grade):
    return [hold.kind for hold in grade.holds]


def table(book):
    write_class(book)
    with open(book.folder / "grades.csv", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def apply_policy(book, text):
    (book.folder / "policy.toml").write_text(text)
    book.set_policy(book.folder / "policy.toml")


def test_the_released_output_folder_opens_whole(tmp_path):
    archive = Path(__file__).resolve().parents[3] / "shared" / "released" / "cc88d07.tar.gz"
    if not archive.is_file():
        pytest.skip("the archive of the first release is not in the repository")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    folder = tmp_path / "graded"
    grades = (folder / "grades.csv").read_bytes()
    results = {path: json.loads(path.read_text()) for path in folder.glob("results/*.json")}
    (folder / "grades.csv").unlink()
    with Gradebook.open(folder, create=False) as book:
        write_class(book)
    assert ((folder / "grades.csv").read_bytes(), len(results)) == (grades, 3)
    for path, old in results.items():
        new = json.loads(path.read_text())
        for before, after in [*zip(old.pop("questions"), new["questions"], strict=True), (old, new)]:
            assert {key: after[key] for key in before} == before


def test_a_total_fixed_in_version_1_notices_a_later_mark(tmp_path):
    basis = '{"digest": "work", "score": 11.0, "max_score": 20.0}'
    fixed = f"INSERT INTO decisions VALUES(4, 's01', '', 'override', 18, 'agreed', '[]', '{basis}', '2026-12-25');"
    with restored(tmp_path, fixed) as book:
        assert (book.grade("s01").score, book.grade("s01").holds) == (18, [])
        book.mark("s01", "why", 1)
        assert kinds(book.grade("s01")) == [HoldKind.CHANGED]


def test_a_fixed_total_neither_lifts_a_hold_nor_swallows_a_mark(book):
    book.override("s01", TOTAL, 12, "agreed")
    assert kinds(book.grade("s01")) == [HoldKind.UNMARKED]
    book.mark("s01", "why", 4)
    assert book.grade("s01").flag == "The questions added up to 11 when the total was fixed, and now to 15."
    book.confirm("s01", TOTAL)
    assert (book.grade("s01").score, book.grade("s01").holds) == (12, [])


def test_an_answer_that_could_not_be_judged_holds_the_grade_until_it_is_decided(book):
    unjudged = result(answer="")
    unjudged.questions[1].status = "held"
    record(book, unjudged)
    assert (kinds(book.grade("s01", auto_only=True)), table(book)["s01"]["split"]) == ([HoldKind.UNJUDGED], "")
    book.override("s01", "split", 10, "I read it")
    assert (book.grade("s01").score, book.grade("s01").holds) == (16, [])


def test_an_unmarked_answer_worth_nothing_holds_nothing(book):
    book.set_outline(outline(essay_points=0))
    record(book, result(essay_points=0))
    assert book.grade("s01").holds == []


def test_what_changes_nothing_leaves_no_history(book):
    for _ in range(2):
        book.mark("s01", "why", 2, "Half.")
        book.override("s01", "split", None, "")
    with pytest.raises(UsageError, match="needs a score"):
        book.override("s01", "split", None, "a reason alone")
    assert len(book.history("s01")) == 1


@pytest.mark.parametrize(
    ("questions", "score", "maximum", "holds"),
    [
        ('drop = ["split"]', 6, 10, [HoldKind.UNMARKED]),
        ('bonus = ["split"]', 11, 10, [HoldKind.UNMARKED]),
        ('drop = ["why"]\nbonus = ["mean"]', 11, 10, []),
    ],
)
def test_dropped_and_bonus_questions(book, questions, score, maximum, holds):
    table(book)
    apply_policy(book, f"version = 1\n[questions]\n{questions}")
    row = table(book)["s01"]
    assert (row["score"], row["max_score"], kinds(book.grade("s01"))) == (str(score), str(maximum), holds)
    assert book.warnings() == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[questions]\ndrop = ["splits"]', "no question `splits`"),
        ('[questions]\ndrop = "split"', "a list of question ids"),
        ('[questions]\ndrop = ["why"]\nbonus = ["why"]', "both dropped and a bonus"),
        ('[questions]\ndrop = ["mean", "split", "why"]', "maximum would be 0"),
        ("[late]\npercent_per_day = 10", "need a due date"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(book, text, cause):
    with pytest.raises(UsageError, match=cause):
        apply_policy(book, f"version = 1\n{text}")
    assert book.grade("s01").max_score == 20


def test_marks_follow_a_rubric_line_whether_a_marker_or_the_course_changes_it(book):
    marks = {"s01": (3, ["Names the cause"]), "docked": (2.5, ["Names the cause"]), "other": (1, ["Gives an example"])}
    for student, (score, ticked) in marks.items():
        record(book, result(student))
        book.mark(student, "why", score, "", ticked)

    def scores():
        return [book.grade(student).question("why").score for student in marks]

    book.marker = "Marker Two"
    assert (book.set_rubric_points("why", "Names the cause", 2), scores()) == (2, [2, 1.5, 1])
    assert (book.history("s01")[-1].marker, book.history("s01")[-1].cause) == (
        "",
        "after Marker Two changed the rubric",
    )
    book.set_outline(outline())
    assert scores() == [2, 1.5, 1]
    edited = outline()
    edited.questions[2].rubric = [("Names the cause", 1.0), ("Gives an example", 3.0)]
    book.set_outline(edited)
    assert scores() == [1, 0.5, 3]


def test_each_member_of_a_group_gets_its_grade_once(book):
    record(book, result("team", split=10), late=True)
    assert list(table(book)) == ["s01", "team"]
    book.set_members("team", [Origin("s01"), Origin("extended")])
    apply_policy(book, POLICY)
    book.mark("team", "why", 4)
    assert {id: row["score"] for id, row in table(book).items()} == {"extended": "20", "s01": "20"}
    assert [(r.origin.student, r.submission) for r in book.recipients()] == [("extended", "team"), ("s01", "team")]
    assert json.loads((book.folder / "results" / "s01.json").read_text())["score"] == 20
    assert "s01 is a member of team" in book.warnings()[0]
    book.set_members("team", [])
    assert {id: row["score"] for id, row in table(book).items()} == {"s01": "11", "team": "18"}


def test_an_extension_that_the_due_date_has_passed_makes_nobody_late():
    policy = parse_policy(POLICY.replace("due = 2031-03-03", "due = 2031-03-10"), "policy.toml")
    assert not policy.lateness(Origin("extended", submitted_at="2031-03-09T10:00:00")).days


def test_a_markers_adjustment_outlasts_points_that_move_between_rubric_lines(book):
    record(book, result("s09"))
    book.mark("s09", "why", 4, "", ["Names the cause"])
    for points in (4, 2):
        book.set_rubric_points("why", "Names the cause", points)
    assert book.grade("s09").question("why").score == 3
