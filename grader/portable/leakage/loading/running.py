"""One run of a notebook, statement by statement, in a fork of a kernel that has already imported its libraries."""

import ast
import contextlib
import copy
import importlib
import io
import itertools
import linecache
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...wire.calls import cell_filename, cell_of
from ...wire.encoding import encode
from ...wire.invoke import describe_error
from ..adapters import splitters
from ..watching import recorder
from . import going_on, local_variables
from .caught_errors import CaughtErrors
from .downloads import answer_downloads
from .dropped_rows import DroppedRows
from .files import Files
from .folders import follow_folders
from .readers import Loading
from .surroundings import replace_surroundings
from .unwatched import UnwatchedModels
from .web import answer_with_local_copies

PIECE_BYTES = 12 * 2**20  # what fits in one message, beside the rest of it
MOST_ANSWER_BYTES = 1024 * 2**20
_MOST_INDEXES = 40  # each is tried as a model's rows, which takes time
_MOST_FAILED_TURNS = 50  # of one loop, which may have no other end
_TRAINING_CALLS = ("fit", "backward", "apply_gradients")
_WARN = warnings.warn  # which many notebooks replace with a function that does nothing
_SEEN, _ANSWER = "_grader_is_trained", "_grader_answer"


class _OutOfTime(BaseException):
    """Not an `Exception`, so that the notebook's own `try` lets it pass."""


def prepare(modules: Sequence[str]) -> None:
    """Import the notebook's libraries once, for all the runs. The runs themselves report those that are missing."""
    recorder.install()
    for module in modules:
        with contextlib.suppress(Exception):
            importlib.import_module(module)
    if "torch" in sys.modules:
        with contextlib.suppress(ImportError):
            importlib.import_module("torch._dynamo")  # the first optimiser of each run would spend seconds on this


def run(namespace: dict[str, Any], request: Mapping[str, Any]) -> bytes:
    """Run the `statements`, each a cell's number and a position in its source, and encode records and failures.

    The spots in `workarounds` are for `going_on`. With `time_hints`, the answer also says what was loaded.
    This returns the answer's first piece.
    """
    _enter_a_copy(Path.cwd())
    files = Files()
    files.follow_saving()
    files.follow_zips()
    follow_folders(Path.cwd())
    namespace["open"] = files.open
    loading = Loading(files, request["changes"], request["time_hints"])
    loading.follow_readers()
    answer_downloads(loading)
    answer_with_local_copies(files.find)
    dropped = DroppedRows(request["duplicates"])
    missing = replace_surroundings(files.find)
    namespace[_SEEN] = (unwatched := UnwatchedModels()).note
    namespace[local_variables.KEEP] = (in_functions := local_variables.LocalVariables()).keep
    recorder.start(request["instructions"])
    failures = _run_statements(request, namespace)
    unwatched_cells = unwatched.cells()  # while the recorder still knows its models
    given_indexes = recorder.indexes()
    answer = {"records": recorder.stop(in_functions.all() | namespace), "failures": failures}
    if request["time_hints"] is not None:
        answer |= {
            "tables": {key: vars(table) for key, table in loading.tables.items()},
            "indexes": [*dropped.labels, *_indexes(namespace, given_indexes)],
            "duplicates": dropped.duplicates,
            "splits": splitters.made,
            "training_sizes": splitters.sizes_to_train_on(),
            "files": sorted(loading.files_read),
            "unwatched": unwatched_cells,
            "missing": sorted(missing),
            "notes": [*files.notes, *loading.notes],
        }
    namespace[_ANSWER] = io.BytesIO(encode(answer, MOST_ANSWER_BYTES))
    return next_piece(namespace)


def _run_statements(request: Mapping[str, Any], namespace: dict[str, Any]) -> list[tuple[Any, ...]]:
    """Each failure has its statement, line and error, whether time ran out, and the spot of the failing call."""
    spots = {tuple(spot): new_code for spot, new_code in request["workarounds"]}
    caught = CaughtErrors(namespace)
    trees = {cell: _parsed(cell, source, spots, caught) for cell, source in request["cells"].items()}
    models = going_on.model_names(map(ast.parse, request["cells"].values()))
    failures: list[tuple[Any, ...]] = []
    deadlines: dict[int, float] = {}
    for cell, position in request["statements"]:
        statement, raised = trees[cell].body[position], None
        try:
            with _time_limit(deadlines.setdefault(cell, time.monotonic() + request["seconds"])):
                _execute(statement, cell, namespace)
        except _OutOfTime:
            late = f"it did not finish within {request['seconds']:g} seconds"
            return [*failures, (cell, position, None, late, True, None)]
        except (Exception, SystemExit) as error:
            raised = error
            going_on.stand_in_for_models(statement, models, namespace)
        failures += [_failure(cell, position, error) for error in (caught.take_first(), raised) if error is not None]
    return failures


