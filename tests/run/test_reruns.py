"""Nothing is lost, nothing is graded twice, and the machine's state changes no mark."""

import os
import resource
import signal
import subprocess
import time

import psutil
import pytest

from grader.results import Cell
from grader.stages.gradebook import Gradebook
from grader.stages.run.fingerprint import installed_packages
from tests.gradebook.samples import outline
from tests.support import COMMAND, code, grade, marks_in, notebook, results_in, solved, write_files


def started(folder, out, results):
    """A run that has committed this many results, and has more to do."""
    process = subprocess.Popen([*COMMAND, folder, "--out", out, "--jobs", "2"], stderr=subprocess.PIPE, text=True)
    while len(list(out.glob("results/*.json"))) < results and process.poll() is None:
        time.sleep(0.01)
    assert len(list(out.glob("results/*.json"))) < len(list(folder.iterdir()))
    return process


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_resumes_and_leaves_no_process(mixed, tmp_path, how):
    process = started(mixed[0], tmp_path, 3)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1]
    assert all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs(family, 10)[1])
    assert "unchanged" in grade(mixed[0], "--out", tmp_path).stdout
    assert marks_in(tmp_path) == mixed[1]


@pytest.mark.parametrize("victim", ["worker", "supervisor"])
def test_the_death_of_one_of_our_processes_changes_no_mark(mixed, tmp_path, victim):
    process = started(mixed[0], tmp_path, 3)
    children = psutil.Process(process.pid).children()
    parent = next(child for child in children if "grader.stages.execution.parent" in child.cmdline())
    (parent.children()[0] if victim == "supervisor" else next(c for c in children if c != parent)).kill()
    process.communicate()
    assert (process.returncode, marks_in(tmp_path)) == (0, mixed[1])


def test_a_run_that_cannot_write_says_so_and_resumes(mixed, tmp_path):
    def no_more_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    done = grade(mixed[0], "--out", tmp_path, expect=2, preexec_fn=no_more_room)
    assert "run the same command again" in done.stderr
    grade(mixed[0], "--out", tmp_path)
    assert marks_in(tmp_path) == mixed[1]


def test_a_second_run_on_one_folder_is_turned_away(mixed, tmp_path):
    with Gradebook.open(tmp_path):
        assert "another run" in grade(mixed[0], "--out", tmp_path, expect=2).stderr


def test_only_what_changed_is_graded_again(tmp_path):
    folder, out = tmp_path / "class", tmp_path / "out"
    write_files(folder, {"a.ipynb": notebook(solved()), "b.ipynb": notebook(solved(rbf_kernel="pass"))})
    grade(folder, "--out", out)
    with Gradebook.open(out) as book:
        book.override("a", "is_psd", 1, "copied")
    os.utime(folder / "a.ipynb")
    (out / "feedback" / "b.html").unlink()
    assert "0 graded, 2 unchanged" in grade(folder, "--out", out).stdout
    assert (out / "feedback" / "b.html").exists()
    write_files(folder, {"b.ipynb": notebook(solved())})
    said = grade(folder, "--out", out).stdout
    assert "1 graded, 1 unchanged" in said
    assert "b: from 28 to 30" in said
    assert "1 graded." in grade(folder, "--out", out, "--student", "a").stdout
    done = grade(folder, "--out", out, env=os.environ | {"GRADER_SECRET": "another"})
    assert "2 graded." in done.stdout
    assert "another secret" in done.stderr
    assert "GRADER_SECRET" in done.stderr
    assert {student: result["score"] for student, result in results_in(out).items()} == {"a": 28, "b": 30}


def test_a_run_into_another_assignments_folder_changes_nothing_there(tmp_path):
    write_files(tmp_path, {"class/a.ipynb": notebook(solved()), "policy.toml": "version = 1"})
    with Gradebook.open(tmp_path / "out") as book:
        book.set_outline(outline())
    done = subprocess.run(
        [*COMMAND, "class", "--out", "out", "--policy", "policy.toml"], cwd=tmp_path, capture_output=True
    )
    assert b"holds the grades of" in done.stderr
    with Gradebook.open(tmp_path / "out") as book:
        assert book.setting("policy") is None


def test_any_installed_package_is_part_of_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    before = installed_packages()
    (tmp_path / "sample-2.0.dist-info").mkdir()
    assert set(installed_packages()) - set(before) == {"sample-2.0.dist-info"}


def test_a_regrade_follows_an_edit_of_the_course_and_keeps_the_marks(tmp_path):
    course = """
from grader.authoring import Assignment
from reference.maths import double
assignment = Assignment("sample", "Sample")
assignment.question(double, points=2, prompt="Double it.", cases=lambda rng: [(n,) for n in rng.random(3)])
assignment.written("why", points=3, title="Why", prompt="Say why.")
"""
    work = notebook([*code("def double(x): return 3 * x"), Cell("markdown", "**Answer (why):** Because.")])
    files = {"assignments/sample/__init__.py": course, "reference/maths.py": "def double(x):\n    return 2 * x"}
    write_files(tmp_path, {**files, "assignments/__init__.py": "", "reference/__init__.py": "", "class/a.ipynb": work})
    command = ("class", "--course", ".", "--out", "out")
    grade(*command, cwd=tmp_path)
    with Gradebook.open(tmp_path / "out") as book:
        book.mark("a", "why", 3)
    write_files(tmp_path, {"reference/maths.py": "def double(x):\n    return 3 * x"})
    assert "a: from 0 to 2" in grade(*command, cwd=tmp_path).stdout
    result = results_in(tmp_path / "out")["a"]
    assert (result["score"], result["hold"]) == (5, [])


def test_a_solution_may_use_a_dataclass_a_named_tuple_and_scipys_objects(tmp_path):
    maths = """
import dataclasses, typing
from scipy.special import expit
from scipy.stats import norm
@dataclasses.dataclass
class Scale:
    unit: typing.ClassVar[float] = 1
    factor: float
    offset: float = 0
class Pair(typing.NamedTuple):
    left: float
    right: float
def double(x):
    return Pair(Scale(2).factor * x, Scale.unit).left * expit(0) / norm.sf(0)
"""
    course = """
from grader.authoring import Assignment
from reference.maths import double
assignment = Assignment("sample", "Sample")
assignment.question(double, points=2, prompt="Double it.", cases=lambda rng: [(n,) for n in rng.random(3)])
"""
    files = {"assignments/sample/__init__.py": course, "reference/maths.py": maths}
    write_files(tmp_path, {**files, "assignments/__init__.py": "", "reference/__init__.py": ""})
    assert grade("validate", "sample", "--course", ".", cwd=tmp_path).returncode == 0


def test_a_submission_has_a_budget_and_its_answers_still_count(tmp_path):
    write_files(tmp_path, {"a.ipynb": notebook(code(*["import time; time.sleep(1.5)"] * 20) + solved())})
    grade(tmp_path / "a.ipynb", "--out", tmp_path / "out", "--budget", "8")
    result = results_in(tmp_path / "out")["a"]
    assert result["score"] == 30
    assert any("used their 4 seconds" in note for note in result["notes"])
