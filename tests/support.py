"""Notebooks to grade, and the command that grades them."""

import functools
import io
import json
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from grader.authoring.starter import notebook_text
from grader.commands.demo import solved_cells
from grader.results import Cell
from grader.stages.course.folder import Course
from grader.stages.course.loading import load_assignment, load_data

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "grader"]


def grade(*arguments, expect=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


@functools.cache
def assignment(name):
    return load_assignment(Course.bundled(), name)


@functools.cache
def data_of(name):
    return load_data(Course.bundled(), assignment(name), None)


def question(name, id):
    return next(question for question in assignment(name).questions if question.id == id)


def mistake(name, id, function_name):
    return next(m for m in question(name, id).mistakes if m.function.__name__ == function_name)


def code(*sources):
    return [Cell("code", source) for source in sources]


def solved(name="kernels", **answers):
    """The code cells that answer an assignment, without its prose and plots."""
    cells = [cell for cell in solved_cells(assignment(name), answers) if cell.kind == "code"]
    return [cell for cell in cells if "plt.show()" not in cell.source and not cell.source.startswith("check(")]


def notebook(cells):
    return notebook_text(cells).encode()


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def results_in(out):
    return {path.stem: json.loads(path.read_bytes()) for path in (out / "results").glob("*.json")}


def marks_in(out):
    """All that must be the same, however a class was graded."""
    return {
        student: (r["status"], r["score"], [(q["id"], q["status"], q["score"]) for q in r["questions"]], r["findings"])
        for student, r in results_in(out).items()
    }


def needs(package):
    if not find_spec(package):
        pytest.skip(f"{package} is not installed")


def outcome(found):
    """The kinds of leak that an audit found, or else its verdict."""
    return [leak.kind for leak in found.findings] or found.verdict
