"""Several runs into one output folder, as late work and resubmissions arrive."""

import pytest

from grader.results import Origin
from grader.stages.gradebook import Gradebook
from grader.stages.intake import Submission
from grader.stages.run.earlier import still_counting
from tests.gradebook.samples import failure, outline, record, result
from tests.support import grade, notebook, results_in, solved, write_files

RIGHT, WRONG = notebook(solved()), notebook(solved(rbf_kernel="pass"))


def attempt(student, day):
    return f"HW_{student}_attempt_2031-03-0{day}-10-00-00_hw.ipynb"


def scores(out):
    return {student: result["score"] for student, result in results_in(out).items()}


def test_the_first_download_again_keeps_a_resubmission_and_names_it_if_it_is_outdated(tmp_path):
    write_files(tmp_path, {f"all/{attempt('s1', 3)}": WRONG, f"late/{attempt('s1', 5)}": RIGHT})
    for folder in ("all", "late"):
        grade(folder, "--out", "out", cwd=tmp_path)
    said = grade("all", "--out", "out", cwd=tmp_path).stderr
    assert ("A newer attempt of s1" in said, "files again" in said) == (True, False)
    assert "grade their files again: s1." in grade("all", "--out", "out", "--timeout", "40", cwd=tmp_path).stderr
    assert scores(tmp_path / "out") == {"s1": 30}
    grade("all", "--out", "out", "--student", "s1", cwd=tmp_path)
    assert scores(tmp_path / "out") == {"s1": 28}


@pytest.mark.parametrize(("upload", "counts"), [("99", False), ("100", True), ("101", True)])
def test_canvas_numbers_its_uploads_in_order(tmp_path, upload, counts):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        record(book, result("1"), lms="canvas", details={"attachment": "100"})
        submission = Submission(Origin("1", "canvas", details={"attachment": upload}), [])
        assert bool(still_counting(book, [submission], [])) == counts


def test_a_newer_attempt_that_held_no_notebook_gives_way(tmp_path):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        record(book, failure("1", "unreadable"), lms="blackboard", submitted_at="2031-03-03T21:20:00")
        assert still_counting(book, [Submission(Origin("1", "blackboard", submitted_at="2031-03-03T21:14:00"), [])], [])


def test_a_members_other_work_takes_over_a_group_only_when_the_first_is_left_out(tmp_path):
    write_files(tmp_path, {"all/s1.ipynb": WRONG, "late/s2.ipynb": RIGHT, "g.csv": "group,student\nA,s1\nA,s2\nA,s3\n"})
    grade("all", "--out", "out", "--groups", "g.csv", cwd=tmp_path)
    assert "s1 and s2 handed in different work" in grade("late", "--out", "out", cwd=tmp_path).stderr
    grade("late", "--out", "out", "--leave-out", "s1", cwd=tmp_path)
    assert "s1 is left out" in grade("all", "--out", "out", cwd=tmp_path).stderr
    assert scores(tmp_path / "out") == dict.fromkeys(["s1", "s2", "s3"], 30)


def test_a_submission_that_is_left_out_leaves_every_file_and_returns_with_its_marks(tmp_path):
    write_files(tmp_path, {"all/s1.ipynb": RIGHT, "all/sample-two.ipynb": RIGHT})
    out = tmp_path / "out"
    grade("all", "--out", out, cwd=tmp_path)
    with Gradebook.open(out) as book:
        book.override("sample-two", "is_psd", 1, "copied")
    grade("all", "--out", out, "--leave-out", "sample-two", cwd=tmp_path)
    assert not list(out.rglob("sample-two*"))
    assert "sample-two" not in (out / "grades.csv").read_text() + (out / "index.html").read_text()
    grade("all", "--out", out, "--student", "sample-two", cwd=tmp_path)
    assert scores(out) == {"s1": 30, "sample-two": 28}
