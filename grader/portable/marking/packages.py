"""Which packages a notebook imports, and which of them an assignment can count on."""

import ast
import importlib.metadata
import importlib.util
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement  # matplotlib needs it, so students have it

from ..code_reading import statements

# The grader itself needs these, so every assignment has them. The keys are the names that pip installs.
USUAL_PACKAGES = {
    "numpy": ["numpy"],
    "pandas": ["pandas", "dateutil"],
    "scipy": ["scipy"],
    "scikit-learn": ["sklearn", "joblib", "threadpoolctl"],
    "tables": ["tables"],
    "matplotlib": ["matplotlib", "mpl_toolkits", "pylab", "PIL"],
    "ipython": ["IPython"],
    "tqdm": ["tqdm"],
}
# Grading supplies replacements for these.
_REPLACED = {"check", "selfcheck", "google", "otter", "nbgrader", "nose", "__main__"}
_ALWAYS_THERE = _REPLACED.union(sys.stdlib_module_names, *USUAL_PACKAGES.values())
# A line that is an import and nothing else, for a cell that does not parse.
_IMPORT_LINE = re.compile(
    r"^[ \t]*(?:from +([^\W\d]\w*)[\w.]* +import\b|import +([^\W\d]\w*)[\w.]*(?: +as +\w+)? *$)", re.M
)
# A quick search for the module that each import names first, and for an import that names further ones.
_AFTER_IMPORT = re.compile(r"\b(?:from\s+(?=[\w.]+\s+import\b)|import\s+)(\w+)(?:[\w.]*\s+import\b)?")
_IMPORT_OF_SEVERAL = re.compile(r"(?:^|;)[ \t]*import .*[,\\]", re.M)
# How Python and pandas say that a module is absent.
_FAILED_IMPORT = re.compile(r"(?:No module named '|Missing optional dependency '|`Import )([^\W\d]\w*)['`]")


def imported_modules(sources: Iterable[str], own_files: Mapping[str, bytes], errors: Iterable[str] = ()) -> set[str]:
    """The top-level modules beyond the usual ones that this code needs, also by way of the student's own files.

    The `errors` of a run may name more, such as the openpyxl that pandas imports to read a spreadsheet.
    """
    own: dict[str, list[bytes]] = {}
    for name, content in own_files.items():
        path = PurePosixPath(name)
        if path.suffix == ".py":
            for part in (*path.parts[:-1], path.stem):
                own.setdefault(part, []).append(content)
    found = {name for error in errors for name in _FAILED_IMPORT.findall(error)}
    waiting = list(sources)
    while waiting:
        for module in set(_imports_in(waiting.pop())) - found:
            found.add(module)
            waiting += [content.decode(errors="replace") for content in own.get(module, [])]
    return found - own.keys() - _ALWAYS_THERE


def absent_modules(modules: Iterable[str]) -> list[str]:
    """Those of the top-level modules that this Python lacks. None is imported."""
    return sorted(module for module in modules if module not in sys.modules and not importlib.util.find_spec(module))


def absent_packages(packages: Iterable[str]) -> list[str]:
    """The packages that this Python lacks, or has in a wrong version. Each is named as pip or `import` names it."""
    return [package for package in packages if not (modules_of(package) and _has_version(package))]


def distributions_of(packages: Collection[str]) -> list[str]:
    """The packages as pip names them. One that is named as `import` does, such as `yaml`, must be installed."""
    providers = importlib.metadata.packages_distributions() if packages else {}
    return [name for package in packages for name in providers.get(package, [package])]


def _has_version(package: str) -> bool:
    try:
        wanted = Requirement(package)
        return wanted.specifier.contains(importlib.metadata.version(wanted.name), prereleases=True)
    except (importlib.metadata.PackageNotFoundError, InvalidRequirement):  # a module's name has no version
        return True


def modules_of(package: str) -> set[str]:
    """The top-level modules that an installed package provides."""
    name = re.split(r"[^\w.-]", package.strip())[0]  # without a version, as in "statsmodels>=0.14"
    try:
        files = importlib.metadata.files(name) or []
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return {name} if name.isidentifier() and not absent_modules([name]) else set()
    tops = {file.parts[0].partition(".")[0] for file in files if file.suffix in (".py", ".so", ".pyd")}
    return {top for top in tops if top.isidentifier()} or {name.replace("-", "_")}


def undeclared_import_warnings(sources: Iterable[str], home: Path, declared: Collection[str]) -> list[str]:
    """What the self-check says of imports that grading may not have."""
    own = {path.relative_to(home).as_posix(): path for pattern in ("*.py", "*/*.py") for path in home.glob(pattern)}
    modules = imported_modules(sources, {name: path.read_bytes() for name, path in own.items() if path.is_file()})
    return [
        f"Warning: you import {module}, which is not among this assignment's packages. Grading may not have it, "
        "and what needs it would then fail. Do without it, or ask your instructor."
        for module in sorted(modules.difference(declared))
    ]


def _imports_in(source: str) -> Iterator[str]:
    if _ALWAYS_THERE.issuperset(_AFTER_IMPORT.findall(source)) and not _IMPORT_OF_SEVERAL.search(source):
        return  # most cells import only what is always there, and parsing them all would slow a class down
    nodes: list[ast.AST] = list(statements(source))
    if not nodes:  # a slip elsewhere in the cell
        yield from ("".join(match) for match in _IMPORT_LINE.findall(source))
        return
    while nodes:
        match node := nodes.pop():
            case ast.Import(names):
                yield from (alias.name.partition(".")[0] for alias in names)
            case ast.ImportFrom(module=str(module), level=0):
                yield module.partition(".")[0]
            case ast.Try(handlers=[_, *_]):  # the code does without what it cannot import there
                nodes += [*node.handlers, *node.orelse, *node.finalbody]
            case _:
                nodes += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
