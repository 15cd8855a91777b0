import os
import shutil

import pytest
from filelock import FileLock

from grader.commands.demo import mixed_answers
from tests.support import assignment, grade, marks_in, notebook, solved, write_files


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """A class with right and wrong answers, and its marks from an undisturbed run. It is graded once for all tests."""
    top = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        top = top.parent  # which the workers share
    folder, out = top / "mixed-class", top / "mixed-out"
    with FileLock(top / "mixed.lock"):
        if not out.exists():
            answers = {f"s{seed:02}.ipynb": mixed_answers(assignment("kernels"), seed) for seed in range(10)}
            write_files(folder, {name: notebook(solved(**chosen)) for name, chosen in answers.items()})
            unfinished = tmp_path_factory.mktemp("out")
            grade(folder, "--out", unfinished, "--jobs", "1")
            shutil.move(unfinished, out)
    return folder, marks_in(out)
