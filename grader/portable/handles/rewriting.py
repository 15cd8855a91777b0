"""Reading a test's source, and rewriting the few things that Python does not let a handle answer for itself."""

import ast
import re
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from ..code_reading import mentioned_names

_IDLE_CELL_MAGIC = re.compile(r"\A\s*%%(time|timeit|capture)\b.*")
_SEEDING = ("seed", "manual_seed", "set_state", "setstate", "set_rng_state")
_OPTIMISERS = ("SGD", "Adam", "AdamW", "Adagrad", "Adadelta", "RMSprop", "LBFGS")
# These go by the real type of an argument.
_TAKE_ONLY_DATA = ("assert_close", "is_tensor", "dumps", "tensor", "as_tensor")
_PATCHING = ("patch", "object", "setattr")


def parse(source: str) -> ast.Module:
    """The tree of a cell, which may use IPython's magics."""
    try:
        return ast.parse(source)
    except SyntaxError:
        source = _IDLE_CELL_MAGIC.sub("#", source)
        blank_lines = source[: len(source) - len(source.lstrip())].count("\n")  # which IPython drops
        return ast.parse("\n" * blank_lines + TransformerManager().transform_cell(source))


def imported_names(tree: ast.AST) -> dict[str, str]:
    """The dotted name behind each name that is imported, such as `numpy.linalg` behind `la`."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            found |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return found


def assigned_attributes(tree: ast.AST) -> list[tuple[str, str]]:
    """What a test sets or deletes, each as the dotted name of its owner and its own, such as `("np.linalg", "inv")`."""
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return [(ast.unparse(node.value), node.attr) for node in attributes if not isinstance(node.ctx, ast.Load)]


class Rewriter(ast.NodeTransformer):
    """Each change calls a helper that `running.py` provides under a name in double underscores."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(func=ast.Name(id="type"), args=[argument], keywords=[]):
                return _helper("type_of", node, argument)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _SEEDING:
                return _helper("seeded", node, node)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _TAKE_ONLY_DATA:
                node.args = [arg if isinstance(arg, ast.Starred) else _helper("data", arg, arg) for arg in node.args]
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _OPTIMISERS:
                node.func = _helper("beside_parameters", node, node.func)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _PATCHING:
                node.func = _helper("patching", node, node.func)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        reads_class = node.attr == "__class__" and isinstance(node.ctx, ast.Load)
        return _helper("type_of", node, node.value) if reads_class else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Compare(ops=[ast.Is() | ast.IsNot() as op], comparators=[right]) if (
                type(right) is not ast.Constant
            ):
                same = _helper("same", node, node.left, right)
                return same if isinstance(op, ast.Is) else ast.UnaryOp(ast.Not(), same)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        """A bare comparison keeps its left side, for the message."""
        self.generic_visit(node)
        match node:
            case ast.Assert(test=ast.Compare(ops=[_]) as test, msg=None) if type(test.left) is not ast.Constant:
                test.left = _helper("left_side", node, ast.Constant(node.lineno), test.left)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        """A subclass of a student's class can be made only in the kernel."""
        if not node.bases:
            return self.generic_visit(node)
        source, names = ast.unparse(node), sorted(mentioned_names(node))
        bases = ", ".join(map(ast.unparse, node.bases))
        choice: Any = ast.parse(
            f"if __any_handle__({bases}): {node.name} = __define__({source!r}, {node.name!r}, {names}, locals())"
        ).body[0]
        for part in ast.walk(choice):
            ast.copy_location(part, node)
        choice.orelse = [self.generic_visit(node)]
        return choice


def _helper(name: str, place: ast.AST, *args: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(f"__{name}__", ast.Load()), list(args), []), place)
