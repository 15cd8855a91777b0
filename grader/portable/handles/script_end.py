"""The test's end of the conversation: it makes handles, and decides what the kernel may see of the test's objects."""

import contextlib
import copy
import inspect
import io
import pickle
import sys
import types
import warnings
from collections.abc import Callable, Container, Iterator
from typing import Any
from unittest import mock

from ..wire.scripts import Script
from .conversation import End, Reader, Transport, Writer
from .errors import Broken
from .handle import Handle, handle_class, is_handle
from .links import Links, can_change
from .operations import run_special, specials_of

_NO_PLACE = (None, None, False)
# scikit-learn asks these of a model, and pandas of a named tuple. They show nothing that public names do not.
_ASKED_BY_LIBRARIES = ("__sklearn_clone__", "__sklearn_tags__", "_estimator_type", "_fields", "_asdict", "_replace")


class ScriptEnd(End):
    """Speaks for one test after another. If the kernel breaks the rules, `broken` says how, and no more is sent."""

    def __init__(self, apart: bool) -> None:
        super().__init__(apart)
        self.until_the_end = contextlib.ExitStack()  # of the present test
        self.begin(Script(""), self.respond)
        self._models: set[int] = set()  # the numbers of the pickled objects that the student's code may change
        self._fitted: dict[int, Handle] = {}  # by id: the test's objects whose copies in the kernel have moved on

    def begin(self, script: Script, transport: Transport) -> None:
        """Start on a new test. Handles from earlier ones stay valid."""
        self.script, self.transport, self.links = script, transport, Links()
        self.has_spoken = False
        self.broken = ""
        self.raised_at: tuple[Any, ...] = _NO_PLACE  # of the latest error: its cell, its line, and if it is a stub's
        self.latest_error: BaseException | None = None
        self.reporters: list[Callable[[dict[str, Any]], None]] = []  # each adds to the news of every message
        self.listeners: list[Callable[[dict[str, Any]], None]] = []

    def ask(self, request: str, *args: Any) -> Any:
        if self.broken:
            raise Broken(self.broken)
        try:
            return super().ask(request, *args)
        except Broken as error:
            self.broken = str(error)
            raise
        except BaseException as error:
            self.latest_error = error
            raise

    def perform(self, request: str, target: Any, name: str, *args: Any) -> Any:
        """The kernel may call what the test has passed to it, but never look behind it."""
        if id(target) not in self.own_numbers:
            raise Broken("The notebook asked the test for something that it was not given.")
        if request == "special" and name in specials_of(type(target)):
            return run_special(target, name, *args)
        if request == "copy" and _is_the_tests(type(target)):
            return copy.deepcopy(target) if name == "deepcopy" else copy.copy(target)
        if request == "getattr" and name == "__dict__" and _is_the_tests(type(target)):
            return {own: value for own, value in getattr(target, name, {}).items() if not own.startswith("_")}
        if type(name) is str and (not name.startswith("_") or (request == "getattr" and name in _ASKED_BY_LIBRARIES)):
            if request == "getattr" and _shows_attribute(target, name):
                return getattr(target, name)
            if request == "setattr" and _is_the_tests(type(target)):
                return setattr(target, name, *args)
        raise AttributeError(f"the test's {type(target).__name__} has no attribute {name!r}")

    def news(self) -> dict[str, Any]:
        news: dict[str, Any] = {} if self.has_spoken else {"begin": True}
        self.has_spoken = True
        for report in self.reporters:
            report(news)
        # The two references are the table's own and the argument.
        if released := [number for number in self.theirs if sys.getrefcount(self.theirs[number]) <= 2]:
            news["released"] = tuple(released)
            for number in released:
                del self.their_numbers[id(self.theirs.pop(number))]
        return news

    def take_news(self, news: dict[str, Any]) -> None:
        sys.stdout.write(news.get("printed", ""))
        self.raised_at = news.get("raised at", self.raised_at)
        for number, handle in news.get("replaced", ()):
            if number in self._models and is_handle(handle):
                self._fitted[id(self.own[number])] = handle
                if hasattr(type(model := self.own[number]), "get_params"):  # not a shared one such as `stats.norm`
                    self.until_the_end.enter_context(_leading_to(handle, model))
        for listen in self.listeners:
            listen(news)
        for category, text in news.get("warnings", ()):
            if isinstance(category, type) and issubclass(category, Warning):
                warnings.warn(str(text), category, stacklevel=1)

    def current(self, value: Any) -> Any:
        """A handle in place of one of the test's objects, if the student's code has changed its copy."""
        return self._fitted.get(id(value), value)

    def describe(self, value: Any, writer: Writer) -> Any:
        """A library's object goes as a pickle. One that the test defines stays here, and the kernel calls back."""
        if id(value) in self._fitted:
            return writer.node(self._fitted[id(value)], 0)
        if isinstance(value, types.ModuleType):
            return ["object", "module", value.__name__]
        if not _stays_here(value):
            pickler = _Pickler(pickled := io.BytesIO(), self._fitted)
            try:
                pickler.dump(value)
            except Exception:  # such as a lock, or the keys of a dict
                pass
            else:
                if not isinstance(value, type) and not hasattr(value, "__name__"):  # as a function has
                    self._models.add(self.number_of(value))
                size = writer.buffer(pickled.getvalue())
                return ["object", "pickled", self.number_of(value), size, writer.nodes(pickler.parts, 0)]
        if isinstance(value, types.FunctionType | types.MethodType):
            return ["object", "function", self.number_of(value), value.__name__, _parameters_of(value)]
        return ["object", "proxy", self.number_of(value), type(value).__name__, specials_of(type(value))]

    def stand_in(self, node: list[Any], reader: Reader) -> Any:
        match node:
            case [_, int(number), description, str(named), int() | None as key_hash]:
                if type(description) is not int:
                    ancestry, specials, has_plain_form = description
                    kind = handle_class(tuple(map(str, ancestry)), tuple(specials), bool(has_plain_form))
                    reader.classes.append(kind)
                    description = -1  # a later object of this class in the message gives only its index
                if number not in self.theirs:
                    self.keep_theirs(number, object.__new__(reader.classes[description]))
                for slot, value in (("_script_end", self), ("_named", named), ("_key_hash", key_hash)):
                    getattr(Handle, slot).__set__(self.theirs[number], value)
                return self.theirs[number]
        raise ValueError("not a handle")


