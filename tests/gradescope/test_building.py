"""What `grade gradescope` finds out before an upload, and what the autograder tells a student at once."""

import json
import zipfile

from grader.commands.gradescope.running import run_autograder
from tests.importing import sources
from tests.support import code, grade, notebook, write_files

QUESTIONS = """\
from pathlib import Path
from grader.authoring import Assignment, Data
assignment = Assignment("Sample", data=lambda path: Data({{"v.txt": {data}}}))
def double(x):
    {work}
    return 2 * x
def numbers(rng):
    yield (float(rng.normal()),)
assignment.question(double, points=1, prompt="Double it.", cases=numbers)
"""


def build(folder, expect=0, data="b''", work="pass"):
    write_files(folder, {"assignments/a/__init__.py": QUESTIONS.format(data=data, work=work), "data/v.txt": "1"})
    return grade("gradescope", "a", "--course", folder, cwd=folder, expect=expect).stderr


def test_a_sound_assignment_gets_no_warning(tmp_path):
    assert build(tmp_path) == ""


def test_a_file_that_would_not_be_in_the_zip_is_named(tmp_path):
    said = build(tmp_path, expect=2, data="(Path(__file__).parents[2] / 'data/v.txt').read_bytes()")
    assert "only the files of assignments/ and reference/" in said and "data/v.txt" in said
    assert not list(tmp_path.glob("*.zip"))


def test_a_solution_that_needs_more_memory_than_the_container_has_is_reported(tmp_path):
    assert "loses marks on double" in build(tmp_path, work="kept = b'1' * 400 * 2**20; import time; time.sleep(0.2)")


def test_a_requirements_file_beside_an_imported_notebook_adds_what_is_installed(tmp_path):
    files = {"rain.ipynb": sources.ipynb(sources.OTTER), "key.txt": "10", **sources.FILES}
    write_files(
        tmp_path / "ps1",
        {**files, "requirements.txt": "# tools\r\npytest-timeout==0.1\r\nno-such-package\r\nflask; os_name == 'nt'"},
    )
    grade("import", "ps1/rain.ipynb", "--course", "course", cwd=tmp_path)
    grade("gradescope", "rain", "--course", "course", cwd=tmp_path)
    pins = zipfile.ZipFile(tmp_path / "rain-autograder.zip").read("requirements.txt").decode()
    assert "pytest-timeout==" in pins and "==0.1\n" not in pins
    assert "no-such" not in pins and "flask" not in pins


TESTED = """\
from grader.authoring import Assignment, Test
assignment = Assignment("Sample")
assignment.tested("rows", prompt="List them.", solution="rows = [1, 2]", tests=[
    Test("assert len(rows) == 2", message="There are two."),
    Test("assert rows == [1, 2]", hidden=True, message="HIDDEN ORDER"),
])
"""


def test_nothing_of_a_hidden_test_is_visible_before_publication(tmp_path):
    write_files(tmp_path, {"assignments/a/__init__.py": TESTED, "submission/a.ipynb": notebook(code("rows = [3]"))})
    grade("gradescope", "a", "--course", tmp_path, cwd=tmp_path)
    zipfile.ZipFile(tmp_path / "a-autograder.zip").extractall(tmp_path / "source")
    run_autograder(tmp_path, None)
    at_once, later = json.loads((tmp_path / "results/results.json").read_bytes())["tests"]
    assert "There are two." in at_once["output"] and "HIDDEN" not in at_once["output"]
    assert "HIDDEN ORDER" in later["output"]
