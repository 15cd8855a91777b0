"""What students hand in to an LMS beside their notebook, and notebooks whose names confuse a download's."""

import pytest

from grader.stages.intake import find_submissions, open_bundle
from tests.support import code, notebook, write_files, zip_of

WORK = notebook(code("x = 1"))
ATTEMPT = "HW_{}_attempt_2031-03-03-21-{}-09_{}"


def handed_in(folder, files):
    intake = find_submissions(write_files(folder, files))
    return {own.origin.student: open_bundle(own.read(), ()) for own in intake.submissions}, intake.unused


@pytest.mark.parametrize(
    ("student", "names"),
    [
        ("41", ["sampleone_41_8801_hw.ipynb", "sampleone_41_8802_prices.csv", "sampletwo_42_8803_hw.ipynb"]),
        (
            "s1",
            [
                ATTEMPT.format(who, 14, file)
                for who, file in [("s1", "hw.ipynb"), ("s1", "prices.csv"), ("s2", "hw.ipynb")]
            ],
        ),
    ],
)
def test_a_students_table_stays_with_the_notebook_and_the_instructors_does_not(tmp_path, student, names):
    works, unused = handed_in(tmp_path, dict.fromkeys([*names, "grades.csv"], WORK))
    assert (list(works[student].files), list(unused)) == (["prices.csv"], ["grades.csv"])


def test_a_second_attempt_with_only_a_zip_of_data_adds_to_the_first(tmp_path):
    files = {ATTEMPT.format("s1", 14, "hw.ipynb"): WORK, ATTEMPT.format("s1", 16, "data.zip"): zip_of({"a.csv": "1"})}
    work = handed_in(tmp_path, files)[0]["s1"]
    assert (work.unreadable, [name.rpartition("/")[2] for name in work.files]) == ("", ["a.csv"])


def test_canvas_is_recognised_when_the_notebooks_name_starts_with_a_number(tmp_path):
    names = ["sampleone_4021_8801_3_regression.ipynb", "sampletwo_4022_8802_3_regression.ipynb"]
    assert list(handed_in(tmp_path, dict.fromkeys(names, WORK))[0]) == ["4021", "4022"]
