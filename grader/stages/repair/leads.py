"""What the edits show of where a slip is, when none of them makes the whole answer right."""

import ast
import math
from collections import Counter
from collections.abc import Sequence

from grader.portable.checks.judging import Judgement
from grader.stages.repair.answers import Answer, Line, Variant
from grader.stages.repair.program import Program
from grader.stages.repair.running import Runner

_MAX_CHECKED = 3  # this many edits of each kind are run on every case, to see whether they mend one slip
_SAME_ERROR = 1e-6  # two ways to write one mistake differ by rounding alone
_MENDED_SHARE = 1 / 3  # an edit must mend this share of the failing cases, since the simplest few can pass by chance
_LEAST_MENDED = 2  # and this many of them, since one can pass by chance too
_ENOUGH_EDITS = 2  # a line's influence is believed after this many edits, since one may have an odd effect


class Influence:
    """In an answer of which some parts are right, learns which lines feed those and which feed only the wrong ones."""

    def __init__(self, unedited: Judgement) -> None:
        self._right = _right_parts(unedited)
        self._spoiling: Counter[Line] = Counter()  # edits that made a right part wrong
        self._harmless: Counter[Line] = Counter()  # edits that changed only the wrong parts

    def add(self, line: Line, judgement: Judgement) -> None:
        """Note an edit that has changed the answer."""
        if self._right and judgement.wrong and judgement.wrong.difference not in ("type", "shape"):
            if self._right <= _right_parts(judgement):
                self._harmless[line] += 1
            else:
                self._spoiling[line] += 1

    def feeds_a_right_part(self, line: Line) -> bool:
        return self._spoiling[line] >= max(_ENOUGH_EDITS, self._harmless[line])

    def only_suspect(self) -> Line | None:
        """The line that feeds the wrong parts and no right one, if there is just one."""
        suspects = [line for line, count in self._harmless.items() if count > self._spoiling[line]]
        return suspects[0] if len(suspects) == 1 and self._harmless[suspects[0]] >= _ENOUGH_EDITS else None


class HalfRepairs:
    """Finds an edit that mends one slip of several.

    It spoils nothing. It leaves just a known mistake, or makes a part right on every case, or makes some cases pass.
    """

    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self._known: list[Variant] = []  # edits that seem to leave just a known mistake
        self._gaining: list[Variant] = []  # edits that make a case pass, or a further part right

    def add(self, variant: Variant, mends_a_case: bool) -> bool:
        """Note a single edit, with a case that it fails. True if it seems to leave just a known mistake."""
        assert variant.failure
        before, after = self._answer.judgements[variant.case], variant.failure
        is_telling = after.wrong is not None and math.isfinite(after.wrong.size) and not _same_error(before, after)
        is_known = is_telling and any(_same_error(after, known[variant.case]) for known in self._answer.known_mistakes)
        if is_known:
            self._known.append(variant)
        elif not before.passed and (mends_a_case or _right_parts(after) > _right_parts(before)):
            self._gaining.append(variant)
        return is_known

    def best(self, runner: Runner) -> Variant | None:
        """The most ordinary such edit."""
        for variant in self._known[:_MAX_CHECKED] + self._gaining[:_MAX_CHECKED]:
            if self._mends_a_slip(runner.judgements_of(variant.program)) and not self._hides_code(variant, runner):
                return variant
        return None

    def _hides_code(self, variant: Variant, runner: Runner) -> bool:
        """An edit that leaves a line unreached or a variable unread may only have hidden a slip that is there."""
        before = runner.observe(self._answer.program, variant.case).lines
        after = runner.observe(variant.program, variant.case).lines
        return not before <= after or not _unread(variant.program) <= _unread(self._answer.program)

    def _mends_a_slip(self, after: Sequence[Judgement]) -> bool:
        before = self._answer.judgements
        if any(_spoils(old, new) for old, new in zip(before, after, strict=True)):
            return False
        if any(all(map(_same_error, after, known)) for known in self._answer.known_mistakes):
            return True
        # A row more or less can put the others in their places, whichever line dropped it.
        keeps_shapes = list(map(_shape, after)) == list(map(_shape, before))
        if keeps_shapes and always_right(after).keys() > always_right(before).keys():
            return True
        mended = [new.passed for old, new in zip(before, after, strict=True) if not old.passed]
        return sum(mended) >= max(_MENDED_SHARE * len(mended), _LEAST_MENDED)


def _unread(program: Program) -> set[tuple[str, str]]:
    unread = set()
    for definition in program:
        names = [node for node in definition.nodes() if isinstance(node, ast.Name)]
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        unread |= {(definition.name, name.id) for name in names if name.id not in read}
    return unread


def _shape(judgement: Judgement) -> object:
    return getattr(judgement.outcome.value, "shape", None)


def _right_parts(judgement: Judgement) -> set[str]:
    return set(judgement.wrong.right_parts) if judgement.wrong else set()


def always_right(judgements: Sequence[Judgement]) -> dict[str, float]:
    """The parts that are right in every failing case, each with its share of the answer."""
    failures = [own.wrong.right_parts if own.wrong else {} for own in judgements if not own.passed]
    names = [name for first in failures[:1] for name in first if all(name in parts for parts in failures)]
    return {name: min(parts[name] for parts in failures) for name in names}


def _spoils(before: Judgement, after: Judgement) -> bool:
    return not after.passed and (before.passed or not _right_parts(before) <= _right_parts(after))


def _same_error(one: Judgement, other: Judgement) -> bool:
    if one.wrong is None or other.wrong is None:
        return one.wrong is other.wrong and one.passed == other.passed
    first, second = ((each.difference, each.tag, each.right_share) for each in (one.wrong, other.wrong))
    return first == second and math.isclose(one.wrong.size, other.wrong.size, rel_tol=_SAME_ERROR)
