"""A course's function or class as code that stands alone in a notebook: whole, or as a stub to fill in."""

import ast
import functools
import inspect
import re
import sys
import textwrap
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.authoring.question import Function

_COURSE_PACKAGES = ("assignments", "reference")


@functools.cache
def standalone_source(function: Function, name: str) -> str:
    """`function` renamed to `name`, after the imports, constants and helpers that it uses."""
    dependencies = _Dependencies()
    definition = dependencies.definition(function, name)
    return dependencies.followed_by(definition)


def passed_source(function: Function) -> str:
    """Code that gives the name `passed` to a function of the course or of a library, or to a `partial` of one."""
    dependencies = _Dependencies()
    plain = function.func if isinstance(function, functools.partial) else function
    if getattr(plain, "__name__", "<lambda>") == "<lambda>":
        raise ValueError("a function among a case's arguments must have a name: write it with `def`, or use `partial`")
    value = dependencies.include(plain, plain.__name__)
    if isinstance(function, functools.partial):
        fixed = [dependencies.literal(argument) for argument in function.args]
        fixed += [f"{name}={dependencies.literal(argument)}" for name, argument in function.keywords.items()]
        dependencies.imports.add("import functools")
        value = f"functools.partial({', '.join([value, *fixed])})"
    return "\n".join([*sorted(dependencies.imports), *dependencies.helpers.values(), f"passed = {value}"])


def definitions_in(function: Function) -> list[Any]:
    """The course's functions and classes whose code would go along with this one."""
    dependencies = _Dependencies()
    plain = getattr(function, "func", function)  # what a `partial` wraps
    if _in_course(getattr(plain, "__module__", None)):
        dependencies.definition(plain, "any")
    return dependencies.definitions


def draw_off_screen() -> None:
    """A reference that plots must open no window on the instructor's screen."""
    import matplotlib

    matplotlib.use("Agg")


def stub_source(reference: Function, docstring: str = "") -> str:
    """The signature of a function, or of a class and its public methods, with nothing of the solution."""
    closing = '\n"""' if "\n" in docstring else '"""'
    opening = f'"""{docstring}{closing}\n' if docstring else ""
    if not inspect.isclass(reference):
        return f"def {reference.__name__}{_signature(reference)}:\n{_indented(opening + 'raise NotImplementedError')}"
    dependencies = _Dependencies()
    bases = [dependencies.include(base, base.__name__) for base in _library_bases(reference)]
    heading = f"class {reference.__name__}({', '.join(bases)})" if bases else f"class {reference.__name__}"
    body = "\n\n".join(filter(None, [opening.strip(), *_method_stubs(reference)])) or "pass"
    return dependencies.followed_by(f"{heading}:\n{_indented(body)}")


def _method_stubs(cls: type) -> list[str]:
    """A stub for each public or special method that the class defines, or inherits from a class of the course."""
    owners = [owner for owner in reversed(cls.__mro__) if _in_course(owner.__module__)]
    stubs = []
    for name in dict.fromkeys(name for owner in owners for name in vars(owner)):
        member = inspect.getattr_static(cls, name)
        decorator = f"@{type(member).__name__}\n" if isinstance(member, property | classmethod | staticmethod) else ""
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if inspect.isfunction(function) and (name.endswith("__") or not name.startswith("_")):
            stubs.append(f"{decorator}def {name}{_signature(function)}:\n    raise NotImplementedError")
    return stubs


def _library_bases(cls: type) -> list[type]:
    """The nearest ancestors that are not the course's own, and that students can therefore import."""
    bases = []
    for base in cls.__bases__:
        if _in_course(base.__module__):
            bases += _library_bases(base)
        elif base is not object:
            bases.append(base)
    return list(dict.fromkeys(bases))