class _Pickler(pickle.Pickler):
    """Leaves out the parts that cross in another way, such as a student's transformer in the test's pipeline."""

    def __init__(self, file: io.BytesIO, fitted: Container[int]) -> None:
        super().__init__(file)
        self._fitted = fitted
        self.parts: list[Any] = []

    def persistent_id(self, part: Any) -> int | None:
        if not is_handle(part) and id(part) not in self._fitted and not _stays_here(part, whole=False):
            return None
        self.parts.append(part)
        return len(self.parts) - 1


@contextlib.contextmanager
def _leading_to(handle: Handle, model: Any) -> Iterator[None]:
    """One of the test's models has the attributes of its copy in the kernel, wherever the test keeps it."""
    kind: Any = type(model)
    body = {
        "__slots__": (),
        "__module__": kind.__module__,
        "__getattribute__": lambda _, name: kind if name == "__class__" else getattr(handle, name),
        "__setattr__": lambda _, name, value: setattr(handle, name, value),
        "__delattr__": lambda _, name: delattr(handle, name),
    }
    object.__setattr__(model, "__class__", type(kind)(kind.__name__, (kind,), body))
    try:
        yield
    finally:
        object.__setattr__(model, "__class__", kind)


def _parameters_of(function: Callable[..., Any]) -> list[list[Any]]:
    """Each one's name and kind, and whether it has a default. `curve_fit` counts them."""
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    return [[own.name, int(own.kind), own.default is not own.empty] for own in parameters]


def _is_the_tests(definition: Any) -> bool:
    return definition.__module__ == "__main__"


def _stays_here(value: Any, whole: bool = True) -> bool:
    """Whether the kernel gets a stand-in for this object, and not a pickle. `whole` is false inside a pickle."""
    if isinstance(value, types.MethodType | types.BuiltinMethodType):  # a pickle of it would hold a copy of its object
        return _stays_here(value.__self__) or can_change(value.__self__)
    if _is_the_tests(value if isinstance(value, type | types.FunctionType) else type(value)):
        return True
    return isinstance(value, mock.NonCallableMock) or (whole and isinstance(value, Iterator))


def _shows_attribute(target: Any, name: str) -> bool:
    if isinstance(target, mock.NonCallableMock):
        return not hasattr(mock.Mock, name)  # or the student's code could say that it was called
    return _is_the_tests(target if isinstance(target, type) else type(target)) or isinstance(target, io.IOBase)
