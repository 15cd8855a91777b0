"""The autograder's zip."""

import json
import sys
from pathlib import Path

from grader.commands.gradescope.container import Container
from grader.commands.gradescope.requirements import requirements
from grader.commands.gradescope.trial import try_solution
from grader.stages.course.folder import PACKAGE, Course
from grader.stages.course.loading import load_assignment, load_data
from grader.stages.course.secret import course_secret
from grader.stages.files import write_atomically, zipped
from grader.stages.scoring.key import Key

FORMAT = 1
_SCRIPTS = ("setup.sh", "run_autograder")
_SECONDS_TO_SPARE = 30  # the script stops grading this long before Gradescope would, so that its notice is shown


def build_autograder(
    course: Course, name: str, data_file: Path | None, timeout: float, container: Container, out: Path
) -> list[str]:
    """Write the zip to `out`, and return warnings for the instructor."""
    assignment, secret = load_assignment(course, name), course_secret(course)
    data = load_data(course, assignment, data_file)
    Key(course, assignment, secret, data).compute()  # the trial would blame any fault on the files that are left out
    course_files = course.contents(name)
    files = {f"course/{path}": content for path, content in course_files.items()}
    files["requirements.txt"] = requirements(assignment.packages, files).encode()
    warnings = try_solution(course_files, name, secret, data_file, timeout, container)
    files["course/.grader-secret"] = secret.encode()
    data_name = None
    if data_file:
        data_name = f"data/{data_file.name}"
        files[data_name] = data_file.read_bytes()
    settings = {
        "format": FORMAT,
        "assignment": name,
        "data": data_name,
        "timeout": timeout,
        "minutes": container.minutes,
        "memory": container.memory,
    }
    files["settings.json"] = json.dumps(settings, indent=1).encode()
    for script in _SCRIPTS:
        text = (Path(__file__).with_name("templates") / script).read_text(encoding="utf-8")
        text = text.replace("@PYTHON@", "python{}.{}".format(*sys.version_info))
        files[script] = text.replace("@SECONDS@", str(60 * container.minutes - _SECONDS_TO_SPARE)).encode()
    for path in sorted(PACKAGE.rglob("*")):
        if path.is_file() and {"bundled", "__pycache__"}.isdisjoint(path.relative_to(PACKAGE).parts):
            files[f"engine/grader/{path.relative_to(PACKAGE).as_posix()}"] = path.read_bytes()
    write_atomically(out, zipped(files.items(), executable=_SCRIPTS))
    return warnings
