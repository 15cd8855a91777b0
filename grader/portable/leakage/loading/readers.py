"""Following what a notebook reads: finding its files, noting each table, and handing over a changed one."""

import contextlib
import csv
import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from .tables import Table, as_table, with_values
from .times import add_times

_PANDAS_READERS = "csv table fwf excel json parquet feather pickle hdf html xml stata sas spss orc"
_PANDAS_WRITERS = "to_csv to_excel to_json to_parquet to_feather to_pickle to_hdf"
_POLARS_READERS = "read_csv read_excel read_json read_parquet"
_BUNDLED = "load_iris load_wine load_breast_cancer load_diabetes load_digits"
_GENERATED = "make_classification make_regression make_blobs make_moons make_circles"
# What saves or loads a model, each with its module and the position of the file among its arguments.
_MODEL_WRITERS = [
    ("joblib", "dump", 1),
    ("torch", "save", 1),
    ("keras", "Model.save", 1),
    ("keras", "Model.save_weights", 1),
]
_MODEL_READERS = [("joblib", "load", 0), ("torch", "load", 0), ("keras", "Model.load_weights", 1)]
_MODEL_READERS += [(f"{keras}.models", "load_model", 0) for keras in ("keras", "tensorflow.keras")]
_LEAST_ROWS = 10  # a smaller table is a look-up list or a header, not data to learn from


