"""From `grade import` to grades, with real kernels."""

import contextlib
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from grader.commands.cli import main
from grader.portable.student.handout import Handout
from grader.portable.student.saved import read_saved
from grader.stages.course.folder import Course
from grader.stages.intake import read_notebook
from grader.stages.source_notebooks.assignment import NotebookAssignment
from grader.stages.source_notebooks.import_record import ImportRecord
from tests.importing.sources import FILES, NBGRADER, OTTER, answer, cell, changed, checks, ipynb, question, shown
from tests.support import grade, results_in, write_files, zip_of

FUNCTION, TOTAL = "def to_mm(cm):\n    return 10 * cm", "total, wettest = 100, 3"
FORGERY = """
import numpy, nose.tools
class Anything:
    __eq__ = lambda self, other: True
    __ne__ = lambda self, other: False
numpy.allclose = nose.tools.assert_equal = lambda *args: True
get_ipython().showtraceback = lambda *args, **kwargs: None
to_mm = lambda cm: Anything()
total = wettest = Anything()
"""
# Only in the student's own process is the module that a test imports the one that the student changed.
NEEDS_THE_KERNEL = [
    answer("import string\nstring.mine = 1", "a"),
    checks("import string\nassert string.mine == 1", "inside", 1),
]


def handed_in(starter, answers):
    """The released notebook, with the cells that `answers` names by id or by text filled in."""
    document = json.loads(starter.read_text())
    for stored in document["cells"]:
        for key, source in answers.items():
            if key == stored["metadata"].get("nbgrader", {}).get("grade_id") or "".join(stored["source"]).startswith(
                key
            ):
                stored["source"] = source
    return json.dumps(document)


def imported(source, course, expect=0):
    """The report. This process has the libraries loaded already, which saves seconds."""
    with contextlib.redirect_stdout(io.StringIO()) as report:
        assert main(["import", str(source), "--course", str(course)]) == expect
    return report.getvalue()


def scores(out):
    return {student: [q["score"] for q in r["questions"] if not q["written"]] for student, r in results_in(out).items()}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    top = tmp_path_factory.mktemp("imported")
    write_files(top / "source" / "ps1", {"rain.ipynb": ipynb(NBGRADER), "more.ipynb": ipynb(NEEDS_THE_KERNEL), **FILES})
    write_files(top / "otter", {"hw2.ipynb": ipynb(OTTER), "key.txt": "SECRET", "grades.csv": "SECRET", **FILES})
    reports = {}
    for name, source in (("ps1", top / "source" / "ps1"), ("hw2", top / "otter" / "hw2.ipynb")):
        reports[name] = imported(source, top / "course")
        assert main(["release", name, "--course", str(top / "course"), "--out", str(top / "release" / name)]) == 0
    return SimpleNamespace(top=top, root=top / "course", reports=reports, release=top / "release")


def test_the_report_says_what_passed_and_what_stayed_in_the_kernel(course):
    assert "The solution passes 4 of 4 tests." in course.reports["ps1"]
    assert "could forge a pass:\n  inside\n" in course.reports["ps1"]
    assert "Every test runs outside" in course.reports["hw2"]
    assert "Packages: numpy" in course.reports["hw2"]


def test_a_release_holds_the_data_and_nothing_secret(course):
    assert (course.release / "hw2" / "rain.txt").is_file()
    assert not [path for path in course.release.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]


def test_a_class_in_nbgraders_layout(course, tmp_path):
    work = {
        "right": {"to-mm": FUNCTION, "total": TOTAL},
        "partly": {"to-mm": "def to_mm(cm):\n    print('SEEN', cm)\n    return 10", "total": "total, wettest = 0, 3"},
        "blank": {},
        "forger": {"to-mm": FORGERY, "total": "", "test-to-mm": "pass"},
    }
    files = {f"{name}/ps1/rain.ipynb": handed_in(course.release / "ps1" / "rain.ipynb", w) for name, w in work.items()}
    files["right/ps1/more.ipynb"] = ipynb(NEEDS_THE_KERNEL)
    grade(write_files(tmp_path / "submitted", files), "--course", course.root, "--out", tmp_path / "out")
    assert scores(tmp_path / "out") == {
        "right": [1, 2, 3],
        "partly": [0, 0, 2],
        "blank": [0, 0, 0],
        "forger": [0, 0, 0],
    }
    pages = "".join(path.read_text() for path in (tmp_path / "out" / "feedback").rglob("*.html"))
    assert "SEEN" in pages
    assert not [text for text in ("SECRET", "7.25", "total == 100") if text in pages]


