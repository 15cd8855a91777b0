"""Calls to a student's functions, and what came of them."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any, Literal, Protocol

from .decoding import decode
from .encoding import encode
from .scripts import ScriptOutcome
from .values import MAX_BYTES, Refused

MAX_REQUEST_BYTES = 16 * MAX_BYTES  # requests come from the instructor, and may carry a data file
MAX_REPLY_BYTES = 2 * MAX_BYTES
MAX_ERROR_CHARACTERS = 1_000
MAX_PRINTED_CHARACTERS = 5_000
MAX_LINE_NUMBER = 10**6  # no test or notebook is so long, so a larger line or cell is forged

# "unasked": the submission's time ran out before the call had its full allowance, so nothing is known of it.
OutcomeStatus = Literal["returned", "raised", "missing", "timeout", "crashed", "unasked"]
_CELL_FILE = re.compile(r"<cell (\d+)>")


class Calls(tuple[tuple[Any, ...], ...]):
    """One case made of several calls, each a tuple of arguments: `yield Calls((X,), (2 * X,))`.

    The check gets the list of their results as its answer.
    """

    def __new__(cls, *calls: tuple[Any, ...]) -> "Calls":
        return super().__new__(cls, calls)

    def __getnewargs__(self) -> tuple[tuple[Any, ...], ...]:
        return tuple(self)


@dataclass(frozen=True)
class Request:
    """Calls to one function. The arguments stay encoded, so that every use gets fresh copies."""

    function: str
    arguments: bytes
    count: int
    through: str = ""  # source that defines `use`: each call is then `use(the student's object, *arguments)`
    after: int | None = None  # the cell, counted from 1, after which to ask; None is the end

    @classmethod
    def of(cls, function: str, calls: Sequence[tuple[Any, ...]], through: str = "") -> "Request":
        """The request to call `function` once with each tuple of arguments."""
        return cls(function, encode(list(calls), MAX_REQUEST_BYTES), len(calls), through)


@dataclass
class Outcome:
    """What came of one call."""

    status: OutcomeStatus
    value: Any = None
    error: str = ""
    cell: int | None = None  # where it raised, or else where the function is defined
    line: int | None = None
    records: Any = None  # what the leakage recorder saw; it comes from the student's process
    defined_in: int | None = None  # the function's own cell, which differs from `cell` when a helper raised


class Caller(Protocol):
    """Whatever holds a student's functions: a kernel, or a namespace in this process."""

    def ask(self, requests: Sequence[Request]) -> list[list[Outcome]]:
        """One outcome for each call of each request."""

    def experiment(self, function: str, args: tuple[Any, ...], watch: Any = None) -> Outcome:
        """One call that leaves no state behind. Unless `watch` is None, the recorder starts with it."""


def cell_filename(number: int) -> str:
    """The file name under which a cell is compiled, so that a traceback tells the cell."""
    return f"<cell {number}>"


def cell_of(filename: str) -> int | None:
    """The cell's number in a name from `cell_filename`, or None for any other file."""
    match = _CELL_FILE.fullmatch(filename)
    return int(match[1]) if match else None


def clean_text(value: Any, limit: int) -> str:
    """Text from a kernel, cut to `limit` characters and fit to be stored as UTF-8. What is not text gives ""."""
    return value[:limit].encode(errors="replace").decode() if isinstance(value, str) else ""


def innermost_cell_line(frames: Iterable[tuple[FrameType, int]]) -> tuple[int | None, int | None]:
    """The first place in a notebook cell among frames given innermost first."""
    for frame, line in frames:
        if (cell := cell_of(frame.f_code.co_filename)) is not None:
            return cell, line
    return None, None


def read_reply(reply: bytes, count: int) -> list[Outcome]:
    """The outcomes that `invoke.answer` wrote. Any other bytes count as a crash."""
    try:
        rows = decode(reply, MAX_REPLY_BYTES)
        if not isinstance(rows, list) or len(rows) != count:
            raise Refused("it does not answer the question asked")
        return [_read_outcome(row) for row in rows]
    except Refused as refusal:
        return [Outcome("crashed", error=f"The kernel's reply was refused: {refusal}.")] * count


def _read_outcome(row: Any) -> Outcome:
    match row:
        case (
            str("returned" | "raised" | "missing" as status),  # `str` first, since an array has its own `==`
            bytes(value),
            str(error),
            int() | None as cell,
            int() | None as line,
            bytes(records),
            int() | None as defined_in,
        ):
            return Outcome(
                status,
                decode(value) if value else None,
                error[:MAX_ERROR_CHARACTERS],
                cell,
                line,
                decode(records) if records else None,
                defined_in,
            )
    raise Refused("it does not answer the question asked")


def read_script_reply(reply: bytes) -> ScriptOutcome:
    """The outcome of a test, from the encoding of its fields. Any other bytes count as a crash."""
    with contextlib.suppress(Refused):
        match decode(reply, MAX_REPLY_BYTES):
            case [
                str("passed" | "failed" | "missing" | "crashed" as status),
                str(message),
                value,
                str(printed),
                int() | None as script_line,
                int() | None as cell,
                int() | None as line,
                _,
            ] if all(0 < number < MAX_LINE_NUMBER for number in (script_line, cell, line) if number is not None):
                message = clean_text(message, MAX_ERROR_CHARACTERS)
                printed = clean_text(printed, MAX_PRINTED_CHARACTERS)
                return ScriptOutcome(status, message, value, printed, script_line, cell, line)
    return ScriptOutcome("crashed", "The notebook sent the grader something that it cannot read.")