def _failure(cell: int, position: int, error: BaseException) -> tuple[Any, ...]:
    frames = traceback.walk_tb(error.__traceback__)
    line = next((line for frame, line in frames if cell_of(frame.f_code.co_filename) == cell), None)
    return cell, position, line, describe_error(error), False, going_on.failing_call(error)


def next_piece(namespace: dict[str, Any]) -> bytes:
    """The next part of the last run's answer. The last part is the one that is shorter than `PIECE_BYTES`."""
    return bytes(namespace[_ANSWER].read(PIECE_BYTES))


def _enter_a_copy(home: Path) -> None:
    """What one run saves must not be there for the next.

    The files of a project lie beside its notebook here, so the folders above have links to them, for `../data`.
    """
    top = Path(tempfile.gettempdir(), "run")
    folder = top / "project" / "notebook"
    shutil.rmtree(top, ignore_errors=True)
    # `shutil.copy` would take each pair for one file, as any path to a data file leads to its original.
    shutil.copytree(home, folder, copy_function=lambda old, new: Path(new).write_bytes(Path(old).read_bytes()))
    for above, name in itertools.product((top, folder.parent), os.listdir(folder)):
        with contextlib.suppress(OSError):  # Windows may refuse links, and the readers find files by name anyway
            (above / name).symlink_to(folder / name)
    os.chdir(folder)
    sys.path.insert(0, str(folder))


def parse_cell(source: str) -> ast.Module:
    """A cell's statements, with one import for each name, so that a name that is gone costs only itself."""
    tree, body = ast.parse(source), []
    for statement in tree.body:
        aliases = statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else [None]
        for alias in aliases:
            body.append(single := copy.copy(statement))
            if alias:
                single.names = [alias]  # type: ignore[attr-defined]
    return ast.Module(body, [])


def _parsed(cell: int, source: str, workarounds: Mapping[going_on.Spot, str], caught: CaughtErrors) -> ast.Module:
    """A cell in which `model.fit(...)` first shows the model to `UnwatchedModels.note`."""
    name, tree = cell_filename(cell), parse_cell(source)
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    going_on.WorkingAround(cell, workarounds).visit(tree)
    caught.watch(tree)
    local_variables.keep_locals_of_loops(tree)
    for call in [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        if isinstance(call, ast.Attribute) and call.attr in _TRAINING_CALLS:
            shown = ast.Call(ast.Name(_SEEN, ast.Load()), [call.value, ast.Constant(cell)], [])
            call.value = ast.copy_location(shown, call.value)
    return ast.fix_missing_locations(tree)


def _execute(statement: ast.stmt, cell: int, namespace: dict[str, Any]) -> None:
    # Today's pandas only warns that it ignores `df[column].fillna(0, inplace=True)`, and notebooks silence warnings.
    warnings.warn = _WARN
    if ignored_change := getattr(pd.errors, "ChainedAssignmentError", None):  # pandas 1 has none
        warnings.filterwarnings("error", category=ignored_change)
    failed_turns: list[Any] = []

    def note_failed_turn() -> None:
        failed_turns.append(sys.exception())
        if len(failed_turns) > _MOST_FAILED_TURNS:
            raise failed_turns[0]

    namespace[going_on.FAILED_TURN] = note_failed_turn
    exec(compile(ast.Module([statement], []), cell_filename(cell), "exec"), namespace)
    if failed_turns:
        raise failed_turns[0]


@contextlib.contextmanager
def _time_limit(deadline: float) -> Iterator[None]:
    """Where there are no alarms, the grader's limit on the whole run stands in."""

    def interrupt(*ignored: Any) -> None:
        raise _OutOfTime

    if not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 1e-3))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _indexes(namespace: Mapping[str, Any], given: Sequence[pd.Index]) -> list[np.ndarray]:
    """The indexes of the notebook's tables and calls, and its lists of row numbers. They may say a model's rows."""
    values = list(namespace.values())
    held = [value.index for value in values if isinstance(value, pd.DataFrame | pd.Series)]
    # pandas 1 takes an index of several levels for text.
    given, held = ([index for index in own if index.nlevels == 1] for own in (given, held))
    indexes = [_as_numbers(index, held) for index in (*given, *held)]
    lists = [value for value in values if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind == "i"]
    indexes += [numbers for numbers in lists if pd.Index(numbers).is_unique]
    numbered = (index for index in indexes if index.dtype.kind in "iu" and len(index) > 1)
    return list({index.tobytes(): index for index in numbered}.values())[-_MOST_INDEXES:]


def _as_numbers(index: pd.Index, others: Sequence[pd.Index]) -> np.ndarray:
    """Rows that are named by text, such as an id, get their positions in the longest table that has them all."""
    if pd.api.types.is_string_dtype(index):
        wholes = (other for other in others if other.dtype == index.dtype and other.is_unique)
        for whole in sorted(wholes, key=len, reverse=True):
            if pd.api.types.is_string_dtype(whole) and ((positions := whole.get_indexer(index)) >= 0).all():
                return positions
    return index.to_numpy()
