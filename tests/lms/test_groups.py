"""One submission, marked once, reaches every member in every export."""

import csv

import pytest

from grader.commands.cli import main
from grader.portable.errors import UsageError
from grader.stages.gradebook import Gradebook
from grader.stages.intake import find_submissions
from grader.stages.reports import write_class
from grader.stages.run.people import People
from tests.gradebook.samples import outline, result
from tests.support import code, grade, notebook, solved, write_files

WORK = notebook(code("x = 1"))
PLAIN = "group,student\nTeam Heron,s1\nteam heron,s2\nTeam Stork,s3\n"
ROSTERS = {
    "canvas": "Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\n"
    '"One, Sample",41,001,s1,A,\n"Two, Sample",42,002,s2,A,\n"Three, Sample",43,003,s3,A,\n',
    "moodle": "Identifier,Full name,Username,Group,Grade\n"
    "Participant 41,Sample One,s1,Team Heron,\nParticipant 42,Sample Two,s2,Team Heron,\n"
    "Participant 43,Sample Three,s3,Team Stork,\n",
    "blackboard": "Last Name,First Name,Username,HW |1\nOne,Sample,s1,\nTwo,Sample,s2,\nThree,Sample,s3,\n",
    "brightspace": "Username,First Name,Last Name,HW Points Grade\n"
    "#s1,Sample,One,\n#s2,Sample,Two,\n#s3,Sample,Three,\n",
}
CANVAS_GROUPS = (
    "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
    '"One, Sample",41,001,s1,A,Team Heron,7,\n"Two, Sample",42,002,s2,A,Team Heron,7,\n"Three, Sample",43,003,s3,A,,,\n'
)
BLACKBOARD_GROUPS = '"Group Code","User Name","Student Id","First Name","Last Name"\n' + (
    "Team_Heron,s1,1,Sample,One\nTeam_Heron,s2,2,Sample,Two\n"
)


def record_class(folder, roster=True, groups=True):
    roster, warnings = folder / "roster.csv" if roster else None, []
    submissions = find_submissions(folder / "in", roster).submissions
    people = People(submissions, roster, folder / "groups.csv" if groups else None, warnings)
    with Gradebook.open(folder / "out") as book:
        book.set_outline(outline())
        for submission in submissions:
            graded = result(submission.origin.student, answer="")
            book.record(submission.origin, graded, "print", "", submission.read().digest)
        absent = people.record(book)
        write_class(book)
        return [recipient.origin.student for recipient in book.recipients()], absent, warnings


@pytest.mark.parametrize(
    ("lms", "file", "groups"),
    [
        ("canvas", "teamheron_42_880113_hw.ipynb", CANVAS_GROUPS),
        ("canvas", "twosample_42_880113_hw.ipynb", CANVAS_GROUPS),
        ("canvas", "teamheron_42_880113_hw.ipynb", PLAIN),
        ("canvas", "twosample_42_880113_hw.ipynb", PLAIN),
        ("canvas", "Team_Heron.ipynb", PLAIN),
        ("canvas", "s2.ipynb", "\ufeffStudent;Group\r\ns1;A\r\n s2 ;A\r\n"),
        ("moodle", "Team Heron_43_assignsubmission_file/hw.ipynb", None),
        ("moodle", "Team Heron_43_assignsubmission_file/hw.ipynb", PLAIN),
        ("moodle", "Sample Two_42_assignsubmission_file/hw.ipynb", ROSTERS["moodle"]),
        ("blackboard", "HW_3_Team Heron_attempt_2031-03-03-21-14-09_hw.ipynb", BLACKBOARD_GROUPS),
        ("blackboard", "HW_Team_Heron_attempt_2031-03-03-21-14-09_hw.ipynb", PLAIN),
        ("blackboard", "HW_s1_attempt_2031-03-03-21-14-09_hw.ipynb", PLAIN),
        ("brightspace", "11-61 - Team Heron - Mar 3, 2031 914 PM/hw.ipynb", PLAIN),
        ("brightspace", "11-61 - Sample One - Mar 3, 2031 914 PM/hw.ipynb", PLAIN),
    ],
    ids=lambda value: str(value)[:12],
)
def test_every_member_gets_the_mark_and_the_absent_are_listed(tmp_path, lms, file, groups):
    write_files(tmp_path, {f"in/{file}": WORK, "roster.csv": ROSTERS[lms], "groups.csv": groups or ""})
    people, absent, _ = record_class(tmp_path, groups=groups)
    assert (len(people), ["Three" in person for person in absent]) == (2, [True])
    assert len((tmp_path / "out/grades.csv").read_text().splitlines()) == 3
    main(["export", lms, f"{tmp_path}/out", "--roster", f"{tmp_path}/roster.csv", "--out", str(tmp_path)])
    rows = csv.reader((tmp_path / f"{lms}-grades.csv").read_text().splitlines()[1:])
    assert ["11.00" in row for row in rows] == [True, True, False]


