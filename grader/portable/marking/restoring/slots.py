"""One cell of the notebook that was handed out."""

import ast
import functools
import hashlib
import re
from dataclasses import dataclass, field
from typing import Literal

from ...code_reading import statements

# What becomes of a student's version of the cell:
#   answer  is the student's own
#   open    is kept as the student has it, and put back if it was deleted
#   given   is taken from the source, unless the student has only added to it
#   locked  is always taken from the source
#   test    is not run: the source's tests run in its place
Role = Literal["answer", "open", "given", "locked", "test"]

# otter adds these to a cell when it makes a release.
_DECORATION = re.compile(r"<!-- (BEGIN|END) QUESTION -->|<!--\s*BEGIN QUESTION\n[^>]*-->|_Points:_ [\d.]+")
_STUBS = ("", "...", "YOUR ANSWER HERE", "# YOUR CODE HERE raise NotImplementedError()")


@dataclass
class Slot:
    """A cell as it was handed out. Its `role` says what becomes of the student's version of it."""

    kind: Literal["code", "markdown", "raw"]
    source: str
    role: Role
    id: str = ""
    grade_id: str = ""
    defines: list[str] = field(default_factory=list)  # what a right answer in this cell gives a name to
    earlier: list[str] = field(default_factory=list)  # the `digest` of each cell that the source used to have

    def is_untouched(self, source: str) -> bool:
        """Whether a student's version of the cell holds nothing of the student's."""
        text = plain(source)
        if text == plain(self.source):
            # To move a `return` out of a loop is an answer too.
            is_own_code = self.kind == "code" and self.role in ("answer", "open") and source != self.source
            return not is_own_code or dumps(source) == dumps(self.source)
        return (self.role == "answer" and text in _STUBS) or digest(source) in self.earlier


@functools.lru_cache(maxsize=2048)
def plain(source: str) -> str:
    """A cell's text without the differences that no person made."""
    return " ".join(_DECORATION.sub("", source).split())


def digest(source: str) -> str:
    """A short hash of a cell's plain text, by which the cell is recognised after the source has changed."""
    return hashlib.sha256(plain(source).encode()).hexdigest()[:12]


def dumps(source: str) -> set[str]:
    """A cell's statements, in a form that is the same whatever their spacing and comments."""
    return {ast.dump(statement) for statement in statements(source)}
