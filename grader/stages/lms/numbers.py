"""Numbers as a grade file spells them."""

import re
from collections import Counter
from collections.abc import Iterable

from grader.portable.errors import UsageError

_GROUPING = re.compile(r"[\s'’]")
_NUMBER = re.compile(r"(?P<whole>\d+|\d{1,3}(?:[.,]\d{3})+)?(?:(?P<mark>[.,])(?P<decimals>\d+))?")


def is_number(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and bool(_NUMBER.fullmatch(_GROUPING.sub("", cell).lstrip("+-")))


def _is_ambiguous(cell: str) -> bool:
    """Such as 1,000, which is a thousand in English and one in German."""
    return bool(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell))


def read_points(cell: str) -> float:
    """A positive number with a decimal point or comma. One that could be read in two ways is refused."""
    text = _GROUPING.sub("", cell)
    if _is_ambiguous(text):
        raise UsageError(f"the roster's points possible, {cell.strip()}, can be read in two ways: give --points")
    points = 0.0
    if match := _NUMBER.fullmatch(text):
        whole, _, decimals = match.groups(default="0")
        points = float(f"{re.sub('[.,]', '', whole)}.{decimals}")
    if not points:
        raise UsageError(f"the roster's points possible, {cell.strip()!r}, is not a positive number: give --points")
    return points


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark that most of the numbers have. Semicolons separate cells where commas mark decimals."""
    numbers = (_GROUPING.sub("", cell) for cell in cells)
    matches = (_NUMBER.fullmatch(number) for number in numbers if not _is_ambiguous(number))
    marks = Counter(match["mark"] for match in matches if match and match["mark"])
    if marks:
        return marks.most_common(1)[0][0]
    return "," if separator == ";" else "."
