"""Calling a student's function, in the process that holds it."""

import contextlib
import inspect
import io
import random
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .calls import MAX_ERROR_CHARACTERS, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, cell_of, innermost_cell_line
from .decoding import decode
from .encoding import Encoder, encode
from .values import MAX_BYTES, DataFile, Refused


class Recorder(Protocol):
    """Watches the fits that one call makes. The only one is in `leakage/`, which this layer cannot import."""

    def start(self, options: Any) -> None: ...

    def stop(self, namespace: Mapping[str, Any]) -> Any: ...


class _Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


class _AnswerEncoder(Encoder):
    """In an answer, a tensor stands for its array, and a SymPy formula without symbols for its number."""

    def leaf(self, value: Any, depth: int) -> Any:
        torch, sympy = sys.modules.get("torch"), sys.modules.get("sympy")
        if torch and isinstance(value, torch.Tensor):
            array = (value.float() if value.dtype == torch.bfloat16 else value).to_dense().numpy(force=True)
            return self.node(array if array.ndim else array.item(), depth)
        if sympy and isinstance(value, sympy.Expr) and value.is_number and not value.is_Rational:
            with contextlib.suppress(TypeError):
                number = complex(value)
                return self.node(number if number.imag else number.real, depth)
        return super().leaf(value, depth)


def seed_generators(seed: int = 0) -> None:
    """Make random draws repeat, even those of a generator that was given no seed. This overrides any earlier seed."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
    # An unseeded default_rng() then follows the seeded global generator too.
    np.random.bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]


def generator_states() -> tuple[Any, Any, bytes]:
    """Where the global generators of Python, NumPy and PyTorch have got to."""
    of_torch = torch.get_rng_state().numpy().tobytes() if (torch := sys.modules.get("torch")) else b""
    return random.getstate(), np.random.get_state(legacy=False), of_torch


def set_generator_states(states: Iterable[Any]) -> None:
    """A generator whose state is None is left as it is."""
    of_python, of_numpy, of_torch = states
    if of_python:
        random.setstate(of_python)
    if of_numpy:
        np.random.set_state(of_numpy)
    if of_torch and (torch := sys.modules.get("torch")):
        torch.set_rng_state(torch.frombuffer(bytearray(of_torch), dtype=torch.uint8))


def describe_error(error: BaseException) -> str:
    """An exception's type and message, cut short. It works even if the exception's own `__str__` fails."""
    try:
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:  # the student's own __str__
        text = type(error).__name__
    return text if len(text) <= MAX_ERROR_CHARACTERS else text[: MAX_ERROR_CHARACTERS - 10] + " … [cut]"


def answer(
    namespace: Mapping[str, Any],
    function: str,
    arguments: bytes,
    recorder: Recorder | None = None,
    watch: Any = None,
    through: str = "",
    quiet: bool = True,
) -> bytes:
    """Make a request's calls, and encode their outcomes for `read_reply`. Unless `quiet`, what they print is shown."""
    rows = []
    room = MAX_REPLY_BYTES - 2**20  # for the values; the rest is for errors and records
    defined_in = place_of(namespace.get(function))[0]
    with contextlib.ExitStack() as stack:
        stack.callback(set_generator_states, generator_states())  # later cells must draw what they drew at home
        if quiet:
            stack.enter_context(contextlib.redirect_stdout(_Discard()))
            stack.enter_context(contextlib.redirect_stderr(_Discard()))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for args in decode(arguments, MAX_REQUEST_BYTES):
            args = with_paths(args, stack)
            seed_generators()
            if recorder:
                recorder.start(watch)
            try:
                status, value, error, cell, line = _call(namespace, function, args, through, min(room, MAX_BYTES))
            finally:
                records = recorder.stop(namespace) if recorder else None
            room -= len(value)
            rows.append((status, value, error, cell, line, b"" if records is None else encode(records), defined_in))
    return encode(rows, MAX_REPLY_BYTES)


def with_paths(args: Iterable[Any], stack: contextlib.ExitStack) -> list[Any]:
    """The arguments, with each data file as the path of a copy that lasts as long as `stack`."""
    return [_path_of(arg, stack) if isinstance(arg, DataFile) else arg for arg in args]


def _path_of(file: DataFile, stack: contextlib.ExitStack) -> str:
    path = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))) / file.name
    path.write_bytes(file.content)
    return str(path)


def place_of(definition: Any) -> tuple[int | None, int | None]:
    """The cell and line of a student's function, or of the first method of a student's class."""
    candidates = vars(definition).values() if isinstance(definition, type) else [definition]
    for candidate in candidates:
        with contextlib.suppress(Exception):  # any attribute of a student's object may raise
            code = inspect.unwrap(candidate).__code__
            if cell := cell_of(code.co_filename):
                return cell, code.co_firstlineno
    return None, None


def _call(
    namespace: Mapping[str, Any], name: str, args: list[Any], through: str, room: int
) -> tuple[str, bytes, str, int | None, int | None]:
    """One call's status, encoded value, error, cell and line."""
    if name not in namespace:
        what = "does not define" if through else "defines no function named"
        return "missing", b"", f"The notebook {what} {name}.", None, None
    function = namespace[name]
    cell, line = place_of(function)
    try:
        value = defined_by(through, "use")(function, *args) if through else function(*args)
        try:
            encoder = _AnswerEncoder(room)
            return "returned", encoder.finish(encoder.node(value, 0)), "", cell, line
        except Refused as refusal:
            return "raised", b"", f"The returned value was cut off: {refusal}", cell, line
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # SystemExit too: exit() costs one answer
        frames = list(traceback.walk_tb(error.__traceback__))
        # A stub raises by itself. NotImplementedError from a library is a failure like any other.
        raiser, _ = frames[-1]
        in_answer = raiser.f_globals is namespace if through else raiser.f_code is getattr(function, "__code__", None)
        if type(error) is NotImplementedError and in_answer:
            return "missing", b"", f"{name} is not written yet.", cell, line
        raised_in, raised_at = innermost_cell_line(reversed(frames))
        if raised_in:
            cell, line = raised_in, raised_at
        return "raised", b"", describe_error(error), cell, line


def defined_by(source: str, name: str) -> Any:
    """The value that running `source` gives to `name`."""
    names: dict[str, Any] = {}
    exec(source, names)
    return names[name]