class Loading:
    """The tables of one run, in the current folder.

    `changes` has new values by a table's key. With `hints`, which are for `add_times`, each table is also described.
    """

    def __init__(self, changes: Mapping[str, np.ndarray], hints: Mapping[str, Any] | None) -> None:
        self.tables: dict[str, Table] = {}
        self.notes: dict[str, None] = {}
        self.files_read: set[str] = set()
        self._folder, self._changes, self._hints = Path.cwd().resolve(), changes, hints
        self._written: set[Path] = set()
        self._reading = False

    def follow_readers(self) -> None:
        import sklearn.datasets

        for owner, name in [
            *((pd, f"read_{kind}") for kind in _PANDAS_READERS.split()),
            *((np, name) for name in ("loadtxt", "genfromtxt", "load")),
        ]:
            setattr(owner, name, self._file_reader(getattr(owner, name)))
        if polars := sys.modules.get("polars"):
            for name in _POLARS_READERS.split():
                setattr(polars, name, self._file_reader(getattr(polars, name)))
        for name in ("get", "select"):
            setattr(pd.HDFStore, name, self._reader(getattr(pd.HDFStore, name)))
        for name in f"{_BUNDLED} {_GENERATED}".split():
            setattr(sklearn.datasets, name, self._data_set(getattr(sklearn.datasets, name)))
        csv.reader = self._rows_reader(csv.reader)  # type: ignore[assignment]
        for name in _PANDAS_WRITERS.split():
            for kind in (pd.DataFrame, pd.Series):
                if hasattr(kind, name):
                    setattr(kind, name, self._writer(getattr(kind, name), 1))
        np.save, np.savetxt = self._writer(np.save, 0), self._writer(np.savetxt, 0)
        for functions, wrap in ((_MODEL_WRITERS, self._writer), (_MODEL_READERS, self._model_reader)):
            for module, path, position in (entry for entry in functions if entry[0] in sys.modules):
                *within, name = path.split(".")
                holder = functools.reduce(getattr, within, sys.modules[module])
                setattr(holder, name, wrap(getattr(holder, name), position))
        os.makedirs = _wherever_allowed(os.makedirs)

    def loaded(self, data: Any, source: str) -> Any:
        """What a reader returned, as the experiment wants it."""
        if isinstance(data, dict):  # the sheets of a workbook
            return {name: self.loaded(part, f"{source} ({name})") for name, part in data.items()}
        if isinstance(data, list) and all(isinstance(part, pd.DataFrame) for part in data):
            return [self.loaded(part, f"{source} ({at})") for at, part in enumerate(data)]
        if type(data).__module__.startswith("polars."):
            return self._loaded_by_polars(data, source)
        if not isinstance(data, pd.DataFrame | pd.Series | np.ndarray) or not 0 < data.ndim < 3 or not data.size:
            return data
        frame = pd.DataFrame(data)
        if len(frame) < _LEAST_ROWS:
            return data
        key = f"{source} {frame.shape} {list(frame.columns[:20])} {frame.index[0]} {list(frame.iloc[0, :20])}"
        if self._hints is not None and key not in self.tables:
            self.tables[key] = as_table(frame, source)
            add_times(self.tables[key], frame, self._hints)
        if key not in self._changes:
            return data
        changed = with_values(frame, self._changes[key])
        if isinstance(data, np.ndarray):
            fields = changed.to_records(index=False) if data.dtype.names else changed.to_numpy()
            return np.asarray(fields).astype(data.dtype).reshape(data.shape)
        return changed if data.ndim == 2 else changed.iloc[:, 0].rename(data.name)

    def find(self, path: str) -> str:
        """The file that a path from another machine means: Colab's, Kaggle's, a Windows one or a URL."""
        present, given = sorted(self._folder.rglob("*")), Path(os.path.abspath(path))
        if given in present and given / given.name not in present:  # unzipping often puts `a.csv` in a folder `a.csv`
            return path
        wanted = PurePosixPath(unquote(path.partition("?")[0]).replace("\\", "/"))
        files = [file for file in present if _may_be(file.name, wanted.name)]
        if not files:
            raise FileNotFoundError(f"no file named {wanted.name} is beside the notebook")

        def likeness(file: Path) -> tuple[bool, bool, int, int]:
            shared = {part.casefold() for part in wanted.parts} & {part.casefold() for part in file.parts}
            return file.is_file(), file.name == wanted.name, len(shared), -len(file.parts)

        found = max(files, key=likeness)
        if (name := found.relative_to(self._folder).as_posix()) != wanted.as_posix():
            written = path.removeprefix(os.path.join(self._folder, ""))  # the notebook may have made it absolute
            self.notes[f"`{written[:120]}` was read from `{name}`."] = None
        return str(found)

    def open(self, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        """The notebook's own `open`, which also takes a path from another machine."""
        if isinstance(file, str | os.PathLike) and (os.path.isfile(file) or not os.path.exists(file)):
            if not mode.startswith("r"):
                file = self._place_to_save(file)
            elif not os.path.exists(file):
                file = self.find(os.fspath(file))
        return open(file, mode, *args, **kwargs)

    def _loaded_by_polars(self, data: Any, source: str) -> Any:
        frame = pd.DataFrame({column.name: column.to_numpy() for column in data})
        changed = self.loaded(frame, source)
        polars = sys.modules["polars"]
        return data.with_columns(
            polars.Series(name, column.astype(object).where(column.notna(), None).tolist()).cast(data.schema[name])
            for name, column in changed.items()
            if not column.equals(frame[name])
        )

    def _file_reader(self, read: Callable[..., Any]) -> Callable[..., Any]:
        follow = self._reader(read)

        @functools.wraps(read)
        def finding(*args: Any, **kwargs: Any) -> Any:
            file, *rest = args or (kwargs.pop(next(iter(inspect.signature(read).parameters))),)
            file = os.fspath(file) if isinstance(file, os.PathLike) else file
            is_path = isinstance(file, str) and not self._reading and not file.lstrip().startswith(("{", "[", "<"))
            return follow(self.find(file) if is_path else file, *rest, **kwargs)

        return finding

    def _model_reader(self, read: Callable[..., Any], position: int) -> Callable[..., Any]:
        @functools.wraps(read)
        def finding(*args: Any, **kwargs: Any) -> Any:
            if (
                len(args) > position
                and isinstance(file := args[position], str | os.PathLike)
                and not os.path.exists(file)
            ):
                args = (*args[:position], self.find(os.fspath(file)), *args[position + 1 :])
            return read(*args, **kwargs)

        return finding

    def _reader(self, read: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(read)
        def following(*args: Any, **kwargs: Any) -> Any:
            if self._reading:  # one reader calls another
                return read(*args, **kwargs)
            self._reading = True
            try:
                data, path = read(*args, **kwargs), Path(_path_of(args[0]).replace("\\", "/"))
                if path.name and path.resolve() in self._written:  # it holds changed values already
                    return data
                self.files_read.add(path.name)
                return self.loaded(data, path.name or "an uploaded file")
            finally:
                self._reading = False

        return following

    def _data_set(self, load: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(load)
        def following(*args: Any, **kwargs: Any) -> Any:
            self._reading = True
            try:
                answer = load(*args, **kwargs)
            finally:
                self._reading = False
            X, y = answer[:2] if isinstance(answer, tuple) else (answer.data, answer.target)
            if np.ndim(y) != 1:
                return answer
            frame = pd.DataFrame(X, columns=getattr(answer, "feature_names", None)).assign(target=y)
            frame = self.loaded(frame, f"{load.__name__}()")
            parts = (frame.iloc[:, :-1], frame["target"])
            X, y = (part.copy() if hasattr(X, "iloc") else part.to_numpy(copy=True) for part in parts)
            if isinstance(answer, tuple):
                return X, y, *answer[2:]
            answer.update(data=X, target=y, frame=None if answer.frame is None else frame)
            return answer

        return following

    def _rows_reader(self, reader: Callable[..., Any]) -> Callable[..., Any]:
        def frame_of(*args: Any, **kwargs: Any) -> pd.DataFrame:
            return pd.DataFrame(list(reader(*args, **kwargs)), dtype=object)

        follow = self._reader(frame_of)

        def following(file: Any, *args: Any, **kwargs: Any) -> Any:
            if self._reading or not hasattr(file, "name") or not str(file.name).casefold().endswith((".csv", ".tsv")):
                return reader(file, *args, **kwargs)
            return _Rows(follow(file, *args, **kwargs))

        return following

    def _writer(self, write: Callable[..., Any], position: int) -> Callable[..., Any]:
        """Notes which files hold a saved table. `position` is that of the file among the arguments."""

        @functools.wraps(write)
        def writing(*args: Any, **kwargs: Any) -> Any:
            if len(args) > position and isinstance(args[position], str | os.PathLike):
                args = (*args[:position], self._place_to_save(args[position]), *args[position + 1 :])
            if len(args) > position and (saved := _path_of(args[position])):
                self._written |= {Path(saved).resolve(), Path(f"{saved}.npy").resolve()}
            return write(*args, **kwargs)

        return writing

    def _place_to_save(self, wanted: str | os.PathLike[str]) -> str:
        """A file whose folder is on another machine goes beside the notebook, where `find` looks."""
        path = Path(wanted).resolve()
        if not (path.parent.is_dir() and path.is_relative_to(self._folder)) or "\\" in path.name:
            path = self._folder / path.name.rpartition("\\")[2]
        return str(path)


class _Rows:
    """What `csv.reader` returns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._rows, self.line_num = iter(frame.to_numpy().tolist()), 0

    def __iter__(self) -> "_Rows":
        return self

    def __next__(self) -> list[str]:
        self.line_num += 1
        return [cell for cell in next(self._rows) if isinstance(cell, str)]


def _wherever_allowed(make_folders: Callable[..., None]) -> Callable[..., None]:
    """A folder of another machine cannot be made, and is not needed: what is saved there goes beside the notebook."""

    @functools.wraps(make_folders)
    def making(*args: Any, **kwargs: Any) -> None:
        with contextlib.suppress(PermissionError, FileNotFoundError):
            make_folders(*args, **kwargs)

    return making


def _path_of(file: Any) -> str:
    """Of a path, an HDF5 store or an open file. What is read from memory has none."""
    if isinstance(file, str | pd.HDFStore):
        return file if isinstance(file, str) else file.filename
    return str(getattr(file, "name", ""))


def _may_be(name: str, wanted: str) -> bool:
    """Letter case and punctuation aside, and the number that a browser or Canvas gives a second copy."""
    own, original, other = (
        re.sub(r"\(\d+\)|[\s_-]", "", text.casefold()) for text in (name, re.sub(r"-\d(?=\.\w+$)", "", name), wanted)
    )
    return other in (own, original)
