"""Following what a notebook reads: noting each table, and handing over a changed one."""

import csv
import functools
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..watching import recorder, row_dates
from .files import Files, path_of
from .tables import Table, as_table, with_values
from .times import add_times

_PANDAS_READERS = "csv table fwf excel json parquet feather pickle hdf html xml stata sas spss orc"
_DATABASE_READERS = "read_sql read_sql_query read_sql_table"
_DATABASE = "a database"
_POLARS_READERS = "read_csv read_excel read_json read_parquet"
_BUNDLED = "load_iris load_wine load_breast_cancer load_diabetes load_digits"
_GENERATED = "make_classification make_regression make_blobs make_moons make_circles"
_MOST_KEPT = 8  # tables in which the dates of rows are looked up, which is slow
_LEAST_ROWS = 10  # a smaller table is a look-up list or a header, not data to learn from


class Loading:
    """The tables of one run.

    `changes` has new values by a table's key. With `time_hints` for `add_times`, each table is also described.
    """

    def __init__(self, files: Files, changes: Mapping[str, np.ndarray], time_hints: Mapping[str, Any] | None) -> None:
        self.tables: dict[str, Table] = {}
        self.notes: dict[str, None] = {}
        self.files_read: set[str] = set()
        self._files, self._changes, self._time_hints = files, changes, time_hints
        self._reading = False
        self._sources: set[str] = set()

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
        for name in _DATABASE_READERS.split():
            setattr(pd, name, self._query(getattr(pd, name)))
        for name in ("get", "select"):
            setattr(pd.HDFStore, name, self._reader(getattr(pd.HDFStore, name)))
        for name in f"{_BUNDLED} {_GENERATED}".split():
            setattr(sklearn.datasets, name, self._data_set(getattr(sklearn.datasets, name)))
        csv.reader = self._rows_reader(csv.reader)  # type: ignore[assignment]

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
        self._sources.add(source)
        key = f"{source} {frame.shape} {list(frame.columns[:20])} {frame.index[0]} {list(frame.iloc[0, :20])}"
        if self._time_hints is not None and key not in self.tables:
            self.tables[key] = as_table(frame, source)
            add_times(self.tables[key], frame, self._time_hints)
        if recorder.instructions().get("find_dates") and len(row_dates.loaded) < _MOST_KEPT:
            row_dates.loaded.append(frame.copy())
        if key not in self._changes:
            return data
        changed = with_values(frame, self._changes[key])
        if isinstance(data, np.ndarray):
            fields = changed.to_records(index=False) if data.dtype.names else changed.to_numpy()
            return np.asarray(fields).astype(data.dtype).reshape(data.shape)
        return changed if data.ndim == 2 else changed.iloc[:, 0].rename(data.name)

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
            return follow(self._files.find(file) if is_path else file, *rest, **kwargs)

        return finding

    def _reader(self, read: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(read)
        def following(*args: Any, **kwargs: Any) -> Any:
            if self._reading:  # one reader calls another
                return read(*args, **kwargs)
            self._reading = True
            try:
                data, path = read(*args, **kwargs), Path(path_of(args[0]).replace("\\", "/"))
                if path.name and path.resolve() in self._files.written:  # it holds changed values already
                    return data
                self.files_read.add(path.name)
                return self.loaded(data, path.name or "an uploaded file")
            finally:
                self._reading = False

        return following

    def _query(self, read: Callable[..., Any]) -> Callable[..., Any]:
        """A notebook that has loaded other tables may have filled the database with them, changes and all."""

        @functools.wraps(read)
        def following(*args: Any, **kwargs: Any) -> Any:
            data = read(*args, **kwargs)
            return self.loaded(data, _DATABASE) if self._sources <= {_DATABASE} else data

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


class _Rows:
    """What `csv.reader` returns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._rows, self.line_num = iter(frame.to_numpy().tolist()), 0

    def __iter__(self) -> "_Rows":
        return self

    def __next__(self) -> list[str]:
        self.line_num += 1
        return [cell for cell in next(self._rows) if isinstance(cell, str)]