def _signature(function: Function) -> inspect.Signature:
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([parameter.replace(annotation=inspect.Parameter.empty) for parameter in parameters])


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def _in_course(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _COURSE_PACKAGES


class _Dependencies:
    """Collects the imports, helpers and constants that a definition needs in order to stand alone."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.helpers: dict[str, str] = {}
        self.definitions: list[Any] = []

    def followed_by(self, code: str) -> str:
        """The imports and helpers that were collected, and then this code."""
        imports = "\n".join(sorted(self.imports))
        return "\n\n\n".join(filter(None, [imports, *self.helpers.values(), code]))

    def definition(self, function: Any, name: str) -> str:
        """The source of a function or class under a new name. Whatever it uses is collected."""
        function = inspect.unwrap(function)
        self.definitions.append(function)
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        if not isinstance(tree, ast.FunctionDef | ast.ClassDef) or getattr(function, "__closure__", None):
            raise ValueError(f"{function.__qualname__} must be a plain function or class at the top of its file")
        tree.name = name
        if isinstance(tree, ast.FunctionDef):
            tree.decorator_list = []
        else:  # a class's own decorator stays, but not the one that declares it a mistake or an alternative
            kept = (d for d in tree.decorator_list if not re.search(r"\.(mistake|alternative)\b", ast.unparse(d)))
            tree.decorator_list = list(kept)
        if ast.get_docstring(tree) and len(tree.body) > 1:
            del tree.body[0]
        return ast.unparse(ast.fix_missing_locations(_Rewriter(self, function).visit(tree)))

    def include(self, value: Any, name: str, module: str = "") -> str:
        """Collect an import or a helper for what `module` knows as `name`, and return the name to use for it."""
        if isinstance(value, ModuleType):
            self.imports.add(f"import {value.__name__}" + (f" as {name}" if name != value.__name__ else ""))
            return name
        home = getattr(value, "__module__", "numpy") if callable(value) else None  # old ufuncs name no module
        if home and not _in_course(home):
            path, own_name = _public_home(value, name)
            self.imports.add(f"from {path} import {own_name}" + (f" as {name}" if name != own_name else ""))
            return name
        # A helper must not take the name of an answer, nor of another module's helper.
        is_function = isinstance(inspect.unwrap(value) if home else value, FunctionType | type)
        owner, own_name = (home, value.__name__) if is_function and home else (module, name)
        unique = f"_{'_'.join(owner.split('.')[1:])}_{own_name.lstrip('_')}"
        if unique not in self.helpers:
            self.helpers[unique] = ""  # so that a helper that calls itself is included only once
            source = self.definition(value, unique) if is_function else f"{unique} = {self.literal(value)}"
            del self.helpers[unique]  # so that it comes after the helpers that it uses
            self.helpers[unique] = source
        return unique

    def literal(self, value: Any) -> str:
        """Source that gives this constant."""
        if isinstance(value, np.ndarray | np.generic):
            self.imports.add("import numpy as np")
            return f"np.array({value.tolist()!r})"
        try:
            ast.literal_eval(repr(value))
        except (ValueError, SyntaxError):
            raise ValueError(f"a solution may use functions and literal constants, not {value!r:.60}") from None
        return repr(value)


def _public_home(value: Any, name: str) -> tuple[str, str]:
    """A library's module that has this value, and its name there. The shortest path is the public one."""
    defined_in = str(getattr(value, "__module__", ""))  # SciPy's ufuncs name no module
    own_names = dict.fromkeys([getattr(value, "__name__", name), name])
    homes = [
        (path, own_name)
        for path, module in list(sys.modules.items())
        if path.partition(".")[0] in (defined_in.partition(".")[0], "numpy", "scipy")
        for own_name in own_names
        if getattr(module, "__dict__", {}).get(own_name) is value
    ]
    if not homes:
        raise ValueError(f"a solution cannot use `{name}`, since no library has it under that name")
    return min(homes, key=lambda home: (not f"{defined_in}.".startswith(f"{home[0]}."), home[0].count("."), home[0]))


class _Rewriter(ast.NodeTransformer):
    """Drops annotations, and points global names at the dependencies that are included."""

    def __init__(self, dependencies: _Dependencies, definition: FunctionType | type) -> None:
        self.dependencies = dependencies
        self.module = definition.__module__
        self._fields: set[ast.AnnAssign] = set()
        self.globals = getattr(definition, "__globals__", None) or vars(sys.modules[self.module])

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        bound = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        bound |= {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}
        bound |= {n.asname or n.name for n in ast.walk(node) if isinstance(n, ast.alias)}
        bound |= {n.name for n in ast.walk(node) if isinstance(n, ast.FunctionDef) and n is not node}
        outer = self.globals
        self.globals = {name: value for name, value in outer.items() if name not in bound}  # a local hides a global
        self.generic_visit(node)
        self.globals = outer
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        declared = (statement for statement in node.body if isinstance(statement, ast.AnnAssign))
        self._fields |= {field for field in declared if "ClassVar" not in ast.unparse(field.annotation)}
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if node in self._fields:  # a dataclass or a named tuple has no field without an annotation
            return ast.AnnAssign(node.target, ast.Name("object", ast.Load()), node.value and self.visit(node.value), 1)
        return self.visit(ast.Assign([node.target], node.value)) if node.value else None

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        name = node.value.id if isinstance(node.value, ast.Name) else ""
        owner = self.globals.get(name)
        if isinstance(owner, ModuleType) and _in_course(owner.__name__):
            return ast.Name(self.dependencies.include(getattr(owner, node.attr), node.attr, owner.__name__), node.ctx)
        if isinstance(owner, ModuleType) and (submodule := f"{name}.{node.attr}") in sys.modules:
            self.dependencies.imports.add(f"import {submodule}")
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self.globals:
            return node
        return ast.Name(self.dependencies.include(self.globals[node.id], node.id, self.module), node.ctx)
