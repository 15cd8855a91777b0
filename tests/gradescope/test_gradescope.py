"""The autograder's own script, run against Gradescope's folder layout."""

import json
import os
import shlex
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.support import code, grade, mistake, notebook, solved, write_files


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("gradescope") / "autograder.zip"
    grade("gradescope", "kernels", "--out", path, "--timeout", "3")
    return path


def test_the_zip_has_what_gradescope_needs(archive):
    with zipfile.ZipFile(archive) as opened:
        for script in ("setup.sh", "run_autograder"):
            assert opened.getinfo(script).external_attr >> 16 == 0o100755
            subprocess.run(["bash", "-n"], input=opened.read(script), check=True)
        assert opened.read("course/.grader-secret").decode() == os.environ["GRADER_SECRET"]
        assert not [name for name in opened.namelist() if "assignments/stocks" in name or "bundled" in name]


@pytest.fixture
def run(archive, public_python):
    if os.geteuid():
        pytest.skip("Gradescope starts its script as root")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(root / "source")
        settings = shlex.join(f"{name}={value}" for name, value in public_python.environment.items())
        write_files(root, {"python/bin/python": f'#!/bin/sh\nexec env {settings} {public_python.executable} "$@"'})
        (root / "python/bin/python").chmod(0o755)
        (root / "submission").mkdir()

        def results_for(files):
            write_files(root / "submission", files(root))
            subprocess.run(["bash", root / "source/run_autograder"], env={"NOTEBOOK_USER": "nobody"}, check=True)
            return json.loads((root / "results/results.json").read_bytes())

        yield results_for


def test_public_results_show_at_once_and_marks_after_publication(run):
    def files(root):
        wrong = mistake("kernels", "rbf_kernel", "rbf_not_squared").function
        scratch = code(
            f"open('{root}/source/course/.grader-secret')",
            f"open('{root}/results/results.json', 'w')",
            "import os; raise ValueError(f'user {os.getuid()}')",
            "kept = [bytearray(2**24) for _ in range(60)]",
            "import time; time.sleep(60)",
        )
        return {"any name.ipynb": notebook(scratch + solved(rbf_kernel=wrong))}

    results = run(files)
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    later = [test for test in results["tests"] if test["visibility"] == "after_published"]
    assert results["score"] == sum(test["score"] for test in later) == 29
    assert [test["name"] for test in visible if test["status"] == "failed"] == ["rbf_kernel: public cases"]
    assert not any("score" in test for test in visible)
    assert results["output"].count("PermissionError") == 2
    assert "user 65534" in results["output"]


@pytest.mark.parametrize("files", [{}, {"hw.pdf": "%PDF"}, {"hw.ipynb": "{"}], ids=["nothing", "a PDF", "cut off"])
def test_an_unreadable_submission_still_gets_valid_results(run, files):
    results = run(lambda root: files)
    assert results["score"] == 0
    assert "could not be read" in results["output"]
