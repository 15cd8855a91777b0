"""Values with no plain Python counterpart, and the limits on all values."""

from dataclasses import dataclass

# Whatever a kernel sends must be cheap to read, since the grader does so outside the sandbox.
MAX_BYTES = 16 * 2**20
MAX_ITEMS = 300_000
MAX_DEPTH = 24
MAX_COLUMNS = 5_000
MAX_INTEGER_BITS = 1_000  # about 300 digits, which a float can still hold
MAX_TYPE_NAME = 60  # characters


class Refused(ValueError):
    """A value that is too large, or bytes that are no encoded value."""


@dataclass(frozen=True)
class Opaque:
    """Stands for an object that is not plain data. Only its type's name crosses."""

    type_name: str


@dataclass(frozen=True)
class DataFile:
    """An argument that reaches the student's function as the path of a file with this content.

    In a generator of cases: `yield (DataFile("words.txt", b"to be or not"),)`.
    """

    name: str
    content: bytes

    def __repr__(self) -> str:
        return repr(self.name)