@pytest.mark.parametrize(("second", "reached"), [(WORK, ["s1", "s2", "s3"]), (notebook(code("y")), ["s1", "s2"])])
def test_different_work_from_one_group_is_never_chosen_between(tmp_path, second, reached):
    groups = "group,student\nA,s1\nA,s2\nA,s3\n"
    write_files(tmp_path, {"in/s1/hw.ipynb": WORK, "in/s2/hw.ipynb": second, "groups.csv": groups})
    people, _, warnings = record_class(tmp_path, roster=False)
    assert people == reached
    assert any("s3 got no mark" in warning for warning in warnings) == ("s3" not in reached)


@pytest.mark.parametrize(
    ("groups", "cause"),
    [("team,student\nA,s1", "must have the columns"), ("group,student\nA,s1\nB,S1", "in two groups")],
)
def test_a_bad_file_of_groups_is_refused_with_its_cause(tmp_path, groups, cause):
    write_files(tmp_path, {"in/s1.ipynb": WORK, "groups.csv": groups})
    with pytest.raises(UsageError, match=cause):
        record_class(tmp_path, roster=False)


def test_late_work_that_is_graded_alone_leaves_the_earlier_groups_their_marks(tmp_path):
    write_files(tmp_path, {"in/s1.ipynb": WORK, "groups.csv": PLAIN})
    record_class(tmp_path, roster=False)
    (tmp_path / "in/s1.ipynb").rename(tmp_path / "in/s3.ipynb")
    assert record_class(tmp_path, roster=False)[0] == ["s1", "s2", "s3"]


def test_a_group_that_hands_in_later_is_remembered(tmp_path):
    write_files(tmp_path, {"in/s3.ipynb": WORK, "groups.csv": PLAIN})
    record_class(tmp_path, roster=False)
    write_files(tmp_path, {"in/s1.ipynb": WORK})
    assert record_class(tmp_path, roster=False, groups=False)[0] == ["s1", "s2", "s3"]


@pytest.mark.parametrize("is_graded_first", [True, False])
def test_a_later_copy_of_a_groups_work_does_not_take_the_place_of_the_first(tmp_path, is_graded_first):
    write_files(tmp_path, {"in/HW_s2_attempt_2031-03-03-10-00-00_hw.ipynb": WORK, "groups.csv": PLAIN})
    if is_graded_first:
        record_class(tmp_path, roster=False)
    write_files(tmp_path, {"in/HW_s1_attempt_2031-03-06-10-00-00_hw.ipynb": WORK})
    record_class(tmp_path, roster=False)
    with Gradebook.open(tmp_path / "out") as book:
        assert [recipient.submission for recipient in book.recipients()] == ["s2", "s2"]


@pytest.mark.parametrize(
    ("first", "second", "counts"),
    [
        ("teamheron_41_8801_hw.ipynb", "teamheron_42_8809_hw.ipynb", "42"),
        ("onesample_41_8801_hw.ipynb", "s1.ipynb", "41"),
        ("onesample_41_8801_hw.ipynb", "twosample_42_8809_hw.ipynb", "41"),
    ],
)
def test_other_work_in_a_later_run_costs_no_member_their_mark(tmp_path, first, second, counts):
    write_files(tmp_path, {f"in/{first}": WORK, "roster.csv": ROSTERS["canvas"], "groups.csv": CANVAS_GROUPS})
    record_class(tmp_path)
    (tmp_path / "in" / first).unlink()
    write_files(tmp_path, {f"in/{second}": notebook(code("y = 2"))})
    *_, warnings = record_class(tmp_path, roster=False, groups=False)
    with Gradebook.open(tmp_path / "out") as book:
        assert [member.student for member in book.members(counts)] == ["41", "42"]
    assert any("--leave-out" in warning for warning in warnings) == (counts == "41")


def test_groups_and_the_roster_from_the_command_line(tmp_path):
    groups = "group,student\nA,s1\nA,../s2\n"
    write_files(tmp_path, {"in/s1.ipynb": notebook(solved()), "in/groups.csv": groups, "all.csv": "student\ns1\ns3\n"})
    done = grade("in", "--groups", "in/groups.csv", "--roster", "all.csv", "--out", "out", cwd=tmp_path)
    assert "handed in nothing: s3" in done.stdout
    grade("in", "--out", "out", cwd=tmp_path)  # the groups are remembered
    assert len(list((tmp_path / "out/feedback").glob("*.html"))) == 2
