"""A notebook's files: finding those that it names by another machine's paths, and keeping those that it saves."""

import contextlib
import functools
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from ..watching.wrapping import wrap

_PANDAS_WRITERS = "to_csv to_excel to_json to_parquet to_feather to_pickle to_hdf"
# What saves or loads a model, each with its module and the position of the file among its arguments.
_MODEL_WRITERS = [
    ("joblib", "dump", 1),
    ("torch", "save", 1),
    ("keras", "Model.save", 1),
    ("keras", "Model.save_weights", 1),
]
_MODEL_READERS = [("joblib", "load", 0), ("torch", "load", 0), ("keras", "Model.load_weights", 1)]
_MODEL_READERS += [(f"{keras}.models", "load_model", 0) for keras in ("keras", "tensorflow.keras")]


class Files:
    """Those in the current folder. `notes` says which were found under another name, and `written` has saved ones."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}
        self.written: set[Path] = set()
        self._folder = Path.cwd().resolve()

    def follow_saving(self) -> None:
        for name in _PANDAS_WRITERS.split():
            for kind in (pd.DataFrame, pd.Series):
                if hasattr(kind, name):
                    setattr(kind, name, self._writer(getattr(kind, name), 1))
        np.save, np.savetxt = self._writer(np.save, 0), self._writer(np.savetxt, 0)
        for functions, wrapper in ((_MODEL_WRITERS, self._writer), (_MODEL_READERS, self._model_reader)):
            for module, path, position in (entry for entry in functions if entry[0] in sys.modules):
                wrap(sys.modules[module], path, functools.partial(wrapper, position=position))

    def follow_zips(self) -> None:
        open_zip = zipfile.ZipFile.__init__

        @functools.wraps(open_zip)
        def finding(archive: zipfile.ZipFile, file: Any, mode: Any = "r", *args: Any, **kwargs: Any) -> None:
            if mode == "r" and isinstance(file, str | os.PathLike) and not os.path.exists(file):
                file = self.find(os.fspath(file))
            open_zip(archive, file, mode, *args, **kwargs)

        zipfile.ZipFile.__init__ = finding  # type: ignore[assignment]

    def find(self, path: str) -> str:
        """The file that a path from another machine means: Colab's, Kaggle's, a Windows one or a URL."""
        present, given = sorted(self._folder.rglob("*")), Path(os.path.abspath(path))
        if given in present and given / given.name not in present:  # unzipping often puts `a.csv` in a folder `a.csv`
            return path
        wanted = PurePosixPath(unquote(path.partition("?")[0]).replace("\\", "/"))
        files = [file for file in present if _may_be(file.name, wanted.name)] or list(_unzipped(present, wanted.name))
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

    def _model_reader(self, read: Callable[..., Any], position: int) -> Callable[..., Any]:
        @functools.wraps(read)
        def finding(*args: Any, **kwargs: Any) -> Any:
            file = args[position] if len(args) > position else None
            if isinstance(file, str | os.PathLike) and not os.path.exists(file):
                args = (*args[:position], self.find(os.fspath(file)), *args[position + 1 :])
            return read(*args, **kwargs)

        return finding

    def _writer(self, write: Callable[..., Any], position: int) -> Callable[..., Any]:
        """Notes which files hold a saved table. `position` is that of the file among the arguments."""

        @functools.wraps(write)
        def writing(*args: Any, **kwargs: Any) -> Any:
            if len(args) > position and isinstance(args[position], str | os.PathLike):
                args = (*args[:position], self._place_to_save(args[position]), *args[position + 1 :])
            if len(args) > position and (saved := path_of(args[position])):
                self.written |= {Path(saved).resolve(), Path(f"{saved}.npy").resolve()}
            return write(*args, **kwargs)

        return writing

    def _place_to_save(self, wanted: str | os.PathLike[str]) -> str:
        """A file whose folder is on another machine goes beside the notebook, where `find` looks."""
        path = Path(wanted).resolve()
        if not (path.parent.is_dir() and path.is_relative_to(self._folder)) or "\\" in path.name:
            path = self._folder / path.name.rpartition("\\")[2]
        return str(path)


def _unzipped(present: Iterable[Path], wanted: str) -> Iterator[Path]:
    """Unpack the files of this name from the zips that are present. Data is often handed in as it was downloaded."""
    for path in (path for path in present if path.suffix.casefold() == ".zip"):
        with contextlib.suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                if _may_be(PurePosixPath(member).name, wanted):
                    yield Path(archive.extract(member, path.with_suffix("")))


def path_of(file: Any) -> str:
    """Of a path, an HDF5 store or an open file. What is read from memory has none."""
    if isinstance(file, str | pd.HDFStore):
        return file if isinstance(file, str) else file.filename
    return str(getattr(file, "name", ""))


def _may_be(name: str, wanted: str) -> bool:
    """Whether a file's name is the wanted one, or is that with the `-1` that Canvas gives a second copy."""
    return _essence(wanted) in (_essence(name), _essence(re.sub(r"-\d(?=\.\w+$)", "", name)))


def _essence(name: str) -> str:
    """Without letter case, punctuation, a browser's `(1)`, or the second `.csv` that Windows hides."""
    plain = re.sub(r"\(\d+\)|[\s_-]", "", name.casefold())
    return re.sub(r"(\.\w+)\1$", r"\1", plain)
