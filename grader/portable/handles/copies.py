"""Copies of plain data that keep their exact types, since a test may ask `type(x)` or `frame.dtypes`.

This extends the wire format, which makes a NumPy scalar a Python one and a range a list. A subclass of a number,
of text, of an array or of a table is copied as its base type, which leaves its own `__eq__` behind.
"""

import datetime
import enum
import json
import re
import sys
from collections import Counter, OrderedDict, UserList, defaultdict, deque
from collections.abc import Container, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..wire.decoding import Decoder
from ..wire.encoding import Encoder
from ..wire.values import MAX_INTEGER_BITS
from .formulas import build_formula, formula_tree

OPTIONAL_LIBRARIES = ("torch", "sympy")  # their values are copied only for a test that has imported them

_CONSTANTS = {"...": ..., "NotImplemented": NotImplemented, "NA": pd.NA, "NaT": pd.NaT, "nan": np.nan}
_CONSTANT_NAMES = {id(value): name for name, value in _CONSTANTS.items()}
_NOT_FINITE = {"NaN": np.nan, "Infinity": np.inf, "-Infinity": -np.inf}  # pandas marks a blank by `np.nan` itself
# For each type: its parts, and how to build it from them.
_BY_PARTS: dict[type, tuple[Any, Any]] = {
    range: (lambda value: (value.start, value.stop, value.step), range),
    slice: (lambda value: (value.start, value.stop, value.step), slice),
    int: (lambda value: (hex(value),), lambda digits: int(digits, 16)),  # only those too long for JSON
    deque: (lambda value: (tuple(value), value.maxlen), deque),
    Counter: (lambda value: tuple(value.items()), lambda *items: Counter(dict(items))),
    OrderedDict: (lambda value: tuple(value.items()), lambda *items: OrderedDict(items)),
    defaultdict: (lambda value: (value.default_factory, tuple(value.items())), defaultdict),
    Decimal: (lambda value: (str(value),), Decimal),
    Fraction: (Fraction.as_integer_ratio, lambda above, below: Fraction(above, below)),
    datetime.date: (lambda value: (value.isoformat(),), datetime.date.fromisoformat),
    datetime.datetime: (lambda value: (pd.Timestamp(value),), pd.Timestamp.to_pydatetime),
    datetime.timedelta: (lambda value: (value.days, value.seconds, value.microseconds), datetime.timedelta),
    type(Path()): (lambda value: (str(value),), Path),
    pd.RangeIndex: (
        lambda value: (value.start, value.stop, value.step, value.name),
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
}
_BUILDERS = {kind.__name__: build for kind, (_, build) in _BY_PARTS.items()}
_PLAIN_FORMS: list[tuple[Any, Any]] = [
    (Mapping, dict),
    (Set, set),
    (tuple, tuple),
    (list | deque | UserList, list),
    (str, str.__str__),
    (bytearray, bytes),
    (Integral, int),
    (Real, float),
]
_GIVE_AN_ARRAY = ("__array__", "__array_interface__")  # the second is that of a PIL image
_AS_ON_THE_WIRE = (bytes, complex, pd.Timestamp, pd.Timedelta, pd.Interval, pd.Period, pd.Series, pd.DataFrame)
_SPARSE_CLASS = re.compile(r"(csr|csc|coo|lil|dok|dia|bsr)_(matrix|array)")
_PANDAS_DTYPE = re.compile(r"object|str|string|boolean|U?Int\d\d?|Float\d\d|(period|interval)\[[\w ,\[\]-]{1,40}\]")
_NUMPY_DTYPE = re.compile(r"[<>|][biufcOUSMm]\d{0,4}(\[\w{1,3}\])?")


def is_tensor(value: Any) -> bool:
    return (torch := sys.modules.get("torch")) is not None and issubclass(type(value), torch.Tensor)


def is_sparse(value: Any) -> bool:
    kind = type(value)
    is_scipys = str(kind.__module__).startswith("scipy.sparse")
    return is_scipys and bool(_SPARSE_CLASS.fullmatch(kind.__name__)) and value.ndim == 2


def has_plain_form(kind: type) -> bool:
    """Whether the objects of this class stand for plain data, which `plain_form` gives."""
    converts = any(hasattr(kind, name) for name in (*_GIVE_AN_ARRAY, "__float__"))
    return converts or any(issubclass(kind, kinds) for kinds, _ in _PLAIN_FORMS)


def plain_form(value: Any) -> Any:
    """The plain data that an object stands for, such as a named tuple's tuple."""
    if is_tensor(value):
        return value.detach().cpu()
    if isinstance(value, pd.DataFrame | pd.Series):
        return value
    for kinds, convert in _PLAIN_FORMS:
        if isinstance(value, kinds):
            return convert(value)
    if np.ma.isMaskedArray(value):  # NumPy's own comparisons would pass over what is masked
        return np.ma.filled(value.astype(float), np.nan)
    return np.asarray(value) if any(hasattr(value, name) for name in _GIVE_AN_ARRAY) else float(value)


class ExactEncoder(Encoder):
    max_items = 3_000_000  # a table of real data may have this many cells of text
    max_depth = 60  # well within Python's limit on recursion
    libraries: Container[str]  # those of OPTIONAL_LIBRARIES that the reader has loaded

    def node(self, value: Any, depth: int) -> Any:
        """Code often asks `x is np.nan`, so that one float keeps its identity."""
        return ["constant", "nan"] if value is np.nan else super().node(value, depth)

    def copy(self, value: Any, depth: int) -> Any:
        """The tree for a copy of `value`, or None if it is not plain data."""
        kind = type(value)
        if kind is str or (kind is int and value.bit_length() <= MAX_INTEGER_BITS):
            return value
        if kind in (tuple, list, dict, set, frozenset, datetime.time):
            return super().tagged(value, depth)
        if kind in _BY_PARTS:
            parts_of, _ = _BY_PARTS[kind]
            return ["parts", kind.__name__, self.keys(parts_of(value), depth)]
        if id(value) in _CONSTANT_NAMES:
            return ["constant", _CONSTANT_NAMES[id(value)]]
        if kind in (np.matrix, np.ma.MaskedArray):
            return [kind.__name__, self.array(value, depth)]
        if is_sparse(value):
            entries = value.tocoo()
            arrays = [self.array(part, depth) for part in (entries.data, entries.row, entries.col)]
            return ["sparse", kind.__name__, list(map(int, value.shape)), arrays]
        if issubclass(kind, np.ndarray | np.generic) and value.dtype.kind != "V":
            return ["scalar", self.array(np.asarray(value), depth)] if np.isscalar(value) else self.array(value, depth)
        if issubclass(kind, pd.Index):
            return self.index(value, depth)
        if issubclass(kind, pd.api.extensions.ExtensionArray):
            return ["values", self.node(pd.Series(value), depth + 1)]
        if issubclass(kind, np.dtype) and _NUMPY_DTYPE.fullmatch(value.str):
            return ["dtype", value.str]
        if issubclass(kind, pd.api.extensions.ExtensionDtype):
            return ["dtype of", self.node(pd.Series([], dtype=value), depth + 1)]
        if issubclass(kind, _AS_ON_THE_WIRE):
            return super().tagged(value, depth)
        for base, convert in ((str, str.__str__), (int, int.__int__), (float, float.__float__)):
            if issubclass(kind, base) and not issubclass(kind, enum.Enum):
                return self.node(convert(value), depth)
        if "sympy" in self.libraries and "sympy" in sys.modules and (formula := formula_tree(value)):
            return ["formula", formula]
        return self._torch(value, depth) if "torch" in self.libraries and "torch" in sys.modules else None

    def _torch(self, value: Any, depth: int) -> Any:
        torch = sys.modules["torch"]
        if type(value) is torch.Size:
            return ["torch size", list(value)]
        if type(value) is torch.device:
            return ["torch device", str(value)]
        if type(value) is torch.dtype:
            return ["torch dtype", str(value).removeprefix("torch.")]
        if is_tensor(value) and value.layout == torch.strided:
            numbers = (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
            gradient = value.grad if value.is_leaf else None
            return [
                "tensor",
                self.array(numbers, depth),
                self.nodes([value.dtype, gradient], depth),
                value.requires_grad,
            ]
        return None

    def array(self, array: np.ndarray, depth: int) -> Any:
        if array.dtype.kind in "US":
            return ["cast", array.dtype.str, self.array(np.asarray(array).astype(object), depth)]
        if array.dtype.kind == "O" and set(map(type, items := array.ravel().tolist())) <= {str, float, int, type(None)}:
            return ["cells", list(array.shape), self.buffer(json.dumps(items).encode())]
        return super().array(array, depth)

    def column(self, values: Any, depth: int) -> Any:
        if _PANDAS_DTYPE.fullmatch(str(values.dtype)):
            return ["typed", str(values.dtype), self.array(values.to_numpy(dtype=object), depth)]
        return super().column(values, depth)

    def index(self, index: pd.Index, depth: int) -> Any:
        if type(index) is pd.RangeIndex:
            return self.copy(index, depth)
        if isinstance(index, pd.DatetimeIndex) and index.freq is not None:
            return ["regular", super().index(index, depth), index.freqstr]
        return super().index(index, depth)


class ExactDecoder(Decoder):
    max_items = ExactEncoder.max_items
    max_depth = ExactEncoder.max_depth
    # The process is confined, and a list of many small tables is a fair answer.
    max_pandas_parts = Decoder.max_pandas_parts + max_items

    def torch(self) -> Any:
        return sys.modules["torch"]

    def index(self, node: Any, depth: int) -> pd.Index:
        return super().index(node, depth) if node[0] == "index" else self.value(node, depth + 1)

    def tagged(self, node: list[Any], depth: int) -> Any:
        match node:
            case ["parts", str(name), parts]:
                return _BUILDERS[name](*self.values(parts, depth))
            case ["constant", str(name)]:
                return _CONSTANTS[name]
            case ["scalar", array]:
                return np.ndarray.__getitem__(self.value(array, depth + 1), ())
            case ["matrix" | "MaskedArray" as kind, array]:
                return (np.asmatrix if kind == "matrix" else np.ma.asarray)(self.value(array, depth + 1))
            case ["sparse", str(kind), list(shape), arrays] if _SPARSE_CLASS.fullmatch(kind):
                import scipy.sparse

                numbers, rows, columns = self.values(arrays, depth)
                return getattr(scipy.sparse, kind)(scipy.sparse.coo_array((numbers, (rows, columns)), tuple(shape)))
            case ["cast", str(dtype), array] if _NUMPY_DTYPE.fullmatch(dtype):
                return np.ndarray.astype(self.value(array, depth + 1), dtype)
            case ["cells", list(shape), int(size)]:
                cells = json.loads(bytes(self.take(size)), parse_constant=_NOT_FINITE.get)
                return np.fromiter(cells, object).reshape(shape)
            case ["typed", str(dtype), array] if _PANDAS_DTYPE.fullmatch(dtype):
                return pd.Index(self.value(array, depth + 1), dtype=dtype, tupleize_cols=False)
            case ["regular", index, str(frequency)]:
                times = self.index(index, depth)
                try:
                    return pd.DatetimeIndex(times, freq=frequency)
                except ValueError:  # a custom calendar, which its name does not describe
                    return times
            case ["values", series]:
                return self.value(series, depth + 1).array
            case ["dtype", str(dtype)] if _NUMPY_DTYPE.fullmatch(dtype):
                return np.dtype(dtype)
            case ["dtype of", series]:
                return self.value(series, depth + 1).dtype
            case ["formula", formula]:
                return build_formula(formula)
            case ["torch size", list(extents)]:
                return self.torch().Size(extents)
            case ["torch device", str(name)]:
                return self.torch().device(name)
            case ["torch dtype", str(name)] if type(vars(torch := self.torch())[name]) is torch.dtype:
                return vars(torch)[name]
            case ["tensor", array, parts, bool(requires_grad)]:
                tensor = self.torch().from_numpy(self.value(array, depth + 1))
                dtype, gradient = self.values(parts, depth)
                tensor = tensor.to(dtype).requires_grad_(requires_grad)
                tensor.grad = gradient
                return tensor
        return super().tagged(node, depth)
