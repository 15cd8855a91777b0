"""The kernel's end of the conversation. It runs beside the student's code, so the test trusts nothing that it says."""

import builtins
import contextlib
import copy
import importlib
import inspect
import io
import numbers
import pickle
import pkgutil
import sys
import threading
import traceback
import types
import warnings
from collections import abc
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..wire.calls import innermost_cell_line
from ..wire.invoke import set_generator_states
from ..wire.values import MAX_BYTES
from . import figures
from .conversation import End, Reader, Transport, Writer
from .copies import has_plain_form, is_tensor, plain_form
from .errors import name_of
from .folders import Folder
from .links import Links
from .operations import run_special, specials_of

_MAX_PRINTED = 1_000_000  # characters in one call
_MAX_WARNINGS = 20  # in one call; a loop may give thousands that are alike
_ABSTRACT_CLASSES = (numbers.Number, numbers.Real, numbers.Integral, abc.Mapping, abc.Sequence, abc.Set)
_ABSENT, _NO_DEFAULT = object(), inspect.Parameter.empty
# The student's code may keep a test's model, and fit it in a later call. Each is pickled after every call to see that,
# so only the latest small ones are followed.
_MOST_FOLLOWED, _MOST_FOLLOWED_BYTES = 10, 20_000
_NEEDS_NO_STATE: dict[str, Any] = {
    "getattr": figures.attribute,
    "setattr": setattr,
    "delattr": delattr,
    "special": run_special,
    "call": lambda function, args, keywords: function(*args, **dict(keywords)),
    "type": type,
    "issubclass": issubclass,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "import": lambda name, names: __import__(name, fromlist=names),
}


