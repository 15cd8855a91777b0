"""What a test holds in place of a student's object.

Attributes, calls and most operators go to the kernel. Whatever could settle a comparison does not: it is worked out
here on the plain data that the object stands for, and an object that stands for none is unequal to all plain data.
"""

import functools
import operator
import sys
import types
import typing
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .copies import is_tensor
from .errors import name_of
from .operations import ARITHMETIC, COMPARISONS, SPECIAL

if TYPE_CHECKING:
    from .script_end import ScriptEnd

# `abs(answer - expected) < 1e-6` and `answer.equals(expected)` are comparisons too.
_COMPARING_ARITHMETIC = ("add", "sub", "truediv", "xor")
COMPARING_METHODS = frozenset(
    """equals equal eq ne lt le gt ge allclose isclose identical compare subtract isin issubset issuperset isdisjoint
    symmetric_difference difference startswith endswith""".split()  # noqa: SIM905
)
_CELLS_IN_A_PIECE = 250_000  # of a large array or table; so many fit in one message with room to spare
# Library code that is told a handle's class may build another of that class, so it is only told harmless ones.
_HARMLESS = {name_of(kind): kind for kind in (dict, list, tuple, set, types.FunctionType, types.GeneratorType)}


class Handle:
    """Each class in the kernel has a subclass of this one, with the same name and the same special methods."""

    __slots__ = ("__weakref__", "_key_hash", "_named", "_script_end")
    _script_end: "ScriptEnd"
    _key_hash: int | None
    _named: str  # the module and name of a class or a function
    _ancestry: tuple[str, ...] = ()  # of the object's class and its bases
    _has_plain_form = False
    _specials: frozenset[str] = frozenset()

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__array", "__torch", "__cuda", "__dlpack")):  # these would hand over addresses or operands
            raise AttributeError(name)
        compares = name in COMPARING_METHODS or name in COMPARISONS
        attribute = self._script_end.ask("getattr", self, name)
        if compares and is_handle(attribute) and callable(attribute) and name not in self._script_end.script.methods:
            return getattr(_plain_or_raise(self), name)
        return attribute

    def __setattr__(self, name: str, value: Any) -> None:
        self._script_end.ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._script_end.ask("delattr", self, name)

    def __hash__(self) -> int:
        if self._key_hash is not None:
            return self._key_hash
        return int(_forward(self, "__hash__")) if "__hash__" in self._specials else id(self)

    def __eq__(self, other: object) -> Any:
        return _compare(self, "__eq__", other)

    def __ne__(self, other: object) -> Any:
        return _compare(self, "__ne__", other)

    def __instancecheck__(self, value: Any) -> bool:
        return self.__subclasscheck__(type_of(value))

    def __subclasscheck__(self, kind: Any) -> bool:
        if is_handle(kind):
            return self._script_end.ask("issubclass", kind, self) is True
        return self._named in map(name_of, kind.__mro__)

    def __copy__(self) -> Any:
        return self._script_end.ask("copy", self)

    def __deepcopy__(self, memo: Any) -> Any:
        return self._script_end.ask("deepcopy", self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return next((_HARMLESS[name] for name in self._ancestry if name in _HARMLESS), type(self))


@functools.lru_cache(maxsize=1024)
def handle_class(ancestry: tuple[str, ...], specials: tuple[str, ...], has_plain_form: bool) -> type[Handle]:
    """The class of the handles for one class in the kernel, which has these ancestors and special methods."""
    names = SPECIAL.intersection(specials)
    body: dict[str, Any] = {name: _method(_forward, name) for name in names - {"__hash__", "__eq__", "__ne__"}}
    body |= {name: _method(_calculate, name) for name in names & ARITHMETIC.keys()}
    body |= {name: _method(_compare, name) for name in COMPARISONS - {"__eq__", "__ne__"}}
    body |= {"__doc__": _RemoteText(), "__module__": _RemoteText(ancestry[0].partition(":")[0])}
    if "__contains__" in names:
        body["__contains__"] = _contains
    if has_plain_form:
        body["__array__"] = _as_array
    if "torch:Tensor" in ancestry:
        body["__torch_function__"] = classmethod(_torch_function)
    body |= {"__slots__": (), "_ancestry": ancestry, "_specials": names, "_has_plain_form": has_plain_form}
    return type(ancestry[0].rpartition(":")[2].rpartition(".")[2], (Handle,), body)


def is_handle(value: Any) -> bool:
    return issubclass(type(value), Handle)


def plain(value: Any) -> Any:
    """The plain data that a handle stands for. A handle that stands for none, or any other value, is left as it is."""
    if not is_handle(value) or not value._has_plain_form:
        return value
    data = value._script_end.ask("plain", value)
    if is_handle(data):
        return _in_pieces(value)
    if is_tensor(data) and value.requires_grad is True:  # so that `backward` reaches the student's parameters
        data = data.clone().requires_grad_()
        data.register_hook(lambda gradient: value.backward(gradient, retain_graph=True) and None)
    return data


def _in_pieces(value: Handle) -> Any:
    """A copy of an array or table that is too large for one message."""
    is_array = "numpy:ndarray" in value._ancestry
    if not is_array and not any(name.endswith(":NDFrame") for name in value._ancestry):
        return value
    rows, length = value if is_array else value.iloc, operator.index(value.shape[0])
    step = max(1, length * _CELLS_IN_A_PIECE // operator.index(value.size))
    pieces = [rows[start : start + step] for start in range(0, length, step)]  # type: ignore[index]
    return value if any(map(is_handle, pieces)) else (np.concatenate if is_array else pd.concat)(pieces)


def _plain_or_raise(handle: Handle) -> Any:
    if is_handle(data := plain(handle)):
        raise TypeError(f"the test needs plain data here, such as a number or an array, not a {type(handle).__name__}")
    return data


def as_data(value: Any) -> Any:
    """With plain data in place of each handle that stands for some, within containers too."""
    value = plain(value)
    if type(value) in (list, tuple):
        return type(value)(map(as_data, value))
    return {key: as_data(item) for key, item in value.items()} if type(value) is dict else value


def type_of(value: Any) -> Any:
    """A test's `type(value)`."""
    return value._script_end.ask("type", value) if is_handle(value) else type(value)


def same(left: Any, right: Any) -> bool:
    """A test's `left is right`. A library's class or function is the same on both sides if its name is."""
    if left is right or (is_handle(left) and is_handle(right)):
        return left is right
    return bool(name := _library_name(left)) and name == _library_name(right)


def is_instance(value: Any, kinds: Any) -> bool:
    """A test's `isinstance`."""
    if not is_handle(value):
        return isinstance(value, kinds)
    return isinstance(value, kinds) or _descends(value._ancestry, kinds)


def is_subclass(kind: Any, kinds: Any) -> bool:
    """A test's `issubclass`."""
    if not is_handle(kind):
        return issubclass(kind, kinds)
    if type(kinds) is tuple:
        return any(is_subclass(kind, one) for one in kinds)
    return issubclass(kind, kinds) if is_handle(kinds) else _descends([base._named for base in kind.__mro__], kinds)


def _descends(ancestry: Any, kinds: Any) -> bool:
    if is_handle(kinds):
        return False
    if isinstance(kinds, type):
        return name_of(kinds) in ancestry
    return any(_descends(ancestry, one) for one in (kinds if type(kinds) is tuple else typing.get_args(kinds)))


def _library_name(value: Any) -> str:
    if is_handle(value):
        name = value._named
    else:
        name = name_of(value) if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType) else ""
    return "" if name.startswith("__main__:") or "<" in name else name


def _method(operation: Callable[..., Any], name: str) -> Callable[..., Any]:
    return lambda handle, /, *args, **keywords: operation(handle, name, *args, **keywords)


class _RemoteText(str):
    """Every class has a `__doc__` and a `__module__` of its own, so `__getattr__` is never asked for them."""

    def __set_name__(self, kind: type, name: str) -> None:
        self._name = name

    def __get__(self, handle: Handle | None, kind: type) -> Any:
        return self if handle is None else handle._script_end.ask("getattr", handle, self._name)


def _forward(handle: Handle, name: str, /, *args: Any, **keywords: Any) -> Any:
    if name == "__exit__":
        args = (*args[:2], None)  # a traceback leads to the test's own names
    return handle._script_end.ask("special", handle, name, args, tuple(keywords.items()))


def _compare(handle: Handle, name: str, other: Any) -> Any:
    """`handle == other`, or whichever comparison `name` is, by the first of three rules that applies."""
    # Plain data is compared here, where the student's code has no say.
    if _is_for_plain_data(handle, name, other):
        left, right = plain(handle), plain(other)
        if not is_handle(left) and not is_handle(right):
            return getattr(operator, name)(left, right)

    # Two of the student's own objects are compared by their class.
    if is_handle(other) and (method := _trusted_method(handle, name)):
        answer = _forward(handle, method, other)
        if method == name or answer is NotImplemented:
            return answer
        return not answer  # `!=` was answered by `__eq__`

    # Anything else is equal only to itself.
    if name in ("__eq__", "__ne__"):
        if same(handle, other):
            return name == "__eq__"
        if type(other).__module__ == "builtins":
            return name == "__ne__"
    return NotImplemented  # Python then asks `other`, which may know better, as `pytest.approx` does


def _is_for_plain_data(handle: Handle, name: str, other: Any) -> bool:
    """Whether to compare the data that the two stand for, and not to ask the student's class."""
    if not is_handle(other):
        return True
    return _is_data(handle) and _is_data(other) and not _is_asked_for(handle, name)


def _is_data(handle: Handle) -> bool:
    """Whether the object descends from a built-in type, an array or a tensor. Its last ancestor is only `object`."""
    return any(name.startswith(("builtins:", "torch:Tensor", "numpy:")) for name in handle._ancestry[:-1])


def _trusted_method(handle: Handle, name: str) -> str | None:
    """The method of the student's class that decides this comparison, if it has one that can be believed."""
    if name == "__ne__" and name not in handle._specials:
        name = "__eq__"  # as in Python itself
    if name not in handle._specials or (name == "__eq__" and _equals_everything(handle)):
        return None
    return name


def _is_asked_for(handle: Handle, name: str) -> bool:
    """Whether the instructor's solution defines this operator, so that the student's own version is under test."""
    return name in handle._script_end.script.methods


def _equals_everything(handle: Handle) -> bool:
    """Whether the object's `__eq__` says yes even to a fresh object, which would pass any test."""
    try:
        answer = _forward(handle, "__eq__", object())
        if answer is NotImplemented:
            return False
        if is_handle(answer) and _is_asked_for(handle, "__eq__"):
            return False  # it builds an object, as a symbolic or an element-wise `==` does, which is not a yes
        return bool(answer)
    except Exception:  # an honest __eq__ may well expect one of its own kind
        return False


def _calculate(handle: Handle, name: str, other: Any) -> Any:
    """`handle + other`, or whichever arithmetic `name` is. An operand that may be an expected value stays here."""
    if is_handle(other) or _is_asked_for(handle, name):
        return _forward(handle, name, other)
    operation = ARITHMETIC[name]
    in_place = name == f"__i{operation}__"
    if not in_place and not is_handle(data := plain(handle)):
        left, right = (other, data) if name == f"__r{operation}__" else (data, other)
        return getattr(operator, f"__{operation}__")(left, right)
    if operation in _COMPARING_ARITHMETIC and not (in_place and "torch:Tensor" in handle._ancestry):
        return NotImplemented
    return _forward(handle, name, other)


def _contains(handle: Handle, item: Any) -> bool:
    """`item in handle`, which is a comparison too."""
    if _is_asked_for(handle, "__contains__"):
        return bool(_forward(handle, "__contains__", item))
    data = plain(handle)
    return item in (iter(data) if is_handle(data) else data)


def _as_array(handle: Handle, dtype: Any = None, copy: Any = None) -> np.ndarray:
    data = _plain_or_raise(handle)
    return np.asarray(data.detach() if is_tensor(data) else data, dtype)


def _torch_function(cls: type, function: Any, kinds: Any, args: Any = (), kwargs: Any = None) -> Any:
    """A tensor that is part of a gradient's graph stays in the kernel, and torch's functions work on its copy."""
    args, keywords = list(args), dict(kwargs or {})
    if "tensor" in keywords:  # torch.nn.init passes it by name
        args.insert(0, keywords.pop("tensor"))
    target: Any = args[0] if args else None
    if is_handle(target) and function.__name__.endswith("_") and not function.__name__.endswith("__"):
        with sys.modules["torch"].no_grad():  # such as torch.nn.init.zeros_, which changes its argument
            return target.copy_(function(plain(target).detach(), *as_data(args[1:]), **keywords))
    if any(map(is_handle, args := as_data(args))):
        return NotImplemented
    return function(*args, **as_data(keywords))
