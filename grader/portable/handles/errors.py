"""Exceptions from the other side, rebuilt without importing anything or running any constructor."""

import contextlib
import sys
from typing import Any


class Broken(BaseException):
    """The other side no longer follows the rules. A test fails even if it catches this."""


def name_of(definition: Any) -> str:
    """The name by which both sides know a class or a function, such as "numpy:ndarray"."""
    return f"{definition.__module__}:{definition.__qualname__}"


def twin_class(name: str, bases: list[type[BaseException]]) -> type[BaseException]:
    """A class that `except` treats like the exception class of this name: a built-in one itself, or else a subclass."""
    module, _, title = name.partition(":")
    own: Any = vars(sys.modules[module]).get(title) if module in sys.modules and module != "__main__" else None
    if isinstance(own, type) and issubclass(own, BaseException):
        if module == "builtins" and not issubclass(own, BaseExceptionGroup):
            return own
        bases = [own]
    body = {"__module__": module, "__qualname__": title, "__init__": BaseException.__init__, "__str__": _text}
    return type(title.rpartition(".")[2], tuple(bases) or (Exception,), body)


def twin_error(kind: type[BaseException], args: tuple[Any, ...], text: str, attributes: dict[str, Any]) -> Any:
    """An exception like the other side's, from what `parts_of` gave there. `kind` comes from `twin_class`."""
    built_in = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    try:
        error = kind(*args) if kind is built_in else built_in.__new__(kind, *args)  # type: ignore[call-overload]
    except TypeError:
        error = Exception(text)
    vars(error).update(attributes, _text=text)
    with contextlib.suppress(AttributeError):
        if isinstance(error, OSError) and "filename" in attributes:
            error.filename = attributes["filename"]
    return error


def parts_of(error: BaseException) -> tuple[Any, ...]:
    """The arguments for `twin_error`."""
    try:
        text = str(error)
    except Exception:  # the student's own __str__
        text = ""
    attributes = {name: value for name, value in vars(error).items() if not name.startswith("_")}
    if isinstance(error, OSError) and error.filename:
        attributes["filename"] = error.filename
    return type(error), error.args, text, attributes


def _text(error: BaseException) -> str:
    return str(vars(error).get("_text", BaseException.__str__(error)))