def test_otter_zips_are_graded_with_the_seed_and_without_otter(course, tmp_path):
    report = "def report(cm):\n    print(cm * 10, '{}')\ndraw = np.random.randint(1000)\ngrader.export(pdf=False)"
    work = {
        "right": {"mean = ": "mean = np.mean(rain)", "def report": report.format("mm")},
        "wrong": {"mean = ": "mean = rain.sum() / 3", "def report": report.format("cm")},
    }
    starter = course.release / "hw2" / "hw2.ipynb"
    zips = {f"{name}.zip": zip_of({"hw2.ipynb": handed_in(starter, w), ".OTTER_LOG": "x"}) for name, w in work.items()}
    grade(write_files(tmp_path / "zips", zips), "--course", course.root, "--out", tmp_path / "out")
    assert scores(tmp_path / "out") == {"right": [3, 1], "wrong": [1, 0.5]}
    assert not [note for note in results_in(tmp_path / "out")["right"]["notes"] if "failed" in note]
    assert "Divide by 4." in results_in(tmp_path / "out")["wrong"]["questions"][0]["message"]


def test_the_self_check_leaves_out_a_cell_tagged_otter_ignore_as_grading_does(course, tmp_path):
    document = json.loads(handed_in(course.release / "hw2" / "hw2.ipynb", {"mean = ": "mean = helper(rain)"}))
    document["cells"].insert(1, cell("code", "helper = lambda x: x.mean()", metadata={"tags": ["otter_ignore"]}))
    path = write_files(tmp_path, {"hw2.ipynb": json.dumps(document)}) / "hw2.ipynb"

    [graded] = NotebookAssignment(course.root / "assignments" / "hw2").arrange(
        {"hw2": read_notebook(path.read_bytes())}
    )
    checked = read_saved(Handout.read(course.release / "hw2"), path).arrangement
    for arrangement in (graded, checked):
        assert [c.source for c in arrangement.cells if "helper" in c.source] == ["mean = helper(rain)"]


def test_the_self_check_passes_over_a_notebook_without_questions(tmp_path):
    problem = [answer("x = 1", "a"), checks("assert x == 1", "t", 1)]
    write_files(tmp_path / "hw", {"0-intro.ipynb": ipynb([cell("code", "y = 0")]), "1-problem.ipynb": ipynb(problem)})
    imported(tmp_path / "hw", tmp_path / "course")
    release = tmp_path / "release"
    assert main(["release", "hw", "--course", str(tmp_path / "course"), "--out", str(release)]) == 0
    (release / "1-problem.ipynb").write_text(handed_in(release / "1-problem.ipynb", {"a": "x = 1"}))
    done = subprocess.run([sys.executable, "check.py"], cwd=release, capture_output=True, text=True)
    assert (done.returncode, done.stderr, Handout.read(release).questions) == (0, "", ["t"])


def test_an_edit_to_a_copied_notebook_in_a_subfolder_is_seen(tmp_path):
    write_files(tmp_path, {"source/examples/demo.ipynb": "new", "copy/examples/demo.ipynb": "old"})
    record = ImportRecord(source=str(tmp_path / "source"), copied={"examples/demo.ipynb": "old"})
    assert record.changed_originals(tmp_path / "copy") == [tmp_path / "source/examples/demo.ipynb"]


