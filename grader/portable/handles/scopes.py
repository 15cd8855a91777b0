"""Which global names a piece of code binds and uses, found without running it."""

import ast
import symtable
from collections.abc import Iterator

_COMPREHENSIONS = ("listcomp", "setcomp", "dictcomp", "genexpr")  # each has a scope, but runs at once


class GlobalNames:
    """The global names in some statements. `bound` are those that get a value: the `imported` and the `assigned`.

    `used` are all that are read. `used_by_functions` are those that a function or class refers to, and so may read
    long after the statements have run.
    """

    def __init__(self, *statements: ast.stmt) -> None:
        tree = ast.Module(list(statements), [])
        top = _symbol_table(tree)
        scopes = list(_scopes_within(top))
        symbols = [*top.get_symbols(), *_globals_of(scopes)]

        self.imported = {symbol.get_name() for symbol in symbols if symbol.is_imported()}
        self.assigned = {symbol.get_name() for symbol in symbols if symbol.is_assigned()} - self.imported
        self.bound = self.imported | self.assigned
        self.used = {symbol.get_name() for symbol in symbols if symbol.is_referenced()} | _updated_in(tree)
        functions = [scope for scope in scopes if scope.get_name() not in _COMPREHENSIONS]
        self.used_by_functions = {symbol.get_name() for symbol in _globals_of(functions)}


def single_imports(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """One statement for each name that is imported at the top level, within `try` and `if` too."""
    if isinstance(node, ast.Import):
        yield from (ast.Import([alias]) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module != "__future__":
        yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
    elif isinstance(node, ast.If | ast.Try | ast.With):
        for child in node.body:
            yield from single_imports(child)


def _symbol_table(tree: ast.Module) -> symtable.SymbolTable:
    try:
        return symtable.symtable(ast.unparse(tree), "<cell>", "exec")
    except SyntaxError:  # it parses but does not compile, so it binds nothing
        return symtable.symtable("", "<cell>", "exec")


def _scopes_within(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    for child in scope.get_children():
        yield child
        yield from _scopes_within(child)


def _globals_of(scopes: list[symtable.SymbolTable]) -> list[symtable.Symbol]:
    return [symbol for scope in scopes for symbol in scope.get_symbols() if symbol.is_global()]


def _updated_in(tree: ast.Module) -> set[str]:
    """`total += 1` reads `total`, though the symbol table counts it only as assigned."""
    targets = [node.target for node in ast.walk(tree) if isinstance(node, ast.AugAssign)]
    return {target.id for target in targets if isinstance(target, ast.Name)}
