"""The files of a released folder."""

import ast
import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from grader import portable
from grader.authoring import Assignment, Data, Question
from grader.commands.release.templating import filled_template
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.checks.judging import smallest_failure
from grader.portable.errors import fault_at
from grader.portable.marking.packages import distributions_of, imported_modules, modules_of
from grader.portable.marking.packing import pack
from grader.portable.student.handout import LAYOUTS, MANIFEST, PACKAGE, STARTERS, Handout, cases_file
from grader.portable.student.saved import cells_in
from grader.stages.course.folder import Course
from grader.stages.course.loading import blame_author, place_of
from grader.stages.course.shipping import shipped_function, shipped_modules
from grader.stages.scoring.key import Key

_PORTABLE = Path(portable.__file__).parent


def released_files(
    course: Course, assignment: Assignment, data: Data, archive: str, timeout: float
) -> dict[str, bytes]:
    """Every file by its relative POSIX path. Nothing here is given the secret, so no hidden case can get in."""
    key = Key(course, assignment, None, data)
    starters = assignment.starters(data.note)
    cells = {name: cells_in(text) for name, text in starters.items()}
    given = {name: content for name, content in data.files.items() if name not in data.withheld}

    texts = dict([*_copy_of_portable(), *_course_checks(course, assignment), *starters.items()])
    texts |= _documents(assignment, list(starters), list(given), data.note, archive)
    stored_starters = {name: [(cell.kind, cell.source) for cell in starter] for name, starter in cells.items()}
    texts[STARTERS] = json.dumps(stored_starters, indent=1)
    files = {name: text.encode() for name, text in texts.items()}
    files |= {cases_file(question.id): _packed(key, question) for question in assignment.all_questions}
    if assignment.layouts:
        files[LAYOUTS] = pack(assignment.layouts)
    _require_passing(key)
    for name, content in given.items():
        path = PurePosixPath(name)
        if name in files or path.is_absolute() or not path.parts or {"..", PACKAGE} & set(path.parts):
            maker = None if assignment.layouts else assignment.data
            place = place_of(course, maker) if maker else f"assignments/{assignment.name}"
            raise fault_at(place, f"a data file cannot be named {name!r}, so rename it")
        files[name] = content

    starter_code = [cell.source for starter in cells.values() for cell in starter if cell.kind == "code"]
    modules = imported_modules(starter_code, given).union(*map(modules_of, assignment.packages))
    handout = Handout(
        folder=Path(),
        assignment=assignment.name,
        files={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
        notebooks=_questions_by_notebook(assignment, list(starters)),
        written=[question.id for question in key.outline.questions if question.written],
        names=sorted(assignment.names),
        packages=sorted(modules),
        data=list(given),
        timeout=timeout,
        looks_at_plots=any(b"pyplot" in files[cases_file(id)] for id in key),
        imported=bool(assignment.layouts),
        watches_fits=any(examiner.watches_fits for examiner in key.values()),
    )
    return {**files, MANIFEST: handout.manifest().encode()}


def _questions_by_notebook(assignment: Assignment, starters: list[str]) -> dict[str, list[str]]:
    """Only the notebooks that have questions, in the order of the assignment's layouts."""
    if assignment.layouts:
        return {layout.name: list(layout.questions) for layout in assignment.layouts}
    return {name: [question.id for question in assignment.all_questions] for name in starters}


def _documents(
    assignment: Assignment, notebooks: list[str], data: list[str], note: str, archive: str
) -> dict[str, str]:
    """The README, and the scripts that start the self-check."""
    example = assignment.questions[0].id if assignment.questions else "name"
    about_data = f"\nKeep {', '.join(f'`{file}`' for file in data)} beside the notebook. {note}".rstrip()
    packages = ["numpy", "pandas", "scikit-learn", "tables", "matplotlib", "jupyterlab", "pytest"]
    packages += distributions_of(assignment.packages)
    readme = filled_template(
        "README.md",
        name=assignment.name,
        title=assignment.title,
        notebook=" and ".join(f"`{name}`" for name in notebooks),
        packages=shlex.join(dict.fromkeys(packages)).replace("'", '"'),
        data=f"{about_data}\n" if data else "",
        example=example,
        archive=archive,
    )
    return {
        "SELF-CHECK.md" if "readme.md" in map(str.casefold, data) else "README.md": readme,
        "check.py": filled_template("check.py", example=example),
        "test_notebook.py": filled_template("test.py"),
        "conftest.py": filled_template("conftest.py"),
    }


def _copy_of_portable() -> Iterator[tuple[str, str]]:
    for path in sorted(_PORTABLE.rglob("*.py")):
        yield f"{PACKAGE}/{path.relative_to(_PORTABLE).as_posix()}", path.read_text(encoding="utf-8")


def _course_checks(course: Course, assignment: Assignment) -> Iterator[tuple[str, str]]:
    """The path and text of each `checks.py` that students get, and of the packages above it."""
    for module, source in shipped_modules(course, assignment).items():
        path = PurePosixPath(PACKAGE, *module.split(".")).with_suffix(".py")
        # An assignment's own __init__.py holds its known mistakes, so the copy's is empty.
        yield from ((f"{package}/__init__.py", "") for package in path.parents[:-2])
        yield str(path), _importing_from_copy(source)


def _importing_from_copy(source: str) -> str:
    """A `checks.py` that imports from `selfcheck`. Its lines keep their numbers, which messages refer to."""
    lines = source.encode().split(b"\n")  # the parser counts columns in bytes
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    for node in sorted(imports, key=lambda node: -node.col_offset):
        line = lines[node.lineno - 1]
        before, statement = line[: node.col_offset], line[node.col_offset :]
        statement = re.sub(rb"^from\s+grader(\.portable)?\b", f"from {PACKAGE}".encode(), statement)
        statement = re.sub(rb"^from\s+assignments\b", f"from {PACKAGE}.assignments".encode(), statement)
        lines[node.lineno - 1] = before + statement
    return b"\n".join(lines).decode()


def _packed(key: Key, question: Question) -> bytes:
    """The question's examiner as a release stores it. Each check is named as the students' copy will find it."""

    def name_in_copy(function: Any) -> tuple[str, str, dict[str, Any]]:
        shipped = shipped_function(key.course, question, function)
        return shipped.module.removeprefix("grader.portable."), shipped.name, shipped.keywords

    examiner = key[question.id]
    with blame_author(key.course, getattr(question, "cases", None)):
        return pack(examiner, name_in_copy)


def _require_passing(key: Key) -> None:
    """A check that the reference itself fails must not reach a class."""
    for id, question_key in key.questions.items():
        question, shown = question_key.question, question_key.shown
        [outcomes] = LocalCaller({id: question.answer_of(question.reference, key.materials)}).ask([shown.request])
        if failure := smallest_failure(question_key.judge(shown, outcomes)):
            place = place_of(key.course, question.reference)
            raise fault_at(place, f"it fails its own check. {failure.reason}")
