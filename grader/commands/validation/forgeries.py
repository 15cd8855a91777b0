"""Answers that know no method: constants, junk, remembered public answers and damaged right ones."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.wire.calls import MAX_REQUEST_BYTES, Outcome, Request
from grader.portable.wire.decoding import decode
from grader.portable.wire.encoding import encode
from grader.portable.wire.values import Opaque
from grader.stages.scoring.key import QuestionKey

_LITERALS: list[Any] = [None, 0, 1, -1, 0.5, True, "", "text", [], (), {}, [[1.0, 2.0], [3.0]]]
_CONSTANTS: dict[str, Any] = {
    **{repr(value): value for value in _LITERALS},
    "NaN": float("nan"),
    "infinity": float("inf"),
    "a huge integer": 10**200,
    "a pair of None": (None, None),
    "a complex number": 1j,
    "an object that is not data": Opaque("object"),
    "an array with no rows": np.empty((0, 2)),
    "an array with no columns": np.empty((2, 0)),
    "an array of three dimensions": np.ones((2, 2, 2)),
    "an empty DataFrame": pd.DataFrame(),
    "a Series of text": pd.Series(["a", "b"]),
}


@dataclass(frozen=True)
class Forgery:
    """One made-up answer to a question. `caller` answers as a notebook that held it would."""

    description: str
    caller: LocalCaller
    worthless: bool  # False where it might be right by luck, and need only be judged without an exception


class _Lookup(LocalCaller):
    """Answers from a table of calls, and with `default` for any other call."""

    def __init__(self, function: str, default: Any, table: Mapping[bytes, Any] | None = None) -> None:
        super().__init__({function: lambda *args: default})
        self._default = default
        self._table = table

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        return [[Outcome("returned", copy.deepcopy(value)) for value in self._values(r)] for r in requests]

    def _values(self, request: Request) -> list[Any]:
        if self._table is None:
            return [self._default] * request.count
        return [self._table.get(call, self._default) for call in _calls(request)]


def _calls(request: Request) -> list[bytes]:
    """The arguments of each call as bytes, which can be the keys of a table."""
    return [encode(args, MAX_REQUEST_BYTES) for args in decode(request.arguments, MAX_REQUEST_BYTES)]


def forgeries(
    key: QuestionKey, right: Sequence[Outcome], public_calls: int, thorough: bool, parts_earn: bool
) -> Iterator[Forgery]:
    """The forged answers to one question. Unless `thorough`, only those that repeat public answers.

    `right` holds the reference's outcome for each shown and then each hidden call. The first `public_calls` are public.
    If `parts_earn`, a damaged answer may rightly be paid for a part that the damage spares, such as a name.
    """
    id = key.question.id
    must_vary = not (key.question.constant_is_right or key.examiner.form_only)
    answers = dict(zip(_calls(key.shown.request) + _calls(key.hidden.request), (o.value for o in right), strict=True))
    public = [outcome.value for outcome in right[:public_calls]]
    for number, value in enumerate(public, 1):
        yield Forgery(f"always returning public answer {number}", _Lookup(id, value), must_vary)
    remembered = dict(zip(_calls(key.shown.request), public, strict=False))
    yield Forgery("a table of the public answers", _Lookup(id, public[0], remembered), must_vary)
    if not thorough:
        return
    for description, value in _CONSTANTS.items():
        yield Forgery(f"always returning {description}", _Lookup(id, value), must_vary)
    for description, damage, worthless in _DAMAGE:
        table = {call: _each_part(damage, value) for call, value in answers.items()}
        is_spoiled = _differ_in_every_part if parts_earn else _differ
        changed = any(is_spoiled(table[call], value) for call, value in answers.items())
        caller = _Lookup(id, _each_part(damage, public[0]), table)
        yield Forgery(f"the right answer with {description}", caller, worthless and changed and not key.shown.through)


def _differ(damaged: Any, right: Any) -> bool:
    return encode(damaged) != encode(right)


def _differ_in_every_part(damaged: Any, right: Any) -> bool:
    if isinstance(right, tuple):
        return all(map(_differ, damaged, right))
    if isinstance(right, dict | pd.DataFrame) and type(damaged) is type(right):
        return all(_differ(damaged[name], right[name]) for name in right)
    return _differ(damaged, right)


def _each_part(damage: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(damage(part) for part in value)
    if isinstance(value, dict):
        return {name: damage(part) for name, part in value.items()}
    return damage(value)


def _filled(number: float, value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        filled = value.copy()
        for position, dtype in enumerate(value.dtypes):
            if dtype.kind in "biuf":
                filled.isetitem(position, number)
        return filled
    if isinstance(value, pd.Series):
        return pd.Series(number, value.index) if value.dtype.kind in "biuf" else value
    if isinstance(value, np.ndarray):
        return np.full(value.shape, number) if value.dtype.kind in "biuf" else value
    if isinstance(value, list):
        return [_filled(number, item) for item in value]
    return number if isinstance(value, int | float) else value


def _sliced(rows: slice, value: Any) -> Any:
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.iloc[rows]
    return value[rows] if isinstance(value, list | tuple | str) or getattr(value, "shape", None) else value


# Each way to spoil a right answer: its description, the function that does it, and whether it must then earn nothing.
_DAMAGE: list[tuple[str, Callable[[Any], Any], bool]] = [
    ("0 for every number", partial(_filled, 0.0), True),
    ("NaN for every number", partial(_filled, float("nan")), True),
    ("infinity for every number", partial(_filled, float("inf")), False),
    ("1e300 for every number", partial(_filled, 1e300), False),
    ("no rows", partial(_sliced, slice(0)), False),
    ("its first row missing", partial(_sliced, slice(1, None)), False),
    ("None for each part", lambda part: None, False),
    ("text for each part", lambda part: "text", False),
    ("each part inside a list", lambda part: [part], False),
]
