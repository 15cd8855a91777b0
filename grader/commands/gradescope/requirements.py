"""The autograder's libraries, at the versions in use here, so that it draws the same cases and gives the same marks."""

import ast
import contextlib
import importlib.metadata
import json
from collections.abc import Collection, Iterator, Mapping

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from grader.portable.errors import UsageError
from grader.portable.marking.packages import absent_packages, distributions_of, imported_modules
from grader.stages.source_notebooks.files import REQUIREMENTS_FILE

_GRADER = "ml-notebook-grader"  # which travels in the zip
_NOT_NEEDED = ("canvasapi", "flask")  # only `grade canvas` and `grade review` use these
_GRADESCOPE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"}


def requirements(declared: Collection[str], course_files: Mapping[str, bytes]) -> str:
    """A requirements file with all that the grader needs, the assignment declares or its code imports."""
    if absent := absent_packages(declared):
        raise UsageError(f"the assignment needs {' and '.join(absent)}, which this Python lacks: install it first")
    waiting = [needed for needed in _needs(_GRADER, [""]) if needed.name not in _NOT_NEEDED]
    wanted = [*imported_modules(_code_in(course_files), course_files), *_listed_in(course_files)]
    installed = [name for name in distributions_of(wanted) if any(importlib.metadata.distributions(name=name))]
    waiting += map(Requirement, [*distributions_of(declared), *installed])

    lines: dict[str, str] = {}
    followed = set()
    while waiting:
        needed = waiting.pop()
        name = canonicalize_name(needed.name)
        if name == _GRADER or (name, *needed.extras) in followed:
            continue
        followed.add((name, *needed.extras))
        try:
            # A local version, as in torch's 2.4.0+cpu, is in no public index.
            lines[name] = f"{name}=={Version(importlib.metadata.version(name)).public}\n"
            waiting += _needs(name, ["", *needed.extras])
        except importlib.metadata.PackageNotFoundError:  # needed on Linux alone, and this is not Linux
            lines[name] = f"{name}{needed.specifier}\n"
    return "".join(sorted(lines.values()))


def _needs(package: str, extras: list[str]) -> Iterator[Requirement]:
    """What an installed package requires on Gradescope's system, with these extras. "" stands for no extra."""
    for needed in map(Requirement, importlib.metadata.requires(package) or ()):
        if not needed.marker or any(needed.marker.evaluate(_GRADESCOPE | {"extra": extra}) for extra in extras):
            yield needed


def _listed_in(files: Mapping[str, bytes]) -> Iterator[str]:
    """The packages that a `requirements.txt` asks for on Gradescope's system, without their versions."""
    lists = (content for name, content in files.items() if name.endswith(f"/{REQUIREMENTS_FILE}"))
    for line in b"\n".join(lists).decode("utf-8-sig", errors="replace").splitlines():
        with contextlib.suppress(InvalidRequirement):  # a comment, or an option of pip's
            listed = Requirement(line.partition("#")[0].strip())
            if not listed.marker or listed.marker.evaluate(_GRADESCOPE):
                yield listed.name


def _code_in(files: Mapping[str, bytes]) -> Iterator[str]:
    """A course has code in its modules, in their strings (the starter's cells) and in its notebooks."""
    for name, content in files.items():
        with contextlib.suppress(SyntaxError, ValueError, LookupError, TypeError):  # a data file that only looks so
            if name.endswith(".py"):
                tree = ast.parse(content)
                yield ast.unparse(tree)
                yield from (str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))
            elif name.endswith(".ipynb"):
                cells = json.loads(content)["cells"]
                yield from ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
