"""For each LMS, a download and a roster go in, and the upload files come out."""

import csv
import io
import zipfile

import nbformat
import pytest

from grader.commands.cli import main
from grader.stages.gradebook import Gradebook
from grader.stages.lms.roster import Roster
from grader.stages.lms.sheet import Sheet, Student
from tests.gradebook.samples import failure, outline, record, result
from tests.support import grade, notebook, solved, write_files, zip_of

# The first scores 30 of 30 and the second 28, which is 20 and 18.67 out of 20. A third hands in nothing.
DOWNLOADS = {
    "canvas": ["onesample_4021_880113_hw.ipynb", "例王_LATE_4022_880190_hw-1.ipynb"],
    "moodle": ["Sample One_501_assignsubmission_file/hw.ipynb", "王 例_502_assignsubmission_file/a/hw.ipynb"],
    "blackboard": ["HW 3_s_one_attempt_2031-03-03-21-14-09_hw.ipynb", "HW 3_007_attempt_2031-03-03-22-00-00_hw.ipynb"],
    "brightspace": ["11-61 - Sample One - Mar 3, 2031 914 PM/hw.ipynb", "12-61 - 王 例 - Mar 3, 2031 1002 AM/hw.ipynb"],
}
ROSTERS = {
    "canvas": "Student;ID;SIS User ID;SIS Login ID;Section;HW 3 (7754);Current Score\n"
    "    Points Possible;;;;;20,00;(read only)\n"
    "One, Sample;4021;001;s1;A;;\n例, 王;4022;002;s2;A;;\nThree, Sample;4023;003;s3;A;17,50;87,50\n",
    "moodle": "\ufeffID,Vollständiger Name,Bewertung,Bestwertung,Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
    'Teilnehmer/in501,Sample One,,"20,00",-,\nTeilnehmer/in502,王 例,,"20,00",-,\n'
    'Teilnehmer/in503,Sample Three,"17,50","20,00",-,Gut\n',
    "blackboard": '\ufeff"Last Name"\t"First Name"\t"Username"\t"HW 3 [Total Pts: 20 Score] |550912"\n'
    '"One"\t"Sample"\t"s_one"\t""\n"例"\t"王"\t"007"\t""\n"Three"\t"Sample"\t"one"\t"17.50"\n',
    "brightspace": "OrgDefinedId,Username,Last Name,First Name,"
    "HW 3 Points Grade <Numeric MaxPoints:20>,End-of-Line Indicator\n"
    "#001,#s1,One,Sample,,#\n#002,#s2,例,王,,#\n#003,#s3,Three,Sample,17.5,#\n",
}
EXPECTED = {
    "canvas": ("SIS User ID", {"": "20,00", "001": "20,00", "002": "18,67", "003": "17,50"}),
    "moodle": ("ID", {"Teilnehmer/in501": "20,00", "Teilnehmer/in502": "18,67", "Teilnehmer/in503": "17,50"}),
    "blackboard": ("Username", {"s_one": "20.00", "007": "18.67", "one": "17.50"}),
    "brightspace": ("OrgDefinedId", {"#001": "20.00", "#002": "18.67", "#003": "17.5"}),
}
FEEDBACK = {
    "canvas": ["onesample_4021_880113_feedback.ipynb", "例王_4022_880190_feedback.ipynb"],
    "moodle": [f"{name}_assignsubmission_file_/feedback.html" for name in ("Sample One_501", "王 例_502")],
    "blackboard": ["007.html", "s_one.html"],
    "brightspace": [name.replace("hw.ipynb", "feedback.html") for name in DOWNLOADS["brightspace"]],
}


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_from_the_download_to_the_upload(tmp_path, lms):
    encoding, separator = {"canvas": ("utf-8", ";"), "blackboard": ("utf-16-le", "\t")}.get(lms, ("utf-8", ","))
    work = [notebook(solved()), notebook(solved(rbf_kernel="rbf_kernel = lambda *a: 0"))]
    download = zip_of(dict(zip(DOWNLOADS[lms], work, strict=True)))
    write_files(tmp_path, {"download.zip": download, "roster.csv": ROSTERS[lms].encode(encoding)})
    grade("download.zip", cwd=tmp_path)
    grade("export", lms, "graded/kernels", "--roster", "roster.csv", "--auto-only", "--out", "up", cwd=tmp_path)

    text = (tmp_path / "up" / f"{lms}-grades.csv").read_bytes().decode(encoding)
    assert text.startswith("\ufeff") == ROSTERS[lms].startswith("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text.lstrip("\ufeff")), delimiter=separator))
    key, marks = EXPECTED[lms]
    column = next(title for title in rows[0] if title.startswith(("HW 3", "Bewertung")))
    assert {row[key]: row[column] for row in rows} == marks
    assert ("rbf_kernel (0 of 2)" in text) == (lms in ("moodle", "blackboard"))
    with zipfile.ZipFile(tmp_path / "up" / f"{lms}-feedback.zip") as archive:
        assert archive.namelist() == FEEDBACK[lms]
        pages = [archive.read(name).decode() for name in archive.namelist()]
    assert ["What to fix" in page for page in pages] == [lms == "blackboard", lms != "blackboard"]
    if lms == "canvas":
        nbformat.validate(nbformat.reads(pages[0], 4))


def exported(tmp_path, capsys, lms, roster, *options):
    write_files(tmp_path, {"roster.csv": roster})
    main(["export", lms, str(tmp_path), "--roster", str(tmp_path / "roster.csv"), "--out", str(tmp_path), *options])
    return (tmp_path / f"{lms}-grades.csv").read_text().splitlines()[1:], capsys.readouterr().out


def test_errors_and_unmarked_answers_are_held_back_and_listed(tmp_path, capsys):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for graded in (result("marked"), result("waiting"), failure("broken")):
            record(book, graded)
        book.mark("marked", "why", 4)
    roster = "Username,HW Points Grade <Numeric MaxPoints:80>\n#marked,\n#waiting,1\n#broken,2\n"
    rows, said = exported(tmp_path, capsys, "brightspace", roster)
    assert rows == ["#marked,60.00,#", "#waiting,1,#", "#broken,2,#"]
    assert "waiting: Written answers are not marked" in said
    assert "broken: Grading failed" in said
    rows, _ = exported(tmp_path, capsys, "brightspace", roster, "--auto-only")
    assert rows == ["#marked,55.00,#", "#waiting,55.00,#", "#broken,2,#"]


def test_namesakes_are_reported_and_never_guessed(tmp_path, capsys):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for id, name in (("1", "Sample Twin"), ("2", "Sample Only")):
            record(book, result(id, answer=""), lms="brightspace", key=id, name=name, details={"folder": id})
    roster = "Username,First Name,Last Name,HW Points Grade\na,Sample,Twin,\nb,Sample,Twin,\nc,Sample,Only,\n"
    rows, said = exported(tmp_path, capsys, "brightspace", roster)
    assert rows == ["a,,#", "b,,#", "c,11.00,#"]
    assert "ambiguous" in said


@pytest.mark.parametrize(
    ("lms", "origins", "roster"),
    [
        ("canvas", [{"key": "3", "details": {"ids": "3 41"}}], "Student,ID,Section,HW (1)\nA,3,s,\nB,41,s,\nOk,9,s,"),
        (
            "moodle",
            [{"key": "3", "name": "Team Heron"}],
            "Identifier,Full name,Grade\nParticipant 3,Sample Three,\nParticipant 9,Ok,",
        ),
        (
            "brightspace",
            [{"key": key, "name": "Sample Twin"} for key in "12"],
            "Username,First Name,Last Name,HW Points Grade\na,Sample,Twin,\n9,,Ok,",
        ),
    ],
)
def test_an_ambiguous_match_gives_nobody_the_mark(tmp_path, capsys, lms, origins, roster):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        record(book, result("9", answer="", split=1), lms=lms, key="9", name="Ok")
        for origin in origins:
            record(book, result(origin["key"], answer=""), lms=lms, **origin)
    rows, said = exported(tmp_path, capsys, lms, roster)
    assert ("7.00" in rows[-1], "11.00" in "".join(rows)) == (True, False)
    assert said.count(": ambiguous") == len(origins)


def test_a_roster_that_excel_saved_in_a_code_page_is_named_as_the_cause(tmp_path, capsys):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        record(book, result("1", answer=""), lms="brightspace", key="1", name="Sample Müller")
    roster = "Username,First Name,Last Name,HW Points Grade\na,Sample,Müller,\n"
    write_files(tmp_path, {"roster.csv": roster.encode("cp1252")})
    assert main(["export", "brightspace", str(tmp_path), "--roster", f"{tmp_path}/roster.csv", "--out", str(tmp_path)])
    assert "not saved as UTF-8" in capsys.readouterr().err


def test_an_ultra_gradebook_keeps_its_statuses_and_lists_the_absent(tmp_path, capsys):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        record(book, result("s1", answer=""), lms="blackboard", key="s1", details={"prefix": "HW_s1"})
    roster = (
        "Last Name,First Name,Username,Student ID,Last Access,Availability,"
        "Overall Grade [Total Pts: up to 40 Percentage] |1,HW [Total Pts: 40 Score] |2\n"
        "One,Sample,s1,1,2031-03-03 10:00:00,Yes,,Needs Grading\nTwo,Sample,s2,2,,Yes,,In Progress\n"
    )
    rows, said = exported(tmp_path, capsys, "blackboard", roster)
    assert [row[6] for row in csv.reader(rows)] == ["22.00", "In Progress"]
    assert "Handed in nothing:\n  Sample Two (s2)" in said


def test_a_remark_before_or_after_the_automatic_comment_outlasts_the_next_export():
    student = Student(["Well done."], "1", "Sample One", [])
    sheet = Sheet(Roster("sheet.csv", ["Comment"], [student.cells]), [student], 0, "", [], set(), comment=0)
    sheet.write_comment(student, "5 of 10.")
    student.cells[0] += " Come and see me."
    sheet.write_comment(student, "7 of 10.")
    assert student.cells == ["Well done. Automatic feedback: 7 of 10. (End of automatic feedback.) Come and see me."]
