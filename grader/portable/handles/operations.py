"""The special methods that one side may run on an object of the other."""

from typing import Any

COMPARISONS = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}

_BINARY = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()  # noqa: SIM905
ARITHMETIC = {f"__{side}{name}__": name for name in _BINARY for side in ("", "r", "i")}

_OTHERS = """call len iter next reversed getitem setitem delitem contains enter exit bool hash repr str format dir
    neg pos abs invert round int float complex index floor ceil trunc fspath"""
SPECIAL = frozenset([*COMPARISONS, *ARITHMETIC, *(f"__{name}__" for name in _OTHERS.split())])

_ALWAYS = ("__repr__", "__str__", "__format__", "__dir__")


def specials_of(kind: type) -> list[str]:
    """The special methods of a class. What stands for its objects gets these, so is callable only if they are."""
    own = {name: method for base in reversed(kind.__mro__[:-1]) for name, method in vars(base).items()}
    return sorted({*_ALWAYS, *(name for name in SPECIAL & own.keys() if own[name] is not None)})


def run_special(target: Any, name: str, args: tuple[Any, ...], keywords: list[tuple[str, Any]]) -> Any:
    """Call a special method of `target` as Python would, if it is one that the other side may ask for."""
    if name not in SPECIAL:
        raise AttributeError(name)
    if name == "__call__":
        return target(*args, **dict(keywords))
    # Python looks these up on the class, and never on the object itself.
    method = next(vars(base)[name] for base in type(target).__mro__ if name in vars(base))
    return (method.__get__(target, type(target)) if hasattr(method, "__get__") else method)(*args)