class KernelEnd(End):
    """Serves one namespace to one test after another. Handles stay valid between them."""

    is_kernel = True

    def __init__(self, namespace: dict[str, Any], apart: bool) -> None:
        super().__init__(apart)
        self.namespace = namespace
        self.in_test = False
        self._turn = threading.RLock()
        self._news: dict[str, Any] = {}
        self._printed = _Printed()
        self._read: dict[str, Any] = {}  # the names that the test has read, as they then were
        self._unpickled: list[tuple[int, Any, bytes]] = []
        self._unpatched: dict[tuple[str, str], tuple[Any, ...]] = {}
        self._files: Folder | None = None
        self._until_the_end = contextlib.ExitStack()

    def serve(self, message: bytes, converse: Transport) -> bytes:
        """Answer one test's requests, and return the last answer."""
        self.transport = converse
        answer = self.respond(message)
        while self.in_test:
            answer = self.respond(converse(answer))
        return answer

    def ask(self, request: str, *args: Any) -> Any:
        if not self.in_test:
            raise RuntimeError("this object belongs to a test, and can be used only while a test runs")
        with self._turn:
            return super().ask(request, *args)

    def perform(self, request: str, *args: Any) -> Any:
        with (
            contextlib.redirect_stdout(self._printed),
            contextlib.redirect_stderr(_Printed()),
            warnings.catch_warnings(record=True, action="always") as warned,
        ):
            try:
                return (_NEEDS_NO_STATE.get(request) or getattr(self, f"_on_{request}"))(*args)
            except BaseException as error:
                frames = list(traceback.walk_tb(error.__traceback__))
                is_stub = type(error) is NotImplementedError and frames[-1][0].f_globals is self.namespace
                self._news["raised at"] = (*innermost_cell_line(reversed(frames)), is_stub)
                raise
            finally:
                if warned:
                    first = warned[:_MAX_WARNINGS]
                    self._news["warnings"] = tuple((warning.category, str(warning.message)) for warning in first)
                self._report_changed_objects()

    def news(self) -> dict[str, Any]:
        news, self._news = self._news, {}
        if printed := self._printed.take():
            news["printed"] = printed
        if rebound := [name for name, value in self._read.items() if self.namespace.get(name, _ABSENT) is not value]:
            news["rebound"] = tuple(rebound)
            self._read = {name: value for name, value in self._read.items() if name not in rebound}
        if self._files and (files := self._files.changes()):
            news["files"] = tuple(files)
        return news

    def take_news(self, news: dict[str, Any]) -> None:
        if "begin" in news:
            self.in_test = True
            self._until_the_end.enter_context(figures.closing_new_figures())
        self.libraries = news.get("libraries", self.libraries)
        if "checksums" in news:
            self._files, self.folder = Folder(Path.cwd()), str(Path.cwd())
            self._files.compare_with(news["checksums"])
        if "files" in news and self._files:
            self._files.apply(news["files"])
        for number in news.get("released", ()):
            self.own_numbers.pop(id(self.own.pop(number)))
        for name, value in news.get("bound", ()):
            if value:
                self.namespace[name] = value[0]
            else:
                self.namespace.pop(name, None)
        for owner, name, value in news.get("patched", ()):
            self._patch(owner, name, value)
        if "random" in news:
            set_generator_states(pickle.loads(news["random"]))
        if "recursion limit" in news:
            sys.setrecursionlimit(news["recursion limit"])
        if "NumPy's errors" in news:
            np.seterr(**dict(news["NumPy's errors"]))
        if "gradients" in news and self.apart and (torch := sys.modules.get("torch")):
            self._until_the_end.enter_context(torch.set_grad_enabled(news["gradients"]))

    def copies(self, value: Any) -> bool:
        if is_tensor(value):
            dense = "torch" in self.libraries and str(value.layout) == "torch.strided"
            return dense and not value.requires_grad and value.nbytes <= MAX_BYTES
        if isinstance(value, pd.DataFrame | pd.Series):
            return value.size * 8 <= MAX_BYTES  # as if every cell were a float
        return super().copies(value) and getattr(value, "nbytes", 0) <= MAX_BYTES

    def describe(self, value: Any, writer: Writer) -> Any:
        kind = type(value)
        description: Any = writer.classes.get(kind)
        if description is None:
            writer.classes[kind] = len(writer.classes)
            description = [_ancestry(kind), specials_of(kind), has_plain_form(kind)]
        named = name_of(value) if issubclass(kind, type | types.FunctionType | types.BuiltinFunctionType) else ""
        # A key's hash goes with it, as the test cannot ask for it in the middle of reading a message.
        return ["object", self.number_of(value), description, named, _hash_of(value) if writer.in_keys else None]

    def stand_in(self, node: list[Any], reader: Reader) -> Any:
        match node:
            case [_, "module", name]:
                return importlib.import_module(name)
            case [_, "pickled", number, size, parts]:
                # Only this direction is ever unpickled: it comes from the instructor's test.
                unpickler = pickle.Unpickler(io.BytesIO(reader.take(size)))
                unpickler.persistent_load = reader.values(parts, 0).__getitem__  # type: ignore[method-assign]
                value = unpickler.load()
                self._unpickled.append((number, value, _pickled(value)))
                return value
        _, how, number, name, details = node
        if number in self.theirs:
            return self.theirs[number]
        return self.keep_theirs(number, (self._function if how == "function" else self._proxy)(name, details))

    def _function(self, name: str, parameters: list[list[Any]]) -> Any:
        """What the student's code gets for a function of the test's. Each call goes back to the test."""

        def call_back(*args: Any, **keywords: Any) -> Any:
            return self.ask("special", call_back, "__call__", args, tuple(keywords.items()))

        call_back.__name__ = call_back.__qualname__ = name
        vars(call_back)["__signature__"] = inspect.Signature(
            [inspect.Parameter(own, kind, default=None if has else _NO_DEFAULT) for own, kind, has in parameters]
        )
        return call_back

    def _proxy(self, name: str, specials: list[str]) -> Any:
        """What the student's code gets for any other object that stays with the test."""

        def special(method: str, proxy: Any, /, *args: Any, **keywords: Any) -> Any:
            return self.ask("special", proxy, method, args, tuple(keywords.items()))

        def set_attribute(proxy: Any, attribute: str, value: Any) -> None:
            if attribute.startswith("_"):  # libraries leave marks of their own on what they are given
                object.__setattr__(proxy, attribute, value)
            else:
                self.ask("setattr", proxy, attribute, value)

        body: dict[str, Any] = {method: _as_method(special, method) for method in specials}
        body["__dict__"] = property(lambda proxy: self.ask("getattr", proxy, "__dict__"))
        body["__getattr__"] = lambda proxy, attribute: self.ask("getattr", proxy, attribute)
        body["__setattr__"] = set_attribute
        body["__copy__"] = lambda proxy: self.ask("copy", proxy, "copy")
        body["__deepcopy__"] = lambda proxy, memo: self.ask("copy", proxy, "deepcopy")
        return type(name, (), body)()

    def _report_changed_objects(self) -> None:
        """The test's own model is out of date once the student's code has fitted its copy."""
        unpickled, self._unpickled = self._unpickled, []
        changed, followed = [], []
        for number, value, before in unpickled:
            if _pickled(value) != before:
                changed.append((number, value))
            elif len(before) <= _MOST_FOLLOWED_BYTES:
                followed.append((number, value, before))
        self._unpickled = followed[-_MOST_FOLLOWED:]
        if changed:
            self._news["replaced"] = tuple(changed)

    def _patch(self, owner_name: str, name: str, value: tuple[Any, ...] | None) -> None:
        """`value` is None to put the original back, and empty for `del`."""
        owner = pkgutil.resolve_name(owner_name)
        original = self._unpatched.setdefault((owner_name, name), (vars(owner)[name],) if name in vars(owner) else ())
        if value is None:
            value = original
        if value:
            setattr(owner, name, value[0])
        elif name in vars(owner):
            delattr(owner, name)

    # `perform` calls the methods below by the name of the test's request.

    def _on_name(self, name: str) -> tuple[Any, ...]:
        """The value in a tuple, which is empty if the notebook lacks the name."""
        self._read[name] = value = self.namespace.get(name, _ABSENT)
        return () if value is _ABSENT else (value,)

    def _on_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.namespace if type(name) is str)

    def _on_plain(self, value: Any) -> Any:
        try:
            data = plain_form(value)
        except TypeError:  # such as a formula with a symbol in it, which is no number
            return value
        return data.numpy() if is_tensor(data) and "torch" not in self.libraries else data

    def _on_define(self, source: str, name: str, names: dict[str, Any]) -> Any:
        scope = {"__builtins__": builtins, **self.namespace, **names}
        exec(source, scope)
        return scope[name]

    def _on_run(self, statements: tuple[str, ...]) -> None:
        for statement in statements:
            with contextlib.suppress(Exception):
                exec(statement, self.namespace)

    def _on_end(self, statements: tuple[str, ...]) -> None:
        self._on_run(statements)
        self.in_test = False
        self.links, self._read, self._unpatched, self._unpickled = Links(), {}, {}, []
        self._until_the_end.close()


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(_MAX_PRINTED - self.tell(), 0)])
        return len(text)

    def take(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text


def _ancestry(kind: type) -> list[str]:
    """The names of a class and its bases, with the abstract classes that it is only registered under."""
    registered = [abstract for abstract in _ABSTRACT_CLASSES if issubclass(kind, abstract)]
    return list(map(name_of, [*kind.__mro__[:-1], *registered, object]))


def _as_method(function: Any, name: str) -> Any:
    return lambda *args, **keywords: function(name, *args, **keywords)


def _hash_of(value: Any) -> int | None:
    try:
        return hash(value)
    except Exception:
        return None


def _pickled(value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception:
        return b""