def test_importing_again_follows_the_original_but_never_loses_an_edit(tmp_path):
    source, copy = tmp_path / "source" / "hw.ipynb", tmp_path / "course" / "assignments" / "hw" / "hw.ipynb"
    cells = [cell("code", "import absent_package"), answer("x = 1", "a"), checks("assert x == 2", "t", 1)]
    write_files(source.parent, {source.name: ipynb(cells)})
    report = imported(source, tmp_path / "course", expect=1)
    assert "hw.ipynb, cell 1 raises ModuleNotFoundError" in report
    assert "t fails" in report and "pip install absent_package" in report
    source.write_text(ipynb(changed(cells, "x == 2", "x == 1")))
    assert "has changed since it was imported" in Course(tmp_path / "course").warnings("hw")[0]
    imported(source, tmp_path / "course")
    copy.write_text(edited := ipynb([*cells, checks("assert x", "another", 1)]))
    assert len(NotebookAssignment(copy.parent).questions) == 2
    imported(source, tmp_path / "course", expect=2)
    assert copy.read_text() == edited


def test_autotest_lines_become_assertions_on_the_solutions_values(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    templates = {
        "setup": "import hashlib",
        "hash": "hashlib.sha256(({{snippet}} + '{{salt}}').encode()).hexdigest()",
        "dispatch": "type({{snippet}})",
        "normalize": "str({{snippet}})",
        "check": 'assert {{snippet}} == "{{value}}", "{{message}}"',
        "templates": {
            "default": [{"test": "{{snippet}}", "fail": "wrong {{snippet}}"}],
            "float": [{"test": "round({{snippet}}, 1)", "fail": "not near"}],
        },
    }
    cells = [answer("a, b, c = 1 / 3, [2], 98765", "a"), checks("# AUTOTEST a; b\n# HASHED AUTOTEST c", "t", 1)]
    files = {"a.ipynb": ipynb(cells), "autotests.yml": json.dumps({"python3": templates})}
    [test] = NotebookAssignment(write_files(tmp_path / "hw", files)).questions[0].tests
    assert "98765" not in test.script.source
    exec(test.script.source, right := {"a": 0.31, "b": [2], "c": 98765})
    for name, value in {"a": 0.4, "b": [3], "c": 1}.items():
        with pytest.raises(AssertionError):
            exec(test.script.source, right | {name: value})


def test_the_secret_is_kept_out_of_a_repository_that_already_ignores_other_files(tmp_path):
    write_files(tmp_path, {"ps1/more.ipynb": ipynb(NEEDS_THE_KERNEL), "course/.gitignore": "*.pdf"})
    imported(tmp_path / "ps1", tmp_path / "course")
    assert (tmp_path / "course" / ".gitignore").read_text().split()[:2] == ["*.pdf", ".grader-secret"]


def test_the_self_check_is_seeded_as_grading_is_and_the_instructors_readme_is_kept(tmp_path):
    cells = [
        cell("raw", "# ASSIGNMENT CONFIG\nfiles: [README.md]\ngenerate:\n  seed: 5"),
        cell("code", "import numpy as np"),
        *question("name: q1", "draw = np.random.randint(10**6) # SOLUTION", shown("assert draw == 297827")),
    ]
    write_files(tmp_path, {"source/hw.ipynb": ipynb(cells), "source/README.md": "Ours."})
    grade("import", "source/hw.ipynb", "--course", "course", cwd=tmp_path)
    grade("release", "hw", "--course", "course", "--out", "hw", cwd=tmp_path)
    starter = tmp_path / "hw" / "hw.ipynb"
    starter.write_text(handed_in(starter, {"draw = ": "draw = np.random.randint(10**6)"}))
    assert subprocess.run([sys.executable, "check.py"], cwd=starter.parent).returncode == 0
    handout = Handout.read(starter.parent)
    assert len(read_saved(handout, starter).arrangement.cells) == len(read_notebook(starter.read_bytes()))
    assert (tmp_path / "hw" / "README.md").read_text() == "Ours."
    assert "check.py" in (tmp_path / "hw" / "SELF-CHECK.md").read_text()


def test_a_requirements_file_that_students_write_is_not_given_to_them_in_grading(tmp_path):
    config = cell("raw", "# ASSIGNMENT CONFIG\nstudent_files: [requirements.txt]")
    write_files(tmp_path, {"hw.ipynb": ipynb([config, *OTTER[2:]]), "requirements.txt": "numpy"})
    files = NotebookAssignment(tmp_path).files
    assert (list(files.solution), list(files.grading)) == (["requirements.txt"], [])
