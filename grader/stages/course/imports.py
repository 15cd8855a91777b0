"""Which of a course's modules and folders an assignment's code can reach, found without running it."""

import ast
import contextlib
import importlib.util
import re
from collections.abc import Collection, Iterator
from pathlib import Path

_ANY = "assignments.*"  # stands for a module whose name is computed, and so could be any


def assignments_used(root: Path, name: str, names: Collection[str]) -> set[str]:
    """This assignment, and every other whose code or files it uses, directly or through shared modules."""
    used: set[str] = set()
    read: set[Path] = set()
    waiting = [f"assignments.{name}"]
    while waiting:
        module = waiting.pop()
        if module == _ANY:
            return set(names)
        parts = module.split(".")
        if parts[0] == "grader":  # in a clone it lies beside the bundled course, but is no part of it
            continue
        # Importing a module also runs each package above it.
        places = [root.joinpath(*parts[:length]) for length in range(1, len(parts) + 1)]
        files = [file for place in places for file in (place / "__init__.py", place.parent / f"{place.name}.py")]
        if parts[0] == "assignments" and parts[1:] and parts[1] in names and parts[1] not in used:
            used.add(parts[1])
            files += places[1].rglob("*.py")
        for file in files:
            if file not in read and file.is_file():
                read.add(file)
                waiting += _modules_named(file, ".".join(file.parent.relative_to(root).parts))
    return used


def _modules_named(file: Path, package: str) -> Iterator[str]:
    """The modules that a file may import, and the assignments into whose folders it may build a path."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):  # loading reports it
        return
    builds_paths = any(isinstance(node, ast.Name) and node.id == "__file__" for node in nodes)
    for node in nodes:
        with contextlib.suppress(ImportError):  # a relative import that leaves the course
            match node:
                case ast.Import(names=aliases):
                    yield from (alias.name for alias in aliases)
                case ast.ImportFrom(module=module, names=aliases, level=level):
                    base = importlib.util.resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in aliases)
                case ast.Call(
                    ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"), [what, *_]
                ):
                    if isinstance(what, ast.Constant):
                        yield importlib.util.resolve_name(str(what.value), package)
                    else:
                        yield _ANY
                case ast.Constant(str(text)) if builds_paths:  # such as Path(__file__).parents[1] / "w1/prices.csv"
                    folders = re.split(r"[/\\]", text)
                    yield from (f"assignments.{folder}" for folder in folders if re.fullmatch(r"[\w-]{1,100}", folder))
