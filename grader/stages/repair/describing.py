"""What a search found, as lines of the student's notebook."""

from collections.abc import Iterator
from dataclasses import replace

from grader.portable.results import Repair
from grader.stages.repair.answers import Variant
from grader.stages.repair.program import Program
from grader.stages.repair.search import Search
from grader.stages.repair.slips import Slip


def lead(search: Search, program: Program) -> Repair | None:
    """Where a slip is, in an answer that no edit has made right."""
    if half := search.half_repair():
        return described(half)
    if line := search.only_suspect():
        definition = program[line.definition]
        text = definition.source.split("\n")[line.number - 1]
        return Repair(definition.cell, definition.line + line.number - 1, str(Slip.ONLY_SUSPECT), text)
    return None


def described(variant: Variant) -> Repair:
    """The variant's edits as lines of the notebook, in the notebook's order."""
    first, *others = sorted(_edits(variant), key=lambda edit: (edit.cell, edit.line))
    second = others[0] if others else None
    if second and (second.cell, second.line) == (first.cell, first.line):
        slips = ", and ".join(dict.fromkeys([first.slip, second.slip]))
        return replace(first, slip=slips, after=second.after)
    return replace(first, second=second)


def _edits(variant: Variant) -> Iterator[Repair]:
    programs = [program for _, program in variant.edits] + [variant.program]
    for (slip, before), after in zip(variant.edits, programs[1:], strict=True):
        old, new = next((old, new) for old, new in zip(before, after, strict=True) if old != new)
        was, now = old.source.split("\n"), new.source.split("\n")
        # Slices, since the edited text may be the shorter. A line that is added at the end goes with the last one.
        changed = [at for at in range(len(was)) if was[at : at + 1] != now[at : at + 1]] or [len(was) - 1]
        first, end = changed[0], changed[-1] + 1
        edited = now[first : end + len(now) - len(was)]  # a missing `return` adds a line
        yield Repair(old.cell, old.line + first, str(slip), "\n".join(was[first:end]), "\n".join(edited))
