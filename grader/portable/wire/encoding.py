"""Plain values to bytes: four bytes of length, a JSON tree, then the arrays' raw bytes.

A scalar stands for itself in the tree; anything else is a list that starts with a tag.
"""

import datetime
import json
import numbers
import os
from collections import deque
from collections.abc import Mapping, MappingView
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from .values import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_DEPTH,
    MAX_INTEGER_BITS,
    MAX_ITEMS,
    MAX_TYPE_NAME,
    DataFile,
    Opaque,
    Refused,
)

_dump = json.JSONEncoder(separators=(",", ":")).encode
_SHORT_TEXT = 64  # characters; longer text goes beside the tree, so that its commas do not count as the tree's parts


def encode(value: Any, max_bytes: int = MAX_BYTES) -> bytes:
    """The bytes for `decode`. An object that is not plain data becomes an `Opaque`; too much is `Refused`."""
    encoder = Encoder(max_bytes)
    return encoder.finish(encoder.node(value, 0))


class Encoder:
    """Builds one message: `node` gives a value's tree, and `finish` the bytes."""

    max_items = MAX_ITEMS
    max_depth = MAX_DEPTH

    def __init__(self, max_bytes: int) -> None:
        self.buffers: list[bytes] = []
        self.max_bytes = max_bytes
        self.size = 4
        self.items = 0

    def finish(self, tree: Any) -> bytes:
        header = _dump(tree).encode("ascii")
        self.spend(len(header))
        return b"".join([len(header).to_bytes(4, "little"), header, *self.buffers])

    def spend(self, size: int) -> None:
        self.size += size
        if self.size > self.max_bytes:
            raise Refused(f"it is larger than {self.max_bytes // 2**20} MB")

    def buffer(self, data: bytes) -> int:
        self.spend(len(data))
        self.buffers.append(data)
        return len(data)

    def nodes(self, values: Any, depth: int) -> list[Any]:
        return [self.node(value, depth + 1) for value in values]

    def keys(self, values: Any, depth: int) -> list[Any]:
        """The nodes of values that will be hashed."""
        return self.nodes(values, depth)

    def node(self, value: Any, depth: int) -> Any:
        self.items += 1
        if self.items > self.max_items:
            raise Refused(f"it holds more than {self.max_items:,} separate objects")
        if depth > self.max_depth:
            raise Refused(f"it is nested more than {self.max_depth} deep")
        return value if value is None or type(value) in (bool, float) else self.tagged(value, depth)

    def tagged(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.ndarray):
            return self.array(value, depth)
        if isinstance(value, tuple):
            return ["tuple", self.nodes(value, depth)]
        if isinstance(value, list | range | deque | MappingView):
            return ["list", self.nodes(value, depth)]
        if isinstance(value, str):
            return str(value) if len(value) < _SHORT_TEXT else ["text", self.buffer(value.encode("utf-8", "replace"))]
        if isinstance(value, Mapping):
            return ["dict", self.keys(value.keys(), depth), self.nodes(value.values(), depth)]
        if isinstance(value, pd.DataFrame):
            if value.shape[1] > MAX_COLUMNS:
                raise Refused(f"it has more than {MAX_COLUMNS:,} columns")
            columns = [self.column(column, depth) for _, column in value.items()]
            return ["frame", columns, self.index(value.index, depth), self.index(value.columns, depth)]
        if isinstance(value, pd.Series):
            parts = [self.column(value, depth), self.index(value.index, depth)]
            return ["series", *parts, self.node(value.name, depth + 1)]
        if isinstance(value, pd.Index):
            return self.index(value, depth)
        if isinstance(value, pd.api.extensions.ExtensionArray):
            return self.column(pd.Series(value), depth)
        return self.leaf(value, depth)

    def leaf(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.bool_):
            return bool(value)
        if value is pd.NA:
            return float("nan")
        if isinstance(value, datetime.date | np.datetime64):
            time = pd.Timestamp(value)
            if time.tzinfo:
                return ["zoned", ["time", time.tz_convert(None).isoformat()], _zone(time.tzinfo)]
            return ["time", time.isoformat()]
        if isinstance(value, datetime.time):
            return ["time of day", value.isoformat()]
        if isinstance(value, pd.Interval):
            return ["interval", *self.nodes([value.left, value.right], depth), value.closed]
        if isinstance(value, pd.Period):
            return ["period", value.ordinal, value.freqstr]
        if isinstance(value, datetime.timedelta | np.timedelta64):
            return ["span", pd.Timedelta(value).value]
        if isinstance(value, numbers.Integral):
            if int(value).bit_length() > MAX_INTEGER_BITS:
                raise Refused("it holds an integer of more than 300 digits")
            return int(value)
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, complex | np.complexfloating):
            return ["complex", float(value.real), float(value.imag)]
        if isinstance(value, bytes):
            return ["bytes", self.buffer(value)]
        if isinstance(value, set | frozenset):
            return ["set" if isinstance(value, set) else "frozenset", self.keys(value, depth)]
        if isinstance(value, DataFile):
            return ["file", value.name, self.buffer(value.content)]
        if isinstance(value, os.PathLike):
            return str(value)
        if type(value).__module__.startswith("scipy.sparse") and np.prod(value.shape) * 8 < self.max_bytes:
            return self.array(value.toarray(), depth)
        return ["opaque", value.type_name if isinstance(value, Opaque) else type(value).__name__[:MAX_TYPE_NAME]]

    def array(self, array: np.ndarray, depth: int) -> Any:
        if array.nbytes > self.max_bytes:
            self.spend(array.nbytes)
        if np.ma.isMaskedArray(array) and array.dtype.kind == "f":
            array = np.ma.filled(array, np.nan)
        array = np.asarray(array)
        if array.dtype.kind in "biufcMm":
            array = array.astype(array.dtype.newbyteorder("<"), copy=False)
            return ["array", array.dtype.str, list(array.shape), self.buffer(array.tobytes())]
        return ["objects", list(array.shape), self.nodes(array.ravel().tolist(), depth)]

    def column(self, values: pd.Series | pd.Index, depth: int) -> Any:
        dtype = values.dtype
        if isinstance(dtype, pd.DatetimeTZDtype):
            return ["zoned", self.array(pd.DatetimeIndex(values).tz_convert(None).to_numpy(), depth), _zone(dtype.tz)]
        if isinstance(dtype, pd.CategoricalDtype):
            codes = self.array(values.array.codes, depth)
            return ["categories", codes, self.index(dtype.categories, depth + 1), bool(dtype.ordered)]
        if not isinstance(dtype, np.dtype) and pd.api.types.is_numeric_dtype(dtype) and values.hasnans:
            return self.array(values.to_numpy(dtype=float, na_value=np.nan), depth)
        return self.array(values.to_numpy(), depth)

    def index(self, index: pd.Index, depth: int) -> Any:
        levels = [self.column(index.get_level_values(level), depth) for level in range(index.nlevels)]
        return ["index", levels, self.nodes(index.names, depth)]


def _zone(zone: datetime.tzinfo) -> str | int:
    """A time zone's name, or else its seconds ahead of UTC. One with neither becomes UTC, at the same instants."""
    file = getattr(zone, "_filename", "")  # all that a dateutil zone keeps of its name
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or file.partition("zoneinfo/")[2]
    return name or int((zone.utcoffset(None) or datetime.timedelta()).total_seconds())
