"""Bytes to plain values. The bytes may be hostile: nothing in them runs, and memory follows their length."""

import datetime
import json
import math
import re
from collections import Counter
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

_DTYPE = re.compile(r"\|[biu]1|<[iu][248]|<f(2|4|8|16)|<c(8|16|32)|<[Mm]8(\[(Y|M|W|D|h|m|s|ms|us|ns)\])?")
# NumPy would also read "now", and warn of a time zone.
_TIME = re.compile(r"NaT|-?\d{1,12}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?")
_ZONE = re.compile(r"(?!dateutil)[A-Za-z][\w+-]{0,30}(/[\w+-]{1,30}){0,2}")  # pandas would also take a file's path
_MAX_COLLISIONS = 100  # keys with one hash. Numbers can be chosen so, which makes building a dict quadratic
_MAX_DIMENSIONS = 8


def decode(data: bytes, max_bytes: int = MAX_BYTES) -> Any:
    """The value that `encode` wrote; `Refused` for any other bytes."""
    return Decoder().read(data, max_bytes)


class Decoder:
    """Reads one message."""

    max_items = MAX_ITEMS
    max_depth = MAX_DEPTH
    max_pandas_parts = 6 * MAX_COLUMNS  # pandas objects cost far more to build than their bytes suggest
    pandas_parts = 0

    def read(self, data: bytes, max_bytes: int) -> Any:
        if len(data) > max_bytes:
            raise Refused(f"it is larger than {max_bytes // 2**20} MB")
        end = 4 + int.from_bytes(data[:4], "little")
        header, self.rest = data[4:end], memoryview(data)[end:]
        # The parser builds the whole tree before we see it, so bound the tree first.
        if len(header) > self.max_items and header.count(b",") + header.count(b"[") > 4 * self.max_items:
            raise Refused(f"it holds more than {self.max_items:,} separate objects")
        try:
            return self.value(json.loads(header.decode("ascii")), 0)
        except Refused:
            raise
        except Exception as error:  # NumPy and pandas refuse nonsense with many kinds of exception
            raise Refused("it is not a value in the grader's format") from error

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.rest):
            raise ValueError("buffer out of range")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def values(self, nodes: list[Any], depth: int) -> list[Any]:
        if type(nodes) is not list:
            raise ValueError("not a list")
        return [self.value(node, depth + 1) for node in nodes]

    def columns(self, nodes: list[Any], depth: int) -> list[Any]:
        self.pandas_parts += len(nodes) + 1
        if self.pandas_parts > self.max_pandas_parts:
            raise Refused("it holds too many columns")
        columns = self.values(nodes, depth)
        if any(column.ndim != 1 for column in columns):
            raise ValueError("not a column")
        return columns

    def index(self, node: Any, depth: int) -> pd.Index:
        _, level_nodes, name_nodes = node
        levels, names = self.columns(level_nodes, depth), self.values(name_nodes, depth)
        if len(levels) > 1:
            return pd.MultiIndex.from_arrays(levels, names=names)
        dtype = object if _holds_objects(levels[0]) else None
        return pd.Index(levels[0], dtype, name=names[0], tupleize_cols=False)

    def value(self, node: Any, depth: int) -> Any:
        if type(node) is not list:
            if type(node) is dict or (type(node) is int and node.bit_length() > MAX_INTEGER_BITS):
                raise ValueError("not a scalar")
            return node
        if depth > 2 * self.max_depth:
            raise Refused(f"it is nested more than {self.max_depth} deep")
        return self.tagged(node, depth)

    def tagged(self, node: list[Any], depth: int) -> Any:
        match node:
            case ["array", str(dtype), list(shape), int(size)] if _DTYPE.fullmatch(dtype):
                array = np.frombuffer(self.take(size), dtype).reshape(_checked_shape(shape))
                return array.view(np.uint8).astype(bool) if array.dtype.kind == "b" else array.copy()
            case ["tuple", items]:
                return tuple(self.values(items, depth))
            case ["list", items]:
                return self.values(items, depth)
            case ["bytes", int(size)]:
                return bytes(self.take(size))
            case ["text", int(size)]:
                return str(self.take(size), "utf-8")
            case ["dict", keys, items]:
                return dict(zip(self.keys(keys, depth), self.values(items, depth), strict=True))
            case ["set", items]:
                return set(self.keys(items, depth))
            case ["frozenset", items]:
                return frozenset(self.keys(items, depth))
            case ["time of day", str(text)]:
                return datetime.time.fromisoformat(text)
            case ["objects", list(shape), list(items)]:
                array = np.fromiter(self.values(items, depth), dtype=object, count=len(items))
                return array.reshape(_checked_shape(shape))
            case ["frame", list(column_nodes), index, labels]:
                columns = dict(enumerate(self.columns(column_nodes, depth)))
                frame = pd.DataFrame(columns, index=(rows := self.index(index, depth)))
                for place, column in columns.items():
                    if _holds_objects(column):
                        frame[place] = pd.Series(column, rows, object)
                frame.columns = self.index(labels, depth)
                return frame
            case ["series", column, index, name]:
                values = self.columns([column], depth)[0]
                kind = object if _holds_objects(values) else None
                return pd.Series(values, self.index(index, depth), kind, self.value(name, depth + 1))
            case ["index", _, _]:
                return self.index(node, depth)
            case ["time", str(text)] if _TIME.fullmatch(text):
                return pd.Timestamp(np.datetime64(text))
            case ["zoned", list(utc), zone] if type(zone) is int or _ZONE.fullmatch(zone):
                zone = datetime.timezone(datetime.timedelta(seconds=zone)) if type(zone) is int else zone
                one = utc[0] == "time"
                times = self.value(utc, depth + 1) if one else pd.DatetimeIndex(self.columns([utc], depth)[0]).array
                return times.tz_localize("UTC").tz_convert(zone)
            case ["categories", codes, categories, bool(ordered)]:
                return pd.Categorical.from_codes(
                    self.columns([codes], depth)[0], self.index(categories, depth + 1), ordered
                )
            case ["interval", left, right, str(closed)]:
                return pd.Interval(*self.values([left, right], depth), closed)
            case ["period", int(ordinal), str(frequency)] if len(frequency) < 12:
                return pd.Period(ordinal=ordinal, freq=frequency)
            case ["span", int(nanoseconds)]:
                return pd.Timedelta(nanoseconds)
            case ["complex", float(real), float(imaginary)]:
                return complex(real, imaginary)
            case ["file", str(name), int(size)]:
                return DataFile(name, bytes(self.take(size)))
            case ["opaque", str(type_name)]:
                return Opaque(type_name[:MAX_TYPE_NAME])
        raise ValueError("unknown tag")

    def keys(self, nodes: list[Any], depth: int) -> list[Any]:
        keys = self.values(nodes, depth)
        if len(keys) > _MAX_COLLISIONS and max(Counter(map(hash, keys)).values()) > _MAX_COLLISIONS:
            raise ValueError("colliding keys")
        return keys


def _holds_objects(column: Any) -> bool:
    """Whether a column came with `object` as its stated type, which pandas would otherwise replace by a guess."""
    return isinstance(column, pd.Index) and column.dtype == object


def _checked_shape(shape: list[Any]) -> list[int]:
    if len(shape) > _MAX_DIMENSIONS or any(type(n) is not int or n < 0 for n in shape):
        raise ValueError("not a shape")
    # An empty array may claim any extent, and a check that loops over its rows would never end.
    if math.prod(max(n, 1) for n in shape) > (MAX_ITEMS if 0 in shape else 16 * MAX_BYTES):
        raise ValueError("not a shape")
    return shape
