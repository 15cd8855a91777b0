"""Running a notebook's tests, one after another, outside its kernel."""

import ast
import contextlib
import re
import sys
import unittest.case
from typing import Any
from unittest import mock

from ..code_reading import bound_by, mentioned_names
from ..wire.scripts import Script, ScriptOutcome
from ..wire.values import MAX_BYTES
from .conversation import Transport
from .execution import Execution, tree_of_test
from .handle import as_data, is_handle, is_instance, same, type_of
from .names import USUAL_MODULES, MainModule, Names
from .rewriting import Rewriter, assigned_attributes, imported_names, parse
from .script_end import ScriptEnd
from .surroundings import Files, Generators, Libraries, Patches, Settings

# Following the notebook's folder costs a copy of the data, so it starts with the first test that may need it.
_USES_FILES = re.compile(r"\b(open|os|op|pathlib|Path|glob|tempfile|shutil|isfile|exists|(read|load|save|imread)\w*)\b")
_RUNS_CODE_BY_MAGIC = re.compile(r"run_cell_magic\(|run_line_magic\('run'")
_COMPLAINS = re.compile(r"stderr|print_exc|logging")


class Tester:
    """Holds what tests that are cells leave for later ones. Each kernel needs a new tester."""

    def __init__(self, apart: bool, own_folder: bool = False) -> None:
        """`apart`: the kernel is another process. `own_folder`: it works in another folder too."""
        self._end = ScriptEnd(apart)
        self.respond = self._end.respond  # for a kernel's end in this same process
        self._cell_names = Names(self._end)
        self._own_folder = own_folder
        self._files: Files | None = None

    def run(self, script: Script, transport: Transport) -> ScriptOutcome:
        """Run one test. If the outcome is "crashed", the kernel broke the rules, and must not be used again."""
        end = self._end
        end.begin(script, transport)
        names = self._cell_names
        if not script.is_cell:
            names = Names(end)
            names.update(self._cell_names.own())
        names.begin()
        if self._own_folder and not self._files and _USES_FILES.search(f"{script.setup}\n{script.source}"):
            self._files = Files()
            end.folder = str(self._files.root)
        execution = _ThroughHandles(script, names, end, self._files)
        with contextlib.ExitStack() as stack:
            stack.enter_context(mock.patch.object(unittest.case, "isinstance", is_instance, create=True))
            if "__main__." in script.source:
                stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
                sys.modules["__main__"] = MainModule(names)  # type: ignore[assignment]
            stack.callback(execution.finish)
            outcome = execution.run()
        return ScriptOutcome("crashed", end.broken) if end.broken else outcome

    def close(self) -> None:
        if self._files:
            self._files.close()


class _ThroughHandles(Execution):
    """One run of a test whose global names are looked up in the kernel."""

    names: Names

    def __init__(self, script: Script, names: Names, end: ScriptEnd, files: Files | None) -> None:
        super().__init__(script, names)
        self._end, self._files, self._patches = end, files, Patches()
        self._tree = ast.Module([], [])
        self.interruptible = not end.apart
        generators = Generators()
        end.reporters.append(Libraries().report)
        end.listeners.append(self._note_printed)
        if end.apart:
            end.reporters += [generators.report, Settings().report, self._patches.report]
        if files:
            end.reporters.append(files.report)
            end.listeners.append(files.listen)
        names["__builtins__"].update(
            __type_of__=type_of,
            __data__=as_data,
            __same__=same,
            __seeded__=generators.seeded,
            __left_side__=self._keep_left_side,
            __any_handle__=lambda *bases: any(map(is_handle, bases)),
            __beside_parameters__=self._beside_parameters,
            __patching__=self._patches.through,
            __define__=self._define_in_kernel,
        )

    def set_up(self) -> None:
        self._tree = tree_of_test(self.script)
        # The student's functions may rely on what a cell imports. The answer also brings the notebook's files.
        imports = [node for node in self._tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        repeated = tuple(map(ast.unparse, imports)) if self.script.is_cell else ()
        if self._files or repeated:
            self._end.ask("run", repeated)
        if "%" in self.script.source and _RUNS_CODE_BY_MAGIC.search(ast.unparse(self._tree)):
            raise RuntimeError("this test's magic runs code in the kernel, so the whole test must run there")
        super().set_up()
        for name in self.script.student_names:
            self.names.pop(name, None)
        setup = parse(self.script.setup)
        imported = USUAL_MODULES | imported_names(setup) | imported_names(self._tree)
        for owner, name in [*assigned_attributes(setup), *assigned_attributes(self._tree)]:
            self._patches.watch(owner, name, imported)

    def compile(self, tree: Any, filename: str, mode: str) -> Any:
        return super().compile(ast.fix_missing_locations(Rewriter().visit(tree)), filename, mode)

    def as_data(self, value: Any) -> Any:
        return as_data(value)

    def is_complaint(self, text: str) -> bool:
        """nbgrader fails a cell that writes to standard error, and some tests rely on that."""
        return bool(text) and self.script.is_cell and bool(_COMPLAINS.search(self.script.source))

    def where_raised(self, error: BaseException) -> tuple[Any, Any, bool]:
        if error is self._end.latest_error:
            match self._end.raised_at:
                case (int() | None as cell, int() | None as line, bool(is_stub)):
                    return cell, line, is_stub
        return None, None, isinstance(error, NameError) and error.name in self.names.absent

    def finish(self) -> None:
        """Leave the kernel as the test would have left it, had it run there."""
        self._patches.undo()
        self._end.until_the_end.close()
        statements = self._share_names() if self.script.is_cell else ()
        self.names.undo_changes()
        if self._end.has_spoken or self.script.is_cell:
            try:
                self._end.ask("end", statements)
            except BaseException as error:
                self._end.broken = self._end.broken or f"The notebook did not let the test end: {error!r:.200}."

    def _share_names(self) -> tuple[str, ...]:
        """Bind a public cell's data in the kernel, and return the definitions to repeat there."""
        if self.script.hidden:
            return ()
        repeated = list(filter(_is_definition, self._tree.body))
        skipped = {*self.script.given, *(name for node in repeated for name in bound_by(node))}
        own = self.names.own()
        for name in (mentioned_names(self._tree) & own.keys()) - skipped:
            if _is_worth_sharing(own[name]):
                self.names.share(name, own[name])
        return tuple(map(ast.unparse, repeated))

    def _note_printed(self, news: dict[str, Any]) -> None:
        if "printed" in news:
            self.notebook_printed.append(news["printed"])

    def _keep_left_side(self, line: int, value: Any) -> Any:
        self.left_side = line, value
        return value

    def _beside_parameters(self, optimiser: Any) -> Any:
        """One of torch's optimisers is made in the kernel, where the parameters are."""
        if not (isinstance(optimiser, type) and optimiser.__module__.startswith("torch.optim")):
            return optimiser
        return lambda *args, **keywords: self._end.ask("call", optimiser, args, tuple(keywords.items()))

    def _define_in_kernel(self, source: str, name: str, used: list[str], local_names: dict[str, Any]) -> Any:
        known = self.names.own() | ({} if local_names is self.names else local_names)
        return self._end.ask("define", source, name, {name: known[name] for name in used if name in known})


def _is_definition(statement: ast.stmt) -> bool:
    is_a_lambda = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda)
    return is_a_lambda or isinstance(statement, ast.FunctionDef | ast.ClassDef)


def _is_worth_sharing(value: Any) -> bool:
    """A function of the test's could not be called by a later cell, and a vast array would not fit in a message."""
    return is_handle(value) or not (callable(value) or sys.getsizeof(value) > MAX_BYTES // 4)
