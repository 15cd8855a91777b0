"""The three-question assignment in nbgrader and otter-grader, which get an environment of their own."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import nbformat

from benchmarks.classes import THREE, three_cells, three_scores
from benchmarks.measuring import measured, require, scores_in
from tests.support import notebook, write_files

_INPUTS = "rng = np.random.default_rng({}); A, B = rng.normal(size=({n}, 3)), rng.normal(size=({n} + 1, 3))"
_ASSERTIONS = {
    "rbf_kernel": "np.allclose(rbf_kernel(A, B, 0.5), np.exp(-0.5 * ((A[:, None] - B) ** 2).sum(2)))",
    "center_gram": "np.allclose(center_gram(A @ A.T), (A - A.mean(0)) @ (A - A.mean(0)).T)",
    "mahalanobis_sq": "np.allclose(mahalanobis_sq(A, B[0], B.T @ B), (((A - B[0]) @ np.linalg.pinv(B)) ** 2).sum(1))",
}
_OTTER = """
import json, pathlib
from otter.api import grade_submission
scores = {}
for path in sorted(pathlib.Path("class").glob("*.ipynb")):
    results = grade_submission(str(path), "autograder.zip", quiet=True)
    path.with_suffix(".txt").write_text(results.summary())
    scores[path.stem] = results.total
pathlib.Path("scores.json").write_text(json.dumps(scores))
"""


def _test_lines(name):
    return [line for n in (3, 20) for line in (_INPUTS.format(n, n=n), f"assert {_ASSERTIONS[name]}")]


class Peers:
    def __init__(self, folder):
        """The numeric libraries have the versions that ours have."""
        self.bin = folder / "bin"
        if not (self.bin / "otter").exists():
            ours = [f"{name}=={version(name)}" for name in ("numpy", "pandas", "scikit-learn")]
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([self.bin / "pip", "install", "-q", "nbgrader", "otter-grader", *ours], check=True)
        self.environment = os.environ | {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"}
        listing = subprocess.run([self.bin / "pip", "list", "--format=json"], capture_output=True, check=True).stdout
        self.versions = {package["name"].replace("_", "-"): package["version"] for package in json.loads(listing)}

    def nbgrader(self, folder, count):
        write_files(folder, {"source/three/three.ipynb": _nbgrader_notebook(0), "nbgrader_config.py": ""})
        write_files(folder, {f"submitted/s{n:04}/three/three.ipynb": _nbgrader_notebook(n) for n in range(count)})
        options = {"cwd": folder, "env": self.environment}
        measured("nbgrader", "generate_assignment", "three", **options)
        cost = measured(
            "sh", "-ec", "nbgrader autograde three; nbgrader generate_feedback three; nbgrader export", **options
        )
        require(scores_in(folder / "grades.csv") == three_scores(count), "nbgrader gives the known marks")
        return cost

    def otter(self, folder, count):
        write_files(folder, {f"class/s{n:04}.ipynb": notebook(three_cells(n)[0].values()) for n in range(count)})
        for name in THREE:
            body = "\n".join(f"    {line}" for line in _test_lines(name))
            head = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\npoints = 1\n"
            write_files(folder, {f"tests/{name}.py": f"{head}@test_case(hidden=True)\ndef test(np, {name}):\n{body}\n"})
        options = {"cwd": folder, "env": self.environment}
        measured("otter", "generate", **options)
        cost = measured("python", "-c", _OTTER, **options)
        require(json.loads((folder / "scores.json").read_text()) == three_scores(count), "otter gives the known marks")
        return cost


def _nbgrader_notebook(number):
    cells, _ = three_cells(number)
    document = nbformat.reads(notebook(cells.values()).decode(), 4)
    plain = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}
    for name, cell in zip(cells, list(document.cells), strict=True):
        if name in THREE:
            cell.metadata.nbgrader = plain | {"grade_id": name, "solution": True}
            marks = plain | {"grade_id": f"test-{name}", "grade": True, "locked": True, "points": 1}
            document.cells.append(nbformat.v4.new_code_cell("\n".join(_test_lines(name)), metadata={"nbgrader": marks}))
    return nbformat.writes(document)
