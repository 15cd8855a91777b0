"""Follows a program line by line, and keeps the numbers that each line leaves. This runs in the student's process.

It is used only once a leak has been found, to tell at which line the offending values first arise.
"""

import dis
import functools
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import numpy as np

from . import places
from .snapshots import never_disturbing
from .variables import Variable, variables_in

ROW_NUMBER = np.int32
_VISITS_KEPT = 6  # of one line. What a longer loop builds is looked at when the loop has ended
_MOST_STEPS = 200_000  # lines followed, after which the program runs on at its own speed
_MOST_BYTES = 6 * 2**20  # which leaves room in the reply for the journal
_MOST_COLUMNS = 4000  # that are traced. A long loop sets many more
_ONLY_OPENS = re.compile(
    r"(=|^return) *\($"
)  # the values arise on one of the lines that follow, and which is not known


@dataclass(frozen=True)
class _Line:
    names: set[str] = field(default_factory=set)
    stored: set[str] = field(default_factory=set)  # apart from a loop's own variable


@functools.cache
def _lines(code: CodeType) -> dict[int, _Line]:
    """The variables that each line mentions."""
    lines: dict[int, _Line] = defaultdict(_Line)
    loops = set()
    for instruction in dis.get_instructions(code):
        number = (instruction.positions and instruction.positions.lineno) or 0
        if instruction.opname == "FOR_ITER":
            loops.add(number)
        elif any(scope in instruction.opname for scope in ("_FAST", "_NAME", "_GLOBAL", "_DEREF")):
            names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
            lines[number].names.update(names)
            if instruction.opname.startswith("STORE") and number not in loops:
                lines[number].stored.update(names)
    return lines


class Tracer:
    """`disturb` maps the keys of an earlier trace's columns to the bytes of the row numbers that get other values."""

    def __init__(self, disturb: Mapping[str, bytes]) -> None:
        self.columns: list[dict[str, Any]] = []
        self.is_whole = True
        self.last_splitter: dict[str, Any] | None = None  # where the folds that were last cut were set up
        self._disturb = disturb
        self._made: dict[int, tuple[Any, dict[str, Any]]] = {}  # holds each object, so that its id stays its own
        self._visits: Counter[tuple[CodeType, int]] = Counter()
        self._latest: dict[tuple[CodeType, str], int] = {}
        self._arrays: dict[bytes, np.ndarray] = {}
        self._steps = self._bytes = 0
        self._earlier_tracer = sys.gettrace()

    def start(self) -> None:
        sys.settrace(self._on_call)

    def stop(self) -> None:
        sys.settrace(self._earlier_tracer)

    def made_at(self, thing: Any) -> dict[str, Any] | None:
        """The place in the student's code that made an estimator or a splitter."""
        return self._made.get(id(thing), (None, None))[1]

    def as_data(self) -> dict[str, Any]:
        return {"columns": self.columns, "arrays": {id(array): array for array in self._arrays.values()}}

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        name, caller = frame.f_code.co_name, frame.f_back
        is_from_student = caller is not None and places.is_students(caller)
        with never_disturbing():
            if name == "__init__" and caller and is_from_student:
                thing = frame.f_locals["self"]
                self._made[id(thing)] = thing, places.describe(caller, caller.f_lineno)
            elif name == "split" and hasattr(thing := frame.f_locals.get("self"), "get_n_splits"):
                self.last_splitter = self.made_at(thing)
            if places.is_students(frame) and (name == "<module>" or not name.startswith("<")):
                if name != "<module>" and self._visit(frame, 0):
                    # Arguments that are worked out in the call itself arise on the caller's line.
                    place = (caller, caller.f_lineno) if caller and is_from_student else None
                    scope = frame.f_locals
                    self._keep(frame, 0, variables_in(scope, list(scope)), place)
                return self._follower()
        return None

    def _follower(self) -> Any:
        current = 0
        looped: set[int] = set()

        def follow(frame: FrameType, event: str, result: Any) -> Any:
            nonlocal current
            self._steps += 1
            if self._steps > _MOST_STEPS or not self.is_whole:
                self.is_whole = False
                sys.settrace(None)
                return None
            if event == "return" or (event == "line" and frame.f_lineno != current):
                with never_disturbing():
                    self._after_line(frame, current, looped, event == "return", result)
                current = frame.f_lineno
            return follow

        return follow

    def _after_line(self, frame: FrameType, line: int, looped: set[int], returns: bool, result: Any) -> None:
        lines = _lines(frame.f_code)
        is_kept = bool(line) and self._visit(frame, line)
        if line and not is_kept:
            looped.add(line)
        is_new = not self._visits[frame.f_code, frame.f_lineno]
        has_ended = bool(looped) and (returns or is_new) and (self._visit(frame, -min(looped)) or is_new)
        if not (is_kept or has_ended):
            return
        scope = frame.f_locals  # read once, since reading it again would undo a disturbance
        if has_ended:
            self._keep_what_a_loop_built(frame, scope, looped)
            looped.clear()
        if is_kept:
            found = [*variables_in(scope, lines[line].names), *variables_in({"return": result}, ["return"] * returns)]
            self._keep(frame, line, found, None if looped else (frame, line))

    def _keep_what_a_loop_built(self, frame: FrameType, scope: Any, looped: set[int]) -> None:
        """A line is named only if no other line of the loop could have supplied its values."""
        lines = _lines(frame.f_code)
        stored = set().union(*(lines[line].stored for line in looped))
        for name in sorted(set().union(*(lines[line].names for line in looped)) - stored):
            own = [line for line in looped if name in lines[line].names]
            is_certain = len(own) == 1 and not lines[own[0]].names & stored
            self._keep(frame, -min(looped), variables_in(scope, [name]), (frame, own[0]) if is_certain else None)

    def _visit(self, frame: FrameType, line: int) -> bool:
        self._visits[frame.f_code, line] += 1
        return self._visits[frame.f_code, line] <= _VISITS_KEPT

    def _keep(
        self, frame: FrameType, line: int, found: Iterable[Variable], place: tuple[FrameType, int] | None
    ) -> None:
        code = frame.f_code
        visit = f"{code.co_filename} {code.co_name} {code.co_firstlineno} {line} #{self._visits[code, line]}"
        for variable in found:
            for position, (label, values) in enumerate(variable.columns()):
                name = f"{variable.name}[{label}]"
                if (key := f"{visit} {name}") in self._disturb:
                    variable.disturb(position, np.frombuffer(self._disturb[key], ROW_NUMBER))
                elif self._latest.get((code, name)) != (held := id(self._kept(values))):
                    self._latest[code, name] = held
                    times = None if variable.times is None else id(self._kept(variable.times))
                    where = places.describe(*place, variable.key or label, variable.width) if place else None
                    if where and _ONLY_OPENS.search(where["code"]):
                        where = None
                    self.columns.append(
                        {"key": key, "name": variable.name, "values": held, "times": times, "place": where}
                    )
        self.is_whole &= self._bytes < _MOST_BYTES and len(self.columns) < _MOST_COLUMNS

    def _kept(self, array: np.ndarray) -> np.ndarray:
        if (content := array.dtype.kind.encode() + array.tobytes()) not in self._arrays:
            self._bytes += array.nbytes
            if self._bytes > _MOST_BYTES:
                self.is_whole = False
                raise MemoryError
            self._arrays[content] = array.copy()
        return self._arrays[content]
