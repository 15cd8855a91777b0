"""How a check says no."""

import math
from typing import Literal

Difference = Literal["type", "shape", "labels", "transposed", "nan", "sign", "scale", "offset", "values", "property"]

# All that a student learns of a hidden case: none of these sentences depends on its data.
WITHOUT_DATA: dict[str, str] = {
    "type": "The answer is not of the type asked for.",
    "shape": "The answer has the wrong shape.",
    "labels": "The answer has the wrong labels.",
    "transposed": "The answer is transposed.",
    "nan": "The answer has NaN or infinity in the wrong places.",
    "sign": "The answer has the opposite sign.",
    "scale": "The answer is off by a constant factor.",
    "offset": "The answer is off by a constant amount.",
    "values": "The values differ from the expected ones.",
    "property": "The answer lacks a property that the question asks for.",
}


class Wrong(Exception):
    """Raise this in a check to say that the answer is not right.

        raise Wrong(f"The weights sum to {total:.3g}, not to 1.", tag="sum")

    reason: shown only for cases that are not hidden, so it may quote numbers.
    difference: chooses the fixed sentence that a student gets for a hidden case.
    tag: names a broken rule, for questions with many right answers. Two answers that break the same rule make the
        same mistake.
    size: the error as a share of the expected value. Of several differences, the largest is reported first.
    """

    def __init__(self, reason: str, difference: Difference = "property", tag: str = "", size: float = math.inf) -> None:
        super().__init__(reason)
        self.reason = reason
        self.difference = difference
        self.tag = tag
        self.size = size
        self.right_share = 0.0  # of the values, where they were compared one by one
        self.right_parts: dict[str, float] = {}  # each part that is right, with its share of the whole answer
